/* Calls the plain `spv*` symbols, as code does that was compiled with SPIRV-Tools' header or is
 * written in another language. Then it loads the driver in its argument, if there is one. */

#include <assert.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

const char* spvSoftwareVersionDetailsString(void);
bool spvParseTargetEnv(const char* name, int* env);

int main(int argc, char** argv) {
  int env = 0;
  assert(strstr(spvSoftwareVersionDetailsString(), "Spirvana"));
  assert(spvParseTargetEnv("vulkan1.0", &env) && env == 1);
  if (argc == 1) {
    return 0;
  }
  void* driver = dlopen(argv[1], RTLD_NOW);
  assert(driver);
  bool (*check)(void) = (bool (*)(void))dlsym(driver, "driver_reaches_its_own");
  return check() ? 0 : 1;
}
