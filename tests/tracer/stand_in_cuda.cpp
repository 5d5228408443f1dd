// A driver and a CUPTI in one library, with no GPU: each call is announced to the subscriber, and
// its work is recorded as having taken 5 µs. tests/binary/test_profile.py traces programs on it.
#include <cupti.h>
#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <vector>

namespace {

constexpr std::size_t device_bytes = 1 << 30;
constexpr std::uint64_t work_ns = 5000;
// Calls of a later CUDA than the build's.
constexpr CUpti_CallbackId later_wait = 1500;
constexpr CUpti_CallbackId later_launch = 1501;
constexpr CUpti_CallbackId later_other = 1502;
const std::map<CUpti_CallbackId, const char*> other_calls{
    {later_wait, "cuCtxSynchronize_v9"},
    {later_launch, "cuLaunchKernel_v9"},
    {later_other, "cuStreamPonder"},
    {CUPTI_DRIVER_TRACE_CBID_cuProfilerStart, "cuProfilerStart"},
    {CUPTI_DRIVER_TRACE_CBID_cuProfilerStop, "cuProfilerStop"}};

CUpti_CallbackFunc subscriber = nullptr;
CUpti_TimestampCallbackFunc clock_ns = nullptr;
CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;
auto& enabled = *new std::set<CUpti_CallbackId>;
auto& pending = *new std::vector<CUpti_ActivityKernel9>;
std::mutex mutex;
std::atomic<std::uint32_t> correlation = 0;
std::atomic<CUdeviceptr> next_block = CUdeviceptr{1} << 44;
CUdeviceptr pinned = 0;
std::size_t pinned_bytes = 0;
std::uint32_t context = 1;
std::uint32_t cupti_version = CUPTI_API_VERSION;

template <class Body>
CUresult announced(CUpti_CallbackId id, const char* name, const void* arguments, Body body) {
  CUresult result = CUDA_SUCCESS;
  CUpti_CallbackData data{};
  data.functionName = name;
  data.functionParams = arguments;
  data.functionReturnValue = &result;
  data.symbolName = "_Z5scaleIfEvPT_S1_";
  data.contextUid = context;
  data.correlationId = ++correlation;
  const auto tell = [&](CUpti_ApiCallbackSite site) {
    data.callbackSite = site;
    if (enabled.contains(id)) subscriber(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  };
  tell(CUPTI_API_ENTER);
  result = body(data.correlationId);
  tell(CUPTI_API_EXIT);
  return result;
}

CUresult succeed(std::uint32_t /*correlation*/) { return CUDA_SUCCESS; }

CUresult run_named(std::uint32_t id, const char* name) {
  if (clock_ns == nullptr) return CUDA_SUCCESS;
  CUpti_ActivityKernel9 kernel{};
  kernel.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  kernel.start = clock_ns();
  kernel.end = kernel.start + work_ns;
  kernel.correlationId = id;
  kernel.streamId = 7;
  kernel.name = name;
  std::unique_lock lock(mutex);
  pending.push_back(kernel);
  const bool is_full = pending.size() >= 1000;
  lock.unlock();
  if (is_full) cuptiActivityFlushAll(0);
  return CUDA_SUCCESS;
}

CUresult run_kernel(std::uint32_t id) { return run_named(id, "_Z5scaleIfEvPT_S1_"); }

// It has the kernel `first` once, and `second` twice.
CUresult run_graph(std::uint32_t id) {
  for (const char* const name : {"first", "second", "second"}) run_named(id, name);
  return CUDA_SUCCESS;
}

CUresult announce_other(CUpti_CallbackId id) {
  return announced(id, other_calls.at(id), nullptr, id == later_launch ? run_kernel : succeed);
}

}  // namespace

// A kernel that no call announces, and then each call of a later CUDA.
extern "C" void use_later_cuda() {
  run_named(++correlation, "unannounced");
  for (const CUpti_CallbackId id : {later_launch, later_other, later_wait}) announce_other(id);
}

extern "C" void set_profiling(bool is_on) {
  announce_other(is_on ? CUPTI_DRIVER_TRACE_CBID_cuProfilerStart
                       : CUPTI_DRIVER_TRACE_CBID_cuProfilerStop);
}

extern "C" void set_context(std::uint32_t number) { context = number; }

extern "C" void set_cupti_version(std::uint32_t version) { cupti_version = version; }

#define ANNOUNCED(name, arguments, body) \
  announced(CUPTI_DRIVER_TRACE_CBID_##name, #name, arguments, body)

CUresult cuInit(unsigned /*flags*/) {
  const char* const path = std::getenv("CUDA_INJECTION64_PATH");
  void* const library = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
  if (library != nullptr) reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* block, std::size_t bytes) {
  const cuMemAlloc_v2_params arguments{block, bytes};
  return ANNOUNCED(cuMemAlloc_v2, &arguments, [&](std::uint32_t) {
    if (bytes > device_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
    *block = next_block.fetch_add(device_bytes);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemFree(CUdeviceptr block) {
  const cuMemFree_v2_params arguments{block};
  return ANNOUNCED(cuMemFree_v2, &arguments, succeed);
}

CUresult cuMemHostRegister(void* block, std::size_t bytes, unsigned flags) {
  const cuMemHostRegister_v2_params arguments{block, bytes, flags};
  pinned = reinterpret_cast<CUdeviceptr>(block);
  pinned_bytes = bytes;
  return ANNOUNCED(cuMemHostRegister_v2, &arguments, succeed);
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned /*y*/, unsigned /*z*/,
                        unsigned /*threads*/, unsigned /*y*/, unsigned /*z*/, unsigned /*shared*/,
                        CUstream stream, void** values, void** extra) {
  const cuLaunchKernel_params arguments{function, blocks, 1, 1, 1, 1, 1, 0, stream, values, extra};
  const bool is_captured = stream != nullptr && stream != CU_STREAM_PER_THREAD;
  return ANNOUNCED(cuLaunchKernel, &arguments, is_captured ? succeed : run_kernel);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** values,
                          void** extra) {
  const cuLaunchKernelEx_params arguments{config, function, values, extra};
  return ANNOUNCED(cuLaunchKernelEx, &arguments, run_kernel);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned blocks, unsigned /*y*/,
                                   unsigned /*z*/, unsigned /*threads*/, unsigned /*y*/,
                                   unsigned /*z*/, unsigned /*shared*/, CUstream stream,
                                   void** values) {
  const cuLaunchCooperativeKernel_params arguments{function, blocks, 1, 1,      1,
                                                   1,        1,      0, stream, values};
  return ANNOUNCED(cuLaunchCooperativeKernel, &arguments, run_kernel);
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
  const cuGraphLaunch_params arguments{graph, stream};
  return ANNOUNCED(cuGraphLaunch, &arguments, run_graph);
}

// Ready at every third asking.
CUresult cuStreamQuery(CUstream stream) {
  static int asked = 0;
  const cuStreamQuery_params arguments{stream};
  return ANNOUNCED(cuStreamQuery, &arguments, [](std::uint32_t) {
    return ++asked % 3 == 0 ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
  });
}

// Any stream but a default one is being captured.
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  if (stream != CU_STREAM_PER_THREAD) *status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
  return CUDA_SUCCESS;
}

// The real driver would invalidate the capture, and so fail the program.
CUresult cuStreamGetFlags(CUstream /*stream*/, unsigned* /*flags*/) { std::abort(); }

CUresult cuCtxSynchronize() { return ANNOUNCED(cuCtxSynchronize, nullptr, succeed); }

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = *total = device_bytes;
  return CUDA_SUCCESS;
}

// The null kernel takes two pointers. Any other takes 4 KiB, as NCCL's do, and then a pointer.
CUresult cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* offset,
                            std::size_t* bytes) {
  const std::size_t first_bytes = function == nullptr ? sizeof(void*) : 4096;
  *bytes = index == 0 ? first_bytes : sizeof(void*);
  *offset = index * first_bytes;
  return index < 2 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** answers,
                                CUdeviceptr address) {
  const bool is_pinned = address - pinned < pinned_bytes;
  for (unsigned i = 0; i < count; ++i) {
    if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
      *static_cast<unsigned*>(answers[i]) = is_pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
      *static_cast<std::size_t*>(answers[i]) = pinned_bytes;
  }
  return CUDA_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                           void* /*data*/) {
  if (subscriber != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  subscriber = callback;
  *handle = reinterpret_cast<CUpti_SubscriberHandle>(&subscriber);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) { return cuptiFinalize(); }

CUptiResult cuptiFinalize() {
  subscriber = nullptr;
  enabled.clear();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  *version = cupti_version;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t /*on*/, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain /*domain*/, CUpti_CallbackId id) {
  enabled.insert(id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  clock_ns = clock;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  request_buffer = request;
  complete_buffer = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, std::uint32_t id,
                                 const char** name) {
  if (!other_calls.contains(id)) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = other_calls.at(id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind /*kind*/) { return CUPTI_SUCCESS; }

CUptiResult cuptiActivityFlushAll(std::uint32_t /*flag*/) {
  const std::scoped_lock lock(mutex);
  if (pending.empty()) return CUPTI_SUCCESS;
  std::uint8_t* buffer = nullptr;
  std::size_t bytes = 0;
  std::size_t most_records = 0;
  request_buffer(&buffer, &bytes, &most_records);
  const std::size_t filled = pending.size() * sizeof pending.front();
  std::memcpy(buffer, pending.data(), filled);
  pending.clear();
  complete_buffer(nullptr, 0, buffer, bytes, filled);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t filled,
                                       CUpti_Activity** record) {
  auto* const next = *record == nullptr
                         ? buffer
                         : reinterpret_cast<std::uint8_t*>(*record) + sizeof(CUpti_ActivityKernel9);
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return next < buffer + filled ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}
