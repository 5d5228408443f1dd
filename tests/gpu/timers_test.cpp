// The timers against kernels of known length, and against the mistakes that people make. The bounds
// are about what is counted, not about speed.
#include <cuda_fp16.h>
#include <gmock/gmock.h>

#include "api/counting_kernel.hpp"
#include "harness/ceilings/kernels.hpp"
#include "harness/conditions.hpp"
#include "harness/driver.hpp"
#include "harness/graph.hpp"
#include "harness/system/cublas_library.hpp"
#include "harness/timing/cupti.hpp"
#include "harness/timing/record_clock.hpp"
#include "harness/timing/stream_order.hpp"
#include "needs_gpu.hpp"
#include "row_sum/rivals.hpp"
#include "timer/spin_kernel.hpp"

namespace cudacost {
namespace {

using testing::HasSubstr;
using testing::Not;

void spin(cudaStream_t stream, std::uint64_t us = 100) {
  check(launch_spin(us * 1000, nullptr, stream));
}

class Timers : public NeedsGpu {
 protected:
  void SetUp() override {
    NeedsGpu::SetUp();
    if (IsSkipped()) return;
    if (const std::string obstacle = attach_cupti(); !obstacle.empty()) GTEST_SKIP() << obstacle;
    Gpu& gpu = conditions_.machine.gpus.emplace_back();
    check(cudaDeviceGetAttribute(&gpu.l2_bytes, cudaDevAttrL2CacheSize, 0));
    check(cudaDeviceGetAttribute(&gpu.memory_clock_khz, cudaDevAttrMemoryClockRate, 0));
    check(cudaDeviceGetAttribute(&gpu.memory_bus_bits, cudaDevAttrGlobalMemoryBusWidth, 0));
  }

  Measurement run(Timer timer, const std::function<void(Bench&)>& body) {
    Bench bench(conditions_, timer, {});
    body(bench);
    return bench.measurement();
  }
  Measurement time(Timer timer, const StreamWork& work, const std::function<void()>& prepare = {}) {
    return run(timer, [&](Bench& bench) {
      bench.keep_cache_warm();
      bench.measure(work, prepare);
    });
  }
  std::string fault(Timer timer, const StreamWork& work) {
    try {
      time(timer, work);
    } catch (const std::runtime_error& error) {
      check(cudaDeviceSynchronize());
      return error.what();
    }
    return "";
  }
  Watched watched(const StreamWork& work) {
    return watch(pass_over(work, [] {}, make_stream()));
  }
  std::size_t l2_bytes() const { return conditions_.machine.gpus.front().l2_bytes; }

 private:
  Conditions conditions_;
};

auto microseconds(double least, double most) {
  return testing::Field(&Measurement::seconds,
                        testing::AllOf(testing::Ge(least * 1e-6), testing::Le(most * 1e-6)));
}

TEST_F(Timers, ReadAKernelOfKnownLength) {
  for (const int us : {20, 100, 1000}) {
    const StreamWork work = [=](cudaStream_t stream) { spin(stream, us); };
    EXPECT_THAT(time(Timer::kernel, work), microseconds(us - 1, us + 3));
    EXPECT_THAT(time(Timer::device, work), microseconds(us - 1, us + 8));
    EXPECT_THAT(time(Timer::host, work), microseconds(us, us + 200));
  }
}

TEST_F(Timers, AClockThatAnotherProfilerLeftInCuptiChangesNoTime) {
  const StreamWork work = [](cudaStream_t stream) { spin(stream); };
  using Clock = std::uint64_t (*)();
  const auto set_clock = SharedLibrary("libcupti.so." + std::to_string(CUDA_VERSION / 1000))
                             .find<int(Clock)>("cuptiActivityRegisterTimestampCallback");
  for (const Clock clock : {+[] { return 3 * (steady_wall_ns() % 1'000'000'000'000'000); },
                            +[] { return steady_wall_ns() / 3; }}) {
    for (const bool unloads : {false, true}) {
      ASSERT_EQ(set_clock(clock), 0);
      if (unloads) unload_cupti();
      EXPECT_THAT(time(Timer::kernel, work), microseconds(99, 103)) << unloads;
    }
  }
}

TEST_F(Timers, WorkOnAnyOtherStreamIsCountedOrFailsTheCase) {
  const Stream other = make_stream();
  const Event event = make_event();
  const Buffer bytes(64);
  const auto order = [&](cudaStream_t first, cudaStream_t then) {
    check(cudaEventRecord(event, first));
    check(cudaStreamWaitEvent(then, event));
  };
  const std::vector<std::pair<StreamWork, std::string>> mistakes{
      {[&](cudaStream_t) { spin(nullptr); }, "see spin: it is on the default stream"},
      {[&](cudaStream_t) { spin(cudaStreamPerThread); }, "on the default stream"},
      {[&](cudaStream_t) { spin(other); }, "on another stream"},
      {[&](cudaStream_t stream) {
         spin(stream);
         spin(other, 0);
       },
       "on another stream"},
      {[&](cudaStream_t stream) {
         spin(other);
         order(other, stream);
       },
       "on another stream"},
      {[&](cudaStream_t stream) {
         order(stream, other);
         spin(other);
       },
       "does not wait for it"},
      {[&](cudaStream_t stream) {
         spin(stream);
         check(cudaMemset(bytes.data(), 0, 64));
       },
       "see cuMemsetD8:"}};
  for (const auto& [work, cause] : mistakes) {
    EXPECT_THAT(watched(work).fault, HasSubstr(cause));
    EXPECT_THAT(time(Timer::kernel, work), microseconds(99, 115)) << cause;
    EXPECT_THAT(time(Timer::host, work), microseconds(100, 300)) << cause;
  }
  const StreamWork joined = [&](cudaStream_t stream) {
    order(stream, other);
    spin(other);
    order(other, stream);
  };
  EXPECT_EQ(watched(joined).fault, "");
  EXPECT_THAT(time(Timer::device, joined), microseconds(99, 120));
  const auto own = run(Timer::device, [&](Bench& bench) {
    bench.use_stream(nullptr);
    bench.measure([] { spin(nullptr); });
  });
  EXPECT_THAT(own, microseconds(99, 110));
}

TEST_F(Timers, ALibraryThatWasNotGivenTheStreamFailsTheCase) {
  const SharedLibrary cublas = load_cublas();
  if (!cublas.is_loaded()) GTEST_SKIP() << cublas_not_found;
  cublasHandle_t handle = nullptr;
  ASSERT_EQ(cublas.find<decltype(cublasCreate_v2)>("cublasCreate_v2")(&handle), 0);
  const Buffer numbers = patterned(4096);
  const float factor = 1;
  const auto scale = [&] {
    cublas.find<decltype(cublasSscal_v2)>("cublasSscal_v2")(handle, 1024, &factor,
                                                            numbers.data<float>(), 1);
  };
  const auto scale_on = [&](cudaStream_t stream) {
    cublas.find<decltype(cublasSetStream_v2)>("cublasSetStream_v2")(handle, stream);
    scale();
  };
  EXPECT_THAT(watched([&](cudaStream_t) { scale(); }).fault, HasSubstr("default stream"));
  EXPECT_EQ(watched(scale_on).fault, "");
  cublas.find<decltype(cublasDestroy_v2)>("cublasDestroy_v2")(handle);
}

TEST_F(Timers, AFailedLaunchFailsTheCase) {
  const StreamWork too_wide = [](cudaStream_t stream) {
    std::array<std::uint64_t, 2> zeros{};
    std::array<void*, 2> arguments{&zeros[0], &zeros[1]};
    cudaLaunchKernel(counting_kernel(), dim3(1), dim3(2048), arguments.data(), 0, stream);
  };
  for (const Timer timer : {Timer::host, Timer::device, Timer::kernel})
    EXPECT_THAT(fault(timer, too_wide), HasSubstr("block size")) << name_of(timer);
  EXPECT_THROW(run(Timer::host, [&](Bench& bench) { bench.measure([&] { too_wide(nullptr); }); }),
               std::runtime_error);
}

TEST_F(Timers, AnAsynchronousPrepareIsNeverTimed) {
  const auto prepare = [] { spin(nullptr, 2000); };
  for (const Timer timer : {Timer::host, Timer::device, Timer::kernel})
    EXPECT_THAT(
        time(timer, [](cudaStream_t stream) { spin(stream); }, prepare), microseconds(99, 500));
  const auto call = [&](Bench& bench) {
    bench.measure([] { check(cudaDeviceSynchronize()); }, prepare);
  };
  EXPECT_THAT(run(Timer::host, call), microseconds(0, 500));
}

TEST_F(Timers, TheHostTimerKeepsACasesOwnContextAndOutlivesItsBackgroundKernel) {
  CUcontext own = nullptr;
  check(create_context(&own, 0));
  const auto in_own_context = [&] {
    CUcontext current = nullptr;
    check(DRIVER(cuCtxGetCurrent)(&current));
    EXPECT_EQ(current, own);
  };
  run(Timer::host, [&](Bench& bench) { bench.measure(in_own_context, [] {}); });
  check(DRIVER(cuCtxDestroy)(own));

  const Stream background = make_stream();
  spin(background, 0);
  spin(background, 1'800'000);
  const Measurement beside = time(Timer::host, [](cudaStream_t stream) { spin(stream); }, [] {});
  EXPECT_THAT(beside, microseconds(100, 500));
  if (cudaStreamQuery(background) == cudaErrorNotReady) {  // An older driver waits for it.
    EXPECT_THAT(beside.label, HasSubstr("streams=unchecked"));
  }
  check(cudaDeviceSynchronize());
}

TEST_F(Timers, TheKernelTimerRefusesAPrefetch) {
  const Buffer managed(2_MiB, Memory::managed);
  const auto work = [&](cudaStream_t stream) {
    prefetch(managed.data(), managed.size(), 0, stream);
    spin(stream);
  };
  EXPECT_THAT(fault(Timer::kernel, work), HasSubstr("cannot see cuMemPrefetchAsync"));
}

TEST_F(Timers, TheKernelTimerLeavesOutLaunchGapsOrSaysThatItCouldNot) {
  const Stream other = make_stream();
  const auto dawdle = [] {
    for (const Stopwatch host; host.seconds() < 1e-3;) {
    }
  };
  const auto twice = [&](cudaStream_t stream) {
    spin(stream);
    dawdle();
    spin(stream);
  };
  Measurement queued = time(Timer::kernel, twice);
  EXPECT_THAT(queued, microseconds(199, 215));
  EXPECT_EQ(queued.label, "timer=kernel");
  EXPECT_EQ(queued.counters["kernels"], 2);
  EXPECT_NEAR(queued.counters["busy:spin"], 202e-6, 4e-6);

  const Measurement elsewhere = time(Timer::kernel, [&](cudaStream_t) { twice(other); });
  EXPECT_EQ(elsewhere.seconds > 500e-6, elsewhere.label.ends_with("ungated")) << elsewhere.seconds;
  const StreamWork waits = [&](cudaStream_t stream) {
    twice(stream);
    check(cudaStreamSynchronize(stream));
  };
  for (const Timer timer : {Timer::device, Timer::kernel})
    EXPECT_THAT(time(timer, waits).label, HasSubstr("disturbed=ungated"));
}

TEST_F(Timers, TheKernelTimerSeesInsideAGraph) {
  const Stream stream = make_stream();
  const Buffer pinned(4096, Memory::pinned);
  const Buffer target(4096);
  const Graph graph = capture(stream, [&] {
    check(cudaMemsetAsync(target.data(), 0, 4096, stream));
    for (int i = 0; i < 3; ++i) spin(stream);
    check(cudaMemcpyAsync(target.data(), pinned.data(), 4096, cudaMemcpyDefault, stream));
  });
  Measurement result =
      time(Timer::kernel, [&](cudaStream_t timed) { check(cudaGraphLaunch(graph, timed)); });
  EXPECT_THAT(result, microseconds(300, 340));
  EXPECT_NEAR(result.counters["busy:spin"], 303e-6, 6e-6);
  EXPECT_GT(result.counters["busy:memcpy HtoD"], 0);
  EXPECT_GT(result.counters["busy_s"], result.counters["busy:spin"]);
}

TEST_F(Timers, SeeACopyLeaveTheGpu) {
  const Buffer target(128);
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, 64));
  for (const void* source : {pinned, static_cast<void*>(target.data() + 64)}) {
    const StreamWork copy = [&](cudaStream_t stream) {
      check(cudaMemcpyAsync(target.data(), source, 64, cudaMemcpyDefault, stream));
    };
    EXPECT_EQ(watched(copy).left_gpu, source == pinned);
    EXPECT_EQ(time(Timer::kernel, copy).may_have_left_gpu, source == pinned);
  }
  check(cudaFreeHost(pinned));
}

TEST_F(Timers, TheFlushLeavesAsLittleInTheCacheAsFreshMemoryHas) {
  const std::size_t bytes = l2_bytes() / 4 / 4096 * 4096;
  constexpr std::size_t parts = 64;
  const Buffer memory = patterned(bytes * parts);
  std::size_t part = 0;
  const StreamWork same = [&](cudaStream_t stream) {
    check(launch_read(memory.data() + part * bytes, bytes, nullptr, stream));
  };
  const double warm = time(Timer::kernel, same).seconds;
  const double fresh = time(Timer::kernel, same, [&] { part = (part + 1) % parts; }).seconds;
  const double flushed = run(Timer::kernel, [&](Bench& bench) { bench.measure(same); }).seconds;
  EXPECT_LT(warm, 0.85 * fresh);
  EXPECT_GT(flushed, 0.95 * fresh);
}

TEST_F(Timers, ARateThatTheMemoryCannotDeliverIsMarked) {
  const Buffer source = patterned(256_MiB);
  const auto claiming = [&](std::size_t bytes) {
    return run(Timer::device,
               [&](Bench& bench) {
                 bench.moves(bytes);
                 bench.measure([&](cudaStream_t stream) {
                   check(launch_read(source.data(), source.size(), nullptr, stream));
                 });
               })
        .label;
  };
  EXPECT_THAT(claiming(source.size()), Not(HasSubstr("above_peak")));
  EXPECT_THAT(claiming(4 * source.size()), HasSubstr("disturbed=above_peak"));
}

TEST_F(Timers, HalvesOnTheDeviceAreHeldAgainstAReference) {
  const Buffer halves = uploaded(std::vector{__float2half(1), __float2half(0.1F)});
  const auto check_within = [&](double relative) {
    run(Timer::host, [&](Bench& bench) {
      bench.measure([] {});
      bench.verify_close(halves.data<__half>(), std::vector{1.0, 0.1}, relative);
    });
  };
  EXPECT_NO_THROW(check_within(1e-3));
  EXPECT_THROW(check_within(1e-5), std::runtime_error);
}

}  // namespace
}  // namespace cudacost
