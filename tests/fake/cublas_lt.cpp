// A cuBLASLt whose products take a known time, and write one zero. Shapes of 8448 x 4096 are
// fastest.
#include <cublasLt.h>

#include <string_view>

#include "state.hpp"

namespace cudacost::fake {
namespace {

struct Layout {
  cudaDataType type;
  std::uint64_t rows;
  std::uint64_t columns;
};

const Layout& layout_of(cublasLtMatrixLayout_t handle) {
  return *reinterpret_cast<Layout*>(handle);
}

int width_of(cudaDataType type) {
  return type == CUDA_R_64F ? 8 : type == CUDA_R_32F ? 4 : type == CUDA_R_8F_E4M3 ? 1 : 2;
}

cublasStatus_t make_layout(Layout** made, cudaDataType type, std::uint64_t rows,
                           std::uint64_t columns, std::int64_t /*pitch*/) {
  *made = new Layout{type, rows, columns};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t destroy_layout(const Layout* layout) {
  delete layout;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t suggest(void*, void*, void*, void*, void*, void*, void*, int, void*,
                       int* count) {  // NOLINT(*-named-parameter)
  *count = 1;
  return CUBLAS_STATUS_SUCCESS;
}

// NOLINTNEXTLINE(*-named-parameter)
cublasStatus_t multiply(void*, void*, void*, const void* a, cublasLtMatrixLayout_t of_a,
                        const void* b, cublasLtMatrixLayout_t of_b, void*, void*, void*, void* d,
                        cublasLtMatrixLayout_t of_d, void*, void*, std::size_t,
                        cudaStream_t stream) {
  const auto access = [](const void* data, cublasLtMatrixLayout_t of, bool is_write) {
    const auto [type, rows, columns] = layout_of(of);
    return Access{data, rows * columns * width_of(type), is_write};
  };
  const auto [type, k, m] = layout_of(of_a);
  const std::uint64_t n = layout_of(of_b).columns;
  const double rate = fp8_flops_per_second / width_of(type) * (m == 8448 && n == 4096 ? 1 : 0.9);
  launch(stream,
         {.touches = {access(a, of_a, false), access(b, of_b, false), access(d, of_d, true)},
          .body = [d] { *static_cast<unsigned char*>(d) = 0; },
          .seconds = 2 * static_cast<double>(m * n * k) / rate});
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t do_nothing() { return CUBLAS_STATUS_SUCCESS; }

}  // namespace

void* cublas_lt_function(std::string_view name) {
  if (name == "cublasLtMatrixLayoutCreate") return reinterpret_cast<void*>(make_layout);
  if (name == "cublasLtMatrixLayoutDestroy") return reinterpret_cast<void*>(destroy_layout);
  if (name == "cublasLtMatmulAlgoGetHeuristic") return reinterpret_cast<void*>(suggest);
  return name == "cublasLtMatmul" ? reinterpret_cast<void*>(multiply)
                                  : reinterpret_cast<void*>(do_nothing);
}

}  // namespace cudacost::fake
