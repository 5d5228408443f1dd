// What one memory instruction of a warp costs. Each active lane calls these at once, through a
// `Warp` that has CUDA's `lane`, `active`, `match` and `ballot`. Tests give one made of threads.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace cudacost {

constexpr unsigned sector_bytes = 32;
constexpr unsigned cache_line_bytes = 128;
constexpr unsigned bank_bytes = 4;
constexpr unsigned banks_bytes = 32 * bank_bytes;

struct AccessCost {
  unsigned actual;
  unsigned ideal;            // Had the same bytes lain as well as they can.
  unsigned extra_lines = 0;  // L1 looks up one line at a time.
};

__host__ __device__ inline unsigned lanes_in(unsigned mask) {
#ifdef __CUDA_ARCH__
  return __popc(mask);
#else
  return __builtin_popcount(mask);
#endif
}

// One lane for each distinct key.
template <class Warp>
__host__ __device__ unsigned firsts_with(const Warp& warp, std::uint64_t key) {
  return warp.ballot((warp.match(key) & ((1U << warp.lane) - 1)) == 0);
}

// In sectors of global memory. No access crosses a sector's end, since each is aligned to its size.
template <class Warp>
__host__ __device__ AccessCost sectors_of(const Warp& warp, std::uint64_t address, unsigned size) {
  const unsigned bytes = lanes_in(firsts_with(warp, address)) * size;
  const unsigned sectors = lanes_in(firsts_with(warp, address / sector_bytes));
  const unsigned lines = lanes_in(firsts_with(warp, address / cache_line_bytes));
  return {sectors, (bytes + sector_bytes - 1) / sector_bytes,
          lines - (bytes + cache_line_bytes - 1) / cache_line_bytes};
}

// The banks serve this many lanes at a time: 128 bytes of registers. A wide load serves twice as
// many where every lane has the address of its neighbour, or every lane that of the lane two away.
template <class Warp>
__host__ __device__ unsigned lanes_served_together(const Warp& warp, unsigned address,
                                                   unsigned size, bool is_load) {
  if (size <= bank_bytes) return 32;
  const unsigned alike = warp.match(address) | ~warp.active;
  const bool in_pairs = warp.ballot((alike >> (warp.lane ^ 1) & 1) == 0) == 0;
  const bool across_pairs = warp.ballot((alike >> (warp.lane ^ 2) & 1) == 0) == 0;
  return banks_bytes / size * (is_load && (in_pairs || across_pairs) ? 2 : 1);
}

// In passes over the banks of shared memory. Each group of `together` lanes takes as many as its
// busiest bank has different words.
template <class Warp>
__host__ __device__ AccessCost passes_of(const Warp& warp, unsigned address, unsigned size,
                                         unsigned together) {
  const unsigned width = size < bank_bytes ? bank_bytes : size;
  const std::uint64_t group = warp.lane / together;
  const unsigned distinct = firsts_with(warp, group << 32 | address / width);
  const unsigned bank = address % banks_bytes / width;
  const unsigned below = (1U << warp.lane) - 1;
  // The pass of its group in which the bank gets to this word.
  const unsigned turn = lanes_in(warp.match(group << 32 | bank) & distinct & below);
  const bool is_distinct = (distinct >> warp.lane & 1) != 0;
  const unsigned passes = firsts_with(warp, group << 32 | (is_distinct ? turn : 0));
  return {lanes_in(passes), lanes_in(firsts_with(warp, group))};
}

template <class Warp>
__host__ __device__ AccessCost shared_passes_of(const Warp& warp, unsigned address, unsigned size,
                                                bool is_load) {
  return passes_of(warp, address, size, lanes_served_together(warp, address, size, is_load));
}

}  // namespace cudacost
