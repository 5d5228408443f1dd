// Takes the place of sanitizer.cpp where the toolkit lacks the Sanitizer API's headers.
#include "../check.hpp"
#include "sanitizer.hpp"

namespace cudacost {

void start_patching() {}

std::vector<CountedKernel> run_patched(const std::function<void()>& /*prepare*/,
                                       const std::function<void()>& /*work*/,
                                       double /*most_bytes*/) {
  throw Skip(
      "cudacost was built without the Sanitizer API; build it with scripts/bench --build-only, or "
      "install the toolkit's cuda-sanitizer package first");
}

}  // namespace cudacost
