// Runs the whole benchmark program on a fake machine, in a child process.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "fake/runtime.hpp"
#include "families.hpp"

namespace cudacost::test {

// One row of the JSON file.
struct Result {
  std::string name;
  std::map<std::string, std::string> fields;

  // Empty when the field is missing.
  std::string text(const std::string& key) const;
  // Without the declarations at its end.
  std::string label() const;
  // Those of `disturbed=`, or empty.
  std::string marks() const;
  double number(const std::string& key) const { return std::stod(fields.at(key)); }
  // Empty when the case was measured. A skip starts with "skipped: ".
  std::string problem() const { return text("error_message"); }
};

struct Outcome {
  int status = -1;
  std::string out;
  std::string err;
  std::vector<Result> results;  // In the order in which they ran.
  fake::Ledger ledger;

  const Result& operator[](const std::string& name) const;
};

// In this process, with the fake as it is. Returns the exit status.
int run_here(std::vector<std::string> flags,
             const std::function<void(Suite&)>& add_cases = add_all_cases);

// Takes three samples of each case.
Outcome run_program(const fake::Config& config, std::vector<std::string> flags,
                    const std::function<void(Suite&)>& add_cases = add_all_cases);

// Flags that choose cases, and make all of them small. No size is a whole number of words.
constexpr int small_bytes = 5003;
std::vector<std::string> small(const std::string& filter, std::vector<std::string> more = {});

// Nothing failed, raced or leaked.
void expect_clean(const Outcome& run);

// The name of a small copy between GPUs.
std::string between(const std::string& path, int src, int dst);

}  // namespace cudacost::test
