// The facts of each kernel's longest launch, as notes of the trace.
#pragma once

#include "cupti/records.hpp"

namespace cudacost::tracer {

// Inside a call of the program's: records arrive where the driver may not be asked.
void remember_gpus();
void remember_module(const CUpti_ModuleResourceData& module);
// `name` is the kernel's number in the notes.
void note_facts(const cupti::Record& kernel, std::uint32_t name);

}  // namespace cudacost::tracer
