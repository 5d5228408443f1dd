#include "cudacost/row_sum.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <bit>
#include <map>
#include <mutex>

#include "launch.hpp"

namespace cudacost {
namespace {

// 4 TiB: past any GPU's memory, and small enough that no index overflows.
constexpr std::int64_t most_bytes = std::int64_t{1} << 42;

template <class T>
bool points_to(const void* pointer) {
  return pointer != nullptr && reinterpret_cast<std::uintptr_t>(pointer) % sizeof(T) == 0;
}

template <class T>
bool has_valid_shape(const Matrix<T>& matrix) {
  constexpr std::int64_t element_bytes = sizeof(T);
  if (matrix.rows < 0 || matrix.cols < 0 || matrix.cols > most_bytes / element_bytes) return false;
  const std::int64_t row_bytes = matrix.cols * element_bytes;
  const std::int64_t pitch = matrix.pitch_bytes != 0 ? matrix.pitch_bytes : row_bytes;
  return pitch >= row_bytes && pitch % element_bytes == 0 &&
         matrix.rows <= most_bytes / (pitch != 0 ? pitch : 1);
}

cudaError_t describe(int ordinal, row_sum_detail::Device* device) {
  cudaError_t error = cudaSuccess;
  const auto ask = [&](cudaDeviceAttr attribute) {
    int value = 0;
    if (error == cudaSuccess) error = cudaDeviceGetAttribute(&value, attribute, ordinal);
    return value;
  };
  const double transfers_per_second = 2e3 * ask(cudaDevAttrMemoryClockRate);
  *device = {.multiprocessors = ask(cudaDevAttrMultiProcessorCount),
             .threads_per_multiprocessor = ask(cudaDevAttrMaxThreadsPerMultiProcessor),
             .l2_bytes = ask(cudaDevAttrL2CacheSize),
             .bytes_per_second = transfers_per_second * ask(cudaDevAttrGlobalMemoryBusWidth) / 8};
  return error;
}

// Asking for the memory's clock takes longer than most row sums, so each device is asked once.
cudaError_t describe_current(row_sum_detail::Device* device) {
  static std::mutex mutex;
  static std::map<int, row_sum_detail::Device> described;
  int ordinal = 0;
  if (const cudaError_t error = cudaGetDevice(&ordinal)) return error;
  const std::scoped_lock lock(mutex);
  if (!described.contains(ordinal)) {
    if (const cudaError_t error = describe(ordinal, device)) return error;
    described[ordinal] = *device;
  }
  *device = described[ordinal];
  return cudaSuccess;
}

}  // namespace

template <class T>
cudaError_t row_sum_detail::plan_for(const Matrix<T>& matrix, int threads, Plan* plan) {
  Device device;
  if (const cudaError_t error = describe_current(&device)) return error;
  const std::int64_t row_bytes = matrix.cols * std::int64_t{sizeof(T)};
  const bool packed = matrix.pitch_bytes == 0 || matrix.pitch_bytes == row_bytes;
  const auto address = reinterpret_cast<std::uintptr_t>(matrix.data);
  const int alignment =
      1 << std::countr_zero(address | row_bytes | matrix.pitch_bytes | vector_bytes);
  *plan = choose_plan({matrix.rows, matrix.cols, sizeof(T), packed, alignment}, device, threads);
  return cudaSuccess;
}

template <class T>
cudaError_t row_sum_workspace_bytes(const Matrix<T>& matrix, std::size_t* bytes) {
  if (bytes == nullptr || !has_valid_shape(matrix)) return cudaErrorInvalidValue;
  *bytes = 0;
  if (matrix.rows == 0 || matrix.cols == 0) return cudaSuccess;
  row_sum_detail::Plan plan;
  if (const cudaError_t error = row_sum_detail::plan_for(matrix, 0, &plan)) return error;
  *bytes = row_sum_detail::workspace_bytes_for(matrix, plan);
  return cudaSuccess;
}

template <class T>
cudaError_t row_sum(const Matrix<T>& matrix, SumOf<T>* sums, void* workspace,
                    std::size_t workspace_bytes, cudaStream_t stream) {
  if (!has_valid_shape(matrix)) return cudaErrorInvalidValue;
  if (matrix.rows == 0) return cudaSuccess;
  if (!points_to<SumOf<T>>(sums)) return cudaErrorInvalidValue;
  if (matrix.cols == 0) return cudaMemsetAsync(sums, 0, matrix.rows * sizeof *sums, stream);
  if (!points_to<T>(matrix.data)) return cudaErrorInvalidValue;

  row_sum_detail::Plan plan;
  if (const cudaError_t error = row_sum_detail::plan_for(matrix, 0, &plan)) return error;
  const std::size_t needed = row_sum_detail::workspace_bytes_for(matrix, plan);
  if (needed > 0 && (workspace_bytes < needed || !points_to<SumOf<T>>(workspace)))
    return cudaErrorInvalidValue;
  return row_sum_detail::launch(matrix, plan, sums, workspace, stream);
}

#define CUDACOST_INSTANTIATE(T)                                                 \
  template cudaError_t row_sum_detail::plan_for(const Matrix<T>&, int, Plan*);  \
  template cudaError_t row_sum_workspace_bytes(const Matrix<T>&, std::size_t*); \
  template cudaError_t row_sum(const Matrix<T>&, SumOf<T>*, void*, std::size_t, cudaStream_t)

CUDACOST_INSTANTIATE(float);
CUDACOST_INSTANTIATE(double);
CUDACOST_INSTANTIATE(__half);
CUDACOST_INSTANTIATE(__nv_bfloat16);

}  // namespace cudacost
