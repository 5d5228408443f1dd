#include <benchmark/benchmark.h>

#include "families.hpp"
#include "harness/run.hpp"

int main(int argc, char** argv) {
  benchmark::AddCustomContext("cudacost_families", cudacost::family_names);
  return cudacost::run(argc, argv, [](cudacost::Suite& suite) {
    suite.trust_streams();
    suite.sustain_only_arithmetic();
    cudacost::add_all_cases(suite);
  });
}
