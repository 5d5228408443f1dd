// The source lines of a kernel's instructions, from the DWARF that -lineinfo adds.
#pragma once

#include "cubin.hpp"

namespace cudacost {

struct SourceLine {
  std::string file;
  std::uint64_t line = 0;

  auto operator<=>(const SourceLine&) const = default;
};

// An instruction's own line, and then each call that it was inlined into.
using InlinedLines = std::vector<SourceLine>;

// By the offset from which each holds. Empty without line information.
std::map<std::uint64_t, InlinedLines> lines_of(const Cubin& cubin, std::string_view symbol);

}  // namespace cudacost
