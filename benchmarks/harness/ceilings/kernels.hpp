// Kernels that do nothing but read, or multiply and add, and those that check a product.
#pragma once

#include <cuda_runtime_api.h>

#include <cmath>
#include <cstddef>

#include "../arrays.hpp"
#include "../pattern_kernels.hpp"

namespace cudacost {

// `data` is aligned to 16 bytes. With a `checksum`, the kernel XORs all that it read into it, as
// little-endian words, which shows that it reads everything.
cudaError_t launch_read(const void* data, std::size_t bytes, unsigned* checksum,
                        cudaStream_t stream);

// This map is chaotic, and stays within ±2: every bit keeps changing, as on random data, and one
// step more or less gives another answer.
template <class T>
__host__ __device__ T chain_step(T x) {
  return std::fma(x, x, T(-1.9));
}

constexpr std::size_t chains_in_block = 2048;

// T is float or double, and `count` is a multiple of `chains_in_block`.
template <class T>
cudaError_t launch_chains(const T* starts, T* ends, std::size_t count, int steps,
                          cudaStream_t stream);

// From -1 up to 1.
__host__ __device__ inline double random_number(std::size_t index, std::uint64_t seed) {
  const std::uint64_t word = Pattern{seed}.word(index) * 0xD6E8FEB86659FD93ULL;
  return static_cast<double>(word >> 11) * 0x1p-52 - 1;
}

// These run on the default stream.
cudaError_t launch_fill_random(void* data, Element element, std::size_t count, std::uint64_t seed);

// Counts the 4-byte words that differ from the one `period` before them.
cudaError_t launch_count_aperiodic(const void* data, std::size_t words, std::size_t period,
                                   unsigned* count);

// d = a^T b, where each column of a and b is contiguous, as tensor cores like them.
struct ProductOperands {
  const void* a;
  const void* b;
  void* d;
  Element inputs;
  Element output;
  int m, n, k;
};

constexpr int checked_tile = 64;

// Counts the tiles of d that hold a NaN, or whose sampled element is off by more than `tolerance`
// times the sum of its own size and a usual element's. The sides of d are multiples of the tile's.
cudaError_t launch_count_wrong_tiles(const ProductOperands& product, double tolerance,
                                     unsigned* count);

}  // namespace cudacost
