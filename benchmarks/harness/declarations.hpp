// What a case says about itself. Results carry it, so that nothing is guessed from a name.
#pragma once

#include "names.hpp"

namespace cudacost {

// What can move a case's time while its code stays the same. The host timer adds the host to any.
enum class DependsOn {
  gpu,        // The GPU alone, with its own memory.
  host_link,  // The link between the GPU and the host, as for a pinned copy.
  peer_link,  // The link between two GPUs.
  host,       // The host's CPU or memory too.
};

inline Names<DependsOn> names_of(DependsOn) {
  return {{DependsOn::gpu, "gpu"},
          {DependsOn::host_link, "host_link"},
          {DependsOn::peer_link, "peer_link"},
          {DependsOn::host, "host"}};
}

enum class CounterUnit {
  number,
  seconds,
  bytes,
  share,  // A fraction of 1.
  per_second,
  bytes_per_second,
  flops_per_second,
  joules,
};

inline Names<CounterUnit> names_of(CounterUnit) {
  return {{CounterUnit::number, "number"},
          {CounterUnit::seconds, "seconds"},
          {CounterUnit::bytes, "bytes"},
          {CounterUnit::share, "share"},
          {CounterUnit::per_second, "per_second"},
          {CounterUnit::bytes_per_second, "bytes_per_second"},
          {CounterUnit::flops_per_second, "flops_per_second"},
          {CounterUnit::joules, "joules"}};
}

// A counter that has a better direction is judged like a time, and can stop a merge.
enum class BetterWhen { unjudged, lower, higher };

inline Names<BetterWhen> names_of(BetterWhen) {
  return {{BetterWhen::unjudged, "unjudged"},
          {BetterWhen::lower, "lower"},
          {BetterWhen::higher, "higher"}};
}

struct CounterDeclaration {
  CounterUnit unit = CounterUnit::number;
  BetterWhen better = BetterWhen::unjudged;
};

}  // namespace cudacost
