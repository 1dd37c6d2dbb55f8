// A device number that does not exist is the one argument that PyTorch leaves the runtime to reject.
#pragma once

#include <stdbool.h>

// Follows PyTorch's calls of cudaSetDevice without CUPTI. False if there is no such PyTorch.
bool pytorch_hook_set_device(void);
