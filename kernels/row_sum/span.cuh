// Reading consecutive elements with aligned 16-byte loads, and nothing beyond them.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include "cudacost/row_sum.hpp"
#include "plan.hpp"

namespace cudacost::row_sum_detail {

template <class T>
constexpr unsigned vector_elements = vector_bytes / sizeof(T);

// Aligned vectors, and the few elements before and after them: the edges.
template <class T>
struct Span {
  const T* elements;
  unsigned head;
  unsigned vectors;
  unsigned edges;

  __device__ Span(const T* first, unsigned count) : elements(first) {
    const unsigned bytes_to_boundary = -reinterpret_cast<std::uintptr_t>(first) % vector_bytes;
    head = min(count, bytes_to_boundary / unsigned{sizeof(T)});
    vectors = (count - head) / vector_elements<T>;
    edges = count - vectors * vector_elements<T>;
  }

  template <bool evict_first>
  __device__ uint4 load(unsigned vector) const {
    const uint4* const from = reinterpret_cast<const uint4*>(elements + head) + vector;
    return evict_first ? __ldcs(from) : __ldg(from);
  }

  __device__ unsigned index_of_edge(unsigned edge) const {
    return edge < head ? edge : edge + vectors * vector_elements<T>;
  }
};

template <class T, class Vector>
__device__ SumOf<T> element_of(const Vector& vector, unsigned index) {
  if constexpr (std::is_same_v<T, __nv_bfloat16>) {
    // A bf16 is the upper half of a float, so one instruction widens each.
    const unsigned pair = __float_as_uint(element_of<float>(vector, index / 2));
    return __uint_as_float(index % 2 == 0 ? pair << 16 : pair & 0xffff0000);
  } else {
    T elements[sizeof vector / sizeof(T)];
    memcpy(elements, &vector, sizeof vector);
    return static_cast<SumOf<T>>(elements[index]);
  }
}

template <class T, class Vector>
__device__ SumOf<T> sum_of_vector(const Vector& vector) {
  constexpr unsigned count = sizeof vector / sizeof(T);
  const auto pair = [&](unsigned i) {
    return element_of<T>(vector, i) + element_of<T>(vector, i + 1);
  };
  SumOf<T> sum = count == 1 ? element_of<T>(vector, 0) : pair(0);
#pragma unroll
  for (unsigned i = 2; i < count; i += 2) sum += pair(i);
  return sum;
}

// The share of the span's sum that falls to one of `lanes` threads: its vectors, and one edge.
// After a change, check in each type's SASS that nothing uses a load before all five are issued.
// ptxas readily holds one back, which costs up to 16%.
template <bool evict_first, class T>
__device__ SumOf<T> sum_share(const Span<T>& span, unsigned lane, unsigned lanes) {
  constexpr unsigned loads = 4;
  // Loaded first and added last, so that it waits for memory together with the vectors.
  const T edge = lane < span.edges ? span.elements[span.index_of_edge(lane)] : T{};
  SumOf<T> sum = 0;
  unsigned first = lane;
  // If the loop could be skipped, ptxas would widen the edge before it, and so wait for the edge.
#pragma unroll 1
  do {
    uint4 loaded[loads]{};
#pragma unroll
    for (unsigned i = 0; i < loads; ++i) {
      const unsigned vector = first + i * lanes;
      if (vector < span.vectors) loaded[i] = span.template load<evict_first>(vector);
    }
    SumOf<T> round = 0;
#pragma unroll
    for (const uint4& vector : loaded) round += sum_of_vector<T>(vector);
    sum += round;
    first += loads * lanes;
  } while (first < span.vectors);
  return sum + static_cast<SumOf<T>>(edge);
}

// What `sum_share` leaves where there are more edges than lanes.
template <class T>
__device__ SumOf<T> sum_further_edges(const Span<T>& span, unsigned lane, unsigned lanes) {
  SumOf<T> sum = 0;
#pragma unroll 1
  for (unsigned next = lane + lanes; next < span.edges; next += lanes) {
    sum += static_cast<SumOf<T>>(span.elements[span.index_of_edge(next)]);
  }
  return sum;
}

}  // namespace cudacost::row_sum_detail
