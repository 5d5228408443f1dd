#include "subscription.hpp"

#include "../timing/cupti.hpp"

namespace cudacost {
namespace {

constexpr std::uint32_t version_of_cuda_12_6 = 24;

CUpti_SubscriberHandle subscriber = nullptr;

}  // namespace

CUpti_SubscriberHandle cupti_subscriber() { return subscriber; }

std::string attach_cupti() {
  if (subscriber != nullptr) return "";
  if (!cupti_library().is_loaded())
    return cupti_file_name() + " was not found; add its folder to LD_LIBRARY_PATH";
  const CUptiResult result = CUPTI(cuptiSubscribe)(&subscriber, on_driver_call, nullptr);
  if (result == CUPTI_SUCCESS) return "";
  subscriber = nullptr;
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    return "a profiler or a debugger holds it; run without that. torch.profiler holds it even "
           "after it has stopped, unless Python starts with TEARDOWN_CUPTI=1";
  }
  return "it answered " + cupti_error_name(result) + "; it may not support this GPU or driver";
}

void detach_cupti() {
  if (subscriber == nullptr) return;
  CUPTI(cuptiUnsubscribe)(subscriber);
  subscriber = nullptr;
  std::uint32_t version = 0;
  CUPTI(cuptiGetVersion)(&version);
  // Earlier ones have crashed here in programs that use graphs.
  if (version >= version_of_cuda_12_6) CUPTI(cuptiFinalize)();
}

}  // namespace cudacost
