// How a case's samples are taken.
#include <algorithm>

#include "bench.hpp"
#include "buffer.hpp"
#include "collectors/collectors.hpp"
#include "conditions.hpp"
#include "timing/rig.hpp"
#include "timing/settling.hpp"
#include "timing/steady_load.hpp"
#include "timing/stream_order.hpp"

namespace cudacost {
namespace {

constexpr double shortest_batch_seconds = 20e-6;  // A thousand readings of the clock.

// A framework takes up to 0.1 ms for a launch, and 1 ms for a backward pass.
bool is_host_bound(double host_seconds, double timed_seconds, double launches) {
  return host_seconds > 10 * timed_seconds && host_seconds > 1.5e-3 + 150e-6 * launches;
}

}  // namespace

bool Bench::is_cold() const {
  if (is_warm_) return false;
  if (!has("cache") || word("cache") == name_of(Cache::cold)) return true;
  if (word("cache") == name_of(Cache::warm)) return false;
  if (!kind_of(timer_).reads_gpu_clock) return true;
  throw std::logic_error(
      "the axis 'cache' is reserved: cold flushes L2 before each sample and warm does not, but '" +
      word("cache") + "' is neither; give your axis another key");
}

bool Bench::is_timed() const { return !conditions_->instead_of_timing; }

bool Bench::stays_warm() const { return !kind_of(timer_).reads_gpu_clock || !is_cold(); }

bool Bench::has_stream_without_asking() const {
  return stream_.has_value() || timer_ == Timer::kernel || operands_ != nullptr;
}

void Bench::require_host_timer() const {
  if (timer_ == Timer::host) return;
  throw std::logic_error(
      "the case is registered with the " + name_of(timer_) + " timer but uses the host timer" +
      (timer_ == Timer::process
           ? ""
           : "; give measure a function that takes a cudaStream_t, or register with Timer::host"));
}

void Bench::wait_for_gpus() const {
  wait_for_context();
  for (const int used : devices_used()) {
    if (used != current_device()) on_device(used, wait_for_context);
  }
}

void Bench::take_stream_samples(const StreamWork& work, const std::function<void()>& prepare) {
  const TimerKind& kind = kind_of(timer_);
  if (kind.make == nullptr) require_host_timer();
  if (!kind.reads_gpu_clock) cudaGetLastError();  // Set-up may have tried a call, and gone on.
  may_have_left_gpu_ |= has_host_buffers() || devices_used().size() > 1;
  const bool can_wait = kind.reads_gpu_clock || context_falls_idle();
  const std::function<void()> prepared = [&] {
    if (prepare) prepare();
    if (kind.reads_gpu_clock || (prepare && can_wait)) wait_for_gpus();
  };
  if (!is_timed()) {
    const Stream own = make_stream();
    conditions_->instead_of_timing(pass_over(work, prepared, stream_.value_or(own)), *this);
    throw Skip("the case is not timed");
  }
  const Rig timer(timer_, machine(), stream_, is_cold(), can_wait);
  prepared();
  timer->warm_up(work);
  for (Collector* const collect : collectors)
    collect(pass_over(work, prepared, timer.stream()), *this);
  std::vector<double> on_host;
  double launches = 1;
  const auto sample = [&] {
    const Sample taken = timer->time(work, prepared);
    on_host.push_back(taken.host_seconds);
    if (taken.counters.contains("kernels")) launches = taken.counters.at("kernels");
    for (const auto& [counter, value] : taken.counters) report(counter, value / repeats_);
    return taken.seconds;
  };
  record(kind.reads_gpu_clock ? rested_samples(sample) : quiet_samples(sample));

  host_seconds_ = median(on_host) / repeats_;
  if (is_host_bound(median(on_host), seconds() * repeats_, launches))
    disturbances_.insert("host_bound");
  const Remarks remarks = timer->remarks();
  if (remarks.includes_launches) disturbances_.insert("ungated");
  if (remarks.has_unchecked_streams) note("streams", "unchecked");
  may_have_left_gpu_ |= remarks.left_gpu;
}

Timer Bench::timer_on_gpu() const {
  return kind_of(timer_).reads_gpu_clock ? timer_ : Timer::device;
}

double Bench::time_reference(const StreamWork& work) {
  const Rig timer(timer_on_gpu(), machine(), std::nullopt, is_cold(), true);
  const double seconds = timer.median_of(work, conditions_->sampling, wanted_samples_);
  if (timer->remarks().includes_launches) disturbances_.insert("ungated");
  return seconds;
}

// Other runs will use it, so this one's flags have no say.
double Bench::time_ceiling(const StreamWork& work) const {
  const Rig timer(timer_on_gpu(), machine(), std::nullopt, !stays_warm(), true);
  const double seconds = timer.median_of(work, {.min_seconds = 0}, usual_samples);
  if (timer->remarks().includes_launches) throw Skip("a profiler is slowing the launches");
  return seconds;
}

void Bench::measure_calls(const std::function<double()>& call,
                          const std::function<void()>& prepare) {
  require_host_timer();
  const bool waits = prepare && uses_gpu_ && context_falls_idle();
  measure_samples([&] {
    if (prepare) prepare();
    if (waits) wait_for_gpus();
    return call();
  });
}

void Bench::measure_batches(const std::function<double(int)>& mean_of_calls) {
  require_host_timer();
  // The faster of two, so that one slow call does not settle the size.
  const auto is_short = [&](int calls) {
    return calls * std::min(mean_of_calls(calls), mean_of_calls(calls)) < shortest_batch_seconds;
  };
  int calls = 1;
  while (calls < two_to(20) && is_short(calls)) calls *= 2;
  report("batch", calls);
  measure_samples([&] { return mean_of_calls(calls); });
}

void Bench::measure_samples(const std::function<double()>& sample) {
  if (timer_ == Timer::process) {
    record(take_samples(conditions_->sampling, wanted_samples_, sample));
    return;
  }
  require_host_timer();
  if (uses_gpu_) cudaGetLastError();  // Set-up may have tried a call, and gone on.
  sample();                           // The first call pays for loading code and for page faults.
  if (uses_gpu_) require_launched(cudaErrorMemoryAllocation);
  std::vector<double> samples = quiet_samples(sample);
  if (uses_gpu_) require_launched(cudaErrorMemoryAllocation);
  record(std::move(samples));
}

// Set-up can leave the GPU at its power limit, as autotuning does, and a burst is timed from rest.
std::vector<double> Bench::rested_samples(const std::function<double()>& sample) {
  const auto is_throttled = [&] { return conditions_->is_throttled(device()); };
  auto earlier = reported_;
  std::vector<double> samples = take_samples(conditions_->sampling, wanted_samples_, sample);
  if (!is_throttled()) return samples;
  rest_gpu(is_throttled);
  reported_ = std::move(earlier);
  return take_samples(conditions_->sampling, wanted_samples_, sample);
}

std::vector<double> Bench::quiet_samples(const std::function<double()>& sample) {
  std::size_t calls = 0;
  QuietSamples taken = conditions_->quiet->take(conditions_->sampling, wanted_samples_, [&] {
    current_sample_ = calls++;
    return sample();
  });
  current_sample_.reset();
  if (taken.was_busy) disturbances_.insert("busy_host");
  // A counter describes the same moments as the time, where it can.
  const auto is_dropped = [&](const Reading& each) {
    return each.sample && !taken.is_kept.at(*each.sample);
  };
  for (auto& [counter, readings] : reported_) {
    if (!std::ranges::all_of(readings, is_dropped)) std::erase_if(readings, is_dropped);
  }
  return std::move(taken.seconds);
}

void Bench::repeats(int count) {
  if (count < 1 || !samples_.empty())
    throw std::logic_error("repeats takes a count of 1 or more, before measure");
  repeats_ = count;
  report("batch", count);
}

void Bench::record(std::vector<double> samples) {
  if (!samples_.empty()) throw std::logic_error("a case measures only once");
  samples_ = std::move(samples);
  for (double& sample : samples_) sample /= repeats_;
  for (const int used : devices_used()) {
    for (std::string& disturbance : conditions_->disturbances_of(used))
      disturbances_.insert(std::move(disturbance));
  }
}

}  // namespace cudacost
