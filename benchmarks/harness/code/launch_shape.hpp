// What the GPU's record of a kernel says about its launch.
#pragma once

#include <array>
#include <cstdint>

namespace cudacost {

struct LaunchShape {
  std::array<int, 3> grid{};
  std::array<int, 3> block{};
  int registers = 0;
  int static_shared_bytes = 0;
  int dynamic_shared_bytes = 0;

  std::int64_t blocks() const { return std::int64_t{grid[0]} * grid[1] * grid[2]; }
  int threads() const { return block[0] * block[1] * block[2]; }
  auto operator<=>(const LaunchShape&) const = default;
};

}  // namespace cudacost
