// The labels of a case's repetitions and of their aggregates. Google Benchmark would leave an
// aggregate's blank if its repetitions differ, as they do when only one was disturbed.
#pragma once

#include "executor.hpp"

namespace cudacost {

// A label ends with the case's declarations.
constexpr std::string_view first_declaration = "depends=";

// With defaults for what the case left out.
CounterDeclaration counter_of(const Case& definition, const std::string& name);

std::string label_of(const Case& definition, const Measurement& measurement);

class Labels {
 public:
  // Each returns the label of that one repetition.
  std::string add(const Instance& instance, const Measurement& measurement);
  std::string add(const Instance& instance, const Problem& problem);

  // Each key has every value that a repetition gave it.
  const std::string& of_aggregates(const std::string& name) const { return aggregates_.at(name); }

 private:
  std::map<std::string, Measurement> pooled_;
  std::map<std::string, std::string> aggregates_;
};

}  // namespace cudacost
