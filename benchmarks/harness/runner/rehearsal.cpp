#include <fcntl.h>

#include "../system/forked.hpp"
#include "../timing/cupti.hpp"
#include "executor.hpp"

namespace cudacost {
namespace {

struct Finding {
  bool was_watched = false;
  bool left_gpu = false;
  std::array<char, 512> fault{};
  std::array<char, 16384> kernel_facts{};  // They list a few dozen kernels at most.
};

// What a case prints belongs to its real run.
void fall_silent() {
  const int nowhere = open("/dev/null", O_WRONLY);
  if (nowhere < 0) return;
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
}

Finding rehearse_one(const Instance& instance, const Conditions& conditions) noexcept {
  Finding finding;
  try {
    Bench bench(conditions, instance.timer, instance.params);
    check(cudaSetDevice(bench.device()));
    cudaGetLastError();
    if (attach_cupti().empty()) instance.definition->body(bench);
  } catch (const Watched& watched) {
    finding = {.was_watched = true, .left_gpu = watched.left_gpu};
    watched.fault.copy(finding.fault.data(), finding.fault.size() - 1);
    watched.kernel_facts.copy(finding.kernel_facts.data(), finding.kernel_facts.size() - 1);
  } catch (...) {
    return {};  // The real run meets the same problem, and reports it.
  }
  return finding;
}

}  // namespace

void Executor::rehearse(const std::vector<const Instance*>& instances, bool trusts_streams) {
  Conditions conditions = *conditions_;
  if (instances.empty() || !conditions.machine.obstacle.empty()) return;
  conditions.instead_of_timing = [trusts_streams](const UntimedPass& pass, const Bench& /*bench*/) {
    if (!trusts_streams) throw watch(pass);
    pass.prepare(), pass.queue(), pass.wait();
    throw Watched{.fault = "", .kernel_facts = kernel_facts_by_recording(pass)};
  };
  const auto found = filled_by_child<Finding>(instances.size(), [&](std::span<Finding> findings) {
    fall_silent();
    for (std::size_t at = 0; at < instances.size(); ++at)
      findings[at] = rehearse_one(*instances[at], conditions);
  });
  for (std::size_t at = 0; at < instances.size(); ++at) {
    const Finding& finding = found.values[at];
    if (finding.was_watched) {
      rehearsals_[instances[at]->name] = {.fault = finding.fault.data(),
                                          .left_gpu = finding.left_gpu,
                                          .kernel_facts = finding.kernel_facts.data()};
    } else if (!trusts_streams) {
      rehearsals_[instances[at]->name] = std::nullopt;
    }
  }
}

}  // namespace cudacost
