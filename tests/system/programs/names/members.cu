// Kernels and variables with many shapes of data. The arguments are queries for the probe.
#include "probe.h"

#include <cstring>

struct Contact {
  int other;
};
struct Grain {
  double position[3];
  int count;
  Contact *contacts;
  float mass;
};
struct Cell {
  int id;
  float *charge;
};
struct Grid {
  int size;
  Cell *cells;
  Cell corners[2][3];
};
struct Node {
  Node *next;
  float *data;
};
struct Tagged {
  long tag;
  union {
    unsigned long bits;
    const char *text;
  };
};
struct Empty {};
struct Base : Empty {
  int *inherited;
};
struct Second {
  short *second;
};
struct Derived : Base, Second {
  static int not_stored;
  unsigned flags : 3;
  float (*weigh)(float, int);
  float (*rows)[4];
  void *opaque;
};
struct Shape {
  __host__ __device__ virtual float area() const { return *sides; }
  float *sides;
};
struct Packet {
  long length;
  int *parts[];
};
typedef double real;
namespace ns {
template <class T> struct Span {
  typedef T *pointer;
  long size;
  pointer data;
};
__device__ Cell *current;
static __device__ Cell hidden;
} // namespace ns

__constant__ Grid settings;
__managed__ Cell shared_cell;
__device__ unsigned letter_counts[26];
static float host_table[8];

__global__ void relax(Grain *grains) { grains->mass = ns::current->id + ns::hidden.id; }
__global__ void potential(int, Grid grid) { grid.cells->id = settings.size + shared_cell.id; }
__global__ void rows(float **table, const real *__restrict__ weights) { **table = *weights; }
__global__ void walk(Node *head, Packet *packet) { *head->data = *letter_counts; }
__global__ void mixed(Tagged tagged, Derived derived, const Shape *shape) {}
__global__ void by_reference(const Cell &cell, float &total) { total = *cell.charge; }
extern "C" __global__ void c_linkage(Cell cell, Cell &other) {}
static __global__ void file_local(Cell cell) {}
namespace {
__global__ void unnamed(Cell cell) {}
} // namespace
template <class T> __global__ void sum(int count, ns::Span<T> values) {}
template <class F> __global__ void each(F body) { body(); }
template <class F> struct Holder {
  long padding;
  F inner;
};
template <class F> __global__ void held(Holder<F> holder) { holder.inner(); }

struct Reservoir {
  long cells;
  float *level;
  void rain(float *inflow, Cell cell) {
    each<<<1, 1>>>([=] __device__() { *level = *inflow + cell.id; });
    each<<<1, 1>>>([=] __host__ __device__() { *inflow = *level; });
    Reservoir *self = this;
    each<<<1, 1>>>([=] __device__() { *self->level = 0; });
  }
  void drain(int *first, short *second) {
    auto one = [=] __device__() { *first = 0; };
    auto two = [=] __device__() { *second = 0; };
    held<<<1, 1>>>(Holder<decltype(one)>{0, one});
    WATCHED(held<<<1, 1>>>(Holder<decltype(two)>{0, two}));
  }
};

void never_called(Reservoir lake) {
  file_local<<<1, 1>>>({});
  unnamed<<<1, 1>>>({});
  sum<<<1, 1>>>(0, ns::Span<const real>{});
  lake.rain(nullptr, {});
}

static void name_symbols() {
  static int calls[4];
  Shape shape;
  void *vtable;
  memcpy(&vtable, (void *)&shape, sizeof vtable);
  probe_symbol("shadow", letter_counts + 2);
  probe_symbol("constant", &settings);
  probe_symbol("static", host_table + 1);
  probe_symbol("local", calls);
  probe_symbol("function", (void *)never_called);
  probe_symbol("vtable", vtable);
  probe_symbol("library", (void *)strtok);
  probe_symbol("stack", &shape);
}

int main(int argc, char **argv) {
  if (strcmp(argv[1], "symbols") == 0) name_symbols();
  if (strcmp(argv[1], "members") == 0) probe_members(argc - 2, argv + 2);
  if (strcmp(argv[1], "launch") == 0) {
    cudaFree(nullptr);
    probe_members_when_watched(argc - 2, argv + 2);
    Reservoir{}.drain(nullptr, nullptr);
  }
}
