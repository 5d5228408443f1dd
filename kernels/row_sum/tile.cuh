// Consecutive rows of a packed matrix, copied into shared memory and summed from there.
#pragma once

#include "span.cuh"

namespace cudacost::row_sum_detail {

__device__ inline unsigned thread_in_block() { return threadIdx.y * blockDim.x + threadIdx.x; }
__device__ inline unsigned threads_in_block() { return blockDim.y * blockDim.x; }

// Both forms give sm_90 the same machine code. But its PTX may be compiled for sm_120, where the
// older form costs gigabytes of device memory.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define CUDACOST_BULK_TARGET "shared::cta"
#else
#define CUDACOST_BULK_TARGET "shared::cluster"
#endif

#if __CUDA_ARCH__ >= 900 && __CUDA_ARCH__ < 1200

// One bulk copy, which needs no registers. `cp.async` is as fast, but ptxas before 13.4 can
// miscompile its cache hint.
template <bool evict_first, class T>
__device__ void copy_vectors(const Span<T>& span, uint4* copy) {
  __shared__ std::uint64_t barrier;
  if (thread_in_block() != 0 || span.vectors == 0) return;
  std::uint64_t policy = 0;
  if constexpr (evict_first) {
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  } else {
    asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(policy));
  }
  const auto shared = [](void* to) { return static_cast<unsigned>(__cvta_generic_to_shared(to)); };
  asm volatile(
      "{ .reg .pred arrived;\n"
      "mbarrier.init.shared::cta.b64 [%3], 1;\n"
      "fence.proxy.async.shared::cta;\n"
      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%3], %2;\n"
      "cp.async.bulk." CUDACOST_BULK_TARGET
      ".global.mbarrier::complete_tx::bytes.L2::cache_hint"
      " [%0], [%1], %2, [%3], %4;\n"
      "wait: mbarrier.try_wait.parity.shared::cta.b64 arrived, [%3], 0;\n"
      "@!arrived bra wait; }"
      :
      : "r"(shared(copy)), "l"(__cvta_generic_to_global(span.elements + span.head)),
        "r"(span.vectors * vector_bytes), "r"(shared(&barrier)), "l"(policy)
      : "memory");
}

#else

template <bool evict_first, class T>
__device__ void copy_vectors(const Span<T>& span, uint4* copy) {
  const unsigned threads = threads_in_block();
#pragma unroll 1
  for (unsigned first = thread_in_block(); first < span.vectors; first += 2 * threads) {
    const unsigned second = first + threads;
    const uint4 one = span.template load<evict_first>(first);
    const uint4 two = second < span.vectors ? span.template load<evict_first>(second) : uint4{};
    copy[first] = one;
    if (second < span.vectors) copy[second] = two;
  }
}

#endif

template <class T>
struct Tile {
  const T* line;   // In shared memory: the line in which the first row starts.
  unsigned first;  // Where in that line.
  unsigned rows;
  unsigned cols;
};

// A copy is fastest from the start of a line to the end of a vector, so it takes some elements of
// the neighbouring rows along, where there are any.
template <bool evict_first, class T>
__device__ Tile<T> fetch_tile(const Matrix<T>& matrix, std::int64_t first_row, unsigned rows) {
  extern __shared__ __align__(line_bytes) uint4 shared[];
  const auto cols = static_cast<unsigned>(matrix.cols);
  const std::int64_t before = first_row * cols;
  const T* const start = matrix.data + before;
  const unsigned first = reinterpret_cast<std::uintptr_t>(start) % line_bytes / sizeof(T);
  const unsigned to_vector_end = -(first + rows * cols) % vector_elements<T>;
  const auto lead = static_cast<unsigned>(min(std::int64_t{first}, before));
  const auto trail = static_cast<unsigned>(
      min(std::int64_t{to_vector_end}, (matrix.rows - first_row - rows) * cols));

  const Span span(start - lead, lead + rows * cols + trail);
  T* const line = reinterpret_cast<T*>(shared);
  T* const copy = line + (first - lead);
  copy_vectors<evict_first>(span, reinterpret_cast<uint4*>(copy + span.head));
  if (thread_in_block() < span.edges) {
    const unsigned index = span.index_of_edge(thread_in_block());
    copy[index] = span.elements[index];
  }
  __syncthreads();
  return {line, first, rows, cols};
}

template <class T>
__device__ uint4 vector_at(const T* aligned) {
  return *reinterpret_cast<const uint4*>(aligned);
}

// Rows this short are mostly the ends of vectors, so single elements take fewer instructions.
constexpr unsigned short_row_bytes = 4 * vector_bytes;

// Rows of whole vectors start in the same banks, so they must be read as vectors.
template <class T>
__device__ bool has_short_rows(const Tile<T>& tile) {
  return tile.cols * sizeof(T) < short_row_bytes &&
         (tile.cols % vector_elements<T> != 0 || tile.first % vector_elements<T> == 0);
}

template <unsigned cols, class T>
__device__ SumOf<T> sum_of_short_row(const T* row) {
  constexpr unsigned step = cols % vector_elements<T> == 0 ? vector_elements<T> : 1;
  const auto piece_at = [&](unsigned col) {
    return step == 1 ? static_cast<SumOf<T>>(row[col]) : sum_of_vector<T>(vector_at(row + col));
  };
  SumOf<T> sum = piece_at(0);
#pragma unroll
  for (unsigned col = step; col < cols; col += step) sum += piece_at(col);
  return sum;
}

// A thread sums each row, with code that is unrolled for the width.
template <class T, unsigned cols = 1>
__device__ void sum_short_rows(const Tile<T>& tile, SumOf<T>* sums) {
  if constexpr ((cols + 1) * sizeof(T) < short_row_bytes) {
    if (tile.cols != cols) return sum_short_rows<T, cols + 1>(tile, sums);
  }
#pragma unroll 1
  for (unsigned row = thread_in_block(); row < tile.rows; row += threads_in_block()) {
    sums[row] = sum_of_short_row<cols>(tile.line + tile.first + row * cols);
  }
}

// The share of a row's sum that falls to one of `lanes` threads. The row touches two vectors or
// more, and only the first and the last hold elements of other rows.
template <class T>
__device__ SumOf<T> sum_share(const Tile<T>& tile, unsigned row, unsigned lane, unsigned lanes) {
  constexpr unsigned step = vector_elements<T>;
  const unsigned begin = tile.first + row * tile.cols;
  const unsigned end = begin + tile.cols;
  const unsigned first = begin / step * step;
  const unsigned last = (end - 1) / step * step;
  SumOf<T> sum = 0;
#pragma unroll 1
  for (unsigned edge = lane; edge < 2; edge += lanes) {
    const uint4 vector = vector_at(tile.line + (edge == 0 ? first : last));
    const unsigned in_row = edge == 0 ? ~0U << (begin - first) : ~(~0U << (end - last));
#pragma unroll
    for (unsigned i = 0; i < step; ++i) {
      if ((in_row >> i & 1) != 0) sum += element_of<T>(vector, i);
    }
  }
#pragma unroll 1
  for (unsigned at = first + (lane + 1) * step; at < last; at += lanes * step) {
    sum += sum_of_vector<T>(vector_at(tile.line + at));
  }
  return sum;
}

}  // namespace cudacost::row_sum_detail
