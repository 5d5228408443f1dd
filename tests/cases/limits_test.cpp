// Ceilings, each case's share of them, and steady load.
#include <gmock/gmock.h>

#include <thread>

#include "fake/launch.hpp"
#include "harness/conditions.hpp"
#include "harness/harness.hpp"
#include "harness/system/linux.hpp"
#include "harness/system/scratch_folder.hpp"
#include "harness/timing/steady_load.hpp"
#include "program.hpp"

namespace cudacost::test {
namespace {

using fake::fma_flops_per_second;
using fake::fp8_flops_per_second;
using testing::HasSubstr;

constexpr const char* timed_freely = "--benchmark_min_time=0s";

fake::Config with_cublas() {
  fake::Config config = fake::machine_with(1);
  config.has_cublas_lt = true;
  return config;
}

StreamWork taking(double seconds) {
  return [=](cudaStream_t stream) { check(fake::launch(stream, {.seconds = seconds})); };
}

// Calls with no pause between them slow down by this factor after 0.1 s, as under a power limit.
StreamWork slowing(double seconds, double factor) {
  return [=, since = 0.0, busy_until = 0.0, calls = 0](cudaStream_t stream) mutable {
    const double start = std::max(host_clock_seconds(), busy_until);
    if (start - busy_until > 0.02) since = start, calls = 0;
    const bool is_hot = ++calls > 40 && start - since > 0.1;
    const double took = seconds * (is_hot ? factor : 1);
    busy_until = start + took;
    check(fake::launch(stream, {.seconds = took}));
  };
}

Result result_with(const std::function<void(Bench&)>& body, std::vector<std::string> flags = {},
                   const fake::Config& config = with_cublas()) {
  const auto add = [&](Suite& suite) {
    suite.trust_streams();
    suite.add("case", body, Timer::device);
  };
  return run_program(config, std::move(flags), add)["case"];
}

TEST(Compute, EachTypeReachesItsRateAtTheBestShape) {
  const Outcome run = run_program(with_cublas(), {"--benchmark_filter=^compute/(fma|matmul)"});
  expect_clean(run);
  const std::map<std::string, double> rates{
      {"fma/type:f32", fma_flops_per_second},        {"fma/type:f64", fma_flops_per_second / 2},
      {"matmul/type:f64", fp8_flops_per_second / 8}, {"matmul/type:tf32", fp8_flops_per_second / 4},
      {"matmul/type:f16", fp8_flops_per_second / 2}, {"matmul/type:bf16", fp8_flops_per_second / 2},
      {"matmul/type:fp8", fp8_flops_per_second}};
  for (const auto& [name, rate] : rates) {
    const Result& result = run["compute/" + name];
    EXPECT_NEAR(result.number("flops_per_second") / rate, 1, 1e-3) << name;
    EXPECT_NEAR(result.number("ceiling_share"), 1, 1e-3) << name;
    EXPECT_EQ(result.number("verified"), 1) << name;
  }
  EXPECT_THAT(run["compute/matmul/type:bf16"].label(), HasSubstr("shape=8448x4096x8192"));
}

TEST(Compute, ATypeThatIsLackingIsSkippedWithTheReason) {
  fake::Config turing = fake::machine_with(1);
  turing.gpus[0].compute_major = 7;
  const Outcome run = run_program(turing, {"--benchmark_filter=^compute/matmul/type:b?f16"});
  EXPECT_THAT(run["compute/matmul/type:bf16"].problem(), HasSubstr("needs compute capability 8.0"));
  EXPECT_THAT(run["compute/matmul/type:f16"].problem(), HasSubstr("skipped: cuBLAS was not found"));
}

TEST(Compute, TheSweepTurnsFromMemoryToArithmeticAtTheRidge) {
  const Outcome run =
      run_program(with_cublas(), {"--benchmark_filter=^compute/intensity", "--set=bytes=1MiB",
                                  "--set=flops_per_byte=0.3,1,4"});
  const std::string name = "compute/intensity/bytes:1048576/flops_per_byte:";
  EXPECT_THAT(run[name + "0.3"].problem(), HasSubstr("a multiple of 0.25"));
  EXPECT_EQ(run[name + "1"].label(), "timer=device bound=memory");
  EXPECT_EQ(run[name + "4"].label(), "timer=device bound=arithmetic ceiling=f32");
}

TEST(Ceiling, IsThatOfTheOperandsTypeUnlessTheRateIsPastIt) {
  const auto at_rate = [](double rate, std::optional<Arithmetic> type = {}) {
    return result_with([=](Bench& bench) {
      bench.computes(rate * 1e-3, type);
      bench.measure(taking(1e-3));
    });
  };
  const Result declared = at_rate(fma_flops_per_second / 2, Arithmetic::bf16);
  EXPECT_THAT(declared.label(), HasSubstr("ceiling=bf16"));
  EXPECT_NEAR(declared.number("ceiling_share"), 1.0 / 16, 1e-4);
  const Result faster = at_rate(2 * fma_flops_per_second);
  EXPECT_THAT(faster.label(), HasSubstr("ceiling=tf32"));
  EXPECT_NEAR(faster.number("ceiling_share"), 0.5, 1e-4);

  const Result doubles = result_with([](Bench& bench) {
    const Operand<double> x = bench.in_place<double>(8);
    bench.reference([&] { x[0] += 1; });
    bench.computes(fma_flops_per_second / 8 * 1e-3);
    bench.measure([&](cudaStream_t stream) {
      check(fake::launch(stream, {.body = [data = x.data()] { *data += 1; }, .seconds = 1e-3}));
    });
  });
  EXPECT_THAT(doubles.label(), HasSubstr("ceiling=f64"));
  EXPECT_NEAR(doubles.number("ceiling_share"), 0.25, 1e-4);
}

void reading(Bench& bench) {
  bench.moves(1_MiB);
  bench.measure(taking(1_MiB / 0.5e12));
}

TEST(Ceiling, IsMeasuredOnceForAGpuAndADriver) {
  const ScratchFolder cache;
  fake::Config config = fake::machine_with(1);
  config.host.cache = cache.path();
  const auto share = [&] { return result_with(reading, {}, config).number("ceiling_share"); };
  EXPECT_NEAR(share(), 0.25, 0.005);
  config.gpus[0].read_bytes_per_second /= 2;
  EXPECT_NEAR(share(), 0.25, 0.005);
  config.driver_version += 10;
  EXPECT_NEAR(share(), 0.5, 0.005);
}

TEST(Ceiling, IsUnknownOnASharedGpuAndAbsentOffIt) {
  fake::Config shared = fake::machine_with(1);
  shared.has_nvml = true;
  shared.gpus[0].other_processes = 1;
  EXPECT_EQ(result_with(reading, {}, shared).label(),
            "timer=device bound=unknown disturbed=shared");
  const Result uploading = result_with([](Bench& bench) { bench.leaves_gpu(), reading(bench); });
  EXPECT_FALSE(uploading.fields.contains("ceiling_share"));
}

TEST(KernelFacts, ComeFromEitherTimerAndListTheLongestKernels) {
  const auto launching = [](int kernels) {
    return [=](Bench& bench) {
      static std::array<std::string, 40> names;
      bench.measure([&](cudaStream_t stream) {
        for (int at = 0; at < kernels; ++at) {
          names.at(at) = "k<" + std::to_string(at) + ">";
          for (const int blocks : {3, 7}) {
            check(fake::launch(stream, {.seconds = 1e-6 * (at + 1),
                                        .name = names.at(at).c_str(),
                                        .shape = {{blocks, 1, 1}, {64, 2, 1}, 40}}));
          }
        }
      });
    };
  };
  for (const char* timer : {"--timer=device", "--timer=kernel"}) {
    EXPECT_THAT(result_with(launching(1), {timer}).text("label"),
                testing::ContainsRegex(" kernel_facts=k%3C0%3E:2:7:64x2:40:[:0]*[0-9a-f]{8}( |$)"));
  }
  const std::string many = result_with(launching(40)).text("label");
  EXPECT_THAT(many, HasSubstr("kernel_facts=k%3C39%3E:"));
  EXPECT_THAT(many, HasSubstr(",*:80:"));
  EXPECT_THAT(many, testing::Not(HasSubstr("k%3C7%3E")));
}

TEST(SteadyLoad, ByDefaultOnlyACaseThatSlowsGetsItsTime) {
  const auto by = [](double factor) {
    return result_with([=](Bench& bench) { bench.measure(slowing(1e-3, factor)); }, {timed_freely});
  };
  const Result slowed = by(1.16);
  EXPECT_NEAR(slowed.number("real_time"), 1e6, 1);
  EXPECT_NEAR(slowed.number("sustained_s"), 1.16e-3, 2e-6);
  EXPECT_NEAR(slowed.number("load:30"), 1e-3, 2e-6);
  EXPECT_NEAR(slowed.number("load:1000"), 1.16e-3, 2e-6);
  const Result steady = by(1.01);
  EXPECT_FALSE(steady.fields.contains("load:500"));
  EXPECT_FALSE(steady.fields.contains("sustained_s"));
  EXPECT_NEAR(steady.number("load:250"), 1.01e-3, 2e-6);
}

TEST(SteadyLoad, IsNotTriedWhereItCannotMatter) {
  const auto streaming = [](Bench& bench) {
    bench.moves(1_MiB);
    bench.measure(taking(100e-9 + 1_MiB / 8e12));
  };
  const auto brief = [](Bench& bench) { bench.measure(taking(10e-6)); };
  EXPECT_FALSE(result_with(streaming, {timed_freely}).fields.contains("load:30"));
  EXPECT_FALSE(result_with(brief, {timed_freely}).fields.contains("load:30"));
}

TEST(SteadyLoad, OnRequestEachCallIsStillPreparedAndAMissingEnergyHasItsReason) {
  const auto prepared = [](Bench& bench) {
    bool is_ready = false;
    bench.measure(
        [&](cudaStream_t stream) {
          if (!std::exchange(is_ready, false)) throw std::runtime_error("not prepared");
          taking(5e-3)(stream);
        },
        [&] { is_ready = true, taking(3e-3)(nullptr); });
  };
  const Result result = result_with(prepared, {"--sustained"});
  EXPECT_NEAR(result.number("sustained_s"), 5e-3, 2e-5);
  EXPECT_EQ(result.label(), "timer=device no_energy=prepare");
  const auto plain = [](Bench& bench) { bench.measure(taking(5e-3)); };
  EXPECT_EQ(result_with(plain, {"--sustained"}).label(), "timer=device no_energy=no_counter");
  fake::Config shared = fake::machine_with(1);
  shared.has_nvml = true;
  shared.gpus[0].other_processes = 1;
  EXPECT_THAT(result_with(plain, {"--sustained"}, shared).label(), HasSubstr("no_energy=shared"));
}

TEST(SteadyLoad, SamplesThatSetUpLeftThrottledAreTakenAgainFromRest) {
  fake::reset(fake::machine_with(1));
  bool is_hot = true;
  Conditions conditions{.machine = survey_in_this_process(),
                        .sampling = {.exact_count = 3},
                        .sustain = Sustain::never};
  conditions.disturbances_of = [&](int) {
    return std::exchange(is_hot, false) ? std::vector<std::string>{"throttled"}
                                        : std::vector<std::string>{};
  };
  Bench bench(conditions, Timer::device, {});
  bench.measure([&](cudaStream_t stream) { taking(is_hot ? 2e-3 : 1e-3)(stream); });
  EXPECT_NEAR(bench.seconds(), 1e-3, 1e-8);
  EXPECT_EQ(bench.measurement().label, "timer=device");
}

TEST(SteadyLoad, WorkInPlaceNeverMeetsItsOwnOutput) {
  int most = 0;
  const auto body = [&](Bench& bench) {
    const Operand<int> x = bench.in_place<int>(1, 0, 99);
    bench.reference([&] { x[0] += 100; });
    bench.measure([&](cudaStream_t stream) {
      const auto add = [&most, data = x.data()] { most = std::max(most, *data), *data += 100; };
      check(fake::launch(stream, {.body = add, .seconds = 5e-3}));
    });
  };
  const Result result = result_with(body, {"--sustained"});
  EXPECT_NEAR(result.number("sustained_s"), 5e-3, 2e-5);
  EXPECT_LT(most, 100);
}

TEST(SteadyLoad, EnergyIsThePowerTimesTheSteadyTime) {
  fake::reset(fake::machine_with(1));
  std::atomic<int> readings = 0;
  Conditions conditions{.machine = survey_in_this_process(),
                        .sampling = {.exact_count = 3},
                        .sustain = Sustain::always};
  conditions.power_of = [&](int) {
    const int at = readings++;
    return PowerReading{.seconds = 0.1 * at, .joules = 70.0 * at, .clock_mhz = 1400};
  };
  Bench bench(conditions, Timer::device, {});
  bench.repeats(2);
  int calls = 0;
  bench.measure([&](cudaStream_t stream) {
    // The fake takes no real time, so late in the load it waits for the thread that reads.
    for (++calls; calls > 400 && readings < 4;) std::this_thread::yield();
    taking(4e-3)(stream);
  });
  const auto counters = bench.measurement().counters;
  EXPECT_NEAR(counters.at("joules"), 700 * 2e-3, 0.005);
  EXPECT_EQ(counters.at("sustained_mhz"), 1400);
}

TEST(SteadyLoad, ThePowerComesFromWholeStepsOfTheCounter) {
  std::vector<PowerReading> readings;
  for (int ms = 70; ms < 520; ms += 2)
    readings.push_back({.seconds = ms / 1e3, .joules = 700 * std::floor(ms / 100.0) / 10});
  EXPECT_NEAR(watts_in(readings).value_or(0), 700, 1e-6);
  EXPECT_EQ(watts_in(std::span(readings).first(40)), std::nullopt);
}

}  // namespace
}  // namespace cudacost::test
