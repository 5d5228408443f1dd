#include "chains.hpp"

#include <algorithm>

#include "kernels.hpp"

namespace cudacost {
namespace {

// The starts repeat, so that the host has few answers to work out. It is a prime, so that a block
// which took another's place shows.
constexpr std::size_t period = 1021;
// Whole waves on 132 multiprocessors, and enough waves on any other count.
constexpr std::size_t usual_chains = std::size_t{132} * 64 * chains_in_block;
constexpr int usual_step_bytes = 16384;

template <class T>
std::vector<T> first_results(int steps) {
  std::vector<T> values(period);
  for (std::size_t at = 0; at < period; ++at) values[at] = static_cast<T>(random_number(at, 0));
  for (int step = 0; step < steps; ++step)
    std::ranges::transform(values, values.begin(), chain_step<T>);
  return values;
}

}  // namespace

template <class T>
Chains<T>::Chains() : Chains(usual_chains, usual_step_bytes / sizeof(T)) {}

template <class T>
Chains<T>::Chains(std::size_t count, int steps)
    : count_(std::max(count / chains_in_block, std::size_t{1}) * chains_in_block),
      steps_(steps),
      starts_(count_ * sizeof(T)),
      ends_(count_ * sizeof(T)) {
  std::size_t filled = period * sizeof(T);
  check(cudaMemcpy(starts_.data(), first_results<T>(0).data(), filled, cudaMemcpyHostToDevice));
  for (; filled < starts_.size(); filled *= 2) {
    check(cudaMemcpy(starts_.data() + filled, starts_.data(),
                     std::min(filled, starts_.size() - filled), cudaMemcpyDeviceToDevice));
  }
  check(cudaMemset(ends_.data(), 0xff, ends_.size()));
}

template <class T>
void Chains<T>::queue(cudaStream_t stream) const {
  check(launch_chains(starts_.data<T>(), ends_.data<T>(), count_, steps_, stream));
}

template <class T>
Verdict Chains<T>::holds_results() const {
  std::vector<T> first(period);
  check(cudaMemcpy(first.data(), ends_.data(), period * sizeof(T), cudaMemcpyDeviceToHost));
  if (first != first_results<T>(steps_)) return {"the first results differ from the host's"};
  const unsigned unlike = written_by_kernel(0U, [&](unsigned* count) {
    return launch_count_aperiodic(ends_.data(), ends_.size() / 4, period * sizeof(T) / 4, count);
  });
  return {unlike == 0 ? "" : "later results differ from the first ones with the same start"};
}

template class Chains<float>;
template class Chains<double>;

}  // namespace cudacost
