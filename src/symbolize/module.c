#include "symbolize/module.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Looks by build id and by .gnu_debuglink. It would ask debuginfod only if DEBUGINFOD_URLS were set.
static const Dwfl_Callbacks CALLBACKS = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                         .section_address = dwfl_offline_section_address};

static Module *open_modules;

static int open_regular_file(const char *path, const char **trouble) {
  int file = open(path, O_RDONLY | O_NONBLOCK); // opening a FIFO would wait
  struct stat status;
  if (file < 0) {
    *trouble = strerror(errno);
  } else if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
    *trouble = "not a regular file";
    close(file);
    return -1;
  }
  return file;
}

static Dwfl_Module *read_elf(const char *path, const char **trouble) {
  int file = open_regular_file(path, trouble);
  if (file < 0) return NULL;
  Dwfl *session = dwfl_begin(&CALLBACKS);
  Dwfl_Module *module = session ? dwfl_report_elf(session, path, path, file, 0, true) : NULL;
  if (module) {
    dwfl_report_end(session, NULL, NULL);
    return module;
  }
  *trouble = dwfl_errmsg(-1);
  close(file);
  dwfl_end(session);
  return NULL;
}

Module *module_open(const char *path, const char **trouble) {
  for (Module *module = open_modules; module; module = module->next)
    if (strcmp(module->path, path) == 0) return module;
  Dwfl_Module *dwfl = read_elf(path, trouble);
  if (!dwfl) return NULL;
  Module *module = calloc(1, sizeof *module);
  if (!module || !(module->path = strdup(path))) {
    *trouble = strerror(ENOMEM);
    free(module);
    return NULL;
  }
  GElf_Addr unused;
  module->dwfl = dwfl;
  module->elf = dwfl_module_getelf(dwfl, &unused);
  gelf_getehdr(module->elf, &module->header);
  const unsigned char *id;
  int id_size = dwfl_module_build_id(dwfl, &id, &unused);
  for (int i = 0; i < id_size; i++) text_add(&module->build_id, "%02x", id[i]);
  module->next = open_modules;
  return open_modules = module;
}

Dwarf *module_dwarf(Module *module) {
  Dwarf_Addr bias;
  return dwfl_module_getdwarf(module->dwfl, &bias);
}

// libdw decodes the whole table again for each look-up, which is slow with a million symbols.
static void read_symbols(Module *module) {
  int count = dwfl_module_getsymtab(module->dwfl);
  module->symbols = calloc(count > 0 ? count : 1, sizeof(Symbol));
  for (int i = 0; module->symbols && i < count; i++) {
    GElf_Sym symbol;
    GElf_Addr start;
    const char *name = dwfl_module_getsym_info(module->dwfl, i, &symbol, &start, NULL, NULL, NULL);
    if (!name || symbol.st_shndx == SHN_UNDEF || !symbol.st_size) continue;
    int type = GELF_ST_TYPE(symbol.st_info);
    if (type == STT_FUNC || type == STT_OBJECT)
      module->symbols[module->symbol_count++] =
          (Symbol){name, start, symbol.st_size, type == STT_FUNC};
  }
}

const Symbol *module_symbols(Module *module, size_t *count) {
  if (!module->symbols) read_symbols(module);
  *count = module->symbol_count;
  return module->symbols;
}

const Symbol *module_symbol_at(Module *module, uint64_t address) {
  size_t count;
  const Symbol *symbols = module_symbols(module, &count);
  while (count--) // global symbols come last, and are better names than their local aliases
    if (address - symbols[count].start < symbols[count].size) return &symbols[count];
  return NULL;
}

static Elf_Scn *section_at(Module *module, uint64_t address, GElf_Shdr *header) {
  for (Elf_Scn *section = NULL; (section = elf_nextscn(module->elf, section));)
    if (gelf_getshdr(section, header) && (header->sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
        address - header->sh_addr < header->sh_size)
      return section;
  return NULL;
}

Bytes module_bytes(Module *module, uint64_t address) {
  GElf_Shdr header;
  Elf_Scn *section = section_at(module, address, &header);
  Elf_Data *data = section && header.sh_type != SHT_NOBITS ? elf_rawdata(section, NULL) : NULL;
  if (!data || !data->d_buf) return (Bytes){.address = address};
  size_t skipped = address - header.sh_addr;
  return (Bytes){(const uint8_t *)data->d_buf + skipped, data->d_size - skipped, address};
}

const char *module_section_name(Module *module, uint64_t address) {
  GElf_Shdr header;
  size_t names;
  if (!section_at(module, address, &header) || elf_getshdrstrndx(module->elf, &names) != 0)
    return "";
  const char *name = elf_strptr(module->elf, names, header.sh_name);
  return name ? name : "";
}
