// When CUPTI is attached and unloaded, in a process that also runs the user's own work.
#pragma once

#include "harness/suite.hpp"

namespace cudacost::python {

// Just before a timer's samples.
void prepare_cupti_for(Timer timer);

// Lets the user's profiler in. A process that `lasts` may time thousands of calls, unlike a run's.
void release_cupti(bool lasts);

// Whether the bench is one of several that count as one, as in cudacost.compare.
bool is_in_turns();

}  // namespace cudacost::python
