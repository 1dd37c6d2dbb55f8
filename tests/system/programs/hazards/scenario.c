// Runs the program's function of the given name.
#include "support.h"

char **arguments;

int main(int count, char **words) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  void (*scenario)(void) = count > 1 ? dlsym(RTLD_DEFAULT, words[1]) : NULL;
  EXPECT(scenario);
  arguments = words + 2;
  scenario();
  return 0;
}
