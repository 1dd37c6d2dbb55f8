// Makes one mistake, unless told "clean", and ends in the way that its argument names.
#include <csignal>
#include <string>
#include <unistd.h>

int main(int argc, char **argv) {
  std::string ending = argc > 1 ? argv[1] : "";
  void *buffer;
  cudaMalloc(&buffer, 64);
  if (ending == "elsewhere") {
    // The log's descriptor is among these; a real driver's are below them.
    for (int descriptor = 128; descriptor < 1024; descriptor++) close(descriptor);
    if (chdir("/")) return 1;
  }
  if (ending != "clean") cudaMemset(buffer, 0, 1 << 30); // the mistake
  if (ending == "kill") raise(SIGKILL);
  if (ending == "_exit") _exit(0);
  return ending == "fail" ? 3 : 0;
}
