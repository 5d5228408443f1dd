#include "cudacost/row_sum.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "row_sum/plan.hpp"
#include "row_sum/watchdog.hpp"

namespace cudacost {
namespace {

using namespace row_sum_detail;

constexpr Device large_gpu{132, 2048, 50 << 20, 3.35e12};
constexpr Device fast_gpu{132, 2048, 60 << 20, 4.8e12};
constexpr Device small_gpu{14, 1024, 1 << 20, 1.3e11};

int alignment_of(std::int64_t bytes) { return static_cast<int>(std::gcd(bytes, 16)); }

Shape packed_floats(std::int64_t elements, std::int64_t cols) {
  return {elements / cols, cols, 4, true, alignment_of(4 * cols)};
}

TEST(RowSumPlan, FollowsTheWidth) {
  const auto strategy = [](std::int64_t elements, std::int64_t cols) {
    return choose_plan(packed_floats(elements, cols), large_gpu).strategy;
  };
  EXPECT_EQ(strategy(1 << 16, 3), Strategy::threads);
  for (const int cols : {1, 2, 4}) {
    EXPECT_EQ(strategy(1 << 24, cols), Strategy::words);
    EXPECT_EQ(strategy(1 << 28, cols), Strategy::tiles);
  }
  EXPECT_EQ(strategy(1 << 28, 3), Strategy::tiles);
  EXPECT_EQ(strategy(1 << 28, 32), Strategy::tiles);
  EXPECT_EQ(strategy(1 << 20, 32), Strategy::lanes);
  EXPECT_EQ(strategy(1 << 28, 300), Strategy::tiles);
  EXPECT_EQ(strategy(1 << 28, 5000), Strategy::blocks);
}

// Each answer is the faster of the two, as measured on an H200, and the last on an H100.
TEST(RowSumPlan, EvictsTheMatrixFirstOnlyWhereTheSumsAreFew) {
  const auto evicts = [](std::int64_t mebibytes, std::int64_t cols) {
    const Shape shape{(mebibytes << 19) / cols, cols, 2, true, alignment_of(2 * cols)};
    return choose_plan(shape, fast_gpu).evict_first;
  };
  EXPECT_FALSE(evicts(128, 4));
  EXPECT_TRUE(evicts(128, 9));
  EXPECT_FALSE(evicts(512, 9));
  EXPECT_FALSE(evicts(512, 15));
  EXPECT_TRUE(evicts(512, 20));
  EXPECT_FALSE(evicts(1024, 20));
  EXPECT_TRUE(evicts(1024, 31));
  EXPECT_TRUE(choose_plan(packed_floats(1 << 27, 8), large_gpu).evict_first);
}

TEST(RowSumPlan, LoadsAPitchedRowAsOneWordOnlyIfItIsAVector) {
  EXPECT_EQ(choose_plan({1 << 24, 2, 4, false, 8}, large_gpu).strategy, Strategy::threads);
  EXPECT_EQ(choose_plan({1 << 24, 4, 4, false, 16}, large_gpu).strategy, Strategy::words);
}

TEST(RowSumPlan, SharesEachRowOfAboutALineAmongLanesOnAnyMemory) {
  for (int terabytes = 1; terabytes <= 12; ++terabytes) {
    const Device device{148, 2048, 60 << 20, terabytes * 1e12};
    for (const int element_bytes : {2, 4, 8}) {
      for (int bytes = 120; bytes <= 136; bytes += element_bytes) {
        const Shape shape{1 << 22, bytes / element_bytes, element_bytes, true, alignment_of(bytes)};
        EXPECT_GE(choose_plan(shape, device).lanes, 2) << bytes << " B at " << terabytes << " TB/s";
      }
    }
  }
}

TEST(RowSumPlan, FollowsTheDevice) {
  EXPECT_EQ(choose_plan(packed_floats(1 << 20, 32), small_gpu).strategy, Strategy::tiles);
  EXPECT_EQ(choose_plan(packed_floats(1 << 20, 1 << 15), large_gpu).threads, 1024);
  EXPECT_EQ(choose_plan(packed_floats(1 << 20, 1 << 13), large_gpu).threads, 672);
  EXPECT_EQ(choose_plan(packed_floats(1 << 20, 1 << 15), {84, 1536, 6 << 20}).threads, 512);
  EXPECT_EQ(choose_plan(packed_floats(1 << 28, 513), large_gpu).strategy, Strategy::blocks);
  EXPECT_EQ(choose_plan(packed_floats(1 << 28, 513), fast_gpu).strategy, Strategy::tiles);
}

// An H200 falls under 95% of its ceiling with less than about 80 KiB on each multiprocessor.
TEST(RowSumPlan, KeepsFastMemoryBusyAtEveryWidthThatABlockReadsAtOnce) {
  for (std::int64_t cols = 750; cols <= 16'384; ++cols) {
    const Plan plan = choose_plan(packed_floats(1 << 28, cols), fast_gpu);
    const std::int64_t asked = std::min<std::int64_t>(4 * cols, 64L * plan.threads);
    ASSERT_GE(2048 / plan.threads * asked, 80 << 10) << cols << " columns";
  }
}

TEST(RowSumPlan, IsWithinWhatTheKernelsTake) {
  std::mt19937 random(1);
  const auto up_to = [&](double most) {
    return std::llround(std::pow(most, std::uniform_real_distribution<>()(random)));
  };
  const std::array gpus{large_gpu, fast_gpu, small_gpu, Device{148, 2048, 126 << 20, 8e12}};
  for (int trial = 0; trial < 100'000; ++trial) {
    const int bytes = 2 << random() % 3;
    const std::int64_t cols = up_to(5e11);
    const Shape shape{up_to(5e11 / static_cast<double>(cols)), cols, bytes, random() % 2 == 0,
                      std::min(alignment_of(cols * bytes), bytes << random() % 4)};
    const int forced = static_cast<int>(random() % 33) * 32;
    const Plan plan = choose_plan(shape, gpus.at(trial % gpus.size()), forced);
    SCOPED_TRACE(trial);

    ASSERT_TRUE(plan.threads >= 32 && plan.threads <= 1024 && plan.threads % 32 == 0);
    ASSERT_TRUE(forced == 0 || plan.threads == forced);
    if (plan.strategy == Strategy::threads) {
      ASSERT_LE(cols, thread_cols);
    } else if (plan.strategy == Strategy::words) {
      ASSERT_TRUE(plan.word_bytes == 4 || plan.word_bytes == 8 || plan.word_bytes == 16);
      ASSERT_TRUE(cols * bytes == plan.word_bytes && shape.alignment == plan.word_bytes);
      ASSERT_EQ(plan.rows_per_block * plan.word_bytes, plan.threads * thread_word_bytes);
    } else if (plan.strategy == Strategy::tiles) {
      ASSERT_TRUE(shape.packed);
      ASSERT_GE(plan.rows_per_block, 1);
      ASSERT_LT(plan.rows_per_block * cols * bytes, 47 << 10);
      ASSERT_EQ(32 % plan.lanes, 0);
    } else if (plan.strategy == Strategy::lanes) {
      ASSERT_EQ(plan.rows_per_block * plan.lanes, plan.threads);
      ASSERT_EQ(32 % plan.lanes, 0);
    } else {
      ASSERT_GE(plan.parts * plan.cols_per_part, cols);
      ASSERT_LT((plan.parts - 1) * plan.cols_per_part, cols);
      ASSERT_LT(plan.cols_per_part, std::int64_t{1} << 31);
    }
    // The workspace is sized before the pointer and the pitch are known.
    ASSERT_EQ(plan.parts, choose_plan({shape.rows, cols, bytes}, large_gpu).parts);
  }
}

TEST(RowSum, RefusesBadArgumentsBeforeAnyCudaCall) {
  std::array<float, 8> memory{};
  float* const data = memory.data();
  auto* const odd = reinterpret_cast<float*>(reinterpret_cast<char*>(data) + 1);
  const auto sum = [](const Matrix<float>& matrix, float* sums) {
    return row_sum(matrix, sums, nullptr, 0, nullptr);
  };
  for (const Matrix<float>& matrix : std::vector<Matrix<float>>{{data, -1, 2},
                                                                {data, 2, -1},
                                                                {nullptr, 2, 2},
                                                                {odd, 2, 2},
                                                                {data, 2, 2, 4},
                                                                {data, 2, 2, 9},
                                                                {data, 2, 2, -8},
                                                                {data, INT64_MAX, INT64_MAX},
                                                                {data, INT64_MAX, 1}}) {
    EXPECT_EQ(sum(matrix, data), cudaErrorInvalidValue);
  }
  EXPECT_EQ(sum({data, 2, 2}, nullptr), cudaErrorInvalidValue);
  EXPECT_EQ(sum({data, 2, 2}, odd), cudaErrorInvalidValue);
  EXPECT_EQ(sum({nullptr, 0, 2}, nullptr), cudaSuccess);
  EXPECT_EQ(row_sum_workspace_bytes(Matrix<float>{data, 2, 2}, nullptr), cudaErrorInvalidValue);
}

TEST(Watchdog, SkipsWhatWouldRunPastASecondWithoutRunningAnythingAsLong) {
  for (const double whole : {0.01, 0.99, 1.01, 3.0, 5000.0}) {
    double longest = 0;
    const auto seconds_for = [&](std::int64_t rows, std::int64_t cols) {
      longest = whole * static_cast<double>(rows * cols) / (300 * 7000);
      return longest;
    };
    if (whole < 1) {
      EXPECT_NO_THROW(require_short_launch(300, 7000, seconds_for));
    } else {
      EXPECT_THROW(require_short_launch(300, 7000, seconds_for), Skip);
    }
    EXPECT_LE(longest, 1);
  }
}

}  // namespace
}  // namespace cudacost
