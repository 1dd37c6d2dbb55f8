#include "symbolize/launch_stub.h"

#include "names/cxx_name.h"
#include "names/mangled.h"
#include "names/pattern.h"
#include "symbolize/demangle.h"

typedef enum Fit {
  FIT_NONE,
  FIT_UP_TO_LAMBDA, // the names agree until an extended lambda, which the stub spells otherwise
  FIT_CLOSE,        // and a parameter is that very lambda; or an extern "C" kernel has that name
  FIT_EXACT,
} Fit;

typedef struct StubSearch {
  const char *kernel;
  Text demangled;
  Dwarf_Die best;
  Fit fit;
  bool tied;
} StubSearch;

// The stub of an extern "C" kernel is mangled all the same.
static bool is_stub_of_c_kernel(const char *mangled, const char *kernel) {
  if (!strstr(mangled, kernel)) return false;
  Text name = {0};
  add_demangled(&name, mangled);
  bool is_template = matches(name.bytes, "void *");
  text_clear(&name);
  add_bare_demangled(&name, mangled);
  bool same = !is_template && strcmp(cxx_last_part(text_string(&name)), kernel) == 0;
  text_free(&name);
  return same;
}

// A lambda parameter's type is a typedef whose name is the lambda's mangled name.
static bool takes_lambda_of(Dwarf_Die *stub, const char *demangled_kernel) {
  bool takes = false;
  FOR_EACH_CHILD(parameter, stub) {
    Dwarf_Die type = parameter;
    if (dwarf_tag(&parameter) != DW_TAG_formal_parameter) continue;
    while (die_refer(&type, DW_AT_type, &type) && !*die_name(&type)) continue;
    if (!starts_with(die_name(&type), "_ZZ")) continue;
    Text lambda = {0};
    add_demangled(&lambda, die_name(&type));
    takes = strstr(demangled_kernel, text_string(&lambda));
    text_free(&lambda);
    if (!takes) break;
  }
  return takes;
}

static Fit fit_of(Dwarf_Die *die, const StubSearch *search) {
  if (dwarf_tag(die) != DW_TAG_subprogram || !starts_with(die_name(die), STUB_PREFIX))
    return FIT_NONE;
  const char *mangled = die_name(die) + strlen(STUB_PREFIX), *kernel = search->kernel;
  if (strcmp(mangled, kernel) == 0) return FIT_EXACT;
  if (!starts_with(kernel, "_Z"))
    return is_stub_of_c_kernel(mangled, kernel) ? FIT_CLOSE : FIT_NONE;
  size_t common = 0;
  while (mangled[common] == kernel[common]) common++;
  if (!common || !starts_with(mangled + common - 1, "Unv")) return FIT_NONE;
  return takes_lambda_of(die, text_string(&search->demangled)) ? FIT_CLOSE : FIT_UP_TO_LAMBDA;
}

static bool consider(Dwarf_Die *die, void *context) {
  StubSearch *search = context;
  Fit fit = fit_of(die, search);
  if (fit > search->fit) {
    search->best = *die;
    search->fit = fit;
    search->tied = false;
  } else if (fit && fit == search->fit) {
    search->tied |= strcmp(die_name(die), die_name(&search->best)) != 0;
  }
  return search->fit == FIT_EXACT;
}

// The stack also tells apart static kernels of one name in several files.
static bool find_on_stack(Dwarf *dwarf, const uint64_t *frames, size_t count, StubSearch *search) {
  CallChain chain;
  for (size_t i = 0; i < count; i++) {
    dies_calls_at(dwarf, frames[i], &chain);
    for (size_t call = 0; call < chain.count; call++) {
      Dwarf_Die function = chain.calls[call];
      die_refer(&function, DW_AT_abstract_origin, &function);
      consider(&function, search);
      if (search->fit) return true;
    }
  }
  return false;
}

bool launch_stub_find(Dwarf *dwarf, const char *kernel, const uint64_t *frames, size_t frame_count,
                      Dwarf_Die *stub) {
  StubSearch search = {.kernel = mangled_without_module_prefix(kernel)};
  add_demangled(&search.demangled, kernel);
  if (!find_on_stack(dwarf, frames, frame_count, &search) &&
      !dies_search_near(dwarf, frames, frame_count, consider, &search))
    dies_search_units(dwarf, consider, &search);
  text_free(&search.demangled);
  *stub = search.best;
  return search.fit && !search.tied;
}
