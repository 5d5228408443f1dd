#include "stream_order.hpp"

#include <algorithm>
#include <map>

#include "other_threads.hpp"

namespace cudacost {
namespace {

// For each stream, the number of its last call that is sure to have ended: a vector clock.
using Past = std::map<cudaStream_t, std::size_t>;

void merge(Past& into, const Past& other) {
  for (const auto& [stream, call] : other) into[stream] = std::max(into[stream], call);
}

bool is_default(cudaStream_t stream) { return stream == nullptr || stream == cudaStreamLegacy; }

std::string fault(const StreamCall& call, const std::string& remedy) {
  return "the device timer cannot see " + call.name + ": " + remedy +
         ". Timer::kernel sees every stream";
}

std::string unforked(const StreamCall& call) {
  if (is_default(call.stream) || call.stream == cudaStreamPerThread) {
    return fault(call,
                 "it is on the default stream. Pass on the stream that measure gives you, as in "
                 "<<<grid, block, 0, stream>>> or cublasSetStream");
  }
  return fault(
      call,
      "it is on another stream, which does not wait for the timed one. Use the stream that "
      "measure gives you, or name yours with bench.use_stream, or fork and join with events");
}

}  // namespace

std::string unseen_work(const std::vector<StreamCall>& calls, cudaStream_t timed,
                        bool is_blocking) {
  const auto identity = [&](cudaStream_t stream) {
    if (!is_default(stream)) return stream;
    return is_blocking ? timed : nullptr;
  };
  std::map<cudaStream_t, Past> streams{{timed, {{timed, 0}}}};  // Call 0 is the first event.
  std::map<cudaEvent_t, Past> events;
  Past host;
  std::map<cudaStream_t, std::size_t> last_work;
  for (std::size_t number = 1; number <= calls.size(); ++number) {
    const StreamCall& call = calls[number - 1];
    auto* const stream = identity(call.stream);
    Past& past = streams[stream];
    merge(past, host);
    switch (call.kind) {
      case StreamCall::Kind::work:
        if (!call.is_known) return fault(call, "this build cannot tell which stream it uses");
        if (!past.contains(timed)) return unforked(call);
        past[stream] = last_work[stream] = number;
        break;
      case StreamCall::Kind::record:
        events[call.event] = past;
        break;
      case StreamCall::Kind::wait:
        merge(past, events[call.event]);
        break;
      case StreamCall::Kind::host_waits:
        merge(host, call.event != nullptr ? events[call.event] : past);
        break;
      case StreamCall::Kind::host_waits_all:
        for (const auto& [each, its_past] : streams) merge(host, its_past);
        break;
    }
  }
  merge(host, streams[timed]);
  for (const auto& [stream, number] : last_work) {
    if (host[stream] < number) {
      return fault(calls[number - 1],
                   "the timed stream does not wait for it. Record an event after it, and join with "
                   "cudaStreamWaitEvent");
    }
  }
  return "";
}

Watched watch(const UntimedPass& pass) {
  // Not the first run, in which a library may set itself up on any stream.
  pass.prepare(), pass.queue(), pass.wait();
  pass.prepare();
  const std::vector<StreamCall> calls = stream_calls_of(pass.queue);
  pass.wait();
  pass.prepare();
  try {
    require_no_late_work(pass.queue);
  } catch (const LateWork& late) {
    return {.fault = late.what(), .is_late = true};
  }
  pass.wait();

  unsigned flags = 0;
  check(cudaStreamGetFlags(pass.stream, &flags));
  return {.fault = unseen_work(calls, pass.stream, (flags & cudaStreamNonBlocking) == 0),
          .left_gpu = std::ranges::any_of(calls, &StreamCall::leaves_gpu),
          .has_work = std::ranges::count(calls, StreamCall::Kind::work, &StreamCall::kind) > 0,
          .kernel_facts = kernel_facts_by_recording(pass)};
}

}  // namespace cudacost
