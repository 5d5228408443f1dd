// The harness behind a C interface, for scripts/cudacost/running/python/library.py. The two ship
// together, so it is no public interface.
#pragma once

#include <string>
#include <type_traits>

#include "harness/bench.hpp"

namespace cudacost::python {

enum class Status : int { done, skipped, failed };

// The message lasts until the thread's next call.
struct Outcome {
  Status status;
  const char* message;
};

// A function of Python's. Unless it says that it is done, it has failed.
using Callback = void (*)(void* subject, Outcome* outcome);
using TakeNumber = void (*)(const char* name, double value);
using TakeText = void (*)(const char* name, const char* text);

// The GPUs as this process sees them, outside any run.
const Machine& own_machine();

// No exception crosses between the two languages: each becomes an Outcome, and back. `action` may
// return the message.
template <class Action>
Outcome outcome_of(Action action) noexcept {
  thread_local std::string message;
  Status status = Status::done;
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Action>>) {
      action();
    } else {
      message = action();
    }
  } catch (const std::exception& error) {
    status = dynamic_cast<const Skip*>(&error) != nullptr ? Status::skipped : Status::failed;
    message = error.what();
  }
  return {.status = status, .message = message.c_str()};
}

inline void call(Callback callback, void* subject = nullptr) {
  Outcome outcome{.status = Status::failed, .message = "Python was interrupted"};
  callback(subject, &outcome);
  if (outcome.status == Status::skipped) throw Skip(outcome.message);
  if (outcome.status == Status::failed) throw std::runtime_error(outcome.message);
}

}  // namespace cudacost::python
