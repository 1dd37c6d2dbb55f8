// Names and paths are any bytes. These keep them harmless text in every output.
#pragma once

#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct Character {
  uint32_t code; // the byte itself when it is not valid
  size_t length;
  bool valid;
  bool control; // would steer a terminal, break a line or reorder text
} Character;

// Decodes the UTF-8 at the start of a string that is not empty.
Character character_at(const char *string);
// Adds `string` with its control characters and invalid bytes spelled as \x1b or \u202e.
void add_printable(Text *text, const char *string);
