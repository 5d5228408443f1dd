#include "product.hpp"

#include <cublasLt.h>

#include <algorithm>
#include <array>
#include <limits>

#include "../system/cublas_library.hpp"
#include "../verification/elements.hpp"
#include "kernels.hpp"

namespace cudacost {
namespace {

#define LT(function) CUBLAS("cublasLt", function)
#define CALL_LT(function, ...) check_cublas(LT(function)(__VA_ARGS__), #function)

struct Format {
  Element element;
  cudaDataType type;
};

struct Recipe {
  Format inputs;
  Format output;
  cublasComputeType_t compute;
  int least_capability;
  int shortening;  // Of k, so that a product takes about a millisecond on an H100.
  double tolerance;
};

Recipe recipe_of(Arithmetic type) {
  constexpr Format f64{Element::f64, CUDA_R_64F};
  constexpr Format f32{Element::f32, CUDA_R_32F};
  constexpr Format f16{Element::f16, CUDA_R_16F};
  constexpr Format bf16{Element::bf16, CUDA_R_16BF};
  constexpr Format fp8{Element::e4m3, CUDA_R_8F_E4M3};
  switch (type) {
    case Arithmetic::f64_tensor:
      return {f64, f64, CUBLAS_COMPUTE_64F, 80, 8, 1e-10};
    case Arithmetic::tf32:
      return {f32, f32, CUBLAS_COMPUTE_32F_FAST_TF32, 80, 2, 0x1p-7};
    case Arithmetic::f16:
      return {f16, f16, CUBLAS_COMPUTE_32F, 70, 1, 0x1p-8};
    case Arithmetic::bf16:
      return {bf16, bf16, CUBLAS_COMPUTE_32F, 80, 1, 0x1p-6};
    case Arithmetic::fp8:  // Its fast sums keep about 14 bits.
      return {fp8, bf16, CUBLAS_COMPUTE_32F, 89, 1, 0x1p-3};
    default:
      throw std::logic_error(name_of(type) + " is no type of a tensor core");
  }
}

// 4224 is 33 tiles of 128, which makes whole waves on 132 multiprocessors.
constexpr std::array shapes{ProductShape{4224, 4096, 16384}, ProductShape{4224, 8192, 8192},
                            ProductShape{8448, 4096, 8192}, ProductShape{8448, 8192, 4096}};
constexpr int algorithms_tried = 2;
constexpr std::size_t workspace_bytes = 32 << 20;
constexpr int nan_bytes = 0xff;

std::size_t most_elements(int ProductShape::* rows, int ProductShape::* columns) {
  std::size_t most = 0;
  for (const ProductShape& shape : shapes)
    most = std::max(most, std::size_t{1} * (shape.*rows) * (shape.*columns));
  return most;
}

Buffer random_matrix(Arithmetic type, int ProductShape::* side, std::uint64_t seed) {
  const Recipe recipe = recipe_of(type);
  const std::size_t count = most_elements(side, &ProductShape::k) / recipe.shortening;
  Buffer matrix(count * bytes_of(recipe.inputs.element));
  check(launch_fill_random(matrix.data(), recipe.inputs.element, count, seed));
  return matrix;
}

Arithmetic supported(Arithmetic type, const Gpu& gpu) {
  const int least = recipe_of(type).least_capability;
  if (10 * gpu.compute_major + gpu.compute_minor >= least) return type;
  throw Skip("this GPU's tensor cores lack the type, which needs compute capability " +
             std::to_string(least / 10) + "." + std::to_string(least % 10));
}

std::shared_ptr<cublasLtContext> make_handle() {
  cublasLtHandle_t handle = nullptr;
  CALL_LT(cublasLtCreate, &handle);
  return {handle, LT(cublasLtDestroy)};
}

std::shared_ptr<cublasLtMatrixLayoutOpaque_t> make_layout(Format format, int rows, int columns) {
  cublasLtMatrixLayout_t layout = nullptr;
  CALL_LT(cublasLtMatrixLayoutCreate, &layout, format.type, rows, columns, rows);
  return {layout, LT(cublasLtMatrixLayoutDestroy)};
}

std::shared_ptr<cublasLtMatmulDescOpaque_t> make_operation(Arithmetic type) {
  cublasLtMatmulDesc_t made = nullptr;
  const cudaDataType scale = type == Arithmetic::f64_tensor ? CUDA_R_64F : CUDA_R_32F;
  CALL_LT(cublasLtMatmulDescCreate, &made, recipe_of(type).compute, scale);
  std::shared_ptr<cublasLtMatmulDescOpaque_t> operation(made, LT(cublasLtMatmulDescDestroy));
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
    CALL_LT(cublasLtMatmulDescSetAttribute, made, attribute, &value, sizeof value);
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  if (type == Arithmetic::fp8) set(CUBLASLT_MATMUL_DESC_FAST_ACCUM, std::int8_t{1});
  return operation;
}

std::shared_ptr<cublasLtMatmulPreferenceOpaque_t> make_preference() {
  cublasLtMatmulPreference_t made = nullptr;
  CALL_LT(cublasLtMatmulPreferenceCreate, &made);
  std::shared_ptr<cublasLtMatmulPreferenceOpaque_t> preference(made,
                                                               LT(cublasLtMatmulPreferenceDestroy));
  CALL_LT(cublasLtMatmulPreferenceSetAttribute, made, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
          &workspace_bytes, sizeof workspace_bytes);
  return preference;
}

// The second of two calls, since the first loads the kernel.
float milliseconds_of(const StreamWork& work) {
  const Stream stream = make_stream();
  const Event start = make_event(cudaEventDefault);
  const Event stop = make_event(cudaEventDefault);
  work(stream);
  check(cudaEventRecord(start, stream));
  work(stream);
  check(cudaEventRecord(stop, stream));
  check(cudaEventSynchronize(stop));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop));
  return milliseconds;
}

}  // namespace

struct Product::Plan {
  ProductShape shape;
  std::shared_ptr<cublasLtContext> handle;
  std::shared_ptr<cublasLtMatmulDescOpaque_t> operation;
  std::shared_ptr<cublasLtMatrixLayoutOpaque_t> a, b, d;
  cublasLtMatmulAlgo_t algorithm{};

  std::vector<cublasLtMatmulHeuristicResult_t> suggestions() const {
    std::vector<cublasLtMatmulHeuristicResult_t> found(algorithms_tried);
    int count = 0;
    CALL_LT(cublasLtMatmulAlgoGetHeuristic, handle.get(), operation.get(), a.get(), b.get(),
            d.get(), d.get(), make_preference().get(), algorithms_tried, found.data(), &count);
    found.resize(count);
    return found;
  }
};

Product::Product(Arithmetic type, const Gpu& gpu)
    : type_(supported(type, gpu)),
      a_(random_matrix(type, &ProductShape::m, 1)),
      b_(random_matrix(type, &ProductShape::n, 2)),
      d_(most_elements(&ProductShape::m, &ProductShape::n) *
         bytes_of(recipe_of(type).output.element)),
      workspace_(workspace_bytes) {
  check(cudaDeviceSynchronize());
  choose_plan();
  check(cudaMemset(d_.data(), nan_bytes, d_.size()));
}

void Product::choose_plan() {
  const Recipe recipe = recipe_of(type_);
  const auto handle = make_handle();
  const auto operation = make_operation(type_);
  std::shared_ptr<const Plan> best;
  float least = std::numeric_limits<float>::infinity();
  for (auto [m, n, k] : shapes) {
    k /= recipe.shortening;
    Plan plan{.shape = {m, n, k},
              .handle = handle,
              .operation = operation,
              .a = make_layout(recipe.inputs, k, m),
              .b = make_layout(recipe.inputs, k, n),
              .d = make_layout(recipe.output, m, n)};
    for (const auto& suggested : plan.suggestions()) {
      plan.algorithm = suggested.algo;
      plan_ = std::make_shared<const Plan>(plan);
      const float took = milliseconds_of([&](cudaStream_t stream) { queue(stream); });
      if (took < least) least = took, best = plan_;
    }
  }
  if (!best) throw Skip("cuBLASLt has no algorithm for the type on this GPU");
  plan_ = best;
}

void Product::queue(cudaStream_t stream) const {
  constexpr double one = 1;
  constexpr float single_one = 1;
  constexpr double zero = 0;  // As a float too.
  const void* const alpha =
      type_ == Arithmetic::f64_tensor ? static_cast<const void*>(&one) : &single_one;
  const Plan& plan = *plan_;
  CALL_LT(cublasLtMatmul, plan.handle.get(), plan.operation.get(), alpha, a_.data(), plan.a.get(),
          b_.data(), plan.b.get(), &zero, d_.data(), plan.d.get(), d_.data(), plan.d.get(),
          &plan.algorithm, workspace_.data(), workspace_.size(), stream);
}

double Product::flops() const { return 2.0 * plan_->shape.m * plan_->shape.n * plan_->shape.k; }

std::string Product::shape() const {
  const auto [m, n, k] = plan_->shape;
  return std::to_string(m) + "x" + std::to_string(n) + "x" + std::to_string(k);
}

Verdict Product::holds_product() const {
  const Recipe recipe = recipe_of(type_);
  const auto [m, n, k] = plan_->shape;
  const ProductOperands operands{
      a_.data(), b_.data(), d_.data(), recipe.inputs.element, recipe.output.element, m, n, k};
  const unsigned wrong = written_by_kernel(0U, [&](unsigned* count) {
    return launch_count_wrong_tiles(operands, recipe.tolerance, count);
  });
  return {wrong == 0 ? "" : std::to_string(wrong) + " tiles of the product are off"};
}

}  // namespace cudacost
