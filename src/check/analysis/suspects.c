#include "check/analysis/suspects.h"

#include "base/numbers.h"
#include "check/analysis/rehearsed.h"
#include "check/analysis/stored_pointer.h"
#include "check/wording/pointer_name.h"
#include "track/memory/extents.h"
#include "track/order/progress.h"
#include "track/work/graphs.h"

enum { SEARCHED_WORDS = 1 << 19, MOST_VISITED = 256, STORED_A_BUFFER = 4 };
enum { RANK_REHEARSED, RANK_TYPED, RANK_STORED, RANK_UNTYPED, RANK_NULL };

typedef struct SuspectSearch {
  Draft *draft;
  const Launch *launch;
  const LaunchHistory *history;
  Suspects *suspects;
  uint64_t recorded_at; // the generation in which a graph's node got its arguments
  HostMap map;
  uint64_t visited[MOST_VISITED];
  size_t visited_count, words_left;
} SuspectSearch;

static bool is_better(const Suspect *a, const Suspect *b) {
  return a->strength != b->strength ? a->strength > b->strength : a->rank < b->rank;
}

static void add(SuspectSearch *search, Suspect suspect) {
  Suspects *suspects = search->suspects;
  const Address *base = &suspect.bad_access.base;
  if (base->class == ADDRESS_HOST && base->host != HOST_CODE &&
      search->launch->context->pageable_access)
    return;
  for (size_t i = 0; i < suspects->count; i++)
    if (same_member(&suspects->list[i].bad_access.origin, &suspect.bad_access.origin)) return;
  size_t at = suspects->count < MOST_SUSPECTS ? suspects->count++ : MOST_SUSPECTS;
  for (; at && is_better(&suspect, &suspects->list[at - 1]); at--)
    if (at < MOST_SUSPECTS) suspects->list[at] = suspects->list[at - 1];
  if (at < MOST_SUSPECTS) suspects->list[at] = suspect;
}

// A replay gives a node the arguments that it had in the replays before.
static const unsigned char *same_kernels_arguments(const SuspectSearch *search,
                                                   const Launch *earlier) {
  const Launch *launch = search->launch;
  if (launch->node_number && earlier->graph == launch->graph)
    return earlier->generation > search->recorded_at ? launch->shape.arguments : NULL;
  return earlier->kernel == launch->kernel ? earlier->shape.arguments : NULL;
}

// Whether this kernel has completed with `word`, or one as bad, at this offset of its arguments.
static bool survived(SuspectSearch *search, size_t offset, const Address *value, bool exactly) {
  const Launch *launch = search->launch;
  for (size_t i = search->history->count; i--;) {
    const Launch *earlier = &search->history->launches[i];
    const unsigned char *arguments = same_kernels_arguments(search, earlier);
    if (!arguments || progress_of(earlier) != PROGRESS_COMPLETED) continue;
    uint64_t word = word_at(arguments, offset);
    if (exactly ? word == value->value && earlier->generation == launch->generation
                : address_judge(&search->map, word, earlier->generation).class == value->class)
      return true;
  }
  return false;
}

static bool first_visit(SuspectSearch *search, uint64_t start) {
  for (size_t i = 0; i < search->visited_count; i++)
    if (search->visited[i] == start) return false;
  if (search->visited_count == MOST_VISITED) return false;
  search->visited[search->visited_count++] = start;
  return true;
}

static void add_stored(SuspectSearch *search, Origin origin, const Address *value,
                       bool survived_before) {
  Hop *hop = &origin.hops[origin.hop_count - 1];
  hop->stride = guess_stride(&search->map, hop->address, value, search->launch->generation);
  PointerName name = name_pointer(search->draft, search->launch, &origin);
  if (name.has_debug_info && name.kind == MEMBER_OTHER) return;
  // A rehearsal that met no use of it speaks for it, but follows too few threads to clear it.
  Strength strength = survived_before ? CLEARED
                      : search->suspects->rehearsed || !(hop->stride || name.has_debug_info)
                          ? PLAUSIBLE
                          : STRONG;
  add(search, (Suspect){{.origin = origin, .base = *value}, strength, RANK_STORED});
}

// Looks through what is known of the buffer at `pointer`, and of the buffers that it points to.
static void search_buffer(SuspectSearch *search, Origin origin, uint64_t pointer,
                          bool survived_before) {
  Allocation buffer;
  if (origin.hop_count == MOST_ORIGIN_HOPS || !allocation_find(pointer, &buffer) ||
      !first_visit(search, buffer.start))
    return;
  Hop *hop = &origin.hops[origin.hop_count++];
  uint64_t generation = search->launch->generation, at = pointer, word;
  SearchRanges ranges = extents_search_ranges();
  int found = 0;
  for (uint64_t size;
       found < STORED_A_BUFFER && allocation_holds(&buffer, at) && (size = knowledge_next_run(&at));
       at += size) {
    for (uint64_t address = round_up(at, 8); address + 8 <= at + size && found < STORED_A_BUFFER;
         address += 8) {
      if (!search->words_left) return;
      search->words_left--;
      if (!knowledge_read(address, &word, sizeof word, generation) ||
          pointer_search_scalar(&word, 0, 1, &ranges))
        continue;
      *hop = (Hop){address, (int64_t)(address - pointer), 0};
      Address value = address_judge(&search->map, word, generation);
      if (value.class == ADDRESS_LIVE) search_buffer(search, origin, word, survived_before);
      if (value.class != ADDRESS_HOST && value.class != ADDRESS_FREED) continue;
      add_stored(search, origin, &value, survived_before);
      found++;
    }
  }
}

// The padding of a struct may hold any old pointer, but hardly one that was live when its node was
// made. A tensor's record is that of the last one at the address, which may be younger than the node.
static bool has_outlived_its_memory(const SuspectSearch *search, const Address *value) {
  FreedAllocation block;
  return value->class == ADDRESS_FREED && value->record.died > search->recorded_at &&
         freed_find(value->value, search->launch->generation, &block) &&
         block.allocation.born <= search->recorded_at;
}

static void search_argument(SuspectSearch *search, unsigned index, size_t offset) {
  const Launch *launch = search->launch;
  const Parameter *parameter = &launch->kernel->facts->parameters[index];
  uint64_t word = word_at(launch->shape.arguments, offset);
  Origin origin = {
      ORIGIN_PARAMETER, index, NULL, {{0, (int64_t)(offset - parameter->offset), 0}}, 1, 0};
  if (!extents_may_be_pointer(word) && parameter->size != 8) return;
  Address value = address_judge(&search->map, word, launch->generation);
  if (value.class == ADDRESS_LIVE) {
    search->suspects->valid_pointers++;
    search_buffer(search, origin, word, survived(search, offset, &value, true));
  }
  Allocation near;
  if (!address_is_bad(&value) ||
      (value.class == ADDRESS_UNMAPPED && address_near_allocation(word, &near)))
    return;
  PointerName name = name_pointer(search->draft, launch, &origin);
  bool typed = name.kind != MEMBER_OTHER,
       odd = value.class == ADDRESS_NULL || value.class == ADDRESS_UNMAPPED;
  if (!typed && (odd || name.has_debug_info)) return;
  Suspect suspect = {{.origin = origin, .base = value}, PLAUSIBLE, RANK_UNTYPED};
  // Optional arguments are null, so a null one is named only when nothing else can be.
  if (value.class == ADDRESS_NULL)
    suspect.rank = RANK_NULL;
  else if (typed || address_holds_device_pointers(&value))
    suspect = (Suspect){suspect.bad_access, STRONG, RANK_TYPED};
  else if (has_outlived_its_memory(search, &value))
    suspect.strength = STRONG;
  if (!(launch_word_use(launch, offset) & ~USE_ESCAPES) || survived(search, offset, &value, false))
    suspect.strength = CLEARED;
  add(search, suspect);
}

static void search_variables(SuspectSearch *search) {
  const Launch *launch = search->launch;
  const Module *module = launch->kernel->module;
  for (const Variable *variable = module ? module->variables : NULL; variable;
       variable = variable->next)
    if (variable->context == launch->context->owner)
      search_buffer(search, (Origin){.root = ORIGIN_VARIABLE, .variable = variable->name},
                    variable->address, false);
}

void find_suspects(Draft *draft, const Launch *launch, const LaunchHistory *history,
                   Suspects *suspects) {
  memset(suspects, 0, sizeof *suspects);
  if (!launch->kernel || !launch->shape.arguments) return;
  SuspectSearch search = {draft,
                          launch,
                          history,
                          suspects,
                          graph_node_generation(launch),
                          .words_left = SEARCHED_WORDS};
  const Rehearsed *rehearsed = rehearse_and_judge(launch, NULL, REHEARSE_AFTER_FAULT);
  for (size_t i = 0; rehearsed && i < rehearsed->judgement->bad_pointers.count; i++) {
    Suspect suspect = {rehearsed->judgement->bad_pointers.list[i], STRONG, RANK_REHEARSED};
    suspect.bad_access.access.certain = false; // or it would have been reported before the launch
    add(&search, suspect);
  }
  if (rehearsed && rehearsed->judgement->overflows.count)
    suspects->overflow = rehearsed->judgement->overflows.list[0];
  suspects->rehearsed = rehearsed;
  const KernelFacts *facts = launch->kernel->facts;
  for (unsigned i = 0; i < facts->parameter_count; i++) {
    const Parameter *parameter = &facts->parameters[i];
    for (size_t at = round_up(parameter->offset, 8); at + 8 <= parameter->offset + parameter->size;
         at += 8)
      search_argument(&search, i, at);
  }
  search_variables(&search);
  host_map_free(&search.map);
}

// A buffer that was made after the launch may have the address by now.
static bool was_freed_at(uint64_t address, uint64_t generation) {
  Allocation live;
  FreedAllocation freed;
  if (allocation_find(address, &live) && live.born <= generation) return false;
  return freed_find(address, generation, &freed) && freed.died <= generation;
}

bool launch_names_freed_memory(const Launch *launch) {
  for (size_t at = 0; at + 8 <= launch->shape.argument_bytes; at += 8) {
    uint64_t word = word_at(launch->shape.arguments, at);
    if (extents_may_be_pointer(word) && was_freed_at(word, launch->generation)) return true;
  }
  return false;
}
