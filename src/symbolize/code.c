#include "symbolize/code.h"

#include <dwarf.h>
#include <string.h>

enum { LONGEST_CALL = 6 };

Machine code_machine(const Module *module) {
  return (Machine){module->header.e_machine, module->header.e_type == ET_EXEC};
}

// The sorted index of functions in .eh_frame_hdr, in the one encoding that linkers write.
typedef struct UnwindIndex {
  uint8_t version, frames_encoding, count_encoding, entry_encoding;
  int32_t frames;
  uint32_t count;
  struct {
    int32_t function, description; // relative to the index
  } entries[];
} UnwindIndex;

static const UnwindIndex *unwind_index(Module *module, uint64_t *address) {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(module->elf, i, &segment); i++) {
    if (segment.p_type != PT_GNU_EH_FRAME) continue;
    Bytes bytes = module_bytes(module, segment.p_vaddr);
    const UnwindIndex *index = (const UnwindIndex *)bytes.at;
    *address = bytes.address;
    bool usable = bytes.size >= sizeof *index && index->count_encoding == DW_EH_PE_udata4 &&
                  index->entry_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) &&
                  index->count <= (bytes.size - sizeof *index) / sizeof index->entries[0];
    return usable ? index : NULL;
  }
  return NULL;
}

Bytes code_function_at(Module *module, uint64_t address) {
  uint64_t base;
  const UnwindIndex *index = unwind_index(module, &base);
  if (!index) return (Bytes){0};
  size_t next = 0; // becomes the first function after `address`
  for (size_t end = index->count; next < end;) {
    size_t middle = next + (end - next) / 2;
    if (base + index->entries[middle].function <= address)
      next = middle + 1;
    else
      end = middle;
  }
  if (next == 0) return (Bytes){0};
  Bytes code = module_bytes(module, base + index->entries[next - 1].function);
  if (next < index->count && base + index->entries[next].function - code.address < code.size)
    code.size = base + index->entries[next].function - code.address;
  return address - code.address < code.size ? code : (Bytes){0};
}

// A GOT slot, and the symbol that the loader puts there.
typedef struct Binding {
  uint64_t slot;
  Callee target;
} Binding;

static bool find_binding_in(Elf *elf, Elf_Scn *section, size_t symbol_section, Binding *binding) {
  Elf_Scn *symbols = elf_getscn(elf, symbol_section);
  Elf_Data *relocations = elf_getdata(section, NULL), *symbol_data = elf_getdata(symbols, NULL);
  GElf_Shdr symbols_header;
  if (!gelf_getshdr(symbols, &symbols_header)) return false;
  GElf_Rela relocation;
  for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
    GElf_Sym symbol;
    int number = (int)GELF_R_SYM(relocation.r_info);
    if (!number || (binding->slot && relocation.r_offset != binding->slot) ||
        !gelf_getsym(symbol_data, number, &symbol))
      continue;
    uint64_t address = symbol.st_shndx == SHN_UNDEF ? 0 : symbol.st_value;
    if (!binding->slot && address != binding->target.address) continue;
    *binding = (Binding){relocation.r_offset,
                         {elf_strptr(elf, symbols_header.sh_link, symbol.st_name), address}};
    return true;
  }
  return false;
}

// Completes a binding of which the slot, or else the target's address, is known.
static bool find_binding(Module *module, Binding *binding) {
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(module->elf, section));)
    if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
        find_binding_in(module->elf, section, header.sh_link, binding))
      return true;
  return false;
}

static bool refers_to(Module *module, Bytes function, uint64_t address) {
  size_t position = 0;
  for (uint64_t found; (found = decode_next_reference(code_machine(module), function, &position));)
    if (found == address) return true;
  return false;
}

bool code_takes_address(Module *module, Bytes function, uint64_t address) {
  Binding binding = {.target.address = address};
  return address && (refers_to(module, function, address) ||
                     (find_binding(module, &binding) && refers_to(module, function, binding.slot)));
}

Callee code_callee(Module *module, uint64_t address) {
  Bytes call = module_bytes(module, address + 1 - LONGEST_CALL);
  if (call.size < LONGEST_CALL) return (Callee){0};
  call.size = LONGEST_CALL;
  Target target = decode_last_call(code_machine(module), call);
  if (!target.address) return (Callee){0};
  Binding binding = {.slot = target.address};
  if (!target.is_slot)
    binding.slot = decode_plt_entry(code_machine(module), module_bytes(module, target.address));
  if (binding.slot) return find_binding(module, &binding) ? binding.target : (Callee){0};
  const Symbol *symbol = module_symbol_at(module, target.address);
  return (Callee){symbol && symbol->start == target.address ? symbol->name : NULL, target.address};
}
