// The passes over a parsed kernel, in the order that they run. Each returns why not, or NULL.
#pragma once

#include "ptx/code.h"

// Cuts the code into ordered blocks, and removes the branches and whatever is unreachable.
const char *order_blocks(PtxKernel *kernel);
// Works out what each access may touch in any launch, and fills in the summary.
const char *summarize_kernel(PtxKernel *kernel);
// Removes what feeds no address and no branch.
const char *slice_kernel(PtxKernel *kernel);
