// Activity records, in the layouts of CUDA 12.4.
#include "records.hpp"

#include <array>

#include "loader.hpp"

namespace cudacost::cupti {
namespace {

// CUPTI_ACTIVITY_KIND_KERNEL would run kernels one at a time.
constexpr std::array gpu_kinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                               CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
// A crash loses the buffer in hand, and each new one costs the program a little.
constexpr std::size_t buffer_bytes = 1 << 18;

void (*taker)(const Record&) = nullptr;

template <class Layout>
const Layout& as(const CUpti_Activity* any) {
  return *reinterpret_cast<const Layout*>(any);
}

template <class Layout>
Record record_of(const Layout& its, Kind kind, const char* name = nullptr,
                 bool leaves_gpu = false) {
  Record record{.kind = kind,
                .start_ns = its.start,
                .end_ns = its.end,
                .correlation = its.correlationId,
                .name = name,
                .leaves_gpu = leaves_gpu};
  if constexpr (requires { its.deviceId; }) record.device = its.deviceId;
  if constexpr (requires { its.streamId; }) record.stream = its.streamId;
  if constexpr (requires { its.bytes; }) record.amount = its.bytes;
  if constexpr (requires { its.gridX; }) {
    record.shape = {.grid = {its.gridX, its.gridY, its.gridZ},
                    .block = {its.blockX, its.blockY, its.blockZ},
                    .registers = its.registersPerThread,
                    .static_shared_bytes = its.staticSharedMemory,
                    .dynamic_shared_bytes = its.dynamicSharedMemory};
    record.amount = record.shape.blocks();
  }
  if constexpr (requires { its.overheadKind; }) record.amount = its.overheadKind;
  return record;
}

Record copy_of(const CUpti_ActivityMemcpy5& copy) {
  const bool is_pageable = copy.srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
                           copy.dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
  switch (copy.copyKind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return record_of(copy, is_pageable ? Kind::pageable_upload : Kind::pinned_upload,
                       "memcpy HtoD", true);
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return record_of(copy, is_pageable ? Kind::pageable_download : Kind::pinned_download,
                       "memcpy DtoH", true);
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
      return record_of(copy, Kind::other_copy, "memcpy HtoH", true);
    default:
      return record_of(copy, Kind::other_copy, "memcpy DtoD");
  }
}

Kind kind_of(const CUpti_ActivityOverhead3& overhead) {
  switch (overhead.overheadKind) {
    case CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING:
    case CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING:
      return Kind::loading;
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION:
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE:
    case CUPTI_ACTIVITY_OVERHEAD_ACTIVITY_BUFFER_REQUEST:
      return Kind::tracing;
    default:
      return Kind::none;
  }
}

Record decode(const CUpti_Activity* any) {
  switch (any->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: {
      const auto& kernel = as<CUpti_ActivityKernel9>(any);
      return record_of(kernel, Kind::kernel, kernel.name);
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return copy_of(as<CUpti_ActivityMemcpy5>(any));
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return record_of(as<CUpti_ActivityMemcpyPtoP4>(any), Kind::other_copy, "memcpy PtoP", true);
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return record_of(as<CUpti_ActivityMemset4>(any), Kind::fill, "memset");
    case CUPTI_ACTIVITY_KIND_JIT: {
      const auto& jit = as<CUpti_ActivityJit2>(any);
      const bool compiled = jit.jitOperationType == CUPTI_ACTIVITY_JIT_OPERATION_COMPILE;
      return record_of(jit, compiled ? Kind::compiling : Kind::loading);
    }
    case CUPTI_ACTIVITY_KIND_OVERHEAD: {
      const auto& overhead = as<CUpti_ActivityOverhead3>(any);
      return record_of(overhead, kind_of(overhead));
    }
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER: {
      const auto& pages = as<CUpti_ActivityUnifiedMemoryCounter2>(any);
      return {.kind = Kind::migration,
              .start_ns = pages.start,
              .end_ns = pages.end,
              .amount = pages.value};
    }
    default:
      return {};
  }
}

void CUPTIAPI give_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *buffer = new std::uint8_t[buffer_bytes];
  *bytes = buffer_bytes;
  *most_records = 0;
}

void CUPTIAPI read_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                          std::size_t /*bytes*/, std::size_t filled) {
  CUpti_Activity* any = nullptr;
  while (CUPTI(cuptiActivityGetNextRecord)(buffer, filled, &any) == CUPTI_SUCCESS) {
    if (const Record record = decode(any); record.kind != Kind::none) taker(record);
  }
  delete[] buffer;
}

}  // namespace

CUptiResult start_records(CUpti_TimestampCallbackFunc clock_ns, void (*take)(const Record&),
                          std::span<const CUpti_ActivityKind> others) {
  if (const CUptiResult error = CUPTI(cuptiActivityRegisterTimestampCallback)(clock_ns))
    return error;
  taker = take;
  if (const CUptiResult error = CUPTI(cuptiActivityRegisterCallbacks)(give_buffer, read_buffer))
    return error;
  for (const auto kinds : {std::span<const CUpti_ActivityKind>(gpu_kinds), others}) {
    for (const CUpti_ActivityKind kind : kinds) {
      if (const CUptiResult error = CUPTI(cuptiActivityEnable)(kind)) return error;
    }
  }
  return CUPTI_SUCCESS;
}

CUptiResult record_migrations() {
  // Faults, and moves to the host, are left out: recording each slows the program down.
  CUpti_ActivityUnifiedMemoryCounterConfig moves{
      CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES,
      CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD, 0, 1};
  if (const CUptiResult error = CUPTI(cuptiActivityConfigureUnifiedMemoryCounter)(&moves, 1))
    return error;
  return CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

CUptiResult flush_records(bool is_forced) {
  return CUPTI(cuptiActivityFlushAll)(is_forced ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
}

void stop_records() {
  for (const CUpti_ActivityKind kind : gpu_kinds) CUPTI(cuptiActivityDisable)(kind);
  flush_records(true);
}

}  // namespace cudacost::cupti
