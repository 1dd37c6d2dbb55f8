// The sections of a 64-bit ELF file. Nothing in the file is trusted.
#pragma once

#include "base/text.h"
#include "ptx/image.h"

typedef Image Bytes;

// False when the file cannot be read or is not 64-bit ELF.
bool elf_open(const char *path, Bytes *file);
void elf_close(Bytes file);
// Empty when there is no such section.
Bytes elf_section(Bytes file, const char *name);
// Steps through the strings of the dynamic entries with this tag; `cursor` starts at 0.
const char *elf_next_dynamic_string(Bytes file, int64_t tag, size_t *cursor);
// Adds the build id in hexadecimal, if there is one.
void elf_build_id(Bytes file, Text *id);
