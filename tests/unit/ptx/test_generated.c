// What is called certain in a generated kernel must happen when that kernel really runs.
// Usage: test_generated ORACLE host|gpu PTX...
#include "base/numbers.h"
#include "base/text.h"
#include "compiled.h"
#include "oracle.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

static Text recorded;

typedef struct Tally {
  size_t exact, inexact;
} Tally;

static uint64_t uploaded(const void *bytes, size_t size) {
  Buffer *buffer = mock_buffer(size);
  memcpy(buffer->bytes, bytes, size);
  return buffer->address;
}

static void compare(const char *name, Outcome outcome, uint64_t base, const char *marks,
                    Tally *tally) {
  if (is_accused(outcome)) fail_msg("%s is accused", name);
  for (const Seen *seen = outcome.seen; seen < outcome.seen + outcome.count; seen++) {
    const Access *access = &seen->access;
    if (access->base != base || !(access->certain || access->on_every_arm)) continue;
    size_t thread = access->block[0] * BLOCK_SIZE + access->thread[0];
    bool happened =
        access->exact ? (access->address - base) / MARKS == thread && marks[access->address - base]
                      : memchr(marks + thread * MARKS, 1, MARKS) != NULL;
    if (!happened)
      fail_msg("thread %zu of %s does not make the access at line %u", thread, name, access->line);
    ++*(access->exact ? &tally->exact : &tally->inexact);
  }
}

TEST(certain_accesses_happen) {
  Inputs inputs;
  memcpy(&inputs, recorded.bytes, sizeof inputs);
  uint64_t marks = mock_opaque(THREADS * MARKS), hidden = mock_opaque(sizeof inputs.known);
  uint64_t known = uploaded(inputs.known, sizeof inputs.known),
           own = uploaded(inputs.own, sizeof inputs.own);
  size_t count = (recorded.length - sizeof inputs) / (THREADS * MARKS);
  Tally tally = {0};
  for (size_t number = 0; number < count; number++) {
    char name[32];
    snprintf(name, sizeof name, "kernel%zu", number);
    Outcome outcome = LAUNCH(name, line(BLOCKS), line(BLOCK_SIZE), marks, known, hidden, own,
                             inputs.narrow, inputs.wide);
    compare(name, outcome, marks, recorded.bytes + sizeof inputs + number * THREADS * MARKS,
            &tally);
  }
  print_message("%zu kernels: %zu exact and %zu inexact accesses confirmed\n", count, tally.exact,
                tally.inexact);
  assert_true(count && tally.exact > 10 * count);
}

// Returns its exit status.
static int record_oracle(const char *program, const char *where) {
  setenv("ORACLE", program, true);
  setenv("WHERE", where, true);
  FILE *output = popen("\"$ORACLE\" \"$WHERE\"", "r");
  if (!output) return 1;
  char chunk[4096];
  for (size_t size; (size = fread(chunk, 1, sizeof chunk, output));)
    text_add_bytes(&recorded, chunk, size);
  int status = pclose(output);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

int main(int count, char **words) {
  const struct CMUnitTest tests[] = {
      COMPILED_TEST(certain_accesses_happen),
  };
  int status = count > 3 ? record_oracle(words[1], words[2]) : 2;
  return status ? status : run_for_each_build(count - 2, words + 2, tests, COUNT_OF(tests));
}
