// Each copy of NVTX in the program loads this library, where NVTX_INJECTION64_PATH names it.
#include "ranges.hpp"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "places.hpp"
#include "trace.hpp"

namespace cudacost::tracer {
namespace {

constexpr std::size_t most_early_marks = 100'000;

struct EarlyMark {
  Mark mark;
  std::string name;
};

std::mutex ranges_mutex;
auto& early = *new std::vector<EarlyMark>;
auto& registered = *new std::set<std::string>;
std::atomic<bool> is_writing = false;
std::atomic<nvtxRangeId_t> last_range = 0;
std::atomic<nvtxRangeId_t> profiled = 0;

void write(Mark mark, std::string_view name) {
  if (!is_tracing()) return;
  if (mark.name != 0) mark.name = number_of(name);
  add(mark);
}

void keep(const Mark& mark, std::string_view name) {
  if (!is_writing) {
    const std::scoped_lock lock(ranges_mutex);
    if (!is_writing) {
      // A range that has begun must end, or it would last for the whole run.
      if (early.size() < most_early_marks * (mark.name != 0 ? 1 : 2))
        early.push_back({mark, std::string(name)});
      return;
    }
  }
  write(mark, name);
}

std::string text_of(const char* message) { return message != nullptr ? message : ""; }

std::string text_of(const wchar_t* message) {
  std::string bytes;
  for (; message != nullptr && *message != 0; ++message) append_utf8(bytes, *message);
  return bytes;
}

std::string text_of(const nvtxEventAttributes_t* event) {
  switch (event != nullptr ? event->messageType : NVTX_MESSAGE_UNKNOWN) {
    case NVTX_MESSAGE_TYPE_ASCII:
    case NVTX_MESSAGE_TYPE_REGISTERED:  // Our handle for a string is its text.
      return text_of(event->message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE:
      return text_of(event->message.unicode);
    default:
      return "";
  }
}

// Names a string, or a domain.
template <class Letter>
const char* handle_of(const Letter* message) {
  const std::scoped_lock lock(ranges_mutex);
  return registered.insert(text_of(message)).first->c_str();
}

// XLA names each operation of every call, but only if it is given a domain.
const char* domain_of(const char* name) {
  return text_of(name) == "TSL" ? nullptr : handle_of(name);
}

template <class Message>
nvtxRangeId_t start(const Message* message) {
  const nvtxRangeId_t range = ++last_range;
  keep({.range = range, .name = 1, .at_ns = now_ns()}, text_of(message));
  return range;
}

void stop(nvtxRangeId_t range) { keep({.range = range, .at_ns = now_ns()}, ""); }

// Each thread nests the ranges of each domain apart. A destructor may still push one at its exit.
std::vector<nvtxRangeId_t>& pushed(const void* domain) {
  thread_local auto& stacks = *new std::map<const void*, std::vector<nvtxRangeId_t>>;
  return stacks[domain];
}

template <class Message>
int push(const void* domain, const Message* message) {
  auto& stack = pushed(domain);
  stack.push_back(start(message));
  return static_cast<int>(stack.size()) - 1;
}

int pop(const void* domain) {
  auto& stack = pushed(domain);
  if (stack.empty()) return -1;
  stop(stack.back());
  stack.pop_back();
  return static_cast<int>(stack.size());
}

// Makes the forms without a domain from those with one, and the other way round.
template <auto function, class... Arguments>
auto in_default_domain(Arguments... arguments) {
  return function(nullptr, arguments...);
}

template <auto function, class Argument>
auto in_any_domain(const void* /*domain*/, Argument argument) {
  return function(argument);
}

class Table {
 public:
  Table(const NvtxExportTableCallbacks& tables, NvtxCallbackModule module) {
    tables.GetModuleFunctionTable(module, &slots_, &count_);
  }

  template <class Function>
  void set(unsigned id, Function* function) const {
    if (id <= count_ && slots_ != nullptr && slots_[id] != nullptr)
      *slots_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

 private:
  NvtxFunctionTable slots_ = nullptr;
  unsigned count_ = 0;
};

void answer(const NvtxExportTableCallbacks& tables) {
  using Event = nvtxEventAttributes_t;
  const Table core(tables, NVTX_CB_MODULE_CORE);
  core.set(NVTX_CBID_CORE_RangeStartA, &start<char>);
  core.set(NVTX_CBID_CORE_RangeStartW, &start<wchar_t>);
  core.set(NVTX_CBID_CORE_RangeStartEx, &start<Event>);
  core.set(NVTX_CBID_CORE_RangeEnd, &stop);
  core.set(NVTX_CBID_CORE_RangePushA, &in_default_domain<push<char>, const char*>);
  core.set(NVTX_CBID_CORE_RangePushW, &in_default_domain<push<wchar_t>, const wchar_t*>);
  core.set(NVTX_CBID_CORE_RangePushEx, &in_default_domain<push<Event>, const Event*>);
  core.set(NVTX_CBID_CORE_RangePop, &in_default_domain<pop>);

  const Table domains(tables, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, &domain_of);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, &handle_of<wchar_t>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, &in_any_domain<handle_of<char>, const char*>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW,
              &in_any_domain<handle_of<wchar_t>, const wchar_t*>);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, &in_any_domain<start<Event>, const Event*>);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, &in_any_domain<stop, nvtxRangeId_t>);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, &push<Event>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, &pop);
}

}  // namespace

void write_early_ranges() {
  const std::scoped_lock lock(ranges_mutex);
  for (const auto& [mark, name] : early) write(mark, name);
  early.clear();
  is_writing = true;
}

void start_profiled_range() {
  if (profiled == 0) profiled = start("cudaProfilerStart");
}

void end_profiled_range() {
  if (const nvtxRangeId_t range = profiled.exchange(0)) stop(range);
}

}  // namespace cudacost::tracer

extern "C" __attribute__((visibility("default"))) int InitializeInjectionNvtx2(
    NvtxGetExportTableFunc_t table_of) {
  const auto* const tables =
      static_cast<const NvtxExportTableCallbacks*>(table_of(NVTX_ETID_CALLBACKS));
  if (tables != nullptr) cudacost::tracer::answer(*tables);
  return static_cast<int>(tables != nullptr);
}
