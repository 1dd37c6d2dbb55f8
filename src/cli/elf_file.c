#include "cli/elf_file.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static Bytes slice(Bytes whole, uint64_t offset, uint64_t size) {
  if (!whole.bytes || offset > whole.size || size > whole.size - offset) return (Bytes){0};
  return (Bytes){whole.bytes + offset, size};
}

static bool read_at(Bytes whole, uint64_t offset, void *into, size_t size) {
  Bytes part = slice(whole, offset, size);
  if (part.bytes) memcpy(into, part.bytes, size);
  return part.bytes != NULL;
}

static const char *string_at(Bytes strings, uint64_t offset) {
  if (offset >= strings.size || !memchr(strings.bytes + offset, 0, strings.size - offset))
    return "";
  return (const char *)strings.bytes + offset;
}

bool elf_open(const char *path, Bytes *file) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return false;
  struct stat status;
  void *bytes = MAP_FAILED;
  if (fstat(descriptor, &status) == 0 && (size_t)status.st_size >= sizeof(Elf64_Ehdr))
    bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (bytes == MAP_FAILED) return false;
  *file = (Bytes){bytes, (size_t)status.st_size};
  if (memcmp(bytes, ELFMAG, SELFMAG) == 0 && file->bytes[EI_CLASS] == ELFCLASS64) return true;
  elf_close(*file);
  return false;
}

void elf_close(Bytes file) { munmap((void *)file.bytes, file.size); }

Bytes elf_section(Bytes file, const char *name) {
  Elf64_Ehdr header;
  Elf64_Shdr section;
  if (!read_at(file, 0, &header, sizeof header)) return (Bytes){0};
  Bytes table = slice(file, header.e_shoff, header.e_shnum * sizeof section);
  if (!read_at(table, header.e_shstrndx * sizeof section, &section, sizeof section))
    return (Bytes){0};
  Bytes names = slice(file, section.sh_offset, section.sh_size);
  for (size_t at = 0; read_at(table, at, &section, sizeof section); at += sizeof section)
    if (section.sh_type != SHT_NOBITS && strcmp(string_at(names, section.sh_name), name) == 0)
      return slice(file, section.sh_offset, section.sh_size);
  return (Bytes){0};
}

const char *elf_next_dynamic_string(Bytes file, int64_t tag, size_t *cursor) {
  Bytes entries = elf_section(file, ".dynamic");
  Elf64_Dyn entry;
  while (read_at(entries, *cursor, &entry, sizeof entry) && entry.d_tag != DT_NULL) {
    *cursor += sizeof entry;
    if (entry.d_tag == tag) return string_at(elf_section(file, ".dynstr"), entry.d_un.d_val);
  }
  return NULL;
}

void elf_build_id(Bytes file, Text *id) {
  Bytes note = elf_section(file, ".note.gnu.build-id");
  Elf64_Nhdr header;
  if (!read_at(note, 0, &header, sizeof header)) return;
  Bytes bytes = slice(note, sizeof header + sizeof ELF_NOTE_GNU, header.n_descsz);
  for (size_t i = 0; i < bytes.size; i++) text_add(id, "%02x", bytes.bytes[i]);
}
