// What the driver's management library knows and CUDA does not. It is optional, and only read.
#pragma once

#include <optional>
#include <string>

#include "../machine.hpp"
#include "shared_library.hpp"

namespace cudacost {

struct GpuSettings {
  std::optional<unsigned> power_limit_watts;
  // The most that this GPU and this slot can do together. The current link idles lower.
  std::optional<unsigned> pcie_generation;
  std::optional<unsigned> pcie_width;
  // What applications are set to run at, which an administrator may have lowered.
  std::optional<unsigned> application_clock_mhz;
  std::optional<bool> persistence;
  std::optional<bool> mig;
  std::optional<bool> drives_display;
};

struct PowerReading {
  double seconds = 0;              // By the host's clock.
  std::optional<double> joules{};  // Since the driver started.
  std::optional<double> clock_mhz{};
  bool is_capped = false;  // Power or heat holds the clock down.
};

// Keeps the GPUs awake while it lives. Each answer is empty where NVML does not give it.
class Nvml {
 public:
  Nvml();
  ~Nvml();
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;

  bool is_available() const { return initialised_; }
  std::optional<std::string> driver_version() const;
  GpuSettings settings_of(const Gpu& gpu) const;
  // At this moment, while this process has a context on it: "throttled" or "shared".
  std::vector<std::string> disturbances_of(const Gpu& gpu) const;
  PowerReading power_of(const Gpu& gpu) const;
  // This one included, if it holds a context. Under MIG, those of the instance alone.
  // The server of MPS is left out.
  std::optional<unsigned> compute_processes(const Gpu& gpu) const;

  LinkType link_between(const Gpu& from, const Gpu& to) const;

 private:
  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const;
  bool is_throttled(const Gpu& gpu) const;
  std::optional<bool> mig(const Gpu& gpu) const;
  void* handle_of(const Gpu& gpu) const;
  void* instance_handle_of(const Gpu& gpu) const;
  std::optional<unsigned> mps_clients(void* handle) const;
  template <class Value, class... Arguments>
  std::optional<Value> query(const Gpu& gpu, const char* function, Arguments... arguments) const;

  SharedLibrary library_{"libnvidia-ml.so.1"};
  bool initialised_;
};

}  // namespace cudacost
