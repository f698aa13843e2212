// Like a Vulkan driver or libshaderc: a library that was built on another SPIRV-Tools.

#include <cstring>

#include "stand_in.h"

extern "C" bool driver_reaches_its_own() {
  unsigned char object[64];
  std::memset(object, 1, sizeof object);
  return std::strcmp(spvSoftwareVersionDetailsString(), "stand-in") == 0 &&
         spvContextCreate(0)->mark == kStandInMark &&
         !reinterpret_cast<spvtools::SpirvTools*>(object)->IsValid();
}
