#include "driver_calls.hpp"

#include <array>
#include <type_traits>

namespace cudacost::cupti {
namespace {

template <class T>
std::uint64_t word(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<std::uintptr_t>(value);
  } else {
    return value;
  }
}

// An allocation answers through a pointer, and a free takes the address itself.
template <class T>
std::uint64_t block(T argument, bool succeeded) {
  if constexpr (std::is_same_v<T, CUdeviceptr*> || std::is_same_v<T, void**>) {
    return succeeded ? word(*argument) : 0;
  } else {
    return word(argument);
  }
}

template <class Passed>
void read_copy(const Passed& its, Arguments& call) {
  if constexpr (requires { its.src; }) call.address = its.src, call.target = its.dst;
  if constexpr (requires { its.srcHost; }) call.address = word(its.srcHost);
  if constexpr (requires { its.dstHost; }) call.target = word(its.dstHost);
  if constexpr (requires { its.pCopy; }) {
    const auto& copy = *its.pCopy;
    call.address = copy.srcMemoryType == CU_MEMORYTYPE_HOST ? word(copy.srcHost) : copy.srcDevice;
    call.target = copy.dstMemoryType == CU_MEMORYTYPE_HOST ? word(copy.dstHost) : copy.dstDevice;
  }
}

template <class Passed>
void read_block(const Passed& its, bool succeeded, Arguments& call) {
  if constexpr (requires { its.dptr; }) call.address = block(its.dptr, succeeded);
  if constexpr (requires { its.pp; }) call.address = block(its.pp, succeeded);
  if constexpr (requires { its.p; }) call.address = word(its.p);
  if constexpr (requires { its.ptr; }) call.address = its.ptr;
  if constexpr (requires { its.bytesize; }) call.bytes = its.bytesize;
  if constexpr (requires { its.size; }) call.bytes = its.size;
  if constexpr (requires { its.pPitch; })
    call.bytes = (succeeded ? *its.pPitch : its.WidthInBytes) * its.Height;
}

template <class Config>
std::array<unsigned, 6> shape_of(const Config& its) {
  return {its.gridDimX, its.gridDimY, its.gridDimZ, its.blockDimX, its.blockDimY, its.blockDimZ};
}

template <class Passed, Op op, bool is_per_thread>
Arguments read(const void* any, bool succeeded) {
  const Passed& its = *static_cast<const Passed*>(any);
  Arguments call{.stream = nullptr};
  if constexpr (requires { its.hStream; }) call.stream = its.hStream;
  if constexpr (requires { its.config; }) call.stream = its.config->hStream;
  if (call.stream == nullptr) call.stream = is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  if constexpr (requires { its.hEvent; }) call.address = word(its.hEvent);
  if constexpr (requires { its.kernelParams; }) call.launch = {its.f, its.kernelParams};
  if constexpr (requires { its.extra; }) call.launch.extra = its.extra;
  if constexpr (requires { its.gridDimX; }) call.launch.shape = shape_of(its);
  if constexpr (requires { its.config; }) call.launch.shape = shape_of(*its.config);
  if constexpr (op == Op::copy) read_copy(its, call);
  if constexpr (is_about_memory(op)) read_block(its, succeeded, call);
  return call;
}

Arguments read_nothing(const void* /*any*/, bool /*succeeded*/) { return {}; }

// A program built for per-thread default streams calls a twin with a suffix. Each name is pasted at
// once, since cuda.h makes macros of some.
#define ID(name) CUPTI_DRIVER_TRACE_CBID_##name
#define ENTRY(id, passed, op, trait, is_per_thread) \
  DriverCall { id, Op::op, Trait::trait, read<passed, Op::op, is_per_thread> }
#define CALL(name, op, trait) ENTRY(CUPTI_DRIVER_TRACE_CBID_##name, name##_params, op, trait, false)
#define ON_STREAM(name, op, trait)                                        \
  ENTRY(CUPTI_DRIVER_TRACE_CBID_##name, name##_params, op, trait, false), \
      ENTRY(ID(name##_ptsz), name##_ptsz_params, op, trait, true)
#define BLOCKING(name, op, trait)                                         \
  ENTRY(CUPTI_DRIVER_TRACE_CBID_##name, name##_params, op, trait, false), \
      ENTRY(ID(name##_ptds), name##_ptds_params, op, trait, true)
#define BARE(name, op, trait) \
  DriverCall { CUPTI_DRIVER_TRACE_CBID_##name, Op::op, Trait::trait, read_nothing }

constexpr std::array table{
    BARE(cuDevicePrimaryCtxRetain, make_context, mostly_idle),
    BARE(cuCtxCreate_v2, make_context, none),
    BARE(cuCtxCreate_v3, make_context, none),
    BARE(cuModuleLoad, load_code, mostly_idle),
    BARE(cuModuleLoadData, load_code, mostly_idle),
    BARE(cuModuleLoadDataEx, load_code, mostly_idle),
    BARE(cuModuleLoadFatBinary, load_code, mostly_idle),
    BARE(cuModuleGetFunction, load_code, mostly_idle),
    BARE(cuLibraryLoadData, load_code, mostly_idle),
    BARE(cuLibraryLoadFromFile, load_code, mostly_idle),
    BARE(cuLibraryGetKernel, load_code, mostly_idle),
    BARE(cuLibraryGetModule, load_code, mostly_idle),
    BARE(cuKernelGetFunction, load_code, mostly_idle),
    BARE(cuFuncLoad, load_code, mostly_idle),
    BARE(cuLinkAddData_v2, load_code, mostly_idle),
    BARE(cuLinkAddFile_v2, load_code, mostly_idle),
    BARE(cuLinkComplete, load_code, mostly_idle),
    BARE(cuModuleUnload, none, unloading),
    BARE(cuLibraryUnload, none, unloading),
    BARE(cuCtxDestroy_v2, make_context, unloading),
    BARE(cuDevicePrimaryCtxReset, make_context, unloading),
    BARE(cuDevicePrimaryCtxReset_v2, make_context, unloading),
    BARE(cuDevicePrimaryCtxRelease_v2, none, unloading),

    ON_STREAM(cuLaunchKernel, launch, none),
    ON_STREAM(cuLaunchKernelEx, launch, none),
    ON_STREAM(cuLaunchCooperativeKernel, launch, none),
    ON_STREAM(cuGraphLaunch, launch_graph, none),
    ON_STREAM(cuMemcpyAsync, copy, none),
    ON_STREAM(cuMemcpyHtoDAsync_v2, copy, none),
    ON_STREAM(cuMemcpyDtoHAsync_v2, copy, none),
    ON_STREAM(cuMemcpyDtoDAsync_v2, copy, none),
    ON_STREAM(cuMemcpy2DAsync_v2, copy, none),
    ON_STREAM(cuMemcpy3DAsync_v2, copy, none),
    ON_STREAM(cuMemcpyPeerAsync, copy, none),
    ON_STREAM(cuMemcpy3DPeerAsync, copy, none),
    ON_STREAM(cuMemcpyHtoAAsync_v2, copy, none),
    ON_STREAM(cuMemcpyAtoHAsync_v2, copy, none),
    BLOCKING(cuMemcpy, copy, synchronous),
    BLOCKING(cuMemcpyHtoD_v2, copy, synchronous),
    BLOCKING(cuMemcpyDtoH_v2, copy, synchronous),
    BLOCKING(cuMemcpyHtoA_v2, copy, synchronous),
    BLOCKING(cuMemcpyAtoH_v2, copy, synchronous),
    BLOCKING(cuMemcpy2D_v2, copy, synchronous),
    BLOCKING(cuMemcpy2DUnaligned_v2, copy, synchronous),
    BLOCKING(cuMemcpy3D_v2, copy, synchronous),
    BLOCKING(cuMemcpyDtoD_v2, copy, none),
    BLOCKING(cuMemcpyDtoA_v2, copy, none),
    BLOCKING(cuMemcpyAtoD_v2, copy, none),
    BLOCKING(cuMemcpyAtoA_v2, copy, none),
    BLOCKING(cuMemcpyPeer, copy, none),
    BLOCKING(cuMemcpy3DPeer, copy, none),
    ON_STREAM(cuMemsetD8Async, fill, none),
    ON_STREAM(cuMemsetD16Async, fill, none),
    ON_STREAM(cuMemsetD32Async, fill, none),
    ON_STREAM(cuMemsetD2D8Async, fill, none),
    ON_STREAM(cuMemsetD2D16Async, fill, none),
    ON_STREAM(cuMemsetD2D32Async, fill, none),
    BLOCKING(cuMemsetD8_v2, fill, none),
    BLOCKING(cuMemsetD16_v2, fill, none),
    BLOCKING(cuMemsetD32_v2, fill, none),
    BLOCKING(cuMemsetD2D8_v2, fill, none),
    BLOCKING(cuMemsetD2D16_v2, fill, none),
    BLOCKING(cuMemsetD2D32_v2, fill, none),
    ON_STREAM(cuMemPrefetchAsync, occupy, none),
    ON_STREAM(cuMemPrefetchAsync_v2, occupy, none),
    ON_STREAM(cuLaunchHostFunc, occupy, mostly_idle),
    ON_STREAM(cuStreamAddCallback, occupy, mostly_idle),
    ON_STREAM(cuStreamWaitValue32_v2, occupy, mostly_idle),
    ON_STREAM(cuStreamWaitValue64_v2, occupy, mostly_idle),
    ON_STREAM(cuStreamBatchMemOp_v2, occupy, mostly_idle),

    ON_STREAM(cuEventRecord, record_event, none),
    ON_STREAM(cuEventRecordWithFlags, record_event, none),
    ON_STREAM(cuStreamWaitEvent, wait_event, none),
    ON_STREAM(cuStreamSynchronize, sync_stream, none),
    ON_STREAM(cuStreamQuery, sync_stream, polling),
    CALL(cuEventSynchronize, sync_event, none),
    CALL(cuEventQuery, sync_event, polling),
    BARE(cuCtxSynchronize, sync_context, none),

    CALL(cuMemAlloc_v2, allocate, none),
    CALL(cuMemAllocPitch_v2, allocate, none),
    CALL(cuMemAllocManaged, allocate, managed),
    CALL(cuMemFree_v2, free, none),
    ON_STREAM(cuMemAllocAsync, allocate_async, none),
    ON_STREAM(cuMemAllocFromPoolAsync, allocate_async, none),
    ON_STREAM(cuMemFreeAsync, free_async, none),
    CALL(cuMemAllocHost_v2, pin, none),
    CALL(cuMemHostAlloc, pin, none),
    CALL(cuMemHostRegister_v2, pin, none),
    CALL(cuMemFreeHost, unpin, none),
    CALL(cuMemHostUnregister, unpin, none),
    CALL(cuMemCreate, map, preparing),
    CALL(cuMemMap, map, none),
    CALL(cuMemUnmap, unmap, none),
#if CUDA_VERSION >= 12050
    BARE(cuCtxCreate_v4, make_context, none),
#endif
#if CUDA_VERSION >= 12080
    ON_STREAM(cuMemcpyBatchAsync, copy, none),
    ON_STREAM(cuMemcpy3DBatchAsync, copy, none),
    ON_STREAM(cuMemBatchDecompressAsync, occupy, none),
#endif
#if CUDA_VERSION >= 13000
    ON_STREAM(cuMemPrefetchBatchAsync, occupy, none),
    ON_STREAM(cuMemDiscardAndPrefetchBatchAsync, occupy, none),
    BARE(cuCtxSynchronize_v2, sync_context, none),
    ON_STREAM(cuMemcpyBatchAsync_v2, copy, none),
    ON_STREAM(cuMemcpy3DBatchAsync_v2, copy, none),
#endif
};

// Looked up in every call of a traced program.
constexpr auto by_id = [] {
  std::array<const DriverCall*, CUPTI_DRIVER_TRACE_CBID_SIZE> found{};
  for (const DriverCall& call : table) found.at(call.id) = &call;
  return found;
}();

}  // namespace

const DriverCall* driver_call(CUpti_CallbackId id) {
  return id < by_id.size() ? by_id[id] : nullptr;
}

Op op_by_name(std::string_view function) {
  if (function.starts_with("cuCtxSynchronize")) return Op::sync_context;
  if (function.starts_with("cuMemcpy")) return Op::copy;
  if (function.starts_with("cuMemset")) return Op::fill;
  if (function.starts_with("cuLaunch")) return Op::launch;
  return Op::other;
}

}  // namespace cudacost::cupti
