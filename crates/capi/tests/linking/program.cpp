// Uses Spirvana, and a driver that is linked with it or else loaded from the path in its argument.

#include <dlfcn.h>

#include <cassert>
#include <spirv-tools/libspirv.hpp>

int main(int argc, char** argv) {
  const spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  std::vector<uint32_t> words;
  assert(std::string(spvSoftwareVersionDetailsString()).find("Spirvana") == 0);
  assert(tools.IsValid());
  assert(tools.Assemble("OpCapability Shader  OpCapability Linkage  OpMemoryModel Logical GLSL450",
                        &words));
  // Inside the library, this one calls other `spv*` functions.
  const spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
  assert(spvValidateBinary(context.CContext(), words.data(), words.size(), nullptr) == SPV_SUCCESS);

  void* driver = dlopen(argc > 1 ? argv[1] : nullptr, RTLD_NOW);
  assert(driver);
  const auto check = reinterpret_cast<bool (*)()>(dlsym(driver, "driver_reaches_its_own"));
  assert(check);
  return check() ? 0 : 1;
}
