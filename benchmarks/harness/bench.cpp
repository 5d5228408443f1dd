// A case's values, and the result that it makes. The files named bench_*.cpp do the rest.
#include "bench.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "conditions.hpp"
#include "peaks.hpp"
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

double Bench::seconds() const {
  if (samples_.empty()) throw std::logic_error("the case measured nothing");
  return median(samples_);
}

double Bench::amount_of(const std::string& rate) const {
  return amounts_.contains(rate) ? amounts_.at(rate) : 0;
}

bool Bench::is_above_peak() const {
  if (!uses_gpu_) return false;
  const double bytes = amount_of("bytes_per_second");
  const Start start = repeats_ > 1 ? Start::repeated : stays_warm() ? Start::warm : Start::cold;
  Peak peak;
  for (const int used : devices_used()) peak += peak_of(machine().gpus.at(used), seconds(), start);
  return (peak.bytes > 0 && bytes > peak.bytes) ||
         (peak.flops > 0 && amount_of("flops_per_second") > peak.flops);
}

Measurement Bench::measurement() const {
  Measurement result{
      .seconds = seconds(),
      .counters = {},
      .label = "timer=" + name_of(timer_),
      .may_have_left_gpu = may_have_left_gpu_,
      .kernel_facts = has_tuned_kernels_ && timer_ != Timer::kernel ? "" : kernel_facts_};
  for (const auto& [counter, readings] : reported_) {
    std::vector<double> values(readings.size());
    std::ranges::transform(readings, values.begin(), &Reading::value);
    result.counters[counter] = median(values);
  }
  result.counters["samples"] = static_cast<double>(samples_.size());
  if (samples_.size() >= samples_for_p99) result.counters["p99_s"] = percentile(samples_, 99);
  for (const auto& [counter, amount] : amounts_) result.counters[counter] = amount / result.seconds;

  std::set<std::string> marks = disturbances_;
  if (is_above_peak()) marks.insert("above_peak");

  std::map<std::string, std::string> words = notes_;
  // A counter of the case's own keeps either name.
  if (host_seconds_) result.counters.emplace("host_s", *host_seconds_);
  if (proof_) result.counters.emplace("max_error", max_error_);
  if (proof_ >= Proof::fixed_inputs) result.counters["verified"] = 1;
  // The host may have found the answer, and the GPU only passed it on.
  if (marks.contains("host_bound") && result.counters.erase("verified") > 0) {
    words["unverified"] = "host_bound";
  } else if (proof_ && *proof_ >= Proof::fixed_inputs) {
    words["verified_on"] = name_of(*proof_);
  } else if (proof_ && !result.counters.contains("verified")) {
    words["unverified"] = name_of(*proof_);
  }
  for (const auto& [key, value] : words)
    result.label.append(" ").append(key).append("=").append(value);
  if (!marks.empty()) result.label += " disturbed=" + join(marks, ",");
  return result;
}

}  // namespace cudacost
