// One kernel for each strategy. Every order of addition is fixed, so results repeat bit for bit.
#pragma once

#include "span.cuh"
#include "tile.cuh"

namespace cudacost::row_sum_detail {

// What every kernel takes.
template <class T>
struct Job {
  Matrix<T> matrix;  // With its pitch filled in.
  SumOf<T>* sums;    // `parts` for each row.
  unsigned rows_per_block;
  unsigned parts;
  unsigned cols_per_part;
};

template <class T>
__device__ const T* row_of(const Matrix<T>& matrix, std::int64_t row) {
  return reinterpret_cast<const T*>(reinterpret_cast<const char*>(matrix.data) +
                                    row * matrix.pitch_bytes);
}

// Over each group of `lanes` neighbours, a power of two. The whole warp must call it.
template <class Sum>
__device__ Sum sum_over_lanes(Sum sum, unsigned lanes) {
#pragma unroll
  for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
    if (static_cast<unsigned>(distance) < lanes) sum += __shfl_xor_sync(~0U, sum, distance);
  }
  return sum;
}

// The result is in the first thread.
template <class Sum>
__device__ Sum sum_over_block(Sum sum) {
  __shared__ Sum warp_sums[warp_threads];
  sum = sum_over_lanes(sum, warp_threads);
  if (threadIdx.x % warp_threads == 0) warp_sums[threadIdx.x / warp_threads] = sum;
  __syncthreads();
  if (threadIdx.x >= warp_threads) return 0;
  return sum_over_lanes(threadIdx.x < blockDim.x / warp_threads ? warp_sums[threadIdx.x] : 0,
                        warp_threads);
}

// The launch bounds lift the compiler's cap on registers, under which it waits for each load
// before it issues the next.
template <class T>
__global__ void __launch_bounds__(1024, 1) sum_by_threads(Job<T> job) {
  const std::int64_t first_row = std::int64_t{blockIdx.x} * job.rows_per_block + threadIdx.x;
  const auto cols = static_cast<int>(job.matrix.cols);
  T loaded[thread_rows][thread_cols];
#pragma unroll
  for (int i = 0; i < thread_rows; ++i) {
    const T* const row =
        row_of(job.matrix, min(first_row + std::int64_t{i} * blockDim.x, job.matrix.rows - 1));
#pragma unroll
    for (int col = 0; col < thread_cols; ++col) loaded[i][col] = col < cols ? row[col] : T{};
  }
#pragma unroll
  for (int i = 0; i < thread_rows; ++i) {
    SumOf<T> sum = 0;
#pragma unroll
    for (const T& element : loaded[i]) sum += static_cast<SumOf<T>>(element);
    const std::int64_t row = first_row + std::int64_t{i} * blockDim.x;
    if (row < job.matrix.rows) job.sums[row] = sum;
  }
}

template <class T, class Word>
__global__ void __launch_bounds__(1024, 1) sum_by_words(Job<T> job) {
  constexpr int rows = thread_word_bytes / sizeof(Word);
  const std::int64_t first_row = std::int64_t{blockIdx.x} * job.rows_per_block + threadIdx.x;
  Word loaded[rows];
#pragma unroll
  for (int i = 0; i < rows; ++i) {
    const std::int64_t row = min(first_row + std::int64_t{i} * blockDim.x, job.matrix.rows - 1);
    loaded[i] = __ldcs(reinterpret_cast<const Word*>(row_of(job.matrix, row)));
  }
#pragma unroll
  for (int i = 0; i < rows; ++i) {
    const std::int64_t row = first_row + std::int64_t{i} * blockDim.x;
    if (row < job.matrix.rows) job.sums[row] = sum_of_vector<T>(loaded[i]);
  }
}

// Here and in the next, the block's x dimension is the lanes of a row.
template <class T, bool evict_first>
__global__ void sum_by_tiles(Job<T> job) {
  const std::int64_t first_row = std::int64_t{blockIdx.x} * job.rows_per_block;
  const auto rows =
      static_cast<unsigned>(min(std::int64_t{job.rows_per_block}, job.matrix.rows - first_row));
  const Tile<T> tile = fetch_tile<evict_first>(job.matrix, first_row, rows);
  SumOf<T>* const sums = job.sums + first_row;
  if (has_short_rows(tile)) {
    sum_short_rows(tile, sums);
    return;
  }
#pragma unroll 1
  for (unsigned done = 0; done < rows; done += blockDim.y) {
    const unsigned row = done + threadIdx.y;
    const SumOf<T> share = row < rows ? sum_share(tile, row, threadIdx.x, blockDim.x) : 0;
    const SumOf<T> sum = sum_over_lanes(share, blockDim.x);
    if (row < rows && threadIdx.x == 0) sums[row] = sum;
  }
}

template <class T, bool evict_first>
__global__ void __launch_bounds__(1024, 1) sum_by_lanes(Job<T> job) {
  const std::int64_t row = std::int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
  SumOf<T> sum = 0;
  if (row < job.matrix.rows) {
    const Span span(row_of(job.matrix, row), static_cast<unsigned>(job.matrix.cols));
    sum = sum_share<evict_first>(span, threadIdx.x, blockDim.x);
    sum += sum_further_edges(span, threadIdx.x, blockDim.x);
  }
  sum = sum_over_lanes(sum, blockDim.x);
  if (row < job.matrix.rows && threadIdx.x == 0) job.sums[row] = sum;
}

// Its kernels have no launch bounds: it pays to keep registers for two of the largest blocks.
template <class T>
__device__ void write_sum_of_block(const T* first, std::int64_t count, SumOf<T>* sums) {
  static_assert(2 * vector_elements<T> <= warp_threads, "a block has a thread for every edge");
  const Span span(first, static_cast<unsigned>(count));
  const SumOf<T> sum = sum_over_block(sum_share<true>(span, threadIdx.x, blockDim.x));
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

// Kept separate from `sum_by_parts`, whose division would delay the first load.
template <class T>
__global__ void sum_by_blocks(Job<T> job) {
  write_sum_of_block(row_of(job.matrix, blockIdx.x), job.matrix.cols, job.sums);
}

template <class T>
__global__ void sum_by_parts(Job<T> job) {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  const std::int64_t first_col = std::int64_t{blockIdx.x % job.parts} * job.cols_per_part;
  const std::int64_t cols = min(std::int64_t{job.cols_per_part}, job.matrix.cols - first_col);
  write_sum_of_block(row_of(job.matrix, blockIdx.x / job.parts) + first_col, cols, job.sums);
}

// The second pass. It may be launched while `sum_by_parts` still runs, and then waits for its sums.
template <class Sum>
__global__ void add_parts(Matrix<Sum> parts, Sum* sums) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  write_sum_of_block(row_of(parts, blockIdx.x), parts.cols, sums);
}

}  // namespace cudacost::row_sum_detail
