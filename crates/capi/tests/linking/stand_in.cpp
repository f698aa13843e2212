#include "stand_in.h"

spv_context_t* spvContextCreate(int) {
  static spv_context_t context = {kStandInMark};
  return &context;
}

const char* spvSoftwareVersionDetailsString() { return "stand-in"; }

// The caller of this one passes an object that Spirvana's would take for valid.
bool spvtools::SpirvTools::IsValid() const { return false; }
