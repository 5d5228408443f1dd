// Pairs of a slow kernel and its cure. causes.json has the cause that each cure removes.
#include <cudacost/harness.hpp>

#include "accessors.cuh"

using namespace cudacost;

constexpr int warp = 32;
constexpr unsigned all_lanes = 0xffffffff;

template <class T>
__global__ void fill(T* values, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned hash = i * 0x9e3779b1u;
  hash = (hash ^ (hash >> 15)) * 0x85ebca6bu;
  if (i < n) values[i] = static_cast<T>(hash >> 8) / (1 << 24);
}

// Scattered numbers in [0, 1).
template <class T = float>
Buffer filled(unsigned n) {
  Buffer buffer(n * sizeof(T));
  fill<<<(n + 255) / 256, 256>>>(buffer.data<T>(), n);
  check(cudaDeviceSynchronize());
  return buffer;
}

bool is_slow(const Bench& bench) { return bench.word("version") == "slow"; }

__device__ float warp_sum(float value) {
  for (int step = warp / 2; step > 0; step /= 2) value += __shfl_xor_sync(all_lanes, value, step);
  return value;
}

// A row belongs to one warp, or to a whole block of 32 warps.
template <int RowThreads>
__device__ float row_total(float value, float* partials) {
  value = warp_sum(value);
  if constexpr (RowThreads > warp) {
    static_assert(RowThreads == warp * warp);
    if (threadIdx.x % warp == 0) partials[threadIdx.x / warp] = value;
    __syncthreads();
    value = warp_sum(partials[threadIdx.x % warp]);
  }
  return value;
}

constexpr int norm_block(int row_threads) { return row_threads > 128 ? row_threads : 128; }

// The defaults are the fast version. A high MinBlocks leaves too few registers for the row, and
// Chunked gives each thread adjacent columns, which puts a warp's accesses far apart.
template <int Cols, int RowThreads = warp, int MinBlocks = 4, bool Chunked = false>
__global__ void __launch_bounds__(norm_block(RowThreads), MinBlocks)
    layer_norm(const float* __restrict__ x, const float* __restrict__ gain,
               const float* __restrict__ bias, float* __restrict__ y) {
  constexpr int each = Cols / RowThreads;
  __shared__ float partials[2][warp];
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / RowThreads;
  const int first = threadIdx.x % RowThreads * (Chunked ? each : 1);
  constexpr int col_step = Chunked ? 1 : RowThreads;
  x += row * Cols;
  y += row * Cols;

  float values[each];
  float sum = 0;
#pragma unroll
  for (int i = 0; i < each; ++i) {
    values[i] = x[first + i * col_step];
    sum += values[i];
  }
  const float mean = row_total<RowThreads>(sum, partials[0]) / Cols;

  float squares = 0;
#pragma unroll
  for (int i = 0; i < each; ++i) {
    values[i] -= mean;
    squares += values[i] * values[i];
  }
  const float scale = rsqrtf(row_total<RowThreads>(squares, partials[1]) / Cols + 1e-5f);

#pragma unroll
  for (int i = 0; i < each; ++i) {
    const int col = first + i * col_step;
    y[col] = values[i] * scale * gain[col] + bias[col];
  }
}

// The template's arguments are those of the slow version.
template <int Cols, int RowThreads, int MinBlocks, bool Chunked>
void normalize(Bench& bench) {
  constexpr int n = 1 << 25;
  const Buffer x = filled(n), gain = filled(Cols), bias = filled(Cols), y(x.size());
  const auto kernel =
      is_slow(bench) ? layer_norm<Cols, RowThreads, MinBlocks, Chunked> : layer_norm<Cols>;
  const int row_threads = is_slow(bench) ? RowThreads : warp;
  const int block = norm_block(row_threads);
  bench.moves(x.size() + y.size());
  bench.computes(7.0 * n);
  bench.measure([&](cudaStream_t stream) {
    kernel<<<n / Cols * row_threads / block, block, 0, stream>>>(
        x.data<float>(), gain.data<float>(), bias.data<float>(), y.data<float>());
  });
}

template <bool AsStructs>
__global__ void kinetic_energy(const float* particles, float* energies, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float mass = particle_field<AsStructs>(particles, n, i, 0);
  float squares = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const float speed = particle_field<AsStructs>(particles, n, i, 8 + axis);
    squares += speed * speed;
  }
  energies[i] = mass * squares / 2;
}

void particles(Bench& bench) {
  constexpr int n = 1 << 22;
  const Buffer fields = filled(n * particle_fields), energies(n * sizeof(float));
  const auto kernel = is_slow(bench) ? kinetic_energy<true> : kinetic_energy<false>;
  bench.moves(5 * energies.size());
  bench.measure([&](cudaStream_t stream) {
    kernel<<<n / 256, 256, 0, stream>>>(fields.data<float>(), energies.data<float>(), n);
  });
}

// Writes one histogram for each warp.
template <bool ByThread>
__global__ void warp_histograms(const float4* values, unsigned* histograms, int n) {
  __shared__ unsigned counters[bins * histogram_threads];
  for (int i = threadIdx.x; i < bins * histogram_threads; i += blockDim.x) counters[i] = 0;
  __syncthreads();
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = thread; i < n; i += gridDim.x * blockDim.x) {
    const float4 four = values[i];
    count_value<ByThread>(counters, four.x);
    count_value<ByThread>(counters, four.y);
    count_value<ByThread>(counters, four.z);
    count_value<ByThread>(counters, four.w);
  }
  unsigned kept = 0;
  for (int bin = 0; bin < bins; ++bin) {
    const unsigned total = __reduce_add_sync(all_lanes, counters[counter_index<ByThread>(bin)]);
    if (bin == threadIdx.x % warp) kept = total;
  }
  histograms[thread] = kept;
}

void histogram(Bench& bench) {
  constexpr int n = 1 << 25, blocks = 1536;
  const Buffer values = filled(n), histograms(blocks * histogram_threads * sizeof(unsigned));
  const auto kernel = is_slow(bench) ? warp_histograms<true> : warp_histograms<false>;
  bench.moves(values.size() + histograms.size());
  bench.measure([&](cudaStream_t stream) {
    kernel<<<blocks, histogram_threads, 0, stream>>>(values.data<float4>(),
                                                     histograms.data<unsigned>(), n / 4);
  });
}

// Each block multiplies 32 vectors of 32 elements with each other.
template <class Element, class Real>
__global__ void gram_matrices(const Element* vectors, Real* products, int pitch) {
  __shared__ Element tile[warp * (warp + 1)];
  const int first = blockIdx.x * warp * warp + threadIdx.x;
  for (int row = threadIdx.y; row < warp; row += blockDim.y) {
    tile[row * pitch + threadIdx.x] = vectors[first + row * warp];
  }
  __syncthreads();
  for (int row = threadIdx.y; row < warp; row += blockDim.y) {
    Real sum = 0;
    // Rolled in part, or the lane's vector would be kept in registers.
#pragma unroll 4
    for (int k = 0; k < warp; ++k) {
      sum += product(tile[row * pitch + k], tile[threadIdx.x * pitch + k]);
    }
    products[first + row * warp] = sum;
  }
}

template <class Element, class Real>
void gram(Bench& bench) {
  constexpr int blocks = 4096, n = blocks * warp * warp;
  constexpr int reals = n * (sizeof(Element) / sizeof(Real));
  const Buffer vectors = filled<Real>(reals), products(n * sizeof(Real));
  const int pitch = is_slow(bench) ? warp : warp + 1;
  if constexpr (std::is_same_v<Real, float>) {
    bench.moves(vectors.size() + products.size());
    bench.computes(2.0 * warp * reals);
  }
  bench.measure([&](cudaStream_t stream) {
    gram_matrices<<<blocks, dim3(warp, 8), 0, stream>>>(vectors.data<Element>(),
                                                        products.data<Real>(), pitch);
  });
}

// x has two more elements than y.
__global__ void smooth(const float* x, float* y) {
  extern __shared__ float window[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  window[threadIdx.x] = x[i];
  if (threadIdx.x < 2) window[blockDim.x + threadIdx.x] = x[i + blockDim.x];
  __syncthreads();
  y[i] = (window[threadIdx.x] + window[threadIdx.x + 1] + window[threadIdx.x + 2]) / 3;
}

void stencil(Bench& bench) {
  constexpr int n = 1 << 24, block = 256;
  const Buffer x = filled(n + 2), y(n * sizeof(float));
  // With 100 KiB each, only two blocks fit on an SM.
  const int shared = is_slow(bench) ? 100 * 1024 : (block + 2) * sizeof(float);
  check(cudaFuncSetAttribute(smooth, cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
  bench.moves(x.size() + y.size());
  bench.measure([&](cudaStream_t stream) {
    smooth<<<n / block, block, shared, stream>>>(x.data<float>(), y.data<float>());
  });
}

__global__ void blend(const float4* a, const float4* b, float4* mean, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    const float4 p = a[i], q = b[i];
    mean[i] = {(p.x + q.x) / 2, (p.y + q.y) / 2, (p.z + q.z) / 2, (p.w + q.w) / 2};
  }
}

void few_blocks(Bench& bench) {
  constexpr int n = 1 << 24;
  const Buffer a = filled(n), b = filled(n), mean(a.size());
  const int blocks = is_slow(bench) ? 24 : 4096;
  bench.moves(3 * a.size());
  bench.measure([&](cudaStream_t stream) {
    blend<<<blocks, 512, 0, stream>>>(a.data<float4>(), b.data<float4>(), mean.data<float4>(),
                                      n / 4);
  });
}

constexpr int orbit_steps = 1024;

template <class Map>
__device__ float iterate(float value, Map map) {
#pragma unroll 16
  for (int step = 0; step < orbit_steps; ++step) value = map(value);
  return value;
}

// Applies four maps to each of n values. Run adjacent threads take the same map.
template <int Run>
__global__ void four_orbits(const float* x, float* y, int n) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int map = thread / Run % 4;
  const int i = thread / (4 * Run) * Run + thread % Run;
  float value = x[i];
  if (map == 0) {
    value = iterate(value, [](float v) { return 3.7f * v * (1 - v); });
  } else if (map == 1) {
    value = iterate(value, [](float v) { return 1.9f * fminf(v, 1 - v); });
  } else if (map == 2) {
    value = iterate(value, [](float v) { return 2.5f * v * (1 - v * v); });
  } else {
    value = iterate(value, [](float v) { return 1 - 1.8f * v * v; });
  }
  y[map * n + i] = value;
}

void divergent(Bench& bench) {
  constexpr int n = 1 << 18;
  const Buffer x = filled(n), y(4 * x.size());
  const auto kernel = is_slow(bench) ? four_orbits<1> : four_orbits<warp>;
  bench.measure([&](cudaStream_t stream) {
    kernel<<<4 * n / 256, 256, 0, stream>>>(x.data<float>(), y.data<float>(), n);
  });
}

__global__ void logistic_orbit(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = iterate(x[i], [](float v) { return 3.7f * v * (1 - v); });
}

void odd_block(Bench& bench) {
  constexpr int n = 1 << 20;
  const Buffer x = filled(n), y(x.size());
  const int block = is_slow(bench) ? 40 : 128;
  bench.measure([&](cudaStream_t stream) {
    logistic_orbit<<<(n + block - 1) / block, block, 0, stream>>>(x.data<float>(), y.data<float>(),
                                                                  n);
  });
}

int main(int argc, char** argv) {
  return run(argc, argv, [](Suite& suite) {
    const auto add = [&](const std::string& name, void (*body)(Bench&), Timer timer) {
      suite.add("pair/" + name, body, timer).choices("version", {{"slow", "cured"}});
    };
    add("layer_norm_spills", normalize<2048, warp, 16, false>, Timer::kernel);
    add("layer_norm_chunked", normalize<1024, warp, 4, true>, Timer::kernel);
    add("layer_norm_large_block", normalize<1024, 1024, 2, false>, Timer::device);
    add("particles", particles, Timer::device);
    add("histogram", histogram, Timer::kernel);
    add("gram_double", gram<double, double>, Timer::device);
    add("gram_float4", gram<float4, float>, Timer::kernel);
    add("stencil", stencil, Timer::device);
    add("few_blocks", few_blocks, Timer::kernel);
    add("divergent", divergent, Timer::device);
    add("odd_block", odd_block, Timer::kernel);
  });
}
