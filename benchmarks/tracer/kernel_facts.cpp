#include "kernel_facts.hpp"

#include <cuda_occupancy.h>

#include <mutex>
#include <unordered_map>

#include "harness/code/facts.hpp"
#include "harness/driver.hpp"
#include "trace.hpp"

namespace cudacost::tracer {
namespace {

struct KnownKernels {
  std::mutex mutex;
  std::vector<cudaOccDeviceProp> limits;
  CodeIndex code;
  std::unordered_map<std::uint32_t, std::uint64_t> longest_ns;
};

// Never destroyed: the last records come at exit.
KnownKernels& known_kernels = *new KnownKernels;

}  // namespace

void remember_gpus() {
  int count = 0;
  DRIVER(cuDeviceGetCount)(&count);
  std::vector<cudaOccDeviceProp> limits(count);
  for (int device = 0; device < count; ++device) limits[device] = limits_of(device);
  const std::scoped_lock lock(known_kernels.mutex);
  known_kernels.limits = std::move(limits);
}

void remember_module(const CUpti_ModuleResourceData& module) {
  const std::uint64_t start_ns = now_ns();
  {
    const std::scoped_lock lock(known_kernels.mutex);
    known_kernels.code.add({module.pCubin, module.cubinSize});
  }
  add(Work{.start_ns = start_ns, .end_ns = now_ns(), .kind = Kind::tracing});
}

void note_facts(const cupti::Record& kernel, std::uint32_t name) {
  if (kernel.shape.blocks() == 0) return;
  const std::scoped_lock lock(known_kernels.mutex);
  std::uint64_t& longest = known_kernels.longest_ns[name];
  const std::uint64_t ns = kernel.end_ns - kernel.start_ns;
  // A quarter more, so that there are few notes.
  if (4 * ns <= 5 * longest || kernel.device >= known_kernels.limits.size()) return;
  longest = ns;
  const auto code = known_kernels.code.find(kernel.name, kernel.shape.registers);
  note({"facts", std::to_string(name), std::to_string(ns),
        facts_text(kernel.shape, code, known_kernels.limits[kernel.device])});
}

}  // namespace cudacost::tracer
