#include "known_rates.hpp"

#include <fstream>
#include <sstream>

namespace cudacost {

std::filesystem::path KnownRates::file_of(const std::string& gpu) const {
  if (folder_.empty()) return {};
  return folder_ / ("ceilings-" + std::to_string(std::hash<std::string>()(gpu)) + ".txt");
}

std::optional<double> KnownRates::find(const std::string& gpu, const std::string& what) {
  auto& rates = rates_[gpu];
  if (!rates.contains(what)) {
    std::ifstream file(file_of(gpu));
    // The last word shows that a full disk did not cut the number short.
    for (std::string line; std::getline(file, line);) {
      std::string name;
      std::string unit;
      double rate = 0;
      std::istringstream(line) >> name >> rate >> unit;
      if (unit == "/s" && rate > 0) rates.emplace(name, rate);
    }
  }
  return rates.contains(what) ? std::optional(rates.at(what)) : std::nullopt;
}

void KnownRates::add(const std::string& gpu, const std::string& what, double rate) {
  rates_[gpu][what] = rate;
  std::error_code unwritable;  // Each process then measures for itself.
  std::filesystem::create_directories(folder_, unwritable);
  std::ofstream(file_of(gpu), std::ios::app) << what << " " << rate << " /s\n";
}

}  // namespace cudacost
