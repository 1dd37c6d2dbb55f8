#include "symbolize/instructions.h"

#include <string.h>

static uint32_t word_at(Bytes code, size_t position) {
  uint32_t word = 0;
  if (position + sizeof word <= code.size) memcpy(&word, code.at + position, sizeof word);
  return word;
}

static bool has_bytes(Bytes code, size_t position, const char *bytes) {
  return position + strlen(bytes) <= code.size &&
         memcmp(code.at + position, bytes, strlen(bytes)) == 0;
}

// The address meant by a displacement that is the last four bytes of its instruction.
static uint64_t x86_relative(Bytes code, size_t position) {
  return code.address + position + 4 + (int32_t)word_at(code, position);
}

static Target x86_last_call(Bytes code) {
  size_t operand = code.size - 4;
  if (code.size >= 6 && has_bytes(code, operand - 2, "\xff\x15")) // call *slot(%rip)
    return (Target){x86_relative(code, operand), true};
  if (code.size >= 5 && has_bytes(code, operand - 1, "\xe8"))
    return (Target){x86_relative(code, operand), false};
  return (Target){0};
}

static uint64_t x86_plt_entry(Bytes code) {
  size_t position = has_bytes(code, 0, "\xf3\x0f\x1e\xfa") ? 4 : 0; // endbr64
  position += has_bytes(code, position, "\xf2");                    // bnd
  return has_bytes(code, position, "\xff\x25") ? x86_relative(code, position + 2) : 0;
}

static uint64_t x86_reference(Machine machine, Bytes code, size_t position) {
  if (position + 5 > code.size) return 0;
  uint8_t opcode = code.at[position], operands = code.at[position + 1];
  bool is_lea_or_mov = opcode == 0x8d || opcode == 0x8b, is_rip_relative = (operands & 0xc7) == 5;
  if (is_lea_or_mov && is_rip_relative) return x86_relative(code, position + 2);
  bool is_mov_immediate = (opcode & 0xf8) == 0xb8;
  return machine.fixed_address && is_mov_immediate ? word_at(code, position + 1) : 0;
}

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count) {
  return (word >> lowest) & ((1u << count) - 1);
}

static int64_t sign_extended(uint32_t value, unsigned count) {
  int64_t sign = (int64_t)1 << (count - 1);
  return ((int64_t)value ^ sign) - sign;
}

static Target arm_last_call(Bytes code) {
  uint32_t word = code.size >= 4 ? word_at(code, code.size - 4) : 0;
  if ((word & 0xfc000000) != 0x94000000) return (Target){0}; // bl
  return (Target){code.address + code.size - 4 + 4 * sign_extended(bits(word, 0, 26), 26), false};
}

// An address is made in two steps: adrp gives its page, and a later add or ldr the rest.
static uint64_t arm_reference(Bytes code, size_t position) {
  enum { MOST_BYTES_APART = 128, PAGE = 4096 };
  uint32_t word = word_at(code, position);
  bool is_add = (word & 0xffc00000) == 0x91000000, is_ldr = (word & 0xffc00000) == 0xf9400000;
  if (!is_add && !is_ldr) return 0;
  for (size_t back = 4; back <= position && back <= MOST_BYTES_APART; back += 4) {
    uint32_t earlier = word_at(code, position - back);
    if ((earlier & 0x9f000000) != 0x90000000 || bits(earlier, 0, 5) != bits(word, 5, 5)) continue;
    int64_t pages = sign_extended(bits(earlier, 5, 19) << 2 | bits(earlier, 29, 2), 21);
    uint64_t page = ((code.address + position - back) / PAGE + pages) * PAGE;
    return page + bits(word, 10, 12) * (is_ldr ? 8 : 1);
  }
  return 0;
}

static uint64_t arm_plt_entry(Bytes code) {
  size_t load = word_at(code, 0) == 0xd503245f ? 8 : 4;              // after bti and adrp
  bool loads_x17 = (word_at(code, load) & 0xffc003ff) == 0xf9400211; // ldr x17, [x16, ...]
  return loads_x17 ? arm_reference(code, load) : 0;
}

Target decode_last_call(Machine machine, Bytes code) {
  return machine.type == EM_AARCH64 ? arm_last_call(code) : x86_last_call(code);
}

uint64_t decode_plt_entry(Machine machine, Bytes code) {
  return machine.type == EM_AARCH64 ? arm_plt_entry(code) : x86_plt_entry(code);
}

uint64_t decode_next_reference(Machine machine, Bytes code, size_t *position) {
  bool is_arm = machine.type == EM_AARCH64;
  uint64_t address = 0;
  for (; !address && *position < code.size; *position += is_arm ? 4 : 1)
    address = is_arm ? arm_reference(code, *position) : x86_reference(machine, code, *position);
  return address;
}
