#include "accesses.hpp"

#include <set>
#include <sstream>

#include "../code/facts.hpp"
#include "../code/instructions.hpp"
#include "../code/lines.hpp"
#include "../system/symbols.hpp"
#include "../system/text.hpp"
#include "../timing/stream_timer.hpp"

namespace cudacost {
namespace {

// A patched kernel can take several hundred times as long, and a watchdog ends one after seconds.
constexpr double longest_under_watchdog = 2e-3;
// Work may read from L2, which is faster than the memory's rating.
constexpr double most_over_rating = 4;

std::string json_text(const std::string& text) { return '"' + percent_encoded(text) + '"'; }

std::string json_list(const std::vector<std::string>& items) {
  return "[" + join(items, ",") + "]";
}

// What can be read in a kernel's machine code.
class Listing {
 public:
  explicit Listing(const CountedKernel& kernel) {
    if (!kernel.cubin) return;
    try {
      const Cubin cubin(*kernel.cubin);
      instructions_ = cubin.instructions_of(kernel.symbol);
      code_ = hash_text(cubin.kernels().at(kernel.symbol).hash);
      lines_ = lines_of(cubin, kernel.symbol);
    } catch (const std::out_of_range&) {
      return;  // The counts still hold.
    }
  }

  std::string_view instructions() const { return instructions_; }
  const std::string& code() const { return code_; }

  InlinedLines lines_at(std::uint64_t offset) const {
    const auto after = lines_.upper_bound(offset);
    if (after == lines_.begin() || offset >= instructions_.size()) return {};
    InlinedLines lines = std::prev(after)->second;
    // Triton says nothing of inlining. The kernel's own last line before stands for the call.
    const std::string& home = lines_.begin()->second.back().file;
    for (auto earlier = after; lines.back().file != home;) {
      const SourceLine& outermost = (--earlier)->second.back();
      if (outermost.file == home) lines.push_back(outermost);
    }
    return lines;
  }

  std::string entry() const { return json_of(lines_at(0)); }

  static std::string json_of(const InlinedLines& lines) {
    std::vector<std::string> items;
    for (const auto& [file, line] : lines)
      items.push_back(json_list({json_text(file), std::to_string(line)}));
    return json_list(items);
  }

 private:
  std::string_view instructions_;
  std::string code_;
  std::map<std::uint64_t, InlinedLines> lines_;
};

std::string sites_json(const CountedKernel& kernel, const Listing& listing) {
  std::map<std::tuple<InlinedLines, Space, bool>, SiteTallies> by_line;
  for (const auto& [offset, space, is_write, tallies] : kernel.sites)
    by_line[{listing.lines_at(offset), space, is_write}] += tallies;
  std::vector<std::string> items;
  for (const auto& [key, sum] : by_line) {
    const auto& [lines, space, is_write] = key;
    std::ostringstream item;
    item << R"({"lines":)" << Listing::json_of(lines) << R"(,"space":)" << static_cast<int>(space)
         << R"(,"is_write":)" << std::boolalpha << is_write << R"(,"requests":)" << sum.requests
         << R"(,"cost":)" << sum.cost << R"(,"excess":)" << sum.excess << R"(,"extra_lines":)"
         << sum.extra_lines << R"(,"idle_lanes":)" << sum.idle_lanes << "}";
    items.push_back(item.str());
  }
  return json_list(items);
}

}  // namespace

std::string json_of(const CountedKernel& kernel) {
  const Listing listing(kernel);
  std::map<InlinedLines, int> local_instructions;
  std::set<std::string> unseen;
  for_each_instruction(listing.instructions(), [&](std::size_t offset, Instruction kind) {
    if (kind == Instruction::local) ++local_instructions[listing.lines_at(offset)];
    if (kind == Instruction::group_tensor) unseen.insert(json_text("wgmma"));
    if (kind == Instruction::bulk_copy) unseen.insert(json_text("bulk_copy"));
    if (kind == Instruction::texture) unseen.insert(json_text("texture"));
  });
  std::vector<std::string> locals;
  locals.reserve(local_instructions.size());
  for (const auto& [lines, count] : local_instructions)
    locals.push_back(json_list({Listing::json_of(lines), std::to_string(count)}));

  std::ostringstream json;
  json << R"({"name":)" << json_text(printable(kernel_name(kernel.symbol.c_str())))
       << R"(,"code":")" << listing.code() << R"(","entry":)" << listing.entry()
       << R"(,"launches":)" << kernel.launches << R"(,"distinct_bytes":)" << kernel.distinct_bytes
       << R"(,"distinct_sectors":)" << kernel.distinct_sectors << R"(,"unseen":[)"
       << join(unseen, ",") << R"(],"instructions":)"
       << listing.instructions().size() / instruction_bytes << R"(,"local_instructions":)"
       << json_list(locals) << R"(,"sites":)" << sites_json(kernel, listing) << "}";
  return json.str();
}

std::string uncounted(const std::string& reason) { return R"("obstacle":)" + json_text(reason); }

std::string accesses_of(const UntimedPass& pass, const Gpu& gpu) {
  const auto run = [&] { pass.queue(), require_launched(), pass.wait(); };
  pass.prepare(), run();  // It loads the kernels.
  pass.prepare();
  const double seconds = seconds_of(run);
  if (gpu.watchdog && seconds > longest_under_watchdog)
    return uncounted("this GPU's watchdog could end a patched kernel; use a smaller size");
  const double most_bytes =
      most_over_rating * seconds * static_cast<double>(gpu.peak_bytes_per_second());
  try {
    std::vector<std::string> kernels;
    for (const CountedKernel& kernel : run_patched(pass.prepare, run, most_bytes))
      kernels.push_back(json_of(kernel));
    return R"("kernels":)" + json_list(kernels);
  } catch (const Skip& skip) {
    return uncounted(skip.what());
  }
}

}  // namespace cudacost
