// A growing string. A zeroed Text is empty; when memory runs out, additions are dropped.
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

typedef struct Text {
  char *bytes;
  size_t length, capacity;
} Text;

void text_add(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_add_list(Text *text, const char *format, va_list arguments);
void text_add_bytes(Text *text, const char *bytes, size_t count);
// Never NULL.
const char *text_string(const Text *text);
void text_clear(Text *text);
void text_free(Text *text);
