// What a framework would do on the fake GPU, for Python to call.
#include <set>
#include <string>

#include "fake/state.hpp"

using namespace cudacost;

extern "C" {

void fake_plug_in(bool has_cupti) {
  fake::Config config = fake::machine_with(1);
  config.has_cupti = has_cupti;
  fake::reset(config);
}

void fake_launch(const char* name, double seconds, cudaStream_t stream) {
  static std::set<std::string> names;  // The kernel runs later.
  fake::launch(stream, {.seconds = seconds, .name = names.insert(name).first->c_str()});
}

void fake_launch_grid(const char* name, double seconds, int blocks, int threads, int registers) {
  static std::set<std::string> names;
  fake::launch(nullptr, {.seconds = seconds,
                         .name = names.insert(name).first->c_str(),
                         .shape = {{blocks, 1, 1}, {threads, 1, 1}, registers}});
}

void fake_launch_parent(double seconds, double child_seconds) {
  fake::launch(nullptr, {.seconds = seconds, .unrecorded_seconds = child_seconds});
}

void fake_compute_on_host(double seconds) { fake::state().host_time += seconds; }

cudaStream_t fake_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

void fake_wait() { cudaDeviceSynchronize(); }

fake::CuptiUse* fake_cupti() { return &fake::state().cupti; }

std::size_t fake_allocations() {
  const fake::Leaks leaks = fake::ledger().leaks;
  return leaks.device_allocations + leaks.pinned_allocations;
}

// The harness looks for GPUs before it imports a file of cases.
[[gnu::constructor]] void fake_start() { fake_plug_in(true); }
}
