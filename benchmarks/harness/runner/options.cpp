#include "options.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <set>

#include "../system/text.hpp"
#include "../timing/stream_timer.hpp"

namespace cudacost {
namespace {

constexpr const char* help_text = R"(Measures what CUDA costs on this machine.

  --suite=NAME         quick (the default), full, or node: every GPU and ordered pair
  --set KEY=V1,V2      Replaces an axis in every case that has it.
                       Takes 64MiB, 1e6, 32:1024:+32 and 4KiB:1GiB:*4
  --device=N           The GPU for single-GPU cases. Default: 0
  --timer=NAME         For device-timed cases: device (the default), which reads CUDA events,
                       or kernel, which reads the GPU's own records and adds under 1 us
  --sustained          Also runs each GPU-timed case for 2 s, for its steady time and its energy
  --benchmark_dry_run  Takes one sample of each case
  --describe           Prints what each case measures, its timer and its axes
  --list-gpus          Prints the number, PCI address and name of each visible GPU
  --require-gpu        No usable GPU is a failure, not a skip
  --fill-device        Also runs the cases that fill the GPU's memory
  --trace=FILE         The events to replay. `cudacost replay` passes this
  --explain=STEP       times, counts or once. `cudacost explain` passes this

Exit status: 0 when all that could run passed, 1 when a case failed, 2 for a wrong call.

Google Benchmark's flags work too:
)";

std::string with_case(std::string text, int (*convert)(int)) {
  std::ranges::transform(text, text.begin(), [&](unsigned char letter) { return convert(letter); });
  return text;
}

template <class Enum>
Enum parse_choice(const std::string& text) {
  std::vector<std::string_view> known;
  for (const auto& [value, name] : names_of(Enum{})) {
    if (name == text) return value;
    known.push_back(name);
  }
  throw UsageError("'" + text + "' is not one of " + join(known, ", "));
}

bool parse_switch(const std::string& text) {
  static const std::set<std::string> yes{"", "1", "t", "true", "y", "yes", "on"};
  static const std::set<std::string> no{"0", "f", "false", "n", "no", "off"};
  const std::string word = with_case(text, std::tolower);
  if (!yes.contains(word) && !no.contains(word))
    throw UsageError("'" + text + "' is neither true nor false");
  return yes.contains(word);
}

int parse_count(const std::string& text, int least) {
  const std::int64_t count = parse_number(text);
  if (count < least || count > 1'000'000) {
    throw UsageError("'" + text + "' is not between " + std::to_string(least) + " and 1000000");
  }
  return static_cast<int>(count);
}

double parse_seconds(const std::string& text) {
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  const std::string_view unit = end;
  if (end == text.c_str() || !(unit.empty() || unit == "s") ||
      !(seconds >= 0 && seconds <= 86'400)) {
    throw UsageError("'" + text + "' is not a time such as 0.5s, of a day at most");
  }
  return seconds;
}

void parse_min_time(Options& options, const std::string& text) {
  options.sampling.exact_count.reset();
  if (text.ends_with('x')) {
    options.sampling.exact_count = parse_count(text.substr(0, text.size() - 1), 1);
  } else {
    options.sampling.min_seconds = parse_seconds(text);
  }
}

void parse_setting(Options& options, const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw UsageError("'" + text + "' is not KEY=V1,V2");
  std::vector<std::string>& values = options.settings[text.substr(0, equals)];
  for (std::string value : split(text.substr(equals + 1), ',')) {
    value.erase(value.find_last_not_of(' ') + 1).erase(0, value.find_first_not_of(' '));
    values.push_back(value);
  }
}

void parse_timer(Options& options, const std::string& text) {
  std::vector<std::string> known;
  for (const TimerKind& kind : timer_kinds) {
    if (kind.reads_gpu_clock) known.push_back(name_of(kind.timer));
  }
  if (std::ranges::count(known, text) == 0)
    throw UsageError("'" + text + "' is not one of " + join(known, ", "));
  options.timer = named<Timer>(text);
}

using Text = const std::string&;

const std::map<std::string, void (*)(Options&, Text)> flags_with_values{
    {"suite", [](Options& to, Text text) { to.tier = parse_choice<Tier>(text); }},
    {"set", parse_setting},
    {"timer", parse_timer},
    {"device", [](Options& to, Text text) { to.device = parse_count(text, 0); }},
    {"explain", [](Options& to, Text text) { to.explaining = parse_choice<Explaining>(text); }},
    {"trace", [](Options& to, Text text) { to.trace = text; }},
    {"benchmark_filter", [](Options& to, Text text) { to.filter = text; }},
    {"benchmark_min_time", parse_min_time},
    {"benchmark_min_warmup_time",
     [](Options& to, Text text) { to.sampling.warm_up_seconds = parse_seconds(text); }},
    {"benchmark_repetitions",
     [](Options& to, Text text) { to.repetitions = parse_count(text, 1); }},
    {"benchmark_format", [](Options& to, Text text) { to.format = parse_choice<Format>(text); }},
    {"benchmark_out", [](Options& to, Text text) { to.out = text; }},
    {"benchmark_out_format",
     [](Options& to, Text text) { to.out_format = parse_choice<Format>(text); }},
};

const std::map<std::string, bool Options::*> switches{
    {"help", &Options::help},
    {"describe", &Options::describe},
    {"list-gpus", &Options::list_gpus},
    {"require-gpu", &Options::require_gpu},
    {"fill-device", &Options::fill_device},
    {"sustained", &Options::sustained},
    {"benchmark_list_tests", &Options::list},
    {"benchmark_dry_run", &Options::dry_run},
};

void apply(Options& options, const std::string& flag, const std::string& value) {
  try {
    if (switches.contains(flag)) {
      options.*switches.at(flag) = parse_switch(value);
    } else {
      flags_with_values.at(flag)(options, value);
    }
  } catch (const UsageError& error) {
    throw UsageError("--" + flag + ": " + error.what());
  }
}

template <class Flags>
void apply_environment(Options& options, const Flags& flags) {
  for (const auto& [flag, action] : flags) {
    const char* const value = std::getenv(with_case(flag, std::toupper).c_str());
    if (flag.starts_with("benchmark_") && value != nullptr) apply(options, flag, value);
  }
}

}  // namespace

Options parse_options(const std::vector<std::string>& arguments) {
  Options options;
  apply_environment(options, flags_with_values);
  apply_environment(options, switches);
  for (auto next = arguments.begin(); next != arguments.end(); ++next) {
    const std::string argument = *next == "-h" ? "--help" : *next;
    const std::size_t equals = argument.find('=');
    const std::string flag = argument.starts_with("--") ? argument.substr(0, equals).substr(2) : "";
    if (!switches.contains(flag) && !flags_with_values.contains(flag)) {
      options.other_flags.push_back(argument);
    } else if (equals != std::string::npos) {
      apply(options, flag, argument.substr(equals + 1));
    } else if (switches.contains(flag)) {
      apply(options, flag, "");
    } else if (next + 1 != arguments.end() && !next[1].starts_with("--")) {
      apply(options, flag, *++next);
    } else {
      throw UsageError("--" + flag + " needs a value");
    }
  }
  if (options.explaining) options.timer = Timer::kernel;
  if (options.dry_run) {
    options.sampling = {.exact_count = 1};
    options.repetitions = 1;
  }
  return options;
}

void print_help() {
  std::cout << help_text << std::flush;
  benchmark::PrintDefaultHelp();
}

}  // namespace cudacost
