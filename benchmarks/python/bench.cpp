// Bench's verbs, for the body of a Python case and for cudacost.time.
#include "cupti_use.hpp"
#include "harness/conditions.hpp"
#include "harness/patching/accesses.hpp"
#include "harness/runner/labels.hpp"
#include "harness/system/nvml.hpp"
#include "harness/timing/cupti.hpp"
#include "harness/timing/stream_order.hpp"
#include "harness/verification/checked_calls.hpp"
#include "harness/verification/reruns.hpp"
#include "interface.hpp"

namespace cudacost::python {
namespace {

Conditions own_conditions() {
  const Machine& machine = own_machine();
  if (!machine.obstacle.empty()) throw Skip(machine.obstacle);
  return {.machine = machine, .device = current_device()};
}

// A Bench on the current device, outside any run.
struct LoneBench {
  explicit LoneBench(Timer timer) : bench(conditions, timer, {}) {}

  Conditions conditions = own_conditions();
  Bench bench;
};

std::unique_ptr<LoneBench> lone;

// In place of the rehearsal that a C++ case has.
void require_one_stream(Bench& bench, const StreamWork& work, const std::function<void()>& prepare,
                        cudaStream_t stream) {
  if (!attach_cupti().empty()) {
    bench.note("streams", "unchecked");
    return;
  }
  const AtScopeEnd releases([] { release_cupti(lone != nullptr); });
  const Watched watched = watch(pass_over(work, prepare, stream));
  if (watched.is_late) throw std::runtime_error(watched.fault);
  if (!watched.has_work)
    throw std::runtime_error("the work ran no kernel, copy or memset; use Timer::host for a call");
  if (!watched.fault.empty()) {
    throw std::runtime_error(
        "the device timer cannot see work on a stream that is not joined to the current one; use "
        "Timer::kernel, which sees every stream");
  }
  if (watched.left_gpu) bench.leaves_gpu();
  bench.launched(watched.kernel_facts);
}

void measure(Bench& bench, cudaStream_t stream, const StreamWork& work,
             const std::function<void()>& prepare) {
  // Compiling, autotuning and recording a graph take up to two calls, and are not watched.
  for (int call = 0; call < 2; ++call) {
    prepare();
    work(stream);
  }
  if (bench.is_timed()) prepare_cupti_for(bench.timer());
  if (bench.timer() == Timer::device && bench.is_timed())
    require_one_stream(bench, work, prepare, stream);
  bench.use_stream(stream);
  bench.take_stream_samples(work, prepare);
}

StreamWork work_of(Callback work) {
  return [work](cudaStream_t /*stream*/) { call(work); };
}

std::function<void()> prepare_of(Callback prepare) {
  if (prepare == nullptr) return {};
  return [prepare] { call(prepare); };
}

// The callback adds to its subject with cudacost_give.
Givens given_by(Callback give) {
  Givens givens;
  call(give, &givens);
  return givens;
}

// A NaN stands for no tolerance.
Demands demands_of(double relative, double absolute, bool allows_trivial) {
  if (std::isnan(relative)) return {.allows_trivial = allows_trivial};
  return {Tolerance{relative, absolute}, allows_trivial};
}

}  // namespace

const Machine& own_machine() {
  static const Machine machine = survey_in_this_process();
  return machine;
}

// One at a time, until cudacost_close_bench.
extern "C" Outcome cudacost_open_bench(const char* timer, bool is_sustained, bool explains,
                                       Bench** opened) {
  return outcome_of([&] {
    lone = std::make_unique<LoneBench>(named<Timer>(timer));
    lone->conditions.sustain = is_sustained ? Sustain::always : Sustain::never;
    lone->conditions.explains = explains;
    static const Nvml nvml;
    lone->conditions.watch_with(nvml);
    *opened = &lone->bench;
  });
}

extern "C" Outcome cudacost_close_bench() {
  return outcome_of([] {
    release_cupti(true);
    lone.reset();
  });
}

extern "C" Outcome cudacost_start_patching() { return outcome_of(start_patching); }

// The outcome's message is the JSON of the accesses in what `body` measures.
extern "C" Outcome cudacost_count_accesses(Callback body) {
  return outcome_of([&] {
    Conditions conditions = own_conditions();
    std::string members;
    conditions.instead_of_timing = [&](const UntimedPass& pass, const Bench& bench) {
      members = accesses_of(pass, bench.gpu());
    };
    Bench bench(conditions, Timer::kernel, {});
    call(body, &bench);
    return R"({"case":"",)" + members + "}";
  });
}

// The value is the outcome's message.
extern "C" Outcome cudacost_word(const Bench* bench, const char* key) {
  return outcome_of([&] { return bench->word(key); });
}

extern "C" Outcome cudacost_measure(Bench* bench, cudaStream_t stream, Callback work,
                                    Callback prepare, Callback bare_work, Callback bare_prepare) {
  return outcome_of([&] {
    measure(*bench, stream, work_of(work), prepare_of(prepare));
    // The bare work keeps no result, and the bare prepare is null unless the user gave one.
    if (!bench->sustain(work_of(bare_work), prepare_of(bare_prepare))) return;
    // What is verified must come from a call that Python has kept.
    call(prepare), call(work);
    check(cudaDeviceSynchronize());
  });
}

// After `prepare` comes a callback for each Step.
extern "C" Outcome cudacost_measure_checked(Bench* bench, cudaStream_t stream, Callback work,
                                            Callback prepare, Callback renew, Callback refill,
                                            Callback others, Callback rewind, Callback answer,
                                            Callback spare, Callback bare_prepare, double relative,
                                            double absolute, bool allows_trivial) {
  return outcome_of([&] {
    const std::array steps{renew, refill, others, rewind, answer, spare};
    CheckedCalls calls(
        {.supply = [&](Step step) { return given_by(steps.at(static_cast<int>(step))); },
         .work = work_of(work),
         .prepare = prepare_of(prepare),
         .demands = demands_of(relative, absolute, allows_trivial),
         .stays_warm = bench->stays_warm(),
         .work_chooses_types = true,
         .is_one_round = is_in_turns()});
    calls.start(*bench);
    measure(
        *bench, stream, [&](cudaStream_t given) { calls.work(given); }, [&] { calls.prepare(); });
    calls.finish(*bench);
    bench->sustain(work_of(work), calls.with_rewind(prepare_of(bare_prepare)));
  });
}

extern "C" Outcome cudacost_give(Givens* givens, Role role, const Array* array, const char* name) {
  return outcome_of([&] { givens->push_back({role, located(*array), name}); });
}

// As the outcome's message.
extern "C" Outcome cudacost_fingerprint(const Array* array) {
  return outcome_of([&] {
    check(cudaDeviceSynchronize());
    return std::to_string(fingerprint(located(*array)));
  });
}

// `verb` is one of Bench's that takes a number, or nothing.
extern "C" Outcome cudacost_tell(Bench* bench, const char* verb, double amount) {
  return outcome_of([&] {
    const std::map<std::string_view, std::function<void()>> verbs{
        {"moves", [&] { bench->moves(static_cast<std::size_t>(amount)); }},
        {"works_on", [&] { bench->works_on(static_cast<Element>(static_cast<int>(amount))); }},
        {"processes", [&] { bench->processes(amount); }},
        {"repeats", [&] { bench->repeats(static_cast<int>(amount)); }},
        {"wants_samples", [&] { bench->wants_samples(static_cast<std::size_t>(amount)); }},
        {"keep_cache_warm", [&] { bench->keep_cache_warm(); }}};
    verbs.at(verb)();
  });
}

// An empty type is none.
extern "C" Outcome cudacost_computes(Bench* bench, double flops, const char* type) {
  return outcome_of([&] {
    bench->computes(flops, *type != '\0' ? std::optional(named<Arithmetic>(type)) : std::nullopt);
  });
}

extern "C" Outcome cudacost_report(Bench* bench, const char* counter, double value) {
  return outcome_of([&] { bench->report(counter, value); });
}

extern "C" Outcome cudacost_note(Bench* bench, const char* key, const char* value) {
  return outcome_of([&] { bench->note(key, value); });
}

// The outcome's message is the fault, if there is one.
extern "C" Outcome cudacost_compare(Callback pairs, double relative, double absolute) {
  return outcome_of([&] {
    const Givens givens = given_by(pairs);
    check(cudaDeviceSynchronize());
    Checker checker(demands_of(relative, absolute, true));
    checker.expect(givens);
    return checker.compare(with_role(givens, Role::result)).fault;
  });
}

// `prepare` and `rerun` are null where the work cannot be run again.
extern "C" Outcome cudacost_verify(Bench* bench, Callback pairs, Callback free_memory,
                                   Callback prepare, Callback rerun, bool is_returned,
                                   double relative, double absolute, bool allows_trivial) {
  return outcome_of([&] {
    const auto settled = [](Callback give) {
      check(cudaDeviceSynchronize());
      Givens givens = given_by(give);
      check(cudaDeviceSynchronize());
      return givens;
    };
    Claim claim{.givens = settled(pairs),
                .demands = demands_of(relative, absolute, allows_trivial),
                .is_returned = is_returned};
    if (rerun != nullptr) {
      claim.free_memory = [&] { return settled(free_memory); };
      claim.rerun = [&] { return settled(prepare), settled(rerun); };
    }
    verify_by_reruns(claim, *bench);
  });
}

// Gives each counter, and each sample with no name. The label is the outcome's message.
extern "C" Outcome cudacost_read(Bench* bench, TakeNumber take) {
  return outcome_of([&] {
    bench->hold_against_ceiling();
    if (bench->may_reach_power_limit()) bench->note("load", "burst");
    const Measurement measurement = bench->measurement();
    for (const double sample : bench->samples()) take("", sample);
    for (const auto& [counter, value] : measurement.counters) take(counter.c_str(), value);
    return label_of({.name = "", .body = {}, .timer = bench->timer()}, measurement);
  });
}

}  // namespace cudacost::python
