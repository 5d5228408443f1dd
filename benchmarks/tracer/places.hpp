// Where in the program a call comes from. Each new stack gets a number, and a note of its frames.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace cudacost::tracer {

using Fields = std::vector<std::string>;

// Of the Python line if this thread is running one, or else of the native stack. 0 is unknown.
std::uint32_t current_place(std::uint32_t kernel);

std::optional<std::uint32_t> python_place(std::uint32_t kernel);
std::uint32_t native_place(std::uint32_t kernel);

// Frames are described only the first time that their hash is seen with this kernel.
std::uint32_t place_of(const char* language, std::uint64_t hash, std::uint32_t kernel,
                       const std::function<Fields()>& describe);

inline void append_utf8(std::string& bytes, char32_t letter) {
  const int more = (letter >= 0x80) + (letter >= 0x800) + (letter >= 0x10000);
  bytes += static_cast<char>((more > 0 ? 0xff80 >> more : 0) | letter >> 6 * more);
  for (int i = more; i-- > 0;) bytes += static_cast<char>(0x80 | (letter >> 6 * i & 0x3f));
}

inline std::uint64_t mixed(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

}  // namespace cudacost::tracer
