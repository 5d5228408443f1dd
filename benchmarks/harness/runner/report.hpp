// Stands between Google Benchmark and a reporter, and corrects what it would get wrong.
#pragma once

#include <memory>

#include "labels.hpp"
#include "rows.hpp"
#include "run_context.hpp"

namespace cudacost {

// Several rounds of Google Benchmark make one report, which ends at finish().
class Report : public benchmark::BenchmarkReporter {
 public:
  struct Subject {
    const std::vector<Instance>& instances;
    const RunContext& context;
    const Problems& problems;
    const Labels& labels;
    bool has_aggregates;
  };

  Report(const Subject& subject, Format format, std::ostream& out, std::ostream& preamble);

  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Row>& rows) override;
  void finish();

 private:
  std::optional<Row> corrected(Row row);

  std::unique_ptr<BenchmarkReporter> reporter_;
  const Problems* problems_;
  const Labels* labels_;
  std::map<std::string, std::int64_t> indices_;
  std::size_t name_width_ = 0;
  bool started_ = false;
  std::set<std::string> reported_problems_;
};

}  // namespace cudacost
