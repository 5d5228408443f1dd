#include "run_context.hpp"

#include <cuda_runtime_api.h>

#include <cstdlib>

#include "../run.hpp"
#include "../system/host.hpp"
#include "../system/numa.hpp"
#include "../system/nvml.hpp"
#include "../system/text.hpp"

namespace cudacost {
namespace {

constexpr const char* result_format = "1";
constexpr const char* unknown = "unknown";

std::string text_of(std::optional<unsigned> number) {
  return number ? std::to_string(*number) : unknown;
}

std::string on_or_off(std::optional<bool> setting) {
  if (!setting) return unknown;
  return *setting ? "on" : "off";
}

std::string compute_mode_text(int mode) {
  if (mode == cudaComputeModeDefault) return "default";
  return mode == cudaComputeModeProhibited ? "prohibited" : "exclusive";
}

void add_build(RunContext& context, const Options& options) {
  const BuildStamp stamp = build_stamp();
  context.entries.insert({
      {"cudacost_format", result_format},
      {"cudacost_version", CUDACOST_VERSION},
      {"cudacost_suite", name_of(options.tier)},
      {"cudacost_build_type", stamp.build_type},
      {"git_commit", stamp.commit},
      {"git_commit_date", stamp.commit_date},
      {"git_dirty", stamp.dirty},
      {"cuda_runtime_version", cuda_version_text(CUDART_VERSION)},
  });
#ifndef __OPTIMIZE__
  context.warnings.emplace_back("This is a debug build, so host-timed figures are too high.");
#endif
  if (options.dry_run)
    context.warnings.emplace_back("This is a dry run, with one sample for each case.");
}

void add_host(RunContext& context) {
  context.entries.insert({{"cpu_name", cpu_name()},
                          {"machine_id", machine_id()},
                          {"cpu_usable_cores", std::to_string(usable_cores())}});
  const auto limit = memory_limit();
  context.entries["host_memory_limit_bytes"] = limit ? std::to_string(limit->bytes) : "none";
}

void add_variables(RunContext& context) {
  const std::vector<std::string> listed = split(CUDACOST_VARIABLES, ',');
  for (const std::string& name : listed) {
    if (const char* const value = std::getenv(name.c_str()))
      context.entries["env_" + name] = without_folders(value);
  }
  context.entries["cudacost_variables"] = join(listed, " | ");
}

void add_gpu(RunContext& context, const Gpu& gpu, const Nvml& nvml, bool has_context) {
  const std::optional<int> node = numa_node_of(gpu.pci_address.data());
  const GpuSettings settings = nvml.settings_of(gpu);
  const bool is_placed = is_node_undecided() && PreferNode(node).holds();
  context.entries.insert({
      {"gpu_name", gpu.name.data()},
      {"gpu_id", fingerprint({gpu.uuid.data(), gpu.uuid.size()})},
      {"gpu_compute_capability",
       std::to_string(gpu.compute_major) + "." + std::to_string(gpu.compute_minor)},
      {"gpu_memory_bytes", std::to_string(gpu.memory_bytes)},
      {"gpu_multiprocessors", std::to_string(gpu.multiprocessors)},
      {"gpu_l2_bytes", std::to_string(gpu.l2_bytes)},
      {"gpu_shared_memory_bytes", std::to_string(gpu.shared_bytes)},
      {"gpu_clock_mhz", std::to_string(gpu.clock_khz / 1000)},
      {"gpu_application_clock_mhz", text_of(settings.application_clock_mhz)},
      {"gpu_memory_clock_mhz", std::to_string(gpu.memory_clock_khz / 1000)},
      {"gpu_peak_bytes_per_second", std::to_string(gpu.peak_bytes_per_second())},
      {"gpu_power_limit_watts", text_of(settings.power_limit_watts)},
      {"gpu_ecc", on_or_off(gpu.ecc)},
      {"gpu_mig", on_or_off(settings.mig)},
      {"gpu_mps", on_or_off(gpu.mps)},
      {"gpu_persistence", on_or_off(settings.persistence)},
      {"gpu_compute_mode", compute_mode_text(gpu.compute_mode)},
      {"gpu_pci_address", gpu.pci_address.data()},
      {"gpu_pcie_generation", text_of(settings.pcie_generation)},
      {"gpu_pcie_width", text_of(settings.pcie_width)},
      {"gpu_numa_node", text_of(node)},
      {"host_pinned_placement", is_placed ? "gpu_node" : "inherited"},
  });
  const std::optional<unsigned> others = nvml.compute_processes(gpu);
  context.gpu_is_shared = others.value_or(0) > (has_context ? 1 : 0);
  if (context.gpu_is_shared)
    context.warnings.emplace_back("Another compute process is using the GPU.");
  if (!nvml.is_available()) {
    context.notes.emplace_back(
        "NVML is unavailable, so other processes and throttling go unnoticed.");
  } else if (!others) {
    context.notes.emplace_back("NVML does not list this GPU's processes, so others go unnoticed.");
  }
  if (gpu.mps)
    context.notes.emplace_back("MPS is on, so a context is made by connecting to its server.");
  context.drives_display = gpu.watchdog || settings.drives_display.value_or(false);
  if (context.drives_display) context.notes.emplace_back("The GPU drives a display.");
}

// Cases name other GPUs by index, which means nothing outside this process.
void add_visible_gpus(RunContext& context, const Machine& machine) {
  std::vector<std::string> names;
  std::vector<std::string> addresses;
  for (const Gpu& gpu : machine.gpus) {
    names.emplace_back(gpu.name.data());
    addresses.emplace_back(gpu.pci_address.data());
  }
  context.entries.insert(
      {{"gpu_names", join(names, " | ")}, {"gpu_pci_addresses", join(addresses, " | ")}});
}

}  // namespace

RunContext gather_context(const Machine& machine, const Options& options, bool has_context) {
  RunContext context;
  add_build(context, options);
  add_host(context);
  add_variables(context);
  const Nvml nvml;
  context.entries.insert({
      {"gpu_count", std::to_string(machine.gpus.size())},
      {"driver_version",
       nvml.driver_version().value_or(machine.driver_cuda_version == 0 ? "none" : unknown)},
      {"driver_cuda_version",
       machine.driver_cuda_version == 0 ? "none" : cuda_version_text(machine.driver_cuda_version)},
  });
  if (!machine.gpus.empty()) add_visible_gpus(context, machine);
  if (machine.obstacle.empty()) {
    context.entries["gpu_index"] = std::to_string(options.device);
    add_gpu(context, machine.gpus.at(options.device), nvml, has_context);
  } else {
    context.entries.insert(
        {{"gpu_name", "none"}, {"gpu_compute_capability", "none"}, {"gpu_memory_bytes", "0"}});
  }
  if (!context.warnings.empty())
    context.entries["cudacost_warnings"] = join(context.warnings, " | ");
  if (!context.notes.empty()) context.entries["cudacost_notes"] = join(context.notes, " | ");
  for (auto& [key, value] : context.entries) value = printable(value);
  return context;
}

}  // namespace cudacost
