#include "nvml.hpp"

#include <array>
#include <iomanip>
#include <set>
#include <sstream>
#include <vector>

#include "../clock.hpp"

namespace cudacost {
namespace {

// NVML's own values: its header is not in every toolkit.
constexpr int success = 0;
constexpr int insufficient_size = 7;
constexpr int function_not_found = 13;
constexpr int multiprocessor_clock = 1;
constexpr int nvlink_capability = 2;
constexpr int capable = 0;
constexpr int capability_unknown = 6;
constexpr int through_host_bridge = 30;  // Nearer than this is through switches alone.
constexpr int across_numa_nodes = 50;
// The power cap, hardware slow-down, the two thermal slow-downs, and the power brake.
constexpr unsigned long long slow_down_reasons = 0x04 | 0x08 | 0x20 | 0x40 | 0x80;

struct ProcessInfo {
  unsigned pid;
  unsigned long long used_bytes;
  unsigned gpu_instance;
  unsigned compute_instance;
};

}  // namespace

template <class... Arguments>
int Nvml::call(const char* function, Arguments... arguments) const {
  auto* const found = library_.find<int(Arguments...)>(function);
  return found != nullptr ? found(arguments...) : function_not_found;
}

// By address, because CUDA and NVML number their devices differently.
void* Nvml::handle_of(const Gpu& gpu) const {
  void* handle = nullptr;
  const bool found = initialised_ && call("nvmlDeviceGetHandleByPciBusId_v2",
                                          gpu.pci_address.data(), &handle) == success;
  return found ? handle : nullptr;
}

// The address leads to the whole GPU, with the processes of all its instances.
void* Nvml::instance_handle_of(const Gpu& gpu) const {
  std::ostringstream name;
  name << "MIG" << std::hex << std::setfill('0');
  for (std::size_t at = 0; at < gpu.uuid.size(); ++at) {
    if (at == 0 || at == 4 || at == 6 || at == 8 || at == 10) name << '-';
    name << std::setw(2) << unsigned{static_cast<unsigned char>(gpu.uuid.at(at))};
  }
  void* handle = nullptr;
  return call("nvmlDeviceGetHandleByUUID", name.str().c_str(), &handle) == success ? handle
                                                                                   : nullptr;
}

template <class Value, class... Arguments>
std::optional<Value> Nvml::query(const Gpu& gpu, const char* function,
                                 Arguments... arguments) const {
  void* const handle = handle_of(gpu);
  Value value{};
  if (handle == nullptr || call(function, handle, arguments..., &value) != success)
    return std::nullopt;
  return value;
}

Nvml::Nvml() : initialised_(call("nvmlInit_v2") == success) {}

Nvml::~Nvml() {
  if (initialised_) call("nvmlShutdown");
}

std::optional<std::string> Nvml::driver_version() const {
  std::array<char, 80> version{};
  if (!initialised_ ||
      call("nvmlSystemGetDriverVersion", version.data(), unsigned{version.size()}) != success) {
    return std::nullopt;
  }
  return version.data();
}

GpuSettings Nvml::settings_of(const Gpu& gpu) const {
  const auto milliwatts = query<unsigned>(gpu, "nvmlDeviceGetEnforcedPowerLimit");
  const auto is_on = [&](const char* function) {
    const auto mode = query<unsigned>(gpu, function);
    return mode ? std::optional(*mode != 0) : std::nullopt;
  };
  return {.power_limit_watts = milliwatts ? std::optional(*milliwatts / 1000) : std::nullopt,
          .pcie_generation = query<unsigned>(gpu, "nvmlDeviceGetMaxPcieLinkGeneration"),
          .pcie_width = query<unsigned>(gpu, "nvmlDeviceGetMaxPcieLinkWidth"),
          .application_clock_mhz =
              query<unsigned>(gpu, "nvmlDeviceGetApplicationsClock", multiprocessor_clock),
          .persistence = is_on("nvmlDeviceGetPersistenceMode"),
          .mig = mig(gpu),
          .drives_display = is_on("nvmlDeviceGetDisplayActive")};
}

std::optional<bool> Nvml::mig(const Gpu& gpu) const {
  unsigned current = 0;  // The last argument is the mode after the next reset.
  if (!query<unsigned>(gpu, "nvmlDeviceGetMigMode", &current)) return std::nullopt;
  return current != 0;
}

bool Nvml::is_throttled(const Gpu& gpu) const {
  auto reasons = query<unsigned long long>(gpu, "nvmlDeviceGetCurrentClocksEventReasons");
  // Older drivers have only this name, which CUDA 13 deprecates.
  if (!reasons)
    reasons = query<unsigned long long>(gpu, "nvmlDeviceGetCurrentClocksThrottleReasons");
  return (reasons.value_or(0) & slow_down_reasons) != 0;
}

PowerReading Nvml::power_of(const Gpu& gpu) const {
  const auto millijoules = query<unsigned long long>(gpu, "nvmlDeviceGetTotalEnergyConsumption");
  PowerReading reading{.seconds = monotonic_seconds()};
  // An instance would be charged for its neighbours.
  if (millijoules && !mig(gpu).value_or(false))
    reading.joules = static_cast<double>(*millijoules) / 1000;
  reading.clock_mhz = query<unsigned>(gpu, "nvmlDeviceGetClockInfo", multiprocessor_clock);
  reading.is_capped = is_throttled(gpu);
  return reading;
}

std::vector<std::string> Nvml::disturbances_of(const Gpu& gpu) const {
  std::vector<std::string> found;
  if (is_throttled(gpu)) found.emplace_back("throttled");
  if (compute_processes(gpu).value_or(0) > 1) found.emplace_back("shared");
  return found;
}

LinkType Nvml::link_between(const Gpu& from, const Gpu& to) const {
  void* const other = handle_of(to);
  if (other == nullptr) return LinkType::unknown;
  const int over_nvlink = query<int>(from, "nvmlDeviceGetP2PStatus", other, nvlink_capability)
                              .value_or(capability_unknown);
  if (over_nvlink == capable) return LinkType::nvlink;
  const auto distance = query<int>(from, "nvmlDeviceGetTopologyCommonAncestor", other);
  if (over_nvlink == capability_unknown || !distance) return LinkType::unknown;
  if (*distance < through_host_bridge) return LinkType::pcie_switch;
  if (*distance == through_host_bridge) return LinkType::pcie_host_bridge;
  return *distance < across_numa_nodes ? LinkType::pcie_within_numa : LinkType::pcie_across_numa;
}

std::optional<unsigned> Nvml::compute_processes(const Gpu& gpu) const {
  void* const handle = mig(gpu).value_or(false) ? instance_handle_of(gpu) : handle_of(gpu);
  if (handle == nullptr) return std::nullopt;
  if (gpu.mps) return mps_clients(handle);
  unsigned count = 0;  // With no room for the list, the call gives its length.
  const int status =
      call("nvmlDeviceGetComputeRunningProcesses_v3", handle, &count, static_cast<void*>(nullptr));
  return status == success || status == insufficient_size ? std::optional(count) : std::nullopt;
}

// A process may be in either list or in both. The server is there before its first client.
std::optional<unsigned> Nvml::mps_clients(void* handle) const {
  constexpr unsigned most_processes = 256;  // A server takes a few dozen clients.
  std::set<unsigned> ids;
  for (const char* function :
       {"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetMPSComputeRunningProcesses_v3"}) {
    std::vector<ProcessInfo> infos(most_processes);
    unsigned count = most_processes;
    if (call(function, handle, &count, static_cast<void*>(infos.data())) != success)
      return std::nullopt;
    infos.resize(count);
    for (const ProcessInfo& info : infos) ids.insert(info.pid);
  }
  return ids.empty() ? 0 : static_cast<unsigned>(ids.size() - 1);
}

}  // namespace cudacost
