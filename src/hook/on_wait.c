// Waits, and the other calls that bear on the order of work.
#include "base/options.h"
#include "guard/patrol.h"
#include "hook/call.h"
#include "track/knowledge.h"

static void before_wait(Call *call) {
  bool names_context =
      !call->stream && call->entry->parameter_count && ARGUMENT(call, 0, CUcontext);
  Context *current = context_current(),
          *context = names_context ? context_find(ARGUMENT(call, 0, CUcontext)) : current;
  if (options.guard && !call->cause && context == current)
    patrol_before_wait(context, call->stream, &call->site);
  progress_before_wait(&call->wait, context, call->stream, call->thread);
}

static void after_wait(Call *call) { progress_after_wait(&call->wait); }

const Role role_wait = {FAMILY_WAIT, .before = before_wait, .succeeded = after_wait};

static void doubt_host_memory(Call *call) { (void)call, knowledge_doubt_host_memory(); }
static void doubt_everything(Call *call) { (void)call, knowledge_doubt_everything(); }
static void doubt_order(Call *call) { (void)call, knowledge_doubt_order(); }

const Role role_host_function = {.before = doubt_host_memory};
const Role role_unknown_writer = {.succeeded = doubt_everything};
const Role role_gate = {.before = doubt_order};
