// The driver loads this library inside cuInit, where CUDA_INJECTION64_PATH names it.
#include <pthread.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "cupti/loader.hpp"
#include "kernel_facts.hpp"
#include "listener.hpp"
#include "ranges.hpp"
#include "trace.hpp"

namespace cudacost::tracer {
namespace {

// A crash, a kill or _exit loses the GPU's records since the last flush.
constexpr std::chrono::milliseconds flush_period{100};

std::mutex flushing;
std::atomic<bool> has_ended = false;

// CUPTI gives every record of a kernel the same pointer, and the name may be kilobytes long.
std::uint32_t number_of_kernel(const char* name) {
  static std::mutex mutex;
  static auto& numbers = *new std::unordered_map<const char*, std::uint32_t>;
  const std::scoped_lock lock(mutex);
  std::uint32_t& number = numbers[name];
  if (number == 0) number = number_of(name);
  return number;
}

void keep(const cupti::Record& record) {
  if (!is_tracing()) return;
  if (!record.has_ended()) {
    // Only the last flush brings work that has yet to run.
    static std::atomic_flag has_noted;
    if (!has_ended && !has_noted.test_and_set()) note({"untimed"});
    return;
  }
  const bool is_named = record.kind == Kind::kernel && record.name != nullptr;
  const std::uint32_t name = is_named ? number_of_kernel(record.name) : 0;
  if (is_named) note_facts(record, name);
  add(Work{.start_ns = record.start_ns,
           .end_ns = record.end_ns,
           .amount = record.amount,
           .correlation = record.correlation,
           .stream = record.stream,
           .name = name,
           .device = record.device,
           .kind = record.kind});
}

CUptiResult start_recording() {
  // Each node of a graph gets a record. One for the whole graph would be cheaper, but switching
  // between the two ways gives wrong times.
  constexpr std::array others{CUPTI_ACTIVITY_KIND_JIT, CUPTI_ACTIVITY_KIND_OVERHEAD};
  return cupti::start_records(now_ns, keep, others);
}

void flush_now_and_then() {
  while (true) {
    std::this_thread::sleep_for(flush_period);
    const std::scoped_lock lock(flushing);
    if (has_ended) return;
    cupti::flush_records(false);
  }
}

// Its signals are blocked, so that the program's own threads get them all.
void start_flusher() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(flush_now_and_then).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void end() {
  if (!is_tracing()) return;
  const std::uint64_t start_ns = now_ns();
  const std::scoped_lock lock(flushing);
  has_ended = true;
  cupti::flush_records(true);
  add_own_call(Op::exit, start_ns);
}

void begin() {
  const std::uint64_t start_ns = now_ns();
  if (!open_trace()) return;
  if (!cupti_library().is_loaded()) return note({"no_cupti", cupti_file_name()});
  CUptiResult error = start_listening();
  if (error == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) return note({"rival"});
  if (error == CUPTI_SUCCESS) error = start_recording();
  if (error != CUPTI_SUCCESS) return note({"refused", cupti_error_name(error)});

  for (const char* variable : {"CUDA_MODULE_LOADING", "CUDA_DEVICE_MAX_CONNECTIONS"}) {
    if (const char* const value = std::getenv(variable)) note({"variable", variable, value});
  }
  write_early_ranges();
  std::atexit(end);
  start_flusher();
  add_own_call(Op::begin, start_ns);
}

}  // namespace
}  // namespace cudacost::tracer

// It always succeeds: the program runs, whether or not it can be traced.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  static std::once_flag once;
  std::call_once(once, cudacost::tracer::begin);
  return 1;
}
