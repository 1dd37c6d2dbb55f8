// `blamed SCENE`: one stray write among launches that are all given the same buffer.
#include <string>

enum { SIZE = 1000, TURNS = 6000, MANY = 100 };

struct Buffers {
  char *all[MANY];
};

__global__ void choose(long *index, long value) { *index = value; }
__global__ void store(char *buffer, const long *index) { buffer[*index] = 1; }
__global__ void routine(char *buffer) { buffer[1] = 2; }
__global__ void newcomer(char *buffer, const long *index) { buffer[*index] = 3; }
__global__ void store_all(Buffers buffers, const long *index) {
#pragma unroll
  for (int i = 0; i < MANY; i++) buffers.all[i][index[i == MANY - 1]] = 1;
}

__global__ void pause_briefly() {
  for (long start = clock64(); clock64() - start < 50000000;) continue;
}

static cudaStream_t stream;
static char *buffer;
static long *inside, *outside;

static void launch_routine(bool overlap) {
  cudaLaunchAttribute attribute = {cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.programmaticStreamSerializationAllowed = overlap;
  cudaLaunchConfig_t config = {1, 1, 0, stream, &attribute, 1};
  cudaLaunchKernelEx(&config, routine, buffer); // routine
}

// The last turn ends after `store`.
static void loop(int turns, int bad_turn, bool overlap = false) {
  for (int turn = 0; turn <= turns; turn++) {
    store<<<1, 1, 0, stream>>>(buffer, turn == bad_turn ? outside : inside); // guilty
    if (turn < turns) launch_routine(overlap);
  }
}

static void launch_newcomer(const long *index) {
  newcomer<<<1, 1, 0, stream>>>(buffer, index); // newcomer
}

static void replay_then_launch() {
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  store<<<1, 1, 0, stream>>>(buffer, outside);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&exec, graph);
  cudaGraphLaunch(exec, stream); // graph
  launch_newcomer(inside);
}

static void wait_for_another_stream_first() {
  cudaDeviceSynchronize();
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  pause_briefly<<<1, 1, 0, stream>>>();
  loop(TURNS, -1);
  pause_briefly<<<1, 1, 0, stream>>>();
  loop(0, 0);
  cudaStreamSynchronize(nullptr);
  cudaStreamSynchronize(stream);
}

static void store_to_many() {
  Buffers buffers;
  for (char *&one : buffers.all) cudaMalloc(&one, SIZE);
  store_all<<<1, 1>>>(buffers, inside);
}

int main(int, char **argv) {
  std::string scene = argv[1];
  cudaMalloc(&buffer, SIZE);
  cudaMalloc(&inside, 2 * sizeof *inside);
  outside = inside + 1;
  choose<<<1, 1>>>(inside, 0);
  choose<<<1, 1>>>(outside, SIZE);
  if (scene == "loop") loop(TURNS, TURNS - 10);
  if (scene == "overlap") loop(10, 5, true);
  if (scene == "graph") replay_then_launch();
  if (scene == "two-streams") wait_for_another_stream_first();
  if (scene == "many") store_to_many();
  if (scene == "newcomer" || scene == "loop-then-newcomer") {
    loop(TURNS, scene == "newcomer" ? -1 : TURNS);
    launch_newcomer(scene == "newcomer" ? outside : inside);
  }
  return cudaDeviceSynchronize();
}
