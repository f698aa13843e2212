// Declares a class of the interface itself, which needs SPIRVANA_NO_INLINE_NAMESPACE.

namespace spvtools {
class Optimizer;
}

#include <spirv-tools/optimizer.hpp>

static_assert(sizeof(spvtools::Optimizer) > 0, "the declaration and the header mean one class");
