// Keeps the instructions that a rehearsal needs, and numbers their registers densely.
#include "ptx/analysis/analysis.h"

enum {
  IS_USED = 1,   // by something that ptxas must keep
  IS_NEEDED = 2, // by the interpreter
};

typedef struct RegisterNotes {
  uint8_t marks;
  uint8_t writes; // 2 stands for more, and for a read that the only write may not precede
  uint32_t number;
  const Block *block; // of the last write seen
  uint32_t at;
} RegisterNotes;

typedef struct Slice {
  PtxKernel *kernel;
  RegisterNotes *registers;
  bool *objects; // for each symbol, whether a needed load may read it
  bool any_object, some_object, changed;
} Slice;

static void mark(Slice *slice, Operand operand, unsigned marks) {
  if (!is_register(operand) || !(marks & ~slice->registers[operand].marks)) return;
  slice->registers[operand].marks |= marks;
  slice->changed = true;
}

static void need_object(Slice *slice, uint16_t object) {
  bool *needed = object == ANY_OBJECT ? &slice->any_object : &slice->objects[object];
  slice->changed |= !*needed;
  *needed = slice->some_object = true;
}

static bool stores_needed_value(const Slice *slice, const Instruction *store) {
  if (store->object == ANY_OBJECT) return slice->some_object;
  return store->object && (slice->any_object || slice->objects[store->object]);
}

static bool may_be_dropped(const Slice *slice, const Instruction *access) {
  for (unsigned result = 1; result <= access->results; result++)
    if (slice->registers[access[result].target].marks & IS_USED) return false;
  return access->results;
}

static bool is_kept(const Slice *slice, const Instruction *each) {
  switch (each->op) {
  case OP_ACCESS: return !each->is_silent;
  case OP_STORE: return each->write || stores_needed_value(slice, each);
  case OP_SYNC: return each->mode & SYNC_OBSERVES && slice->kernel->writes.count;
  default: return slice->registers[each->target].marks & IS_NEEDED;
  }
}

static bool ignores_source(const Slice *slice, const Instruction *each, size_t index) {
  if (each->op == OP_STORE) return index == 1 && !stores_needed_value(slice, each);
  return each->op == OP_UNKNOWN || each->op == OP_REAL;
}

static void mark_sources(Slice *slice, const Instruction *each) {
  bool has_effect = each->op == OP_STORE || (each->op == OP_ACCESS && !may_be_dropped(slice, each));
  unsigned used = has_effect ? IS_USED : slice->registers[each->target].marks & IS_USED;
  bool kept = is_kept(slice, each);
  for (size_t index = 0; index < SOURCE_COUNT; index++)
    mark(slice, each->sources[index],
         used | (kept && !ignores_source(slice, each, index) ? IS_NEEDED : 0));
  if (kept && each->op == OP_LOAD && each->object) need_object(slice, each->object);
}

static bool is_fork(const Block *block) { return block->next[0] != block->next[1]; }

static bool mark_all(Slice *slice) {
  const PtxKernel *kernel = slice->kernel;
  for (uint32_t index = 0; index < kernel->blocks.count; index++) {
    Block *block = &kernel->blocks.at[index];
    if (!is_fork(block)) block->condition = NO_OPERAND;
    mark(slice, block->condition, IS_USED | IS_NEEDED);
  }
  for (size_t steps = 0; steps < MOST_ANALYSIS_STEPS; steps += kernel->code.count) {
    slice->changed = false;
    for (uint32_t at = kernel->code.count; at--;) mark_sources(slice, &kernel->code.at[at]);
    if (!slice->changed) return true;
  }
  return false;
}

static bool polls(const Slice *slice) {
  const PtxKernel *kernel = slice->kernel;
  for (uint32_t index = 0, loops_end = 0; index < kernel->blocks.count; index++) {
    const Block *block = &kernel->blocks.at[index];
    if (block->latch > loops_end) loops_end = block->latch;
    for (uint32_t at = block->first; index < loops_end && at < block->end; at++)
      if (kernel->code.at[at].is_racy && is_kept(slice, &kernel->code.at[at])) return true;
  }
  return false;
}

static void compact(Slice *slice) {
  PtxKernel *kernel = slice->kernel;
  uint32_t size = 0;
  for (Block *block = kernel->blocks.at; block < kernel->blocks.at + kernel->blocks.count;
       block++) {
    uint32_t at = block->first;
    for (block->first = size; at < block->end; at++) {
      Instruction each = kernel->code.at[at];
      if (!is_kept(slice, &each)) continue;
      if (each.op == OP_ACCESS && !may_be_dropped(slice, &kernel->code.at[at])) each.results = 0;
      for (size_t index = 0; index < SOURCE_COUNT; index++)
        if (ignores_source(slice, &each, index)) each.sources[index] = NO_OPERAND;
      if (each.op == OP_STORE && each.write && kernel->writes.at[each.write - 1].earliest > size)
        kernel->writes.at[each.write - 1].earliest = size;
      RegisterNotes *target = &slice->registers[each.target];
      target->writes = target->writes ? 2 : 1;
      target->block = block;
      target->at = size;
      kernel->code.at[size++] = each;
    }
    block->end = size;
  }
  kernel->code.count = size;
}

static void note_read(Slice *slice, Operand operand, const Block *block, uint32_t at) {
  if (operand_kind(operand) == OPERAND_SPECIAL)
    slice->kernel->specials_read |= 1u << operand_index(operand);
  if (!is_register(operand)) return;
  RegisterNotes *notes = &slice->registers[operand];
  if (notes->writes == 1 &&
      !(notes->block == block ? notes->at < at : block_dominates(notes->block, block)))
    notes->writes = 2;
}

static void renumber(Slice *slice, Operand *operand) {
  if (!is_register(*operand)) return;
  RegisterNotes *notes = &slice->registers[*operand];
  if (!notes->number) notes->number = slice->kernel->register_count++;
  *operand = notes->number;
}

static void renumber_all(Slice *slice) {
  PtxKernel *kernel = slice->kernel;
  kernel->register_count = 1;
  for (Block *block = kernel->blocks.at; block < kernel->blocks.at + kernel->blocks.count;
       block++) {
    for (uint32_t at = block->first; at < block->end; at++)
      for (size_t index = 0; index < SOURCE_COUNT; index++) {
        note_read(slice, kernel->code.at[at].sources[index], block, at);
        renumber(slice, &kernel->code.at[at].sources[index]);
      }
    note_read(slice, block->condition, block, block->end);
    renumber(slice, &block->condition);
  }
  for (Instruction *each = kernel->code.at; each < kernel->code.at + kernel->code.count; each++) {
    each->is_fresh = slice->registers[each->target].writes == 1;
    renumber(slice, &each->target);
  }
}

static const char *apply(Slice *slice) {
  PtxKernel *kernel = slice->kernel;
  if (!mark_all(slice)) return TOO_LARGE;
  kernel->summary.polls = polls(slice);
  compact(slice);
  renumber_all(slice);
  Instruction *shrunk = realloc(kernel->code.at, (kernel->code.count + 1) * sizeof *shrunk);
  if (shrunk) kernel->code.at = shrunk;
  return kernel->register_count > MOST_REGISTERS ? TOO_LARGE : NULL;
}

const char *slice_kernel(PtxKernel *kernel) {
  Slice slice = {.kernel = kernel,
                 .registers = calloc(kernel->register_count, sizeof(RegisterNotes)),
                 .objects = calloc(kernel->symbols.count, sizeof(bool))};
  const char *why = slice.registers && slice.objects ? apply(&slice) : OUT_OF_MEMORY;
  free(slice.registers);
  free(slice.objects);
  return why;
}
