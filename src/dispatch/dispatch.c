#include "dispatch/dispatch.h"

#include "base/inlining.h"
#include "base/numbers.h"

// In each phase, a listener may rely on what those before it have done.
static const Listener *const listeners[] = {
    &postmortem_listener, // holds a thread before it reports anything else
    &order_listener,      // what a copy has waited for decides what is known of its source
    &check_listener,      // sees memory as it was before the operation
    &node_marks_listener, // takes its marks out before the graph is read
    &graph_listener,      &contents_listener,
    &race_listener,  // needs the arguments, and the record of what is being freed
    &free_listener,  // takes the record that the zones need
    &marks_listener, // numbers the launch in its stream
    &zones_listener,
    &deep_listener, // works on the buffer between the zones
    &sync_listener, // waits for all that the others have queued
};

enum { LISTENER_COUNT = COUNT_OF(listeners) };

// Each list ends in NULL. A launch reads one cache line here, and not one of each listener.
static ListenerStep *active_steps[OPERATION_KIND_COUNT][PHASE_COUNT][LISTENER_COUNT + 1];
static void (*active_polls[LISTENER_COUNT + 1])(void);

static bool allows_routine;

static bool is_on(const Listener *listener) { return !listener->option || *listener->option; }

static void list_steps(OperationKind kind, OperationPhase phase) {
  ListenerStep **next = active_steps[kind][phase];
  for (size_t i = 0; i < LISTENER_COUNT; i++) {
    ListenerStep *step = listeners[i]->steps[kind][phase];
    if (step && is_on(listeners[i])) *next++ = step;
  }
}

static bool needs_every_launch(const Listener *listener) {
  ListenerStep *const *steps = listener->steps[OPERATION_KERNEL];
  return is_on(listener) && !listener->has_routine &&
         (steps[PHASE_BEFORE] || steps[PHASE_SUCCEEDED]);
}

bool dispatch_allows_routine(void) { return allows_routine; }

bool dispatch_notes_unseen_waits(void) { return is_on(&race_listener); }

void dispatch_open(void) {
  allows_routine = true;
  for (size_t i = 0; i < LISTENER_COUNT; i++)
    if (needs_every_launch(listeners[i])) allows_routine = false;
  for (OperationKind kind = 0; kind < OPERATION_KIND_COUNT; kind++)
    for (OperationPhase phase = 0; phase < PHASE_COUNT; phase++) list_steps(kind, phase);
  size_t count = 0;
  for (size_t i = 0; i < LISTENER_COUNT; i++)
    if (listeners[i]->poll && is_on(listeners[i])) active_polls[count++] = listeners[i]->poll;
}

// What listeners queue around a launch belongs in its context, which need not be the current one.
static bool needs_its_context(const Operation *operation, OperationPhase phase) {
  bool is_launch = operation->kind == OPERATION_KERNEL || operation->kind == OPERATION_GRAPH;
  return is_launch && (phase == PHASE_BEFORE || phase == PHASE_SUCCEEDED);
}

OUT_OF_LINE void dispatch(Operation *operation, OperationPhase phase) {
  bool pushed = needs_its_context(operation, phase) && context_push(operation->context);
  for (ListenerStep **step = active_steps[operation->kind][phase]; *step; step++)
    (*step)(operation);
  if (pushed) context_pop();
}

static void dispatch_node_phase(Operation *node, OperationPhase phase) {
  for (size_t i = 0; i < LISTENER_COUNT; i++) {
    ListenerStep *step = listeners[i]->steps[node->kind][phase];
    if (step && listeners[i]->takes_nodes && is_on(listeners[i])) step(node);
  }
}

void dispatch_node(Operation *node) {
  dispatch_node_phase(node, PHASE_BEFORE);
  dispatch_node_phase(node, PHASE_SUCCEEDED);
}

bool dispatch_release_memory(uint64_t address) {
  bool has_released = false;
  for (size_t i = 0; i < LISTENER_COUNT; i++)
    if (listeners[i]->release_memory && is_on(listeners[i]))
      has_released |= listeners[i]->release_memory(address);
  return has_released;
}

void dispatch_poll(void) {
  for (size_t i = 0; active_polls[i]; i++) active_polls[i]();
}
