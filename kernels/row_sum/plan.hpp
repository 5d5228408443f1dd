// How a shape is summed: a pure function of the shape and the device.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cudacost::row_sum_detail {

constexpr int warp_threads = 32;
constexpr int vector_bytes = 16;
constexpr int line_bytes = 128;
// The most that one thread takes with Strategy::threads and Strategy::words.
constexpr int thread_rows = 4;
constexpr int thread_cols = 4;
constexpr int thread_word_bytes = 2 * vector_bytes;

struct Shape {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  int element_bytes = 0;
  bool packed = true;
  // Every row starts and ends on a multiple of this power of two, which is at most 16.
  int alignment = vector_bytes;
};

struct Device {
  int multiprocessors = 0;
  int threads_per_multiprocessor = 0;
  int l2_bytes = 0;
  double bytes_per_second = 0;
};

enum class Strategy {
  threads,  // A thread sums a few very short rows.
  words,    // A thread sums a few rows that take one load of 4, 8 or 16 bytes each.
  tiles,    // A block copies whole rows into shared memory, and sums them from there.
  lanes,    // Part of a warp, or all of one, sums a row.
  blocks,   // A block sums a row, or one part of it.
};

struct Plan {
  Strategy strategy = Strategy::lanes;
  int threads = 0;  // In a block.
  int rows_per_block = 1;
  // The matrix leaves L2 first, so that writing the sums need not interrupt reading it.
  bool evict_first = true;
  int lanes = 0;       // The threads of one row, in Strategy::tiles and Strategy::lanes.
  int word_bytes = 0;  // A row's size, in Strategy::words.
  // With more than one part to a row, a second pass sums the parts' sums.
  std::int64_t parts = 1;
  std::int64_t cols_per_part = 0;
  int second_pass_threads = 0;
};

// Rows and columns are positive. `threads`, a multiple of 32, overrides the block size.
Plan choose_plan(const Shape& shape, const Device& device, int threads = 0);

}  // namespace cudacost::row_sum_detail
