//! The codes of the rules in this folder.

rules! {
    VARIABLE_TYPE "A variable's result type is a pointer into its own storage class.",
    VARIABLE_STORAGE_CLASS "No global variable is in Function storage, and no variable in Generic \
     or PhysicalStorageBuffer.",
    VARIABLE_DATA_TYPE "An untyped variable names its data type where its storage class needs one.",
    VARIABLE_INITIALIZER "An initializer is a constant or a global variable of the right type, in \
     a storage class that allows one.",
    VARIABLE_BOOLEAN "Booleans have no bit pattern, so they stay out of memory that others can \
     see.",
    VARIABLE_HOLDS_POINTER "Only Function and Private variables hold logical pointers, and only \
     variable pointers.",
    VARIABLE_CONTENTS "Some types can be kept in only some storage classes.",
    VARIABLE_SMALL_TYPE "A variable with 8- or 16-bit numbers needs a capability for its storage \
     class.",
    VARIABLE_RESOURCE_TYPE "A resource variable has the type that its storage class calls for.",
    VARIABLE_BLOCK "A buffer or push constant variable is a block.",
    VARIABLE_BINDING "A resource variable has a descriptor set and a binding.",
    VARIABLE_RUNTIME_ARRAY "A runtime array ends a buffer block, or is an array of descriptors.",
    VARIABLE_TILE "Tile storage holds suitable images, suitably decorated and used.",
    STORAGE_CLASS_MODEL "Some storage classes exist in only some execution models.",
    SMALL_TYPE_USE "Without their arithmetic capability, 8- and 16-bit numbers can only be moved \
     and converted.",
    POINTER_EXPECTED "Memory is reached through a pointer.",
    ACCESS_TYPE "What is loaded, stored or copied has the type that is pointed to.",
    ACCESS_FORBIDDEN "Read-only memory is not written, and write-only memory is not read.",
    COPY_SIZE "The size of a copy is a positive integer that both storage classes can address.",
    MEMORY_OPERANDS "Memory operands suit the access, the storage class and each other.",
    MEMORY_ALIGNMENT "Alignments are powers of two, and accesses through physical buffer pointers \
     state a sufficient one.",
    PREDICATED_ACCESS "A predicated access moves numbers under a Boolean, and is not volatile.",
    ACCESS_CHAIN_TYPE "An access chain points to the type that its indexes reach, in its base's \
     storage class.",
    ACCESS_CHAIN_INDEX "An index is an integer that selects a part of a composite.",
    ACCESS_CHAIN_ELEMENT "A pointer access chain steps by an integer, through memory that has a \
     stride.",
    RAW_ACCESS_CHAIN "A raw access chain reaches a scalar or vector in a buffer by a constant \
     stride and 32-bit integers.",
    ARRAY_LENGTH "An array length is asked of the runtime array that ends a structure.",
    POINTER_COMPARISON "Pointers are compared only with their like, in storage classes that allow \
     it.",
    DESCRIPTOR_HEAP "Descriptors come from a bound variable or from the heap for their kind.",
    DESCRIPTOR_INDEX "Choosing among descriptors at run time needs the capability for their kind.",
    PHYSICAL_MATRIX_POINTER "A physical pointer into a row-major matrix is only loaded from and \
     stored to.",
    LOGICAL_POINTER "Only a few instructions make or take logical pointers.",
    VARIABLE_POINTER "A variable pointer stays clear of matrices, arrays of blocks and, without \
     VariablePointers, other buffers.",
}
