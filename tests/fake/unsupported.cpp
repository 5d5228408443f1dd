// What is tested only on a GPU, since faking it would test only the fake. Each call skips its case.
#include "api/counting_kernel.hpp"
#include "row_sum/launch.hpp"
#include "row_sum/rivals.hpp"
#include "row_sum/test_matrix.hpp"
#include "state.hpp"
#include "timer/spin_kernel.hpp"

#define UNSUPPORTED(function, ...)                                           \
  cudaError_t function(__VA_ARGS__) {                                        \
    return cudacost::fake::in_context([] { return cudaErrorNotSupported; }); \
  }

UNSUPPORTED(cudaOccupancyMaxActiveBlocksPerMultiprocessor, int*, const void*, int, std::size_t)

UNSUPPORTED(cudaFuncGetAttributes, cudaFuncAttributes*, const void*)
UNSUPPORTED(cudaCtxResetPersistingL2Cache, void)
UNSUPPORTED(cudaDeviceGetLimit, std::size_t*, cudaLimit)
UNSUPPORTED(cudaGetFuncBySymbol, cudaFunction_t*, const void*)
UNSUPPORTED(cudaGraphDestroy, cudaGraph_t)
UNSUPPORTED(cudaGraphExecDestroy, cudaGraphExec_t)
UNSUPPORTED(cudaGraphInstantiate, cudaGraphExec_t*, cudaGraph_t, unsigned long long)
UNSUPPORTED(cudaGraphLaunch, cudaGraphExec_t, cudaStream_t)
UNSUPPORTED(cudaInitDevice, int, unsigned, unsigned)
UNSUPPORTED(cudaLaunchKernel, const void*, dim3, dim3, void**, std::size_t, cudaStream_t)
UNSUPPORTED(cudaStreamBeginCapture, cudaStream_t, cudaStreamCaptureMode)
UNSUPPORTED(cudaStreamEndCapture, cudaStream_t, cudaGraph_t*)
UNSUPPORTED(cudaDeviceGetDefaultMemPool, cudaMemPool_t*, int)
UNSUPPORTED(cudaFreeAsync, void*, cudaStream_t)
UNSUPPORTED(cudaMalloc3D, cudaPitchedPtr*, cudaExtent)
UNSUPPORTED(cudaMallocAsync, void**, std::size_t, cudaStream_t)
UNSUPPORTED(cudaMallocFromPoolAsync, void**, std::size_t, cudaMemPool_t, cudaStream_t)
UNSUPPORTED(cudaMemPoolCreate, cudaMemPool_t*, const cudaMemPoolProps*)
UNSUPPORTED(cudaMemPoolDestroy, cudaMemPool_t)
UNSUPPORTED(cudaMemPoolGetAttribute, cudaMemPool_t, cudaMemPoolAttr, void*)
UNSUPPORTED(cudaMemPoolSetAttribute, cudaMemPool_t, cudaMemPoolAttr, void*)
UNSUPPORTED(cudaMemPoolTrimTo, cudaMemPool_t, std::size_t)
#if CUDART_VERSION >= 13000
UNSUPPORTED(cudaMemPrefetchAsync, const void*, std::size_t, cudaMemLocation, unsigned, cudaStream_t)
#else
UNSUPPORTED(cudaMemPrefetchAsync, const void*, std::size_t, int, cudaStream_t)
#endif

namespace cudacost {

UNSUPPORTED(cub_row_sum, const Operands&, void*, std::size_t&, cudaStream_t)
UNSUPPORTED(launch_fill_test_matrix, const Operands&)
UNSUPPORTED(launch_find_wrong_sum, const Operands&, unsigned long long*)
UNSUPPORTED(suggested_block_size, const void*, std::size_t, int*)
UNSUPPORTED(launch_textbook, Kernel, int, const Operands&, cudaStream_t)
UNSUPPORTED(launch_spin, std::uint64_t, std::uint64_t*, cudaStream_t)

const void* counting_kernel() { return nullptr; }
int cub_version() { return 0; }
const void* textbook_kernel(Kernel, Type) { return nullptr; }

namespace row_sum_detail {

template <class T>
UNSUPPORTED(launch, Matrix<T>, const Plan&, SumOf<T>*, void*, cudaStream_t)

template <class T>
const void* kernel_for(const Plan&) {
  return nullptr;
}

// By decltype, so that the signature is written once.
#define INSTANTIATE(T)                    \
  template decltype(launch<T>) launch<T>; \
  template decltype(kernel_for<T>) kernel_for<T>

template decltype(kernel_for<float>) kernel_for<float>;  // Its launch is in kernels.cpp.
INSTANTIATE(double);
INSTANTIATE(__half);
INSTANTIATE(__nv_bfloat16);

}  // namespace row_sum_detail
}  // namespace cudacost
