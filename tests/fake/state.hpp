// The inside of the fake runtime. One mutex guards it all, taken by api() or in_context().
#pragma once

#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <thread>

#include "harness/system/linux.hpp"
#include "harness/timing/cupti.hpp"
#include "launch.hpp"
#include "runtime.hpp"

namespace cudacost::fake {

constexpr int host = cudaCpuDeviceId;

// The NUMA node on which a new page lies: 0, unless a policy chooses another.
int node_for_new_pages();

struct Allocation {
  std::unique_ptr<void, void (*)(void*)> data;
  std::size_t bytes;
  int device;  // `host` for pinned memory.
  bool registered = false;
  int node = node_for_new_pages();  // The caller owns it, and what lies after it.
};

struct Work;
using WorkList = std::vector<std::shared_ptr<Work>>;

struct Work {
  Task task;
  int device = 0;
  WorkList after{};
  double time = 0;  // When it was queued, and once it is done, when it ended.
  bool done = false;
};

struct Queue {
  int device = 0;
  bool blocking = true;  // Takes turns with its device's default stream.
  WorkList last{};       // Empty until the first work.
};

struct Marker {
  int device = 0;
  bool timed = true;
  WorkList recorded{};  // Empty until it is recorded.
};

struct Strays {
  std::thread::id listener{};
  std::string first_work{};  // Of another thread.
};

struct CuptiUse {
  bool has_other_client = false;
  bool is_attached = false;
  bool is_loaded = false;
  int unloadings = 0;
};

struct State {
  Config config{};
  pid_t process = getpid();
  cudaError_t sticky_error = cudaSuccess;
  std::set<int> contexts{};
  Links enabled_links{};
  std::map<std::uintptr_t, Allocation> allocations{};
  std::map<int, Queue> default_streams{};
  std::map<cudaStream_t, std::unique_ptr<Queue>> streams{};
  std::map<cudaEvent_t, std::unique_ptr<Marker>> events{};
  WorkList pending{};  // Oldest first.
  double host_time = 0;
  int allocation_count = 0;
  void* last_allocation = nullptr;
  int copy_count = 0;
  int races = 0;
  std::size_t peer_bytes = 0;
  decltype(Ledger::uploaded_bytes) uploaded_bytes{};
  decltype(Ledger::uploaded_from_node) uploaded_from_node{};
  std::optional<MemoryPolicy> memory_policy{};  // Once it has been set.
  CuptiUse cupti{};
  std::optional<std::vector<StreamCall>> calls{};     // While CUPTI listens.
  std::optional<std::vector<Activity>> activities{};  // While it records.
  std::optional<Strays> strays{};                     // While it listens to other threads.
};

struct ThreadState {
  int device = 0;
  cudaError_t last_error = cudaSuccess;
};

State& state();
ThreadState& this_thread();

void* cublas_lt_function(std::string_view name);

bool is_device(int device);
// Whether the call with this number is the one that `fault` names.
bool strikes(std::optional<int> fault, int number);

// Runs the body of a CUDA call if there is a driver and a GPU, and remembers its error.
cudaError_t api(const std::function<cudaError_t()>& call);
// The same for a call that needs a live context on the current device.
cudaError_t in_context(const std::function<cudaError_t()>& call);

// Null for pageable memory. Also finds an address that is a little past the end.
const Allocation* allocation_at(const void* address);
bool is_within(const Allocation& allocation, const Access& access);

// Null for a handle that is not alive. The null stream is the current device's default one.
Queue* queue_of(cudaStream_t stream);
// Tells CUPTI of a call, if it is listening. `queue` is null for a call that names no stream.
void announce(StreamCall::Kind kind, Queue* queue, cudaEvent_t event = nullptr,
              const char* name = "");
// Nothing runs yet.
void enqueue(Queue& queue, Task task, WorkList after = {});
// Runs `awaited` and only what that depends on. Returns the sticky error, if any.
cudaError_t finish(const WorkList& awaited);
cudaError_t finish_device(int device);

}  // namespace cudacost::fake
