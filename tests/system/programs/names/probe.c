#include "probe.h"

#include "base/numbers.h"
#include "names/names.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FRAMES = 64, MOST_OFFSETS = 16, MOST_STACKS_A_LINE = 12 };

typedef struct Stack {
  uintptr_t returns[MOST_FRAMES];
  size_t count;
} Stack;

static __thread int watched_line;
static uint64_t seen[MOST_STACKS_A_LINE];
static size_t seen_count;
static int fault_line, watched_query_count;
static char **watched_queries;

static Stack this_stack(void) {
  Stack stack;
  stack.count = (size_t)backtrace((void **)stack.returns, MOST_FRAMES);
  return stack;
}

static void print_field(const char *key, const char *value) {
  printf("\"%s\":%s", key, value ? "\"" : "null");
  for (const char *at = value; at && *at; at++)
    printf((unsigned char)*at < ' ' || *at == '"' || *at == '\\' ? "\\u%04x" : "%c", *at);
  printf(value ? "\"," : ",");
}

static void print_place(const Place *place) {
  printf("{");
  print_field("file", place->file);
  print_field("function", place->function);
  print_field("module", place->module);
  print_field("build_id", place->build_id);
  printf("\"line\":%u,\"offset\":%" PRIu64 "}", place->line, place->offset);
}

static void print_site(Names *names, int line, Site *site) {
  flockfile(stdout);
  printf("{\"watched\":%d,", line);
  print_field("call", site->call);
  print_field("advice", names_advice(names));
  printf("\"location\":");
  print_place(&site->location);
  printf(",\"frames\":[");
  for (size_t i = 0; i < site->frame_count; i++) {
    if (i) printf(",");
    print_place(&site->frames[i]);
  }
  printf("]}\n");
  funlockfile(stdout);
}

// With PROBE_DEBUG_FILE, the live answer is looked up again as a logged stack would be.
static void report_site(int line, const uintptr_t *returns, size_t count) {
  Names *names = names_open();
  Site site, later;
  names_site(names, returns, count, &site);
  const char *debug_file = getenv("PROBE_DEBUG_FILE");
  if (!debug_file) {
    print_site(names, line, &site);
  } else if (names_site_offline(names, debug_file, site.frames, site.frame_count, &later)) {
    print_site(names, line, &later);
    site_free(&later);
  }
  site_free(&site);
  names_close(names);
  fflush(stdout);
}

static void report_member(Names *names, const char *text, const Stack *stack) {
  char *words = strdup(text), *rest;
  const char *root = strtok_r(words, " ", &rest), *parameter = strtok_r(NULL, " ", &rest);
  int64_t offsets[MOST_OFFSETS];
  MemberQuery query = {.offsets = offsets, .returns = stack->returns, .return_count = stack->count};
  *(*parameter == '-' ? &query.variable : &query.kernel) = root;
  query.parameter = (unsigned)atoi(parameter);
  for (const char *word; (word = strtok_r(NULL, " ", &rest));)
    offsets[query.offset_count++] = atoll(word);
  Member member;
  bool found = names_member(names, &query, &member);
  printf("{");
  print_field("query", text);
  print_field("path", found ? text_string(&member.path) : NULL);
  print_field("name", text_string(&member.name));
  print_field("type", text_string(&member.type));
  print_field("parameter", text_string(&member.parameter_name));
  print_field("advice", names_advice(names));
  printf("\"kind\":%d,\"in_lambda\":%d,\"element_size\":%" PRIu64 "}\n", member.kind,
         member.in_lambda, member.element_size);
  member_free(&member);
  free(words);
}

void probe_members(int count, char **queries) {
  Stack stack = this_stack();
  Names *names = names_open();
  for (int i = 0; i < count; i++) report_member(names, queries[i], &stack);
  names_close(names);
}

void probe_members_when_watched(int count, char **queries) {
  watched_query_count = count;
  watched_queries = queries;
}

void probe_symbol(const char *label, const void *address) {
  Names *names = names_open();
  Text name = {0};
  uint64_t offset = 0;
  bool found = names_symbol(names, (uintptr_t)address, &name, &offset);
  printf("{");
  print_field("label", label);
  print_field("symbol", found ? name.bytes : NULL);
  printf("\"offset\":%" PRIu64 ",\"shadow\":%d}\n", offset,
         names_is_device_shadow(names, (uintptr_t)address));
  text_free(&name);
  names_close(names);
}

void probe_site(int line) {
  Stack stack = this_stack();
  report_site(line, stack.returns, stack.count);
}

static void on_fault(int signal_number) {
  (void)signal_number;
  Stack stack = this_stack();
  size_t first = 0;
  while (stack.returns[first] != (uintptr_t)__builtin_return_address(0)) first++;
  stack.returns[++first]++; // past the signal's trampoline is the faulting instruction itself
  report_site(fault_line, stack.returns + first, stack.count - first);
  _exit(0);
}

void probe_catch_fault(int line) {
  this_stack(); // loads the unwinder
  fault_line = line;
  signal(SIGSEGV, on_fault);
}

void probe_watch(int line) {
  if (line) this_stack();
  watched_line = line;
  seen_count = 0;
}

#ifndef WITHOUT_WATCHING // a sanitizer's start-up cannot bear these hooks
// The outer frames decide the answer, so stacks that differ only deep inside count as one.
static bool is_new(const Stack *stack) {
  uint64_t hash = 0;
  for (size_t i = stack->count > 9 ? stack->count - 9 : 0; i < stack->count; i++)
    hash = hash_mix(hash, stack->returns[i]);
  for (size_t i = 0; i < seen_count; i++)
    if (seen[i] == hash) return false;
  if (seen_count == COUNT_OF(seen)) return false;
  seen[seen_count++] = hash;
  return true;
}

static void reached(void) {
  int line = watched_line;
  if (!line) return;
  watched_line = 0;
  Stack stack = this_stack();
  if (watched_query_count)
    probe_members(watched_query_count, watched_queries);
  else if (is_new(&stack))
    report_site(line, stack.returns, stack.count);
  watched_line = line;
}

void *pthread_getspecific(pthread_key_t key) {
  static void *(*next)(pthread_key_t);
  if (!next) next = dlsym(RTLD_NEXT, "pthread_getspecific");
  reached();
  return next(key);
}

int pthread_once(pthread_once_t *once, void (*function)(void)) {
  static int (*next)(pthread_once_t *, void (*)(void));
  if (!next) next = dlsym(RTLD_NEXT, "pthread_once");
  reached();
  return next(once, function);
}
#endif
