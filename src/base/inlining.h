// Inside a framework a call starts with cold caches, and costs by the lines and pages of code that
// it crosses. So the code that every call runs is made one straight piece.
#pragma once

enum { CACHE_LINE_BYTES = 64 };

// All that the function calls is inlined into it, and it lies next to the others of its kind.
#define HOT_PATH __attribute__((hot, flatten))
// Keeps what a HOT_PATH seldom needs out of it.
#define OUT_OF_LINE __attribute__((noinline))
// The same for what is rare in any program. The code that calls it is moved out of the way too.
#define SELDOM __attribute__((noinline, cold))
// For a branch that a routine call always takes one way.
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
