// CUPTI has one clock for the whole process, and torch.profiler sets it to the CPU's cycles.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <span>

#include "cupti.hpp"

namespace cudacost {

// Reads as CUPTI's default does, which a later client may expect, but never jumps.
inline std::uint64_t steady_wall_ns() {
  using std::chrono::steady_clock;
  static const auto wall_start = std::chrono::system_clock::now().time_since_epoch();
  static const auto start = steady_clock::now();
  return std::chrono::nanoseconds(wall_start + (steady_clock::now() - start)).count();
}

// The stretch that records cover, which cannot be longer than the host has watched them for.
class RecordClock {
 public:
  void add(std::span<const Activity> activities) {
    for (const Activity& each : activities) {
      first_ns_ = std::min(first_ns_, each.start_ns);
      last_ns_ = std::max(last_ns_, each.end_ns);
    }
  }

  bool outruns(double host_seconds) const {
    return last_ns_ > first_ns_ &&
           static_cast<double>(last_ns_ - first_ns_) * 1e-9 > 1.1 * host_seconds + 1e-3;
  }

 private:
  std::uint64_t first_ns_ = UINT64_MAX;
  std::uint64_t last_ns_ = 0;
};

}  // namespace cudacost
