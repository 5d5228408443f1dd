// Calls one after another, as in a real job, while the card's power is watched.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "../system/nvml.hpp"

namespace cudacost {

// An H100's limit bites after 0.1 s, and by the first of these a time is within 2.5% of its last.
constexpr double brief_load_seconds = 0.25;
constexpr double full_load_seconds = 2;

// With the milliseconds of load, it names the counter of a call's time by then.
constexpr std::string_view load_prefix = "load:";

struct Load {
  std::function<void()> queue;
  // Where `queue` does more than the work, this times a call among the others.
  std::function<double()> time_call;
  std::function<void()> wait;
  std::function<PowerReading()> read_power;  // From another thread.
  double call_seconds;                       // Roughly.
  double seconds;
};

struct SteadyLoad {
  struct Window {
    double until_seconds;
    double call_seconds;
  };

  std::vector<Window> windows;  // Each is about as long as all before it.
  // The rest is of the last window of a brief load, and of the last two of a full one.
  double call_seconds = 0;
  bool is_capped = false;
  std::optional<double> clock_mhz{};
  std::optional<double> watts{};
};

// Returns once the GPU has recovered.
SteadyLoad run_steadily(const Load& load);

// Waits, for about a second at most, until the power limit has let go.
void rest_gpu(const std::function<bool()>& is_capped);

// The energy counter moves in steps, so only the time from one step to another tells the power.
std::optional<double> watts_in(std::span<const PowerReading> readings);

}  // namespace cudacost
