#include "plan.hpp"

#include <algorithm>
#include <bit>

namespace cudacost::row_sum_detail {
namespace {

// Memory is fastest when each thread asks for two to four vectors and then ends: the blocks that
// are running then read one compact stretch of it. Most of the rules below follow from that.
constexpr int most_bytes_per_thread = 4 * vector_bytes;
// Together, the resident threads ask for what the memory delivers in this time. With less it falls
// idle, and with more their reads are scattered.
constexpr double seconds_in_flight = 2.5e-6;
constexpr int usual_threads = 256;
constexpr int fewest_threads = 2 * warp_threads;
constexpr int most_tile_bytes = 32 << 10;
// Up to here, one block reads a row in less time than a second pass would add.
constexpr int widest_whole_row_bytes = 256 << 10;
constexpr int least_part_bytes = usual_threads * most_bytes_per_thread;
constexpr int most_parts = 4096;

std::int64_t divide_up(std::int64_t count, std::int64_t by) { return (count + by - 1) / by; }
int divide_to_nearest(int count, int by) { return (count + by / 2) / by; }

int power_of_two_from(std::int64_t count, int least, int most) {
  return static_cast<int>(
      std::bit_ceil<std::uint64_t>(std::clamp<std::int64_t>(count, least, most)));
}

class Planner {
 public:
  Planner(const Shape& shape, const Device& device, int threads)
      : shape_(shape), device_(device), threads_(threads) {}

  // Tiles read any width at full speed. But summing starts only when a whole tile has arrived, and
  // only a large matrix hides that, so a small one uses them only where lanes would read in scraps.
  Plan choose() const {
    if (shape_.packed && is_large() && is_too_short_for_a_block()) return by_tiles();
    if (is_one_word()) return by_words();
    if (shape_.cols <= thread_cols && (is_one_wave() || !shape_.packed)) return by_threads();
    if (shape_.packed && !is_aligned() && row_bytes() < line_bytes) return by_tiles();
    return is_too_short_for_a_block() ? by_lanes() : by_blocks();
  }

 private:
  std::int64_t row_bytes() const { return shape_.cols * shape_.element_bytes; }
  int sum_bytes() const { return std::max(shape_.element_bytes, 4); }
  bool is_aligned() const { return shape_.alignment == vector_bytes; }
  int threads_or(int usual) const { return threads_ != 0 ? threads_ : usual; }

  int resident_threads() const {
    return device_.multiprocessors * device_.threads_per_multiprocessor;
  }

  // 31 on an H100 and 44 on an H200.
  int bytes_per_thread() const {
    const double needed = device_.bytes_per_second * seconds_in_flight / resident_threads();
    return static_cast<int>(std::clamp(needed, 24.0, 56.0));
  }

  // Pitched rows under a vector are left to `by_threads`, which is up to 10% faster on many rows.
  bool is_one_word() const {
    return row_bytes() == shape_.alignment && row_bytes() >= (shape_.packed ? 4 : vector_bytes);
  }

  // The GPU could not start such blocks as fast as they end.
  bool is_too_short_for_a_block() const {
    return row_bytes() <= std::int64_t{fewest_threads} * std::max(bytes_per_thread(), 32);
  }

  bool is_large() const { return shape_.rows * row_bytes() > std::int64_t{2} * device_.l2_bytes; }

  // The GPU reads it all at once, so latency decides, and the shortest code wins.
  bool is_one_wave() const {
    return shape_.rows * row_bytes() <= std::int64_t{resident_threads()} * 2 * vector_bytes;
  }

  // Larger sums go out to memory whatever the loads do, and evict-first loads are then slower.
  bool sums_fit_cache() const {
    return shape_.rows * sum_bytes() <= std::int64_t{2} * device_.l2_bytes;
  }

  // Evict-first loads keep some sums from being written, and slow the rest the more, the larger
  // their share of the traffic is. On an H200 this is where the two meet, from 256 MiB to 1 GiB.
  // On an H100's slower memory they cost less, and pay wherever the sums fit.
  bool has_few_sums() const {
    const std::int64_t sums = shape_.rows * sum_bytes();
    return device_.bytes_per_second < 4e12 || sums <= device_.l2_bytes ||
           7 * sums * sum_bytes() <= row_bytes() * device_.l2_bytes;
  }

  // With only two blocks, half of a multiprocessor waits for each one's slowest warp. So the
  // largest are for rows that smaller ones could not ask for at once.
  int most_threads_for(std::int64_t bytes) const {
    const int room = device_.threads_per_multiprocessor;
    const int third = room / 3 / warp_threads * warp_threads;
    return bytes > std::int64_t{third} * most_bytes_per_thread && room % 1024 == 0 ? 1024 : third;
  }

  // The largest block that keeps enough in flight, or else the one that comes closest.
  int threads_to_read(std::int64_t bytes) const {
    const int room = device_.threads_per_multiprocessor;
    const auto in_flight = [&](int threads) {
      const std::int64_t rounds = divide_up(bytes, std::int64_t{threads} * most_bytes_per_thread);
      return std::min(room / threads * bytes / rounds, std::int64_t{room} * bytes_per_thread());
    };
    int best = most_threads_for(bytes);
    for (int threads = best; threads >= fewest_threads; threads -= warp_threads) {
      if (in_flight(threads) > in_flight(best)) best = threads;
    }
    return best;
  }

  Plan by_threads() const {
    const int threads = threads_or(usual_threads);
    return {Strategy::threads, threads, threads * thread_rows, false};
  }

  Plan by_words() const {
    const int threads = threads_or(usual_threads);
    return {.strategy = Strategy::words,
            .threads = threads,
            .rows_per_block = threads * thread_word_bytes / shape_.alignment,
            .word_bytes = shape_.alignment};
  }

  Plan by_tiles() const {
    const int threads = threads_or(usual_threads / 2);
    // Somewhat more, since a block reads nothing while it sums, and small elements take longest.
    const int eighths = shape_.element_bytes < 4 ? 11 : 10;
    const int traffic = std::min(threads * bytes_per_thread() * eighths / 8, most_tile_bytes);
    const int per_row = static_cast<int>(row_bytes()) + sum_bytes();
    // Whole warps of rows keep the writes aligned, but not at the price of a half-empty tile.
    const int step = power_of_two_from(traffic / per_row / 8, 1, warp_threads);
    int rows = std::max(divide_to_nearest(traffic, step * per_row), 1) * step;
    // Rows of about a line start in the same banks, which costs a quarter with one lane to each.
    if (row_bytes() > line_bytes - vector_bytes) rows = std::min(rows, threads / 2);
    const auto lanes = std::bit_floor<unsigned>(std::clamp(threads / rows, 1, warp_threads));
    const bool evict_first = sums_fit_cache() && has_few_sums();
    return {Strategy::tiles, threads, rows, evict_first, static_cast<int>(lanes)};
  }

  Plan by_lanes() const {
    const int threads = threads_or(usual_threads / 2);
    // Aligned rows of 64 or 128 bytes are faster with twice the lanes that they need.
    const int most_bytes_per_lane = most_bytes_per_thread - (is_aligned() ? 8 : 0);
    const int lanes =
        power_of_two_from(divide_up(row_bytes(), most_bytes_per_lane), 1, warp_threads);
    // A few lanes' loads share sectors with their next ones, which eviction would fetch twice.
    const bool reads_once = is_aligned() || lanes * vector_bytes >= line_bytes;
    return {Strategy::lanes, threads, threads / lanes, reads_once && sums_fit_cache(), lanes};
  }

  Plan by_blocks() const {
    const std::int64_t wanted =
        row_bytes() <= widest_whole_row_bytes
            ? 1
            : std::min<std::int64_t>(divide_up(row_bytes(), least_part_bytes), most_parts);
    const int line_cols = line_bytes / shape_.element_bytes;
    const std::int64_t cols_per_part = divide_up(shape_.cols, wanted * line_cols) * line_cols;
    const std::int64_t parts = divide_up(shape_.cols, cols_per_part);
    return {.strategy = Strategy::blocks,
            .threads = threads_or(threads_to_read(row_bytes() / parts)),
            .parts = parts,
            .cols_per_part = cols_per_part,
            .second_pass_threads = threads_to_read(parts * sum_bytes())};
  }

  Shape shape_;
  Device device_;
  int threads_;
};

}  // namespace

Plan choose_plan(const Shape& shape, const Device& device, int threads) {
  return Planner(shape, device, threads).choose();
}

}  // namespace cudacost::row_sum_detail
