// The rows that sum up a case's repetitions.
#include <gmock/gmock.h>

#include "fake/launch.hpp"
#include "harness/check.hpp"
#include "harness/harness.hpp"
#include "program.hpp"

namespace cudacost::test {
namespace {

// `vary` gets the repetition's number, from 1 to 3.
Outcome aggregates_of(const std::function<void(Bench&, int)>& vary) {
  const auto body = [&, repetition = 0](Bench& bench) mutable {
    bench.measure([](cudaStream_t stream) { check(fake::launch(stream, {.seconds = 1e-6})); });
    vary(bench, ++repetition);
  };
  return run_program(fake::machine_with(1),
                     {"--benchmark_repetitions=3", "--benchmark_report_aggregates_only=true"},
                     [&](Suite& suite) { suite.add("mine/case", body, Timer::device); });
}

TEST(Aggregates, KeepTheTimerAndTheMarkOfOneDisturbedRepetition) {
  const Outcome run = aggregates_of(
      [](Bench& bench, int repetition) { bench.moves(repetition == 2 ? 16_MiB : 1); });
  ASSERT_FALSE(run.results.empty());
  for (const Result& row : run.results)
    EXPECT_EQ(row.label(), "timer=device bound=memory disturbed=above_peak") << row.name;
  EXPECT_THAT(run.out, testing::HasSubstr("1 case ran disturbed"));
}

TEST(Aggregates, ListEveryValueOfANote) {
  const Outcome run = aggregates_of([](Bench& bench, int repetition) {
    bench.note("plan", repetition == 2 ? "a,c" : "b");
    bench.note("words", "left as typed");
  });
  EXPECT_EQ(run.results.at(0).label(), "timer=device plan=a,b,c words=left as typed");
}

TEST(Aggregates, GiveWayToALateSkipWithItsCause) {
  const Outcome run = aggregates_of([](Bench&, int repetition) {
    if (repetition == 3) throw KnownSkip("gone", "it went away");
  });
  EXPECT_EQ(run["mine/case"].problem(), "skipped: it went away");
  EXPECT_EQ(run["mine/case"].label(), "cause=gone");
}

}  // namespace
}  // namespace cudacost::test
