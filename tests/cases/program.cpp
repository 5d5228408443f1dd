#include "program.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

#include "harness/run.hpp"
#include "harness/system/scratch_folder.hpp"

cudacost::BuildStamp cudacost::build_stamp() { return {"unknown", "unknown", "unknown", "Test"}; }

namespace cudacost::test {
namespace {

namespace fs = std::filesystem;

std::string contents_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// Google Benchmark writes one field on each line, and only rows have a "name".
std::vector<Result> results_in(const std::string& json) {
  std::vector<Result> results;
  std::istringstream lines(json);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t colon = line.find("\": ");
    if (colon == std::string::npos) continue;
    const std::string key = line.substr(0, colon).substr(line.find('"') + 1);
    std::string value = line.substr(colon + 3);
    if (value.ends_with(',')) value.pop_back();
    if (value.starts_with('"')) value = value.substr(1, value.size() - 2);
    if (key == "name") results.push_back({value.substr(0, value.find("/iterations:")), {}});
    if (!results.empty()) results.back().fields[key] = value;
  }
  return results;
}

[[noreturn]] void be_the_program(const fs::path& folder, std::vector<std::string> flags,
                                 const std::function<void(Suite&)>& add_cases) {
  if (std::freopen((folder / "out").c_str(), "w", stdout) == nullptr ||
      std::freopen((folder / "err").c_str(), "w", stderr) == nullptr) {
    std::abort();
  }
  flags.insert(flags.begin(), {"--benchmark_min_time=3x",
                               "--benchmark_out=" + (folder / "results.json").string()});
  const int status = run_here(std::move(flags), add_cases);

  const fake::Ledger ledger = fake::ledger();
  std::ofstream(folder / "ledger").write(reinterpret_cast<const char*>(&ledger), sizeof ledger);
  std::fflush(nullptr);
  _exit(status);
}

}  // namespace

std::string Result::text(const std::string& key) const {
  return fields.contains(key) ? fields.at(key) : "";
}

std::string Result::label() const {
  const std::string words = text("label");
  return words.substr(0, words.find(" depends="));
}

std::string Result::marks() const {
  const std::string words = label();
  const std::string key = " disturbed=";
  const std::size_t start = words.find(key);
  return start == std::string::npos ? "" : words.substr(start + key.size());
}

const Result& Outcome::operator[](const std::string& name) const {
  for (const Result& result : results) {
    if (result.name == name) return result;
  }
  throw std::out_of_range("no result for " + name + " in:\n" + out + err);
}

int run_here(std::vector<std::string> flags, const std::function<void(Suite&)>& add_cases) {
  flags.insert(flags.begin(), "cudacost-bench");
  std::vector<char*> argv(flags.size() + 1);
  for (std::size_t i = 0; i < flags.size(); ++i) argv[i] = flags[i].data();
  return run(static_cast<int>(flags.size()), argv.data(), add_cases);
}

Outcome run_program(const fake::Config& config, std::vector<std::string> flags,
                    const std::function<void(Suite&)>& add_cases) {
  const ScratchFolder scratch;
  const fs::path& folder = scratch.path();
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child == 0) {
    fake::reset(config);
    be_the_program(folder, std::move(flags), add_cases);
  }
  int status = 0;
  waitpid(child, &status, 0);

  Outcome outcome{.status = WEXITSTATUS(status),
                  .out = contents_of(folder / "out"),
                  .err = contents_of(folder / "err"),
                  .results = results_in(contents_of(folder / "results.json")),
                  .ledger = {}};
  if (!std::ifstream(folder / "ledger")
           .read(reinterpret_cast<char*>(&outcome.ledger), sizeof outcome.ledger)) {
    throw std::runtime_error("the program crashed after:\n" + outcome.out + outcome.err);
  }
  return outcome;
}

std::vector<std::string> small(const std::string& filter, std::vector<std::string> more) {
  more.push_back("--benchmark_filter=" + filter);
  const std::string size = std::to_string(small_bytes);
  for (const std::string& setting :
       std::vector<std::string>{"bytes=" + size, "piece=" + size, "total=32KiB", "rows=5", "cols=7",
                                "elements=35", "width=13", "side=25", "steps=4"}) {
    more.insert(more.end(), {"--set", setting});
  }
  return more;
}

void expect_clean(const Outcome& run) {
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_FALSE(run.results.empty());
  EXPECT_EQ(run.ledger.leaks, fake::Leaks{});
  EXPECT_EQ(run.ledger.races, 0);
}

std::string between(const std::string& path, int src, int dst) {
  return "copy/between/path:" + path + "/src:" + std::to_string(src) +
         "/dst:" + std::to_string(dst) + "/bytes:" + std::to_string(small_bytes);
}

}  // namespace cudacost::test
