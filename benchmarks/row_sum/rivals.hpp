// What cudacost::row_sum is held against: the three row sums that textbooks teach, for f32 and f64,
// and CUB's.
#pragma once

#include "operands.hpp"

namespace cudacost {

// What sums one row in a textbook kernel, or else cudacost::row_sum.
enum class Kernel { thread, warp, block, tuned };

inline Names<Kernel> names_of(Kernel) {
  return {{Kernel::thread, "thread"},
          {Kernel::warp, "warp"},
          {Kernel::block, "block"},
          {Kernel::tuned, "tuned"}};
}

inline std::size_t shared_bytes_per_thread(Kernel kernel, const Operands& operands) {
  return kernel == Kernel::block ? operands.element_bytes() : 0;
}

// For the occupancy queries.
const void* textbook_kernel(Kernel kernel, Type type);

// What cudaOccupancyMaxPotentialBlockSize suggests for any kernel.
cudaError_t suggested_block_size(const void* kernel, std::size_t shared_per_thread, int* block);

// A warp for each row needs whole warps. The others take any block size.
cudaError_t launch_textbook(Kernel kernel, int block, const Operands& operands,
                            cudaStream_t stream);

// Such as 300001 for 3.0.1.
int cub_version();

// For packed rows. As in CUB, a null workspace only asks for its size.
cudaError_t cub_row_sum(const Operands& operands, void* workspace, std::size_t& workspace_bytes,
                        cudaStream_t stream);

}  // namespace cudacost
