#include "report.hpp"

#include <cmath>

#include "console_reporter.hpp"
#include "csv_reporter.hpp"

namespace cudacost {
namespace {

std::unique_ptr<benchmark::BenchmarkReporter> make_reporter(Format format,
                                                            const Report::Subject& subject) {
  if (format == Format::console)
    return std::make_unique<ConsoleReporter>(subject.context, subject.instances);
  if (format == Format::json) return std::make_unique<benchmark::JSONReporter>();
  return std::make_unique<CsvReporter>();
}

}  // namespace

Report::Report(const Subject& subject, Format format, std::ostream& out, std::ostream& preamble)
    : reporter_(make_reporter(format, subject)),
      problems_(&subject.problems),
      labels_(&subject.labels) {
  reporter_->SetOutputStream(&out);
  reporter_->SetErrorStream(&preamble);
  for (const Instance& instance : subject.instances) {
    indices_.emplace(instance.name, indices_.size());
    name_width_ = std::max(name_width_, instance.name.size());
  }
  if (subject.has_aggregates) name_width_ += std::string_view("_median").size();
}

bool Report::ReportContext(const Context& context) {
  if (std::exchange(started_, true)) return true;
  Context whole = context;
  whole.name_field_width = name_width_;
  const bool goes_on = reporter_->ReportContext(whole);
  reporter_->GetOutputStream().flush();  // The first case may crash.
  return goes_on;
}

std::optional<Row> Report::corrected(Row row) {
  const std::string name = row.run_name.function_name;
  if (row.run_type == Row::RT_Aggregate) row.report_label = labels_->of_aggregates(name);
  // A case that fails late still gets aggregates, and they may be all that is reported of it.
  if (const auto problem = problems_->find(name);
      problem != problems_->end() && row.run_type == Row::RT_Aggregate) {
    if (reported_problems_.contains(name)) return std::nullopt;
    row.run_type = Row::RT_Iteration;
    row.aggregate_name.clear();
    row.repetition_index = 0;
    row.real_accumulated_time = 0;
    row.counters.clear();
    set_error(row, problem->second.message());
  }
  if (error_of(row)) reported_problems_.insert(name);
  row.family_index = indices_.at(name);
  // Google Benchmark's own CPU time covers only an empty loop, and its tools compare that column.
  row.cpu_accumulated_time = row.real_accumulated_time;
  // Strict JSON has no NaN.
  std::erase_if(row.counters,
                [](const auto& counter) { return !std::isfinite(counter.second.value); });
  return std::isfinite(row.real_accumulated_time) ? std::optional(std::move(row)) : std::nullopt;
}

void Report::ReportRuns(const std::vector<Row>& rows) {
  std::vector<Row> kept;
  for (const Row& row : rows) {
    if (auto good = corrected(row)) kept.push_back(std::move(*good));
  }
  if (!kept.empty()) reporter_->ReportRuns(kept);
  reporter_->GetOutputStream().flush();
}

void Report::finish() {
  reporter_->Finalize();
  reporter_->GetOutputStream().flush();
}

}  // namespace cudacost
