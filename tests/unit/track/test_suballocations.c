// The pool's map is held against a model that remembers every buffer.
#include "unit.h"

#include "track/memory/pool_changes.h"

enum { GRANULES = 64, MOST_BUFFERS = 3 * MOST_POOL_CHANGES / 2 };

typedef struct Model {
  uint64_t base, random;
  Suballocation buffers[MOST_BUFFERS];
  size_t count;
  Suballocation *last_at[GRANULES];
} Model;

static Model model;

static uint64_t below(uint64_t limit) {
  model.random = model.random * 6364136223846793005u + 1442695040888963407u;
  return (model.random >> 33) % limit;
}

static bool is_taken(size_t granule) {
  return model.last_at[granule] && !model.last_at[granule]->died;
}

static void make(size_t first) {
  size_t length = 0, wanted = 1 + below(4);
  while (length < wanted && first + length < GRANULES && !is_taken(first + length)) length++;
  Suballocation *buffer = &model.buffers[model.count++];
  *buffer = (Suballocation){.start = model.base + first * TENSOR_ROUNDING,
                            .size = length * TENSOR_ROUNDING,
                            .made = (StackId)model.count,
                            .kind = SUBALLOCATION_TENSOR,
                            .is_rounded = below(2)};
  suballocation_add(*buffer);
  buffer->born = generation_now();
  for (size_t i = 0; i < length; i++) model.last_at[first + i] = buffer;
  if (buffer->is_rounded) return;
  buffer->padding = below(TENSOR_ROUNDING);
  buffer->size -= buffer->padding;
  suballocation_trim(buffer->start, buffer->size);
}

static void drop(Suballocation *buffer) {
  buffer->freed = buffer->made + MOST_BUFFERS;
  suballocations_free(buffer->start, 1, buffer->freed);
  buffer->died = generation_now();
}

static void expect_found(const Suballocation *buffer, uint64_t address, uint64_t generation) {
  Suballocation found;
  assert_true(suballocation_find(&(Allocation){0}, address, generation, &found));
  assert_int_equal(found.start, buffer->start);
  assert_int_equal(found.size, buffer->size);
  assert_int_equal(found.padding, buffer->padding);
  assert_int_equal(found.is_rounded, buffer->is_rounded);
  assert_int_equal(found.born, buffer->born);
  assert_int_equal(found.died, buffer->died);
  assert_int_equal(found.made, buffer->made);
  assert_int_equal(found.freed, buffer->freed);
}

static void expect_latest(size_t granule) {
  if (model.last_at[granule])
    expect_found(model.last_at[granule], model.base + granule * TENSOR_ROUNDING, GENERATION_LATEST);
}

// A question empties the list of changes, so rare ones let it fill.
static void run_pool(uint64_t changes_a_question) {
  model =
      (Model){.base = 0x7e0000000000 + (changes_a_question << 20), .random = changes_a_question};
  while (model.count < MOST_BUFFERS) {
    size_t granule = below(GRANULES);
    if (is_taken(granule))
      drop(model.last_at[granule]);
    else
      make(granule);
    if (!below(changes_a_question)) expect_latest(below(GRANULES));
  }
  for (size_t granule = 0; granule < GRANULES; granule++) expect_latest(granule);
  for (const Suballocation *each = model.buffers; each < model.buffers + model.count; each++)
    expect_found(each, each->start + below(each->size), each->born);
}

static void every_buffer_is_known_as_it_was_in_its_time(void **state) {
  (void)state;
  for (uint64_t changes_a_question = 1; changes_a_question < 1 << 20; changes_a_question *= 8)
    run_pool(changes_a_question);
}

static void a_forgotten_buffer_is_not_taken_for_an_earlier_one(void **state) {
  (void)state;
  enum { BUFFERS = 9000 };
  static uint64_t births[BUFFERS];
  Suballocation buffer = {
      .start = 0x7c0000000000, .size = 1, .made = 1, .kind = SUBALLOCATION_TENSOR};
  for (size_t i = 0; i < BUFFERS; i++) {
    suballocation_add(buffer);
    births[i] = generation_now();
    suballocations_free(buffer.start, 1, 2);
  }
  size_t forgotten = 0;
  for (size_t i = 0; i < BUFFERS; i++) {
    Suballocation found;
    if (suballocation_find(&(Allocation){0}, buffer.start, births[i], &found))
      assert_int_equal(found.born, births[i]);
    else
      assert_int_equal(i, forgotten++);
  }
  assert_int_not_equal(forgotten, 0);
}

static void a_padding_of_any_length_is_kept(void **state) {
  (void)state;
  Suballocation buffer = {.start = 0x7d0000000000,
                          .size = 10 + MOST_PADDING + 1,
                          .made = 1,
                          .kind = SUBALLOCATION_TENSOR};
  suballocation_add(buffer);
  buffer.born = generation_now();
  suballocation_trim(buffer.start, 10);
  buffer.padding = buffer.size - 10;
  buffer.size = 10;
  expect_found(&buffer, buffer.start, GENERATION_LATEST);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_buffer_is_known_as_it_was_in_its_time),
      cmocka_unit_test(a_forgotten_buffer_is_not_taken_for_an_earlier_one),
      cmocka_unit_test(a_padding_of_any_length_is_kept)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
