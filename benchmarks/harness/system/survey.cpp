#include <algorithm>

#include "../conditions.hpp"
#include "../driver.hpp"
#include "../pattern.hpp"
#include "forked.hpp"
#include "nvml.hpp"

namespace cudacost {
namespace {

constexpr std::size_t most_gpus = 64;

struct Findings {
  std::array<Gpu, most_gpus> gpus{};
  std::array<Link, most_gpus * most_gpus> links{};
  int gpu_count = 0;
  int driver_cuda_version = 0;
  std::array<char, 512> obstacle{};
};

// For one that an older driver may not know.
int attribute_or_zero(cudaDeviceAttr which, int device) {
  int value = 0;
  if (cudaDeviceGetAttribute(&value, which, device) == cudaSuccess) return value;
  cudaGetLastError();
  return 0;
}

// Only the driver promises that of a MIG instance, and not that of its GPU.
cudaUUID_t uuid_of(int ordinal, const cudaDeviceProp& properties) {
  CUdevice device = 0;
  CUuuid uuid{};
  const bool is_known = DRIVER(cuDeviceGet)(&device, ordinal) == cudaSuccess &&
                        DRIVER(cuDeviceGetUuid_v2)(&uuid, device) == cudaSuccess;
  return is_known ? uuid : properties.uuid;
}

Gpu describe(int device) {
  const auto attribute = [device](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device));
    return value;
  };
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device));
  Gpu gpu{.memory_bytes = properties.totalGlobalMem,
          .compute_major = properties.major,
          .compute_minor = properties.minor,
          .multiprocessors = properties.multiProcessorCount,
          .max_threads_per_multiprocessor = properties.maxThreadsPerMultiProcessor,
          .max_threads_per_block = properties.maxThreadsPerBlock,
          .l2_bytes = properties.l2CacheSize,
          .clock_khz = attribute(cudaDevAttrClockRate),
          .memory_clock_khz = attribute(cudaDevAttrMemoryClockRate),
          .memory_bus_bits = properties.memoryBusWidth,
          .compute_mode = attribute(cudaDevAttrComputeMode),
          .ecc = properties.ECCEnabled != 0,
          .watchdog = attribute(cudaDevAttrKernelExecTimeout) != 0,
          .integrated = properties.integrated != 0,
          .mps = attribute_or_zero(cudaDevAttrMpsEnabled, device) != 0,
          .shared_bytes = properties.sharedMemPerMultiprocessor};
  if (attribute_or_zero(cudaDevAttrNumaConfig, device) == cudaDeviceNumaConfigNumaNode)
    gpu.own_numa_node = attribute(cudaDevAttrNumaId);
  std::ranges::copy(properties.name, gpu.name.begin());
  const cudaUUID_t uuid = uuid_of(device, properties);
  std::ranges::copy(uuid.bytes, gpu.uuid.begin());
  check(cudaDeviceGetPCIBusId(gpu.pci_address.data(), static_cast<int>(gpu.pci_address.size()),
                              device));
  return gpu;
}

void find_links(Findings& findings) {
  const Nvml nvml;
  const int count = findings.gpu_count;
  for (int src = 0; src < count; ++src) {
    for (int dst = 0; dst < count; ++dst) {
      if (src == dst) continue;
      Link& link = findings.links.at(src * count + dst);
      int has_access = 0;
      check(cudaDeviceCanAccessPeer(&has_access, src, dst));
      link.has_access = has_access != 0;
      link.type = nvml.link_between(findings.gpus.at(src), findings.gpus.at(dst));
      if (cudaDeviceGetP2PAttribute(&link.rank, cudaDevP2PAttrPerformanceRank, src, dst) !=
          cudaSuccess)
        cudaGetLastError();
    }
  }
}

void gather(Findings& findings, std::optional<int> device_to_try) noexcept {
  try {
    cudaDriverGetVersion(&findings.driver_cuda_version);
    int count = 0;
    check(cudaGetDeviceCount(&count));
    if (count == 0) check(cudaErrorNoDevice);
    count = std::min(count, static_cast<int>(findings.gpus.size()));
    for (int& device = findings.gpu_count; device < count; ++device)
      findings.gpus.at(device) = describe(device);
    if (count > 1) find_links(findings);
    if (device_to_try && *device_to_try < count) {
      check(cudaSetDevice(*device_to_try));
      patterned(1);
    }
  } catch (const std::exception& error) {
    std::string_view(error.what()).copy(findings.obstacle.data(), findings.obstacle.size() - 1);
  }
}

Machine machine_of(const Findings& findings) {
  const std::ptrdiff_t count = findings.gpu_count;
  return {.gpus = {findings.gpus.begin(), findings.gpus.begin() + count},
          .links = {findings.links.begin(), findings.links.begin() + count * count},
          .driver_cuda_version = findings.driver_cuda_version,
          .obstacle = findings.obstacle.data()};
}

struct SoundSurvey {
  std::optional<int> device_tried;
  Findings findings;
};

std::optional<SoundSurvey>* of_earlier_fork = nullptr;

}  // namespace

void share_survey_between_forks() {
  of_earlier_fork = shared_with_forks<std::optional<SoundSurvey>>(1).data();
}

Machine survey_machine(std::optional<int> device_to_try) {
  if (of_earlier_fork != nullptr && of_earlier_fork->has_value()) {
    const auto& [device_tried, findings] = **of_earlier_fork;
    if (!device_to_try || device_to_try == device_tried) return machine_of(findings);
  }
  const auto [values, crashed] = filled_by_child<Findings>(
      1, [&](std::span<Findings> shared) { gather(shared.front(), device_to_try); });
  Machine machine = machine_of(values.front());
  if (crashed) machine.obstacle = "CUDA crashed while starting; check nvidia-smi";
  if (of_earlier_fork != nullptr && machine.obstacle.empty())
    of_earlier_fork->emplace(SoundSurvey{device_to_try, values.front()});
  return machine;
}

Machine survey_in_this_process() {
  const auto findings = std::make_unique<Findings>();
  gather(*findings, std::nullopt);
  return machine_of(*findings);
}

}  // namespace cudacost
