// How a fake launch function queues its kernel.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>
#include <vector>

#include "harness/code/launch_shape.hpp"

namespace cudacost::fake {

struct Access {
  const void* data = nullptr;
  std::size_t bytes = 0;
  bool is_write = false;
};

inline Access reads(const void* data, std::size_t bytes) { return {data, bytes, false}; }
inline Access writes(void* data, std::size_t bytes) { return {data, bytes, true}; }

struct Task {
  std::vector<Access> touches{};
  std::function<void()> body = [] {};  // Runs later, under the runtime's lock: no CUDA calls.
  double seconds = 1e-6;               // On the virtual clock.
  bool spins = false;                  // Holds up its stream until the host waits for it.
  const char* name = "work";           // As CUPTI would give it.
  double unrecorded_seconds = 0;       // After that, as of a kernel that it launches.
  LaunchShape shape{};
};

// As with a real kernel, memory out of the current device's reach is a sticky error when it runs.
cudaError_t launch(cudaStream_t stream, Task task);

}  // namespace cudacost::fake
