// Machines on which no real run has been made: with limits, several sockets, or unusual GPUs.
#include <gmock/gmock.h>

#include <fstream>

#include "harness/conditions.hpp"
#include "harness/harness.hpp"
#include "harness/system/forked.hpp"
#include "harness/system/scratch_folder.hpp"
#include "program.hpp"

namespace cudacost::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

using Files = std::map<std::string, std::string>;

class Machines : public testing::Test {
 protected:
  Machines() { config.host.root = root_.path(); }

  void write(const Files& files) const {
    for (const auto& [name, text] : files) {
      std::filesystem::create_directories((root_.path() / name).parent_path());
      std::ofstream(root_.path() / name) << text << "\n";
    }
  }

  Outcome run(const std::string& filter, std::vector<std::string> flags = {}) const {
    flags.insert(flags.end(), {"--suite=full", "--benchmark_format=json"});
    return run_program(config, small(filter, flags));
  }

  Result first(const std::string& filter, std::vector<std::string> flags = {}) const {
    return run(filter, std::move(flags)).results.at(0);
  }

  std::string context(const std::string& key) const {
    const std::string json = run(upload).out;
    const std::size_t at = json.find('"' + key + "\": ");
    if (at == std::string::npos) return "";
    const std::size_t start = at + key.size() + 5;
    return json.substr(start, json.find('"', start) - start);
  }

  const std::string upload = "^copy/upload/host:pinned/bytes";
  fake::Config config = fake::machine_with(1);

 private:
  ScratchFolder root_;
};

TEST_F(Machines, ThreadsAreSkippedBeyondTheCoresThatAreAllowed) {
  config.host.cores = 2;
  EXPECT_EQ(context("cpu_usable_cores"), "2");
  EXPECT_EQ(first("^copy/threaded_upload", {"--set=threads=2"}).problem(), "");
  for (const char* filter : {"^copy/threaded_upload", "^api/threads", "^memory/threads"}) {
    EXPECT_THAT(first(filter, {"--set=threads=3"}).problem(),
                StartsWith("skipped: the case has more threads than this process has cores (2)"));
  }
}

TEST_F(Machines, TheTightestCpuQuotaAboveTheProcessCounts) {
  write({{"proc/self/cgroup", "0::/job/step/task"},
         {"sys/fs/cgroup/job/step/task/cpu.max", "max 100000"}});
  EXPECT_EQ(context("cpu_usable_cores"), "256");
  write({{"sys/fs/cgroup/job/cpu.max", "250000 100000"},
         {"sys/fs/cgroup/job/step/cpu.max", "800000 100000"},
         {"sys/fs/cgroup/other/cpu.max", "100000 100000"}});
  EXPECT_EQ(context("cpu_usable_cores"), "3");
}

TEST_F(Machines, AContainerSeesItsVersion1CgroupAsTheRoot) {
  write({{"proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n0::/"},
         {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
         {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000"}});
  EXPECT_EQ(context("cpu_usable_cores"), "256");
  write({{"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000"}});
  EXPECT_EQ(context("cpu_usable_cores"), "4");
}

TEST_F(Machines, ABufferBeyondTheMemoryLimitIsSkipped) {
  write({{"proc/self/cgroup", "0::/job/task"}, {"sys/fs/cgroup/job/task/memory.max", "max"}});
  EXPECT_EQ(context("host_memory_limit_bytes"), "none");
  write({{"sys/fs/cgroup/job/memory.max", "1000000"},
         {"sys/fs/cgroup/job/memory.current", "995000"}});
  EXPECT_EQ(context("host_memory_limit_bytes"), "1000000");
  EXPECT_THAT(first(upload).problem(), StartsWith("skipped: too little free host memory"));

  write({{"sys/fs/cgroup/job/memory.stat", "file 9000\ninactive_file 2\nactive_file 1"}});
  EXPECT_EQ(first(upload).problem(), "") << "5,003 bytes now fit exactly";
}

TEST_F(Machines, AVersion1MemoryLimitCountsToo) {
  write({{"proc/self/cgroup", "7:memory:/slurm/job"},
         {"sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712"}});
  EXPECT_EQ(context("host_memory_limit_bytes"), "none");
  write({{"sys/fs/cgroup/memory/slurm/memory.limit_in_bytes", "1000000"},
         {"sys/fs/cgroup/memory/slurm/memory.usage_in_bytes", "1000100"}});
  EXPECT_THAT(first(upload).problem(), StartsWith("skipped: too little free host memory"));
  write({{"sys/fs/cgroup/memory/slurm/memory.stat", "total_inactive_file 500000"}});
  EXPECT_EQ(first(upload).problem(), "");
}

TEST_F(Machines, AGpusOwnNumaNodeIsNotTheHosts) {
  write({{"sys/devices/system/node/has_cpu", "0-2"},
         {"sys/devices/system/node/has_memory", "0-1,4,12"}});
  config.gpus[0].own_numa_node = 4;
  const Outcome listed = run_program(
      config, small("^copy/numa/direction:up", {"--suite=full", "--benchmark_list_tests"}));
  EXPECT_EQ(listed.out,
            "copy/numa/direction:up/node:0/bytes:5003\ncopy/numa/direction:up/node:1/bytes:5003\n");
  EXPECT_THAT(first("^copy/numa", {"--set=node=4"}).problem(),
              StartsWith("skipped: that NUMA node is a GPU's memory"));
}

// GPU 0 hangs from the second socket, and GPU 1 from the first.
class TwoSockets : public Machines {
 protected:
  using Nodes = std::array<bool, 2>;

  TwoSockets() {
    config.gpus.resize(2);
    write({{"sys/devices/system/node/has_cpu", "0-1"},
           {"sys/devices/system/node/has_memory", "0-1"},
           {"sys/bus/pci/devices/ffff:00:00.0/numa_node", "1"},
           {"sys/bus/pci/devices/ffff:01:00.0/numa_node", "0"}});
  }

  void expect_uploads_from(const std::string& filter, Nodes of_first, Nodes of_second) const {
    const Outcome outcome = run(filter);
    expect_clean(outcome);
    EXPECT_EQ(outcome.ledger.uploaded_from_node[0], of_first) << filter;
    EXPECT_EQ(outcome.ledger.uploaded_from_node[1], of_second) << filter;
  }

  const std::string all_at_once = "^multi_gpu/host/direction:up";
};

TEST_F(TwoSockets, PinnedMemoryLiesOnItsGpusNode) {
  expect_uploads_from(all_at_once, {false, true}, {true, false});
  expect_uploads_from("^copy/upload/host:registered", {false, true}, {});
  EXPECT_EQ(context("gpu_numa_node"), "1");
  EXPECT_EQ(context("host_pinned_placement"), "gpu_node");
}

TEST_F(TwoSockets, ACaseCanStillChooseTheFarNode) {
  expect_uploads_from("^copy/numa/direction:up/node:0", {true, false}, {});
}

TEST_F(TwoSockets, TheUsersChoiceOfNodeStands) {
  config.host.bound_node = 1;
  expect_uploads_from(all_at_once, {false, true}, {false, true});
  EXPECT_EQ(context("host_pinned_placement"), "inherited");
}

TEST_F(TwoSockets, AContainerThatForbidsPlacementStillMeasures) {
  config.host.allows_memory_policy = false;
  expect_uploads_from(all_at_once, {true, false}, {true, false});
  EXPECT_EQ(context("host_pinned_placement"), "inherited");
}

TEST_F(TwoSockets, AGpuOnNoKnownNodeIsLeftAlone) {
  write({{"sys/bus/pci/devices/ffff:00:00.0/numa_node", "-1"}});
  expect_uploads_from(upload, {true, false}, {});
  EXPECT_EQ(context("gpu_numa_node"), "unknown");
  EXPECT_EQ(context("host_pinned_placement"), "inherited");
}

TEST_F(Machines, OnlyAProcessOnTheSameMigInstanceDisturbs) {
  config.has_nvml = true;
  config.gpus = {{.mig = true}, {.instance_of = 0, .mig = true, .other_processes = 2}};
  EXPECT_EQ(first(upload).label(), "timer=device");
  EXPECT_EQ(context("cudacost_warnings") + context("cudacost_notes"), "");
  EXPECT_EQ(first(upload, {"--device=1"}).label(), "timer=device disturbed=shared");
}

TEST_F(Machines, NvmlIsNotCalledMissingWhenItOnlyHidesProcesses) {
  config.gpus[0].mig = true;
  EXPECT_THAT(context("cudacost_notes"), HasSubstr("NVML is unavailable"));
  config.has_nvml = true;
  config.missing_from_nvml = {"nvmlDeviceGetHandleByUUID"};
  EXPECT_THAT(context("cudacost_notes"), HasSubstr("NVML does not list this GPU's processes"));
}

TEST_F(Machines, TheMpsServerIsNoOtherProcessButItsOtherClientsAre) {
  config.has_nvml = true;
  EXPECT_EQ(context("gpu_mps"), "off");
  for (const fake::Mps mps : {fake::Mps::clients_apart, fake::Mps::clients_in_both_lists}) {
    config.gpus = {{.mps = mps}};
    EXPECT_EQ(context("gpu_mps"), "on");
    EXPECT_EQ(context("cudacost_warnings"), "");
    EXPECT_EQ(first(upload).label(), "timer=device");
    config.gpus[0].other_processes = 1;
    EXPECT_THAT(context("cudacost_warnings"), HasSubstr("Another compute process"));
    EXPECT_EQ(first(upload).label(), "timer=device disturbed=shared");
  }
}

TEST_F(Machines, AnMpsServerThatRefusesSkipsTheCase) {
  const Outcome outcome = run_program(config, {}, [](Suite& suite) {
    const auto refused = [](Bench& bench) {
      check(static_cast<cudaError_t>(bench.number("error")));
    };
    suite.add("refused", refused, Timer::host).axis("error", {805, 806, 807, 808, 809});
  });
  EXPECT_EQ(outcome.results.size(), 5);
  for (const Result& result : outcome.results)
    EXPECT_THAT(result.problem(), StartsWith("skipped: the MPS server"));
}

TEST_F(Machines, ExclusiveModeIsNamedWhereACaseNeedsTwoContexts) {
  const std::string reason = "skipped: the case needs a second context";
  config.gpus[0].exclusive = true;
  for (const char* filter :
       {"^api/wait", "^api/threads/context:own", "^context/second", "^context/reclaim",
        "^context/start.*gpu:held", "^context/together/processes:2"}) {
    EXPECT_THAT(first(filter).problem(), StartsWith(reason)) << filter;
  }
  EXPECT_EQ(first(upload).problem(), "");
  EXPECT_THAT(first("^context/together/processes:1").problem(), testing::Not(StartsWith(reason)));
  config.gpus[0].mps = fake::Mps::clients_apart;
  EXPECT_THAT(first("^context/together/processes:2").problem(), testing::Not(StartsWith(reason)));
}

TEST_F(Machines, AnIntegratedGpuIsNeverFilled) {
  config.gpus = {{.watchdog = true, .integrated = true}};
  const Outcome outcome = run("^memory/full_device", {"--fill-device"});
  expect_clean(outcome);
  for (const Result& result : outcome.results)
    EXPECT_THAT(result.problem(), StartsWith("skipped: the GPU's memory is the whole system's"));
  EXPECT_EQ(outcome.ledger.allocations, 0);
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("will take all the memory")));
}

TEST_F(Machines, ManagedMemoryIsAllocatedWhereItCannotBePrefetched) {
  config.gpus[0].concurrent_managed_access = false;
  const Outcome outcome =
      run("^memory/(allocate|free|threads).*allocator:managed/(heap:[en]|threads|bytes)");
  expect_clean(outcome);
  for (const Result& result : outcome.results) EXPECT_EQ(result.problem(), "") << result.name;
  EXPECT_THAT(first("^memory/first_touch/by:prefetch").problem(), StartsWith("skipped: "));
}

TEST(Survey, ASoundOneServesLaterForksThatTryNoOtherDevice) {
  const auto counts = filled_by_child<std::size_t>(5, [](std::span<std::size_t> found) {
    share_survey_between_forks();
    const auto by_fork = [](int gpus, std::optional<int> device) {
      fake::reset(fake::machine_with(gpus));
      const auto count = [&](std::span<std::size_t> own) {
        own[0] = survey_machine(device).gpus.size();
      };
      return filled_by_child<std::size_t>(1, count).values.front();
    };
    std::ranges::copy(std::array{by_fork(0, 0), by_fork(2, 0), by_fork(3, 0),
                                 by_fork(3, std::nullopt), by_fork(3, 1)},
                      found.begin());
  });
  EXPECT_THAT(counts.values, testing::ElementsAre(0, 2, 2, 2, 3));
}

}  // namespace
}  // namespace cudacost::test
