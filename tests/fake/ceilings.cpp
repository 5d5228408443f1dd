// Kernels at known rates. The chains compute real answers, and the products none.
#include <algorithm>

#include "harness/ceilings/kernels.hpp"
#include "state.hpp"

namespace cudacost {

using fake::reads;
using fake::writes;

cudaError_t launch_read(const void* data, std::size_t bytes, unsigned* checksum,
                        cudaStream_t stream) {
  const auto body = [=] {
    for (std::size_t at = 0; checksum != nullptr && at < bytes; ++at)
      *checksum ^= unsigned{static_cast<const unsigned char*>(data)[at]} << at % 4 * 8;
  };
  const double rate =
      fake::state().config.gpus.at(fake::this_thread().device).read_bytes_per_second;
  return fake::launch(stream, {.touches = {reads(data, bytes)},
                               .body = body,
                               .seconds = static_cast<double>(bytes) / rate});
}

template <class T>
cudaError_t launch_chains(const T* starts, T* ends, std::size_t count, int steps,
                          cudaStream_t stream) {
  const auto body = [=] {
    if (!std::isnan(ends[0])) return;  // Once is enough, and slow.
    std::size_t period = 1;
    while (period < count && starts[period] != starts[0]) ++period;
    std::copy_n(starts, period, ends);
    for (int step = 0; step < steps; ++step)
      std::transform(ends, ends + period, ends, chain_step<T>);
    for (std::size_t at = period; at < count; at += period)
      std::copy_n(ends, std::min(period, count - at), ends + at);
  };
  const double flops = 2.0 * static_cast<double>(count) * steps;
  const double seconds = std::max(flops / (fake::fma_flops_per_second * 4 / sizeof(T)),
                                  static_cast<double>(2 * count * sizeof(T)) / 2e12);
  return fake::launch(
      stream, {.touches = {reads(starts, count * sizeof(T)), writes(ends, count * sizeof(T))},
               .body = body,
               .seconds = seconds});
}

template cudaError_t launch_chains(const float*, float*, std::size_t, int, cudaStream_t);
template cudaError_t launch_chains(const double*, double*, std::size_t, int, cudaStream_t);

cudaError_t launch_count_aperiodic(const void* data, std::size_t words, std::size_t period,
                                   unsigned* count) {
  const auto* const first = static_cast<const unsigned*>(data);
  const auto body = [=] { *count += std::equal(first + period, first + words, first) ? 0 : 1; };
  return fake::launch(nullptr, {.touches = {reads(data, 4 * words)}, .body = body});
}

cudaError_t launch_fill_random(void* data, Element /*element*/, std::size_t count,
                               std::uint64_t /*seed*/) {
  return fake::launch(nullptr, {.touches = {writes(data, count)}});
}

cudaError_t launch_count_wrong_tiles(const ProductOperands& product, double /*tolerance*/,
                                     unsigned* count) {
  const auto body = [=] { *count += *static_cast<const unsigned char*>(product.d) != 0 ? 1 : 0; };
  return fake::launch(nullptr, {.touches = {reads(product.d, 1)}, .body = body});
}

}  // namespace cudacost
