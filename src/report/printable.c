#include "report/printable.h"

static bool is_control(uint32_t code) {
  bool separator_or_direction =
      (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || separator_or_direction;
}

Character character_at(const char *string) {
  static const uint32_t least_for_length[] = {0, 0, 0x80, 0x800, 0x10000};
  const unsigned char *bytes = (const unsigned char *)string;
  if (bytes[0] < 0x80) return (Character){bytes[0], 1, true, is_control(bytes[0])};

  const Character invalid = {.code = bytes[0], .length = 1};
  if (bytes[0] < 0xc0 || bytes[0] >= 0xf8) return invalid;
  size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
  uint32_t code = bytes[0] & (0x7fu >> length);
  for (size_t i = 1; i < length; i++) {
    if ((bytes[i] & 0xc0) != 0x80) return invalid;
    code = code << 6 | (bytes[i] & 0x3fu);
  }
  bool surrogate = code >= 0xd800 && code < 0xe000;
  if (code < least_for_length[length] || code > 0x10ffff || surrogate) return invalid;
  return (Character){code, length, true, is_control(code)};
}

void add_printable(Text *text, const char *string) {
  while (*string) {
    Character character = character_at(string);
    if (character.valid && !character.control)
      text_add_bytes(text, string, character.length);
    else
      text_add(text, character.length == 1 ? "\\x%02x" : "\\u%04x", character.code);
    string += character.length;
  }
}
