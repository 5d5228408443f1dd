#include "executor.hpp"

#include <iostream>

#include "../check.hpp"
#include "../system/text.hpp"
#include "../timing/profiler_range.hpp"
#include "../timing/settling.hpp"

namespace cudacost {
namespace {

bool uses_context(const Case& definition) {
  return definition.needs_gpu && definition.timer != Timer::process;
}

// A result is shared, so only the terminal gets the folders that a message names.
std::string reason_of(const std::exception& error) {
  const std::string reason = without_folders(error.what());
  if (reason != error.what()) std::cerr << printable(error.what()) << "\n";
  return printable(reason);
}

}  // namespace

std::variant<Measurement, Problem> Executor::attempt(const Instance& instance) {
  const Case& definition = *instance.definition;
  const auto range = profiler_range(instance.name.c_str());
  try {
    if (definition.fills_device && conditions_->is_shared(conditions_->device)) {
      throw Skip("another compute process is using the GPU, which this case would fill");
    }
    Bench bench(*conditions_, instance.timer, instance.params, definition.needs_gpu);
    if (definition.fills_device && bench.gpu().integrated)
      throw Skip("the GPU's memory is the whole system's, which this case would fill");
    if (uses_context(definition)) {
      contexts_.prepare_for(bench.devices_used());
      check(cudaSetDevice(bench.device()));
    }
    Watched watched;
    if (const auto found = rehearsals_.find(instance.name); found != rehearsals_.end()) {
      if (!found->second) bench.note("streams", "unchecked");
      watched = found->second.value_or(Watched{});
    }
    if (!watched.fault.empty()) throw std::runtime_error(watched.fault);
    bench.launched(watched.kernel_facts);
    definition.body(bench);
    if (watched.left_gpu) bench.leaves_gpu();
    if (definition.depends_on.value_or(DependsOn::gpu) == DependsOn::gpu)
      bench.hold_against_ceiling();
    return bench.measurement();
  } catch (const KnownSkip& skip) {
    return Problem{.is_skip = true, .reason = reason_of(skip), .cause = skip.cause()};
  } catch (const Skip& skip) {
    return Problem{.is_skip = true, .reason = reason_of(skip)};
  } catch (const std::bad_alloc&) {
    return Problem{.is_skip = true,
                   .reason = "too little free host memory; choose smaller sizes with --set"};
  } catch (const std::exception& error) {
    return Problem{.reason = reason_of(error)};
  }
}

std::variant<Measurement, Problem> Executor::execute(const Instance& instance) {
  if (const auto known = problems_.find(instance.name); known != problems_.end())
    return known->second;
  if (instance.definition->needs_gpu && !obstacle_.reason.empty())
    return problems_[instance.name] = obstacle_;
  journal_.start(instance.name);
  wait_for_scrubbing();
  auto outcome = attempt(instance);
  if (const cudaError_t error =
          uses_context(*instance.definition) ? contexts_.settle() : cudaSuccess;
      error != cudaSuccess) {
    obstacle_.reason =
        "the CUDA context was lost in " + instance.name + "; run again without that case";
    obstacle_.cause = "context_lost";
    const Problem* const reported = std::get_if<Problem>(&outcome);
    if (reported == nullptr || reported->is_skip) {
      outcome =
          Problem{.reason = std::string("the case left ") + cudaGetErrorName(error) + " behind"};
    }
  }
  if (const Problem* const problem = std::get_if<Problem>(&outcome))
    problems_[instance.name] = *problem;
  return outcome;
}

}  // namespace cudacost
