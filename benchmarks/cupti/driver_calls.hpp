// The driver calls that queue work, order it, or get memory or code for it. The runtime and every
// library go through them.
#pragma once

#include <cupti.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace cudacost::cupti {

// Profiles store these numbers, so a new one goes last.
enum class Op : std::uint8_t {
  none,
  begin,
  exit,
  make_context,
  load_code,
  launch,
  launch_graph,
  copy,
  fill,
  record_event,
  wait_event,
  sync_stream,
  sync_event,
  sync_context,
  allocate,
  free,
  allocate_async,
  free_async,
  pin,
  unpin,
  map,
  unmap,
  occupy,  // Takes a stream's time, and leaves no record of it.
  other,   // It is known only by its name.
};

constexpr bool is_about_memory(Op op) { return op >= Op::allocate && op <= Op::unmap; }

enum class Trait {
  none,
  synchronous,  // A copy that returns once it has ended.
  managed,      // An allocation of managed memory.
  mostly_idle,  // Most such calls find their work done already, or have next to none.
  preparing,    // If it succeeds, another call completes it.
  polling,      // A query, which is a wait once it has been repeated until it succeeded.
  unloading,    // Handles and records go with it.
};

struct Launch {
  CUfunction function = nullptr;
  void** arguments = nullptr;
  void** extra = nullptr;
  std::array<unsigned, 6> shape{};  // The grid, then the block.
};

struct Arguments {
  CUstream stream = CU_STREAM_LEGACY;
  std::uint64_t address = 0;  // A block, an event, or a copy's source unless that must be a GPU.
  std::uint64_t target = 0;   // Of a copy, likewise.
  std::uint64_t bytes = 0;    // Of a block.
  Launch launch{};
};

struct DriverCall {
  CUpti_CallbackId id;
  Op op;
  Trait trait;
  // What the call answers is read only if it has succeeded.
  Arguments (*read)(const void* arguments, bool has_succeeded);
};

// Null for a call that this build does not know.
const DriverCall* driver_call(CUpti_CallbackId id);

// Each release of CUDA brings new calls, and a program may use a later runtime than this build.
Op op_by_name(std::string_view function);

}  // namespace cudacost::cupti
