// How a C++ case's result is checked.
#include <algorithm>

#include "bench.hpp"
#include "timing/stream_timer.hpp"
#include "verification/operands.hpp"
#include "verification/reruns.hpp"

namespace cudacost {

const OperandState& Bench::own(OperandState state) {
  if (!samples_.empty()) throw std::logic_error("make the operands before measure");
  if (!operands_) operands_ = std::make_shared<Operands>();
  return operands_->add(std::move(state));
}

void Bench::set_reference(std::function<void()> on_host, StreamWork on_gpu,
                          std::optional<Tolerance> tolerance) {
  if (!operands_ || !samples_.empty())
    throw std::logic_error(
        "a reference comes after bench.input and bench.output, and before measure");
  operands_->set_reference(std::move(on_host), std::move(on_gpu));
  tolerance_ = tolerance;
}

void Bench::measure_stream_work(const StreamWork& work, const std::function<void()>& prepare) {
  if (!operands_) {
    take_stream_samples(work, prepare);
    sustain(work, prepare);
    return;
  }
  CheckedCalls calls({.supply = [&](Step step) { return operands_->supply(step); },
                      .work = work,
                      .prepare = prepare,
                      .demands = {tolerance_, allows_trivial_},
                      .stays_warm = stays_warm(),
                      .work_chooses_types = false});
  // The calls after the samples need it too.
  const Stream own = make_stream();
  const AtScopeEnd restores(
      [&, given = std::exchange(stream_, stream_.value_or(own))] { stream_ = given; });
  calls.start(*this);
  take_stream_samples([&](cudaStream_t stream) { calls.work(stream); }, [&] { calls.prepare(); });
  calls.finish(*this);
  sustain(work, calls.with_rewind(prepare));
}

void Bench::keep(StreamWork work, std::function<void()> prepare, const void* caller) {
  if (!operands_) kept_ = {std::move(work), std::move(prepare), caller, living_buffers()};
}

void Bench::verify(const Verdict& verdict) {
  if (!verdict.fault.empty()) throw std::runtime_error("wrong result: " + verdict.fault);
  report("verified", 1);
}

void Bench::verify_array(Array result, Array reference, std::optional<Tolerance> tolerance,
                         const void* caller) {
  const auto settle = [&] { check(uses_gpu_ ? cudaDeviceSynchronize() : cudaSuccess); };
  settle();
  if (uses_gpu_ && count_of(result) > 0) result = located(result);
  Claim claim{.givens = {{Role::result, result}, {Role::reference, reference}},
              .demands = {tolerance, allows_trivial_}};
  std::optional<Stream> own;
  // The stack grows down, so a higher frame means that the function which measured has returned.
  if (kept_ && !std::less()(kept_->caller, caller) &&
      std::ranges::none_of(kept_->buffers, &std::weak_ptr<void>::expired)) {
    cudaStream_t stream = stream_.value_or(nullptr);
    if (uses_gpu_ && !stream_) stream = own.emplace(make_stream());
    claim.rerun = [&, stream] {
      settle();
      if (kept_->prepare) kept_->prepare();
      settle();
      kept_->work(stream);
      if (uses_gpu_) require_launched();
      settle();
      return Givens{{Role::result, result}};
    };
  }
  verify_by_reruns(claim, *this);
}

void Bench::conclude(Proof proof, double max_error) {
  proof_ = std::max(proof, proof_.value_or(proof));
  max_error_ = std::max(max_error, max_error_);
}

}  // namespace cudacost
