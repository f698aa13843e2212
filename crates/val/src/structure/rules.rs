//! The codes of the rules in this folder.

rules! {
    MODULE_VERSION "The module's version is one that the target environment takes.",
    SECTION_ORDER "Instructions stand in the sections of a module, in their order.",
    CONTINUATION "An instruction that continues another comes straight after it.",
    SECTION_REQUIRED
        "A module has one memory model, and the other declarations that its capabilities call for.",
    FUNCTION_LAYOUT
        "A function is its parameters, then blocks that start with a label and end with a \
         terminator.",
    BLOCK_START "Variables start a function's first block, and phis start the others.",
    MERGE_POSITION "A merge instruction stands just before a branch of its kind.",
    UNIVERSAL_LIMIT "The module stays within the universal limits.",
    ID_BOUND "Every id is below the header's bound.",
    ID_UNDEFINED "Every id that is used is defined.",
    ID_FORWARD "An id is defined before it is used, unless the instruction may refer forward.",
    ID_KIND "An id is a type, a value, a label or a function, as its place requires.",
    ID_NON_SEMANTIC "Only non-semantic instructions use the results of non-semantic instructions.",
    ID_DOMINANCE "A definition is in the function of each of its uses, and dominates it.",
    CAPABILITY_MISSING "The capabilities that an instruction and its operands need are declared.",
    CAPABILITY_UNSUPPORTED "The target environment supports each declared capability.",
    VERSION_OR_EXTENSION
        "What a module uses is in its version of SPIR-V, or in an extension that it declares.",
    OPCODE_RESERVED "Reserved opcodes are not used.",
    MEMORY_MODEL "The addressing and memory models suit the environment and the capabilities.",
    BINDLESS_HANDLE_WIDTH "Bindless handles have 32 or 64 bits.",
    DEBUG_TARGET "Debug instructions name a member that exists, or a string for a file.",
    TYPE_DUPLICATE "Only aggregates and pointers are declared more than once.",
    TYPE_NUMBER "A number type has a width, signedness and encoding that exist and are enabled.",
    TYPE_VECTOR "A vector has scalar components, in a number that is enabled.",
    TYPE_MATRIX "A matrix has two to four columns that are float vectors.",
    TYPE_ARRAY "An array has a concrete element type and a positive constant length.",
    TYPE_STRUCT "The members of a structure are types that it may hold.",
    TYPE_RUNTIME_ARRAY "In Vulkan, a runtime array is nested only as the last member of a block.",
    TYPE_POINTER "A pointer points to a type, in a storage class that the environment has.",
    TYPE_FORWARD_POINTER "A forward pointer matches a later pointer to a structure.",
    TYPE_FUNCTION "A function type is made of types, and no parameter is void.",
    TYPE_COOPERATIVE_MATRIX "A cooperative matrix has numeric components and constant parameters.",
    TYPE_TENSOR "A tensor, tensor layout or tensor view has constant dimensions that agree.",
    TYPE_BUFFER "A buffer type is in the Uniform or StorageBuffer storage class.",
    CONSTANT_TYPE "A constant has a type that its opcode can make.",
    CONSTANT_CONSTITUENTS
        "A composite constant has one constant of the right type for each of its parts.",
    CONSTANT_DATA "Constant data fills an array of integers exactly.",
    CONSTANT_OPERATION "OpSpecConstantOp computes one of the operations that it may.",
    CONSTANT_SMALL_TYPE "Constants of 8 and 16 bits need the capability for arithmetic on them.",
    LITERAL_PADDING "The unused bits of a literal number are zero, or repeat its sign.",
    FUNCTION_SIGNATURE "A function's result and parameters match its type.",
    FUNCTION_CALL "A call matches the type of the function that it names.",
    FUNCTION_POINTER_ARGUMENT
        "A logical pointer argument is a whole object in a storage class that may be passed.",
    FUNCTION_RETURN "A return gives a value of the function's result type.",
    FUNCTION_RECURSION "In Vulkan, no entry point reaches a recursive function.",
    BRANCH_TARGET "Branches and merges name blocks of their own function, other than the first.",
    BRANCH_OPERAND
        "A switch selects on an integer; a branch has a Boolean condition, distinct targets, and \
         no weights or two.",
    LOOP_CONTROL "Loop controls do not contradict each other.",
    TERMINATION
        "An invocation is ended only in a way that its execution model has, with a message of the \
         stated type.",
    LIFETIME "A lifetime belongs to a pointer into Function storage.",
    BLOCK_ORDER "A block comes before those that it dominates.",
    PHI_TYPE "A phi and its values have one type, which may be selected.",
    PHI_PARENTS "A phi has one value for each predecessor of its block.",
    MERGE_BLOCK "A merge block has one header, which strictly dominates it.",
    SELECTION_UNSTRUCTURED "In a shader, a branch that diverges has a merge instruction.",
    LOOP_BACK_EDGE "In a shader, back edges go to loop headers, and each has one.",
    LOOP_CONTINUE
        "A continue construct lies in its loop, and every path through it reaches the back edge.",
    CONSTRUCT_EXIT
        "A construct is entered at its header and left by a merge, a break, a continue or a \
         fall-through.",
    SWITCH_CASE "A case belongs to its switch, and falls through only to the next one.",
    MAXIMAL_RECONVERGENCE
        "Under MaximallyReconvergesKHR, control flow joins only where a construct says so.",
    ENTRY_POINT_FUNCTION
        "An entry point is a function that nothing calls, with no result, and in a shader no \
         parameters.",
    ENTRY_POINT_DUPLICATE "Entry points of one execution model have different names.",
    ENTRY_POINT_MODEL "The execution models in a module suit each other and its capabilities.",
    MODE_TARGET
        "An execution mode belongs to an entry point whose model, and environment, have it.",
    MODE_OPERAND "The operands of an execution mode are of the right kind and in range.",
    MODE_CONFLICT "An entry point has no execution mode twice, and none that exclude each other.",
    MODE_MISSING "An entry point has the execution modes that its model needs.",
    WORKGROUP_SIZE "A workgroup is not empty, and divides into the groups that derivatives need.",
    FAST_MATH_DEFAULT
        "An entry point with FPFastMathDefault uses neither NoContraction nor the Fast flag.",
    GRAPH_LAYOUT "A graph is its inputs, its body and at least one output, after all functions.",
    GRAPH_TYPE "A graph has a graph type, whose inputs and outputs are tensors or arrays of them.",
    GRAPH_PORT
        "Each input and output of a graph is named once, by an index in range, with its own type.",
    GRAPH_ENTRY_POINT
        "A graph entry point has a name of its own and a variable for each input and output.",
    GRAPH_CONSTANT "A graph constant is a tensor with a number of its own.",
}
