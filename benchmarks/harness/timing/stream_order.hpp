// Whether two events on one stream enclose all of some work, told from the calls that queued it.
#pragma once

#include "../collectors/collectors.hpp"

namespace cudacost {

struct StreamCall {
  enum class Kind {
    work,           // A kernel, a copy, a memset or a graph.
    record,         // `event` is recorded in `stream`.
    wait,           // `stream` waits for `event`.
    host_waits,     // For `event` if there is one, else for `stream`.
    host_waits_all  // For the whole device.
  };

  Kind kind = Kind::work;
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  std::string name{};       // Of the kernel or the call.
  bool leaves_gpu = false;  // It is known to copy to or from another memory.
  bool is_recorded = true;  // False for work that CUPTI keeps no record of.
  bool is_known = true;     // False for a call of a later CUDA, whose stream cannot be read.
  double waited_seconds = 0;
};

// Names work that could start before `timed` reaches the first call, or end after it has passed the
// last, with what to change. Empty if there is none. A blocking stream is ordered with the default
// one.
std::string unseen_work(const std::vector<StreamCall>& calls, cudaStream_t timed, bool is_blocking);

// Ends a case that is only rehearsed. No std::exception, so that the case does not catch it.
struct Watched {
  std::string fault;  // What the timer would miss, and what to change. Empty if nothing.
  bool left_gpu = false;
  bool has_work = true;
  bool is_late = false;  // The fault is another thread's.
  std::string kernel_facts{};
};

// CUPTI must be attached.
Watched watch(const UntimedPass& pass);

}  // namespace cudacost
