// A stand-in for SPIRV-Tools. It has some of the same C and C++ symbols, and other objects behind
// them.

struct spv_context_t {
  unsigned mark;
};

const unsigned kStandInMark = 0x5741AD17;

extern "C" spv_context_t* spvContextCreate(int env);
extern "C" const char* spvSoftwareVersionDetailsString();

namespace spvtools {
class SpirvTools {
 public:
  bool IsValid() const;
};
}  // namespace spvtools
