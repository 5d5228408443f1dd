#include "harness/timing/record_clock.hpp"

#include <gtest/gtest.h>

#include <array>

namespace cudacost {
namespace {

// Two kernels at either end of 30 ms, on a clock with so many ticks to the nanosecond.
bool outruns_host(double ticks) {
  RecordClock clock;
  for (const double start_ns : {1e15, 1e15 + 29.99e6}) {
    clock.add(std::array{Activity{.name = "work",
                                  .start_ns = static_cast<std::uint64_t>(start_ns * ticks),
                                  .end_ns = static_cast<std::uint64_t>((start_ns + 1e4) * ticks)}});
  }
  return clock.outruns(30e-3);
}

TEST(RecordClock, CyclesAreToldFromNanoseconds) {
  EXPECT_FALSE(RecordClock().outruns(0));
  EXPECT_FALSE(outruns_host(1));
  EXPECT_FALSE(outruns_host(1.01));
  EXPECT_TRUE(outruns_host(1.2));
  EXPECT_TRUE(outruns_host(2.1));
}

}  // namespace
}  // namespace cudacost
