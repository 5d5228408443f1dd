// A file of Python cases as a benchmark program.
#include <benchmark/benchmark.h>

#include "harness/conditions.hpp"
#include "harness/handles.hpp"
#include "harness/run.hpp"
#include "harness/runner/run_context.hpp"
#include "harness/system/text.hpp"
#include "interface.hpp"

namespace cudacost {
namespace {

// The commit is that of the user's file, and not of this library.
BuildStamp stamp{};

BuildStamp stamp_of(const char* const* commit) {
  return {.commit = commit[0],
          .commit_date = commit[1],
          .dirty = commit[2],
          .build_type = CUDACOST_BUILD_TYPE};
}

template <class Number>
Tiers<Number> numbers_in(const std::vector<std::string>& words) {
  Tiers<Number> numbers;
  for (const std::string& word : words) {
    const auto number = parsed<Number>(word);
    if (!number) throw std::logic_error(word + " is out of range for an axis");
    numbers.quick.push_back(*number);
  }
  return numbers;
}

}  // namespace

BuildStamp build_stamp() { return stamp; }

namespace python {

// As cudacost::run. `add_cases` gets the Suite, and `commit` has the three git_ entries.
extern "C" int cudacost_run(int argc, char** argv, const char* const* commit, Callback add_cases) {
  stamp = stamp_of(commit);
  return run(argc, argv, [&](Suite& suite) {
    suite.forbid_rehearsals();  // Python may have started CUDA, so cudacost_measure watches.
    call(add_cases, &suite);
  });
}

extern "C" Outcome cudacost_share_survey() { return outcome_of(share_survey_between_forks); }

// The entries of a result file's context, for what this process has measured outside any run.
extern "C" Outcome cudacost_read_context(const char* const* commit, TakeText take) {
  return outcome_of([&] {
    stamp = stamp_of(commit);
    Options options;
    if (own_machine().obstacle.empty()) options.device = current_device();
    for (const auto& [key, value] : gather_context(own_machine(), options, true).entries)
      take(key.c_str(), value.c_str());
  });
}

extern "C" Outcome cudacost_add_context(const char* key, const char* value) {
  return outcome_of([&] { benchmark::AddCustomContext(key, printable(value)); });
}

// `body` gets a Bench. `describe` is called at once, with the CaseBuilder.
extern "C" Outcome cudacost_add_case(Suite* suite, const char* name, const char* about,
                                     const char* timer, Callback body, Callback describe) {
  return outcome_of([&] {
    const auto run_body = [body](Bench& bench) { call(body, &bench); };
    CaseBuilder added = suite->add(name, run_body, named<Timer>(timer)).about(printable(about));
    call(describe, &added);
  });
}

// `kind` is number, real or choice, and commas part the words.
extern "C" Outcome cudacost_add_axis(CaseBuilder* added, const char* key, const char* kind,
                                     const char* words) {
  return outcome_of([&] {
    const std::vector<std::string> values = split(words, ',');
    if (std::string_view(kind) == "number") {
      added->axis(key, numbers_in<std::int64_t>(values));
    } else if (std::string_view(kind) == "real") {
      added->axis(key, numbers_in<double>(values));
    } else {
      added->choices(key, {.quick = values});
    }
  });
}

extern "C" Outcome cudacost_add_counter(CaseBuilder* added, const char* name, const char* unit,
                                        const char* better) {
  return outcome_of(
      [&] { added->counter(name, named<CounterUnit>(unit), named<BetterWhen>(better)); });
}

}  // namespace python
}  // namespace cudacost
