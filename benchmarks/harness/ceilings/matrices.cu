#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "../verification/elements.hpp"
#include "kernels.hpp"

namespace cudacost {
namespace {

constexpr int matrix_threads = 256;

__global__ void fill_random(void* data, Element element, std::size_t count, std::uint64_t seed) {
  const std::size_t at = std::size_t{blockIdx.x} * matrix_threads + threadIdx.x;
  if (at >= count) return;
  const double value = random_number(at, seed);
  const auto single = static_cast<float>(value);
  if (element == Element::f64) static_cast<double*>(data)[at] = value;
  if (element == Element::f32) static_cast<float*>(data)[at] = single;
  if (element == Element::f16) static_cast<__half*>(data)[at] = __half(single);
  if (element == Element::bf16) static_cast<__nv_bfloat16*>(data)[at] = __nv_bfloat16(single);
  if (element == Element::e4m3) static_cast<__nv_fp8_e4m3*>(data)[at] = __nv_fp8_e4m3(single);
}

__device__ double number_in(const void* matrix, Element element, int rows, int row, int column) {
  Array elements{const_cast<void*>(matrix), element};
  elements.strides[0] = bytes_of(element);
  const std::size_t at = static_cast<std::size_t>(column) * rows + row;
  return number_from(element, bits_at(elements, at)).real;
}

__global__ void count_wrong_tiles(ProductOperands product, double tolerance, unsigned* count) {
  const auto [a, b, d, inputs, output, m, n, k] = product;
  const auto top = static_cast<int>(blockIdx.x * checked_tile);
  const auto left = static_cast<int>(blockIdx.y * checked_tile);
  const std::uint64_t chosen =
      Pattern{}.word(std::size_t{blockIdx.y} * gridDim.x + blockIdx.x) >> 32;
  const auto row = static_cast<int>(top + chosen % checked_tile);
  const auto column = static_cast<int>(left + chosen / checked_tile % checked_tile);

  __shared__ double expected;
  if (threadIdx.x == 0) expected = 0;
  __syncthreads();
  double part = 0;
  for (auto i = static_cast<int>(threadIdx.x); i < k; i += matrix_threads)
    part += number_in(a, inputs, k, i, row) * number_in(b, inputs, k, i, column);
  atomicAdd(&expected, part);
  bool has_nan = false;
  for (auto i = static_cast<int>(threadIdx.x); i < checked_tile * checked_tile; i += matrix_threads)
    has_nan |= isnan(number_in(d, output, m, top + i % checked_tile, left + i / checked_tile));
  const bool is_unwritten = __syncthreads_or(static_cast<int>(has_nan)) != 0;

  const double usual = sqrt(static_cast<double>(k)) / 3;
  const double error = fabs(number_in(d, output, m, row, column) - expected);
  if (threadIdx.x == 0 && (is_unwritten || error > tolerance * (fabs(expected) + usual)))
    atomicAdd(count, 1);
}

}  // namespace

cudaError_t launch_fill_random(void* data, Element element, std::size_t count, std::uint64_t seed) {
  fill_random<<<count / matrix_threads + 1, matrix_threads>>>(data, element, count, seed);
  return cudaGetLastError();
}

cudaError_t launch_count_wrong_tiles(const ProductOperands& product, double tolerance,
                                     unsigned* count) {
  const dim3 tiles(product.m / checked_tile, product.n / checked_tile);
  count_wrong_tiles<<<tiles, matrix_threads>>>(product, tolerance, count);
  return cudaGetLastError();
}

}  // namespace cudacost
