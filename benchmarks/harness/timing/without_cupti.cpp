// Takes the place of cupti.cpp where the toolkit lacks CUPTI's headers.
#include "cupti.hpp"

namespace cudacost {

std::string attach_cupti(bool (* /*may_evict*/)()) {
  return "cudacost was built without it; install the toolkit's CUPTI package, and build again";
}

void detach_cupti() {}

bool unload_cupti() { return false; }

std::vector<StreamCall> stream_calls_of(const std::function<void()>& work) {
  work();
  return {};
}

void start_hearing_others() {}

std::string stop_hearing_others() { return ""; }

void start_recording() {}

std::vector<Activity> take_activities() { return {}; }

void stop_recording() {}

CodeIndex code_launched_by(const std::function<void()>& work) {
  work();
  return {};
}

}  // namespace cudacost
