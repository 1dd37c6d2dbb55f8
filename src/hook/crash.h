// Segmentation faults. Our handler stays in front of the program's, explains a fault on CUDA
// memory, and hands every signal on as if it had not been there.
#pragma once

void crash_watch(void);
