// The Sanitizer API calls these before each memory instruction of a patched kernel. They are built
// apart, with --compile-as-tools-patch, and may use no `redux`.
#include "access_cost.hpp"
#include "table.hpp"

namespace cudacost {
namespace {

constexpr unsigned write_flag = 2;     // SANITIZER_MEMORY_DEVICE_FLAG_WRITE
constexpr unsigned prefetch_flag = 8;  // SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH
constexpr unsigned most_probes = 512;

struct Warp {
  unsigned active = __activemask();
  unsigned lane = 0;

  __device__ Warp() { asm("mov.u32 %0, %%laneid;" : "=r"(lane)); }
  __device__ unsigned match(std::uint64_t key) const { return __match_any_sync(active, key); }
  __device__ unsigned ballot(bool vote) const { return __ballot_sync(active, vote); }
};

struct Site {
  std::uint64_t pc;
  Space space;
  bool is_write;
};

__device__ std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ bits >> 31) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ bits >> 29) * 0xD6E8FEB86659FD93ULL;
  return bits ^ bits >> 32;
}

__device__ void tally(const PatchedKernel& kernel, const Warp& warp, Site site, AccessCost cost,
                      unsigned idle_lanes) {
  if (__ffs(static_cast<int>(warp.active)) - 1 != warp.lane) return;
  PatchTable& table = *kernel.table;
  // Instructions are aligned, which leaves the low bits for the space.
  const Tally key = kernel.number << address_bits | site.pc | static_cast<unsigned>(site.space);
  unsigned slot = static_cast<unsigned>(scrambled(key)) % PatchTable::sites;
  for (unsigned probes = 0;; slot = (slot + 1) % PatchTable::sites) {
    Tally held = table.keys[slot];
    if (held == 0) held = atomicCAS(&table.keys[slot], 0, key);
    if (held == 0) table.is_write[slot] = site.is_write ? 1 : 0;
    if (held == 0 || held == key) break;
    if (++probes < most_probes) continue;
    table.has_overflowed = 1;
    return;
  }
  unsigned multiprocessor = 0;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
  SiteTallies& tallies = table.tallies[slot][multiprocessor % PatchTable::copies];
  atomicAdd(&tallies.requests, 1);
  atomicAdd(&tallies.cost, cost.actual);
  if (cost.actual > cost.ideal) atomicAdd(&tallies.excess, cost.actual - cost.ideal);
  if (cost.extra_lines > 0) atomicAdd(&tallies.extra_lines, cost.extra_lines);
  if (idle_lanes > 0) atomicAdd(&tallies.idle_lanes, idle_lanes);
}

__device__ void touch(PatchedKernel& kernel, std::uint64_t address, unsigned size, bool is_write) {
  std::uint64_t launch = 0;
  asm("mov.u64 %0, %%gridid;" : "=l"(launch));
  const std::uint64_t sector = address / sector_bytes + ((2 * launch + (is_write ? 1 : 0)) << 44);
  const std::uint64_t sampled = scrambled(sector);
  if ((sampled & (kernel.thinning - 1)) != 0) return;
  const std::uint64_t hash = scrambled(sampled);
  const Tally tag = (hash >> 32 | 1) << 32;
  const Tally bytes = ((Tally{1} << size) - 1) << address % sector_bytes;
  for (unsigned probe = 0; probe < most_probes; ++probe) {
    Tally& entry = kernel.table->touched[(hash + probe) % PatchTable::sectors];
    Tally held = entry;
    if (held == 0) held = atomicCAS(&entry, 0, tag);
    if (held == 0) atomicAdd(&kernel.sampled_sectors, 1);
    if (held != 0 && held >> 32 != tag >> 32) continue;
    if ((bytes & ~held) == 0) return;
    if (const int more = __popcll(bytes & ~atomicOr(&entry, bytes)))
      atomicAdd(&kernel.sampled_bytes, static_cast<Tally>(more));
    return;
  }
  kernel.table->has_overflowed = 1;
}

__device__ void count_global(PatchedKernel& kernel, const Warp& warp, std::uint64_t pc,
                             std::uint64_t address, unsigned size, bool is_write) {
  tally(kernel, warp, {pc, Space::global, is_write}, sectors_of(warp, address, size),
        lanes_in(~warp.active));
  touch(kernel, address, size, is_write);
}

__device__ void count_shared(const PatchedKernel& kernel, const Warp& warp, std::uint64_t pc,
                             unsigned address, unsigned size, bool is_write) {
  tally(kernel, warp, {pc, Space::shared, is_write},
        shared_passes_of(warp, address, size, !is_write), lanes_in(~warp.active));
}

}  // namespace

// Each returns SANITIZER_PATCH_SUCCESS. A kernel that got no argument is not counted.
#define PATCH extern "C" __device__ __noinline__ int

PATCH cudacost_global(PatchedKernel* kernel, std::uint64_t pc, std::uint64_t address, unsigned size,
                      unsigned flags, const void* /*value*/) {
  if (kernel != nullptr && (flags & prefetch_flag) == 0)
    count_global(*kernel, Warp(), pc, address, size, (flags & write_flag) != 0);
  return 0;
}

PATCH cudacost_shared(PatchedKernel* kernel, std::uint64_t pc, std::uint64_t address, unsigned size,
                      unsigned flags, const void* /*value*/) {
  if (kernel != nullptr)
    count_shared(*kernel, Warp(), pc, address, size, (flags & write_flag) != 0);
  return 0;
}

// The lanes' words of local memory are interleaved, so each row of words is a line of four sectors.
PATCH cudacost_local(PatchedKernel* kernel, std::uint64_t pc, std::uint64_t address, unsigned size,
                     unsigned flags, const void* /*value*/) {
  if (kernel == nullptr) return 0;
  const Warp warp;
  const unsigned words = (size + 3) / 4;
  const unsigned sectors = words * lanes_in(firsts_with(warp, address / 4 * 4 + warp.lane / 8));
  tally(*kernel, warp, {pc, Space::local, (flags & write_flag) != 0}, {sectors, sectors},
        lanes_in(~warp.active));
  return 0;
}

// cp.async. A lane with no source only writes zeros.
PATCH cudacost_async_copy(PatchedKernel* kernel, std::uint64_t pc, std::uint64_t source,
                          unsigned target, unsigned size) {
  if (kernel == nullptr) return 0;
  Warp warp;
  count_shared(*kernel, warp, pc, target, size, true);
  warp.active = warp.ballot(source != 0);
  if (source != 0) count_global(*kernel, warp, pc, source, size, false);
  return 0;
}

// ldmatrix and stmatrix. Eight lanes give the rows of each matrix, and the others' addresses are
// not used.
PATCH cudacost_matrix(PatchedKernel* kernel, std::uint64_t pc, unsigned address, unsigned size,
                      unsigned flags, unsigned matrices, const void* /*value*/) {
  if (kernel == nullptr) return 0;
  Warp warp;
  const bool gives_row = warp.lane < 8 * matrices;
  warp.active = warp.ballot(gives_row);
  if (gives_row) {
    tally(*kernel, warp, {pc, Space::shared, (flags & write_flag) != 0},
          passes_of(warp, address, size, 8), 0);
  }
  return 0;
}

}  // namespace cudacost
