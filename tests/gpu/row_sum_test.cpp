#include "cudacost/row_sum.hpp"

#include <cmath>
#include <future>
#include <limits>
#include <numeric>
#include <random>

#include "needs_gpu.hpp"
#include "row_sum/launch.hpp"
#include "row_sum/test_matrix.hpp"

namespace cudacost {
namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

// A matrix inside an allocation that ends with its last element. All around its rows is NaN.
template <class T>
struct Sample {
  using Sum = SumOf<T>;

  Sample(std::int64_t row_count, std::int64_t col_count, std::int64_t padding = 0,
         std::int64_t skipped = 0)
      : rows(row_count),
        cols(col_count),
        pitch(cols + padding),
        offset(skipped),
        elements(offset + rows * pitch - padding, T(not_a_number)) {
    std::mt19937 random(rows + cols);
    // Small whole numbers add up exactly, so one lost element shows in a row of any length.
    std::uniform_int_distribution<int> values(-50, 50);
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t col = 0; col < cols; ++col)
        at(row, col) = T(static_cast<float>(values(random)));
    }
  }

  T& at(std::int64_t row, std::int64_t col) { return elements[offset + row * pitch + col]; }

  std::vector<Sum> sums_by_cpu() {
    std::vector<Sum> sums;
    for (std::int64_t row = 0; row < rows; ++row) {
      double sum = 0;
      for (std::int64_t col = 0; col < cols; ++col) sum += static_cast<Sum>(at(row, col));
      sums.push_back(static_cast<Sum>(sum));
    }
    return sums;
  }

  // `submit` gets the call to row_sum, as a function of a stream.
  template <class Submit>
  std::vector<Sum> sums_by_gpu(Submit submit) const {
    const Buffer memory = uploaded(elements);
    const Matrix<T> matrix{memory.data<T>() + offset, rows, cols, pitch * std::int64_t{sizeof(T)}};
    std::size_t bytes = 0;
    check(row_sum_workspace_bytes(Matrix<T>{nullptr, rows, cols}, &bytes));
    const Buffer workspace = uploaded(std::vector<unsigned char>(bytes, 0xff));
    const Buffer sums = uploaded(std::vector<Sum>(rows, not_a_number));
    submit([&](cudaStream_t stream) {
      check(row_sum(matrix, sums.data<Sum>(), workspace.data(), bytes, stream));
    });
    return downloaded<Sum>(sums);
  }

  std::vector<Sum> sums_by_gpu() const {
    return sums_by_gpu([](const StreamWork& sum) { sum(make_stream()); });
  }

  std::int64_t rows;
  std::int64_t cols;
  std::int64_t pitch;
  std::int64_t offset;
  std::vector<T> elements;
};

// At least one for each way of summing.
const std::vector<std::pair<int, int>> shapes{{5000, 3},  {5000, 4},  {5000, 7},   {5000, 8},
                                              {700, 100}, {40, 5001}, {3, 700'001}};

template <class T>
class RowSumTyped : public NeedsGpu {};
using Types = testing::Types<float, double, __half, __nv_bfloat16>;
TYPED_TEST_SUITE(RowSumTyped, Types, );

TYPED_TEST(RowSumTyped, MatchesTheCpuOnEveryNarrowWidth) {
  for (int cols = 1; cols <= 140; ++cols) {
    Sample<TypeParam> sample(40'000 / cols, cols, 0, cols % 5);
    ASSERT_EQ(sample.sums_by_gpu(), sample.sums_by_cpu()) << cols << " columns";
  }
}

TYPED_TEST(RowSumTyped, MatchesTheCpuOnRowsOfOneWordAtEveryAlignment) {
  for (int cols = 16 / sizeof(TypeParam); cols > 0; cols /= 2) {
    for (const int rows : {1, 513, 2047, 2048, 2049}) {
      for (const int padding : {0, cols / 2, 3 * cols}) {
        for (const int offset : {0, cols / 2, cols}) {
          Sample<TypeParam> sample(rows, cols, padding, offset);
          ASSERT_EQ(sample.sums_by_gpu(), sample.sums_by_cpu())
              << rows << " x " << cols << ", pitch " << sample.pitch << ", offset " << offset;
        }
      }
    }
  }
}

// The rules depend on the GPU's size, so a tiny one stands in to reach those for large matrices.
TYPED_TEST(RowSumTyped, MatchesTheCpuWithThePlansForLargeMatrices) {
  using namespace row_sum_detail;
  for (int cols = 1; cols <= 2000; cols += 1 + cols / 100) {
    Sample<TypeParam> sample(40'000 / cols, cols, 0, cols % 71);
    sample.at(1, 0) = sample.at(1, cols - 1) = TypeParam(std::numeric_limits<float>::infinity());
    const Shape shape{sample.rows, cols, sizeof(TypeParam), true, sizeof(TypeParam)};
    const Device device{1, 1024, cols % 2 == 0 ? 0 : 10'000, cols % 5 * 6e9};
    const Plan plan = choose_plan(shape, device, cols % 3 == 0 ? 96 : 0);
    const Buffer memory = uploaded(sample.elements);
    const Buffer sums = uploaded(std::vector<SumOf<TypeParam>>(sample.rows, not_a_number));
    const Matrix<TypeParam> matrix{memory.data<TypeParam>() + sample.offset, sample.rows, cols};
    check(launch(matrix, plan, sums.data<SumOf<TypeParam>>(), nullptr, nullptr));
    ASSERT_EQ(downloaded<SumOf<TypeParam>>(sums), sample.sums_by_cpu()) << cols << " columns";
  }
}

TYPED_TEST(RowSumTyped, MatchesTheCpuOnRandomLayouts) {
  std::mt19937 random(1);
  const auto up_to = [&](double most) {
    return std::llround(std::pow(most, std::uniform_real_distribution<>()(random)));
  };
  for (int trial = 0; trial < 200; ++trial) {
    const auto cols = up_to(1e6);
    const auto rows = up_to(1e6 / static_cast<double>(cols));
    const auto padding = trial % 2 == 0 ? 0 : up_to(40);
    Sample<TypeParam> sample(rows, cols, padding, up_to(100) - 1);
    ASSERT_EQ(sample.sums_by_gpu(), sample.sums_by_cpu())
        << rows << " x " << cols << ", pitch " << sample.pitch << ", offset " << sample.offset;
  }
}

TYPED_TEST(RowSumTyped, KeepsNanAndInfinityInTheirRows) {
  for (const auto& [rows, cols] : shapes) {
    Sample<TypeParam> sample(rows, cols);
    sample.at(1, 0) = sample.at(1, cols - 1) = TypeParam(not_a_number);
    sample.at(rows - 1, 0) = TypeParam(std::numeric_limits<float>::infinity());
    auto sums = sample.sums_by_gpu();
    auto expected = sample.sums_by_cpu();
    EXPECT_TRUE(std::isnan(sums[1]));
    sums[1] = expected[1] = 0;
    EXPECT_EQ(sums, expected) << cols << " columns";
  }
}

using RowSum = NeedsGpu;

Sample<float> uniform(std::int64_t rows, std::int64_t cols) {
  Sample<float> sample(rows, cols);
  std::minstd_rand random(2);
  for (float& element : sample.elements) element = std::uniform_real_distribution<float>()(random);
  return sample;
}

TEST_F(RowSum, AnEmptyRowSumsToZero) {
  EXPECT_EQ(Sample<float>(3, 0).sums_by_gpu(), std::vector<float>(3, 0));
}

TEST_F(RowSum, GivesTheSameBitsFromManyThreadsAndStreams) {
  for (const auto& [rows, cols] : shapes) {
    const auto sample = uniform(rows, cols);
    const auto alone = sample.sums_by_gpu();
    std::vector<std::future<std::vector<float>>> others(8);
    for (auto& other : others)
      other = std::async(std::launch::async, [&] { return sample.sums_by_gpu(); });
    for (auto& other : others) EXPECT_EQ(other.get(), alone) << cols << " columns";
  }
}

// Capture in global mode also refuses any allocation or wait.
TEST_F(RowSum, ReplaysFromAGraph) {
  const auto through_graph = [](const StreamWork& sum) {
    const Stream stream = make_stream();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    sum(stream);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&runnable, graph, 0));
    for (int replay = 0; replay < 3; ++replay) check(cudaGraphLaunch(runnable, stream));
    check(cudaStreamSynchronize(stream));
    check(cudaGraphExecDestroy(runnable));
    check(cudaGraphDestroy(graph));
  };
  for (const auto& [rows, cols] : shapes) {
    Sample<float> sample(rows, cols);
    EXPECT_EQ(sample.sums_by_gpu(through_graph), sample.sums_by_cpu()) << cols << " columns";
  }
}

TEST_F(RowSum, RefusesAWorkspaceThatIsTooSmall) {
  const Buffer memory(16_MiB);
  const Matrix<float> matrix{memory.data<float>(), 1, two_to(22)};
  std::size_t bytes = 0;
  check(row_sum_workspace_bytes(matrix, &bytes));
  ASSERT_GT(bytes, 0);
  auto* const sums = memory.data<float>();
  EXPECT_EQ(row_sum(matrix, sums, memory.data(), bytes - 1, nullptr), cudaErrorInvalidValue);
  EXPECT_EQ(row_sum(matrix, sums, nullptr, bytes, nullptr), cudaErrorInvalidValue);
}

using LargeRowSum = NeedsGpu;

TEST_F(LargeRowSum, IsAccurateOnALongRow) {
  auto sample = uniform(1, two_to(28));
  const double exact = std::accumulate(sample.elements.begin(), sample.elements.end(), 0.0);
  EXPECT_NEAR(sample.sums_by_gpu()[0] / exact, 1, 1e-6);
}

TEST_F(LargeRowSum, IndexesPastTwoToThe32) try {
  constexpr std::int64_t elements = two_to(32) + 12'345;
  const Buffer memory(elements * sizeof(__half));
  for (const std::int64_t cols : Numbers{1, 3, 100, 5001, 700'001, elements}) {
    const Buffer sums(elements / cols * sizeof(float));
    const Operands operands{Type::f16, elements / cols, cols, cols, memory.data(), sums.data()};
    const Matrix<__half> matrix{memory.data<__half>(), operands.rows, cols};
    std::size_t bytes = 0;
    check(row_sum_workspace_bytes(matrix, &bytes));
    const Buffer workspace(bytes);
    check(launch_fill_test_matrix(operands));
    check(cudaMemset(sums.data(), 0xff, sums.size()));
    check(row_sum(matrix, sums.data<float>(), workspace.data(), bytes, nullptr));
    const auto first_wrong = written_by_kernel<unsigned long long>(
        operands.rows, [&](auto* first) { return launch_find_wrong_sum(operands, first); });
    EXPECT_EQ(first_wrong, operands.rows) << cols << " columns";
  }
} catch (const OutOfMemory&) {
  GTEST_SKIP() << "needs 25 GiB";
}

}  // namespace
}  // namespace cudacost
