// The linker sends the harness's dlopen and dlsym here, so that a real NVML or cuBLAS is never
// loaded. This NVML knows only how the GPUs are joined, what slows their clocks, and who uses them.
// The driver knows only their UUIDs.
#include <algorithm>
#include <string_view>

#include "state.hpp"

using namespace cudacost::fake;

namespace {

// From nvml.h.
constexpr int success = 0;
constexpr int invalid_argument = 2;
constexpr int not_supported = 3;
constexpr int not_found = 6;
constexpr int insufficient_size = 7;
constexpr int nvlink_index = 2;
constexpr int status_ok = 0;
constexpr int status_not_supported = 5;
constexpr int status_unknown = 6;

int topology_level(Wire wire) {
  switch (wire) {
    case Wire::one_switch:
      return 10;
    case Wire::several_switches:
      return 20;
    case Wire::host_bridge:
      return 30;
    case Wire::numa_node:
      return 40;
    default:
      return 50;  // NVLink does not count here: its GPUs may hang from different CPUs.
  }
}

// A handle is the address of the GPU's description.
std::optional<Wire> wire_between(void* first, void* second) {
  const Config& config = state().config;
  const auto device = [&](void* handle) {
    return static_cast<int>(static_cast<const Device*>(handle) - config.gpus.data());
  };
  const auto found = config.wires.find({device(first), device(second)});
  return found != config.wires.end() ? std::optional(found->second) : std::nullopt;
}

int succeed() { return success; }

int handle_by_address(const char* address, void** handle) {
  const auto device =
      static_cast<int>(std::strtol(address + std::string_view("FFFF:").size(), nullptr, 16));
  if (!is_device(device)) return invalid_argument;
  *handle = &state().config.gpus[device];
  return success;
}

int p2p_status(void* first, void* second, int index, int* status) {
  const auto wire = wire_between(first, second);
  if (!wire) return not_supported;
  *status = index != nvlink_index || wire == Wire::nvlink ? status_ok : status_not_supported;
  if (wire == Wire::undetermined) *status = status_unknown;
  return success;
}

int common_ancestor(void* first, void* second, int* level) {
  const auto wire = wire_between(first, second);
  if (!wire) return not_supported;
  *level = topology_level(*wire);
  return success;
}

int clock_reasons(void* gpu, unsigned long long* reasons) {
  *reasons = static_cast<const Device*>(gpu)->clock_reasons;
  return success;
}

int mig_mode(void* gpu, unsigned* current, unsigned* pending) {
  *current = *pending = static_cast<const Device*>(gpu)->mig ? 1 : 0;
  return success;
}

int device_at(int* device, int ordinal) {
  *device = ordinal;
  return success;
}

int uuid_of(cudaUUID_t* uuid, int device) {
  for (int at = 0; at < 15; ++at) uuid->bytes[at] = static_cast<char>(0x11 * at);
  uuid->bytes[15] = static_cast<char>(device);
  return success;
}

// An instance's handle is an address within its description, which tells it from its GPU's.
int handle_by_uuid(const char* uuid, void** handle) {
  for (std::size_t device = 0; device < state().config.gpus.size(); ++device) {
    if (uuid != "MIG-00112233-4455-6677-8899-aabbccddee0" + std::to_string(device)) continue;
    *handle = &state().config.gpus[device].mig;
    return success;
  }
  return not_found;
}

// This process counts once it has a context.
std::vector<unsigned> processes_on(const void* handle) {
  std::vector<unsigned> ids;
  const std::vector<Device>& gpus = state().config.gpus;
  for (int device = 0; device < std::ssize(gpus); ++device) {
    const Device& gpu = gpus[device];
    if (handle != &gpu.mig && handle != &gpus[gpu.instance_of.value_or(device)]) continue;
    const std::size_t count = gpu.other_processes + state().contexts.count(device);
    for (unsigned each = 0; each < count; ++each) ids.push_back(100 * (device + 1) + each);
  }
  return ids;
}

struct ProcessInfo {
  unsigned pid;
  unsigned long long used_bytes = 0;
  unsigned gpu_instance = 0;
  unsigned compute_instance = 0;
};

int list(const std::vector<unsigned>& ids, unsigned* count, void* infos) {
  const bool fits = ids.size() <= *count;
  *count = static_cast<unsigned>(ids.size());
  if (!fits) return insufficient_size;
  std::ranges::transform(ids, static_cast<ProcessInfo*>(infos),
                         [](unsigned id) { return ProcessInfo{id}; });
  return success;
}

int compute_processes(void* handle, unsigned* count, void* infos) {
  constexpr unsigned server = 1;
  const Mps mps = state().config.gpus.front().mps;
  std::vector<unsigned> ids = processes_on(handle);
  if (mps == Mps::clients_apart) ids.clear();
  if (mps != Mps::off) ids.push_back(server);
  return list(ids, count, infos);
}

int mps_processes(void* handle, unsigned* count, void* infos) {
  return list(processes_on(handle), count, infos);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses the names.
extern "C" void* __wrap_dlopen(const char* name, int /*flags*/) {
  const Config& config = state().config;
  const std::string_view library = name != nullptr ? name : "";
  const bool is_nvml = library == "libnvidia-ml.so.1" && (config.has_nvml || !config.wires.empty());
  const bool is_driver =
      library == "libcuda.so.1" && std::ranges::any_of(config.gpus, &Device::mig);
  const bool is_lt = library.starts_with("libcublasLt.") && config.has_cublas_lt;
  return is_nvml || is_driver || is_lt ? &state() : nullptr;
}

extern "C" void* __wrap_dlsym(void* /*library*/, const char* name) {
  const std::map<std::string_view, void*> functions{
      {"cuDeviceGet", reinterpret_cast<void*>(device_at)},
      {"cuDeviceGetUuid_v2", reinterpret_cast<void*>(uuid_of)},
      {"nvmlDeviceGetMigMode", reinterpret_cast<void*>(mig_mode)},
      {"nvmlDeviceGetHandleByUUID", reinterpret_cast<void*>(handle_by_uuid)},
      {"nvmlDeviceGetComputeRunningProcesses_v3", reinterpret_cast<void*>(compute_processes)},
      {"nvmlDeviceGetMPSComputeRunningProcesses_v3", reinterpret_cast<void*>(mps_processes)},
      {"nvmlInit_v2", reinterpret_cast<void*>(succeed)},
      {"nvmlShutdown", reinterpret_cast<void*>(succeed)},
      {"nvmlDeviceGetHandleByPciBusId_v2", reinterpret_cast<void*>(handle_by_address)},
      {"nvmlDeviceGetCurrentClocksEventReasons", reinterpret_cast<void*>(clock_reasons)},
      {"nvmlDeviceGetCurrentClocksThrottleReasons", reinterpret_cast<void*>(clock_reasons)},
      {"nvmlDeviceGetP2PStatus", reinterpret_cast<void*>(p2p_status)},
      {"nvmlDeviceGetTopologyCommonAncestor", reinterpret_cast<void*>(common_ancestor)}};
  if (std::string_view(name).starts_with("cublasLt")) return cublas_lt_function(name);
  if (state().config.missing_from_nvml.contains(name)) return nullptr;
  return functions.contains(name) ? functions.at(name) : nullptr;
}
// NOLINTEND(bugprone-reserved-identifier)
