// What the fake stands in for elsewhere, against this machine's own Linux.
#include <gtest/gtest.h>
#include <linux/mempolicy.h>

#include "harness/system/host.hpp"
#include "harness/system/numa.hpp"
#include "harness/system/scratch_folder.hpp"
#include "harness/system/shared_library.hpp"

namespace cudacost {
namespace {

TEST(System, AThreadBoundToOneCoreCanUseOne) {
  int cores = 0;
  visit_cores(1, [&](std::size_t /*count*/) { cores = usable_cores(); });
  EXPECT_EQ(cores, 1);
}

TEST(System, APreferenceForANodeEndsWithItsScope) {
  const std::int64_t node = host_nodes().front();
  const MemoryPolicy before = memory_policy().value_or(MemoryPolicy{});
  {
    const PreferNode preference(node);
    if (!preference.holds()) GTEST_SKIP() << "this process may not choose a NUMA node";
    const MemoryPolicy during = memory_policy().value_or(MemoryPolicy{});
    EXPECT_EQ(during.mode, MPOL_PREFERRED);
    EXPECT_EQ(during.nodes, decltype(during.nodes)().set(node));
    const std::vector<char> fresh(std::size_t{64} << 20, 1);
    EXPECT_EQ(node_at(&fresh.back()), node);
  }
  EXPECT_EQ(memory_policy().value_or(MemoryPolicy{-1}).mode, before.mode);
}

TEST(System, ALibraryIsFoundInTheWheelOfItsOwnMajorVersion) {
  Dl_info loaded{};
  ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "getpid"), &loaded), 0);
  const ScratchFolder wheels;
  for (const auto& [part, name] : {std::pair{"part", "old.so"}, std::pair{"cu13", "new.so"}}) {
    std::filesystem::create_directories(wheels.path() / part / "lib");
    std::filesystem::create_symlink(loaded.dli_fname, wheels.path() / part / "lib" / name);
  }
  const auto is_found = [](int major, const std::string& name) {
    return SharedLibrary(name).or_from_wheel(major, "part", name).is_loaded();
  };
  setenv("CUDACOST_NVIDIA_WHEELS", ("/none:" + wheels.path().string() + ":/other").c_str(), 1);
  EXPECT_TRUE(is_found(12, "old.so"));
  EXPECT_TRUE(is_found(13, "new.so"));
  EXPECT_FALSE(is_found(13, "old.so"));
  EXPECT_FALSE(is_found(12, "new.so"));
  unsetenv("CUDACOST_NVIDIA_WHEELS");
  EXPECT_FALSE(is_found(13, "new.so"));
}

}  // namespace
}  // namespace cudacost
