#include "harness/ceilings/kernels.hpp"
#include "harness/harness.hpp"
#include "harness/pattern_kernels.hpp"

namespace cudacost {
namespace {

unsigned checksum_of_pattern(std::size_t bytes) {
  const Pattern pattern;
  std::uint64_t bits = 0;
  for (std::size_t index = 0; index < bytes / 8; ++index) bits ^= pattern.word(index);
  for (std::size_t offset = bytes / 8 * 8; offset < bytes; ++offset)
    bits ^= std::uint64_t{pattern.byte(offset)} << (offset % 8 * 8);
  return static_cast<unsigned>(bits ^ (bits >> 32));
}

void ceiling(Bench& bench) {
  const Buffer source = patterned(bench.size("bytes"));
  const auto read = [&](unsigned* checksum, cudaStream_t stream = nullptr) {
    return launch_read(source.data(), source.size(), checksum, stream);
  };
  bench.moves(source.size());
  bench.measure([&](cudaStream_t stream) { check(read(nullptr, stream)); });
  const bool read_all = written_by_kernel(0U, read) == checksum_of_pattern(source.size());
  bench.verify({read_all ? "" : "the checksum of what was read differs"});
}

}  // namespace

void add_ceiling(Suite& suite) {
  suite.add("row_sum/ceiling", ceiling, Timer::device)
      .about("A kernel that only reads: the most that a row sum could reach")
      .depends_on(DependsOn::gpu)
      .axis("bytes", {.quick = {4_MiB, 64_MiB, 1_GiB}, .full = powers(2, 1_MiB, 2_GiB)});
}

}  // namespace cudacost
