#include "conditions.hpp"

#include <algorithm>

#include "system/linux.hpp"

namespace cudacost {

bool Conditions::is_shared(int at) const {
  return std::ranges::count(disturbances_of(at), "shared") > 0;
}

bool Conditions::is_throttled(int at) const {
  return std::ranges::count(disturbances_of(at), "throttled") > 0;
}

void Conditions::watch_with(const Nvml& nvml) {
  disturbances_of = [this, &nvml](int at) { return nvml.disturbances_of(machine.gpus.at(at)); };
  power_of = [this, &nvml](int at) { return nvml.power_of(machine.gpus.at(at)); };
  identity_of = [this, &nvml](int at) {
    const Gpu& gpu = machine.gpus.at(at);
    const GpuSettings settings = nvml.settings_of(gpu);
    std::string identity(gpu.uuid.begin(), gpu.uuid.end());
    for (const std::int64_t number :
         {std::int64_t{machine.driver_cuda_version}, std::int64_t{gpu.multiprocessors},
          std::int64_t{gpu.ecc}, std::int64_t{settings.power_limit_watts.value_or(0)},
          std::int64_t{settings.application_clock_mhz.value_or(0)}}) {
      identity += " " + std::to_string(number);
    }
    return identity + " " + nvml.driver_version().value_or("") + " " CUDACOST_VERSION;
  };
  ceilings = std::make_shared<KnownRates>(cache_folder());
}

}  // namespace cudacost
