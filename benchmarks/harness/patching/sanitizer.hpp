// Patching kernels through NVIDIA's Sanitizer API, which is loaded at run time. It must see the
// context being made, and it shuts CUPTI out of the process for good. So a process that counts
// accesses times nothing. Tests link a fake in its place.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "table.hpp"

namespace cudacost {

struct CountedSite {
  std::uint64_t offset = 0;  // In the kernel's instructions. Past them, it is in a callee.
  Space space = Space::global;
  bool is_write = false;
  SiteTallies tallies{};
};

struct CountedKernel {
  std::string symbol;
  std::shared_ptr<const std::string> cubin;  // Null if its loading was not seen.
  std::uint64_t launches = 0;
  // Of global memory, and each estimated from a sample. The bytes lie in those sectors.
  std::uint64_t distinct_bytes = 0;
  std::uint64_t distinct_sectors = 0;
  std::vector<CountedSite> sites{};
};

// Before CUDA starts. What fails here is thrown by `run_patched`.
void start_patching();

// Calls `work` once to learn its kernels, and once more with them patched. It returns once the
// device is idle, and touches `most_bytes` of memory at most. Throws a Skip with the remedy where
// nothing can be counted.
std::vector<CountedKernel> run_patched(const std::function<void()>& prepare,
                                       const std::function<void()>& work, double most_bytes);

}  // namespace cudacost
