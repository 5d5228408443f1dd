// Untimed passes over a case's work, between its warm-up and its samples.
#pragma once

#include <array>

#include "../bench.hpp"

namespace cudacost {

struct UntimedPass {
  cudaStream_t stream;
  std::function<void()> prepare;
  std::function<void()> queue;  // The work, once.
  std::function<void()> wait;   // Until the work has ended.
};

// `work` must outlive it.
inline UntimedPass pass_over(const StreamWork& work, std::function<void()> prepare,
                             cudaStream_t stream) {
  return {.stream = stream,
          .prepare = std::move(prepare),
          .queue = [&work, stream] { work(stream); },
          .wait = [] { check(cudaDeviceSynchronize()); }};
}

// Runs the pass if it applies, and tells the bench what it found. What it reports is not divided by
// `repeats`. Throwing fails the case.
using Collector = void(const UntimedPass& pass, Bench& bench);

// Each is defined in a file of this folder.
#define CUDACOST_COLLECTORS refuse_late_work, refuse_unrecorded_work, record_kernel_facts

Collector CUDACOST_COLLECTORS;
inline constexpr std::array collectors{CUDACOST_COLLECTORS};

// For where CUPTI is attached, and no kernel timer is recording.
std::string kernel_facts_by_recording(const UntimedPass& pass);

}  // namespace cudacost
