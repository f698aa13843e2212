//! The codes of the rules in this folder.

rules! {
    ANNOTATION_FORM "A decoration is given by the instruction that suits its operands.",
    ANNOTATION_MEMBER "A decorated member exists in a structure.",
    DECORATION_GROUP "A decoration group is only named, decorated, and applied to other ids, once \
     each.",
    DECORATION_TARGET "Each decoration applies to certain kinds of id or to members.",
    DECORATION_STORAGE_CLASS "Some decorations apply in only some storage classes.",
    DECORATION_OPERAND "A decoration's operands have the right types and values, and are declared \
     before its target.",
    DECORATION_REPEATED "Most decorations are given to an id or a member only once.",
    DECORATION_CONFLICT "Some decorations exclude each other.",
    DECORATION_UNAVAILABLE "Some decorations do not exist in Vulkan or in its memory model.",
    ROUNDING_MODE "A kernel rounds explicitly in conversions, and a shader only when it narrows a \
     float in order to store it.",
    COMPONENT "A Component decoration places a scalar or a vector within a location.",
    BLOCK_NESTING "Blocks do not nest, and an array of them has no stride.",
    LINKAGE "What is imported has no definition, what has none is imported, and an entry point is \
     not linked.",
    LAYOUT_MISSING "An explicit layout gives every offset, stride and matrix order.",
    LAYOUT_ALIGNMENT "Offsets and strides are multiples of the alignment that the layout rules \
     give.",
    LAYOUT_OVERLAP "Members and elements overlap neither each other nor padding.",
    LAYOUT_STRADDLE "Under the relaxed layout rules, a vector does not cross a 16-byte boundary \
     that it need not.",
    INTERFACE_ENTRY "An entry point lists global variables: only inputs and outputs before SPIR-V \
     1.4, and each once after.",
    INTERFACE_MISSING "An entry point lists the variables that it uses.",
    INTERFACE_COUNT "An entry point has at most one variable in some storage classes.",
    INTERFACE_TYPE "Inputs and outputs have types that can pass between their stages.",
    INTERFACE_DECORATION "Interpolation and frequency decorations suit the stage and the \
     direction of their variable.",
    WORKGROUP_BLOCK "If one Workgroup variable is a block, all are, and they are declared to \
     alias.",
    LOCATION_ASSIGNMENT "Each user input and output gets its location from the variable or from \
     every member of its block.",
    LOCATION_OVERLAP "No two inputs, and no two outputs, share a component of a location.",
    BUILT_IN_STRUCTURE "A structure of built-ins has nothing else, is a member of no other, and \
     is a block.",
    BUILT_IN_REPEATED "An entry point has each built-in, and a block of them, once in each \
     direction.",
    BUILT_IN_TYPE "A built-in has the type that Vulkan gives it.",
    BUILT_IN_STORAGE_CLASS "A built-in is an input or an output, as Vulkan says for each stage.",
    BUILT_IN_MODEL "A built-in is used only in the stages that have it.",
    BUILT_IN_REQUIREMENT "Some built-ins need a capability, an execution mode or another \
     decoration.",
    BUILT_IN_VOLATILE "A built-in that can change during a ray tracing shader is read as volatile.",
    BUILT_IN_INDEX "An array with an element for each view is indexed by a constant.",
    LOCATION_INTERPOLATION "Fragment inputs that share a location are interpolated alike.",
    FEEDBACK_BUFFER "A captured output names its buffer, and the outputs of a buffer agree on its \
     stride and stream.",
    FEEDBACK_LAYOUT "Captured outputs are made of 32- and 64-bit numbers, are aligned to them, \
     and do not overlap.",
    MESH_OUTPUT_ORDER "A mesh shader sets its output counts before it writes an output.",
    VIEW_DEPENDENCE "The topology that a mesh shader makes is the same in every view.",
}
