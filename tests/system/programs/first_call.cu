// Allocates, or with an argument only asks for the driver's version.
#include <cstdio>

int main(int argc, char **) {
  void *buffer;
  int version;
  if (argc > 1) return cudaDriverGetVersion(&version);
  printf("%d\n", cudaMalloc(&buffer, 4)); // first
}
