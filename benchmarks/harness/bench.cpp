// A case's values, and the result that it makes. bench_timing.cpp takes its samples.
#include "bench.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "closeness.hpp"
#include "conditions.hpp"
#include "system/text.hpp"

namespace cudacost {
namespace {

constexpr std::size_t samples_for_p99 = 100;

}  // namespace

Bench::Bench(const Conditions& conditions, Timer timer, Params params, bool uses_gpu)
    : conditions_(&conditions),
      timer_(timer),
      params_(std::move(params)),
      uses_gpu_(uses_gpu && timer != Timer::process),
      wanted_samples_(timer == Timer::process ? fewest_samples : usual_samples) {}

bool Bench::has(const std::string& key) const { return params_.contains(key); }

const std::string& Bench::word(const std::string& key) const {
  const auto found = params_.find(key);
  if (found == params_.end()) throw std::logic_error("the case has no axis '" + key + "'");
  return found->second;
}

double Bench::real(const std::string& key) const {
  if (const auto number = parsed<double>(word(key))) return *number;
  throw std::logic_error(key + ":" + word(key) + " is not a number; read it with bench.word");
}

std::int64_t Bench::number(const std::string& key) const {
  const std::string& text = word(key);
  char* end = nullptr;
  const std::int64_t whole = std::strtoll(text.c_str(), &end, 10);
  if (end != text.c_str() && (*end == '\0' || !parsed<double>(text))) return whole;
  if (const auto real = parsed<double>(text);
      real && *real == std::floor(*real) && std::abs(*real) < 0x1p63)
    return static_cast<std::int64_t>(*real);
  throw std::logic_error(key + ":" + text +
                         " is not a whole number; read it with bench.real or word");
}

int Bench::gpu_named(const std::string& key, const std::string& number) const {
  const auto device = parsed<int>(number);
  if (!device || *device < 0 || *device >= 100) {
    throw std::logic_error("the axis '" + key + "' is reserved for the numbers of GPUs, and '" +
                           number + "' is none; give your axis another key");
  }
  const auto count = std::ssize(machine().gpus);
  if (*device >= count)
    throw Skip("the case needs a GPU that is not here: " + std::to_string(count) + " visible");
  return *device;
}

DevicePair Bench::pair() const {
  return {.src = gpu_named("src", word("src")), .dst = gpu_named("dst", word("dst"))};
}

std::vector<int> Bench::devices() const {
  std::vector<int> listed;
  for (const std::string& device : split(word("devices"), '+'))
    listed.push_back(gpu_named("devices", device));
  return listed;
}

int Bench::device() const {
  return has("device") ? gpu_named("device", word("device")) : conditions_->device;
}

std::set<int> Bench::devices_used() const {
  if (has("src") && has("dst")) return {pair().src, pair().dst};
  const std::vector<int> used = has("devices") ? devices() : std::vector{device()};
  return {used.begin(), used.end()};
}

const Gpu& Bench::gpu() const { return machine().gpus.at(device()); }

const Machine& Bench::machine() const { return conditions_->machine; }

void Bench::report(const std::string& counter, double value) {
  reported_[counter].push_back({value, current_sample_});
}

void Bench::verify(const Verdict& verdict) {
  if (!verdict.fault.empty()) throw std::runtime_error("wrong result: " + verdict.fault);
  report("verified", 1);
}

void Bench::fetch(void* target, const void* source, std::size_t bytes) const {
  if (uses_gpu_) {
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(target, source, bytes, cudaMemcpyDefault));
  } else if (bytes > 0) {
    std::memcpy(target, source, bytes);
  }
}

void Bench::verify_numbers(const std::vector<double>& results, const std::vector<double>& reference,
                           double relative, double absolute) {
  verify(closeness(results, reference, relative, absolute));
}

double Bench::seconds() const {
  if (samples_.empty()) throw std::logic_error("the case measured nothing");
  return median(samples_);
}

bool Bench::is_above_peak(double bytes_per_second) const {
  if (!uses_gpu_ || !is_cold()) return false;
  double peak = 0;
  double l2_bytes = 0;
  for (const int used : devices_used()) {
    peak += static_cast<double>(machine().gpus.at(used).peak_bytes_per_second());
    l2_bytes += static_cast<double>(machine().gpus.at(used).l2_bytes);
  }
  // A kernel ends before its last writes have left L2. Few kernels write more than they read.
  const double left_in_l2 = std::min(l2_bytes / (seconds() * repeats_), bytes_per_second / 2);
  return peak > 0 && bytes_per_second - left_in_l2 > peak;
}

Measurement Bench::measurement() const {
  Measurement result{.seconds = seconds(),
                     .counters = {},
                     .label = "timer=" + name_of(timer_),
                     .may_have_left_gpu = may_have_left_gpu_};
  for (const auto& [counter, readings] : reported_) {
    std::vector<double> values(readings.size());
    std::ranges::transform(readings, values.begin(), &Reading::value);
    result.counters[counter] = median(values);
  }
  result.counters["samples"] = static_cast<double>(samples_.size());
  if (samples_.size() >= samples_for_p99) result.counters["p99_s"] = percentile(samples_, 99);
  for (const auto& [counter, amount] : amounts_) result.counters[counter] = amount / result.seconds;

  std::set<std::string> marks = disturbances_;
  const auto rate = result.counters.find("bytes_per_second");
  if (rate != result.counters.end() && is_above_peak(rate->second)) marks.insert("above_peak");
  for (const auto& [key, value] : notes_)
    result.label.append(" ").append(key).append("=").append(value);
  if (!marks.empty()) result.label += " disturbed=" + join(marks, ",");
  return result;
}

}  // namespace cudacost
