#pragma once

#include "names/wire.h"
#include "symbolize/module.h"

// Adds the answer to REQUEST_FRAMES: always at least one frame, though it may have no name.
void lines_add_frames(Module *module, uint64_t address, Message *answer);
