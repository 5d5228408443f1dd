// --explain=counts and --explain=once: each GPU-timed case runs as far as its work, and is not
// timed.
#pragma once

#include "../conditions.hpp"
#include "selection.hpp"

namespace cudacost {

// Prints a line of JSON for each case. start_patching must have come before CUDA started.
void count_accesses(const std::vector<Instance>& instances, Conditions conditions);

// Calls each case's work once within the NVTX range "once". False if one failed.
bool run_for_profiler(const std::vector<Instance>& instances, Conditions conditions);

}  // namespace cudacost
