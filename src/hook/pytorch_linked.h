// Calls between PyTorch's libraries that tell a tensor's exact size, and who runs a backward pass.
#pragma once

#include <stdbool.h>

// Hooks them in the files that are loaded now. A call that this PyTorch lacks is left out.
void pytorch_hook_linked_files(void);
bool pytorch_tells_exact_sizes(void);
// Whether a waiting CUPTI layer will hear of operators from a library that was loaded later.
bool pytorch_tells_operator_lookups(void);
