#include "report/ledger.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { SLOT_COUNT = 2 * MOST_REMEMBERED_KEYS };

typedef struct KeySlot {
  uint64_t key;
  Reported reported;
  bool used;
} KeySlot;

static KeySlot *slot_for(const Ledger *ledger, uint64_t key) {
  size_t at = hash_mix(0, key) % SLOT_COUNT;
  while (ledger->slots[at].used && ledger->slots[at].key != key) at = (at + 1) % SLOT_COUNT;
  return &ledger->slots[at];
}

bool ledger_repeat(Ledger *ledger, uint64_t key, Reported *earlier) {
  const KeySlot *slot = ledger->slots ? slot_for(ledger, key) : NULL;
  if (!slot || !slot->used) return false;
  *earlier = slot->reported;
  if (earlier->id) ledger->logged[earlier->id].repeats++;
  return true;
}

bool ledger_is_full(const Ledger *ledger) { return ledger->key_count == MOST_REMEMBERED_KEYS; }

void ledger_remember(Ledger *ledger, uint64_t key, Reported reported) {
  if (!ledger->slots) ledger->slots = calloc(SLOT_COUNT, sizeof *ledger->slots);
  if (!ledger->slots || ledger_is_full(ledger)) return;
  *slot_for(ledger, key) = (KeySlot){key, reported, true};
  ledger->key_count++;
}

static bool counted_with_its_cause(const Ledger *ledger, const Finding *finding) {
  return finding_is_consequence(finding) && finding->caused_by <= ledger->last_id &&
         ledger->logged[finding->caused_by].severity >= finding->severity;
}

unsigned ledger_enter(Ledger *ledger, const Finding *finding) {
  if (!counted_with_its_cause(ledger, finding)) {
    ledger->counts.errors += finding->severity == SEVERITY_ERROR;
    ledger->counts.warnings += finding->severity == SEVERITY_WARNING;
  }
  if (ledger->logged_of_severity[finding->severity] == MOST_LOGGED_OF_A_SEVERITY) return 0;
  ledger->logged_of_severity[finding->severity]++;
  ledger->logged[++ledger->last_id] = (LoggedFinding){
      .severity = finding->severity, .consequence = finding_is_consequence(finding)};
  return ledger->last_id;
}

void ledger_clear(Ledger *ledger) {
  free(ledger->slots);
  memset(ledger, 0, sizeof *ledger);
}
