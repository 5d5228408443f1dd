// Work whose inputs the harness owns: each call gets new ones, and each is checked.
#pragma once

#include "../bench.hpp"
#include "checker.hpp"

namespace cudacost {

enum class Step : int {
  renew,   // Makes new inputs at another address. Gives them, and all memory to poison as outputs.
  refill,  // Likewise, at the same address.
  others,  // Has the work take other inputs, until the rewind.
  rewind,  // Undoes an untimed call. Gives the outputs that it wrote.
  answer,  // Gives the last call's results and their references, or nothing without a reference.
  spare,   // Gives the references for other inputs.
};

// What is given lasts until the next step.
using Supply = std::function<Givens(Step)>;

class CheckedCalls {
 public:
  struct Setup {
    Supply supply;
    StreamWork work;
    std::function<void()> prepare;
    Demands demands;
    bool stays_warm;
    bool work_chooses_types;
    bool is_one_round = false;  // Of several, whose samples together are calls enough.
  };

  explicit CheckedCalls(Setup setup) : setup_(std::move(setup)), checker_(setup_.demands) {}

  // Before the samples.
  void start(Bench& bench) const;
  // These two take the place of the case's own.
  void prepare() { get_ready(Step::renew, calls_ >= unprimed_calls); }
  void work(cudaStream_t stream);
  // Checks the last timed call and some more, and tells the bench.
  void finish(Bench& bench);
  // For later calls that go unchecked. Work in place would otherwise be timed on its own output.
  std::function<void()> with_rewind(std::function<void()> prepare) const;

 private:
  // Work may take another path in each of its first calls, so none of those goes unchecked.
  static constexpr std::size_t unprimed_calls = 3;

  void get_ready(Step step, bool primes);
  void poison_outputs(const Givens& givens) const;
  void check_last_call();
  void expect(const Givens& answer);
  [[noreturn]] void fail(const std::string& fault) const;

  Setup setup_;
  Checker checker_;
  std::optional<cudaStream_t> stream_;  // Of the last call.
  std::size_t calls_ = 0;
  bool is_unchecked_ = false;
  Givens inputs_;
  std::vector<std::uint64_t> fingerprints_;  // Of each of those.
  std::set<std::uint64_t> first_sets_;
};

}  // namespace cudacost
