#include "subscription.hpp"

#include <cstdint>

#include "loader.hpp"

namespace cudacost::cupti {

CUptiResult Subscription::start(bool (*may_evict)()) {
  const CUptiResult result = subscribe();
  const bool is_taken = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  return is_taken && may_evict != nullptr && may_evict() && finalize() ? subscribe() : result;
}

void Subscription::end() {
  if (handle_ != nullptr) CUPTI(cuptiUnsubscribe)(handle_);
  handle_ = nullptr;
}

bool Subscription::unload() {
  // Subscribing again shows that no other profiler has moved in.
  const bool is_ours = has_loaded_ && subscribe() == CUPTI_SUCCESS;
  end();
  return is_ours && finalize();
}

CUptiResult Subscription::subscribe() {
  if (handle_ != nullptr) return CUPTI_SUCCESS;
  const CUptiResult result = CUPTI(cuptiSubscribe)(&handle_, callback_, nullptr);
  if (result != CUPTI_SUCCESS) handle_ = nullptr;
  has_loaded_ |= result == CUPTI_SUCCESS;
  return result;
}

bool Subscription::finalize() {
  // Earlier ones have crashed here in programs that use graphs.
  constexpr std::uint32_t version_of_cuda_12_6 = 24;
  std::uint32_t version = 0;
  CUPTI(cuptiGetVersion)(&version);
  if (version < version_of_cuda_12_6 || !may_unload_) return false;
  wait_for_gpu_();
  CUPTI(cuptiFinalize)();
  has_loaded_ = false;
  return true;
}

}  // namespace cudacost::cupti
