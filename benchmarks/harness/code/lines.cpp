// CUPTI gives only an instruction's innermost line, and DWARF libraries skip NVIDIA's extension for
// inlined calls. ptxas writes version 2 of the line program, which is short.
#include "lines.hpp"

#include "bytes.hpp"

namespace cudacost {
namespace {

enum Opcode { extended, copy, advance_pc, advance_line, set_file, const_add_pc = 8, fixed_advance };
enum ExtendedOpcode { end_sequence = 1, set_address, inlined_call = 0x90 };

struct LineHeader {
  std::size_t program_start;
  std::uint8_t step;
  std::int8_t line_base;
  std::uint8_t line_range;
  std::string_view argument_counts;  // Of each standard opcode.
  std::vector<std::string> files{""};

  explicit LineHeader(ByteReader& unit) {
    if (const auto version = unit.next<std::uint16_t>(); version < 2 || version > 3)
      throw std::out_of_range("the line information is of a later DWARF");
    const auto header_bytes = unit.next<std::uint32_t>();
    program_start = unit.position() + header_bytes;
    step = unit.next<std::uint8_t>();
    unit.take(1);
    line_base = unit.next<std::int8_t>();
    line_range = std::max<std::uint8_t>(unit.next<std::uint8_t>(), 1);
    argument_counts = unit.take(unit.next<std::uint8_t>() - std::size_t{1});
    std::vector<std::string> folders{""};
    for (std::string_view name; !(name = unit.text()).empty();)
      folders.push_back(std::string(name) + "/");
    for (std::string_view name; !(name = unit.text()).empty(); unit.number(), unit.number()) {
      const std::string& folder = folders.at(unit.number());
      files.push_back((name.starts_with('/') ? "" : folder) + std::string(name));
    }
  }
};

struct LineRow {
  std::uint64_t address = 0;
  std::uint64_t file = 1;
  std::uint64_t line = 1;
  std::uint64_t caller = 0;  // A row of the same sequence, from 1.
};

struct LineSequence {
  std::size_t address_at = 0;  // Where its first address is, whose relocation names the function.
  std::vector<LineRow> rows;
};

LineSequence next_sequence(ByteReader& program, const LineHeader& header) {
  LineSequence sequence;
  const std::size_t first_special = header.argument_counts.size() + 1;
  for (LineRow row;;) {
    const auto opcode = program.next<std::uint8_t>();
    if (opcode >= first_special) {
      const std::size_t both = opcode - first_special;
      row.address += both / header.line_range * header.step;
      row.line += header.line_base + static_cast<std::int64_t>(both % header.line_range);
      sequence.rows.push_back(row);
    } else if (opcode == extended) {
      const std::size_t bytes = program.number();
      const std::size_t start = program.position();
      ByteReader operation(program.take(bytes));
      const auto which = operation.next<std::uint8_t>();
      if (which == end_sequence) return sequence;
      if (which == set_address && sequence.rows.empty()) sequence.address_at = start + 1;
      if (which == inlined_call) row.caller = operation.number();
    } else if (opcode == copy) {
      sequence.rows.push_back(row);
    } else if (opcode == advance_pc) {
      row.address += program.number() * header.step;
    } else if (opcode == advance_line) {
      row.line += program.number(true);
    } else if (opcode == set_file) {
      row.file = program.number();
    } else if (opcode == const_add_pc) {
      row.address += (255 - first_special) / header.line_range * header.step;
    } else if (opcode == fixed_advance) {
      row.address += program.next<std::uint16_t>();
    } else {
      for (char left = header.argument_counts.at(opcode - 1); left > 0; --left) program.number();
    }
  }
}

std::map<std::uint64_t, InlinedLines> by_offset(const LineSequence& sequence,
                                                const LineHeader& header) {
  std::map<std::uint64_t, InlinedLines> lines;
  std::vector<InlinedLines> of_rows{{}};
  for (const LineRow& row : sequence.rows) {
    InlinedLines own = of_rows.at(row.caller);
    own.insert(own.begin(), {header.files.at(row.file), row.line});
    lines[row.address] = of_rows.emplace_back(std::move(own));
  }
  return lines;
}

}  // namespace

std::map<std::uint64_t, InlinedLines> lines_of(const Cubin& cubin, std::string_view symbol) {
  const std::string_view section = cubin.section(".debug_line");
  const auto functions = cubin.functions_named_in(".debug_line");
  for (ByteReader units(section); units.has_more();) {
    const auto bytes = units.next<std::uint32_t>();
    const std::size_t start = units.position();
    units.take(bytes);
    const std::string_view so_far = section.substr(0, units.position());
    ByteReader unit(so_far, start);
    const LineHeader header(unit);
    for (ByteReader program(so_far, header.program_start); program.has_more();) {
      const LineSequence sequence = next_sequence(program, header);
      const auto function = functions.find(sequence.address_at);
      if (function != functions.end() && function->second == symbol)
        return by_offset(sequence, header);
    }
  }
  return {};
}

}  // namespace cudacost
