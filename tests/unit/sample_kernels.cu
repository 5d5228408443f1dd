// Compiled to cubins for code_test.cpp, which finds each marked line by its mark.
#include <mma.h>

#include <cstdint>

#ifndef SCALE
#define SCALE 2
#endif

__device__ __forceinline__ float inner(const float* x, std::size_t i) {
  return __ldg(x + i * 33);  // inner
}

extern "C" __global__ void inlined(const float* x, float* y) {
  y[threadIdx.x] = inner(x, threadIdx.x);  // outer
}

__device__ __noinline__ float scaled(float x) { return x * SCALE; }

extern "C" __global__ void calling(float* x) { x[threadIdx.x] = scaled(x[threadIdx.x]); }

extern "C" __global__ void indexing(float* x, int at) {
  float values[1000];
  for (int i = 0; i < 1000; ++i) values[i] = x[i];
  values[at + 1] = 0;
  x[0] = values[at];  // local
}

extern "C" __global__ void sampling(cudaTextureObject_t texture, float* y) {
  y[0] = tex2D<float>(texture, y[1], y[2]);
}

extern "C" __global__ void multiplying(const half* x, float* y) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  load_matrix_sync(a, x, 16), load_matrix_sync(b, x, 16), fill_fragment(c, 0);
  mma_sync(c, a, b, c);
  store_matrix_sync(y, c, 16, mem_row_major);
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
extern "C" __global__ void bulk(std::uint64_t map, unsigned at) {
  asm volatile(
      "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%0}], [%0];" ::"r"(at),
      "l"(map));
}

extern "C" __global__ void multicast(std::uint64_t map, unsigned at, short to) {
  asm volatile(
      "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%0}], [%0], %2;" ::"r"(at),
      "l"(map), "h"(to));
}

extern "C" __global__ void grouped(std::uint64_t matrix, float4* y) {
  float4 c{};
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
      : "+f"(c.x), "+f"(c.y), "+f"(c.z), "+f"(c.w)
      : "l"(matrix));
  *y = c;
}
#endif
