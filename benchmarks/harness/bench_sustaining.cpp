// What a case takes under steady load, once the power limit has had time to lower the clock.
#include <algorithm>
#include <cmath>

#include "bench.hpp"
#include "conditions.hpp"
#include "timing/rig.hpp"
#include "timing/steady_load.hpp"

namespace cudacost {
namespace {

constexpr double slowed = 1.03;
// A shorter kernel leaves the GPU idle too much of the time, between launches.
constexpr double shortest_seconds = 50e-6;
// Work that reads at this share of the memory's rating, and computes little, waits for memory.
constexpr double streaming_share = 0.4;
constexpr double little_flops_per_byte = 8;

}  // namespace

bool Bench::may_reach_power_limit() const {
  if (!kind_of(timer_).reads_gpu_clock) return false;
  const double bytes = amount_of("bytes_per_second");
  const double flops = amount_of("flops_per_second");
  if (conditions_->sustain == Sustain::arithmetic && (bytes > 0 || flops == 0)) return false;
  const auto rated = static_cast<double>(gpu().peak_bytes_per_second());
  if (bytes > streaming_share * rated * seconds() && flops < little_flops_per_byte * bytes)
    return false;
  // A call that outlasts the trial has met the limit by itself.
  const double call_seconds = seconds() * repeats_;
  return call_seconds >= shortest_seconds && call_seconds < brief_load_seconds &&
         host_seconds_ < seconds() && !may_have_left_gpu_;
}

bool Bench::sustain(const StreamWork& work, const std::function<void()>& prepare) {
  const Sustain wanted = conditions_->sustain;
  const bool is_asked = wanted == Sustain::always;
  if (!kind_of(timer_).reads_gpu_clock || !host_seconds_) return false;
  if (!is_asked && (wanted == Sustain::never || !may_reach_power_limit())) return false;
  // Each type takes over a second, and the quick suite has time for two.
  if (wanted == Sustain::arithmetic && arithmetic_ != Arithmetic::bf16 &&
      arithmetic_ != Arithmetic::fp8) {
    note("load", "burst");
    return false;
  }

  const Stream own = make_stream();
  cudaStream_t stream = stream_.value_or(own);
  const auto prepared = [&] { prepare(), wait_for_gpus(); };
  // The host's clock would add a launch and a wait to each call that is prepared.
  std::optional<Rig> timer;
  std::function<double()> time_call;
  if (prepare) {
    const Rig& rig = timer.emplace(timer_, machine(), stream, false, true);
    prepared();
    rig->warm_up(work);
    time_call = [&] { return rig->time(work, prepared).seconds; };
  }
  const SteadyLoad load = run_steadily({
      .queue =
          [&] {
            if (prepare) wait_for_gpus(), prepared();
            work(stream);
          },
      .time_call = time_call,
      .wait = [&] { require_launched(), wait_for_gpus(), check(cudaDeviceSynchronize()); },
      .read_power = [&] { return conditions_->power_of(device()); },
      .call_seconds = std::max(seconds(), *host_seconds_) * repeats_,
      .is_full = is_asked,
  });
  for (const auto& [until_seconds, call_seconds] : load.windows)
    report(std::string(load_prefix) + std::to_string(std::lround(1e3 * until_seconds)),
           call_seconds / repeats_);

  const double steady = load.call_seconds / repeats_;
  const bool has_slowed =
      load.is_capped || load.call_seconds > slowed * load.windows.front().call_seconds;
  if (is_asked || (steady > slowed * seconds() && has_slowed)) report("sustained_s", steady);
  if (is_asked) report_power(load, static_cast<bool>(prepare));
  return true;
}

void Bench::report_power(const SteadyLoad& load, bool is_prepared) {
  if (load.clock_mhz) report("sustained_mhz", *load.clock_mhz);
  // The counter is of the whole card, whoever uses it.
  if (conditions_->is_shared(device())) {
    note("no_energy", "shared");
  } else if (devices_used().size() > 1) {
    note("no_energy", "several_gpus");
  } else if (is_prepared) {
    note("no_energy", "prepare");
  } else if (!load.watts) {
    note("no_energy", "no_counter");
  } else {
    report("joules", *load.watts * load.call_seconds / repeats_);
  }
}

}  // namespace cudacost
