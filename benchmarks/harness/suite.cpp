#include "suite.hpp"

#include <algorithm>

#include "bench.hpp"
#include "system/symbols.hpp"
#include "system/text.hpp"

namespace cudacost {
namespace {

template <class T, class ToPoint>
Tiers<Point> points_of(const Tiers<T>& values, ToPoint to_point) {
  Tiers<Point> points;
  std::ranges::transform(values.quick, std::back_inserter(points.quick), to_point);
  std::ranges::transform(values.full, std::back_inserter(points.full), to_point);
  return points;
}

Point point_of(const Numbers& numbers) {
  Point point;
  for (const std::int64_t number : numbers) point.push_back(std::to_string(number));
  return point;
}

// Zero and below are refused, unless the case itself uses them.
Axis number_axis(std::vector<std::string> keys, Tiers<Point> points) {
  Axis axis{.keys = std::move(keys), .points = std::move(points)};
  for (const Point& point : axis.points_in(Tier::full)) {
    for (const std::string& value : point)
      axis.least = std::min<std::int64_t>(axis.least, std::stoll(value));
  }
  return axis;
}

// As the suite's own cases spell it. Any other loses what would break a case's name or --set.
std::string word_for(const std::type_info& type) {
  static const std::map<std::string, std::string> usual{
      {"float", "f32"},        {"double", "f64"},
      {"__half", "f16"},       {"__nv_bfloat16", "bf16"},
      {"signed char", "i8"},   {"short", "i16"},
      {"int", "i32"},          {"long", "i64"},
      {"unsigned char", "u8"}, {"unsigned short", "u16"},
      {"unsigned int", "u32"}, {"unsigned long", "u64"}};
  const std::string name = without_namespaces(demangled(type.name()));
  if (usual.contains(name)) return usual.at(name);
  std::string word;
  for (const unsigned char letter : name) {
    if (std::isalnum(letter) != 0) {
      word += static_cast<char>(letter);
    } else if (!word.empty() && !word.ends_with('_')) {
      word += '_';
    }
  }
  return word.substr(0, word.find_last_not_of('_') + 1);
}

}  // namespace

std::string CaseBuilder::shortest(float value) { return shortest_text(value); }

std::string CaseBuilder::shortest(double value) { return shortest_text(value); }

CaseBuilder& CaseBuilder::counter(std::string name, CounterUnit unit, BetterWhen better) {
  case_->counters[std::move(name)] = {.unit = unit, .better = better};
  return *this;
}

CaseBuilder& CaseBuilder::axis(std::string key, const Tiers<std::int64_t>& numbers) {
  const auto to_point = [](std::int64_t number) { return point_of({number}); };
  case_->axes.push_back(number_axis({std::move(key)}, points_of(numbers, to_point)));
  return *this;
}

CaseBuilder& CaseBuilder::choices(std::string key, const Tiers<std::string>& words) {
  const auto to_point = [](const std::string& word) { return Point{word}; };
  case_->axes.push_back(
      {.kind = Axis::Kind::choice, .keys = {std::move(key)}, .points = points_of(words, to_point)});
  return *this;
}

CaseBuilder& CaseBuilder::joint_axis(std::vector<std::string> keys, const Tiers<Numbers>& entries) {
  case_->axes.push_back(number_axis(std::move(keys), points_of(entries, point_of)));
  return *this;
}

CaseBuilder& CaseBuilder::device_pairs(const Tiers<DevicePair>& pairs) {
  const auto to_point = [](DevicePair pair) { return point_of({pair.src, pair.dst}); };
  case_->axes.push_back({.keys = {"src", "dst"}, .points = points_of(pairs, to_point), .least = 0});
  return *this;
}

CaseBuilder& CaseBuilder::device_lists(const Tiers<std::vector<int>>& lists) {
  const auto to_point = [](const std::vector<int>& devices) {
    return Point{join(point_of({devices.begin(), devices.end()}), "+")};
  };
  case_->axes.push_back(
      {.kind = Axis::Kind::devices, .keys = {"devices"}, .points = points_of(lists, to_point)});
  return *this;
}

CaseBuilder Suite::add(std::string name, std::function<void(Bench&)> body, Timer timer) {
  return CaseBuilder(
      cases_.emplace_back(Case{.name = std::move(name), .body = std::move(body), .timer = timer}));
}

CaseBuilder Suite::add_bodies(std::string name, const std::vector<TypedBody>& bodies, Timer timer) {
  Tiers<std::string> words;
  std::map<std::string, std::function<void(Bench&)>> by_word;
  for (const auto& [type, body] : bodies) {
    words.quick.push_back(word_for(*type));
    if (!by_word.emplace(words.quick.back(), body).second)
      throw std::logic_error(name + " has two types that are both called " + words.quick.back());
  }
  const auto for_its_type = [by_word](Bench& bench) {
    if (bench.word("type") == word_for(typeid(double))) bench.works_on(Element::f64);
    by_word.at(bench.word("type"))(bench);
  };
  return add(std::move(name), for_its_type, timer).choices("type", words);
}

std::vector<Point> Axis::points_in(Tier tier) const {
  if (tier != Tier::full) return points.quick;
  std::vector<Point> all = points.quick;
  for (const Point& point : points.full) {
    if (std::ranges::find(all, point) == all.end()) all.push_back(point);
  }
  if (kind == Kind::number) {
    std::ranges::sort(all, {}, [](const Point& point) {
      std::vector<long long> numbers;
      for (const std::string& value : point) numbers.push_back(std::stoll(value));
      return numbers;
    });
  }
  if (kind == Kind::real)
    std::ranges::sort(all, {}, [](const Point& point) { return parsed<double>(point.front()); });
  return all;
}

}  // namespace cudacost
