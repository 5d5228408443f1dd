// Chains of fused multiply-adds: each reads a number, takes some steps, and writes it.
#pragma once

#include "../buffer.hpp"

namespace cudacost {

template <class T>
class Chains {
 public:
  // Long enough that reading and writing hardly count.
  Chains();
  Chains(std::size_t count, int steps);

  void queue(cudaStream_t stream) const;
  double flops() const { return 2.0 * static_cast<double>(count_) * steps_; }
  std::size_t bytes() const { return starts_.size() + ends_.size(); }
  // Every bit of every result, against the host's.
  Verdict holds_results() const;

 private:
  std::size_t count_;
  int steps_;
  Buffer starts_;
  Buffer ends_;
};

}  // namespace cudacost
