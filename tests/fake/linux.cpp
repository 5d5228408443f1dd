// Linux.
#include "harness/system/linux.hpp"

#include <linux/mempolicy.h>

#include "state.hpp"

namespace cudacost {

using fake::state;

std::filesystem::path system_root() { return state().config.host.root; }

std::filesystem::path cache_folder() { return state().config.host.cache; }

double host_clock_seconds() { return state().host_time; }

int allowed_cores() { return state().config.host.cores; }

std::optional<MemoryPolicy> memory_policy() {
  const fake::Host& host = state().config.host;
  if (!host.allows_memory_policy) return std::nullopt;
  const MemoryPolicy inherited =
      host.bound_node ? MemoryPolicy{MPOL_BIND, 1ULL << *host.bound_node} : MemoryPolicy{};
  return state().memory_policy.value_or(inherited);
}

bool set_memory_policy(const MemoryPolicy& policy) {
  if (state().config.host.allows_memory_policy) state().memory_policy = policy;
  return state().config.host.allows_memory_policy;
}

int fake::node_for_new_pages() {
  return memory_policy().value_or(MemoryPolicy{}).nodes.test(1) ? 1 : 0;
}

int node_at(const void* address) {
  const fake::Allocation* const allocation = fake::allocation_at(address);
  return allocation != nullptr ? allocation->node : -1;
}

}  // namespace cudacost
