#include "base/text.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(Text *text, size_t more) {
  if (text->bytes && text->length + more < text->capacity) return true;
  size_t capacity = 2 * (text->length + more) + 32;
  char *bytes = realloc(text->bytes, capacity);
  if (!bytes) return false;
  text->bytes = bytes;
  text->capacity = capacity;
  return true;
}

void text_add_list(Text *text, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int count = vsnprintf(NULL, 0, format, again);
  va_end(again);
  if (count < 0 || !reserve(text, (size_t)count)) return;
  vsnprintf(text->bytes + text->length, (size_t)count + 1, format, arguments);
  text->length += (size_t)count;
}

void text_add(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_add_list(text, format, arguments);
  va_end(arguments);
}

void text_add_bytes(Text *text, const char *bytes, size_t count) {
  if (!reserve(text, count)) return;
  memcpy(text->bytes + text->length, bytes, count);
  text->length += count;
  text->bytes[text->length] = '\0';
}

const char *text_string(const Text *text) { return text->bytes ? text->bytes : ""; }

void text_clear(Text *text) {
  text->length = 0;
  if (text->bytes) text->bytes[0] = '\0';
}

void text_free(Text *text) {
  free(text->bytes);
  *text = (Text){0};
}
