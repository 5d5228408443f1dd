// The steps of row_sum, apart, for sweeping its block size.
#pragma once

#include "cudacost/row_sum.hpp"
#include "plan.hpp"

namespace cudacost::row_sum_detail {

// The matrix is valid and not empty.
template <class T>
cudaError_t plan_for(const Matrix<T>& matrix, int threads, Plan* plan);

template <class T>
std::size_t workspace_bytes_for(const Matrix<T>& matrix, const Plan& plan) {
  return plan.parts > 1 ? matrix.rows * plan.parts * sizeof(SumOf<T>) : 0;
}

template <class T>
std::size_t shared_bytes_for(const Matrix<T>& matrix, const Plan& plan) {
  if (plan.strategy != Strategy::tiles) return 0;
  return plan.rows_per_block * matrix.cols * sizeof(T) + line_bytes + vector_bytes;
}

// The kernel of the first pass, for the occupancy queries.
template <class T>
const void* kernel_for(const Plan& plan);

template <class T>
cudaError_t launch(Matrix<T> matrix, const Plan& plan, SumOf<T>* sums, void* workspace,
                   cudaStream_t stream);

}  // namespace cudacost::row_sum_detail
