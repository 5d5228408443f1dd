#include "cupti_use.hpp"

#include "harness/timing/cupti.hpp"
#include "interface.hpp"

namespace cudacost::python {
namespace {

// CUPTI may slow launches until it is unloaded, but 13.0 leaks 0.6 MiB of GPU memory each time.
int spare_unloadings = 16;
bool takes_turns = false;
void (*ask_python)(bool* may_evict) = nullptr;

bool may_evict() {
  bool may = false;  // It stays so if Python raises.
  if (ask_python != nullptr) ask_python(&may);
  return may;
}

}  // namespace

void prepare_cupti_for(Timer timer) {
  if (timer == Timer::host) {
    unload_cupti();  // Whatever it leaks, since launches are in this time.
  } else {
    attach_cupti(may_evict);  // The timer says why, if that fails.
  }
}

void release_cupti(bool lasts) {
  cudaDeviceSynchronize();
  detach_cupti();
  if (!lasts) {
    unload_cupti();
  } else if (!takes_turns && spare_unloadings > 0 && unload_cupti()) {
    --spare_unloadings;
  }
}

bool is_in_turns() { return takes_turns; }

extern "C" Outcome cudacost_ask_before_evicting(void (*ask)(bool*)) {
  return outcome_of([&] { ask_python = ask; });
}

extern "C" Outcome cudacost_take_turns(bool starts) {
  return outcome_of([&] {
    takes_turns = starts;
    if (!starts) release_cupti(true);
  });
}

}  // namespace cudacost::python
