// A timer, set up for one piece of work.
#pragma once

#include "../machine.hpp"
#include "sampling.hpp"
#include "stream_timer.hpp"

namespace cudacost {

// Its stream is the case's own, or else a new one.
class Rig {
 public:
  Rig(Timer timer, const Machine& machine, std::optional<cudaStream_t> stream, bool is_cold,
      bool may_wait_for_device) {
    const std::size_t l2_bytes = machine.gpus.at(current_device()).l2_bytes;
    stream_ = stream ? *stream : static_cast<cudaStream_t>(own_stream_.emplace(make_stream()));
    timer_ = kind_of(timer).make({.stream = stream_,
                                  .flush_bytes = is_cold ? flush_size_in_caches * l2_bytes : 0,
                                  .may_wait_for_device = may_wait_for_device});
  }

  StreamTimer* operator->() const { return timer_.get(); }
  cudaStream_t stream() const { return stream_; }

  double median_of(const StreamWork& work, const SamplingPlan& plan, std::size_t wanted) const {
    const auto settle = [] { check(cudaDeviceSynchronize()); };
    timer_->warm_up(work);
    return median(take_samples(plan, wanted, [&] { return timer_->time(work, settle).seconds; }));
  }

 private:
  static constexpr std::size_t flush_size_in_caches = 4;

  std::optional<Stream> own_stream_;
  cudaStream_t stream_;
  std::unique_ptr<StreamTimer> timer_;
};

}  // namespace cudacost
