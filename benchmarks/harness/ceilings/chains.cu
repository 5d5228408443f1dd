#include "kernels.hpp"

namespace cudacost {
namespace {

constexpr int chain_threads = 256;
// Independent chains hide the latency of each step.
constexpr int chains_in_thread = chains_in_block / chain_threads;
// The loop's own three instructions then take under 1% of the issue slots.
constexpr int unrolled_steps = 64;

template <class T>
struct alignas(16) Vector {
  static constexpr int size = 16 / sizeof(T);
  T values[size];
};

template <int steps, class T, int vectors>
__device__ void advance(Vector<T> (&held)[vectors]) {
#pragma unroll
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (Vector<T>& vector : held) {
#pragma unroll
      for (T& value : vector.values) value = chain_step(value);
    }
  }
}

template <class T>
__global__ void multiply_add(const Vector<T>* starts, Vector<T>* ends, int steps) {
  constexpr int vectors = chains_in_thread / Vector<T>::size;
  const std::size_t first = std::size_t{blockIdx.x} * chain_threads * vectors + threadIdx.x;
  Vector<T> held[vectors];
#pragma unroll
  for (int i = 0; i < vectors; ++i) held[i] = starts[first + std::size_t{chain_threads} * i];
#pragma unroll 1
  for (; steps >= unrolled_steps; steps -= unrolled_steps) advance<unrolled_steps>(held);
#pragma unroll 4
  for (; steps > 0; --steps) advance<1>(held);
#pragma unroll
  for (int i = 0; i < vectors; ++i) ends[first + std::size_t{chain_threads} * i] = held[i];
}

__global__ void count_aperiodic(const unsigned* data, std::size_t words, std::size_t period,
                                unsigned* count) {
  const std::size_t at = period + std::size_t{blockIdx.x} * chain_threads + threadIdx.x;
  if (at < words && data[at] != data[at - period]) atomicAdd(count, 1);
}

}  // namespace

template <class T>
cudaError_t launch_chains(const T* starts, T* ends, std::size_t count, int steps,
                          cudaStream_t stream) {
  multiply_add<<<count / chains_in_block, chain_threads, 0, stream>>>(
      reinterpret_cast<const Vector<T>*>(starts), reinterpret_cast<Vector<T>*>(ends), steps);
  return cudaGetLastError();
}

template cudaError_t launch_chains(const float*, float*, std::size_t, int, cudaStream_t);
template cudaError_t launch_chains(const double*, double*, std::size_t, int, cudaStream_t);

cudaError_t launch_count_aperiodic(const void* data, std::size_t words, std::size_t period,
                                   unsigned* count) {
  count_aperiodic<<<words / chain_threads + 1, chain_threads>>>(static_cast<const unsigned*>(data),
                                                                words, period, count);
  return cudaGetLastError();
}

}  // namespace cudacost
