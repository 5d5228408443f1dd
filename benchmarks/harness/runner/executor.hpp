// Runs cases one at a time, keeps each from affecting the next, and remembers how they ended.
#pragma once

#include <variant>

#include "../conditions.hpp"
#include "../timing/stream_order.hpp"
#include "contexts.hpp"
#include "journal.hpp"
#include "selection.hpp"

namespace cudacost {

struct Problem {
  bool is_skip = false;
  std::string reason;
  std::string cause{};  // A word for programs, where one acts on it.

  // As Google Benchmark's error message, which is the one form that every version has.
  std::string message() const { return is_skip ? "skipped: " + reason : reason; }
};

using Problems = std::map<std::string, Problem>;  // By the instance's name.

class Executor {
 public:
  explicit Executor(const Conditions& conditions)
      : conditions_(&conditions),
        obstacle_{.is_skip = true, .reason = conditions.machine.obstacle},
        contexts_(conditions.device) {}

  // One repetition. A case that had a problem is not run again: Google Benchmark crashes when a
  // repetition succeeds after an error.
  std::variant<Measurement, Problem> execute(const Instance& instance);

  // Runs device-timed cases once in a child process, where CUPTI watches their streams and
  // their kernels. In this one it would slow every later launch, and detaching it widens the gaps
  // between kernels. Call it before this process has initialised CUDA.
  void rehearse(const std::vector<const Instance*>& instances, bool trusts_streams);

  const Problems& problems() const { return problems_; }

 private:
  std::variant<Measurement, Problem> attempt(const Instance& instance);

  const Conditions* conditions_;
  Problem obstacle_;  // What skips every GPU case, if it has a reason.
  Contexts contexts_;
  // By the instance's name. It has no value for one that could not be watched, as without CUPTI.
  std::map<std::string, std::optional<Watched>> rehearsals_;
  Problems problems_;
  Journal journal_;
};

}  // namespace cudacost
