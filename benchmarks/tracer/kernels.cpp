#include "kernels.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>

#include "harness/driver.hpp"
#include "places.hpp"
#include "trace.hpp"

namespace cudacost::tracer {
namespace {

struct Parameter {
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

struct Kernel {
  std::uint32_t number = 0;
  std::vector<Parameter> parameters;
};

std::mutex mutex;
auto& known = *new std::unordered_map<CUfunction, std::shared_ptr<const Kernel>>;

std::vector<Parameter> parameters_of(CUfunction function) {
  std::vector<Parameter> parameters;
  // A launch takes either kind of handle.
  auto* const kernel = reinterpret_cast<CUkernel>(function);
  for (Parameter each;; parameters.push_back(each)) {
    const std::size_t at = parameters.size();
    if (DRIVER(cuFuncGetParamInfo)(function, at, &each.offset, &each.bytes) != cudaSuccess) break;
  }
  if (!parameters.empty()) return parameters;
  for (Parameter each;; parameters.push_back(each)) {
    const std::size_t at = parameters.size();
    if (DRIVER(cuKernelGetParamInfo)(kernel, at, &each.offset, &each.bytes) != cudaSuccess) break;
  }
  return parameters;
}

std::shared_ptr<const Kernel> kernel_of(CUfunction function, const char* symbol) {
  std::unique_lock lock(mutex);
  if (const auto found = known.find(function); found != known.end()) return found->second;
  lock.unlock();
  auto kernel = std::make_shared<const Kernel>(
      Kernel{number_of(symbol != nullptr ? symbol : ""), parameters_of(function)});
  lock.lock();
  return known[function] = kernel;
}

std::span<const char> packed_arguments(void** extra) {
  const char* buffer = nullptr;
  std::size_t bytes = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const char*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1] != nullptr)
      bytes = *static_cast<const std::size_t*>(extra[1]);
  }
  return {buffer, buffer != nullptr ? bytes : 0};
}

// As much of a parameter as the launch passes. NCCL declares 4 KiB and packs less.
std::span<const char> value_of(const Launch& launch, std::size_t index, Parameter parameter) {
  if (launch.arguments != nullptr)
    return {static_cast<const char*>(launch.arguments[index]), parameter.bytes};
  const auto packed = packed_arguments(launch.extra);
  const auto rest = packed.subspan(std::min(parameter.offset, packed.size()));
  return rest.first(std::min(parameter.bytes, rest.size()));
}

// A size or an index, or else 0. The bits of a pointer or a real number make a larger one.
std::uint64_t whole_number_in(std::span<const char> value) {
  std::uint64_t number = 0;
  if (!value.empty() && value.size() <= sizeof number)
    std::memcpy(&number, value.data(), value.size());
  return number < 1 << 29 ? number : 0;
}

bool gpu_reads_pageable_memory() {
  CUdevice device = 0;
  int reads = 0;
  DRIVER(cuCtxGetDevice)(&device);
  DRIVER(cuDeviceGetAttribute)(&reads, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, device);
  return reads != 0;
}

bool is_readable(void* pointer) {
  char byte = 0;
  const iovec target{&byte, 1};
  const iovec source{pointer, 1};
  return process_vm_readv(getpid(), &target, 1, &source, 1, 0) == 1;
}

// The size of the pinned block at an address, 0 for pageable memory, or nothing for anything else.
std::optional<std::size_t> host_bytes_at(void* pointer, bool may_be_pageable) {
  const auto address = reinterpret_cast<CUdeviceptr>(pointer);
  // Mappings lie in this range, and sizes, counts and floating-point numbers seldom do.
  if (address < CUdeviceptr{1} << 32 || address >= CUdeviceptr{1} << 57) return std::nullopt;
  unsigned type = 0;
  unsigned is_managed = 0;
  std::size_t bytes = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, 3> answers{&type, &is_managed, &bytes};
  DRIVER(cuPointerGetAttributes)(attributes.size(), attributes.data(), answers.data(), address);
  if (type == CU_MEMORYTYPE_HOST && is_managed == 0) return bytes;
  if (type == 0 && may_be_pageable && gpu_reads_pageable_memory() && is_readable(pointer)) return 0;
  return std::nullopt;
}

}  // namespace

Inspection inspect(const Launch& launch, const char* symbol) {
  const auto kernel = kernel_of(launch.function, symbol);
  Inspection inspection{.kernel = kernel->number, .host_argument = std::nullopt};
  for (const unsigned extent : launch.shape) inspection.shape = mixed(inspection.shape, extent);
  for (std::size_t index = 0; index < kernel->parameters.size(); ++index) {
    const std::size_t bytes = kernel->parameters[index].bytes;
    if (bytes != sizeof(int) && bytes % sizeof(void*) != 0) continue;
    const auto value = value_of(launch, index, kernel->parameters[index]);
    inspection.shape = mixed(inspection.shape, whole_number_in(value));
    for (std::size_t at = 0; at + sizeof(void*) <= value.size(); at += sizeof(void*)) {
      void* pointer = nullptr;
      std::memcpy(static_cast<void*>(&pointer), &value[at], sizeof pointer);
      // A structure's padding often holds old addresses of the host's stack and heap.
      const auto found = host_bytes_at(pointer, bytes == sizeof pointer);
      if (!found) continue;
      const auto& earlier = inspection.host_argument;
      if (!earlier || *found == 0 || (earlier->bytes != 0 && *found > earlier->bytes))
        inspection.host_argument = HostArgument{index + 1, *found};
    }
  }
  return inspection;
}

void forget_kernels() {
  const std::scoped_lock lock(mutex);
  known.clear();
}

}  // namespace cudacost::tracer
