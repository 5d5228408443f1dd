// What a case's body talks to: it reads its values, measures once, and has its result verified.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "arithmetic.hpp"
#include "clock.hpp"
#include "handles.hpp"
#include "operand.hpp"
#include "suite.hpp"

namespace cudacost {

struct Conditions;
class Operands;
struct SteadyLoad;

using Params = std::map<std::string, std::string>;
using StreamWork = std::function<void(cudaStream_t)>;

// On an axis with the key "cache", tells a timer on the GPU whether to flush L2.
enum class Cache { cold, warm };

inline Names<Cache> names_of(Cache) { return {{Cache::cold, "cold"}, {Cache::warm, "warm"}}; }

// What verifying has shown, the strongest last. Only the last two make a case verified.
enum class Proof { copy, varies, same_inputs, fixed_inputs, fresh_inputs };

inline Names<Proof> names_of(Proof) {
  return {{Proof::copy, "copy"},
          {Proof::varies, "varies"},
          {Proof::same_inputs, "same_inputs"},
          {Proof::fixed_inputs, "fixed_inputs"},
          {Proof::fresh_inputs, "fresh_inputs"}};
}

struct Measurement {
  double seconds = 0;
  std::map<std::string, double> counters;
  std::string label;
  bool may_have_left_gpu = false;  // The case used memory outside one GPU.
  std::string kernel_facts{};
};

class Bench {
 public:
  Bench(const Conditions& conditions, Timer timer, Params params, bool uses_gpu = true);

  Timer timer() const { return timer_; }
  bool has(const std::string& key) const;
  const std::string& word(const std::string& key) const;
  std::int64_t number(const std::string& key) const;
  std::size_t size(const std::string& key) const { return static_cast<std::size_t>(number(key)); }
  double real(const std::string& key) const;
  template <class Enum>
  Enum choice(const std::string& key) const {
    return named<Enum>(word(key));
  }
  // Skips the case if the machine lacks either GPU.
  DevicePair pair() const;
  // Likewise. A device may appear more than once.
  std::vector<int> devices() const;

  // The GPU for single-GPU cases: the key `device`, else --device. It is current when the body
  // starts, except with the process timer.
  int device() const;
  // Those of the pair or the list, else that one.
  std::set<int> devices_used() const;
  const Gpu& gpu() const;
  const Machine& machine() const;

  // Operands that the harness owns. With a `reference`, each call of the work gets other inputs at
  // another address, and is checked. An input's elements are uniform from `low` up to `high`, or
  // come from `value(index, random)`.
  template <class T, class Value>
  Operand<T> input(std::size_t count, Value value) {
    return Operand<T>(own(operand_state<T>(Role::input, count, value)));
  }
  template <class T>
  Operand<T> input(std::size_t count, Exact<T> low = usual_low<T>, Exact<T> high = usual_high<T>) {
    return input<T>(count, uniform_values<T>(low, high));
  }
  // An input that the work changes.
  template <class T, class Value>
  Operand<T> in_place(std::size_t count, Value value) {
    return Operand<T>(own(operand_state<T>(Role::in_place, count, value)));
  }
  template <class T>
  Operand<T> in_place(std::size_t count, Exact<T> low = usual_low<T>,
                      Exact<T> high = usual_high<T>) {
    return in_place<T>(count, uniform_values<T>(low, high));
  }
  template <class T>
  Operand<T> output(std::size_t count) {
    return Operand<T>(own({Role::output, array_of<T>(nullptr, count)}));
  }
  // Does what the work should, on operands of its own: on the host by index, or on the GPU through
  // data() if it takes a stream.
  template <class Compute>
  void reference(Compute compute, std::optional<Tolerance> tolerance = {}) {
    if constexpr (std::is_invocable_v<Compute&, cudaStream_t>) {
      set_reference({}, compute, tolerance);
    } else {
      set_reference(compute, {}, tolerance);
    }
  }
  // The case means a check that zeros or a constant would pass.
  void allow_trivial() { allows_trivial_ = true; }

  // Times `work`, after an untimed `prepare` for each sample. Work that takes a stream is timed
  // until it has ended. So is work that takes none, after use_stream or under the kernel timer, or
  // with operands. Otherwise it is a plain call, and needs the host timer.
  template <class Work>
  void measure(Work work, const std::function<void()>& prepare = {},
               const void* caller = __builtin_frame_address(0)) {
    const auto kept = std::make_shared<Work>(std::move(work));
    if constexpr (std::is_invocable_v<Work&, cudaStream_t>) {
      measure_stream_work([kept](cudaStream_t stream) { (*kept)(stream); }, prepare);
      keep([kept](cudaStream_t stream) { (*kept)(stream); }, prepare, caller);
    } else {
      if (has_stream_without_asking()) {
        measure_stream_work([kept](cudaStream_t /*stream*/) { (*kept)(); }, prepare);
      } else {
        measure_calls([&call = *kept] { return seconds_of(call); }, prepare);
      }
      keep([kept](cudaStream_t /*stream*/) { (*kept)(); }, prepare, caller);
    }
  }

  // For a call so short that the clock would dominate: each sample is the mean of a batch.
  template <class Call>
  void measure_in_batches(Call call) {
    measure_batches([&](int calls) { return mean_seconds_of(calls, call); });
  }

  // For a case that reads the clock itself, or has a child read it. `sample` returns seconds.
  void measure_samples(const std::function<double()>& sample);

  // The median time of other work on the device, to compare the case with. It is not recorded.
  double time_reference(const StreamWork& work);

  // Times work on this stream of the current device, in place of one of the harness's own.
  void use_stream(cudaStream_t stream) { stream_ = stream; }
  // As an axis with cache:warm would: L2 is not flushed before each sample.
  void keep_cache_warm() { is_warm_ = true; }
  // The work reaches memory outside the GPU, so another host may explain a change in its time.
  void leaves_gpu() { may_have_left_gpu_ = true; }
  // The work repeats one thing this often, and the result is for one of them. So are the amounts
  // given to moves, computes and processes.
  void repeats(int count);
  // Asks for this many samples before the usual time is up, as p99 needs 100.
  void wants_samples(std::size_t count) { wanted_samples_ = count, has_chosen_samples_ = true; }
  // The bytes, floating-point operations and items of one sample, from which its rates derive.
  void moves(std::size_t bytes) { amounts_["bytes_per_second"] = static_cast<double>(bytes); }
  // With no type, the ceiling is that of the operands, or of the result that is verified.
  void computes(double flops, std::optional<Arithmetic> type = {}) {
    amounts_["flops_per_second"] = flops;
    arithmetic_ = type;
  }
  void processes(double items) { amounts_["items_per_second"] = items; }
  // Adds a counter. One reported several times, such as once for each sample, gives its median.
  void report(const std::string& counter, double value);
  // Adds key=value to the label.
  void note(const std::string& key, const std::string& value) { notes_[key] = value; }
  // Fails the case if the result is wrong.
  void verify(const Verdict& verdict);
  // In a template, nvcc drops the braces of verify({fault}).
  template <class Text, class = std::enable_if_t<std::is_convertible_v<const Text&, std::string>>>
  void verify(const Text& fault) {
    verify(Verdict{fault});
  }
  // Fails the case unless each result is within absolute + relative * |reference|, and names the
  // worst. A NaN is always wrong. `results` may be in any memory. It is poisoned, and the measured
  // work runs again to show that it writes them, so call this in the scope that called measure.
  template <class T, class Reference>
  void verify_close(const T* results, const std::vector<Reference>& reference, double relative,
                    double absolute = 0, const void* caller = __builtin_frame_address(0)) {
    verify_close(results, reference, Tolerance{relative, absolute}, caller);
  }
  // With no tolerance, one is derived from the types and from the reference's scale.
  template <class T, class Reference>
  void verify_close(const T* results, const std::vector<Reference>& reference,
                    std::optional<Tolerance> tolerance = {},
                    const void* caller = __builtin_frame_address(0)) {
    if constexpr (std::is_same_v<Reference, bool> || std::is_same_v<Reference, long double>) {
      verify_close(results, std::vector<double>(reference.begin(), reference.end()), tolerance,
                   caller);
    } else {
      verify_array(array_of(results, reference.size()),
                   array_of(reference.data(), reference.size()), tolerance, caller);
    }
  }

  // The rest is the harness's own. `max_error` is a share of the tolerance.
  void conclude(Proof proof, double max_error);
  void works_on(Element element);
  void launched(std::string kernel_facts) { kernel_facts_ = std::move(kernel_facts); }
  // Set-up has chosen among kernels by timing them, so a rehearsal may have met others.
  void has_tuned_kernels() { has_tuned_kernels_ = true; }
  void usually_takes(std::size_t samples) {
    if (!has_chosen_samples_) wanted_samples_ = samples;
  }
  bool is_timed() const;
  // The two halves of `measure`. The second says whether it has called the work.
  void take_stream_samples(const StreamWork& work, const std::function<void()>& prepare);
  bool sustain(const StreamWork& work, const std::function<void()>& prepare);
  bool may_reach_power_limit() const;
  // Once the case has declared its amounts.
  void hold_against_ceiling();

  // Whether L2 keeps what the call before left in it.
  bool stays_warm() const;
  const std::vector<double>& samples() const { return samples_; }
  // The median of the samples.
  double seconds() const;
  Measurement measurement() const;

 private:
  // A counter's value, and the number of the host-timed sample that reported it, if one did.
  struct Reading {
    double value;
    std::optional<std::size_t> sample;
  };

  // The measured work, for verify_close. What it refers to may be gone by then.
  struct Kept {
    StreamWork work;
    std::function<void()> prepare;
    const void* caller;
    std::vector<std::weak_ptr<void>> buffers;  // All that were alive.
  };

  const OperandState& own(OperandState state);
  void set_reference(std::function<void()> on_host, StreamWork on_gpu,
                     std::optional<Tolerance> tolerance);
  void keep(StreamWork work, std::function<void()> prepare, const void* caller);
  void verify_array(Array result, Array reference, std::optional<Tolerance> tolerance,
                    const void* caller);

  int gpu_named(const std::string& key, const std::string& number) const;
  bool is_cold() const;
  bool has_stream_without_asking() const;
  void require_host_timer() const;
  void wait_for_gpus() const;
  void measure_stream_work(const StreamWork& work, const std::function<void()>& prepare);
  void measure_calls(const std::function<double()>& call, const std::function<void()>& prepare);
  void measure_batches(const std::function<double(int)>& mean_of_calls);
  std::vector<double> rested_samples(const std::function<double()>& sample);
  std::vector<double> quiet_samples(const std::function<double()>& sample);
  void record(std::vector<double> samples);
  double amount_of(const std::string& rate) const;
  bool is_above_peak() const;

  Timer timer_on_gpu() const;
  double time_ceiling(const StreamWork& work) const;
  double known_rate(const std::string& what, const std::function<double()>& measure);
  double reading_rate(double bytes);
  double arithmetic_rate(Arithmetic type);
  void find_ceiling();
  void report_reading_times();

  void report_power(const SteadyLoad& load, bool is_prepared);

  const Conditions* conditions_;
  Timer timer_;
  Params params_;
  bool uses_gpu_;
  std::size_t wanted_samples_;
  bool has_chosen_samples_ = false;
  std::optional<cudaStream_t> stream_;
  bool is_warm_ = false;
  int repeats_ = 1;
  std::vector<double> samples_;
  std::optional<double> host_seconds_;
  std::optional<std::size_t> current_sample_;
  std::map<std::string, double> amounts_;  // By the counter of their rate.
  std::optional<Arithmetic> arithmetic_;
  std::optional<Element> coarsest_;  // Of the real numbers that the work is known to use.
  std::map<std::string, std::vector<Reading>> reported_;
  std::map<std::string, std::string> notes_;
  std::set<std::string> disturbances_;
  bool may_have_left_gpu_ = false;
  std::string kernel_facts_;
  bool has_tuned_kernels_ = false;
  std::shared_ptr<Operands> operands_;
  std::optional<Tolerance> tolerance_;
  bool allows_trivial_ = false;
  std::optional<Kept> kept_;
  std::optional<Proof> proof_;
  double max_error_ = 0;
};

}  // namespace cudacost
