// This process's files, in the folder that `cudacost profile` names. Any thread may add to them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "records.hpp"

namespace cudacost::tracer {

// False if the program was not started by the command, or the folder is gone.
bool open_trace();

// False in a forked child, which shares its parent's files and cannot use its CUDA.
bool is_tracing();

// True once any process has failed to record. All then stop, so the trace is whole up to there.
bool has_stopped();

// Each survives a crash or a kill that comes at once.
void add(const Call& call);
void add(const Work& work);
void add(const Mark& mark);
void note(const std::vector<std::string>& fields);

// A number for the name of a kernel, a call or a range, which is noted at its first use.
std::uint32_t number_of(std::string_view name);

}  // namespace cudacost::tracer
