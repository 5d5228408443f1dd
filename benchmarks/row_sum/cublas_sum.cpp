#include "harness/system/cublas_library.hpp"
#include "problem.hpp"

namespace cudacost {
namespace {

#define CALL_CUBLAS(function, ...) check_cublas(CUBLAS("cublas", function)(__VA_ARGS__), #function)

std::shared_ptr<cublasContext> make_handle() {
  cublasHandle_t handle = nullptr;
  CALL_CUBLAS(cublasCreate_v2, &handle);
  return {handle, CUBLAS("cublas", cublasDestroy_v2)};
}

template <class T>
std::shared_ptr<Buffer> ones_for(const Matrix<T>& matrix) {
  auto ones = std::make_shared<Buffer>(matrix.cols * sizeof(T));
  const T one(1.0F);
  check(cudaMemcpy(ones->data(), &one, sizeof one, cudaMemcpyHostToDevice));
  for (std::size_t filled = sizeof one; filled < ones->size(); filled *= 2) {
    check(cudaMemcpy(ones->data() + filled, ones->data(), std::min(filled, ones->size() - filled),
                     cudaMemcpyDeviceToDevice));
  }
  return ones;
}

// cuBLAS is column-major, so it sees the transpose. It has no gemv from 16 bits into 32.
template <class T>
void multiply(cublasHandle_t handle, const Matrix<T>& matrix, const T* ones, SumOf<T>* sums) {
  const SumOf<T> one = 1;
  const SumOf<T> zero = 0;
  const auto [data, rows, cols, pitch_bytes] = matrix;
  const std::int64_t pitch = pitch_bytes / std::int64_t{sizeof(T)};
  if constexpr (std::is_same_v<T, float>) {
    CALL_CUBLAS(cublasSgemv_v2_64, handle, CUBLAS_OP_T, cols, rows, &one, data, pitch, ones, 1,
                &zero, sums, 1);
  } else if constexpr (std::is_same_v<T, double>) {
    CALL_CUBLAS(cublasDgemv_v2_64, handle, CUBLAS_OP_T, cols, rows, &one, data, pitch, ones, 1,
                &zero, sums, 1);
  } else {
    const cudaDataType type = std::is_same_v<T, __half> ? CUDA_R_16F : CUDA_R_16BF;
    CALL_CUBLAS(cublasSgemmEx_64, handle, CUBLAS_OP_T, CUBLAS_OP_N, rows, 1, cols, &one, data, type,
                pitch, ones, type, cols, &zero, sums, CUDA_R_32F, rows);
  }
}

}  // namespace

StreamWork cublas_row_sum(const Operands& operands) {
  return operands.visit([]<class T>(Matrix<T> matrix, SumOf<T>* sums) -> StreamWork {
    return [=, handle = make_handle(), ones = ones_for(matrix)](cudaStream_t stream) {
      CALL_CUBLAS(cublasSetStream_v2, handle.get(), stream);
      multiply(handle.get(), matrix, ones->template data<T>(), sums);
    };
  });
}

}  // namespace cudacost
