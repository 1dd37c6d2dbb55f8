// The simulated devices. All are of one model.
#pragma once

#include "dryrun/driver/call.h"
#include "dryrun/driver/settings.h"

enum {
  WARP_SIZE = 32,
  MOST_BLOCK_THREADS = 1024,
  REGISTERS_EACH = 65536, // of a multiprocessor, and the most for a block
  DEFAULT_SHARED_BYTES = 48 * 1024,
  DEFAULT_STACK_BYTES = 1024,
  MOST_LOCAL_BYTES = 512 * 1024,
  GREATEST_PRIORITY = -5,
};

Status device_check(CUdevice device);
// For attributes that all devices share.
int device_attribute(CUdevice_attribute attribute);

size_t device_total_bytes(void);
size_t device_free_bytes(CUdevice device);
Status device_charge(CUdevice device, size_t bytes);
void device_refund(CUdevice device, size_t bytes);
