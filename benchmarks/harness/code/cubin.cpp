#include "cubin.hpp"

#include <algorithm>

#include "bytes.hpp"
#include "instructions.hpp"

namespace cudacost {
namespace {

// In .nv.info, by nvdisasm's names: EIFMT_SVAL, EIATTR_MIN_STACK_SIZE and EIATTR_REGCOUNT.
constexpr std::uint8_t sized_attribute = 4;
constexpr std::uint8_t stack_attribute = 0x12;
constexpr std::uint8_t registers_attribute = 0x2f;
constexpr std::uint8_t entry_flag = 0x10;  // STO_CUDA_ENTRY

std::string joined_name(std::string_view prefix, std::string_view name) {
  return std::string(prefix).append(name);
}

}  // namespace

std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed) {
  std::uint64_t hash = seed + bytes.size();
  for (std::size_t at = 0; at < bytes.size(); at += sizeof hash) {
    std::uint64_t word = 0;
    bytes.copy(reinterpret_cast<char*>(&word), sizeof word, at);
    hash = (hash ^ word) * 0x9E3779B97F4A7C15ULL;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93ULL;
  }
  return hash ^ hash >> 32;
}

Cubin::Cubin(std::string_view bytes) {
  if (!bytes.starts_with(ELFMAG)) throw std::out_of_range("the machine code is no ELF file");
  const auto file = ByteReader(bytes).next<Elf64_Ehdr>();
  const auto headers =
      array_in<Elf64_Shdr>(ByteReader(bytes, file.e_shoff).take(file.e_shnum * sizeof(Elf64_Shdr)));
  const auto content = [&](const Elf64_Shdr& header) {
    return bytes.substr(std::min<std::size_t>(header.sh_offset, bytes.size()), header.sh_size);
  };
  const std::string_view names = content(headers.at(file.e_shstrndx));
  for (const Elf64_Shdr& header : headers)
    sections_[ByteReader(names, header.sh_name).text()] = content(header);
  symbols_ = array_in<Elf64_Sym>(section(".symtab"));
}

std::string_view Cubin::section(std::string_view name) const {
  const auto found = sections_.find(name);
  return found != sections_.end() ? found->second : std::string_view();
}

std::string_view Cubin::instructions_of(std::string_view symbol) const {
  return section(joined_name(".text.", symbol));
}

std::string_view Cubin::name_of(const Elf64_Sym& symbol) const {
  return ByteReader(section(".strtab"), symbol.st_name).text();
}

std::map<std::uint64_t, std::string_view> Cubin::functions_named_in(std::string_view name) const {
  std::map<std::uint64_t, std::string_view> functions;
  const auto add = [&](const auto& relocations) {
    for (const auto& each : relocations) {
      const Elf64_Sym& symbol = symbols_.at(ELF64_R_SYM(each.r_info));
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) functions[each.r_offset] = name_of(symbol);
    }
  };
  add(array_in<Elf64_Rel>(section(joined_name(".rel", name))));
  add(array_in<Elf64_Rela>(section(joined_name(".rela", name))));
  return functions;
}

KernelCode Cubin::code_of(std::string_view symbol) const {
  KernelCode code;
  std::vector<std::string_view> reached{symbol};
  for (std::size_t at = 0; at < reached.size(); ++at) {
    const std::string_view function = reached[at];
    code.hash = hash_of(instructions_of(function), code.hash);
    code.hash = hash_of(section(joined_name(".nv.constant2.", function)), code.hash);
    for_each_instruction(instructions_of(function), [&](std::size_t /*offset*/, Instruction kind) {
      code.is_pipelined |= is_pipelined(kind);
    });
    for (const auto& [place, callee] : functions_named_in(joined_name(".text.", function))) {
      if (std::ranges::count(reached, callee) == 0) reached.push_back(callee);
    }
  }
  return code;
}

std::map<std::string, KernelCode> Cubin::kernels() const {
  std::map<std::string, KernelCode> kernels;
  for (const Elf64_Sym& symbol : symbols_) {
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & entry_flag) != 0)
      kernels.emplace(name_of(symbol), code_of(name_of(symbol)));
  }
  for (ByteReader info(section(".nv.info")); info.has_more();) {
    const auto format = info.next<std::uint8_t>();
    const auto attribute = info.next<std::uint8_t>();
    const auto bytes = info.next<std::uint16_t>();
    if (format != sized_attribute) continue;
    ByteReader value(info.take(bytes));
    if (attribute != stack_attribute && attribute != registers_attribute) continue;
    const auto kernel = kernels.find(std::string(name_of(symbols_.at(value.next<Elf64_Word>()))));
    if (kernel == kernels.end()) continue;
    KernelCode& code = kernel->second;
    // The stack of a recursive kernel is given as -1.
    (attribute == stack_attribute ? code.local_bytes : code.registers) = value.next<std::int32_t>();
  }
  return kernels;
}

}  // namespace cudacost
