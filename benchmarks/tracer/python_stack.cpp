// Reads this thread's Python frames in place. The public functions need the interpreter's lock,
// which frameworks give up around CUDA calls, and taking it there could deadlock.
#include <dlfcn.h>
#include <sys/types.h>

#include <array>
#include <cstring>
#include <string_view>

#include "places.hpp"

namespace cudacost::tracer {
namespace {

constexpr std::size_t most_frames = 128;

// Offsets in CPython's structures, which are fixed within a minor version.
struct Layout {
  unsigned long minor;
  int thread_frame;                 // PyThreadState's cframe, or from 3.13 its current_frame.
  std::optional<int> cframe_frame;  // _PyCFrame's current_frame.
  int frame_code;                   // These three are of _PyInterpreterFrame.
  int frame_previous;
  int frame_owner;
  int code_instructions;  // PyCodeObject's co_code_adaptive.
};
constexpr std::array layouts{
    Layout{11, 56, 8, 32, 48, 69, 184},
    Layout{12, 56, 0, 0, 8, 70, 192},
    Layout{13, 72, std::nullopt, 0, 8, 70, 200},
    Layout{14, 72, std::nullopt, 0, 8, 74, 208},
};
constexpr int frame_instruction = 56;
constexpr int code_file = 112;
constexpr int code_name = 120;
constexpr char first_owner_that_is_not_python = 3;
constexpr std::uintptr_t tag_bits = 3;

template <class Symbol>
Symbol* find(const char* name) {
  return reinterpret_cast<Symbol*>(dlsym(RTLD_DEFAULT, name));
}

const Layout* layout_here() {
  const auto* const version = find<const unsigned long>("Py_Version");
  auto* const describe = find<const char*()>("Py_GetVersion");
  if (version == nullptr || describe == nullptr) return nullptr;
  if (std::string_view(describe()).find("free-threading") != std::string_view::npos) return nullptr;
  for (const Layout& layout : layouts) {
    if (*version >> 16 == (3 << 8 | layout.minor)) return &layout;
  }
  return nullptr;
}

// None of these allocates or counts references.
struct Interpreter {
  const Layout* layout = layout_here();
  int (*is_running)() = find<int()>("Py_IsInitialized");
  const char* (*this_thread)() = find<const char*()>("PyGILState_GetThisThreadState");
  int (*line_at)(const char*, int) = find<int(const char*, int)>("PyCode_Addr2Line");
  ssize_t (*length_of)(const char*) = find<ssize_t(const char*)>("PyUnicode_GetLength");
  char32_t (*letter_of)(const char*,
                        ssize_t) = find<char32_t(const char*, ssize_t)>("PyUnicode_ReadChar");
};

const char* pointer_at(const char* object, int offset) {
  const char* pointer = nullptr;
  std::memcpy(static_cast<void*>(&pointer), object + offset, sizeof pointer);
  return pointer;
}

std::string utf8_of(const Interpreter& python, const char* text) {
  std::string bytes;
  for (ssize_t at = 0; at < python.length_of(text); ++at)
    append_utf8(bytes, python.letter_of(text, at));
  return bytes;
}

// Calls `visit` with each frame's code object and instruction, innermost first.
template <class Visit>
void walk(const Layout& layout, const char* thread, Visit visit) {
  const char* frame = pointer_at(thread, layout.thread_frame);
  if (frame != nullptr && layout.cframe_frame) frame = pointer_at(frame, *layout.cframe_frame);
  for (std::size_t depth = 0; frame != nullptr && depth < most_frames; ++depth) {
    if (frame[layout.frame_owner] < first_owner_that_is_not_python) {
      const char* const tagged = pointer_at(frame, layout.frame_code);
      visit(tagged - (reinterpret_cast<std::uintptr_t>(tagged) & tag_bits),
            pointer_at(frame, frame_instruction));
    }
    frame = pointer_at(frame, layout.frame_previous);
  }
}

}  // namespace

std::optional<std::uint32_t> python_place(std::uint32_t kernel) {
  static const Interpreter python;
  if (python.layout == nullptr || python.is_running() == 0) return std::nullopt;
  const Layout& layout = *python.layout;
  const char* const thread = python.this_thread();
  if (thread == nullptr) return std::nullopt;

  std::uint64_t hash = 0;
  walk(layout, thread, [&](const char* code, const char* instruction) {
    // New code may lie where old code lay.
    hash = mixed(hash, reinterpret_cast<std::uintptr_t>(pointer_at(code, code_file)));
    hash = mixed(hash, reinterpret_cast<std::uintptr_t>(instruction));
  });
  if (hash == 0) return std::nullopt;
  return place_of("python", hash, kernel, [&] {
    Fields fields;
    walk(layout, thread, [&](const char* code, const char* instruction) {
      const auto offset = static_cast<int>(instruction - code - layout.code_instructions);
      fields.push_back(utf8_of(python, pointer_at(code, code_name)));
      fields.push_back(utf8_of(python, pointer_at(code, code_file)));
      fields.push_back(std::to_string(python.line_at(code, offset)));
    });
    return fields;
  });
}

}  // namespace cudacost::tracer
