// The families on healthy machines.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "program.hpp"

namespace cudacost::test {
namespace {

namespace fs = std::filesystem;

using fake::machine_with;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

// A cold start needs a real probe, the memory and compute cases are too large to make small, and
// the hierarchy needs round sizes.
constexpr const char* all_that_fit_the_fake =
    "-^context/[^w]|crowded|^memory/(pattern|granularity)|^hierarchy|^compute";

void expect_rate_and_time(const Result& result, double bytes_per_second) {
  ASSERT_EQ(result.problem(), "") << result.name;
  ASSERT_EQ(result.text("time_unit"), "ns");
  EXPECT_NEAR(result.number("bytes_per_second") / bytes_per_second, 1, 1e-5) << result.name;
  EXPECT_NEAR(result.number("real_time") * 1e-9 * bytes_per_second, small_bytes, 0.1)
      << result.name;
}

class WithGpus : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Count, WithGpus, testing::Values(0, 1, 2, 4, 8),
                         testing::PrintToStringParamName());

TEST_P(WithGpus, EveryCasePassesOrSkipsAndLeavesNothing) {
  expect_clean(
      run_program(machine_with(GetParam()), small(all_that_fit_the_fake, {"--suite=full"})));
}

TEST_P(WithGpus, EveryRateIsVerified) {
  int rates = 0;
  for (const Result& result :
       run_program(machine_with(GetParam()), small(all_that_fit_the_fake, {"--suite=full"}))
           .results) {
    if (!result.fields.contains("bytes_per_second")) continue;
    ++rates;
    EXPECT_EQ(result.number("verified"), 1) << result.name;
  }
  EXPECT_GT(rates, GetParam() * GetParam());
}

TEST_P(WithGpus, EveryOrderedPairIsListed) {
  const int count = GetParam();
  std::string expected =
      count < 2 ? between("peer", 0, 0) + "\n" + between("peer", 0, 1) + "\n" : "";
  for (int src = 0; count >= 2 && src < count; ++src) {
    for (int dst = 0; dst < count; ++dst) expected += between("peer", src, dst) + "\n";
  }
  EXPECT_EQ(run_program(machine_with(count),
                        small("between/path:peer/", {"--suite=node", "--benchmark_list_tests"}))
                .out,
            expected);
}

TEST(Between, OnlyACopyWithinOneGpuIsALoopback) {
  const Outcome run = run_program(machine_with(4), small("^copy/between", {"--suite=node"}));
  for (const auto& [path, route] :
       {std::pair("peer", "access=on link=unknown"), std::pair("staged", "access=off link=host")}) {
    for (int src = 0; src < 4; ++src) {
      for (int dst = 0; dst < 4; ++dst) {
        EXPECT_EQ(run[between(path, src, dst)].label(),
                  "timer=device " + std::string(src == dst ? "link=loopback" : route));
      }
    }
  }
}

TEST(Between, OneGpuSkipsThePairThatItLacks) {
  const Outcome run = run_program(machine_with(1), small("^copy/between"));
  for (const char* path : {"peer", "staged"}) {
    EXPECT_EQ(run[between(path, 0, 0)].problem(), "");
    EXPECT_EQ(run[between(path, 0, 1)].problem(),
              "skipped: the case needs a GPU that is not here: 1 visible");
  }
}

TEST(Between, AMissingLinkSkipsOnlyThePeerPathInThatDirection) {
  fake::Config config = machine_with(2);
  config.peer_links = {{0, 1}};
  const Outcome run = run_program(config, small("^copy/between"));
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run[between("peer", 1, 0)].problem(),
              StartsWith("skipped: the pair has no peer access; nvidia-smi topo"));
  EXPECT_THAT(run.out, HasSubstr(" 1 skipped, 0 failed"));
}

// The fake's clock also charges for launches and flushes, which must stay out of these times.
TEST(Rates, FollowEachGpusOwnLinks) {
  fake::Config config = machine_with(2);
  config.gpus[0] = {.host_bytes_per_second = 30e9, .peer_bytes_per_second = 300e9};
  config.gpus[1] = {.host_bytes_per_second = 6e9, .peer_bytes_per_second = 50e9};
  for (const int device : {0, 1}) {
    const Outcome run =
        run_program(config, small("^copy/", {"--device=" + std::to_string(device)}));
    const fake::Device& gpu = config.gpus[device];
    expect_rate_and_time(run["copy/upload/host:pinned/bytes:5003"], gpu.host_bytes_per_second);
    expect_rate_and_time(run["copy/download/host:pinned/bytes:5003"], gpu.host_bytes_per_second);
    expect_rate_and_time(run[between("peer", device, 1 - device)], gpu.peer_bytes_per_second);
    expect_rate_and_time(run[between("staged", device, 1 - device)], 5e9);  // 1 / (1/30 + 1/6)
  }
}

TEST(HostCopies, APageableCopyIsTimedOnTheHost) {
  const Outcome run = run_program(machine_with(1), small("^copy.*host:pageable"));
  ASSERT_EQ(run.results.size(), 2U);
  for (const Result& result : run.results) {
    EXPECT_EQ(result.label(), "timer=host");
    EXPECT_EQ(result.number("samples"), 3);
  }
}

TEST(HostCopies, EveryKindOfMemoryAndEveryShapeIsVerified) {
  const Outcome run = run_program(
      machine_with(1),
      small("^copy/(pitched|pieces|threaded)|host:(pinned|pageable|write_combined|registered)",
            {"--suite=full", "--set=chunk=700"}));
  expect_clean(run);
  for (const Result& result : run.results)
    EXPECT_NE(result.text("verified"), "") << result.name << result.problem();
}

TEST(Checkerboard, CountsWhatWasHeldAndGivenBack) {
  const Outcome run = run_program(machine_with(1), small("^memory/checkerboard"));
  const Result& result = run["memory/checkerboard/allocator:cudaMalloc/piece:5003/total:32768"];
  EXPECT_EQ(result.number("requested_bytes"), 6 * small_bytes);
  EXPECT_EQ(result.number("held_bytes"), 6 * small_bytes);
  EXPECT_EQ(result.number("freed_bytes"), 3 * small_bytes);
  EXPECT_EQ(result.number("returned_bytes"), 3 * small_bytes);
  EXPECT_EQ(result.number("returned_share"), 1);
}

TEST(Device, ChoosesTheGpuThatIsDescribed) {
  fake::Config config = machine_with(2);
  config.gpus[1].name = "Second GPU";
  EXPECT_THAT(run_program(config, small("^copy/upload", {"--device=1"})).out,
              HasSubstr("Second GPU"));
  const Outcome missing = run_program(config, small("^copy/upload", {"--device=2"}));
  EXPECT_EQ(missing.status, 2);
  EXPECT_THAT(missing.err, HasSubstr("there is no GPU 2"));
}

// So that no case drops out of these tests unnoticed.
TEST(Fake, SkipsOnlyTheseCases) {
  std::set<std::string> skipped;
  for (const Result& result :
       run_program(machine_with(2), small(all_that_fit_the_fake, {"--suite=full"})).results) {
    if (result.problem().empty()) continue;
    EXPECT_THAT(result.problem(), HasSubstr("does not support a call")) << result.name;
    if (result.name.find("/host:managed/") != std::string::npos) continue;
    const std::size_t allocator = result.name.find("allocator:");
    const std::size_t start = allocator != std::string::npos ? allocator : 0;
    skipped.insert(result.name.substr(
        start, result.name.find('/', std::max(start, result.name.find('/') + 1)) - start));
  }
  EXPECT_THAT(
      skipped,
      ElementsAre("allocator:async", "allocator:managed", "allocator:retained", "allocator:vmm",
                  "api/allocate", "api/backlog", "api/chain", "api/copy", "api/free_memory",
                  "api/launch", "api/push_pop", "api/round_trip", "api/threads", "api/wait",
                  "context/warm", "memory/first_touch", "memory/pitch", "row_sum/block",
                  "row_sum/padded", "row_sum/placement", "row_sum/width", "timer/spin"));
}

// ccache can make __FILE__ relative to the build's folder, which lies above this program.
fs::path this_file() {
  fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  while (!fs::exists(folder / __FILE__) && folder.has_relative_path())
    folder = folder.parent_path();
  return folder / __FILE__;
}

TEST(Layout, NeitherAFamilyNorTheHarnessIncludesAnotherFamily) {
  const fs::path root = fs::canonical(this_file().parent_path() / "../../benchmarks");
  const auto part_of = [&](const fs::path& file) {
    return fs::canonical(file.parent_path()).lexically_relative(root).begin()->string();
  };
  int includes = 0;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    const fs::path& file = entry.path();
    const std::string part = part_of(file);
    if (!fs::is_regular_file(file) || part == "probes") continue;
    std::ifstream lines(file);
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with("#include ")) continue;
      const std::size_t start = line.find_first_of("\"<") + 1;
      const std::string name = line.substr(start, line.find_first_of("\">", start) - start);
      const fs::path beside = file.parent_path() / name;
      const fs::path included = fs::exists(beside) ? beside : root / name;
      if (!fs::is_regular_file(included)) continue;  // From kernels/ or the system.
      ++includes;
      if (part_of(included) == "cupti" && (part == "harness" || part == "tracer")) continue;
      EXPECT_THAT(part_of(included), testing::AnyOf(part, "harness", ".")) << file << ": " << line;
    }
  }
  EXPECT_GT(includes, 0);
}

}  // namespace
}  // namespace cudacost::test
