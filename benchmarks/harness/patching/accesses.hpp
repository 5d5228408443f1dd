// A patched run's counts by source line, as the JSON that scripts/cudacost/model/accesses.py reads.
#pragma once

#include "../collectors/collectors.hpp"
#include "sanitizer.hpp"

namespace cudacost {

// The members of an object, without its braces. Text is percent-encoded.
std::string accesses_of(const UntimedPass& pass, const Gpu& gpu);
std::string uncounted(const std::string& reason);

std::string json_of(const CountedKernel& kernel);

}  // namespace cudacost
