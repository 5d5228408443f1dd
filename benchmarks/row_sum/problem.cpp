#include "problem.hpp"

#include "harness/ceilings/kernels.hpp"
#include "test_matrix.hpp"
#include "watchdog.hpp"

namespace cudacost {
namespace {

constexpr int nan_bytes = 0xff;

Buffer allocate_matrix(const Layout& layout, const Operands& shape) {
  const std::size_t row_bytes = shape.pitch * shape.element_bytes();
  const std::size_t bytes = shape.rows * row_bytes + layout.offset * shape.element_bytes();
  switch (layout.placement) {
    case Placement::device:
      return Buffer(bytes);
    case Placement::pitched:
      return Buffer::pitched(row_bytes, shape.rows);
    case Placement::mapped:
      return Buffer(bytes, Memory::pinned);
    default:
      return Buffer(bytes, Memory::managed);
  }
}

}  // namespace

Operands operands_of(const Layout& layout) {
  constexpr std::int64_t absurd = two_to(50);
  if (layout.rows == 0) throw Skip("there are fewer elements than columns");
  if (std::max({layout.cols, layout.padding, layout.offset}) > absurd) throw OutOfMemory();
  const std::int64_t pitch = layout.cols + layout.padding;
  if (layout.rows > absurd / pitch) throw OutOfMemory();
  return {.type = layout.type, .rows = layout.rows, .cols = layout.cols, .pitch = pitch};
}

RowSumProblem::RowSumProblem(const Layout& layout)
    : placement_(layout.placement),
      operands_(operands_of(layout)),
      matrix_(allocate_matrix(layout, operands_)),
      sums_(operands_.sums_bytes()) {
  const std::size_t element_bytes = operands_.element_bytes();
  if (placement_ == Placement::pitched) {
    operands_.pitch = static_cast<std::int64_t>(matrix_.size() / operands_.rows / element_bytes);
  }
  operands_.matrix = matrix_.data() + layout.offset * element_bytes;
  operands_.sums = sums_.data();
  check(cudaMemset(matrix_.data(), nan_bytes, matrix_.size()));  // Padding must not be summed.
  check(launch_fill_test_matrix(operands_));
}

void RowSumProblem::place() const {
  if (placement_ == Placement::managed_on_host)
    prefetch(matrix_.data(), matrix_.size(), cudaCpuDeviceId, nullptr);
}

double RowSumProblem::seconds_for_part(const Summer& summer, std::int64_t rows,
                                       std::int64_t cols) const {
  Operands part = operands_;
  part.rows = rows;
  part.cols = part.pitch = cols;
  const StreamWork work = summer(part);
  place();
  check(cudaDeviceSynchronize());
  return seconds_of([&] {
    work(nullptr);
    check(cudaDeviceSynchronize());
  });
}

double RowSumProblem::ceiling(Bench& bench) const {
  const std::size_t bytes = operands_.matrix_bytes();
  std::optional<Buffer> stand_in;
  const Buffer& read =
      matrix_.memory() == Memory::device ? matrix_ : stand_in.emplace(patterned(bytes));
  return static_cast<double>(bytes) / bench.time_reference([&](cudaStream_t stream) {
    check(launch_read(read.data(), bytes, nullptr, stream));
  });
}

Verdict RowSumProblem::holds_sums() const {
  const auto rows = static_cast<unsigned long long>(operands_.rows);
  const auto row = written_by_kernel(
      rows, [&](auto* first_wrong) { return launch_find_wrong_sum(operands_, first_wrong); });
  return row == rows ? Verdict{} : wrong_sum(row);
}

void RowSumProblem::measure(Bench& bench, const Summer& summer) const {
  if (bench.gpu().watchdog) {
    require_short_launch(operands_.rows, operands_.cols, [&](std::int64_t rows, std::int64_t cols) {
      return seconds_for_part(summer, rows, cols);
    });
  }
  check(cudaMemset(sums_.data(), nan_bytes, sums_.size()));

  const std::size_t moved = operands_.matrix_bytes() + operands_.sums_bytes();
  bench.moves(moved);
  bench.measure(summer(operands_), [this] { place(); });
  bench.verify(holds_sums());
  bench.report("ceiling_share", static_cast<double>(moved) / bench.seconds() / ceiling(bench));
  bench.note("bound", "memory");
}

}  // namespace cudacost
