// One warp's accesses in known patterns, which tests/binary/test_explain.py counts with both
// cudacost and Nsight Compute.
#include <cuda_pipeline.h>

#include <cudacost/harness.hpp>

#include "access_patterns.hpp"

namespace cudacost::test {
namespace {

constexpr int elements = 1024;

struct Lanes {
  int element[32];
};

// One load and one store in each kind of memory.
template <class T>
__global__ void access(Lanes lanes, T* data) {
  __shared__ T shared[elements];
  const int at = lanes.element[threadIdx.x];
  if (at >= 0) shared[at] = data[at];
  __syncthreads();
  if (at >= 0) data[elements + at] = shared[at];
}

__global__ void copy_and_load_matrix(int stride, int4* data) {
#if __CUDA_ARCH__ >= 800
  __shared__ int4 shared[elements];
  const unsigned at = threadIdx.x * stride;
  __pipeline_memcpy_async(&shared[at], &data[at], sizeof(int4));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  int2 rows;
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
               : "=r"(rows.x), "=r"(rows.y)
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(&shared[at]))));
  data[elements + threadIdx.x].x = rows.x + rows.y;
#endif
}

template <class T>
void pattern(Bench& bench) {
  const AccessPattern chosen = access_patterns().at(bench.size("number"));
  Lanes lanes{};
  std::copy(chosen.begin(), chosen.end(), lanes.element);
  const Buffer data(sizeof(T) * 2 * elements);
  bench.measure([&](cudaStream_t stream) { access<<<1, 32, 0, stream>>>(lanes, data.data<T>()); });
}

void matrix(Bench& bench) {
  const Buffer data(sizeof(int4) * 2 * elements);
  const auto stride = static_cast<int>(bench.number("stride"));
  bench.measure([&](cudaStream_t stream) {
    copy_and_load_matrix<<<1, 32, 0, stream>>>(stride, data.data<int4>());
  });
}

void add_patterns(Suite& suite) {
  Tiers<std::int64_t> numbers;
  for (std::size_t at = 0; at < access_patterns().size(); ++at)
    numbers.quick.push_back(static_cast<std::int64_t>(at));
  suite.add("pattern/4", pattern<int>, Timer::kernel).axis("number", numbers);
  suite.add("pattern/8", pattern<int2>, Timer::kernel).axis("number", numbers);
  suite.add("pattern/16", pattern<int4>, Timer::kernel).axis("number", numbers);
  suite.add("matrix", matrix, Timer::kernel).axis("stride", {1, 2, 8});
}

}  // namespace
}  // namespace cudacost::test

int main(int argc, char** argv) { return cudacost::run(argc, argv, cudacost::test::add_patterns); }
