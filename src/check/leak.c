#include "check/leak.h"

#include "base/options.h"
#include "check/bad_free.h"
#include "check/caller.h"
#include "check/holdings.h"

enum { MOST_NAMED_SITES = 256 };

static bool same_line(const Place *a, const Place *b) {
  return a->line && a->line == b->line && a->file && b->file && !strcmp(a->file, b->file);
}

static void report_leak(const Holding *holding) {
  Draft draft = {.site = holding->site};
  if (draft_begin(&draft, CHECK_LEAK)) {
    SAY(&draft, "%lu bytes of %s in %lu allocation%s never freed.", holding->bytes,
        memory_kind_name(holding->kind), holding->count, holding->count == 1 ? " were" : "s were");
    DETAIL(&draft, "allocated", "by %s", draft_call_where(&draft, &holding->site, "allocated"));
    DETAIL(&draft, "fix", "%s", how_to_release(holding->kind));
  }
  draft_end(&draft);
}

void check_leaks(void) {
  if (!options.checks[CHECK_LEAK].on) return;
  Holdings holdings = holdings_by_site(true);
  Names *names = names_open();
  static Place places[MOST_NAMED_SITES];
  size_t kept = 0;
  // Stacks that meet in one line are one site.
  for (size_t i = 0; i < holdings.count && kept < MOST_NAMED_SITES; i++) {
    Holding holding = holdings.list[i];
    if (caller_of(holding.site.stack) == CALLER_VENDOR) continue;
    Site site = {0};
    size_t count, at = 0;
    const uintptr_t *frames = stack_frames(holding.site.stack, &count);
    names_site(names, frames, count, &site);
    while (at < kept && !same_line(&places[at], &site.location)) at++;
    if (at == kept) {
      places[kept] = place_copy(&site.location);
      holdings.list[kept++] = holding;
    } else {
      holdings.list[at].bytes += holding.bytes;
      holdings.list[at].count += holding.count;
    }
    site_free(&site);
  }
  names_close(names);
  for (size_t i = 0; i < kept; i++) {
    report_leak(&holdings.list[i]);
    place_free(&places[i]);
  }
  if (kept == MOST_NAMED_SITES)
    report_notice("only the %d largest leaks are listed.", MOST_NAMED_SITES);
  holdings_free(&holdings);
}
