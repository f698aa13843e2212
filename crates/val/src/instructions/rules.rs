//! The codes of the rules in this folder.

rules! {
    RESULT_TYPE "An instruction's result has a type that the instruction can give.",
    OPERAND_TYPE "Each operand has a type that its instruction takes.",
    OPERAND_ORIGIN
        "An operand that must be a constant, a variable or the result of a certain instruction is \
         one.",
    OPERAND_VALUE "A literal or constant operand has a value that its instruction takes.",
    OPERAND_COUNT "An instruction has the optional operands that its other operands call for.",
    OPERAND_CAPABILITY
        "A module declares the capabilities that its operands' types and values need.",
    INSTRUCTION_MODEL "An instruction is reached only from the execution models that have it.",
    INSTRUCTION_MODE
        "An instruction is reached only from entry points with the execution modes that it needs.",
    PRODUCT_DIMENSIONS "The rows and columns of a matrix product's factors and result agree.",
    CONVERSION_TYPES "A conversion is between two types that it can convert.",
    COMPOSITE_INDEX "Literal indexes select a part of a composite that exists.",
    COMPOSITE_CONSTITUENTS
        "A composite is constructed from one constituent of the right type for each part.",
    SCOPE_NOT_ALLOWED "A scope is one that its instruction and the environment allow.",
    SCOPE_MODEL "A scope is used only in the execution models that have it.",
    MEMORY_SEMANTICS
        "The bits of memory semantics agree with each other and with their instruction.",
    ATOMIC_STORAGE "An atomic instruction accesses a storage class that has atomics.",
    IMAGE_TYPE "The operands of an image type agree with each other and with the environment.",
    IMAGE_KIND "An image has the dimensions, samples and format that its use needs.",
    IMAGE_TEXEL "A texel is of the image's sampled type and signedness.",
    IMAGE_COORDINATE "A coordinate addresses its image.",
    IMAGE_OPERANDS "Image operands agree with each other and with their instruction.",
    IMAGE_PROCESSING
        "Image processing instructions, and no others, use the textures that are decorated for \
         them.",
    SAMPLED_IMAGE_USE
        "The result of OpSampledImage goes to an image instruction in the same block.",
    IMAGE_LOAD_BLOCK "An image or a sampler is loaded in the block that uses it.",
    COOPERATIVE_SHAPE
        "Cooperative matrices and vectors have the sizes, scopes and uses that their instruction \
         needs.",
    COOPERATIVE_FUNCTION
        "A function that a cooperative matrix instruction calls has the type that it is called \
         with.",
    EXTENDED_VERSION
        "An extended instruction set is imported in a known version that has the instructions \
         used.",
    DEBUG_POSITION "Debug information points to places that exist.",
}
