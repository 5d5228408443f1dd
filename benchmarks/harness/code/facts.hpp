// What is known of a kernel without running it again, for results and for profiles.
#pragma once

#include <optional>

#include "cubin.hpp"
#include "launch_shape.hpp"

struct cudaOccDeviceProp;

namespace cudacost {

// The kernels of some modules, by symbol.
class CodeIndex {
 public:
  // One that cannot be read adds nothing.
  void add(std::string_view cubin);
  // Specialisations of a Triton kernel share a symbol. Where several have those registers, the hash
  // is of them all, and the local memory is -1 unless they agree on it.
  std::optional<KernelCode> find(const std::string& symbol, int registers) const;

 private:
  std::map<std::string, std::map<std::uint64_t, KernelCode>> by_hash_;
};

// It asks the driver, and needs no context.
cudaOccDeviceProp limits_of(int device);

// Eight hexadecimal digits.
std::string hash_text(std::uint64_t hash);

// GRID:BLOCK:REGISTERS:LOCAL:SHARED:RESIDENT:LIMIT:WARPS:MULTIPROCESSORS:PIPELINED:CODE, as
// docs/format.md describes and scripts/cudacost/model/kernel_facts.py reads.
std::string facts_text(const LaunchShape& shape, const std::optional<KernelCode>& code,
                       const cudaOccDeviceProp& limits);

}  // namespace cudacost
