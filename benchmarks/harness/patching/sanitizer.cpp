#include "sanitizer.hpp"

#include <sanitizer_callbacks.h>
#include <sanitizer_patching.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <mutex>
#include <set>

#include "../buffer.hpp"
#include "../check.hpp"
#include "../driver.hpp"
#include "../handles.hpp"
#include "access_cost.hpp"

// The build makes it from patches.cu.
extern "C" const unsigned long long cudacost_patches[];

#define SANITIZER(function, ...) \
  succeeds(library().find<decltype(function)>(#function)(__VA_ARGS__), #function)

namespace cudacost {
namespace {

constexpr std::array patches{
    std::pair{SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, "cudacost_global"},
    std::pair{SANITIZER_INSTRUCTION_SHARED_MEMORY_ACCESS, "cudacost_shared"},
    std::pair{SANITIZER_INSTRUCTION_LOCAL_MEMORY_ACCESS, "cudacost_local"},
    std::pair{SANITIZER_INSTRUCTION_MEMCPY_ASYNC, "cudacost_async_copy"},
    std::pair{SANITIZER_INSTRUCTION_MATRIX_MEMORY_ACCESS, "cudacost_matrix"}};

const SharedLibrary& library() {
  static const SharedLibrary loaded = [] {
    const std::string name = "libsanitizer-public.so";
    const SharedLibrary of_build(CUDACOST_SANITIZER_FOLDER "/" + name);
    return of_build.is_loaded() ? of_build : SharedLibrary(name);
  }();
  return loaded;
}

struct Launched {
  CountedKernel kernel;
  CUmodule module = nullptr;
  std::size_t number = 0;
  std::uint64_t start_pc = 0;
};

// One call of the work.
struct Counting {
  CUcontext context;
  PatchedKernel* arguments;
  std::map<CUfunction, Launched> functions{};
  std::set<CUmodule> patched{};
};

// The driver calls back from any thread, and from within the calls that patch.
std::recursive_mutex mutex;
std::string obstacle;
std::string failure;  // The first of one run.
std::map<CUmodule, std::shared_ptr<const std::string>> cubins;
std::set<CUcontext> contexts_with_patches;
Counting* counting = nullptr;

bool succeeds(SanitizerResult result, const char* function) {
  if (result != SANITIZER_SUCCESS && failure.empty()) {
    failure = std::string("the Sanitizer API refused to patch (") + function + " answered " +
              std::to_string(result) + "); it needs a GPU that cudacost was built for, a driver " +
              "as new as the toolkit, and no sandbox such as gVisor";
  }
  return result == SANITIZER_SUCCESS;
}

bool patch(const Sanitizer_LaunchData& launch) {
  if (!contexts_with_patches.contains(launch.context)) {
    if (!SANITIZER(sanitizerAddPatches, cudacost_patches, launch.context)) return false;
    contexts_with_patches.insert(launch.context);
  }
  if (counting->patched.contains(launch.module)) return true;
  for (const auto& [instruction, name] : patches) {
    if (!SANITIZER(sanitizerPatchInstructions, instruction, launch.module, name)) return false;
  }
  if (!SANITIZER(sanitizerPatchModule, launch.module)) return false;
  counting->patched.insert(launch.module);
  return true;
}

void begin_launch(const Sanitizer_LaunchData& launch) {
  if (counting == nullptr || launch.context != counting->context) return;
  if (!counting->functions.contains(launch.function)) {
    const std::size_t number = counting->functions.size();
    if (number == PatchedKernel::most || !patch(launch)) return;
    Launched& launched = counting->functions[launch.function];
    launched = {
        {.symbol = launch.functionName, .cubin = cubins[launch.module]}, launch.module, number};
    std::uint64_t bytes = 0;
    SANITIZER(sanitizerGetFunctionPcAndSize, launch.module, launch.functionName, &launched.start_pc,
              &bytes);
    SANITIZER(sanitizerSetCallbackData, launch.function, counting->arguments + number);
  }
  ++counting->functions.at(launch.function).kernel.launches;
}

void SANITIZERAPI hear(void* /*unused*/, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id,
                       const void* data) {
  const std::scoped_lock lock(mutex);
  if (domain == SANITIZER_CB_DOMAIN_LAUNCH) {
    if (id == SANITIZER_CBID_LAUNCH_BEGIN)
      begin_launch(*static_cast<const Sanitizer_LaunchData*>(data));
  } else if (id == SANITIZER_CBID_RESOURCE_MODULE_LOADED) {
    const auto& loaded = *static_cast<const Sanitizer_ResourceModuleData*>(data);
    cubins[loaded.module] = std::make_shared<const std::string>(loaded.pCubin, loaded.cubinSize);
  } else if (id == SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    auto* const module = static_cast<const Sanitizer_ResourceModuleData*>(data)->module;
    cubins.erase(module);
    if (counting != nullptr) counting->patched.erase(module);
  } else if (id == SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    contexts_with_patches.erase(static_cast<const Sanitizer_ResourceContextData*>(data)->context);
  }
}

void run_counting(Counting& run, const std::function<void()>& work) {
  std::unique_lock lock(mutex);
  failure.clear();
  counting = &run;
  lock.unlock();
  const AtScopeEnd unpatches([&] {
    cudaDeviceSynchronize();
    lock.lock();
    counting = nullptr;
    std::string earlier = failure;  // The counts hold, whatever fails from here on.
    for (const auto& [function, launched] : run.functions) {
      if (run.patched.contains(launched.module))
        SANITIZER(sanitizerSetCallbackData, function, nullptr);
    }
    for (auto* const module : run.patched) SANITIZER(sanitizerUnpatchModule, module);
    failure = std::move(earlier);
  });
  work();
}

std::vector<CountedKernel> read_counts(const Counting& run, const PatchTable& table,
                                       const std::vector<PatchedKernel>& arguments) {
  std::vector<CountedKernel> kernels(run.functions.size());
  std::vector<std::uint64_t> starts(kernels.size());
  for (const auto& [function, launched] : run.functions) {
    const PatchedKernel& counted = arguments.at(launched.number);
    CountedKernel& kernel = kernels.at(launched.number) = launched.kernel;
    kernel.distinct_bytes = counted.sampled_bytes * counted.thinning;
    kernel.distinct_sectors = counted.sampled_sectors * counted.thinning;
    starts.at(launched.number) = launched.start_pc;
  }
  for (unsigned slot = 0; slot < PatchTable::sites; ++slot) {
    const Tally key = table.keys[slot];
    if (key == 0) continue;
    const std::size_t number = key >> address_bits;
    const Tally pc = key % (Tally{1} << address_bits) / 4 * 4;
    CountedSite site{pc - starts.at(number), static_cast<Space>(key % 4),
                     table.is_write[slot] != 0};
    for (const SiteTallies& copy : table.tallies[slot]) site.tallies += copy;
    kernels.at(number).sites.push_back(site);
  }
  return kernels;
}

}  // namespace

void start_patching() {
  if (!library().is_loaded()) {
    obstacle =
        "libsanitizer-public.so was not found; install NVIDIA's wheel nvidia-cuda-sanitizer-api, "
        "and add its folder to LD_LIBRARY_PATH";
    return;
  }
  Sanitizer_SubscriberHandle subscriber = nullptr;
  if (SANITIZER(sanitizerSubscribe, &subscriber, hear, nullptr)) {
    for (const auto domain : {SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CB_DOMAIN_LAUNCH})
      SANITIZER(sanitizerEnableDomain, 1, subscriber, domain);
  }
  obstacle = failure;
}

std::vector<CountedKernel> run_patched(const std::function<void()>& work, double most_bytes) {
  if (!obstacle.empty()) throw Skip(obstacle);
  // Beside another tool, subscribing succeeds and nothing is heard.
  if (cubins.empty())
    throw Skip("a profiler or a debugger keeps the Sanitizer API out; run without that");
  const Buffer table(sizeof(PatchTable));
  check(cudaMemset(table.data(), 0, table.size()));
  const double fitting_bytes = PatchTable::sectors / 2.0 * sector_bytes;
  const Tally thinning = std::bit_ceil(static_cast<Tally>(most_bytes / fitting_bytes) + 1);
  std::vector<PatchedKernel> arguments(PatchedKernel::most);
  for (Tally number = 0; number < arguments.size(); ++number)
    arguments[number] = {table.data<PatchTable>(), number, thinning, 0, 0};
  const Buffer on_device(arguments.size() * sizeof(PatchedKernel));
  check(cudaMemcpy(on_device.data(), arguments.data(), on_device.size(), cudaMemcpyHostToDevice));
  check(cudaDeviceSynchronize());

  Counting run{.context = nullptr, .arguments = on_device.data<PatchedKernel>()};
  check(DRIVER(cuCtxGetCurrent)(&run.context));
  run_counting(run, work);
  if (!failure.empty()) throw Skip(failure);

  const auto counted = std::make_unique_for_overwrite<PatchTable>();
  check(cudaMemcpy(counted.get(), table.data(), offsetof(PatchTable, touched),
                   cudaMemcpyDeviceToHost));
  check(cudaMemcpy(arguments.data(), on_device.data(), on_device.size(), cudaMemcpyDeviceToHost));
  if (counted->has_overflowed != 0)
    throw Skip("the work has too many memory instructions to count; explain a part of it");
  return read_counts(run, *counted, arguments);
}

}  // namespace cudacost
