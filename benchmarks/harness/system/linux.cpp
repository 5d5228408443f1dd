#include "linux.hpp"

#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

#include "../clock.hpp"

namespace cudacost {

std::filesystem::path system_root() { return "/"; }

std::filesystem::path cache_folder() {
  const auto folder_in = [](const char* variable) {
    const char* const value = std::getenv(variable);
    return std::filesystem::path(value != nullptr ? value : "");
  };
  if (const auto cache = folder_in("XDG_CACHE_HOME"); !cache.empty()) return cache / "cudacost";
  const auto home = folder_in("HOME");
  return home.empty() ? home : home / ".cache/cudacost";
}

double host_clock_seconds() { return monotonic_seconds(); }

int allowed_cores() {
  cpu_set_t allowed;
  // It fails on a machine with more cores than the set has room for.
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0
             ? CPU_COUNT(&allowed)
             : static_cast<int>(std::thread::hardware_concurrency());
}

// These are the system calls under libnuma, which is not installed everywhere. A bitset is laid out
// as their masks are, and they count one bit more than they use.
std::optional<MemoryPolicy> memory_policy() {
  MemoryPolicy policy;
  if (syscall(SYS_get_mempolicy, &policy.mode, &policy.nodes, policy.nodes.size() + 1, nullptr,
              0) != 0)
    return std::nullopt;
  return policy;
}

bool set_memory_policy(const MemoryPolicy& policy) {
  return syscall(SYS_set_mempolicy, policy.mode, &policy.nodes, policy.nodes.size() + 1) == 0;
}

int node_at(const void* address) {
  int node = -1;
  syscall(SYS_get_mempolicy, &node, nullptr, 0, address, MPOL_F_NODE | MPOL_F_ADDR);
  return node;
}

}  // namespace cudacost
