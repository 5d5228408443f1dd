// A module's machine code: the ELF file that the driver loaded.
#pragma once

#include <elf.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace cudacost {

struct KernelCode {
  std::uint64_t hash = 0;  // Of its instructions, and those of the functions that it calls.
  int registers = 0;
  int local_bytes = 0;
  bool is_pipelined =
      false;  // It uses tensor cores or asynchronous copies, and so needs few warps.
};

// It refers to the bytes, which must outlive it. A damaged file throws std::out_of_range.
class Cubin {
 public:
  explicit Cubin(std::string_view bytes);

  // Empty if there is none.
  std::string_view section(std::string_view name) const;
  std::string_view instructions_of(std::string_view symbol) const;
  // The function that each place in a section refers to.
  std::map<std::uint64_t, std::string_view> functions_named_in(std::string_view section) const;
  // By symbol.
  std::map<std::string, KernelCode> kernels() const;

 private:
  std::string_view name_of(const Elf64_Sym& symbol) const;
  KernelCode code_of(std::string_view symbol) const;

  std::map<std::string_view, std::string_view> sections_;
  std::vector<Elf64_Sym> symbols_;
};

// Of the same bytes, it is the same in every build of cudacost: result files hold it.
std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed = 0);

}  // namespace cudacost
