// Calls one after another, as in a real job, while the card's power is watched.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "../system/nvml.hpp"

namespace cudacost {

// An H100's limit bites after 0.1 s, so the first of these shows whether a case slows. Its time is
// then still up to 8% short. From there to the second, it is within 1% of the time in the third.
constexpr double brief_load_seconds = 0.25;
constexpr double settled_load_seconds = 1;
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
  bool is_full;  // Otherwise it is brief, and goes on only if the calls have slowed.
};

struct SteadyLoad {
  struct Window {
    double until_seconds;
    double call_seconds;
  };

  std::vector<Window> windows;  // Each is about as long as all before it.
  // The rest is of the last window of a brief load, and of the last two of a longer one.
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
