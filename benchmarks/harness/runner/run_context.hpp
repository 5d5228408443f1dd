// The "context" of a result file: what explains its figures.
#pragma once

#include <map>
#include <string>

#include "../machine.hpp"
#include "options.hpp"

namespace cudacost {

struct RunContext {
  std::map<std::string, std::string> entries;
  std::vector<std::string> warnings;  // Reasons to doubt the figures.
  std::vector<std::string> notes;
  bool drives_display = false;
  bool gpu_is_shared = false;
};

// Until this process has a context, any compute process is another one.
RunContext gather_context(const Machine& machine, const Options& options, bool has_context = false);

}  // namespace cudacost
