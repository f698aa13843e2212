//! `-Os`. Build systems and tests depend on its list of passes, so it is exactly that of `spirv-opt`.

use spirvana_ir::Goal;
use spirvana_passes_flow as flow;
use spirvana_passes_loops as loops;
use spirvana_passes_memory as memory;
use spirvana_passes_values as values;

use super::{Phase, Recipe};

pub const SMALL: Recipe = Recipe {
    flag: "-Os",
    help: "Optimise for size, with the pass list of spirv-opt",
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
        ]),
        // Variables become values and phis, which takes out their loads and stores.
        Phase::once(&[
            &memory::PRIVATE_TO_LOCAL,
            &memory::SCALAR_REPLACEMENT,
            &memory::SSA_REWRITE,
        ]),
        // Constants now reach branches and loop bounds, which decides them.
        Phase::once(&[
            &values::CCP,
            &loops::LOOP_UNROLL,
            &flow::ELIMINATE_DEAD_BRANCHES,
            &values::SIMPLIFY_INSTRUCTIONS,
        ]),
        // Arrays that a loop counter indexed can now be split, and small branches become
        // selections.
        Phase::once(&[
            &memory::SCALAR_REPLACEMENT,
            &memory::ELIMINATE_LOCAL_SINGLE_STORE,
            &flow::IF_CONVERSION,
            &values::SIMPLIFY_INSTRUCTIONS,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
            &flow::ELIMINATE_DEAD_BRANCHES,
            &flow::MERGE_BLOCKS,
        ]),
        // What is left in memory is read more directly, so that lanes and members that nothing
        // reads can go.
        Phase::once(&[
            &memory::CONVERT_LOCAL_ACCESS_CHAINS,
            &memory::ELIMINATE_LOCAL_SINGLE_BLOCK,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
            &memory::COPY_PROPAGATE_ARRAYS,
            &values::VECTOR_DCE,
            &values::ELIMINATE_DEAD_INSERTS,
            &memory::ELIMINATE_DEAD_MEMBERS,
        ]),
        // The last variables become values, and what that made equal or dead goes.
        Phase::once(&[
            &memory::ELIMINATE_LOCAL_SINGLE_STORE,
            &flow::MERGE_BLOCKS,
            &memory::SSA_REWRITE,
            &values::REDUNDANCY_ELIMINATION,
            &values::SIMPLIFY_INSTRUCTIONS,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
            &flow::CFG_CLEANUP,
        ]),
    ],
};
