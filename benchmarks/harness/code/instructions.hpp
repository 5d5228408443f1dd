// The few kinds of machine instruction that matter for what can be said about a kernel.
#pragma once

#include <cstdint>
#include <string_view>

namespace cudacost {

enum class Instruction { other, local, tensor, async_copy, group_tensor, bulk_copy, texture };

constexpr std::size_t instruction_bytes = 16;

// NVIDIA does not document opcodes. These are nvdisasm's, which are the same from sm_75 to sm_120.
constexpr Instruction instruction_with(unsigned opcode) {
  switch (opcode) {
    case 0x983:  // LDL
    case 0x387:  // STL
      return Instruction::local;
    case 0x23c:  // HMMA
    case 0x237:  // IMMA
    case 0x23f:  // DMMA
      return Instruction::tensor;
    case 0xfae:  // LDGSTS
      return Instruction::async_copy;
    case 0x9f0:  // HGMMA
    case 0xdf0:
    case 0x9f1:  // IGMMA
    case 0xdf1:
    case 0x9f3:  // QGMMA
    case 0xdf3:
    case 0x5ea:  // UTCHMMA and its kin
      return Instruction::group_tensor;
    case 0x5b4:  // UTMALDG
    case 0x3b4:
    case 0x3b5:  // UTMASTG
    case 0x3b6:  // UTMAREDG
    case 0x3ba:  // UBLKCP
    case 0x3bb:  // UBLKRED
      return Instruction::bulk_copy;
    default:
      break;
  }
  switch (opcode | 0x400) {  // That bit says where the handle is.
    case 0xf60:              // TEX
    case 0xf63:              // TLD4
    case 0xf66:              // TLD
    case 0xf99:              // SULD
    case 0xf9d:              // SUST
      return Instruction::texture;
    default:
      return Instruction::other;
  }
}

constexpr bool is_pipelined(Instruction kind) {
  return kind >= Instruction::tensor && kind <= Instruction::bulk_copy;
}

// Calls visit(offset, kind).
template <class Visit>
void for_each_instruction(std::string_view code, Visit visit) {
  for (std::size_t at = 0; at + instruction_bytes <= code.size(); at += instruction_bytes)
    visit(at, instruction_with((code[at] & 0xffU) | (code[at + 1] & 0xfU) << 8));
}

}  // namespace cudacost
