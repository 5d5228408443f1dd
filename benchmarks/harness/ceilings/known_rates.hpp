// The ceilings that were measured before, in this process or in any other.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace cudacost {

class KnownRates {
 public:
  // With no folder, they last only as long as this object.
  explicit KnownRates(std::filesystem::path folder = {}) : folder_(std::move(folder)) {}

  // `gpu` names all that a rate depends on, and `what` is one word.
  std::optional<double> find(const std::string& gpu, const std::string& what);
  void add(const std::string& gpu, const std::string& what, double rate);

 private:
  std::filesystem::path file_of(const std::string& gpu) const;

  std::filesystem::path folder_;
  std::map<std::string, std::map<std::string, double>> rates_;
};

}  // namespace cudacost
