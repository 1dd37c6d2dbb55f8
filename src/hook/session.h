// The life of cuwhy in a process. Until the program touches CUDA, it does nothing.
#pragma once

#include <stdbool.h>

// In the child of a process that had started CUDA, where only failures are watched.
extern bool session_is_forked;

// At the first driver call.
void session_open(void);
// Once the driver is initialised.
void session_start(void);
void session_summarize(void);
