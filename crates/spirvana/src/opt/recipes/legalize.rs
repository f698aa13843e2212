//! `--legalize-hlsl`. Its first 26 passes are those of `spirv-opt`.

use spirvana_ir::Goal;
use spirvana_passes_flow as flow;
use spirvana_passes_loops as loops;
use spirvana_passes_memory as memory;
use spirvana_passes_module as module;
use spirvana_passes_targets as targets;
use spirvana_passes_values as values;

use super::{Phase, Recipe};

pub const LEGALIZE_HLSL: Recipe = Recipe {
    flag: "--legalize-hlsl",
    help: "Turn what an HLSL front end makes into SPIR-V that Vulkan takes",
    goal: Goal::Legality,
    phases: &[
        // HLSL passes resources to functions by value, which Vulkan forbids, so every call is
        // inlined.
        Phase::once(&[
            &flow::WRAP_OPKILL,
            &flow::ELIMINATE_DEAD_BRANCHES,
            &flow::MERGE_RETURN,
            &flow::INLINE_ENTRY_POINTS_EXHAUSTIVE,
            &flow::ELIMINATE_DEAD_FUNCTIONS,
        ]),
        // Resources are held in local variables and structs. Turning those into values leaves
        // direct loads of the resources.
        Phase::once(&[
            &memory::PRIVATE_TO_LOCAL,
            &memory::FIX_STORAGE_CLASS,
            &memory::ELIMINATE_LOCAL_SINGLE_BLOCK,
            &memory::ELIMINATE_LOCAL_SINGLE_STORE,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
            &memory::SCALAR_REPLACEMENT,
            &memory::ELIMINATE_LOCAL_SINGLE_BLOCK,
            &memory::ELIMINATE_LOCAL_SINGLE_STORE,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
            &memory::SSA_REWRITE,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
        ]),
        // What chooses a resource or gives a texel offset must be constant, so loops are unrolled
        // and branches decided.
        Phase::once(&[
            &values::CCP,
            &loops::LOOP_UNROLL,
            &flow::ELIMINATE_DEAD_BRANCHES,
            &values::SIMPLIFY_INSTRUCTIONS,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
        ]),
        // Copies of whole buffers and arrays of resources become reads of the parts that are used.
        Phase::once(&[
            &memory::COPY_PROPAGATE_ARRAYS,
            &values::VECTOR_DCE,
            &values::ELIMINATE_DEAD_INSERTS,
            &memory::REDUCE_LOAD_SIZE,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
        ]),
        // An unrolled loop indexes its tables with constants, so those can be split only now. What
        // comes out of them may decide more branches, and the bounds of inner loops.
        Phase::while_illegal(&[
            &loops::SIMPLIFY_EXITS,
            &loops::LOOP_UNROLL,
            &values::SIMPLIFY_INSTRUCTIONS,
            &memory::COMBINE_ACCESS_CHAINS,
            &memory::SCALAR_REPLACEMENT,
            &memory::CONVERT_LOCAL_ACCESS_CHAINS,
            &memory::SSA_REWRITE,
            &values::CCP,
            &flow::ELIMINATE_DEAD_BRANCHES,
            &values::SIMPLIFY_INSTRUCTIONS,
            &memory::COPY_PROPAGATE_ARRAYS,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
        ]),
        // What is still open is decided at run time. Each use gets a branch for each value.
        Phase::while_illegal(&[
            &flow::LEGALIZE_TABLES,
            &memory::SCALAR_REPLACEMENT,
            &memory::CONVERT_LOCAL_ACCESS_CHAINS,
            &memory::SSA_REWRITE,
            &values::SIMPLIFY_INSTRUCTIONS,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
            &flow::LEGALIZE_CHOICES,
            &values::SIMPLIFY_INSTRUCTIONS,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
        ]),
        // The user is told of what is left, which may at least be valid outside Vulkan.
        Phase::once(&[&flow::REPORT_ILLEGAL, &flow::DEMOTE_IMAGE_CHOICES]),
        // The rest mends forms that only a front end writes.
        Phase::once(&[
            &memory::COMBINE_ACCESS_CHAINS,
            &targets::LEGALIZE_MULTIDIM_ARRAY,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
            &module::REMOVE_UNUSED_INTERFACE_VARIABLES,
            &targets::INTERPOLATE_FIXUP,
            &targets::INVOCATION_INTERLOCK_PLACEMENT,
            &module::FIX_OPEXTINST_OPCODES,
        ]),
    ],
};
