// Work runs as late as CUDA allows, and the newest first, so that a missing wait shows.
#include <algorithm>
#include <cmath>
#include <ranges>

#include "state.hpp"

namespace cudacost::fake {
namespace {

// What each call costs the host. Only a gate keeps it out of the time between two events.
constexpr double launch_seconds = 5e-6;

bool conflict(const Access& a, const Access& b) {
  const auto a_start = reinterpret_cast<std::uintptr_t>(a.data);
  const auto b_start = reinterpret_cast<std::uintptr_t>(b.data);
  return (a.is_write || b.is_write) && a_start < b_start + b.bytes && b_start < a_start + a.bytes;
}

bool conflict(const Task& a, const Task& b) {
  for (const Access& first : a.touches) {
    for (const Access& second : b.touches) {
      if (conflict(first, second)) return true;
    }
  }
  return false;
}

bool is_ready(const Work& work) {
  return std::ranges::all_of(work.after, [](const auto& earlier) { return earlier->done; });
}

void run(const std::shared_ptr<Work>& work) {
  std::erase(state().pending, work);
  if (state().sticky_error == cudaSuccess) work->task.body();
  if (work->task.spins) work->time = state().host_time;
  for (const auto& earlier : work->after) work->time = std::max(work->time, earlier->time);
  const auto start_ns = static_cast<std::uint64_t>(std::llround(work->time * 1e9));
  work->time += work->task.seconds;
  if (auto& activities = state().activities; activities && work->task.seconds > 0) {
    activities->push_back({.name = work->task.name,
                           .start_ns = start_ns,
                           .end_ns = static_cast<std::uint64_t>(std::llround(work->time * 1e9)),
                           .is_kernel = true,
                           .symbol = work->task.name,
                           .shape = work->task.shape});
  }
  work->time += work->task.unrecorded_seconds;
  work->done = true;
  work->after.clear();
}

// Newest first.
WorkList needed_for(const WorkList& awaited) {
  std::set<std::shared_ptr<Work>> wanted(awaited.begin(), awaited.end());
  WorkList needed;
  for (const auto& work : std::views::reverse(state().pending)) {
    if (!wanted.contains(work)) continue;
    wanted.insert(work->after.begin(), work->after.end());
    needed.push_back(work);
  }
  return needed;
}

// In any order that CUDA allows, and not only in the one that this runtime will take.
bool could_race(const Task& task, const WorkList& after) {
  WorkList rivals;
  for (const auto& older : state().pending) {
    if (conflict(older->task, task)) rivals.push_back(older);
  }
  if (rivals.empty()) return false;
  const WorkList earlier = needed_for(after);
  return std::ranges::any_of(rivals, [&](const auto& rival) {
    return std::ranges::find(earlier, rival) == earlier.end();
  });
}

bool can_reach(int device, const Access& access) {
  if (access.bytes == 0) return true;
  const Allocation* const allocation = allocation_at(access.data);
  if (allocation == nullptr || !is_within(*allocation, access)) return false;
  return allocation->device == host || allocation->device == device ||
         state().enabled_links.contains({device, allocation->device});
}

Queue& default_stream(int device) {
  return state().default_streams.try_emplace(device, Queue{.device = device}).first->second;
}

}  // namespace

Queue* queue_of(cudaStream_t stream) {
  if (stream == nullptr || stream == cudaStreamPerThread)
    return &default_stream(this_thread().device);
  const auto found = state().streams.find(stream);
  return found != state().streams.end() ? found->second.get() : nullptr;
}

void announce(StreamCall::Kind kind, Queue* queue, cudaEvent_t event, const char* name) {
  if (auto& strays = state().strays;
      strays && kind == StreamCall::Kind::work && strays->listener != std::this_thread::get_id()) {
    strays->first_work = name;
  }
  auto& calls = state().calls;
  if (!calls) return;
  auto* const stream = reinterpret_cast<cudaStream_t>(queue);
  calls->push_back({kind, state().streams.contains(stream) ? stream : nullptr, event, name});
}

void enqueue(Queue& queue, Task task, WorkList after) {
  if (task.seconds > 0) announce(StreamCall::Kind::work, &queue, nullptr, task.name);
  const auto follow = [&](const Queue& other) {
    after.insert(after.end(), other.last.begin(), other.last.end());
  };
  follow(queue);
  if (&queue == &default_stream(queue.device)) {
    for (const auto& [handle, other] : state().streams) {
      if (other->blocking && other->device == queue.device) follow(*other);
    }
  } else if (queue.blocking) {
    follow(default_stream(queue.device));
  }
  if (could_race(task, after)) ++state().races;
  state().host_time += launch_seconds;
  queue.last = {std::make_shared<Work>(Work{.task = std::move(task),
                                            .device = queue.device,
                                            .after = std::move(after),
                                            .time = state().host_time})};
  state().pending.push_back(queue.last.front());
}

cudaError_t finish(const WorkList& awaited) {
  for (WorkList needed = needed_for(awaited); !needed.empty();) {
    const auto next =
        std::ranges::find_if(needed, [](const auto& work) { return is_ready(*work); });
    run(*next);
    needed.erase(next);
  }
  for (const auto& work : awaited) state().host_time = std::max(state().host_time, work->time);
  return state().sticky_error;
}

cudaError_t finish_device(int device) {
  WorkList awaited = state().pending;
  std::erase_if(awaited, [&](const auto& work) { return work->device != device; });
  return finish(awaited);
}

cudaError_t launch(cudaStream_t stream, Task task) {
  in_context([&] {
    const int device = this_thread().device;
    Queue* const queue = queue_of(stream);
    if (queue == nullptr || queue->device != device) return cudaErrorInvalidResourceHandle;
    if (!state().config.gpus.at(device).has_kernel_image) return cudaErrorNoKernelImageForDevice;
    task.body = [device, touches = task.touches, body = task.body] {
      const auto is_reachable = [&](const Access& access) { return can_reach(device, access); };
      if (std::ranges::all_of(touches, is_reachable)) {
        body();
      } else {
        state().sticky_error = cudaErrorIllegalAddress;
      }
    };
    enqueue(*queue, std::move(task));
    return cudaSuccess;
  });
  // As the real launch functions do, which blames them for an error that nobody cleared.
  return cudaGetLastError();
}

}  // namespace cudacost::fake
