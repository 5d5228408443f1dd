// Numbers, lists and paths as people read them.
#pragma once

#include <array>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cudacost {

template <class Words>
std::string join(const Words& words, std::string_view separator) {
  std::string joined;
  std::string_view before;
  for (const auto& word : words) {
    joined.append(before).append(word);
    before = separator;
  }
  return joined;
}

// Empty pieces are kept.
std::vector<std::string> split(std::string_view text, char separator);

// One line of ASCII. Google Benchmark would write other bytes into its JSON as they are.
std::string printable(std::string_view text);

// As in a URL, so that no name can pass for the punctuation around it.
std::string percent_encoded(std::string_view name);

// The fewest digits that read back as the same number. It has no +, which a filter would misread.
template <class Real>
std::string shortest_text(Real value) {
  std::array<char, 32> digits{};
  std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  std::erase(text, '+');
  return text;
}

// Nothing unless the whole text is a number.
template <class Number>
std::optional<Number> parsed(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::string fixed_text(double value, int decimals);
std::string seconds_text(double seconds);
std::string bytes_text(double bytes);
// With a decimal prefix that awaits its unit, as "19.9 T".
std::string prefixed_text(double value);
// 13000 is "13.0".
std::string cuda_version_text(int version);

// Cuts each absolute path in a message down to its last name.
std::string without_folders(std::string_view text);

// Names a program by enough folders to tell it from another with the same file name.
std::string stored_program(std::string_view path);

}  // namespace cudacost
