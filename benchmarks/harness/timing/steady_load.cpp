#include "steady_load.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "../clock.hpp"
#include "sampling.hpp"
#include "stream_timer.hpp"

namespace cudacost {
namespace {

using namespace std::chrono_literals;

constexpr std::array window_ends{
    0.03, 0.06, 0.12, brief_load_seconds, 0.5, settled_load_seconds, full_load_seconds};
constexpr double notably = 1.02;
constexpr double seconds_between_timed_calls = 0.01;
constexpr auto polling_period = 2ms;
// The card averages its power over about this long.
constexpr auto least_rest = 200ms;
constexpr double longest_rest_seconds = 1;

// NVML can take milliseconds to answer, in which the GPU must not run dry.
class PowerLog {
 public:
  explicit PowerLog(const std::function<PowerReading()>& read)
      : thread_([this, &read](const std::stop_token& stop) {
          do {
            readings_.push_back(read());
            std::this_thread::sleep_for(polling_period);
          } while (!stop.stop_requested());
        }) {}

  std::vector<PowerReading> finish() {
    thread_.request_stop();
    thread_.join();
    return readings_;
  }

 private:
  std::vector<PowerReading> readings_;
  std::jthread thread_;
};

struct TimedCalls {
  double seconds = 0;
  double calls = 0;

  void operator+=(const TimedCalls& more) { seconds += more.seconds, calls += more.calls; }
};

// The GPU idles for up to 0.2 ms after each wait, so there are as few as can be.
class Loop {
 public:
  explicit Loop(const Load& load) : load_(&load), pace_(load.call_seconds) {}

  TimedCalls run_for(double seconds) {
    if (load_->time_call || !has_run_) seconds = std::min(seconds, seconds_between_timed_calls);
    const int calls = static_cast<int>(std::max(seconds / std::max(pace_, 1e-6), 0.0)) + 1;
    const double took = host_seconds_in([&] {
      for (int call = 0; call < calls; ++call) load_->queue();
      load_->wait();
    });
    pace_ = took / calls, has_run_ = true;
    if (load_->time_call) return {load_->time_call(), 1};
    return {took, static_cast<double>(calls)};
  }

 private:
  const Load* load_;
  double pace_;
  bool has_run_ = false;
};

void describe_power(SteadyLoad& steady, const std::vector<PowerReading>& readings) {
  std::vector<double> clocks;
  for (const PowerReading& reading : readings) {
    if (reading.clock_mhz) clocks.push_back(*reading.clock_mhz);
    steady.is_capped |= reading.is_capped;
  }
  if (!clocks.empty()) steady.clock_mhz = median(clocks);
  steady.watts = watts_in(readings);
}

}  // namespace

void rest_gpu(const std::function<bool()>& is_capped) {
  std::this_thread::sleep_for(least_rest);
  for (const Stopwatch resting; resting.seconds() < longest_rest_seconds && is_capped();)
    std::this_thread::sleep_for(10 * polling_period);
}

SteadyLoad run_steadily(const Load& load) {
  SteadyLoad steady;
  Loop loop(load);
  load.wait();
  const double start = host_clock_seconds();
  const auto elapsed = [&] { return host_clock_seconds() - start; };
  // Runs the windows that end within `from` and `to`, and describes those after `steady_after`.
  const auto run = [&](double from, double steady_after, double to) {
    TimedCalls late;
    std::optional<PowerLog> log;
    for (const double until : window_ends) {
      // A long call skips some windows. The last one always runs.
      if (until <= from || until > to || (elapsed() >= until && until < to)) continue;
      if (until > steady_after && !log) log.emplace(load.read_power);
      TimedCalls window = loop.run_for(until - elapsed());
      while (elapsed() < until) window += loop.run_for(until - elapsed());
      steady.windows.push_back({until, window.seconds / window.calls});
      if (log) late += window;
    }
    steady.call_seconds = late.seconds / late.calls;
    if (log) describe_power(steady, log->finish());
  };
  const auto has_slowed = [&] {
    return steady.is_capped || steady.call_seconds > notably * steady.windows.front().call_seconds;
  };

  if (load.is_full) {
    run(0, full_load_seconds / 4, full_load_seconds);
  } else {
    run(0, window_ends[2], brief_load_seconds);
    if (has_slowed() && steady.call_seconds > notably * load.call_seconds)
      run(brief_load_seconds, brief_load_seconds, settled_load_seconds);
  }
  if (has_slowed()) rest_gpu([&] { return load.read_power().is_capped; });
  return steady;
}

std::optional<double> watts_in(std::span<const PowerReading> readings) {
  std::vector<std::pair<double, double>> steps;
  for (std::size_t at = 1; at < readings.size(); ++at) {
    const auto& before = readings[at - 1].joules;
    const auto& after = readings[at].joules;
    if (before && after && after != before) steps.emplace_back(readings[at].seconds, *after);
  }
  if (steps.size() < 2 || steps.back().second <= steps.front().second) return std::nullopt;
  return (steps.back().second - steps.front().second) / (steps.back().first - steps.front().first);
}

}  // namespace cudacost
