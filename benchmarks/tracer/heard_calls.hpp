// Which of the driver's calls the tracer hears. CUPTI may know more of them than this build does.
#pragma once

#include <vector>

#include "cupti/driver_calls.hpp"

namespace cudacost::tracer {

// Once, before any is heard.
std::vector<CUpti_CallbackId> choose_calls();

const cupti::DriverCall& heard_call(CUpti_CallbackId id);

}  // namespace cudacost::tracer
