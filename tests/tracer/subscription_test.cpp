// Against the stand-in CUPTI, which has one place for a subscriber as the real one has.
#include "cupti/subscription.hpp"

#include <gtest/gtest.h>

extern "C" void set_cupti_version(std::uint32_t version);

namespace cudacost::cupti {
namespace {

constexpr CUptiResult taken = CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
constexpr std::uint32_t version_of_cuda_12_5 = 23;
int waits = 0;

void CUPTIAPI ignore(void* /*data*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/,
                     const void* /*call*/) {}
bool yes() { return true; }
bool no() { return false; }

CUptiResult subscribe_another() {
  CUpti_SubscriberHandle handle = nullptr;
  return cuptiSubscribe(&handle, ignore, nullptr);
}

class Subscribing : public testing::Test {
 protected:
  void SetUp() override {
    cuptiFinalize();
    set_cupti_version(version_of_cuda_12_5 + 1);
    waits = 0;
  }

  Subscription& ours() { return ours_; }

 private:
  Subscription ours_{ignore, [] { ++waits; }};
};

TEST_F(Subscribing, ItsEndLetsAnotherIn) {
  ASSERT_EQ(ours().start(), CUPTI_SUCCESS);
  EXPECT_EQ(ours().start(yes), CUPTI_SUCCESS);
  EXPECT_EQ(subscribe_another(), taken);
  ours().end();
  EXPECT_EQ(subscribe_another(), CUPTI_SUCCESS);
  EXPECT_EQ(waits, 0);
}

TEST_F(Subscribing, OnlyWhatItLoadedIsUnloadedOnceTheGpuIsIdle) {
  EXPECT_FALSE(ours().unload());
  ours().start();
  ours().end();
  EXPECT_TRUE(ours().unload());
  EXPECT_FALSE(ours().unload());
  EXPECT_EQ(waits, 1);
  EXPECT_EQ(subscribe_another(), CUPTI_SUCCESS);
}

TEST_F(Subscribing, AProfilerThatMovedInIsNotUnloaded) {
  ours().start();
  ours().end();
  subscribe_another();
  EXPECT_FALSE(ours().unload());
  EXPECT_EQ(subscribe_another(), taken);
}

TEST_F(Subscribing, AnotherIsEvictedOnlyWithLeave) {
  subscribe_another();
  EXPECT_EQ(ours().start(), taken);
  EXPECT_EQ(ours().start(no), taken);
  EXPECT_EQ(ours().handle(), nullptr);
  EXPECT_EQ(ours().start(yes), CUPTI_SUCCESS);
  EXPECT_NE(ours().handle(), nullptr);
  EXPECT_EQ(waits, 1);
}

TEST_F(Subscribing, WhereUnloadingMayCrashItOnlyEnds) {
  Subscription with_graph(ignore, [] { ++waits; });
  with_graph.forbid_unloading();
  for (Subscription* const each : {&with_graph, &ours()}) {
    each->start();
    EXPECT_FALSE(each->unload());
    EXPECT_EQ(subscribe_another(), CUPTI_SUCCESS);
    EXPECT_EQ(each->start(yes), taken);
    cuptiFinalize();
    set_cupti_version(version_of_cuda_12_5);
  }
  EXPECT_EQ(waits, 0);
}

}  // namespace
}  // namespace cudacost::cupti
