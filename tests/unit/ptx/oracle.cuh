// Runs generated kernels on the host or on a GPU: oracle host|gpu. On a GPU each helper is the PTX
// instruction of its name; on the host it is what the PTX manual says that instruction does.
#include "oracle.h"

#include <cstdio>
#include <cstring>
#include <vector>

typedef uint32_t u32;
typedef unsigned long long u64;

#define BOTH static __host__ __device__
#ifdef __CUDA_ARCH__
#define INSTRUCTION(name, text, ...)                                                               \
  BOTH u32 name(u32 x, u32 y = 0, u32 z = 0) {                                                     \
    u32 result;                                                                                    \
    asm(text ";" : "=r"(result) : "r"(x), "r"(y), "r"(z), "r"(y % 40), "r"(z % 40));               \
    return result;                                                                                 \
  }
#else
#define INSTRUCTION(name, text, ...)                                                               \
  BOTH u32 name(u32 x, u32 y = 0, u32 z = 0) {                                                     \
    u32 result = 0, position = y % 40, length = z % 40;                                            \
    u64 both = (u64)y << 32 | x;                                                                   \
    for (u32 i = 0; i < 32; i++) result |= (u32)((__VA_ARGS__)&1) << i;                            \
    return result;                                                                                 \
  }
#endif

BOTH u32 bit(u64 bits, u32 index) { return index < 64 ? bits >> index & 1 : 0; }
BOTH u32 least(u32 x, u32 y) { return x < y ? x : y; }

// The last argument is bit i of the result.
INSTRUCTION(bfe_unsigned, "bfe.u32 %0, %1, %4, %5", i < length && bit(x, position + i))
INSTRUCTION(bfe_signed, "bfe.s32 %0, %1, %4, %5",
            length &&bit(x, least(position + least(i, length - 1), 31)))
INSTRUCTION(bfi, "bfi.b32 %0, %1, %2, %4, %5",
            i - position < length && i >= position ? bit(x, i - position) : bit(y, i))
INSTRUCTION(prmt, "prmt.b32 %0, %1, %2, %3",
            bit(both, (z >> i / 8 * 4 & 7) * 8 + (z >> i / 8 * 4 & 8 ? 7 : i % 8)))
INSTRUCTION(shf_left, "shf.l.wrap.b32 %0, %1, %2, %3", bit(both, 32 + i - z % 32))
INSTRUCTION(shf_right, "shf.r.clamp.b32 %0, %1, %2, %5", bit(both, i + least(length, 32)))
INSTRUCTION(mad24, "mad24.lo.u32 %0, %1, %2, %3", bit((x & 0xffffff) * (y & 0xffffff) + z, i))
INSTRUCTION(popc, "popc.b32 %0, %1", bit(__builtin_popcount(x), i))
INSTRUCTION(clz, "clz.b32 %0, %1", bit(x ? __builtin_clz(x) : 32, i))
INSTRUCTION(brev, "brev.b32 %0, %1", bit(x, 31 - i))

template <class T> BOTH T quotient(T x, T y) { return y && y != (T)-1 ? x / y : x; }
template <class T> BOTH T remainder_of(T x, T y) { return y && y != (T)-1 ? x % y : x; }
template <class T> BOTH T smaller(T x, T y) { return x < y ? x : y; }
template <class T> BOTH T shifted(T x, T y) { return y & 64 ? x >> (y & 31) : (u64)x << (y & 31); }
template <class T> BOTH T high_product(T x, T y) {
  return (unsigned __int128)(__int128)x * (unsigned __int128)(__int128)y >> 8 * sizeof(T);
}

BOTH __noinline__ void exchange(u32 &x, u32 &y, u32 by) {
  u32 old = x;
  x = y + by;
  if (by & 1) y = old;
}

typedef void Body(u32 thread, char *marks, const u32 *known, const u32 *hidden, u32 *owns, u32 a,
                  u64 p);
struct Generated {
  Body *on_host;
  const void *on_device;
};
static std::vector<Generated> generated;

#define MARK(value) marks[(u64)thread * MARKS + ((u64)(value)*0x9e3779b97f4a7c15u >> 49)] = 1
#define KERNEL(number, ...)                                                                        \
  BOTH void body##number(u32 thread, char *marks, const u32 *known, const u32 *hidden, u32 *owns,  \
                         u32 a, u64 p) {                                                           \
    u32 b = thread, c = 5, d = a * thread, frame[TABLE] = {a, 1, 2, thread},                       \
        *own = owns + thread * TABLE;                                                              \
    u64 q = p * thread;                                                                            \
    __VA_ARGS__                                                                                    \
  }                                                                                                \
  extern "C" __global__ void kernel##number(char *marks, const u32 *known, const u32 *hidden,      \
                                            u32 *owns, u32 a, u64 p) {                             \
    body##number(blockIdx.x *blockDim.x + threadIdx.x, marks, known, hidden, owns, a, p);          \
  }                                                                                                \
  static int added##number = (generated.push_back({body##number, (const void *)kernel##number}), 0);

struct Memory {
  Inputs inputs;
  u32 hidden[TABLE];
  char marks[THREADS * MARKS];
};

static bool run_on_gpu(Generated kernel, Memory *memory) {
  static Memory *device;
  if (!device && cudaMalloc(&device, sizeof *device)) return false;
  void *pointers[] = {device->marks, device->inputs.known, device->hidden, device->inputs.own};
  void *arguments[] = {pointers,     pointers + 1,           pointers + 2,
                       pointers + 3, &memory->inputs.narrow, &memory->inputs.wide};
  return !cudaMemcpy(device, memory, sizeof *memory, cudaMemcpyDefault) &&
         !cudaLaunchKernel(kernel.on_device, BLOCKS, BLOCK_SIZE, arguments, 0, 0) &&
         !cudaMemcpy(memory, device, sizeof *memory, cudaMemcpyDefault);
}

int main(int count, char **words) {
  bool on_gpu = count > 1 && strcmp(words[1], "gpu") == 0;
  int devices = 0;
  if (on_gpu && (cudaGetDeviceCount(&devices) || !devices)) return SKIPPED;
  static Memory start =
                    {{{0, 1, 900, 3, ~0u, 0x80000000u, 77, 0x12345678}, {}, 41, 0xfedcba9876543u},
                     {5, 0, 1000, ~0u, 2, 31, 64, 7}},
                memory;
  for (u32 index = 0; index < THREADS * TABLE; index++)
    start.inputs.own[index / TABLE][index % TABLE] = index * 7;
  fwrite(&start.inputs, sizeof start.inputs, 1, stdout);
  for (Generated kernel : generated) {
    memory = start;
    if (on_gpu && !run_on_gpu(kernel, &memory)) return 1;
    Inputs *in = &memory.inputs;
    for (u32 thread = 0; thread < THREADS && !on_gpu; thread++)
      kernel.on_host(thread, memory.marks, in->known, memory.hidden, in->own[0], in->narrow,
                     in->wide);
    fwrite(memory.marks, sizeof memory.marks, 1, stdout);
  }
}
