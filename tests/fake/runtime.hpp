// What a test sees of the fake CUDA runtime: the machine that it plays, and what was left on it.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace cudacost::fake {

// Every GPU's. f64 has half of the first, and each doubling of a type's width halves the second.
constexpr double fma_flops_per_second = 4e12;
constexpr double fp8_flops_per_second = 64e12;

// With MPS, NVML's list of compute processes has the server, and may have its clients too.
enum class Mps { off, clients_apart, clients_in_both_lists };

struct Device {
  std::string name = "Fake GPU";
  std::size_t memory_bytes = std::size_t{1} << 30;
  int compute_major = 9;
  double host_bytes_per_second = 25e9;
  double peer_bytes_per_second = 200e9;  // For copies that leave this GPU or stay on it.
  bool has_kernel_image = true;
  bool watchdog = false;
  bool busy = false;                     // In exclusive mode, and another process has it.
  std::optional<int> instance_of{};      // A second MIG instance of that device's GPU.
  unsigned long long clock_reasons = 0;  // NVML's bits for what holds its clocks down.
  std::optional<int> own_numa_node{};
  bool exclusive = false;  // In exclusive mode, and free.
  bool integrated = false;
  bool concurrent_managed_access = true;
  bool mig = false;
  Mps mps = Mps::off;
  double read_bytes_per_second = 2e12;
  unsigned other_processes = 0;  // Under MIG, on this instance.
};

// Counts start at 1, and leave out child processes, such as the one that surveys the machine.
struct Faults {
  std::optional<int> failing_allocation{};      // Device and pinned ones count alike.
  std::optional<int> overlapping_allocation{};  // Lies 256 bytes into the one before it.
  std::optional<int> fatal_copy{};              // Leaves a sticky error when it runs.
  std::optional<std::size_t> corrupt_offset{};  // In every copy that is long enough.
  bool corrupts_only_peer_copies = false;       // Those that go straight from one GPU to another.
};

using Links = std::set<std::pair<int, int>>;  // {a, b} lets a reach b, but not b reach a.

// What joins two GPUs. The PCIe ones are what nvidia-smi topo calls PIX, PXB, PHB, NODE and SYS.
enum class Wire {
  nvlink,
  one_switch,
  several_switches,
  host_bridge,
  numa_node,
  system,
  undetermined
};

struct Host {
  std::string root = "/nonexistent";  // Holds the files of proc/ and sys/ that a test writes.
  std::string cache{};                // A fake's ceilings must never reach the user's own.
  int cores = 256;
  bool allows_memory_policy = true;
  std::optional<int> bound_node{};  // As numactl --membind leaves it.
};

struct Config {
  std::vector<Device> gpus{};
  Links peer_links{};
  int driver_version = CUDART_VERSION;  // 0 for no driver.
  Faults faults{};
  std::map<std::pair<int, int>, Wire> wires{};  // With none, there is no NVML,
  bool has_nvml = false;                        // unless this is set.
  std::map<std::pair<int, int>, int> ranks{};   // CUDA's performance ranks, where they are not 0.
  std::set<std::string> missing_from_nvml{};
  std::size_t most_peers =
      8;  // For each GPU, as without NVSwitch. Other processes use them up too.
  bool lacks_fabric_manager = false;
  bool has_cupti = true;
  bool has_cublas_lt = false;
  double additions_per_cycle = 5;  // About half of that on a core that is shared.
  Host host{};
};

// Equal GPUs that can all reach each other.
Config machine_with(int gpu_count);

// Forgets everything that the runtime held.
void reset(Config config);

struct Leaks {
  std::size_t device_allocations = 0;
  std::size_t pinned_allocations = 0;
  std::size_t streams = 0;
  std::size_t events = 0;
  std::size_t peer_links = 0;

  bool operator==(const Leaks&) const = default;
};

std::ostream& operator<<(std::ostream& out, const Leaks& leaks);

struct Ledger {
  Leaks leaks{};
  int allocations = 0;  // Attempts, as Faults counts them.
  // Work that nothing orders after earlier work on the same memory. Data alone can hide it, as when
  // a staging buffer still holds the previous sample's bytes.
  int races = 0;
  std::size_t peer_bytes = 0;                   // Copied straight from one GPU to another.
  std::array<std::size_t, 8> uploaded_bytes{};  // From pinned memory, for each GPU.
  std::array<std::array<bool, 2>, 8> uploaded_from_node{};  // Likewise, by its NUMA node.
};

Ledger ledger();

// Whether CUPTI has been attached to this process.
bool has_met_cupti();

// The devices on which this process has a context.
std::set<int> contexts();

}  // namespace cudacost::fake
