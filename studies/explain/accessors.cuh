// Kept apart from the kernels, so that some guilty accesses are inlined from another file.
#pragma once

constexpr int bins = 32;
constexpr int histogram_threads = 128;
constexpr int particle_fields = 16;

// Each thread has counters of its own. Laid out by thread, a bin's counters all share a bank.
template <bool ByThread>
__device__ inline int counter_index(int bin) {
  return ByThread ? threadIdx.x * bins + bin : bin * histogram_threads + threadIdx.x;
}

template <bool ByThread>
__device__ inline void count_value(unsigned* counters, float value) {
  // The fourth power crowds the low bins, as real data often does.
  const int bin = min(static_cast<int>(value * value * value * value * bins), bins - 1);
  counters[counter_index<ByThread>(bin)] += 1;
}

template <bool AsStructs>
__device__ inline float particle_field(const float* particles, int n, int particle, int field) {
  return particles[AsStructs ? particle * particle_fields + field : field * n + particle];
}

__device__ inline double product(double a, double b) { return a * b; }

__device__ inline float product(float4 a, float4 b) {
  return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}
