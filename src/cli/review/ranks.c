#include "cli/review/ranks.h"

#include <inttypes.h>
#include <stdbool.h>

enum { MOST_RUNS_SHOWN = 16 };

static void close_run(RankList *list) {
  if (++list->runs > MOST_RUNS_SHOWN) {
    list->left_out += (uint64_t)(list->last - list->first) + 1;
    return;
  }
  text_add(&list->text, "%s%d", list->runs > 1 ? ", " : "", list->first);
  if (list->last > list->first) text_add(&list->text, "-%d", list->last);
}

void ranks_add(RankList *list, int first, int last) {
  if (last < first || (list->count && last <= list->last)) return;
  bool continues_run = list->count && first - 1 == list->last;
  if (list->count && !continues_run) close_run(list);
  if (!continues_run) list->first = first;
  list->last = last;
  list->count += (uint64_t)(last - first) + 1;
}

void ranks_finish(RankList *list, Text *text) {
  if (!list->count) return;
  close_run(list);
  text_add(text, "%s %s", list->count == 1 ? "rank" : "ranks", text_string(&list->text));
  if (list->left_out) text_add(text, " and %" PRIu64 " more", list->left_out);
  text_free(&list->text);
  *list = (RankList){0};
}
