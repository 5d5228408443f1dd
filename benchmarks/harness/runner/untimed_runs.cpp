#include "untimed_runs.hpp"

#include <iostream>

#include "../patching/accesses.hpp"
#include "../system/text.hpp"
#include "../timing/profiler_range.hpp"
#include "../timing/stream_timer.hpp"
#include "executor.hpp"

namespace cudacost {
namespace {

// Nothing if the case got as far as its work, and that ran.
std::optional<Problem> problem_in(const Instance& instance, Executor& executor,
                                  const bool& has_run) {
  const auto outcome = executor.execute(instance);
  const Problem* const problem = std::get_if<Problem>(&outcome);
  if (has_run && (problem == nullptr || problem->is_skip)) return std::nullopt;
  return problem != nullptr ? *problem : Problem{.reason = "it measured no work on a stream"};
}

}  // namespace

void count_accesses(const std::vector<Instance>& instances, Conditions conditions) {
  Executor executor(conditions);
  for (const Instance& instance : instances) {
    std::string members;
    bool has_run = false;
    conditions.instead_of_timing = [&](const UntimedPass& pass, const Bench& bench) {
      members = accesses_of(pass, bench.gpu());
      has_run = true;
    };
    if (const auto problem = problem_in(instance, executor, has_run)) {
      if (problem->cause == "context_lost") return;  // The next process goes on from here.
      members = uncounted(problem->reason);
    }
    std::cout << "\n"
              << R"({"case":")" << percent_encoded(instance.name) << R"(",)" << members << "}\n"
              << std::flush;
  }
}

bool run_for_profiler(const std::vector<Instance>& instances, Conditions conditions) {
  Executor executor(conditions);
  bool has_run = false;
  conditions.instead_of_timing = [&](const UntimedPass& pass, const Bench& /*bench*/) {
    pass.prepare(), pass.queue(), pass.wait();  // A library may set itself up in the first call.
    pass.prepare();
    const auto range = profiler_range_of_process("once");
    pass.queue(), require_launched(), pass.wait();
    has_run = true;
  };
  bool any_ran = false;
  bool any_failed = false;
  for (const Instance& instance : instances) {
    has_run = false;
    const auto problem = problem_in(instance, executor, has_run);
    std::cerr << instance.name << ": " << (problem ? problem->message() : "ran once") << "\n";
    any_ran |= !problem;
    any_failed |= problem && !problem->is_skip;
  }
  return any_ran && !any_failed;
}

}  // namespace cudacost
