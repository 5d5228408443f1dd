// The command line.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "../suite.hpp"
#include "../timing/sampling.hpp"
#include "../units.hpp"

namespace cudacost {

// The program was called wrongly, and exits with status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Format { console, json, csv };

inline Names<Format> names_of(Format) {
  return {{Format::console, "console"}, {Format::json, "json"}, {Format::csv, "csv"}};
}

// The processes that `cudacost explain` starts.
enum class Explaining { times, counts, once };

inline Names<Explaining> names_of(Explaining) {
  return {{Explaining::times, "times"}, {Explaining::counts, "counts"}, {Explaining::once, "once"}};
}

struct Options {
  Tier tier = Tier::quick;
  std::map<std::string, std::vector<std::string>> settings;  // From --set, values as typed.
  int device = 0;
  Timer timer = Timer::device;  // For device-timed cases.
  bool help = false;
  bool describe = false;
  bool list_gpus = false;
  bool require_gpu = false;
  bool fill_device = false;
  bool sustained = false;
  std::optional<Explaining> explaining;
  std::string trace;

  // Google Benchmark's flags that the harness carries out itself, the same way on every version.
  std::string filter;
  bool list = false;
  bool dry_run = false;
  SamplingPlan sampling;
  int repetitions = 1;
  Format format = Format::console;
  std::string out;
  Format out_format = Format::json;

  std::vector<std::string> other_flags;  // For Google Benchmark.
};

// Takes the arguments after the program's name. Like Google Benchmark, it also reads variables such
// as BENCHMARK_FILTER. Throws a UsageError.
Options parse_options(const std::vector<std::string>& arguments);

void print_help();

// 4096, 1e6, 64MiB or 1.5GiB. Anything else throws a UsageError.
std::int64_t parse_number(const std::string& text);

// A number, or a range such as 32:1024:+32 or 4KiB:1GiB:*4, of at most 10,000 values.
Numbers parse_numbers(const std::string& text);

}  // namespace cudacost
