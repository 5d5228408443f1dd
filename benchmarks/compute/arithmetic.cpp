// How fast the GPU computes in each type, and how much work a byte needs to get it there.
#include <cmath>

#include "harness/ceilings/chains.hpp"
#include "harness/ceilings/product.hpp"
#include "harness/harness.hpp"

namespace cudacost {
namespace {

constexpr double most_flops_per_byte = 16'384;

template <class T>
void multiply_add(Bench& bench, Arithmetic type) {
  const Chains<T> chains;
  bench.computes(chains.flops(), type);
  bench.measure([&](cudaStream_t stream) { chains.queue(stream); });
  bench.verify(chains.holds_results());
}

void fma(Bench& bench) {
  const auto type = bench.choice<Arithmetic>("type");
  type == Arithmetic::f32 ? multiply_add<float>(bench, type) : multiply_add<double>(bench, type);
}

void matmul(Bench& bench) {
  const auto named = bench.choice<Arithmetic>("type");
  const Arithmetic type = named == Arithmetic::f64 ? Arithmetic::f64_tensor : named;
  const Product product(type, bench.gpu());
  bench.has_tuned_kernels();
  bench.note("shape", product.shape());
  bench.computes(product.flops(), type);
  bench.measure([&](cudaStream_t stream) { product.queue(stream); });
  bench.verify(product.holds_product());
}

void intensity(Bench& bench) {
  // A chain moves 8 bytes, and a step is two operations.
  const double steps = 4 * bench.real("flops_per_byte");
  if (steps < 1 || steps > 4 * most_flops_per_byte || steps != std::floor(steps))
    throw Skip("flops_per_byte must be a multiple of 0.25, up to 16384");
  const Chains<float> chains(bench.size("bytes") / 8, static_cast<int>(steps));
  bench.moves(chains.bytes());
  bench.computes(chains.flops(), Arithmetic::f32);
  bench.measure([&](cudaStream_t stream) { chains.queue(stream); });
  bench.verify(chains.holds_results());
}

}  // namespace

void add_arithmetic(Suite& suite) {
  suite.add("compute/fma", fma, Timer::device)
      .about("Fused multiply-adds on the plain cores, with next to no memory traffic")
      .depends_on(DependsOn::gpu)
      .choices("type", {{"f32", "f64"}});
  suite.add("compute/matmul", matmul, Timer::device)
      .about(
          "A tensor-core product of random matrices through cuBLASLt, at the best of four shapes")
      .depends_on(DependsOn::gpu)
      .choices("type", {{"f64", "tf32", "f16", "bf16", "fp8"}});
  suite.add("compute/intensity", intensity, Timer::device)
      .about("Reads and writes f32 with more and more arithmetic between: the measured roofline")
      .depends_on(DependsOn::gpu)
      .axis("bytes", {512_MiB})
      .axis("flops_per_byte",
            Tiers<double>{.quick = {0.25, 4, 16, 32, 256}, .full = {1, 8, 12, 20, 24, 64}});
}

}  // namespace cudacost
