// Every table has a cap. Past one, cuwhy says so once and checks less.
#pragma once

typedef enum Limit {
  LIMIT_ALLOCATIONS,
  LIMIT_CONTENTS,
  LIMIT_CONTEXTS,
  LIMIT_GRAPHS,
  LIMIT_HANDLES,
  LIMIT_KERNELS,
  LIMIT_PTX,
  LIMIT_STACKS,
  LIMIT_STREAMS,
  LIMIT_THREADS,
  LIMIT_COUNT
} Limit;

enum {
  MOST_ALLOCATIONS = 1 << 22,
  MOST_CONTENT_BYTES = 12 << 20,
  MOST_CONTEXTS = 256,
  MOST_GRAPH_BYTES = 16 << 20,
  MOST_HANDLES = 1 << 16,
  MOST_KERNELS = 1 << 16,
  MOST_PTX_BYTES = 64 << 20,
  MOST_STREAMS = 256,
  MOST_THREADS = 256,
};

void limit_reached(Limit limit);
