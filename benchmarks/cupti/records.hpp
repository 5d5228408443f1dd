// What the GPU did for each call, and what the driver and CUPTI did inside some.
#pragma once

#include <cupti.h>

#include <cstdint>
#include <span>

#include "harness/code/launch_shape.hpp"

namespace cudacost::cupti {

// Profiles store these numbers, so a new one goes last.
enum class Kind : std::uint8_t {
  none,
  kernel,
  graph,  // No record has it: a launch whose nodes have records does.
  pinned_upload,
  pageable_upload,
  pinned_download,
  pageable_download,
  other_copy,
  fill,
  // These are the host's work, inside some call.
  compiling,
  loading,
  tracing,
  migration,  // Of managed memory, to a GPU.
};

struct Record {
  Kind kind = Kind::none;
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  std::uint64_t amount = 0;  // Bytes, or a kernel's blocks.
  std::uint32_t correlation = 0;
  std::uint32_t stream = 0;  // CUPTI's number for it.
  std::uint16_t device = 0;
  const char* name = nullptr;  // A kernel's symbol, if it has one, or such as "memcpy HtoD".
  bool leaves_gpu = false;
  LaunchShape shape{};  // Of a kernel.

  bool has_ended() const { return start_ns != 0 && end_ns >= start_ns; }
};

// Records kernels, copies and memsets, and the `others`. CUPTI calls `take` from any thread.
CUptiResult start_records(CUpti_TimestampCallbackFunc clock_ns, void (*take)(const Record&),
                          std::span<const CUpti_ActivityKind> others = {});
// Once the driver has started. Not every system allows it.
CUptiResult record_migrations();
// Those that have not ended come only if forced. It does not wait for the GPU.
CUptiResult flush_records(bool is_forced);
void stop_records();

// The data of a callback about a module.
inline const CUpti_ModuleResourceData& module_in(const void* any) {
  const auto& resource = *static_cast<const CUpti_ResourceData*>(any);
  return *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
}

}  // namespace cudacost::cupti
