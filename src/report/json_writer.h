// Writes JSON on one line. `key` is a plain ASCII name, or NULL inside an array and at the top.
#pragma once

#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

// `bracket` is one of { [ ] }.
void put_open(Text *json, const char *key, char bracket);
void put_close(Text *json, char bracket);
// Leaves out a member whose string is NULL or empty. Invalid UTF-8 is spelled as \xff.
void put_string(Text *json, const char *key, const char *string);
void put_number(Text *json, const char *key, uint64_t number);
void put_bool(Text *json, const char *key, bool value);
// Starts a value that the caller then adds.
void put_key(Text *json, const char *key);
