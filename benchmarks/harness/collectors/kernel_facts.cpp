// Each kernel's resources, launch and machine code, as one word of the label.
#include <cuda_occupancy.h>

#include <algorithm>
#include <set>

#include "../code/facts.hpp"
#include "../system/text.hpp"
#include "../timing/cupti.hpp"
#include "collectors.hpp"

namespace cudacost {
namespace {

constexpr std::size_t most_listed = 32;

struct NamedKernel {
  std::size_t launches = 0;
  std::uint64_t ns = 0;
  const Activity* largest = nullptr;
  std::map<std::string, std::size_t> variants;  // How often it was launched with each set of facts.
};

auto size_of(const Activity& launch) {
  return std::pair(launch.shape.blocks() * launch.shape.threads(), launch.shape);
}

// NAME:LAUNCHES:FACTS:VARIANTS. The last is a hash of all its launches, if they differ.
std::string entry_of(const std::string& name, const NamedKernel& kernel, const std::string& facts) {
  std::uint64_t hash = 0;
  for (const auto& [text, count] : kernel.variants) hash = hash_of(text, hash + count);
  return percent_encoded(printable(name)) + ":" + std::to_string(kernel.launches) + ":" + facts +
         ":" + (kernel.variants.size() > 1 ? hash_text(hash) : "");
}

}  // namespace

std::string kernel_facts_of(const UntimedPass& pass) {
  pass.prepare();
  take_activities();
  const CodeIndex index = code_launched_by([&] { pass.queue(), pass.wait(); });
  const std::vector<Activity> activities = take_activities();

  std::map<int, cudaOccDeviceProp> limits;
  const auto facts_of = [&](const Activity& launch) {
    if (!limits.contains(launch.device)) limits[launch.device] = limits_of(launch.device);
    return facts_text(launch.shape, index.find(launch.symbol, launch.shape.registers),
                      limits[launch.device]);
  };
  std::map<std::string, NamedKernel> kernels;
  std::size_t launches = 0;
  for (const Activity& launch : activities) {
    if (launch.shape.blocks() == 0) continue;
    NamedKernel& kernel = kernels[launch.name];
    ++launches, ++kernel.launches, ++kernel.variants[facts_of(launch)];
    kernel.ns += launch.end_ns - launch.start_ns;
    if (kernel.largest == nullptr || size_of(launch) > size_of(*kernel.largest))
      kernel.largest = &launch;
  }

  std::multimap<std::uint64_t, std::string, std::greater<>> by_time;
  std::uint64_t hash = 0;
  for (const auto& [name, kernel] : kernels) {
    const std::string entry = entry_of(name, kernel, facts_of(*kernel.largest));
    hash = hash_of(entry, hash);
    by_time.emplace(kernel.ns, entry);
  }
  std::vector<std::string> entries;
  for (const auto& [ns, entry] : by_time) entries.push_back(entry);
  if (entries.size() > most_listed) {
    entries.resize(most_listed);
    entries.push_back("*:" + std::to_string(launches) + ":" + hash_text(hash));
  }
  return join(entries, ",");
}

void record_kernel_facts(const UntimedPass& pass, Bench& bench) {
  // Under the device timer they come from where the streams are watched.
  if (bench.timer() == Timer::kernel) bench.launched(kernel_facts_of(pass));
}

std::string kernel_facts_by_recording(const UntimedPass& pass) {
  try {
    start_recording();
    const AtScopeEnd stops(stop_recording);
    return kernel_facts_of(pass);
  } catch (const Skip&) {
    return "";  // The device timer does not need the records.
  }
}

}  // namespace cudacost
