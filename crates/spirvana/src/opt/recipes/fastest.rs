//! `-O3`.

use spirvana_ir::Goal;
use spirvana_passes_flow as flow;
use spirvana_passes_loops as loops;
use spirvana_passes_memory as memory;
use spirvana_passes_values as values;

use super::{Phase, Recipe};

pub const FASTEST: Recipe = Recipe {
    flag: "-O3",
    help: "Optimise further for run time, until nothing changes",
    goal: Goal::Speed,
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
        // Variables become values and constants spread, once, so that the repeated phase starts on
        // little code.
        Phase::once(&[
            &values::FOLD_SPEC_CONST_OP_COMPOSITE,
            &values::UNIFY_CONST,
            &memory::PRIVATE_TO_LOCAL,
            &memory::ELIMINATE_LOCAL_SINGLE_BLOCK,
            &memory::ELIMINATE_LOCAL_SINGLE_STORE,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
            &memory::SCALAR_REPLACEMENT,
            &memory::CONVERT_LOCAL_ACCESS_CHAINS,
            &memory::SSA_REWRITE,
            &values::CCP,
        ]),
        // Each of these gives the others work: an unrolled loop indexes with constants, a split
        // array becomes values, and values decide branches.
        Phase::repeated(&[
            &values::SIMPLIFY_INSTRUCTIONS_AGGRESSIVE,
            &loops::LOOP_UNROLL_AGGRESSIVE,
            &loops::LOOP_UNROLL_SMALL,
            &flow::ELIMINATE_DEAD_BRANCHES,
            &memory::COMBINE_ACCESS_CHAINS,
            &memory::SCALAR_REPLACEMENT,
            &memory::CONVERT_LOCAL_ACCESS_CHAINS,
            &memory::SSA_REWRITE,
            &memory::COPY_PROPAGATE_ARRAYS,
            &values::REDUNDANCY_ELIMINATION_AGGRESSIVE,
            &memory::FORWARD_MEMORY,
            &values::PROPAGATE_CONDITIONS,
            &values::VECTOR_DCE,
            &values::ELIMINATE_DEAD_INSERTS,
            &memory::REDUCE_LOAD_SIZE,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
            &flow::FLATTEN_BRANCHES,
            &loops::SIMPLIFY_EXITS,
            &loops::ELIMINATE_LOOP_GUARDS,
            &flow::ELIMINATE_DEAD_BRANCHES,
            &flow::MERGE_BLOCKS,
        ]),
        // These hide from the repeated phase what it needs to see, such as a branch or the stores
        // to a table, so they come after it. Regrouping brings constants and equal values together.
        Phase::once(&[
            &flow::IF_CONVERSION,
            &memory::INITIALIZE_CONSTANT_TABLES,
            &values::REASSOCIATE,
            &values::SIMPLIFY_INSTRUCTIONS,
            &values::REDUNDANCY_ELIMINATION_AGGRESSIVE,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
            &flow::MERGE_BLOCKS,
        ]),
        // What is computed is now settled, so the registers that it needs can be counted. Sinking
        // comes first, since it frees some for what leaves the loops.
        Phase::once(&[
            &flow::SINK_VALUES,
            &loops::HOIST_INVARIANTS,
            &flow::MERGE_BLOCKS,
        ]),
    ],
};
