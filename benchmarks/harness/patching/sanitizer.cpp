#include "sanitizer.hpp"

#include <sanitizer_callbacks.h>
#include <sanitizer_patching.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "../buffer.hpp"
#include "../check.hpp"
#include "../driver.hpp"
#include "../handles.hpp"
#include "access_cost.hpp"

// The build makes it from patches.cu.
extern "C" const unsigned long long cudacost_patches[];

#define SANITIZER(function, ...) library().find<decltype(function)>(#function)(__VA_ARGS__)

namespace cudacost {
namespace {

constexpr const char* too_much = "the work has too much code to count; explain a part of it";

constexpr std::array patches{
    std::pair{SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, "cudacost_global"},
    std::pair{SANITIZER_INSTRUCTION_SHARED_MEMORY_ACCESS, "cudacost_shared"},
    std::pair{SANITIZER_INSTRUCTION_LOCAL_MEMORY_ACCESS, "cudacost_local"},
    std::pair{SANITIZER_INSTRUCTION_MEMCPY_ASYNC, "cudacost_async_copy"},
    std::pair{SANITIZER_INSTRUCTION_MATRIX_MEMORY_ACCESS, "cudacost_matrix"}};

const SharedLibrary& library() {
  static const SharedLibrary loaded = [] {
    const std::string name = "libsanitizer-public.so";
    return SharedLibrary(CUDACOST_SANITIZER_FOLDER "/" + name)
        .or_from_wheel(CUDA_VERSION / 1000, "cuda_sanitizer_api", name)
        .or_else(name);
  }();
  return loaded;
}

struct Launched {
  CountedKernel kernel;
  CUmodule module = nullptr;
};

using Launches = std::map<CUfunction, Launched>;

// The driver calls back from any thread. Nothing calls it while holding this.
std::mutex mutex;
std::map<CUmodule, std::shared_ptr<const std::string>> cubins;
std::set<CUcontext> contexts_with_patches;
CUcontext heard_context = nullptr;
Launches heard;
std::string obstacle;

void require(SanitizerResult result, const char* function) {
  if (result == SANITIZER_SUCCESS) return;
  throw Skip(std::string("the Sanitizer API refused to patch (") + function + " answered " +
             std::to_string(result) + "); it needs a GPU that cudacost was built for, a driver " +
             "as new as the toolkit, and no sandbox such as gVisor");
}

void SANITIZERAPI hear(void* /*unused*/, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id,
                       const void* data) {
  const std::scoped_lock lock(mutex);
  if (domain == SANITIZER_CB_DOMAIN_LAUNCH) {
    const auto& launch = *static_cast<const Sanitizer_LaunchData*>(data);
    if (id != SANITIZER_CBID_LAUNCH_BEGIN || launch.context != heard_context) return;
    if (!heard.contains(launch.function)) {
      heard[launch.function] = {{.symbol = launch.functionName, .cubin = cubins[launch.module]},
                                launch.module};
    }
    ++heard[launch.function].kernel.launches;
  } else if (id == SANITIZER_CBID_RESOURCE_MODULE_LOADED) {
    const auto& loaded = *static_cast<const Sanitizer_ResourceModuleData*>(data);
    cubins[loaded.module] = std::make_shared<const std::string>(loaded.pCubin, loaded.cubinSize);
  } else if (id == SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    cubins.erase(static_cast<const Sanitizer_ResourceModuleData*>(data)->module);
  } else if (id == SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    contexts_with_patches.erase(static_cast<const Sanitizer_ResourceContextData*>(data)->context);
  }
}

// The work may load and unload a module in each call.
bool is_loaded(const Launched& launched) {
  const std::scoped_lock lock(mutex);
  const auto found = cubins.find(launched.module);
  return found != cubins.end() && found->second == launched.kernel.cubin;
}

Launches launches_in(CUcontext context, const std::function<void()>& work) {
  const auto listen_to = [](CUcontext wanted) {
    const std::scoped_lock lock(mutex);
    heard_context = wanted;
    return std::exchange(heard, {});
  };
  listen_to(context);
  const AtScopeEnd stops([&] { listen_to(nullptr); });
  work();
  return listen_to(nullptr);
}

void load_patches(CUcontext context) {
  std::unique_lock lock(mutex);
  if (contexts_with_patches.contains(context)) return;
  lock.unlock();
  require(SANITIZER(sanitizerAddPatches, cudacost_patches, context), "sanitizerAddPatches");
  lock.lock();
  contexts_with_patches.insert(context);
}

// Not from within a launch's callback, where that hangs on any stream but the default one.
void patch(const Launches& launches, PatchedKernel* arguments) {
  std::set<CUmodule> patched;
  for (const auto& [function, launched] : launches) {
    if (patched.insert(launched.module).second) {
      for (const auto& [instruction, name] : patches) {
        require(SANITIZER(sanitizerPatchInstructions, instruction, launched.module, name), name);
      }
      require(SANITIZER(sanitizerPatchModule, launched.module), "sanitizerPatchModule");
    }
    require(SANITIZER(sanitizerSetCallbackData, function, arguments++), "sanitizerSetCallbackData");
  }
}

void unpatch(const Launches& launches) {
  cudaDeviceSynchronize();
  std::set<CUmodule> modules;
  for (const auto& [function, launched] : launches) {
    if (!is_loaded(launched)) continue;
    SANITIZER(sanitizerSetCallbackData, function, nullptr);
    modules.insert(launched.module);
  }
  for (auto* const module : modules) SANITIZER(sanitizerUnpatchModule, module);
}

// The kernels are numbered in the order of `patched`.
std::vector<CountedKernel> read_counts(const Launches& patched, const Launches& counted,
                                       const PatchTable& table,
                                       const std::vector<PatchedKernel>& arguments) {
  std::vector<CountedKernel> kernels;
  std::vector<std::uint64_t> starts;
  for (const auto& [function, launched] : patched) {
    const PatchedKernel& sample = arguments.at(kernels.size());
    CountedKernel& kernel = kernels.emplace_back(launched.kernel);
    kernel.launches = counted.contains(function) ? counted.at(function).kernel.launches : 0;
    kernel.distinct_bytes = sample.sampled_bytes * sample.thinning;
    kernel.distinct_sectors = sample.sampled_sectors * sample.thinning;
    std::uint64_t bytes = 0;
    SANITIZER(sanitizerGetFunctionPcAndSize, launched.module, kernel.symbol.c_str(),
              &starts.emplace_back(), &bytes);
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
  try {
    if (!library().is_loaded()) {
      throw Skip(
          "libsanitizer-public.so was not found; pip install nvidia-cuda-sanitizer-api, "
          "or add its folder to LD_LIBRARY_PATH");
    }
    Sanitizer_SubscriberHandle subscriber = nullptr;
    require(SANITIZER(sanitizerSubscribe, &subscriber, hear, nullptr), "sanitizerSubscribe");
    for (const auto domain : {SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CB_DOMAIN_LAUNCH})
      require(SANITIZER(sanitizerEnableDomain, 1, subscriber, domain), "sanitizerEnableDomain");
  } catch (const Skip& skip) {
    obstacle = skip.what();
  }
}

std::vector<CountedKernel> run_patched(const std::function<void()>& prepare,
                                       const std::function<void()>& work, double most_bytes) {
  if (!obstacle.empty()) throw Skip(obstacle);
  CUcontext context = nullptr;
  check(DRIVER(cuCtxGetCurrent)(&context));
  prepare();
  Launches launches = launches_in(context, work);
  // Beside another tool, subscribing succeeds and nothing is heard.
  if (cubins.empty())
    throw Skip("a profiler or a debugger keeps the Sanitizer API out; run without that");
  prepare();
  std::erase_if(launches, [](const auto& entry) { return !is_loaded(entry.second); });
  if (launches.empty()) return {};
  if (launches.size() > PatchedKernel::most) throw Skip(too_much);

  const Buffer table(sizeof(PatchTable));
  check(cudaMemset(table.data(), 0, table.size()));
  const double fitting_bytes = PatchTable::sectors / 2.0 * sector_bytes;
  const Tally thinning = std::bit_ceil(static_cast<Tally>(most_bytes / fitting_bytes) + 1);
  std::vector<PatchedKernel> arguments(launches.size());
  for (Tally number = 0; number < arguments.size(); ++number)
    arguments[number] = {table.data<PatchTable>(), number, thinning, 0, 0};
  const Buffer on_device(arguments.size() * sizeof(PatchedKernel));
  check(cudaMemcpy(on_device.data(), arguments.data(), on_device.size(), cudaMemcpyHostToDevice));
  check(cudaDeviceSynchronize());

  load_patches(context);
  const AtScopeEnd unpatches([&] { unpatch(launches); });
  patch(launches, on_device.data<PatchedKernel>());
  const Launches launched = launches_in(context, work);

  const auto counted = std::make_unique_for_overwrite<PatchTable>();
  check(cudaMemcpy(counted.get(), table.data(), offsetof(PatchTable, touched),
                   cudaMemcpyDeviceToHost));
  check(cudaMemcpy(arguments.data(), on_device.data(), on_device.size(), cudaMemcpyDeviceToHost));
  if (counted->has_overflowed != 0) throw Skip(too_much);
  return read_counts(launches, launched, *counted, arguments);
}

}  // namespace cudacost
