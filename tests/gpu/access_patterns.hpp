// Which element each lane of a warp accesses, or -1 for none. The same on every machine.
#pragma once

#include <array>
#include <random>
#include <vector>

namespace cudacost::test {

using AccessPattern = std::array<int, 32>;

inline std::vector<AccessPattern> access_patterns() {
  std::vector<AccessPattern> patterns;
  const auto add = [&](auto element_of) {
    AccessPattern& pattern = patterns.emplace_back();
    for (int lane = 0; lane < 32; ++lane) pattern.at(lane) = element_of(lane);
  };
  for (const int stride : {0, 1, 2, 3, 32}) add([&](int lane) { return lane * stride; });
  add([](int lane) { return lane + 1; });
  add([](int lane) { return lane % 16 * 2 + lane / 16; });
  // Lanes that share an element.
  add([](int lane) { return lane / 2; });
  add([](int lane) { return lane / 4 * 2 + lane % 2; });
  add([](int lane) { return lane < 16 ? lane / 2 : lane / 4 * 2 + lane % 2; });
  add([](int lane) { return lane % 8; });
  add([](int lane) { return lane / 8; });
  add([](int lane) { return lane / 2 * 2; });
  add([](int lane) { return lane / 2 * 16; });
  add([](int lane) { return lane % 2 * 32; });
  add([](int lane) { return lane % 4 * 16; });
  // Partly empty warps.
  for (const int active : {1, 8, 16}) add([&](int lane) { return lane < active ? lane : -1; });
  add([](int lane) { return lane % 2 == 0 ? lane / 2 : -1; });
  add([](int lane) { return lane % 8 == 0 ? lane / 8 : -1; });
  add([](int lane) { return lane < 8 ? lane * 16 : -1; });
  add([](int lane) { return lane < 16 ? lane / 2 * 16 : -1; });
  add([](int lane) { return lane < 3 ? lane * 16 : -1; });

  std::mt19937 random(1);
  const auto below = [&](int count) { return static_cast<int>(random() % count); };
  for (const int count : {32, 512}) add([&](int /*lane*/) { return below(count); });
  for (int each = 0; each < 2; ++each)
    add([&](int /*lane*/) { return std::max(below(128) - 64, -1); });
  for (const int twin : {1, 2}) {
    add([&](int lane) { return (lane & twin) != 0 ? patterns.back().at(lane - twin) : below(64); });
  }
  return patterns;
}

}  // namespace cudacost::test
