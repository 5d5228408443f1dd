#pragma once

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <memory>
#include <span>
#include <system_error>

#include "child_process.hpp"

namespace cudacost {

template <class Plain>
struct Forked {
  std::vector<Plain> values;
  bool crashed = false;  // The values are then as far as it got.
};

// Values that a process and its later forks all see, until they are unmapped.
template <class Plain>
std::span<Plain> shared_with_forks(std::size_t count) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  void* const shared = mmap(nullptr, count * sizeof(Plain), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  const std::span values(static_cast<Plain*>(shared), count);
  std::ranges::uninitialized_value_construct(values);
  return values;
}

// Has a forked child fill in `count` values, so that what it initialises never enters this process.
template <class Plain, class Fill>
Forked<Plain> filled_by_child(std::size_t count, Fill fill) {
  const std::span values = shared_with_forks<Plain>(count);
  const pid_t child = fork_dependent();
  if (child == 0) {
    fill(values);
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  Forked<Plain> forked{{values.begin(), values.end()}, status != 0};
  munmap(values.data(), values.size_bytes());
  return forked;
}

}  // namespace cudacost
