//! `-O`. Build systems and tests depend on its list of passes, so it is exactly that of `spirv-opt`.

use spirvana_ir::Goal;
use spirvana_passes_flow as flow;
use spirvana_passes_loops as loops;
use spirvana_passes_memory as memory;
use spirvana_passes_values as values;

use super::{Phase, Recipe};

pub const PERFORMANCE: Recipe = Recipe {
    flag: "-O",
    help: "Optimise for run time, with the pass list of spirv-opt",
    goal: Goal::Neutral,
    phases: &[
        // Every call is inlined first, because the other passes see one function at a time. A
        // callee must have one return, and no OpKill where a continue construct would get it.
        Phase::once(&[
            &flow::WRAP_OPKILL,
            &flow::ELIMINATE_DEAD_BRANCHES,
            &flow::MERGE_RETURN,
            &flow::INLINE_ENTRY_POINTS_EXHAUSTIVE,
            &flow::ELIMINATE_DEAD_FUNCTIONS,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
        ]),
        // Inlining leaves a variable for each parameter and result. The cheap passes take those
        // out, so that the costly ones have less to look at.
        Phase::once(&[
            &memory::PRIVATE_TO_LOCAL,
            &memory::ELIMINATE_LOCAL_SINGLE_BLOCK,
            &memory::ELIMINATE_LOCAL_SINGLE_STORE,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
        ]),
        // Structs and arrays are split into parts, and what is left in local variables becomes
        // values and phis.
        Phase::once(&[
            &memory::SCALAR_REPLACEMENT,
            &memory::CONVERT_LOCAL_ACCESS_CHAINS,
            &memory::ELIMINATE_LOCAL_SINGLE_BLOCK,
            &memory::ELIMINATE_LOCAL_SINGLE_STORE,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
            &memory::SSA_REWRITE,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
        ]),
        // Constants now reach branches and loop bounds, which decides them.
        Phase::once(&[
            &values::CCP,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
            &loops::LOOP_UNROLL,
            &flow::ELIMINATE_DEAD_BRANCHES,
        ]),
        // Unrolled iterations repeat each other and index with constants.
        Phase::once(&[
            &values::REDUNDANCY_ELIMINATION,
            &memory::COMBINE_ACCESS_CHAINS,
            &values::SIMPLIFY_INSTRUCTIONS,
        ]),
        // Arrays that a loop counter indexed can only now be split and become values.
        Phase::once(&[
            &memory::SCALAR_REPLACEMENT,
            &memory::CONVERT_LOCAL_ACCESS_CHAINS,
            &memory::ELIMINATE_LOCAL_SINGLE_BLOCK,
            &memory::ELIMINATE_LOCAL_SINGLE_STORE,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
            &memory::SSA_REWRITE,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
        ]),
        // Composites are now built and taken apart in values, so lanes and members that nothing
        // reads can go.
        Phase::once(&[
            &values::VECTOR_DCE,
            &values::ELIMINATE_DEAD_INSERTS,
            &flow::ELIMINATE_DEAD_BRANCHES,
            &values::SIMPLIFY_INSTRUCTIONS,
            &flow::IF_CONVERSION,
            &memory::COPY_PROPAGATE_ARRAYS,
            &memory::REDUCE_LOAD_SIZE,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
        ]),
        // Joined blocks show a few more equal values and decided branches.
        Phase::once(&[
            &flow::MERGE_BLOCKS,
            &values::REDUNDANCY_ELIMINATION,
            &flow::ELIMINATE_DEAD_BRANCHES,
            &flow::MERGE_BLOCKS,
            &values::SIMPLIFY_INSTRUCTIONS,
        ]),
    ],
};
