// The kernels that a program launches, and what it hands them.
#pragma once

#include <optional>

#include "cupti/driver_calls.hpp"

namespace cudacost::tracer {

using cupti::Launch;

struct HostArgument {
  std::size_t number;  // From 1.
  std::size_t bytes;   // Of the pinned block, or 0 for pageable memory.
};

struct Inspection {
  std::uint32_t kernel = 0;  // Its number in the trace's notes.
  std::uint64_t shape = 0;   // A hash of the grid, the block and the arguments that are sizes.
  std::optional<HostArgument> host_argument;
};

// Only after the launch has succeeded, since that loads the kernel.
Inspection inspect(const Launch& launch, const char* symbol);

// Handles come again once their module is gone.
void forget_kernels();

}  // namespace cudacost::tracer
