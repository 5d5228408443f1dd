// Registering cases.
#pragma once

#include <deque>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <type_traits>
#include <typeinfo>

#include "axis.hpp"
#include "declarations.hpp"
#include "machine.hpp"
#include "units.hpp"

namespace cudacost {

class Bench;

enum class Timer {
  device,   // CUDA events around work that is queued behind a gate.
  host,     // A steady clock around the call.
  process,  // A fresh child process for each sample.
  kernel,   // The GPU's own records, from the first start to the last end on any stream.
};

inline Names<Timer> names_of(Timer) {
  return {{Timer::device, "device"},
          {Timer::host, "host"},
          {Timer::process, "process"},
          {Timer::kernel, "kernel"}};
}

// A body, run once for each combination of its axes' values.
struct Case {
  std::string name;
  std::function<void(Bench&)> body;
  Timer timer = Timer::device;
  std::string description{};
  std::vector<Axis> axes{};
  bool needs_gpu = true;
  std::vector<Tier> tiers{Tier::quick, Tier::full};
  bool fills_device = false;
  std::optional<DependsOn> depends_on{};
  std::map<std::string, CounterDeclaration> counters{};
  bool keeps_its_timer = false;
};

// Describes a case that was just added. Axes appear in its name in the order given.
class CaseBuilder {
 public:
  explicit CaseBuilder(Case& added) : case_(&added) {}

  CaseBuilder& about(std::string description) {
    return set(&Case::description, std::move(description));
  }
  // Sets how noisy the case is taken to be, and whether another host can explain a change in it.
  CaseBuilder& depends_on(DependsOn what) { return set(&Case::depends_on, what); }
  // For a counter that the body reports.
  CaseBuilder& counter(std::string name, CounterUnit unit,
                       BetterWhen better = BetterWhen::unjudged);
  CaseBuilder& needs_no_gpu() { return set(&Case::needs_gpu, false); }
  CaseBuilder& only_in(std::vector<Tier> tiers) { return set(&Case::tiers, std::move(tiers)); }
  CaseBuilder& full_suite_only() { return only_in({Tier::full}); }
  // It runs only with --fill-device, and not beside another compute process.
  CaseBuilder& fills_device() { return set(&Case::fills_device, true); }
  // --timer leaves it alone.
  CaseBuilder& keeps_its_timer() { return set(&Case::keeps_its_timer, true); }

  CaseBuilder& axis(std::string key, const Tiers<std::int64_t>& numbers);
  template <class = void>  // So that GCC prefers the overload above for {.quick = {1}}.
  CaseBuilder& axis(std::string key, const Numbers& numbers) {
    return axis(std::move(key), Tiers<std::int64_t>{numbers});
  }

  template <class Enum, class = std::enable_if_t<std::is_enum_v<Enum>>>
  CaseBuilder& axis(std::string key, const Tiers<Enum>& values) {
    Tiers<std::string> names;
    for (const Enum value : values.quick) names.quick.push_back(name_of(value));
    for (const Enum value : values.full) names.full.push_back(name_of(value));
    return choices(std::move(key), names);
  }
  template <class Enum, class = std::enable_if_t<std::is_enum_v<Enum>>>
  CaseBuilder& axis(std::string key, std::initializer_list<Enum> values) {
    return axis(std::move(key), Tiers<Enum>{values});
  }

  // Read with Bench::real.
  template <class Real, std::enable_if_t<std::is_floating_point_v<Real>, int> = 0>
  CaseBuilder& axis(std::string key, const Tiers<Real>& values) {
    Tiers<Point> points;
    for (const Real value : values.quick) points.quick.push_back({shortest(value)});
    for (const Real value : values.full) points.full.push_back({shortest(value)});
    case_->axes.push_back({Axis::Kind::real, {std::move(key)}, points});
    return *this;
  }
  template <class Real, std::enable_if_t<std::is_floating_point_v<Real>, int> = 0>
  CaseBuilder& axis(std::string key, std::initializer_list<Real> values) {
    return axis(std::move(key), Tiers<Real>{values});
  }

  // An axis of words.
  CaseBuilder& choices(std::string key, const Tiers<std::string>& words);
  // Keys that vary together, such as {"rows", "cols"}: each entry has a number for each key.
  CaseBuilder& joint_axis(std::vector<std::string> keys, const Tiers<Numbers>& entries);
  // The keys src and dst.
  CaseBuilder& device_pairs(const Tiers<DevicePair>& pairs);
  // The key devices.
  CaseBuilder& device_lists(const Tiers<std::vector<int>>& lists);

 private:
  template <class Field, class Value>
  CaseBuilder& set(Field Case::* field, Value value) {
    case_->*field = std::move(value);
    return *this;
  }
  static std::string shortest(float value);
  static std::string shortest(double value);

  Case* case_;
};

class Suite {
 public:
  explicit Suite(Machine machine, std::string trace_file = "")
      : machine_(std::move(machine)), trace_file_(std::move(trace_file)) {}

  // A name may be added again, with other values or another timer. Where only the timer differs,
  // the later name ends in timer:NAME.
  CaseBuilder add(std::string name, std::function<void(Bench&)> body, Timer timer);

  // Starts with an axis `type`, and calls body(bench, T{}) for each of these types.
  template <class... Types, class Body>
  CaseBuilder add_typed(std::string name, Body body, Timer timer) {
    return add_bodies(std::move(name), {{&typeid(Types), with_type<Types>(body)}...}, timer);
  }

  // The rehearsal then does not look for work on other streams, except in a dry run.
  void trust_streams() { has_trusted_streams_ = true; }
  bool has_trusted_streams() const { return has_trusted_streams_; }
  // For a process whose forked child could not use CUDA.
  void forbid_rehearsals() { can_rehearse_ = false; }
  bool can_rehearse() const { return can_rehearse_; }
  // By default, only products in bf16 and fp8 are tried under steady load.
  void sustain_only_arithmetic() { sustains_only_arithmetic_ = true; }
  bool sustains_only_arithmetic() const { return sustains_only_arithmetic_; }

  const Machine& machine() const { return machine_; }
  // From --trace, or empty.
  const std::string& trace_file() const { return trace_file_; }
  const std::deque<Case>& cases() const { return cases_; }

 private:
  using TypedBody = std::pair<const std::type_info*, std::function<void(Bench&)>>;

  template <class T, class Body>
  static std::function<void(Bench&)> with_type(Body body) {
    return [body](Bench& bench) { body(bench, T{}); };
  }
  CaseBuilder add_bodies(std::string name, const std::vector<TypedBody>& bodies, Timer timer);

  Machine machine_;
  std::string trace_file_;
  std::deque<Case> cases_;
  bool has_trusted_streams_ = false;
  bool can_rehearse_ = true;
  bool sustains_only_arithmetic_ = false;
};

}  // namespace cudacost
