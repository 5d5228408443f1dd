#include "trace.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <limits>
#include <map>
#include <mutex>
#include <span>

#include "harness/system/symbols.hpp"

namespace cudacost::tracer {
namespace {

constexpr std::size_t most_records = 20'000'000;

// Never destroyed: a program's own destructors still call CUDA.
const std::string* stem = nullptr;
Stop* stop = nullptr;
std::atomic<bool> is_open = false;

void stop_for(int error) {
  std::uint64_t never = 0;
  if (stop->at_ns.compare_exchange_strong(never, now_ns())) stop->error = error;
}

// Past this limit, the system would end the program with SIGXFSZ.
bool may_grow_to(std::size_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur;
}

// Records go to a shared mapping of the file, one chunk at a time. Zeros follow the last.
// No file is held open, since a program may close descriptors that it does not know.
template <class Record, std::size_t records_in_chunk>
class Log {
 public:
  constexpr Log(const char* suffix, std::size_t limit) : suffix_(suffix), limit_(limit) {}

  void add(std::span<const Record> records) {
    const std::scoped_lock lock(mutex_);
    for (const Record& record : records) {
      if (error_ != 0) return;
      if (count_ % records_in_chunk == 0) error_ = map_next_chunk();
      if (count_ == limit_) error_ = EOVERFLOW;
      if (error_ != 0) return stop_for(error_);
      chunk_[count_++ % records_in_chunk] = record;
    }
  }

 private:
  static constexpr std::size_t chunk_bytes = records_in_chunk * sizeof(Record);

  int map_next_chunk() {
    if (chunk_ != nullptr) munmap(chunk_, chunk_bytes);
    if (!may_grow_to(count_ * sizeof(Record) + chunk_bytes)) return EFBIG;
    const int file =
        open((*stem + suffix_).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0) return errno;
    const auto offset = static_cast<off_t>(count_ * sizeof(Record));
    // Reserved first, or a full disk would end the program with SIGBUS.
    int error = EINTR;
    while (error == EINTR) error = posix_fallocate(file, offset, chunk_bytes);
    if (error == 0) {
      void* const mapped =
          mmap(nullptr, chunk_bytes, PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, offset);
      if (mapped == MAP_FAILED) error = errno;
      chunk_ = static_cast<Record*>(mapped);
    }
    if (error != EBADF) close(file);
    return error;
  }

  const char* suffix_;
  std::size_t limit_;
  std::mutex mutex_;
  Record* chunk_ = nullptr;
  std::size_t count_ = 0;
  int error_ = 0;
};

Log<Call, 1 << 14> calls(".calls", most_records);
Log<Work, 1 << 14> works(".work", most_records);
Log<Mark, 1 << 12> marks(".marks", most_records);
Log<char, 1 << 18> notes(".notes", std::numeric_limits<std::size_t>::max());

Stop* map_stop(const std::string& path) {
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  void* const mapped = mmap(nullptr, sizeof(Stop), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return mapped != MAP_FAILED ? static_cast<Stop*>(mapped) : nullptr;
}

}  // namespace

bool open_trace() {
  const char* const folder = std::getenv("CUDACOST_TRACE_FOLDER");
  if (folder == nullptr) return false;
  stop = map_stop(std::string(folder) + "/stop");
  if (stop == nullptr || has_stopped()) return false;
  // A process id alone would come again after exec.
  stem = new std::string(std::string(folder) + "/" + std::to_string(now_ns()) + "-" +
                         std::to_string(getpid()));
  pthread_atfork(nullptr, nullptr, [] { is_open = false; });
  is_open = true;
  // Empty records make the files now, while the program has descriptors to spare.
  add(Work{});
  note({""});
  return true;
}

bool is_tracing() { return is_open; }

bool has_stopped() { return stop->at_ns != 0; }

void add(const Call& call) {
  if (!has_stopped()) calls.add({&call, 1});
}

// The GPU's records come late, so some from before a stop arrive after it.
void add(const Work& work) {
  if (!has_stopped() || work.start_ns < stop->at_ns) works.add({&work, 1});
}

void add(const Mark& mark) {
  if (!has_stopped()) marks.add({&mark, 1});
}

void note(const std::vector<std::string>& fields) {
  std::string entry;
  for (std::string field : fields) {
    std::ranges::replace_if(field, [](char c) { return c == '\x1e' || c == '\x1f'; }, ' ');
    entry += field + '\x1f';
  }
  entry.back() = '\x1e';
  notes.add(entry);
}

std::uint32_t number_of(std::string_view name) {
  static std::mutex mutex;
  static auto& numbers = *new std::map<std::string, std::uint32_t, std::less<>>;
  const std::scoped_lock lock(mutex);
  if (const auto found = numbers.find(name); found != numbers.end()) return found->second;
  const auto& [text, number] = *numbers.emplace(name, numbers.size() + 1).first;
  note({"name", std::to_string(number), signature_of(text.c_str())});
  return number;
}

}  // namespace cudacost::tracer
