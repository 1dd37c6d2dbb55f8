#include "base/checks.h"

const CheckInfo check_info[CHECK_COUNT] = {
#define CHECK(symbol, id, severity, on, meaning) {id, SEVERITY_##severity, on, meaning},
#include "base/checks.def"
#undef CHECK
};
