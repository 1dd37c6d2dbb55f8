// Bounds on what is read. Past one, the module or kernel is refused with a reason.
#pragma once

enum {
  MOST_ENTRY_BYTES = 256 << 20, // one fatbin entry, unpacked
  MOST_PARAMETER_BYTES = 32768, // CUDA's own limit
};
