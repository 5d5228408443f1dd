// Reading machine code, on cubins that the build compiles from sample_kernels.cu.
#include <cuda_occupancy.h>
#include <gmock/gmock.h>

#include <fstream>
#include <random>
#include <set>
#include <sstream>

#include "harness/code/facts.hpp"
#include "harness/code/instructions.hpp"
#include "harness/code/lines.hpp"
#include "harness/patching/accesses.hpp"

namespace cudacost {
namespace {

std::string content_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string sample(const std::string& name) {
  return content_of(CUDACOST_SAMPLE_CUBINS "/" + name + ".cubin");
}

SourceLine marked(const std::string& mark) {
  const std::string source = content_of(CUDACOST_SAMPLE_SOURCE);
  const std::string before = source.substr(0, source.find("  // " + mark));
  return {CUDACOST_SAMPLE_SOURCE, static_cast<std::uint64_t>(std::ranges::count(before, '\n') + 1)};
}

std::set<Instruction> kinds_in(const std::string& bytes, const char* kernel) {
  std::set<Instruction> kinds;
  for_each_instruction(Cubin(bytes).instructions_of(kernel),
                       [&](std::size_t /*offset*/, Instruction kind) { kinds.insert(kind); });
  kinds.erase(Instruction::other);
  return kinds;
}

TEST(Cubin, GivesEachKernelsLocalMemory) {
  for (const char* name : {"hopper", "turing"}) {
    const auto kernels = Cubin(sample(name)).kernels();
    EXPECT_EQ(kernels.at("indexing").local_bytes, 4000);
    EXPECT_EQ(kernels.at("inlined").local_bytes, 0);
    EXPECT_TRUE(kernels.at("multiplying").is_pipelined);
    EXPECT_FALSE(kernels.at("indexing").is_pipelined);
    EXPECT_FALSE(kernels.contains("_Z6scaledf"));
  }
}

TEST(Cubin, AHashChangesWithACalleeAndNotWithLinesOrNeighbours) {
  const auto hash = [](const char* name, const char* kernel) {
    return Cubin(sample(name)).kernels().at(kernel).hash;
  };
  EXPECT_EQ(hash("hopper", "inlined"), hash("no_lines", "inlined"));
  EXPECT_NE(hash("hopper", "calling"), hash("no_lines", "calling"));
  EXPECT_EQ(hash("linked", "inlined"), hash("linked_other", "inlined"));
  EXPECT_NE(hash("linked", "calling"), hash("linked_other", "calling"));
}

TEST(Cubin, KnowsTheInstructionsThatNoPatchSees) {
  const std::map<const char*, Instruction> kinds{
      {"indexing", Instruction::local},      {"sampling", Instruction::texture},
      {"multiplying", Instruction::tensor},  {"bulk", Instruction::bulk_copy},
      {"multicast", Instruction::bulk_copy}, {"grouped", Instruction::group_tensor}};
  for (const auto& [kernel, kind] : kinds) {
    EXPECT_EQ(kinds_in(sample("hopper"), kernel), std::set{kind}) << kernel;
    if (kind == Instruction::bulk_copy || kind == Instruction::group_tensor) continue;
    EXPECT_EQ(kinds_in(sample("turing"), kernel), std::set{kind}) << kernel;
  }
  EXPECT_EQ(kinds_in(sample("hopper"), "inlined"), std::set<Instruction>{});
}

TEST(Lines, FollowInlinedCallsOutToTheKernel) {
  for (const char* name : {"hopper", "turing"}) {
    const std::string bytes = sample(name);
    std::vector<InlinedLines> deep;
    for (const auto& [offset, lines] : lines_of(Cubin(bytes), "inlined")) {
      if (lines.size() == 3) deep.push_back(lines);
    }
    ASSERT_EQ(deep.size(), 1) << name;
    EXPECT_THAT(deep[0][0].file, testing::EndsWith("sm_32_intrinsics.hpp"));
    EXPECT_EQ(deep[0][1], marked("inner"));
    EXPECT_EQ(deep[0][2], marked("outer"));
  }
  EXPECT_TRUE(lines_of(Cubin(sample("no_lines")), "inlined").empty());
}

TEST(Lines, NameWhereLocalMemoryIsUsedAndWhatIsUnseen) {
  const auto cubin = std::make_shared<const std::string>(sample("hopper"));
  EXPECT_THAT(json_of({"indexing", cubin}),
              testing::HasSubstr("cu\"," + std::to_string(marked("local").line) + "]],1]"));
  EXPECT_THAT(json_of({"grouped", cubin}), testing::HasSubstr(R"("unseen":["wgmma"])"));
}

TEST(Cubin, DamageIsAnExceptionAndNeverACrash) {
  const std::string whole = sample("hopper");
  std::mt19937 random(7);
  int refused = 0;
  for (int trial = 0; trial < 500; ++trial) {
    std::string bytes =
        whole.substr(0, trial % 5 == 0 ? random() % whole.size() + 1 : whole.size());
    for (int flip = 0; flip < 60; ++flip)
      bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      Cubin(bytes).kernels();
      lines_of(Cubin(bytes), "inlined");
    } catch (const std::out_of_range&) {
      ++refused;
    }
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(100), testing::Lt(500)));
}

// The answers are worked out from the table of limits in CUDA's programming guide.
TEST(Facts, GiveTheResidentBlocksAndWhatLimitsThem) {
  cudaOccDeviceProp h100;
  h100.computeMajor = 9, h100.warpSize = 32, h100.numSms = 132;
  h100.maxThreadsPerBlock = 1024, h100.maxThreadsPerMultiprocessor = 2048;
  h100.regsPerBlock = h100.regsPerMultiprocessor = 65536;
  h100.sharedMemPerBlock = 48 << 10, h100.sharedMemPerMultiprocessor = 228 << 10;
  h100.sharedMemPerBlockOptin = 227 << 10, h100.reservedSharedMemPerBlock = 1 << 10;
  const auto text = [&](int threads, int registers, int shared) {
    return facts_text({{7, 2, 1}, {threads, 1, 1}, registers, 0, shared}, {}, h100);
  };
  EXPECT_EQ(text(256, 32, 0), "7x2:256:32::0:8:warps:64:132::");
  EXPECT_EQ(text(256, 128, 0), "7x2:256:128::0:2:registers:64:132::");
  EXPECT_EQ(text(128, 32, 100 << 10), "7x2:128:32::102400:2:shared:64:132::");
  EXPECT_EQ(text(32, 16, 0), "7x2:32:16::0:32:blocks:64:132::");
}

TEST(Facts, TheHashOfNamesakesIsOfThemAll) {
  CodeIndex index;
  index.add(sample("hopper"));
  const KernelCode alone = index.find("calling", 0).value_or(KernelCode{});
  index.add(sample("hopper"));
  index.add("no cubin");
  EXPECT_EQ(index.find("calling", 0).value_or(KernelCode{}).hash, alone.hash);
  index.add(sample("no_lines"));
  EXPECT_NE(index.find("calling", 0).value_or(alone).hash, alone.hash);
  EXPECT_FALSE(index.find("absent", 0).has_value());
}

}  // namespace
}  // namespace cudacost
