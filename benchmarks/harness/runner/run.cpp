#include "../run.hpp"

#include <algorithm>
#include <iostream>

#include "../conditions.hpp"
#include "../patching/sanitizer.hpp"
#include "../system/nvml.hpp"
#include "../timing/cupti.hpp"
#include "../timing/stream_timer.hpp"
#include "google_benchmark.hpp"
#include "options.hpp"
#include "output_file.hpp"
#include "selection.hpp"
#include "untimed_runs.hpp"

namespace cudacost {
namespace {

enum ExitStatus { passed = 0, failed = 1, wrong_call = 2 };

template <class Predicate>
std::vector<const Instance*> those(const std::vector<Instance>& instances, Predicate wanted) {
  std::vector<const Instance*> chosen;
  for (const Instance& instance : instances) {
    if (wanted(instance)) chosen.push_back(&instance);
  }
  return chosen;
}

Sustain sustain_of(const Options& options, const Suite& suite) {
  if (options.sustained && !options.dry_run) return Sustain::always;
  if (options.sampling.exact_count || options.explaining) return Sustain::never;
  return suite.sustains_only_arithmetic() ? Sustain::arithmetic : Sustain::where_it_may_matter;
}

ExitStatus measure(const std::vector<Instance>& instances, const Suite& suite,
                   const Options& options, const RunContext& context) {
  const Machine& machine = suite.machine();
  std::optional<OutputFile> file;
  if (!options.out.empty()) file.emplace(options.out);
  for (const auto& [key, value] : context.entries) benchmark::AddCustomContext(key, value);

  const auto fills = [](const Instance& instance) { return instance.definition->fills_device; };
  if (context.drives_display && !machine.gpus.at(options.device).integrated &&
      std::ranges::any_of(instances, fills)) {
    std::cerr << "Warning: --fill-device will take all the memory of a GPU that drives a display, "
                 "which can freeze the desktop or end its programs. Ctrl-C stops it.\n";
  }

  Conditions conditions{.machine = machine,
                        .device = options.device,
                        .sampling = options.sampling,
                        .sustain = sustain_of(options, suite),
                        .explains = options.explaining == Explaining::times};
  Executor executor(conditions);
  Labels labels;
  const Report::Subject subject{instances, context, executor.problems(), labels,
                                options.repetitions > 1};
  Report display(subject, options.format, std::cout, std::cerr);
  const auto saved =
      file ? std::make_unique<Report>(subject, options.out_format, file->stream(), file->stream())
           : nullptr;
  const auto round = [&](auto wanted) {
    run_round(those(instances, wanted), executor, labels, display, saved.get());
  };

  const auto gpu_round = [&](Round wanted) {
    round([&](const Instance& each) {
      return each.definition->needs_gpu && kind_of(each.timer).round == wanted;
    });
  };

  // The order of the rounds holds however cases are interleaved. Through the cold cases, this
  // process has not called cuInit and holds no NVML handle.
  round([](const Instance& each) { return !each.definition->needs_gpu; });
  if (context.gpu_is_shared)
    conditions.disturbances_of = [](int) { return std::vector<std::string>{"shared"}; };
  gpu_round(Round::without_context);
  const bool trusts_streams = suite.has_trusted_streams() && !options.dry_run;
  const auto is_rehearsed = [&](const Instance& each) {
    // With trusted streams only the kernels' facts are wanted, and a copy has none.
    const bool stays = each.definition->depends_on.value_or(DependsOn::gpu) == DependsOn::gpu;
    return each.timer == Timer::device && (stays || !trusts_streams);
  };
  if (suite.can_rehearse()) executor.rehearse(those(instances, is_rehearsed), trusts_streams);
  const Nvml nvml;
  conditions.watch_with(nvml);
  gpu_round(Round::with_context);
  gpu_round(Round::with_cupti);

  display.finish();
  if (file) {
    saved->finish();
    file->save();
  }
  unload_cupti();  // Last, so that nothing is lost if it crashes.
  const auto is_skip = [](const auto& entry) { return entry.second.is_skip; };
  return std::ranges::all_of(executor.problems(), is_skip) ? passed : failed;
}

// It makes no context, so it disturbs no process that is measuring.
ExitStatus list_gpus() {
  int number = 0;
  for (const Gpu& gpu : survey_machine(std::nullopt).gpus)
    std::cout << number++ << " " << gpu.pci_address.data() << " " << gpu.name.data() << "\n";
  return passed;
}

void keep_gpu_timed(std::vector<Instance>& instances) {
  const auto is_on_host = [](const Instance& each) { return !kind_of(each.timer).reads_gpu_clock; };
  const std::size_t left_out = std::erase_if(instances, is_on_host);
  if (left_out == 0) return;
  if (instances.empty())
    throw UsageError("only a case with the kernel timer or the device timer can be explained");
  std::cerr << "Cases that the host times are left out: " << left_out << "\n";
}

ExitStatus run_with(const Options& options, const std::function<void(Suite&)>& add_cases) {
  if (options.list_gpus) return list_gpus();
  const bool only_prints = options.list || options.describe;
  Suite suite(survey_machine(only_prints ? std::nullopt : std::optional(options.device)),
              options.trace);
  const Machine& machine = suite.machine();
  if (!machine.gpus.empty() && options.device >= std::ssize(machine.gpus)) {
    throw UsageError("--device: there is no GPU " + std::to_string(options.device) +
                     "; the last one visible is " + std::to_string(machine.gpus.size() - 1));
  }
  // First, since adding the cases may make a context, as importing a Python file can.
  const RunContext context = only_prints ? RunContext{} : gather_context(machine, options);
  if (options.explaining == Explaining::counts && !only_prints) start_patching();
  add_cases(suite);
  std::vector<Instance> instances = select_instances(suite, options);
  if (options.explaining) keep_gpu_timed(instances);
  if (options.require_gpu && !machine.obstacle.empty())
    throw std::runtime_error("no usable GPU: " + machine.obstacle);
  const Conditions untimed{.machine = machine, .device = options.device};
  if (options.describe) {
    describe(instances, std::cout);
  } else if (options.list) {
    for (const Instance& instance : instances) std::cout << instance.name << "\n";
  } else if (options.explaining == Explaining::counts) {
    count_accesses(instances, untimed);
  } else if (options.explaining == Explaining::once) {
    return run_for_profiler(instances, untimed) ? passed : failed;
  } else {
    return measure(instances, suite, options, context);
  }
  return passed;
}

}  // namespace

int run(int argc, char** argv, const std::function<void(Suite&)>& add_cases) {
  try {
    const Options options = parse_options({argv + 1, argv + argc});
    if (options.help) {
      print_help();
      return passed;
    }
    initialise_google_benchmark(argv[0], options);
    const ExitStatus status = run_with(options, add_cases);
    if (!std::cout.flush()) throw UsageError("cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    std::cerr << std::filesystem::path(argv[0]).filename().string() << ": " << error.what() << "\n";
    return dynamic_cast<const UsageError*>(&error) != nullptr ? wrong_call : failed;
  }
}

}  // namespace cudacost
