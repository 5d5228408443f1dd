// CUPTI, the Sanitizer API, and the probe of the CPU's core.
#include <utility>

#include "harness/check.hpp"
#include "harness/patching/sanitizer.hpp"
#include "harness/timing/quiet_sampler.hpp"
#include "state.hpp"

namespace cudacost {

using fake::state;

bool fake::has_met_cupti() { return state().cupti.is_loaded || state().cupti.unloadings > 0; }

double additions_per_cycle() { return state().config.additions_per_cycle; }

std::string attach_cupti(bool (*may_evict)()) {
  if (!state().config.has_cupti) return "the fake has none";
  fake::CuptiUse& use = state().cupti;
  if (use.has_other_client) {
    if (may_evict == nullptr || !may_evict()) return "a profiler holds it";
    use.has_other_client = false;
  }
  use.is_attached = use.is_loaded = true;
  return "";
}

void detach_cupti() { state().cupti.is_attached = false; }

bool unload_cupti() {
  detach_cupti();
  const bool was_loaded = std::exchange(state().cupti.is_loaded, false);
  state().cupti.unloadings += was_loaded ? 1 : 0;
  return was_loaded;
}

std::vector<StreamCall> stream_calls_of(const std::function<void()>& work) {
  state().calls.emplace();
  work();
  return std::exchange(state().calls, std::nullopt).value_or(std::vector<StreamCall>{});
}

void start_hearing_others() { state().strays = {std::this_thread::get_id(), ""}; }

std::string stop_hearing_others() {
  return std::exchange(state().strays, std::nullopt).value_or(fake::Strays{}).first_work;
}

void start_recording() { state().activities.emplace(); }

std::vector<Activity> take_activities() {
  return std::exchange(state().activities, std::vector<Activity>{})
      .value_or(std::vector<Activity>{});
}

void stop_recording() { state().activities.reset(); }

CodeIndex code_launched_by(const std::function<void()>& work) {
  work();
  return {};
}

void start_patching() {}

// Each kernel reads 4 MiB, with a sector for each lane.
std::vector<CountedKernel> run_patched(const std::function<void()>& prepare,
                                       const std::function<void()>& work, double /*most_bytes*/) {
  if (!state().config.has_cupti) throw Skip("the fake has no Sanitizer API");
  prepare();
  start_recording();
  work();
  constexpr Tally requests = 1 << 15;
  const CountedSite site{.tallies = {requests, 32 * requests, 28 * requests, 31 * requests, 0}};
  std::vector<CountedKernel> kernels;
  for (const Activity& each : take_activities())
    kernels.push_back({each.symbol, nullptr, 1, 128 * requests, 32 * requests, {site}});
  stop_recording();
  return kernels;
}

}  // namespace cudacost
