// Puts arbitrary bytes through the reader, or through the parser and a rehearsal.
#pragma once

#include <stddef.h>
#include <stdint.h>

void exercise_image(const uint8_t *bytes, size_t size);
// Rehearses every kernel of the text. Returns how many could be parsed.
size_t exercise_ptx(const uint8_t *bytes, size_t size);
