//! `-Oz`.

use spirvana_ir::Goal;
use spirvana_passes_flow as flow;
use spirvana_passes_loops as loops;
use spirvana_passes_memory as memory;
use spirvana_passes_module as module;
use spirvana_passes_values as values;

use super::{Phase, Recipe};

pub const SMALLEST: Recipe = Recipe {
    flag: "-Oz",
    help: "Optimise further for size, until nothing changes",
    goal: Goal::Size,
    phases: &[
        // Dead code goes and parameters become values first, so that inlining is judged on the true
        // size of each function.
        Phase::once(&[
            &flow::WRAP_OPKILL,
            &flow::ELIMINATE_DEAD_BRANCHES,
            &flow::ELIMINATE_DEAD_FUNCTIONS,
            &values::FOLD_SPEC_CONST_OP_COMPOSITE,
            &values::UNIFY_CONST,
            &flow::PASS_BY_VALUE,
        ]),
        // A function that shrinks may become worth inlining, and an inlined one shrinks further
        // with its arguments known.
        Phase::repeated(&[
            &flow::INLINE_FOR_SIZE,
            &flow::ELIMINATE_DEAD_FUNCTIONS,
            &memory::PRIVATE_TO_LOCAL,
            &flow::PASS_BY_VALUE,
            &memory::SCALAR_REPLACEMENT,
            &memory::CONVERT_LOCAL_ACCESS_CHAINS,
            &memory::SSA_REWRITE,
            &flow::PROPAGATE_ARGUMENTS,
            &values::CCP,
            &values::SIMPLIFY_INSTRUCTIONS_AGGRESSIVE,
            &loops::LOOP_UNROLL_SMALL,
            &flow::ELIMINATE_DEAD_BRANCHES,
            &memory::COMBINE_ACCESS_CHAINS_FOR_SIZE,
            &memory::COPY_PROPAGATE_ARRAYS,
            &values::REDUNDANCY_ELIMINATION_AGGRESSIVE,
            &flow::REUSE_CALLS,
            &memory::FORWARD_MEMORY,
            &values::PROPAGATE_CONDITIONS,
            &values::VECTOR_DCE,
            &values::ELIMINATE_DEAD_INSERTS,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
            &flow::ELIMINATE_DEAD_PARAMETERS,
            &memory::ELIMINATE_DEAD_MEMBERS,
            &flow::FLATTEN_BRANCHES,
            &loops::SIMPLIFY_EXITS,
            &loops::ELIMINATE_LOOP_GUARDS,
            &flow::ELIMINATE_DEAD_BRANCHES,
            &flow::MERGE_BLOCKS,
            &flow::MERGE_FUNCTIONS,
        ]),
        // This costs no words, and takes work off the paths that do not need it.
        Phase::once(&[&flow::SINK_VALUES]),
        // Declarations are merged and trimmed last, when no pass will add any.
        Phase::once(&[
            &flow::IF_CONVERSION,
            &memory::INITIALIZE_CONSTANT_TABLES,
            &module::NULL_CONSTANTS,
            &values::UNIFY_CONST,
            &module::REMOVE_DUPLICATES_KEEP_NAMES,
            &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
            &flow::MERGE_BLOCKS,
            &module::ELIMINATE_DEAD_STRINGS,
            &module::TRIM_CAPABILITIES,
        ]),
    ],
};
