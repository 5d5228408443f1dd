// A program to trace on the stand-in driver. Its first argument says what it does.
#include <cupti.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

extern "C" void use_later_cuda();
extern "C" void set_profiling(bool is_on);
extern "C" void set_context(std::uint32_t number);

// Debug information has no full name for a constructor in an unnamed namespace.
class Block {
 public:
  explicit Block(std::size_t bytes) { cuMemAlloc(&address_, bytes); }
  ~Block() { cuMemFree(address_); }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

 private:
  CUdeviceptr address_ = 0;
};

namespace {

void launch(void* data = nullptr, CUstream stream = nullptr) {
  void* none = nullptr;
  std::array<void*, 2> values{&none, &data};
  cuLaunchKernel(nullptr, 1, 1, 1, 1, 1, 1, 0, stream, values.data(), nullptr);  // launch
}

void step() {
  const Block scratch(4096);  // scratch
  launch();
  cuCtxSynchronize();  // first wait
  cuCtxSynchronize();  // second wait
}

void steps(int count) {
  for (int i = 0; i < count; ++i) step();
}

// These bytes hold a pointer, and end where a page that cannot be read begins.
void* before_guard_page(void* pointer, std::size_t bytes) {
  const auto page = static_cast<std::size_t>(getpagesize());
  auto* const pages = static_cast<char*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + page, page, PROT_NONE);
  char* const start = pages + page - bytes;
  if (bytes >= sizeof pointer) std::memcpy(start, static_cast<void*>(&pointer), sizeof pointer);
  return start;
}

void launch_in_each_way(void* data, std::size_t packed_bytes) {
  auto* const large = static_cast<CUfunction>(data);
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, before_guard_page(data, packed_bytes),
                             CU_LAUNCH_PARAM_BUFFER_SIZE, &packed_bytes, CU_LAUNCH_PARAM_END};
  const CUlaunchConfig config{};
  cuLaunchKernel(large, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra.data());
  cuLaunchKernelEx(&config, large, nullptr, extra.data());
  // This one is captured, as a graph's node.
  cuLaunchKernel(large, 1, 1, 1, 1, 1, 1, 0, static_cast<CUstream>(data), nullptr, extra.data());
  std::array values{before_guard_page(nullptr, 4096), before_guard_page(nullptr, sizeof data)};
  cuLaunchCooperativeKernel(large, 1, 1, 1, 1, 1, 1, 0, nullptr, values.data());
}

// Enough follows to need another chunk of the tracer's files.
void steps_with_none_of(int resource) {
  rlimit before{};
  getrlimit(resource, &before);
  const rlimit none{0, before.rlim_max};
  setrlimit(resource, &none);
  steps(5000);
  setrlimit(resource, &before);
}

// Each range holds a number of steps of its own.
void steps_in_ranges() {
  nvtxRangePushW(L"wide \u00e9");
  steps(2);
  auto* const domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t event{};
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(domain, "registered");
  nvtxDomainRangePushEx(domain, &event);
  steps(3);
  nvtxRangePop();
  steps(4);
  nvtxDomainRangePop(domain);
  for (int i = 0; i < 2; ++i) {
    const nvtxRangeId_t range = nvtxRangeStartA("twice");
    steps(4);
    nvtxRangeEnd(range);
    step();
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string action = argv[1];
  const int count = argc > 2 ? std::stoi(argv[2]) : 10;
  if (action == "rival") {
    CUpti_SubscriberHandle handle = nullptr;
    cuptiSubscribe(
        &handle, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr);
  }
  if (action == "ranges") nvtxRangePushA("never ended");
  cuInit(0);
  steps(count);
  if (action == "threads") {
    const std::array<std::jthread, 3> workers{
        std::jthread(steps, count), std::jthread(steps, count), std::jthread(steps, count)};
  } else if (action == "fork") {
    if (fork() == 0) {
      steps(count);
      std::exit(0);
    }
    wait(nullptr);
  } else if (action == "poll") {
    while (cuStreamQuery(nullptr) != CUDA_SUCCESS) {
    }
  } else if (action == "host") {
    std::vector<char> table(1 << 20);
    cuMemHostRegister(table.data(), table.size(), 0);
    launch(&table[100]);
  } else if (action == "packed") {
    std::vector<char> table(1 << 20);
    cuMemHostRegister(table.data(), table.size(), 0);
    launch_in_each_way(table.data(), std::stoul(argv[3]));
  } else if (action == "descriptors") {
    steps_with_none_of(RLIMIT_NOFILE);
  } else if (action == "file_size") {
    steps_with_none_of(RLIMIT_FSIZE);
  } else if (action == "close") {
    for (int file = 3; file < 1024; ++file) close(file);
    steps(5000);
  } else if (action == "linger") {
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    while (access("done", F_OK) != 0) usleep(10'000);
  } else if (action == "capture") {
    launch(nullptr, reinterpret_cast<CUstream>(argv));
  } else if (action == "two_gpus") {
    launch(nullptr, CU_STREAM_PER_THREAD);
    set_context(2);
    launch(nullptr, CU_STREAM_PER_THREAD);
  } else if (action == "later") {
    use_later_cuda();
  } else if (action == "graph") {
    for (int i = 0; i < 20; ++i) cuGraphLaunch(nullptr, nullptr);  // graph
  } else if (action == "ranges") {
    steps_in_ranges();
  } else if (action == "profiled") {
    set_profiling(true);
    steps(6);
    set_profiling(false);
    steps(count);
  } else if (action == "full") {
    CUdeviceptr block = 0;
    cuMemAlloc(&block, std::size_t{3} << 30);  // too much
    std::raise(SIGKILL);
  }
}
