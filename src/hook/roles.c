#include "hook/roles.h"

#include <fnmatch.h>

#define ROLE(pattern, role) extern const Role role_##role;
#include "hook/roles.def"
#undef ROLE

const Role role_other = {0};

static const Role *match(const char *name) {
#define ROLE(pattern, role)                                                                        \
  if (!fnmatch(pattern, name, 0)) return &role_##role;
#include "hook/roles.def"
#undef ROLE
  return &role_other;
}

// A first version whose arguments we do not read may still change a graph.
static const Role *choose(const Entry *entry) {
  const Role *role = match(entry->name);
  if (!entry->has_old_types) return role;
  return role == &role_graph_set_kernel ? &role_graph_set_opaque : &role_other;
}

const Role *role_of(size_t index) {
  const Role *role = entry_states[index].role;
  if (!role) entry_states[index].role = role = choose(&entries[index]);
  return role;
}
