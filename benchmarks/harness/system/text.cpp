#include "text.hpp"

#include <array>
#include <cctype>
#include <cmath>
#include <iomanip>
#include <sstream>

namespace cudacost {
namespace {

template <std::size_t count>
std::string scaled_text(double value, double step, const std::array<const char*, count>& units) {
  std::size_t unit = 0;
  // What would round up to `step` belongs to the next unit.
  for (; std::abs(value) >= step - 0.05 && unit + 1 < count; ++unit) value /= step;
  return fixed_text(value, std::abs(value) < 100 ? 2 : 1) + " " + units.at(unit);
}

}  // namespace

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces(1);
  for (const char character : text) {
    if (character == separator) {
      pieces.emplace_back();
    } else {
      pieces.back() += character;
    }
  }
  return pieces;
}

std::string percent_encoded(std::string_view name) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string text;
  for (const unsigned char byte : name) {
    if (std::isalnum(byte) != 0 || byte == '_') {
      text += static_cast<char>(byte);
    } else {
      text += {'%', digits[byte / 16], digits[byte % 16]};
    }
  }
  return text;
}

std::string printable(std::string_view text) {
  std::ostringstream out;
  for (const unsigned char byte : text) {
    if (byte == '\n' || byte == '\t') {
      out << ' ';
    } else if (byte < 0x20 || byte > 0x7e) {
      out << "\\x" << std::hex << std::setw(2) << std::setfill('0') << int{byte};
    } else {
      out << byte;
    }
  }
  return out.str();
}

std::string fixed_text(double value, int decimals) {
  std::ostringstream out;
  out << std::fixed << std::setprecision(decimals) << value;
  return out.str();
}

std::string seconds_text(double seconds) {
  return scaled_text(seconds * 1e9, 1000, std::array{"ns", "us", "ms", "s"});
}

std::string bytes_text(double bytes) {
  if (std::abs(bytes) < 1024) return fixed_text(bytes, 0) + " B";
  return scaled_text(bytes / 1024, 1024, std::array{"KiB", "MiB", "GiB", "TiB"});
}

std::string prefixed_text(double value) {
  return scaled_text(value, 1000, std::array{"", "k", "M", "G", "T", "P"});
}

std::string cuda_version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

}  // namespace cudacost
