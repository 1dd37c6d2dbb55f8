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

static bool is_plain_query(const Entry *entry) {
  const ParameterInfo *parameters = &driver_parameters[entry->first_parameter];
  for (size_t i = 0; i < entry->parameter_count; i++)
    if (parameters[i].handle || parameters[i].type == TYPE_DEVICE_POINTER) return false;
  return name_is_query(entry->name);
}

const Role *role_of(size_t index) {
  const Role *role = entry_states[index].role;
  if (role) return role;
  entry_states[index].role = role = choose(&entries[index]);
  entry_states[index].is_quiet = role == &role_other && is_plain_query(&entries[index]);
  return role;
}
