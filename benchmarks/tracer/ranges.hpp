// The ranges that a program names with NVTX, and those between cudaProfilerStart and Stop.
#pragma once

namespace cudacost::tracer {

// A range may begin before CUDA does, when there is no file to write to.
void write_early_ranges();

void start_profiled_range();
void end_profiled_range();

}  // namespace cudacost::tracer
