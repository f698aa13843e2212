/* Loads the library in its first argument, and looks up the symbols in the others. */

#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
  void* library = dlopen(argv[1], RTLD_NOW);
  for (int i = 2; i < argc; ++i) {
    if (!library || !dlsym(library, argv[i])) {
      fprintf(stderr, "%s\n", dlerror());
      return 1;
    }
  }
  return 0;
}
