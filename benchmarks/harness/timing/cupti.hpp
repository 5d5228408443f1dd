// What the timers learn from CUPTI, which is loaded at run time. Tests link a fake in its place.
#pragma once

#include <cstdint>
#include <functional>

#include "../code/facts.hpp"
#include "stream_order.hpp"

namespace cudacost {

// Must come before the rest. Returns why CUPTI cannot be used, with the remedy, or nothing.
// If another client holds it, `may_evict` says whether that one has finished.
std::string attach_cupti(bool (*may_evict)() = nullptr);
// Lets another client in.
void detach_cupti();
// Also gives launches their speed back. False if that is needless or unsafe.
bool unload_cupti();

// The calls that any thread makes while `work` runs, in their order.
std::vector<StreamCall> stream_calls_of(const std::function<void()>& work);

void start_hearing_others();
// The name of some work that another thread than the caller has queued since, or nothing.
std::string stop_hearing_others();

// A kernel, a copy or a memset, as the GPU ran it.
struct Activity {
  std::string name;
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  bool is_kernel = false;
  bool leaves_gpu = false;
  std::string symbol{};
  LaunchShape shape{};
  int device = 0;
};

void start_recording();
// Those since the last call. The device must be idle.
std::vector<Activity> take_activities();
void stop_recording();

// While recording. It has the modules of the kernels that `work` launches.
CodeIndex code_launched_by(const std::function<void()>& work);

}  // namespace cudacost
