#include "cupti.hpp"

#include <algorithm>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include "../driver.hpp"
#include "../handles.hpp"
#include "../system/symbols.hpp"
#include "cupti/driver_calls.hpp"
#include "cupti/loader.hpp"
#include "cupti/records.hpp"
#include "cupti/subscription.hpp"
#include "record_clock.hpp"

namespace cudacost {
namespace {

using cupti::Op;
using Kind = StreamCall::Kind;

struct Heard {
  std::vector<StreamCall> calls{};
  std::vector<std::pair<std::size_t, CUdeviceptr>> copied{};  // A call, and either end of its copy.
  int captures = 0;  // What is captured into a graph does not run.
  std::optional<std::thread::id> ignored{};
};

void CUPTIAPI hear(void* /*unused*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                   const void* any);

cupti::Subscription subscription(hear, [] { cudaDeviceSynchronize(); });
std::mutex mutex;  // Any thread may call the driver, and CUPTI hands records over from its own.
Heard heard;
std::vector<Activity> recorded;
bool has_unfinished_record = false;
// From the first flush on, since that may hold older records.
std::optional<std::pair<Stopwatch, RecordClock>> since_first_flush;
CodeIndex launched_code;
std::set<std::uint32_t> indexed_modules;

std::optional<Kind> kind_of(Op op, cupti::Trait trait) {
  if (trait == cupti::Trait::polling) return std::nullopt;
  switch (op) {
    case Op::launch:
    case Op::launch_graph:
    case Op::copy:
    case Op::fill:
    case Op::occupy:
      return Kind::work;
    case Op::record_event:
      return Kind::record;
    case Op::wait_event:
      return Kind::wait;
    case Op::sync_stream:
    case Op::sync_event:
      return Kind::host_waits;
    case Op::sync_context:
      return Kind::host_waits_all;
    default:
      return std::nullopt;
  }
}

void hear_module(const CUpti_ModuleResourceData& module) {
  const std::scoped_lock lock(mutex);
  if (indexed_modules.insert(module.moduleId).second)
    launched_code.add({module.pCubin, module.cubinSize});
}

void CUPTIAPI hear(void* /*unused*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                   const void* any) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) return hear_module(cupti::module_in(any));
  const auto& data = *static_cast<const CUpti_CallbackData*>(any);
  const std::string_view function = data.functionName;
  const cupti::DriverCall* const known = cupti::driver_call(id);
  const std::optional<Kind> kind = known != nullptr
                                       ? kind_of(known->op, known->trait)
                                       : kind_of(cupti::op_by_name(function), cupti::Trait::none);
  // Which of the calls this thread is waiting in, and since when.
  thread_local std::optional<std::pair<std::size_t, Stopwatch>> waiting;
  const std::scoped_lock lock(mutex);
  if (data.callbackSite != CUPTI_API_ENTER) {
    if (waiting && waiting->first < heard.calls.size())
      heard.calls[waiting->first].waited_seconds = waiting->second.seconds();
    waiting.reset();
    return;
  }
  waiting.reset();
  heard.captures += static_cast<int>(function.starts_with("cuStreamBeginCapture")) -
                    static_cast<int>(function.starts_with("cuStreamEndCapture"));
  if (heard.captures > 0 || !kind || heard.ignored == std::this_thread::get_id()) return;
  if (kind == Kind::host_waits || kind == Kind::host_waits_all)
    waiting.emplace(heard.calls.size(), Stopwatch());
  if (known == nullptr) {
    heard.calls.push_back({.kind = *kind, .name = std::string(function), .is_known = false});
    return;
  }

  if (known->op == Op::launch_graph) subscription.forbid_unloading();
  const cupti::Arguments arguments = known->read(data.functionParams, false);
  StreamCall call{
      .kind = *kind,
      .stream = arguments.stream,
      .is_recorded = known->op != Op::occupy || known->trait == cupti::Trait::mostly_idle};
  const bool is_kernel = known->op == Op::launch && data.symbolName != nullptr;
  call.name = is_kernel ? kernel_name(data.symbolName) : function.substr(0, function.find('_'));
  if (known->op == Op::copy) {
    for (const CUdeviceptr end : {arguments.address, arguments.target})
      heard.copied.emplace_back(heard.calls.size(), end);
  } else {
    call.event = reinterpret_cast<cudaEvent_t>(arguments.address);  // NOLINT(*-no-int-to-ptr)
  }
  heard.calls.push_back(call);
  if (known->trait == cupti::Trait::synchronous)
    heard.calls.push_back({.kind = Kind::host_waits, .stream = call.stream});
}

// With unified addresses, only the pointers tell where a copy goes.
bool is_outside_gpu(CUdeviceptr pointer) {
  CUmemorytype type = CU_MEMORYTYPE_HOST;  // It stays so for pageable memory.
  DRIVER(cuPointerGetAttribute)(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, pointer);
  return pointer != 0 && type != CU_MEMORYTYPE_DEVICE;
}

void listen(bool on) {
  CUPTI(cuptiEnableDomain)(on ? 1 : 0, subscription.handle(), CUPTI_CB_DOMAIN_DRIVER_API);
}

void start_listening(Heard fresh) {
  {
    const std::scoped_lock lock(mutex);
    heard = std::move(fresh);
  }
  listen(true);
}

void keep(const cupti::Record& record) {
  const bool is_kernel = record.kind == cupti::Kind::kernel;
  const char* const name = record.name != nullptr ? record.name : "kernel";
  const std::scoped_lock lock(mutex);
  has_unfinished_record |= !record.has_ended();
  recorded.push_back({.name = is_kernel ? kernel_name(name) : name,
                      .start_ns = record.start_ns,
                      .end_ns = record.end_ns,
                      .is_kernel = is_kernel,
                      .leaves_gpu = record.leaves_gpu,
                      .symbol = name,
                      .shape = record.shape,
                      .device = record.device});
}

void require(CUptiResult result) {
  if (result != CUPTI_SUCCESS)
    throw Skip("CUPTI cannot record kernels here: it answered " + cupti_error_name(result));
}

// Since the last call.
bool has_lost_records() {
  std::size_t dropped = 0;
  CUPTI(cuptiActivityGetNumDroppedRecords)(nullptr, 0, &dropped);
  return std::exchange(has_unfinished_record, false) || dropped > 0;
}

void require_nanoseconds(std::span<const Activity> activities) {
  if (!since_first_flush) {
    since_first_flush.emplace();
    return;
  }
  auto& [host, records] = *since_first_flush;
  records.add(activities);
  if (records.outruns(host.seconds())) {
    throw std::runtime_error(
        "CUPTI's clock runs faster than the host's, since another profiler has changed it; leave "
        "that out, or use Timer::device");
  }
}

}  // namespace

std::string attach_cupti(bool (*may_evict)()) {
  if (!cupti_library().is_loaded())
    return cupti_file_name() + " was not found; add its folder to LD_LIBRARY_PATH";
  const CUptiResult result = subscription.start(may_evict);
  if (result == CUPTI_SUCCESS) return "";
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    return "a profiler or a debugger holds it; run without that. With CUDA graphs, or with CUPTI "
           "before 12.6, torch.profiler holds it until Python ends";
  }
  return "it answered " + cupti_error_name(result) + "; it may not support this GPU or driver";
}

void detach_cupti() { subscription.end(); }

bool unload_cupti() { return subscription.unload(); }

std::vector<StreamCall> stream_calls_of(const std::function<void()>& work) {
  {
    start_listening({});
    const AtScopeEnd stops([] { listen(false); });
    work();
  }
  const std::scoped_lock lock(mutex);
  for (const auto& [call, pointer] : heard.copied)
    heard.calls[call].leaves_gpu |= is_outside_gpu(pointer);
  return std::move(heard.calls);
}

void start_hearing_others() { start_listening({.ignored = std::this_thread::get_id()}); }

std::string stop_hearing_others() {
  listen(false);
  const std::scoped_lock lock(mutex);
  const std::vector<StreamCall> calls = std::exchange(heard.calls, {});
  const auto work = std::ranges::find(calls, Kind::work, &StreamCall::kind);
  return work != calls.end() ? work->name : "";
}

void start_recording() { require(cupti::start_records(steady_wall_ns, keep)); }

std::vector<Activity> take_activities() {
  require(cupti::flush_records(true));
  const std::scoped_lock lock(mutex);
  std::vector<Activity> taken = std::exchange(recorded, {});
  if (has_lost_records()) {
    throw std::runtime_error(
        "CUPTI's records are incomplete; join any work on another GPU to the timed stream, or "
        "time fewer kernels at once");
  }
  require_nanoseconds(taken);
  return taken;
}

CodeIndex code_launched_by(const std::function<void()>& work) {
  // This comes with each recorded launch, even of a module that was loaded before CUPTI.
  const auto hear_modules = [](std::uint32_t on) {
    CUPTI(cuptiEnableCallback)(on, subscription.handle(), CUPTI_CB_DOMAIN_RESOURCE,
                               CUPTI_CBID_RESOURCE_MODULE_PROFILED);
  };
  hear_modules(1);
  const AtScopeEnd stops([&] {
    hear_modules(0);
    const std::scoped_lock lock(mutex);
    launched_code = {};
    indexed_modules.clear();
  });
  work();
  const std::scoped_lock lock(mutex);
  return launched_code;
}

void stop_recording() {
  cudaDeviceSynchronize();
  cupti::stop_records();
  const std::scoped_lock lock(mutex);
  recorded.clear();
  since_first_flush.reset();
  has_lost_records();
}

}  // namespace cudacost
