// What is asked of Linux directly. The fake runtime stands in for it.
#pragma once

#include <bitset>
#include <filesystem>
#include <optional>

namespace cudacost {

// The folder that holds proc/ and sys/.
std::filesystem::path system_root();

// The user's, for what cudacost can measure again. Empty if there is none.
std::filesystem::path cache_folder();

// A steady clock, for the host's time where it is held against the GPU's.
double host_clock_seconds();

// How many cores this thread may run on.
int allowed_cores();

// Which NUMA nodes get the pages that this thread touches first.
struct MemoryPolicy {
  int mode = 0;  // As in linux/mempolicy.h.
  std::bitset<1024> nodes{};
};

// Both fail where they are forbidden, as in Docker by default.
std::optional<MemoryPolicy> memory_policy();
bool set_memory_policy(const MemoryPolicy& policy);

// The node of a page that has been touched, or -1.
int node_at(const void* address);

}  // namespace cudacost
