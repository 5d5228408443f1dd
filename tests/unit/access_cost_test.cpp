// The patches' own counting, on a warp made of threads.
#include "harness/patching/access_cost.hpp"

#include <gtest/gtest.h>

#include <barrier>
#include <bit>
#include <fstream>
#include <numeric>
#include <thread>

#include "../gpu/access_patterns.hpp"

namespace cudacost::test {
namespace {

struct Exchange {
  std::barrier<> barrier;
  std::array<std::uint64_t, 32> values{};
};

struct ThreadWarp {
  unsigned active;
  unsigned lane;
  Exchange* exchange;

  unsigned match(std::uint64_t key) const { return lanes_with(key, key); }
  unsigned ballot(bool vote) const { return lanes_with(vote ? 1 : 0, 1); }

  unsigned lanes_with(std::uint64_t own, std::uint64_t wanted) const {
    exchange->values.at(lane) = own;
    exchange->barrier.arrive_and_wait();
    unsigned found = 0;
    for (unsigned other = 0; other < 32; ++other)
      found |= (exchange->values.at(other) == wanted ? 1U : 0U) << other;
    exchange->barrier.arrive_and_wait();
    return found & active;
  }
};

struct Costs {
  AccessCost global;
  AccessCost shared_load;
  AccessCost shared_store;
};

Costs costs_of(const AccessPattern& pattern, unsigned size) {
  unsigned active = 0;
  for (unsigned lane = 0; lane < 32; ++lane) active |= (pattern.at(lane) >= 0 ? 1U : 0U) << lane;
  Exchange exchange{std::barrier(lanes_in(active))};
  std::array<Costs, 32> costs{};
  {
    std::vector<std::jthread> lanes;
    for (unsigned lane = 0; lane < 32; ++lane) {
      if (pattern.at(lane) < 0) continue;
      lanes.emplace_back([&, lane] {
        const ThreadWarp warp{active, lane, &exchange};
        const unsigned address = pattern.at(lane) * size;
        const auto shared = [&](bool is_load) {
          return shared_passes_of(warp, address, size, is_load);
        };
        costs.at(lane) = {sectors_of(warp, address, size), shared(true), shared(false)};
      });
    }
  }
  return costs.at(std::countr_zero(active));
}

AccessPattern strided(int stride, int first = 0) {
  AccessPattern pattern{};
  for (int lane = 0; lane < 32; ++lane) pattern.at(lane) = first + lane * stride;
  return pattern;
}

TEST(AccessCost, AStrideCostsWhatTheProgrammingGuideSays) {
  for (const unsigned size : {4U, 8U, 16U}) {
    for (const unsigned stride : {1U, 2U, 3U, 8U, 32U, 33U}) {
      const Costs costs = costs_of(strided(static_cast<int>(stride)), size);
      EXPECT_EQ(costs.global.ideal, size);
      EXPECT_EQ(costs.global.actual, std::min(stride * size, 32U)) << size << " " << stride;
      EXPECT_EQ(costs.shared_load.ideal, size / 4);
      EXPECT_EQ(costs.shared_load.actual, size / 4 * std::gcd(stride, 128 / size));
    }
  }
  EXPECT_EQ(costs_of(strided(1, 1), 4).global.actual, 5);
  EXPECT_EQ(costs_of(strided(32), 4).global.extra_lines, 31);
}

TEST(AccessCost, IsWhatTheHardwareCounted) {
  std::ifstream counts(CUDACOST_ACCESS_COUNTS);
  int lines = 0;
  for (unsigned size, number, sectors, load, store;
       counts >> size >> number >> sectors >> load >> store; ++lines) {
    const Costs costs = costs_of(access_patterns().at(number), size);
    EXPECT_EQ(std::tuple(costs.global.actual, costs.shared_load.actual, costs.shared_store.actual),
              std::tuple(sectors, load, store))
        << size << " bytes, pattern " << number;
  }
  EXPECT_EQ(lines, 3 * access_patterns().size());
}

TEST(AccessCost, BytesOfOneWordDoNotConflict) {
  EXPECT_EQ(costs_of(strided(1), 1).shared_store.actual, 1);
  EXPECT_EQ(costs_of(strided(64), 2).shared_store.actual, 32);
  EXPECT_EQ(costs_of(strided(0), 4).shared_load.actual, 1);
}

}  // namespace
}  // namespace cudacost::test
