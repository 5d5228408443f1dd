// The compute ceilings' own checks: each passes the real work, and fails without it.
#include <gtest/gtest.h>

#include "harness/ceilings/chains.hpp"
#include "harness/ceilings/product.hpp"
#include "harness/conditions.hpp"
#include "needs_gpu.hpp"

namespace cudacost::test {
namespace {

using Ceilings = NeedsGpu;

template <class T>
void expect_chains_checked() {
  const Chains<T> chains(1 << 20, 70);
  EXPECT_NE(chains.holds_results().fault, "");
  chains.queue(nullptr);
  EXPECT_EQ(chains.holds_results().fault, "");
}

TEST_F(Ceilings, ChainsEqualTheHostsInEveryBit) {
  expect_chains_checked<float>();
  expect_chains_checked<double>();
}

TEST_F(Ceilings, AProductIsCheckedInEachType) {
  const Gpu gpu = survey_in_this_process().gpus.at(0);
  for (const Arithmetic type : {Arithmetic::f16, Arithmetic::bf16, Arithmetic::tf32,
                                Arithmetic::f64_tensor, Arithmetic::fp8}) {
    try {
      const Product product(type, gpu);
      EXPECT_NE(product.holds_product().fault, "") << name_of(type);
      product.queue(nullptr);
      EXPECT_EQ(product.holds_product().fault, "") << name_of(type);
    } catch (const Skip& skip) {
      GTEST_SKIP() << skip.what();
    }
  }
}

}  // namespace
}  // namespace cudacost::test
