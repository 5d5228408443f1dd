// The kinds of arithmetic that have a ceiling of their own.
#pragma once

#include "names.hpp"

namespace cudacost {

// The first two are fused multiply-adds on the plain cores, and the rest are tensor-core products.
enum class Arithmetic { f32, f64, f64_tensor, tf32, f16, bf16, fp8 };

inline Names<Arithmetic> names_of(Arithmetic) {
  return {
      {Arithmetic::f32, "f32"},   {Arithmetic::f64, "f64"}, {Arithmetic::f64_tensor, "f64_tensor"},
      {Arithmetic::tf32, "tf32"}, {Arithmetic::f16, "f16"}, {Arithmetic::bf16, "bf16"},
      {Arithmetic::fp8, "fp8"}};
}

}  // namespace cudacost
