#include "report/json_writer.h"

#include "report/printable.h"

#include <inttypes.h>
#include <string.h>

void put_key(Text *json, const char *key) {
  if (json->length && !strchr("{[", json->bytes[json->length - 1])) text_add(json, ",");
  if (key) text_add(json, "\"%s\":", key);
}

void put_open(Text *json, const char *key, char bracket) {
  put_key(json, key);
  text_add_bytes(json, &bracket, 1);
}

void put_close(Text *json, char bracket) { text_add_bytes(json, &bracket, 1); }

void put_string(Text *json, const char *key, const char *string) {
  if (!string || (key && !*string)) return;
  put_key(json, key);
  text_add(json, "\"");
  while (*string) {
    Character character = character_at(string);
    if (!character.valid)
      text_add(json, "\\\\x%02x", character.code);
    else if (character.control)
      text_add(json, "\\u%04x", character.code);
    else if (*string == '"' || *string == '\\')
      text_add(json, "\\%c", *string);
    else
      text_add_bytes(json, string, character.length);
    string += character.length;
  }
  text_add(json, "\"");
}

void put_number(Text *json, const char *key, uint64_t number) {
  put_key(json, key);
  text_add(json, "%" PRIu64, number);
}

void put_bool(Text *json, const char *key, bool value) {
  put_key(json, key);
  text_add(json, value ? "true" : "false");
}
