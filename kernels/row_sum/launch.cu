#include <climits>

#include "kernels.cuh"
#include "launch.hpp"

namespace cudacost::row_sum_detail {
namespace {

template <class T>
auto typed_kernel_for(const Plan& plan) -> void (*)(Job<T>) {
  switch (plan.strategy) {
    case Strategy::threads:
      return sum_by_threads<T>;
    case Strategy::words:
      if constexpr (sizeof(T) <= sizeof(unsigned)) {
        if (plan.word_bytes == sizeof(unsigned)) return sum_by_words<T, unsigned>;
      }
      return plan.word_bytes == sizeof(uint2) ? sum_by_words<T, uint2> : sum_by_words<T, uint4>;
    case Strategy::tiles:
      return plan.evict_first ? sum_by_tiles<T, true> : sum_by_tiles<T, false>;
    case Strategy::lanes:
      return plan.evict_first ? sum_by_lanes<T, true> : sum_by_lanes<T, false>;
    default:
      return plan.parts > 1 ? sum_by_parts<T> : sum_by_blocks<T>;
  }
}

// Starts early where it can, which hides most of its launch behind the first pass.
template <class Sum>
cudaError_t launch_second_pass(const Matrix<Sum>& parts, int threads, Sum* sums,
                               cudaStream_t stream) {
  cudaFuncAttributes compiled{};
  if (const cudaError_t error = cudaFuncGetAttributes(&compiled, add_parts<Sum>)) return error;
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const bool waits_by_itself = compiled.ptxVersion >= 90;
  const cudaLaunchConfig_t config{dim3(parts.rows), dim3(threads), 0,
                                  stream,           &early,        waits_by_itself ? 1U : 0U};
  return cudaLaunchKernelEx(&config, add_parts<Sum>, parts, sums);
}

}  // namespace

template <class T>
const void* kernel_for(const Plan& plan) {
  return reinterpret_cast<const void*>(typed_kernel_for<T>(plan));
}

template <class T>
cudaError_t launch(Matrix<T> matrix, const Plan& plan, SumOf<T>* sums, void* workspace,
                   cudaStream_t stream) {
  using Sum = SumOf<T>;
  if (matrix.pitch_bytes == 0) matrix.pitch_bytes = matrix.cols * std::int64_t{sizeof(T)};
  const std::int64_t blocks =
      (matrix.rows + plan.rows_per_block - 1) / plan.rows_per_block * plan.parts;
  if (blocks > INT_MAX) return cudaErrorInvalidValue;
  const dim3 block = plan.lanes > 0 ? dim3(plan.lanes, plan.threads / plan.lanes) : plan.threads;
  const cudaLaunchConfig_t config{dim3(blocks), block,   shared_bytes_for(matrix, plan),
                                  stream,       nullptr, 0};
  const Job<T> job{matrix, plan.parts > 1 ? static_cast<Sum*>(workspace) : sums,
                   static_cast<unsigned>(plan.rows_per_block), static_cast<unsigned>(plan.parts),
                   static_cast<unsigned>(plan.cols_per_part)};
  const cudaError_t error = cudaLaunchKernelEx(&config, typed_kernel_for<T>(plan), job);
  if (error != cudaSuccess || plan.parts == 1) return error;
  const Matrix<Sum> parts{job.sums, matrix.rows, plan.parts,
                          plan.parts * std::int64_t{sizeof(Sum)}};
  return launch_second_pass(parts, plan.second_pass_threads, sums, stream);
}

#define CUDACOST_INSTANTIATE(T)                    \
  template const void* kernel_for<T>(const Plan&); \
  template cudaError_t launch(Matrix<T>, const Plan&, SumOf<T>*, void*, cudaStream_t)

CUDACOST_INSTANTIATE(float);
CUDACOST_INSTANTIATE(double);
CUDACOST_INSTANTIATE(__half);
CUDACOST_INSTANTIATE(__nv_bfloat16);

}  // namespace cudacost::row_sum_detail
