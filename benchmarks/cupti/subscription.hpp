// CUPTI's one place for a subscriber, in a process that other profilers may use before and after.
#pragma once

#include <cupti.h>

namespace cudacost::cupti {

// Only where the library is loaded.
class Subscription {
 public:
  constexpr Subscription(CUpti_CallbackFunc callback, void (*wait_for_gpu)())
      : callback_(callback), wait_for_gpu_(wait_for_gpu) {}

  CUpti_SubscriberHandle handle() const { return handle_; }

  // If another has the place, `may_evict` says whether to unload CUPTI under it.
  CUptiResult start(bool (*may_evict)() = nullptr);
  void end();
  // Ends it, and gives launches their speed back. False where there is nothing to do, or no safe
  // way.
  bool unload();
  // With CUPTI 13.0, a graph that was timed has failed in a launch after an unloading.
  void forbid_unloading() { may_unload_ = false; }

 private:
  CUptiResult subscribe();
  bool finalize();

  CUpti_CallbackFunc callback_;
  void (*wait_for_gpu_)();
  CUpti_SubscriberHandle handle_ = nullptr;
  bool has_loaded_ = false;
  bool may_unload_ = true;
};

}  // namespace cudacost::cupti
