// What happens after a framework's launches have become routine. A scenario whose name
// starts with `correct` has no mistake.
#include "../execute/scenarios.cuh"

extern "C" {
void operator_scale(float *values, cudaStream_t stream);
void operator_negate(float *values);
void operator_copy(void *to, const void *from, size_t bytes, cudaStream_t stream);
void operator_zero(void *to, size_t bytes, cudaStream_t stream);
}

enum { COUNT = 32 };

__global__ void gather(float *out, const float *table, const long *index) {
  out[threadIdx.x] = table[index[threadIdx.x]];
}

__global__ void fill_through(float **table) { table[0][threadIdx.x] = 9; }

static void train(cudaStream_t stream = 0) {
  float *weights = zeros<float>(COUNT), *copy = zeros<float>(COUNT);
  cudaDeviceSynchronize();
  for (int step = 0; step < 100; step++) {
    operator_scale(weights, stream);
    operator_copy(copy, weights, COUNT * sizeof(float), stream);
  }
  cudaDeviceSynchronize();
}

template <class T> static T *unwritten() {
  T *made;
  cudaMalloc(&made, COUNT * sizeof(T));
  return made;
}

static long *indices(long value) {
  std::vector<long> values(COUNT, value);
  long *made = unwritten<long>();
  cudaMemcpy(made, values.data(), COUNT * sizeof(long), cudaMemcpyHostToDevice);
  return made;
}

static void gather_by(const long *index, cudaStream_t stream = 0) {
  gather<<<1, COUNT, 0, stream>>>(unwritten<float>(), zeros<float>(COUNT), index);
}

static cudaStream_t side_stream() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

static void finish() { puts(cudaGetErrorName(cudaDeviceSynchronize())); }

SCENARIO(host_pointer) {
  train();
  operator_scale(new float[COUNT], 0);
  finish();
}

SCENARIO(host_pointer_in_long_arguments) {
  float *values = zeros<float>(COUNT);
  for (int step = 0; step < 100; step++) operator_negate(values);
  cudaDeviceSynchronize();
  operator_negate(new float[COUNT]);
  finish();
}

SCENARIO(bad_index_in_a_copy) {
  train();
  long *index = unwritten<long>();
  operator_copy(index, indices(COUNT), COUNT * sizeof(long), 0);
  gather_by(index);
  finish();
}

SCENARIO(bad_index_beside_a_copy) {
  train();
  long *index = indices(COUNT);
  operator_copy(indices(1), indices(2), COUNT * sizeof(long), 0);
  gather_by(index);
  finish();
}

SCENARIO(unwritten_beside_a_memset) {
  train();
  float *table = unwritten<float>();
  operator_zero(unwritten<float>(), COUNT * sizeof(float), 0);
  gather<<<1, COUNT>>>(unwritten<float>(), table, indices(0));
  finish();
}

static void copy_and_read_on_two_streams(bool waits) {
  cudaStream_t side = side_stream();
  long *index = indices(0), *other = indices(1);
  float *out = zeros<float>(COUNT), *table = zeros<float>(COUNT);
  train(side);
  operator_copy(index, other, COUNT * sizeof(long), side);
  if (waits) cudaStreamSynchronize(side);
  gather<<<1, COUNT>>>(out, table, index);
  finish();
}

SCENARIO(race_with_a_copy) { copy_and_read_on_two_streams(false); }

SCENARIO(correct_wait_for_a_copy) { copy_and_read_on_two_streams(true); }

SCENARIO(correct_index_replaced_by_a_copy) {
  train();
  long *index = indices(COUNT);
  operator_copy(index, indices(1), COUNT * sizeof(long), 0);
  gather_by(index);
  finish();
}

SCENARIO(correct_table_written_by_a_memset) {
  train();
  float *table = unwritten<float>();
  operator_zero(table, COUNT * sizeof(float), 0);
  gather<<<1, COUNT>>>(unwritten<float>(), table, indices(0));
  finish();
}

// The copy is called one between device buffers, but brings a pointer from the host.
SCENARIO(correct_pointer_from_pinned_memory) {
  train();
  float **pinned, **table = unwritten<float *>(), *values = unwritten<float>();
  cudaMallocHost(&pinned, sizeof *pinned);
  *pinned = values;
  operator_copy(table, pinned, sizeof *pinned, 0);
  fill_through<<<1, COUNT>>>(table);
  gather<<<1, COUNT>>>(unwritten<float>(), values, indices(0));
  finish();
}

// The memset does not run, so the indices stay as they were.
SCENARIO(bad_index_under_a_captured_memset) {
  cudaStream_t side = side_stream();
  cudaGraph_t graph;
  train(side);
  long *index = indices(COUNT);
  cudaStreamBeginCapture(side, cudaStreamCaptureModeRelaxed);
  operator_zero(index, COUNT * sizeof(long), side);
  cudaStreamEndCapture(side, &graph);
  gather_by(index);
  finish();
}
