// The device memory in which the patches count. All of it starts as zeros.
#pragma once

#include <cstdint>

namespace cudacost {

// In the order of `Space` in scripts/cudacost/model/accesses.py.
enum class Space : unsigned { global, shared, local };

using Tally = unsigned long long;  // As CUDA's atomics take it.

struct SiteTallies {
  Tally requests;     // One is a warp's instruction.
  Tally cost;         // Sectors, or passes over the banks.
  Tally excess;       // Over the ideal cost.
  Tally extra_lines;  // Of global memory, over the fewest that its ideal sectors would fill.
  Tally idle_lanes;

  void operator+=(const SiteTallies& more) {
    requests += more.requests, cost += more.cost, excess += more.excess;
    extra_lines += more.extra_lines, idle_lanes += more.idle_lanes;
  }
};

struct PatchTable {
  static constexpr unsigned sites = 16381;
  static constexpr unsigned copies = 16;  // So that multiprocessors seldom meet in an atomic.
  static constexpr unsigned sectors = 1 << 21;

  Tally keys[sites];
  unsigned is_write[sites];
  unsigned has_overflowed;
  SiteTallies tallies[sites][copies];
  // A set of the sampled sectors: a tag in the upper half, and a bit for each byte in the lower.
  Tally touched[sectors];
};

// One for each kernel, which gets it as the patches' argument.
struct PatchedKernel {
  static constexpr unsigned most = 4096;

  PatchTable* table;
  Tally number;
  Tally thinning;  // One sector in this power of two is sampled.
  // Each launch counts what it reads and what it writes once, however often it comes back to it.
  Tally sampled_bytes;
  Tally sampled_sectors;
};

// A site is an instruction and a space. A generic access can reach several.
constexpr int address_bits = 50;

}  // namespace cudacost
