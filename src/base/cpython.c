#include "base/cpython.h"

#include "base/cpython_layouts.h"
#include "base/cpython_lines.h"
#include "base/inlining.h"
#include "base/libc_dlsym.h"
#include "base/numbers.h"
#include "base/text.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { FIRST_OWNER_WITHOUT_CODE = 3, REFERENCE_TAGS = 3 };

typedef struct Cpython {
  const CpythonLayout *layout;
  void *(*own_thread)(void);
  int (*is_running)(void);
  int (*line_of_offset)(const void *code, int offset);
  const void *code_type;
} Cpython;

static const Cpython absent, unknown;
static const Cpython *_Atomic found; // not a pthread_once, which could deadlock with the loader

static void *symbol(const char *name) { return libc_dlsym(RTLD_DEFAULT, name); }

static const CpythonLayout *layout_of(const char *version) {
  char *rest;
  if (strncmp(version, "3.", 2) != 0) return NULL;
  unsigned long minor = strtoul(version + 2, &rest, 10);
  rest += strspn(rest, ".0123456789");
  bool is_prerelease = *rest == 'a' || *rest == 'b';
  bool has_longer_headers = minor < 13 && symbol("_Py_ForgetReference"); // Py_TRACE_REFS
  if (is_prerelease || has_longer_headers) return NULL;
  bool is_free_threaded = symbol("_Py_DecRefShared");
  for (size_t i = 0; i < COUNT_OF(CPYTHON_LAYOUTS); i++)
    if (CPYTHON_LAYOUTS[i].minor == minor &&
        CPYTHON_LAYOUTS[i].is_free_threaded == is_free_threaded)
      return &CPYTHON_LAYOUTS[i];
  return NULL;
}

static const Cpython *look_for_cpython(void) {
  const char *(*version)(void) = (const char *(*)(void))symbol("Py_GetVersion");
  if (!version) return &absent;
  Cpython python = {.layout = layout_of(version()),
                    .own_thread = (void *(*)(void))symbol("PyGILState_GetThisThreadState"),
                    .is_running = (int (*)(void))symbol("Py_IsInitialized"),
                    .line_of_offset = (int (*)(const void *, int))symbol("PyCode_Addr2Line"),
                    .code_type = symbol("PyCode_Type")};
  bool is_usable = python.layout && python.own_thread && python.is_running && python.line_of_offset;
  Cpython *kept = is_usable ? malloc(sizeof *kept) : NULL;
  if (!kept) return &unknown;
  *kept = python;
  return kept;
}

static SELDOM const Cpython *find_cpython(void) {
  const Cpython *python = look_for_cpython();
  found = python;
  dlerror();
  return python;
}

static const Cpython *cpython(void) {
  const Cpython *python = found;
  return python ? python : find_cpython();
}

bool cpython_is_readable(void) { return cpython()->layout; }

bool cpython_is_unknown(void) { return found == &unknown; }

static const char *pointer_at(const char *record, size_t offset) {
  return (const char *)(uintptr_t)word_at((const unsigned char *)record, offset);
}

static int32_t int_at(const char *record, size_t offset) {
  int32_t value;
  memcpy(&value, record + offset, sizeof value);
  return value;
}

// An object's type is the last word of its header. The length of a string or of bytes comes next.
static size_t header_bytes(const CpythonLayout *layout) {
  return layout->is_free_threaded ? 32 : 16;
}

static size_t length_of(const CpythonLayout *layout, const char *object) {
  return (uintptr_t)pointer_at(object, header_bytes(layout));
}

static const char *data_of_bytes(const CpythonLayout *layout, const char *bytes) {
  return bytes + header_bytes(layout) + 16;
}

static uint64_t identity_without_version(const CpythonLayout *layout, const char *code) {
  const char *file = pointer_at(code, layout->code.file);
  const char *lines = pointer_at(code, layout->code.line_table);
  size_t line_bytes = length_of(layout, lines);
  const char *file_ending =
      pointer_at(file, layout->string.ascii_data + length_of(layout, file) - 8);
  const char *lines_ending = pointer_at(data_of_bytes(layout, lines) - 8, line_bytes);
  uint64_t size_and_line = line_bytes << 32 | (uint32_t)int_at(code, layout->code.first_line);
  return hash_mix(hash_mix(size_and_line, (uintptr_t)file_ending), (uintptr_t)lines_ending);
}

// New code often gets the address of code that has just been freed, as in a notebook.
static uint64_t code_identity(const CpythonLayout *layout, const char *code) {
  if (UNLIKELY(!layout->code.version)) return identity_without_version(layout, code);
  return (uint32_t)int_at(code, layout->code.version);
}

static uint64_t instruction_of(const CpythonLayout *layout, const char *frame) {
  if (layout->code.instructions) return (uintptr_t)pointer_at(frame, layout->frame.instruction);
  return (uint32_t)int_at(frame, layout->frame.instruction);
}

static const char *innermost_frame(const Cpython *python) {
  const CpythonLayout *layout = python->layout;
  const char *thread = LIKELY(layout && python->is_running()) ? python->own_thread() : NULL;
  const char *frame = thread ? pointer_at(thread, layout->thread.frame) : NULL;
  return frame && layout->thread.has_cframe ? pointer_at(frame, layout->thread.in_cframe) : frame;
}

static bool has_code(const CpythonLayout *layout, const char *frame) {
  return LIKELY(frame[layout->frame.owner] < FIRST_OWNER_WITHOUT_CODE) || !layout->frame.owner;
}

static uint64_t rotate_left(uint64_t word, unsigned bits) {
  return word << bits | word >> (64 - bits);
}

// Where the instruction is an int, the line that follows it changes only with it.
static CodePosition position_in(const CpythonLayout *layout, const char *frame) {
  uintptr_t code = (uintptr_t)pointer_at(frame, layout->frame.code) & ~(uintptr_t)REFERENCE_TAGS;
  uint64_t place = code << 16 ^ word_at(frame, layout->frame.instruction);
  uint64_t which_code = rotate_left(code_identity(layout, (const char *)code), 40);
  return (CodePosition){frame, (const char *)code, (place + which_code) * GOLDEN_RATIO};
}

size_t cpython_positions(CodePosition *positions, size_t most) {
  const Cpython *python = cpython();
  const CpythonLayout *layout = python->layout;
  size_t count = 0;
  for (const char *frame = innermost_frame(python); frame && count < most;
       frame = pointer_at(frame, layout->frame.previous))
    if (has_code(layout, frame)) positions[count++] = position_in(layout, frame);
  return count;
}

uint64_t cpython_positions_hash(size_t most) {
  const Cpython *python = cpython();
  const char *frame = innermost_frame(python);
  if (!frame) return 0;
  const CpythonLayout layout = *python->layout; // so that the offsets stay in registers
  uint64_t hash = 0;
  for (; frame && most; frame = pointer_at(frame, layout.frame.previous)) {
    if (!has_code(&layout, frame)) continue;
    hash += rotate_left(hash, 29) + position_in(&layout, frame).identity;
    most--;
  }
  return hash;
}

void cpython_each_position(bool (*visit)(uint64_t identity, void *data), void *data) {
  const Cpython *python = cpython();
  const char *frame = innermost_frame(python);
  if (!frame) return;
  const CpythonLayout layout = *python->layout;
  for (; frame; frame = pointer_at(frame, layout.frame.previous))
    if (has_code(&layout, frame) && visit(position_in(&layout, frame).identity, data)) return;
}

// Python keeps a byte of a file name that is not UTF-8 as a lone surrogate.
static void add_character(Text *text, uint32_t character) {
  static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
  if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
    text_add(text, "%c", (char)character);
    return;
  }
  int following = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  text_add(text, "%c", (char)(leads[following] | character >> 6 * following));
  for (int i = following - 1; i >= 0; i--)
    text_add(text, "%c", (char)(0x80 | (character >> 6 * i & 0x3f)));
}

static char *copy_string(const CpythonLayout *layout, const char *string) {
  enum { WIDTH_BITS = 7, IS_COMPACT = 8, IS_ASCII = 16 };
  unsigned state = (uint32_t)int_at(string, header_bytes(layout) + 16) >> layout->string.kind_bit;
  if (!(state & IS_COMPACT)) return NULL;
  if (state & IS_ASCII) return strdup(string + layout->string.ascii_data);
  size_t width = min_u64(state & WIDTH_BITS, sizeof(uint32_t));
  Text text = {0};
  for (size_t i = 0; i < length_of(layout, string); i++) {
    uint32_t character = 0;
    memcpy(&character, string + layout->string.other_data + i * width, width);
    add_character(&text, character);
  }
  return text.bytes;
}

static const char *instructions_of(const CpythonLayout *layout, const CodePosition *position) {
  if (!layout->frame.copy_index) return position->code + layout->code.instructions;
  size_t index = (size_t)int_at(position->frame, layout->frame.copy_index);
  return pointer_at(pointer_at(position->code, layout->code.copies), 8 + 8 * index);
}

// Since 3.11 the interpreter's own function may need its lock.
static int line_of(const Cpython *python, const CodePosition *position) {
  enum { INSTRUCTION_BYTES = 2 };
  const CpythonLayout *layout = python->layout;
  uint64_t instruction = instruction_of(layout, position->frame);
  if (!layout->code.instructions)
    return python->line_of_offset(position->code,
                                  (int)instruction * (layout->minor < 10 ? 1 : INSTRUCTION_BYTES));
  int64_t offset = (int64_t)(instruction - (uintptr_t)instructions_of(layout, position));
  const char *table = pointer_at(position->code, layout->code.line_table);
  return cpython_table_line((const uint8_t *)data_of_bytes(layout, table), length_of(layout, table),
                            int_at(position->code, layout->code.first_line),
                            offset / INSTRUCTION_BYTES);
}

bool cpython_place(const CodePosition *position, Place *place) {
  const Cpython *python = cpython();
  const CpythonLayout *layout = python->layout;
  if (pointer_at(position->code, header_bytes(layout) - 8) != python->code_type) return false;
  int line = line_of(python, position);
  if (line <= 0) return false;
  *place = (Place){.file = copy_string(layout, pointer_at(position->code, layout->code.file)),
                   .function = copy_string(layout, pointer_at(position->code, layout->code.name)),
                   .line = (unsigned)line};
  if (place->file && place->function) return true;
  place_free(place);
  return false;
}
