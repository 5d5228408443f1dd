// What each timer lets through, and the verbs of a case.
#include <gmock/gmock.h>

#include "fake/launch.hpp"
#include "harness/harness.hpp"
#include "program.hpp"

namespace cudacost::test {
namespace {

using fake::machine_with;
using testing::ElementsAre;
using testing::HasSubstr;

void kernel(cudaStream_t stream, double seconds = 100e-6, const char* name = "mine") {
  check(fake::launch(stream, {.seconds = seconds, .name = name}));
}

Result result_of(Timer timer, const std::function<void(Bench&)>& body,
                 const fake::Config& config = machine_with(1)) {
  return run_program(config, {}, [&](Suite& suite) { suite.add("case", body, timer); })["case"];
}

void on_default_stream(Bench& bench) {
  bench.measure([](cudaStream_t /*stream*/) { kernel(nullptr); });
}

void plain(Bench& bench) {
  bench.measure([](cudaStream_t stream) { kernel(stream); });
}

std::vector<std::string> names_and_labels(const Outcome& run) {
  std::vector<std::string> lines(run.results.size());
  std::ranges::transform(run.results, lines.begin(),
                         [](const Result& each) { return each.name + " " + each.label(); });
  return lines;
}

TEST(DeviceTimer, FailsWorkThatItCannotSeeAndSaysWhenItCouldNotLook) {
  EXPECT_THAT(result_of(Timer::device, on_default_stream).problem(),
              HasSubstr("cannot see mine: it is on the default stream"));
  fake::Config blind = machine_with(1);
  blind.has_cupti = false;
  EXPECT_EQ(result_of(Timer::device, plain, blind).label(), "timer=device streams=unchecked");
  EXPECT_EQ(result_of(Timer::kernel, plain, blind).problem(),
            "skipped: the kernel timer needs CUPTI: the fake has none");
}

TEST(DeviceTimer, RehearsesSilentlyAndATrustedSuiteOnlyInADryRun) {
  const auto add = [](Suite& suite) {
    suite.trust_streams();
    suite.add("stray", on_default_stream, Timer::device);
    suite.add(
        "chatty",
        [](Bench& bench) {
          std::cerr << "set up\n";
          plain(bench);
        },
        Timer::device);
  };
  EXPECT_EQ(run_program(machine_with(1), {}, add).status, 0);
  const Outcome dry = run_program(machine_with(1), {"--benchmark_dry_run"}, add);
  EXPECT_THAT(dry["stray"].problem(), HasSubstr("cannot see"));
  EXPECT_EQ(dry.err, "set up\n");
}

TEST(DeviceTimer, TimesAStreamOfTheCasesOwn) {
  const Result result = result_of(Timer::device, [](Bench& bench) {
    const Stream own = make_stream();
    bench.use_stream(own);
    bench.measure([&] { kernel(own); });
  });
  EXPECT_NEAR(result.number("real_time"), 100e3, 1);
}

TEST(KernelTimer, SpansEveryStreamAndSaysWhenLaunchesAreInTheSpan) {
  const Result lone = result_of(Timer::kernel, on_default_stream);
  EXPECT_NEAR(lone.number("real_time"), 100e3, 1);
  EXPECT_EQ(lone.label(), "timer=kernel");

  const Result early = result_of(Timer::kernel, [](Bench& bench) {
    const Stream other = make_stream();
    bench.measure([&] {
      kernel(nullptr, 50e-6, "first");
      kernel(other, 50e-6, "second");
    });
  });
  EXPECT_NEAR(early.number("real_time"), 55e3, 1);  // The fake takes 5 us for a launch.
  EXPECT_NEAR(early.number("busy:second"), 50e-6, 1e-9);
  EXPECT_EQ(early.number("kernels"), 2);
  EXPECT_EQ(early.label(), "timer=kernel disturbed=ungated");

  EXPECT_THAT(result_of(Timer::kernel, [](Bench& bench) { bench.measure([] {}); }).problem(),
              HasSubstr("ran no kernel"));
}

TEST(EveryTimer, FailsOnAnErrorThatTheWorkLeftUnchecked) {
  const auto fail = [] { cudaMemsetAsync(nullptr, 0, 1, nullptr); };
  const std::vector<std::pair<Timer, std::function<void(Bench&)>>> ways{
      {Timer::device, [=](Bench& bench) { bench.measure([=](cudaStream_t) { fail(); }); }},
      {Timer::kernel, [=](Bench& bench) { bench.measure(fail); }},
      {Timer::host, [=](Bench& bench) { bench.measure([=](cudaStream_t) { fail(); }); }},
      {Timer::host, [=](Bench& bench) { bench.measure(fail); }},
      {Timer::host, [=](Bench& bench) { bench.measure_in_batches(fail); }},
      {Timer::host, [=](Bench& bench) { bench.measure([] {}, fail); }}};
  for (const auto& [timer, body] : ways)
    EXPECT_THAT(result_of(timer, body).problem(), HasSubstr("failed with cudaErrorInvalidValue"));
}

TEST(EveryTimer, StartsOnceAnAsynchronousPrepareHasEnded) {
  for (const Timer timer : {Timer::host, Timer::device, Timer::kernel}) {
    const Result result = result_of(timer, [](Bench& bench) {
      int pending = 0;
      const auto prepare = [&] {
        ++pending;
        check(fake::launch(nullptr, {.body = [&] { --pending; }}));
      };
      const auto work = [&](cudaStream_t stream) {
        if (pending > 0) throw std::runtime_error("too early");
        kernel(stream);
      };
      bench.measure(work, prepare);
    });
    EXPECT_EQ(result.problem(), "") << name_of(timer);
  }
}

// The fake's memory moves 1,024 bytes in 100 ps, and its L2 holds 4,096 in two halves.
TEST(Marks, WritesThatStayInHalfOfL2ExplainUpToHalfOfARate) {
  const auto is_marked = [](std::size_t bytes, double seconds) {
    const auto body = [=](Bench& bench) {
      bench.moves(bytes);
      bench.measure([=](cudaStream_t stream) { kernel(stream, seconds); });
    };
    return result_of(Timer::device, body).marks() == "above_peak";
  };
  EXPECT_FALSE(is_marked(10'240 + 2000, 1e-9));
  EXPECT_TRUE(is_marked(10'240 + 2100, 1e-9));
  EXPECT_FALSE(is_marked(2000, 100e-12));
  EXPECT_TRUE(is_marked(2100, 100e-12));
}

// Its four multiprocessors run at 1 GHz.
TEST(Marks, MoreOperationsThanTensorCoresCouldDo) {
  const auto computing = [](double flops) {
    return result_of(Timer::device, [=](Bench& bench) { bench.computes(flops), plain(bench); })
        .marks();
  };
  EXPECT_EQ(computing(4 * 16'384 * 99e3), "");
  EXPECT_EQ(computing(4 * 16'384 * 101e3), "above_peak");
}

TEST(Marks, ARateAboveTheMemorysPeakAndACoreThatIsShared) {
  const auto moving = [](std::size_t bytes, bool is_warm) {
    return result_of(Timer::device,
                     [=](Bench& bench) {
                       if (is_warm) bench.keep_cache_warm();
                       bench.moves(bytes);
                       bench.measure([](cudaStream_t stream) { kernel(stream, 1e-6); });
                     })
        .marks();
  };
  // The fake's 10,240 GB/s move 10.24 MB in 1 us.
  EXPECT_EQ(moving(10'200'000, false), "");
  EXPECT_EQ(moving(10'300'000, false), "above_peak");
  EXPECT_EQ(moving(10'245'000, true), "");
  EXPECT_EQ(moving(10'300'000, true), "above_peak");

  fake::Config busy = machine_with(1);
  busy.additions_per_cycle = 2.5;
  EXPECT_EQ(result_of(Timer::host, plain, busy).label(), "timer=host disturbed=busy_host");
  EXPECT_EQ(result_of(Timer::device, plain, busy).label(), "timer=device");
}

TEST(Order, OnlyKernelTimedCasesMeetCuptiAndTheFlagReplacesOnlyTheDeviceTimer) {
  const auto untouched = [](Bench& bench) {
    plain(bench);
    bench.verify({fake::has_met_cupti() ? "CUPTI was attached" : ""});
  };
  const auto add = [&](Suite& suite) {
    suite.add("a", plain, Timer::kernel);
    suite.add("b", plain, Timer::device);
    suite.add("c", plain, Timer::device).keeps_its_timer();
    suite.add("b", untouched, Timer::host);
    suite.add("a", plain, Timer::device);
  };
  const Outcome usual = run_program(machine_with(1), {}, add);
  expect_clean(usual);
  EXPECT_THAT(names_and_labels(usual),
              ElementsAre("b timer=device", "c timer=device", "b/timer:host timer=host",
                          "a/timer:device timer=device", "a timer=kernel"));
  EXPECT_THAT(names_and_labels(run_program(machine_with(1), {"--timer=kernel"}, add)),
              ElementsAre("c timer=device", "b/timer:host timer=host",
                          "a/timer:device timer=device", "a timer=kernel", "b timer=kernel"));
  EXPECT_THAT(run_program(machine_with(1), {"--timer=host"}, add).err,
              HasSubstr("--timer: 'host' is not one of device, kernel"));
}

TEST(Axes, OfTypesAndOfRealNumbers) {
  const auto add = [](Suite& suite) {
    const auto body = [](Bench& bench, auto zero) {
      bench.computes(bench.real("p") * 1e9);
      bench.processes(sizeof zero);
      plain(bench);
    };
    suite.add_typed<double, std::pair<char, char>>("k", body, Timer::kernel).axis("p", {0.1, 2e-5});
  };
  const Outcome run = run_program(machine_with(1), {}, add);
  EXPECT_NEAR(run["k/type:f64/p:0.1"].number("flops_per_second"), 1e12, 1e8);
  EXPECT_NEAR(run["k/type:f64/p:2e-05"].number("items_per_second"), 8e4, 10);
  EXPECT_NEAR(run["k/type:pair_char_char/p:0.1"].number("items_per_second"), 2e4, 10);
  EXPECT_THAT(run.out, HasSubstr("1.00 TFLOP/s"));
  EXPECT_THAT(
      names_and_labels(run_program(machine_with(1), {"--set=p=0.050,0", "--set=type=f64"}, add)),
      testing::UnorderedElementsAre("k/type:f64/p:0.05 timer=kernel bound=arithmetic ceiling=f64",
                                    "k/type:f64/p:0 timer=kernel"));
  EXPECT_THAT(run_program(machine_with(1), {"--set=p=half"}, add).err,
              HasSubstr("'half' is not a number"));
}

TEST(Axes, ARealOneSharesItsKeyWithAWholeOne) {
  const auto body = [](Bench& bench) {
    bench.report("read", static_cast<double>(bench.size("n")));
    plain(bench);
  };
  const auto add = [&](Suite& suite) {
    suite.add("real", body, Timer::device).axis("n", {1e6, 0.5});
    suite.add("whole", body, Timer::device).axis("n", {1});
  };
  const Outcome usual = run_program(machine_with(1), {}, add);
  EXPECT_EQ(usual["real/n:1e06"].number("read"), 1e6);
  EXPECT_THAT(usual["real/n:0.5"].problem(), HasSubstr("not a whole number"));
  EXPECT_THAT(names_and_labels(run_program(machine_with(1), {"--set=n=4KiB,0.25"}, add)),
              ElementsAre(testing::StartsWith("real/n:0.25"), "whole/n:4096 timer=device"));
}

TEST(Axes, AReservedKeyThatIsMisusedFailsItsCaseByCause) {
  const Outcome run = run_program(machine_with(1), {}, [](Suite& suite) {
    suite.add("a", plain, Timer::device).choices("cache", {{"on"}});
    suite.add("b", plain, Timer::host).choices("device", {{"cpu"}});
    suite.add("c", plain, Timer::device).axis("devices", {4096});
    suite.add("d", plain, Timer::device).choices("src", {{"pinned"}}).choices("dst", {{"device"}});
    suite.add("harmless", plain, Timer::host).choices("cache", {{"on"}}).choices("src", {{"file"}});
  });
  for (const Result& result : run.results) {
    EXPECT_EQ(result.problem().find("is reserved") != std::string::npos,
              !result.name.starts_with("harmless"))
        << result.name << ": " << result.problem();
  }
  EXPECT_EQ(run["harmless/cache:on/src:file"].problem(), "");
}

}  // namespace
}  // namespace cudacost::test
