#include "checked_calls.hpp"

#include "../timing/sampling.hpp"
#include "../timing/settling.hpp"
#include "../timing/stream_timer.hpp"

namespace cudacost {
namespace {

constexpr std::size_t wanted_calls = 64;  // For a race that strikes only now and then.
// Those calls are made anyway, and timing most of them halves the noise of the median.
constexpr std::size_t timed_calls = 45;
constexpr std::size_t wanted_sets = 3;
constexpr int spare_references = 4;

void settle() { check(cudaDeviceSynchronize()); }

}  // namespace

void CheckedCalls::start(Bench& bench) const {
  if (!setup_.is_one_round) bench.usually_takes(timed_calls);
}

void CheckedCalls::get_ready(Step step, bool primes) {
  check_last_call();
  const Givens givens = setup_.supply(step);
  poison_outputs(givens);
  inputs_ = givens;
  std::erase_if(inputs_, [](const Given& each) { return each.role == Role::output; });
  fingerprints_.clear();
  std::uint64_t of_set = 0;
  for (const Given& input : inputs_) {
    fingerprints_.push_back(fingerprint(input.array));
    if (input.role != Role::fence) of_set += fingerprints_.back();
  }
  if (first_sets_.size() < wanted_sets) first_sets_.insert(of_set);
  wait_for_scrubbing();
  const auto prepare = [&] {
    if (setup_.prepare) setup_.prepare();
    settle();
  };
  // Checking has pushed the work's code out of the caches, which a flush of L2 alone would not do.
  if (primes) {
    if (!setup_.stays_warm) setup_.supply(Step::others);
    prepare();
    setup_.work(stream_.value_or(nullptr));
    settle();
    poison_outputs(setup_.supply(Step::rewind));
  }
  prepare();
}

void CheckedCalls::poison_outputs(const Givens& givens) const {
  settle();
  for (const Given& output : with_role(givens, Role::output))
    poison(output.array, poisons.at(calls_ % poisons.size()));
  settle();
}

void CheckedCalls::work(cudaStream_t stream) {
  stream_ = stream;
  is_unchecked_ = true;
  setup_.work(stream);
}

void CheckedCalls::check_last_call() {
  if (!std::exchange(is_unchecked_, false)) return;
  require_launched();
  settle();
  for (std::size_t at = 0; at < inputs_.size(); ++at) {
    const Given& input = inputs_[at];
    if (input.role == Role::in_place || fingerprint(input.array) == fingerprints_[at]) continue;
    if (input.role == Role::fence) fail("the work wrote past the end of " + input.name);
    fail("the work changed " + input.name + "; if it is meant to, declare that in_place or out");
  }
  if (const Givens answer = setup_.supply(Step::answer); !answer.empty()) {
    expect(answer);
    const std::uint8_t byte = poisons.at(calls_ % poisons.size());
    const Mismatch mismatch = checker_.compare(with_role(answer, Role::result), byte);
    if (!mismatch.fault.empty()) fail(mismatch.fault);
  }
  ++calls_;
}

void CheckedCalls::expect(const Givens& answer) {
  std::optional<Element> coarsest;
  for (const Given& input : setup_.work_chooses_types ? inputs_ : Givens{}) {
    // Quantised inputs are as coarse as any.
    const Element element =
        input.array.element == Element::i8 ? Element::e4m3 : input.array.element;
    if (!is_whole(element)) coarsest = std::min(element, coarsest.value_or(element));
  }
  settle();
  checker_.expect(answer, coarsest);
  if (calls_ > 0 || !checker_.wants_more_references()) return;
  for (int spare = 0; spare < spare_references; ++spare) {
    const Givens references = setup_.supply(Step::spare);
    settle();
    if (references.size() == checker_.size()) checker_.expect(references);
  }
  checker_.expect(answer, coarsest);
}

void CheckedCalls::fail(const std::string& fault) const {
  throw std::runtime_error("wrong result in call " + std::to_string(calls_ + 1) + ": " + fault);
}

std::function<void()> CheckedCalls::with_rewind(std::function<void()> prepare) const {
  if (with_role(inputs_, Role::in_place).empty()) return prepare;
  return [supply = setup_.supply, prepare = std::move(prepare)] {
    supply(Step::rewind);
    settle();
    if (prepare) prepare();
  };
}

void CheckedCalls::finish(Bench& bench) {
  check_last_call();
  for (const Given& input : inputs_) bench.works_on(input.array.element);
  if (checker_.size() == 0) return;
  const auto check_one = [&](Step step) {
    get_ready(step, false);
    work(stream_.value_or(nullptr));
    check_last_call();
  };
  // Work that remembers its last inputs by their address would have skipped each warm timed call.
  if (setup_.stays_warm) check_one(Step::refill);
  const SamplingPlan plan{.min_seconds = 0, .patience_seconds = 0.1};
  const std::size_t wanted = setup_.is_one_round ? wanted_sets : wanted_calls;
  for (const Stopwatch more; !is_enough(plan, wanted, calls_, more.seconds());)
    check_one(Step::renew);
  checker_.require_that_it_could_fail();
  bench.conclude(first_sets_.size() < wanted_sets ? Proof::same_inputs : Proof::fresh_inputs,
                 checker_.max_error());
}

}  // namespace cudacost
