#include "heard_calls.hpp"

#include <algorithm>
#include <array>

#include "cupti/loader.hpp"

namespace cudacost::tracer {
namespace {

using cupti::DriverCall;
using cupti::Op;
using cupti::Trait;

// CUDA 13.0 has about 830, and a release adds some tens.
constexpr CUpti_CallbackId most_calls = 2048;

std::array<DriverCall, most_calls> heard;

// Libraries make several of these for each launch, and each takes less time than hearing it would.
bool is_trivial(std::string_view function) {
  if (function == "cuDeviceGetCount" || function.starts_with("cuMemGetInfo")) return false;
  constexpr std::array parts{
      "Get",        "Query",       "Current",        "SetAttribute", "SetParams",
      "cuFunc",     "cuKernel",    "cuEvent",        "cuOccupancy",  "cuThread",
      "cuGraphAdd", "cuTensorMap", "cuStreamIsCapt", "cuInit"};
  return std::ranges::any_of(
      parts, [&](const char* part) { return function.find(part) != std::string_view::npos; });
}

// Its arguments cannot be read. If it queues work, the GPU's record says what and where.
DriverCall guessed(CUpti_CallbackId id, std::string_view function) {
  const Op op = cupti::op_by_name(function);
  const bool is_old_and_idle = op == Op::other && id < CUPTI_DRIVER_TRACE_CBID_SIZE;
  return {.id = id,
          .op = op == Op::sync_context ? op : Op::other,
          .trait = is_old_and_idle ? Trait::mostly_idle : Trait::none,
          .read = [](const void*, bool) { return cupti::Arguments{}; }};
}

}  // namespace

std::vector<CUpti_CallbackId> choose_calls() {
  std::vector<CUpti_CallbackId> chosen;
  for (CUpti_CallbackId id = 1; id < most_calls; ++id) {
    const char* function = nullptr;
    if (const DriverCall* const known = cupti::driver_call(id)) {
      heard[id] = *known;
    } else if (CUPTI(cuptiGetCallbackName)(CUPTI_CB_DOMAIN_DRIVER_API, id, &function) ==
                   CUPTI_SUCCESS &&
               function != nullptr && !is_trivial(function)) {
      heard[id] = guessed(id, function);
    } else {
      continue;
    }
    chosen.push_back(id);
  }
  return chosen;
}

const DriverCall& heard_call(CUpti_CallbackId id) { return heard[id]; }

}  // namespace cudacost::tracer
