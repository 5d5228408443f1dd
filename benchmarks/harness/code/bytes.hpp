// Reading a binary format that may be cut short.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace cudacost {

// Whatever would pass the end throws std::out_of_range.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, std::size_t start = 0) : bytes_(bytes) {
    take(start);
  }

  std::size_t position() const { return at_; }
  bool has_more() const { return at_ < bytes_.size(); }

  std::string_view take(std::size_t count) {
    if (count > bytes_.size() - at_) throw std::out_of_range("the machine code is cut short");
    at_ += count;
    return bytes_.substr(at_ - count, count);
  }

  template <class Plain>
  Plain next() {
    Plain value{};
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  std::string_view text() {
    const std::string_view found = take(bytes_.find('\0', at_) - at_);
    take(1);
    return found;
  }

  // LEB128.
  std::uint64_t number(bool is_signed = false) {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 57;) {
      const auto byte = next<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      shift += 7;
      if ((byte & 0x80) != 0) continue;
      return is_signed && (byte & 0x40) != 0 ? value | ~std::uint64_t{0} << shift : value;
    }
    throw std::out_of_range("a number in the machine code is too long");
  }

 private:
  std::string_view bytes_;
  std::size_t at_ = 0;
};

template <class Plain>
std::vector<Plain> array_in(std::string_view bytes) {
  std::vector<Plain> values;
  for (ByteReader reader(bytes); reader.has_more();) values.push_back(reader.next<Plain>());
  return values;
}

}  // namespace cudacost
