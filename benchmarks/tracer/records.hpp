// What the tracer writes. scripts/cudacost/formats/profiles/raw.py reads the same layouts.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "cupti/driver_calls.hpp"
#include "cupti/records.hpp"

namespace cudacost::tracer {

using cupti::Kind;
using cupti::Op;

namespace flag {
constexpr std::uint8_t out_of_memory = 1;
constexpr std::uint8_t slept = 2;  // The thread slept through most of the time since its last call.
constexpr std::uint8_t synchronous = 4;
constexpr std::uint8_t blocking_stream = 8;  // It takes turns with the default stream.
constexpr std::uint8_t host_argument = 16;
constexpr std::uint8_t managed = 32;
}  // namespace flag

struct Call {
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  std::uint64_t stream = 0;  // 0 is the default stream.
  // A block, an event or a copy's source. For a failed allocation, the bytes that were
  // free. For a launch, the number of the argument that points to host memory.
  std::uint64_t address = 0;
  std::uint64_t target = 0;  // Of a copy. For a launch, a hash of its shape.
  std::uint64_t bytes = 0;
  std::uint32_t correlation = 0;
  std::uint32_t place = 0;
  std::uint32_t own_ns = 0;  // What the tracer spent after the call.
  std::uint32_t thread = 0;
  std::uint32_t context = 0;
  std::uint16_t device = 0;
  std::uint8_t flags = 0;
  Op op = Op::none;
};

struct Work {
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  std::uint64_t amount = 0;  // Bytes, or a kernel's blocks.
  std::uint32_t correlation = 0;
  std::uint32_t stream = 0;
  std::uint32_t name = 0;
  std::uint16_t device = 0;
  std::uint8_t unused = 0;
  Kind kind = Kind::none;
};

// Either end of a range that the program names.
struct Mark {
  std::uint64_t range = 0;
  std::uint64_t name = 0;  // 0 at its end.
  std::uint64_t at_ns = 0;
};

// When and why recording stopped, for all processes. The command makes the file, and each process
// maps it at the start, so that saying this takes no descriptor and no room on the disk.
struct Stop {
  std::atomic<std::uint64_t> at_ns;
  std::int64_t error;  // An errno. EOVERFLOW is the limit on records.
};

static_assert(sizeof(Call) == 72 && sizeof(Work) == 40 && sizeof(Mark) == 24 && sizeof(Stop) == 16);

// CLOCK_MONOTONIC, which the command reads too.
inline std::uint64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace cudacost::tracer
