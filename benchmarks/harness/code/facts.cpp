#include "facts.hpp"

#include <cuda_occupancy.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "../driver.hpp"

namespace cudacost {
namespace {

std::string extents_text(const std::array<int, 3>& extents) {
  std::string text = std::to_string(extents[0]);
  if (extents[1] > 1 || extents[2] > 1) text += "x" + std::to_string(extents[1]);
  if (extents[2] > 1) text += "x" + std::to_string(extents[2]);
  return text;
}

// RESIDENT:LIMIT. Both are empty for a GPU that the toolkit does not know.
std::string residence_text(const LaunchShape& shape, const cudaOccDeviceProp& limits) {
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = limits.maxThreadsPerBlock;
  kernel.numRegs = shape.registers;
  kernel.sharedSizeBytes = shape.static_shared_bytes;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = shape.dynamic_shared_bytes;
  kernel.numBlockBarriers = 1;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &limits, &kernel, &state, shape.threads(),
                                              shape.dynamic_shared_bytes) != CUDA_OCC_SUCCESS ||
      result.activeBlocksPerMultiprocessor == 0) {
    return ":";
  }
  const auto binds = [&](cudaOccLimitingFactor factor) {
    return (result.limitingFactors & factor) != 0;
  };
  const char* const limit = binds(OCC_LIMIT_WARPS)           ? "warps"
                            : binds(OCC_LIMIT_REGISTERS)     ? "registers"
                            : binds(OCC_LIMIT_SHARED_MEMORY) ? "shared"
                                                             : "blocks";
  return std::to_string(result.activeBlocksPerMultiprocessor) + ":" + limit;
}

}  // namespace

void CodeIndex::add(std::string_view cubin) {
  try {
    for (const auto& [symbol, code] : Cubin(cubin).kernels()) by_hash_[symbol][code.hash] = code;
  } catch (const std::out_of_range&) {
    return;
  }
}

std::optional<KernelCode> CodeIndex::find(const std::string& symbol, int registers) const {
  const auto found = by_hash_.find(symbol);
  if (found == by_hash_.end()) return std::nullopt;
  const auto fits = [&](const auto& entry) { return entry.second.registers == registers; };
  const bool any_fits = std::ranges::any_of(found->second, fits);  // CUPTI rounds a few up.
  std::optional<KernelCode> all;
  for (const auto& entry : found->second) {
    if (any_fits && !fits(entry)) continue;
    const KernelCode& code = entry.second;
    if (!all) {
      all = code;
      continue;
    }
    all->hash += code.hash;
    all->is_pipelined |= code.is_pipelined;
    if (all->local_bytes != code.local_bytes) all->local_bytes = -1;
  }
  return all;
}

cudaOccDeviceProp limits_of(int device) {
  const auto ask = [device](CUdevice_attribute attribute) {
    int value = 0;
    DRIVER(cuDeviceGetAttribute)(&value, attribute, device);
    return value;
  };
  cudaOccDeviceProp limits;
  limits.computeMajor = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  limits.computeMinor = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  limits.maxThreadsPerBlock = ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  limits.maxThreadsPerMultiprocessor = ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  limits.regsPerBlock = ask(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
  limits.regsPerMultiprocessor = ask(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
  limits.warpSize = ask(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  limits.sharedMemPerBlock = ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  limits.sharedMemPerMultiprocessor = ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  limits.numSms = ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  limits.sharedMemPerBlockOptin = ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  limits.reservedSharedMemPerBlock = ask(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
  return limits;
}

std::string hash_text(std::uint64_t hash) {
  std::array<char, 9> digits{};
  std::snprintf(digits.data(), digits.size(), "%08x", static_cast<unsigned>(hash));
  return digits.data();
}

std::string facts_text(const LaunchShape& shape, const std::optional<KernelCode>& code,
                       const cudaOccDeviceProp& limits) {
  const bool knows_local = code && code->local_bytes >= 0;
  return extents_text(shape.grid) + ":" + extents_text(shape.block) + ":" +
         std::to_string(shape.registers) + ":" +
         (knows_local ? std::to_string(code->local_bytes) : "") + ":" +
         std::to_string(shape.static_shared_bytes + shape.dynamic_shared_bytes) + ":" +
         residence_text(shape, limits) + ":" +
         std::to_string(limits.maxThreadsPerMultiprocessor / 32) + ":" +
         std::to_string(limits.numSms) + ":" + (code && code->is_pipelined ? "p" : "") + ":" +
         (code ? hash_text(code->hash) : "");
}

}  // namespace cudacost
