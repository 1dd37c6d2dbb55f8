// What each entry point is to cuwhy.
#pragma once

#include "hook/call.h"

const Role *role_of(size_t index);

// Only watched for failure.
extern const Role role_other;
extern const Role role_proc_address;
extern const Role role_create;
