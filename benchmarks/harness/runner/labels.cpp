#include "labels.hpp"

#include <algorithm>

#include "../system/text.hpp"
#include "../timing/steady_load.hpp"
#include "../timing/stream_timer.hpp"

namespace cudacost {
namespace {

// The format itself gives these their meaning.
const std::set<std::string> standard_counters{"bytes_per_second", "host_s", "p99_s", "samples",
                                              "verified"};

// Programs that declare nothing have always been gated on these.
const std::map<std::string, BetterWhen> usual_directions{
    {"held_bytes", BetterWhen::lower},      {"peak_held_bytes", BetterWhen::lower},
    {"held_ratio", BetterWhen::lower},      {"wasted_share", BetterWhen::lower},
    {"device_bytes", BetterWhen::lower},    {"largest_bytes", BetterWhen::higher},
    {"returned_bytes", BetterWhen::higher}, {"request_fits", BetterWhen::higher}};

CounterUnit unit_by_name(const std::string& name) {
  if (name.starts_with(busy_prefix) || name.starts_with(load_prefix)) return CounterUnit::seconds;
  if (name.ends_with("bytes_per_second")) return CounterUnit::bytes_per_second;
  if (name.ends_with("flops_per_second")) return CounterUnit::flops_per_second;
  if (name.ends_with("_per_second") || name.ends_with("_per_s")) return CounterUnit::per_second;
  if (name.ends_with("_s")) return CounterUnit::seconds;
  if (name == "joules") return CounterUnit::joules;
  if (name.ends_with("_bytes")) return CounterUnit::bytes;
  if (name.ends_with("_share") || name == "occupancy") return CounterUnit::share;
  return CounterUnit::number;
}

std::string dependence_of(const Case& definition, const Measurement* measurement) {
  if (!definition.needs_gpu) return "cpu";
  if (definition.depends_on) return name_of(*definition.depends_on);
  if (!kind_of(definition.timer).reads_gpu_clock) return name_of(DependsOn::host);
  const bool stayed = measurement != nullptr && !measurement->may_have_left_gpu;
  return stayed ? name_of(DependsOn::gpu) : "unknown";
}

std::string merged_words(const std::string& earlier, const std::string& later) {
  if (earlier.empty() || earlier == later) return later;
  std::vector<std::string> keys;  // Each with its "=".
  std::map<std::string, std::set<std::string>> values;
  for (const std::string& word : split(earlier + " " + later, ' ')) {
    const std::string key = word.substr(0, std::min(word.find('='), word.size()) + 1);
    if (!values.contains(key)) keys.push_back(key);
    for (const std::string& value : split(word.substr(key.size()), ',')) values[key].insert(value);
  }
  for (std::string& key : keys) key += join(values[key], ",");
  return join(keys, " ");
}

// Such as "depends=gpu counters=scratch:bytes:lower,hits:share". `measurement` is null for a case
// that was skipped or failed.
std::string declared_words(const Case& definition, const Measurement* measurement) {
  std::string words = std::string(first_declaration) + dependence_of(definition, measurement);
  if (measurement == nullptr) return words;
  if (!measurement->kernel_facts.empty()) words += " kernel_facts=" + measurement->kernel_facts;
  std::vector<std::string> entries;
  for (const auto& [name, value] : measurement->counters) {
    const auto [unit, better] = counter_of(definition, name);
    const bool needs_no_entry = unit == CounterUnit::number || standard_counters.contains(name);
    if (better != BetterWhen::unjudged) {
      entries.push_back(percent_encoded(name) + ":" + name_of(unit) + ":" + name_of(better));
    } else if (!needs_no_entry) {
      entries.push_back(percent_encoded(name) + ":" + name_of(unit));
    }
  }
  return entries.empty() ? words : words + " counters=" + join(entries, ",");
}

}  // namespace

std::string label_of(const Case& definition, const Measurement& measurement) {
  return without_folders(measurement.label) + " " + declared_words(definition, &measurement);
}

CounterDeclaration counter_of(const Case& definition, const std::string& name) {
  if (definition.counters.contains(name)) return definition.counters.at(name);
  const bool is_usual = usual_directions.contains(name);
  return {.unit = unit_by_name(name),
          .better = is_usual ? usual_directions.at(name) : BetterWhen::unjudged};
}

std::string Labels::add(const Instance& instance, const Measurement& measurement) {
  Measurement& pooled = pooled_[instance.name];
  pooled.label = merged_words(pooled.label, measurement.label);
  pooled.counters.insert(measurement.counters.begin(), measurement.counters.end());
  pooled.kernel_facts = measurement.kernel_facts;
  pooled.may_have_left_gpu |= measurement.may_have_left_gpu;
  aggregates_[instance.name] = label_of(*instance.definition, pooled);
  return label_of(*instance.definition, measurement);
}

std::string Labels::add(const Instance& instance, const Problem& problem) {
  const std::string cause = problem.cause.empty() ? "" : "cause=" + problem.cause + " ";
  return aggregates_[instance.name] = cause + declared_words(*instance.definition, nullptr);
}

}  // namespace cudacost
