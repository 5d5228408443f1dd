#include "reruns.hpp"

#include <algorithm>

#include "../timing/sampling.hpp"

namespace cudacost {
namespace {

constexpr std::size_t wanted_reruns = 9;
constexpr std::size_t most_reruns = 63;

// Nothing if a rerun went another way.
std::vector<Mismatch> rerun_on_poison(const Claim& claim, const Givens& written, Checker& checker) {
  std::vector<Mismatch> found;
  for (const Stopwatch rerunning;
       found.size() < most_reruns &&
       !is_enough({}, wanted_reruns, found.size(), rerunning.seconds());) {
    const std::uint8_t byte = poisons.at(found.size() % poisons.size());
    for (const Given& each : written) poison(each.array, byte);
    for (const Given& each : claim.free_memory()) poison(each.array, byte);
    const Givens results = claim.rerun();
    if (results.size() != checker.size()) return {};
    found.push_back(checker.compare(results, byte));
  }
  return found;
}

Proof proof_from(const std::vector<Mismatch>& found, bool is_returned, std::size_t arrays) {
  if (found.empty()) return Proof::varies;
  const auto is_wrong = [](const Mismatch& each) { return !each.fault.empty(); };
  const auto wrong = std::ranges::count_if(found, is_wrong);
  if (wrong == 0) return Proof::fixed_inputs;
  const std::string& fault = std::ranges::find_if(found, is_wrong)->fault;
  if (wrong < std::ssize(found)) {
    throw std::runtime_error("wrong result in " + std::to_string(wrong) + " of " +
                             std::to_string(found.size()) + " more calls: " + fault);
  }
  if (std::ranges::all_of(found, [&](const Mismatch& each) {
        return each.has_unwritten || (is_returned && each.untouched == arrays);
      })) {
    throw std::runtime_error("wrong result when the work ran again on poisoned memory: " + fault +
                             "; if it is meant to leave them, set them in prepare");
  }
  return std::ranges::all_of(found, &Mismatch::untouched) ? Proof::copy : Proof::varies;
}

}  // namespace

void verify_by_reruns(const Claim& claim, Bench& bench) {
  Checker checker(claim.demands);
  checker.expect(claim.givens);
  const std::string fault = checker.compare(with_role(claim.givens, Role::result)).fault;
  if (!fault.empty()) throw std::runtime_error("wrong result: " + fault);
  checker.require_that_it_could_fail();
  for (const Given& result : with_role(claim.givens, Role::result))
    bench.works_on(result.array.element);
  const double first_error = checker.max_error();
  if (!claim.rerun) return bench.conclude(Proof::copy, first_error);

  Givens written = claim.givens;
  std::erase_if(written, [](const Given& each) { return each.role == Role::reference; });
  std::vector<ArrayCopy> saved;
  saved.reserve(written.size());
  for (const Given& each : written) saved.emplace_back(each.array, each.array.device);
  const std::vector<Mismatch> found = rerun_on_poison(claim, written, checker);
  for (std::size_t at = 0; at < saved.size(); ++at) saved[at].copy_to(written[at].array);
  bench.conclude(proof_from(found, claim.is_returned, checker.size()), checker.max_error());
}

}  // namespace cudacost
