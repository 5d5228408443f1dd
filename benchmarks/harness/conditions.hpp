// What every case of a run shares.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "ceilings/known_rates.hpp"
#include "machine.hpp"
#include "system/nvml.hpp"
#include "timing/quiet_sampler.hpp"

namespace cudacost {

class Bench;
struct UntimedPass;

// Which cases run under steady load too.
enum class Sustain { never, arithmetic, where_it_may_matter, always };

struct Conditions {
  Machine machine{};
  int device = 0;
  SamplingPlan sampling{};
  Sustain sustain = Sustain::never;
  // If there is one, measuring work on a stream calls this, and then ends the case with a Skip.
  std::function<void(const UntimedPass&, const Bench&)> instead_of_timing{};
  bool explains =
      false;  // Each case then reports what `cudacost explain` holds its kernels against.
  std::shared_ptr<QuietSampler> quiet = std::make_shared<QuietSampler>(additions_per_cycle);
  // What disturbs a device at this moment, such as "throttled".
  std::function<std::vector<std::string>(int device)> disturbances_of = [](int) {
    return std::vector<std::string>{};
  };
  std::function<PowerReading(int device)> power_of = [](int) { return PowerReading{}; };
  // All that a device's ceilings depend on.
  std::function<std::string(int device)> identity_of = [](int at) { return std::to_string(at); };
  std::shared_ptr<KnownRates> ceilings = std::make_shared<KnownRates>();

  // Whether another process uses it at this moment.
  bool is_throttled(int at) const;
  bool is_shared(int at) const;
  // From then on it asks `nvml`, which must outlive that, and keeps ceilings in the user's cache.
  void watch_with(const Nvml& nvml);
};

// Asks CUDA about the GPUs, and runs a kernel on `device_to_try` if there is one. A forked child
// does the asking: cuInit cannot be undone, and would keep the GPU awake through the cold cases.
Machine survey_machine(std::optional<int> device_to_try);

// Once a fork of this process has found a GPU that works, later forks take its word.
void share_survey_between_forks();

// For a process that uses CUDA already, whose forked child could not.
Machine survey_in_this_process();

}  // namespace cudacost
