#include "kernels.hpp"

namespace cudacost {
namespace {

constexpr unsigned threads = 256;
constexpr unsigned loads = 4;

__device__ unsigned sink;

__global__ void read(const uint4* data, std::size_t bytes, unsigned* checksum) {
  const std::size_t vectors = bytes / sizeof(uint4);
  const std::size_t first = std::size_t{blockIdx.x} * threads * loads + threadIdx.x;
  uint4 loaded[loads];
#pragma unroll
  for (unsigned i = 0; i < loads; ++i) {
    const std::size_t index = first + std::size_t{i} * threads;
    loaded[i] = index < vectors ? __ldg(data + index) : uint4{};
  }
  unsigned bits = 0;
  if (first < bytes % sizeof(uint4))
    bits = reinterpret_cast<const unsigned char*>(data + vectors)[first] << (first % 4 * 8);
  for (const uint4& vector : loaded) bits ^= vector.x ^ vector.y ^ vector.z ^ vector.w;
  if (bits == 0x9E3779B9) sink = bits;  // Hardly ever, but the compiler has to keep the loads.
  if (checksum != nullptr) atomicXor(checksum, bits);
}

}  // namespace

cudaError_t launch_read(const void* data, std::size_t bytes, unsigned* checksum,
                        cudaStream_t stream) {
  constexpr std::size_t block_bytes = sizeof(uint4) * threads * loads;
  read<<<(bytes + block_bytes - 1) / block_bytes, threads, 0, stream>>>(
      static_cast<const uint4*>(data), bytes, checksum);
  return cudaGetLastError();
}

}  // namespace cudacost
