#include "listener.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <ctime>
#include <limits>
#include <mutex>
#include <utility>

#include "cupti/loader.hpp"
#include "harness/driver.hpp"
#include "heard_calls.hpp"
#include "kernel_facts.hpp"
#include "kernels.hpp"
#include "places.hpp"
#include "ranges.hpp"
#include "trace.hpp"

namespace cudacost::tracer {
namespace {

using cupti::DriverCall;
using cupti::Trait;

constexpr std::uint64_t slow_ns = 20'000;
// Reading a thread's CPU time is a system call, so only longer pauses are looked into.
constexpr std::uint64_t long_pause_ns = 50'000;

struct Thread {
  std::uint32_t number = 0;
  int depth = 0;  // The tracer calls the driver too.
  Call entered;
  Call polled;  // The first of the queries that were not ready.
  std::uint64_t last_seen_ns = 0;
  bool has_slept = false;  // Since its last recorded call.
  std::uint64_t driver_starts_since_ns = 0;
  std::int64_t asleep_ns = 0;  // Wall time less CPU time, when last read.
};

thread_local Thread self;
std::atomic<std::uint32_t> threads = 0;

bool has_slept() {
  const std::uint64_t now = now_ns();
  const std::uint64_t pause = now - std::exchange(self.last_seen_ns, now);
  if (pause < long_pause_ns) return false;
  timespec cpu{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
  const auto asleep = static_cast<std::int64_t>(now) - cpu.tv_sec * 1'000'000'000 - cpu.tv_nsec;
  return 2 * (asleep - std::exchange(self.asleep_ns, asleep)) > static_cast<std::int64_t>(pause);
}

Call begin_call() {
  if (self.number == 0) {
    self.number = ++threads;
    note({"thread", std::to_string(self.number), std::to_string(pthread_self())});
  }
  self.has_slept |= has_slept();
  const std::uint8_t flags = self.has_slept ? flag::slept : 0;
  return {.start_ns = now_ns(), .thread = self.number, .flags = flags};
}

void finish(Call call) {
  self.last_seen_ns = now_ns();
  call.own_ns = std::min<std::uint64_t>(self.last_seen_ns - call.end_ns,
                                        std::numeric_limits<std::uint32_t>::max());
  self.polled = {};
  self.has_slept = false;
  add(call);
}

// Such a call only adds a node to a graph.
bool is_captured(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (stream != CU_STREAM_LEGACY) DRIVER(cuStreamIsCapturing)(stream, &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void name_stream(Call& call, CUstream stream) {
  if (stream == CU_STREAM_LEGACY) {
    call.stream = 0;
    return;
  }
  unsigned flags = CU_STREAM_DEFAULT;
  if (stream == CU_STREAM_PER_THREAD) {
    // A thread has one in each context. No real handle is odd.
    call.stream = std::uint64_t{call.context} << 32 | (2 * self.number + 1);
  } else {
    DRIVER(cuStreamGetFlags)(stream, &flags);
  }
  if ((flags & CU_STREAM_NON_BLOCKING) == 0) call.flags |= flag::blocking_stream;
}

// True for the query that ends a loop of them, which then starts where the loop did.
bool ends_polling(Call& call, CUresult result) {
  const Call& first = self.polled;
  const bool is_repeated =
      first.op == call.op && first.stream == call.stream && first.address == call.address;
  if (result == CUDA_ERROR_NOT_READY && !is_repeated) self.polled = call;
  if (result != CUDA_SUCCESS || !is_repeated) return false;
  call.start_ns = first.start_ns;
  call.flags = first.flags;
  return true;
}

void note_gpu() {
  CUdevice device = 0;
  std::array<char, 256> name{};
  int multiprocessors = 0;
  int driver = 0;
  DRIVER(cuCtxGetDevice)(&device);
  DRIVER(cuDeviceGetName)(name.data(), name.size(), device);
  DRIVER(cuDeviceGetAttribute)(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
  DRIVER(cuDriverGetVersion)(&driver);
  note({"gpu", std::to_string(device), name.data(), std::to_string(multiprocessors),
        std::to_string(driver)});
}

void describe_block(Call& call, CUresult result) {
  CUdevice device = 0;
  DRIVER(cuCtxGetDevice)(&device);
  call.device = device;
  if (result != CUDA_ERROR_OUT_OF_MEMORY) return;
  call.flags |= flag::out_of_memory;
  std::size_t free = std::numeric_limits<std::size_t>::max();
  std::size_t total = 0;
  DRIVER(cuMemGetInfo)(&free, &total);
  call.address = free;
}

// A call that queues nothing counts only if it is slow.
bool is_worth_recording(const DriverCall& known, Call& call, CUresult result) {
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return is_about_memory(known.op);
  const bool is_slow = call.end_ns - call.start_ns >= slow_ns;
  switch (known.trait) {
    case Trait::mostly_idle:
      return is_slow || known.op == Op::occupy;
    case Trait::polling:
      return ends_polling(call, result);
    case Trait::preparing:
    case Trait::unloading:
      call.op = Op::other;
      return is_slow;
    default:
      return result == CUDA_SUCCESS;
  }
}

// Gives the kernel's number.
std::uint32_t describe_launch(Call& call, const Launch& launch, const char* symbol) {
  const Inspection inspection = inspect(launch, symbol);
  call.target = inspection.shape;
  if (const auto& argument = inspection.host_argument) {
    call.flags |= flag::host_argument;
    call.address = argument->number;
    call.bytes = argument->bytes;
  }
  return inspection.kernel;
}

void leave(const DriverCall& known, const CUpti_CallbackData& data) {
  Call call = self.entered;
  call.end_ns = now_ns();
  call.op = known.op;
  if (known.trait == Trait::synchronous) call.flags |= flag::synchronous;
  if (known.trait == Trait::managed) call.flags |= flag::managed;
  call.correlation = data.correlationId;
  call.context = data.contextUid;
  const CUresult result = *static_cast<const CUresult*>(data.functionReturnValue);
  // Any other failure may have come from an argument that cannot be read.
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY &&
      result != CUDA_ERROR_OUT_OF_MEMORY) {
    return;
  }
  auto [stream, address, target, bytes, launch] =
      known.read(data.functionParams, result == CUDA_SUCCESS);
  call.stream = reinterpret_cast<std::uintptr_t>(stream);
  call.address = address;
  call.target = target;
  call.bytes = bytes;
  if (!is_worth_recording(known, call, result)) return;

  static std::atomic_flag has_noted_gpu;
  if (call.op > Op::load_code && call.op != Op::other && !has_noted_gpu.test_and_set()) note_gpu();
  std::uint32_t name = 0;
  if (call.op == Op::launch) name = describe_launch(call, launch, data.symbolName);
  if (call.op >= Op::occupy) name = number_of(data.functionName);
  // Asking about a stream that is being captured would invalidate the program's graph.
  if (!is_captured(stream)) {
    name_stream(call, stream);
  } else if ((call.flags & flag::host_argument) != 0) {
    call.op = Op::other;
  } else {
    return;
  }
  if (is_about_memory(call.op)) describe_block(call, result);
  call.place = current_place(name);
  finish(call);
}

void watch_migrations() {
  const std::uint64_t start_ns = now_ns();
  if (const CUptiResult error = cupti::record_migrations())
    note({"no_migrations", cupti_error_name(error)});
  add(Work{.start_ns = start_ns, .end_ns = now_ns(), .kind = Kind::tracing});
}

void enter(const DriverCall& known) {
  // No callback ends cuInit, but the runtime asks for the GPUs straight after it.
  if (const std::uint64_t since_ns = std::exchange(self.driver_starts_since_ns, 0))
    note({"driver", std::to_string(since_ns), std::to_string(now_ns())});
  if (known.id == CUPTI_DRIVER_TRACE_CBID_cuProfilerStart) start_profiled_range();
  if (known.id == CUPTI_DRIVER_TRACE_CBID_cuProfilerStop) end_profiled_range();
  static std::once_flag has_gpus;
  if (known.op == Op::launch || known.op == Op::launch_graph)
    std::call_once(has_gpus, remember_gpus);
  static std::once_flag once;
  if (known.trait == Trait::managed) std::call_once(once, watch_migrations);
  if (known.trait == Trait::unloading) {
    forget_kernels();
    if (known.op == Op::make_context) cupti::flush_records(false);
  }
  self.entered = begin_call();
}

void CUPTIAPI hear(void* /*unused*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                   const void* any) {
  if (!is_tracing() || has_stopped()) return;
  const int programs_errno = errno;
  const auto* const data = static_cast<const CUpti_CallbackData*>(any);
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    remember_module(cupti::module_in(any));
  } else if (data->callbackSite == CUPTI_API_ENTER) {
    if (self.depth++ == 0) enter(heard_call(id));
  } else if (self.depth > 0) {
    if (self.depth == 1) leave(heard_call(id), *data);
    --self.depth;
  }
  errno = programs_errno;
}

}  // namespace

CUptiResult start_listening() {
  CUpti_SubscriberHandle subscriber = nullptr;
  if (const CUptiResult error = CUPTI(cuptiSubscribe)(&subscriber, hear, nullptr)) return error;
  for (const CUpti_CallbackId id : choose_calls())
    CUPTI(cuptiEnableCallback)(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
  CUPTI(cuptiEnableCallback)(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                             CUPTI_CBID_RESOURCE_MODULE_LOADED);
  return CUPTI_SUCCESS;
}

void add_own_call(Op op, std::uint64_t start_ns) {
  Call call = begin_call();
  call.op = op;
  call.start_ns = call.end_ns = start_ns;
  finish(call);
  if (op == Op::begin) self.driver_starts_since_ns = self.last_seen_ns;
}

}  // namespace cudacost::tracer
