// How near a case came to what this GPU was measured to do.
#include <algorithm>
#include <bit>

#include "bench.hpp"
#include "ceilings/chains.hpp"
#include "ceilings/kernels.hpp"
#include "ceilings/product.hpp"
#include "conditions.hpp"
#include "pattern.hpp"
#include "units.hpp"

namespace cudacost {
namespace {

constexpr std::size_t largest_read = 1_GiB;  // More reads no faster.
constexpr int significant_bits = 4;
// A rate this far past a ceiling was not reached with that type.
constexpr double past_ceiling = 1.1;

// So that near sizes share a measurement.
std::size_t rounded_size(double bytes) {
  const auto size = static_cast<std::size_t>(std::clamp<double>(bytes, 16, largest_read));
  const int dropped = std::max(static_cast<int>(std::bit_width(size)) - significant_bits, 0);
  return size >> dropped << dropped;
}

Arithmetic arithmetic_of(Element element) {
  switch (element) {
    case Element::f64:
      return Arithmetic::f64;
    case Element::f32:
      return Arithmetic::f32;
    case Element::f16:
      return Arithmetic::f16;
    default:
      return element == Element::bf16 ? Arithmetic::bf16 : Arithmetic::fp8;
  }
}

// What work on such numbers may have used instead.
std::optional<Arithmetic> faster_than(Arithmetic type) {
  switch (type) {
    case Arithmetic::f64:
      return Arithmetic::f64_tensor;
    case Arithmetic::f32:
      return Arithmetic::tf32;
    case Arithmetic::tf32:
      return Arithmetic::bf16;
    case Arithmetic::f16:
    case Arithmetic::bf16:
      return Arithmetic::fp8;
    default:
      return std::nullopt;
  }
}

// Half of what the slowest GPU's cores do: two lanes for f64, and 64 for the rest.
double surely_reached(const Gpu& gpu, Arithmetic type) {
  const double lanes = type == Arithmetic::f64 || type == Arithmetic::f64_tensor ? 2 : 64;
  return lanes * gpu.multiprocessors * gpu.clock_khz * 1e3;
}

}  // namespace

void Bench::works_on(Element element) {
  if (element >= Element::e5m2) coarsest_ = std::min(element, coarsest_.value_or(element));
}

double Bench::known_rate(const std::string& what, const std::function<double()>& measure) {
  const std::string identity = conditions_->identity_of(device());
  if (const auto known = conditions_->ceilings->find(identity, what)) return *known;
  if (conditions_->is_shared(device())) throw Skip("a shared GPU shows no ceiling");
  const double rate = measure();
  if (conditions_->disturbances_of(device()).empty())
    conditions_->ceilings->add(identity, what, rate);
  return rate;
}

double Bench::reading_rate(double bytes) {
  const std::size_t size = rounded_size(bytes);
  const std::string cache = name_of(stays_warm() ? Cache::warm : Cache::cold);
  return known_rate("read/" + name_of(timer_on_gpu()) + "/" + cache + "/" + std::to_string(size),
                    [&] {
                      const Buffer data = patterned(size);
                      return static_cast<double>(size) / time_ceiling([&](cudaStream_t stream) {
                               check(launch_read(data.data(), size, nullptr, stream));
                             });
                    });
}

double Bench::arithmetic_rate(Arithmetic type) {
  const auto rate_of = [&](const auto& work) {
    return work.flops() / time_ceiling([&](cudaStream_t stream) { work.queue(stream); });
  };
  return known_rate(name_of(type), [&] {
    if (type == Arithmetic::f32) return rate_of(Chains<float>());
    return type == Arithmetic::f64 ? rate_of(Chains<double>()) : rate_of(Product(type, gpu()));
  });
}

void Bench::find_ceiling() {
  // Repeats come from whichever cache holds them, so no one read stands for them.
  const double bytes = repeats_ == 1 ? amount_of("bytes_per_second") : 0;
  const double flops = amount_of("flops_per_second");
  double least_seconds = bytes > 0 ? bytes / reading_rate(bytes) : 0;
  std::map<std::string, std::string> words{{"bound", "memory"}};

  Arithmetic type = arithmetic_.value_or(arithmetic_of(coarsest_.value_or(Element::f32)));
  if (flops > least_seconds * surely_reached(gpu(), type)) {
    while (!arithmetic_ && faster_than(type) &&
           flops / seconds() > past_ceiling * arithmetic_rate(type))
      type = faster_than(type).value_or(type);
    if (const double computing = flops / arithmetic_rate(type); computing > least_seconds) {
      least_seconds = computing;
      words = {{"bound", "arithmetic"}, {"ceiling", name_of(type)}};
    }
  }
  if (least_seconds == 0) return;
  report("ceiling_share", least_seconds / seconds());
  notes_.merge(words);
}

// The bytes of each kernel are counted in another process, so any size may be asked for.
void Bench::report_reading_times() {
  report("explain:clock_hz", gpu().clock_khz * 1e3);
  if (may_have_left_gpu_) return;
  for (std::size_t bytes = 16_KiB; bytes <= largest_read; bytes *= bytes < 1_MiB ? 8 : 2) {
    const auto amount = static_cast<double>(bytes);
    report("explain:read:" + std::to_string(bytes), amount / reading_rate(amount));
  }
}

void Bench::hold_against_ceiling() {
  const bool declares = amount_of("bytes_per_second") > 0 || amount_of("flops_per_second") > 0;
  // A link has another limit than the GPU's memory. Without a stream, there was no work to time.
  const bool has_ceiling = declares && !may_have_left_gpu_ && !reported_.contains("ceiling_share");
  const bool is_explained = conditions_->explains && timer_ == Timer::kernel;
  if (!host_seconds_ || !(has_ceiling || is_explained)) return;
  try {
    const OnDevice scope(device());
    if (is_explained) report_reading_times();
    if (has_ceiling) find_ceiling();
  } catch (const std::runtime_error&) {
    notes_.emplace("bound", "unknown");  // The case's own result still holds.
  }
}

}  // namespace cudacost
