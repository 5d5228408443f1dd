// A matrix product on tensor cores, through cuBLASLt, on random data.
#pragma once

#include "../arithmetic.hpp"
#include "../bench.hpp"
#include "../buffer.hpp"

namespace cudacost {

struct ProductShape {
  int m, n, k;
};

class Product {
 public:
  // Takes the fastest of a few shapes and algorithms. All have the same number of operations, so
  // that times compare. Skips the case if the GPU lacks the type.
  Product(Arithmetic type, const Gpu& gpu);

  void queue(cudaStream_t stream) const;
  double flops() const;
  // As 4224x4096x16384, for m, n and k.
  std::string shape() const;
  Verdict holds_product() const;

 private:
  struct Plan;

  void choose_plan();

  Arithmetic type_;
  Buffer a_;
  Buffer b_;
  Buffer d_;
  Buffer workspace_;
  std::shared_ptr<const Plan> plan_;
};

}  // namespace cudacost
