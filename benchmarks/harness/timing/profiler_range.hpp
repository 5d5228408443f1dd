// Names a stretch of this thread's time for Nsight. With no profiler attached, it does nothing.
#pragma once

#include <nvtx3/nvToolsExt.h>

#include "../handles.hpp"

namespace cudacost {

[[nodiscard]] inline auto profiler_range(const char* name) {
  nvtxRangePushA(name);
  return AtScopeEnd([] { nvtxRangePop(); });
}

// This one also covers other threads, such as the one that runs PyTorch's backward pass.
[[nodiscard]] inline auto profiler_range_of_process(const char* name) {
  return AtScopeEnd([range = nvtxRangeStartA(name)] { nvtxRangeEnd(range); });
}

}  // namespace cudacost
