//! Passes that fold, merge and drop values.

mod ccp;
mod comparison;
mod conditions;
mod dead_constants;
mod dead_inserts;
mod demand;
mod fold_spec_constants;
mod freeze_spec_constants;
mod hoist;
mod range;
mod ranges;
mod reassociate;
mod redundancy;
mod simplify;
mod spec_defaults;
mod strength_reduction;
mod unify_constants;
mod vector_dce;

use spirvana_ir::{Goal, Pass};

pub use crate::freeze_spec_constants::freeze;
pub use crate::spec_defaults::set_default;

/// This crate's rows of the pass table.
pub const PASSES: &[Pass] = &[
    SIMPLIFY_INSTRUCTIONS,
    SIMPLIFY_INSTRUCTIONS_AGGRESSIVE,
    CCP,
    PROPAGATE_CONDITIONS,
    REDUNDANCY_ELIMINATION,
    REDUNDANCY_ELIMINATION_AGGRESSIVE,
    LOCAL_REDUNDANCY_ELIMINATION,
    REASSOCIATE,
    VECTOR_DCE,
    ELIMINATE_DEAD_INSERTS,
    STRENGTH_REDUCTION,
    SET_SPEC_CONST_DEFAULT_VALUE,
    FREEZE_SPEC_CONST,
    FOLD_SPEC_CONST_OP_COMPOSITE,
    UNIFY_CONST,
    ELIMINATE_DEAD_CONST,
];

pub const SIMPLIFY_INSTRUCTIONS: Pass = Pass::new(
    "simplify-instructions",
    "Fold constants, and simplify each instruction as far as it goes",
    simplify::run,
)
.also(&["eliminate-insert-extract"]);

pub const SIMPLIFY_INSTRUCTIONS_AGGRESSIVE: Pass = Pass::new(
    "simplify-instructions-aggressive",
    "Also turn work on single lanes into shuffles and vector operations",
    simplify::run,
)
.for_goal(Goal::Size);

pub const CCP: Pass = Pass::new(
    "ccp",
    "Propagate constants along the branches that can be taken",
    ccp::run,
);

pub const PROPAGATE_CONDITIONS: Pass = Pass::new(
    "propagate-conditions",
    "Decide tests and clamps by earlier branches and known ranges",
    conditions::run,
);

pub const REDUNDANCY_ELIMINATION: Pass = Pass::new(
    "redundancy-elimination",
    "Reuse values that were already computed on every path",
    redundancy::run,
);

pub const REDUNDANCY_ELIMINATION_AGGRESSIVE: Pass = Pass::new(
    "redundancy-elimination-aggressive",
    "Also share the values that two branches both compute",
    redundancy::run,
)
.for_goal(Goal::Speed);

pub const LOCAL_REDUNDANCY_ELIMINATION: Pass = Pass::new(
    "local-redundancy-elimination",
    "Reuse values that the same block already computed",
    redundancy::run_locally,
);

pub const REASSOCIATE: Pass = Pass::new(
    "reassociate",
    "Regroup products, integer sums and chains of matrices so that they take less work",
    reassociate::run,
);

pub const VECTOR_DCE: Pass = Pass::new(
    "vector-dce",
    "Stop computing vector components that nothing reads",
    vector_dce::run,
);

pub const ELIMINATE_DEAD_INSERTS: Pass = Pass::new(
    "eliminate-dead-inserts",
    "Remove insertions into composites that nothing reads",
    dead_inserts::run,
);

pub const STRENGTH_REDUCTION: Pass = Pass::new(
    "strength-reduction",
    "Multiply and divide by powers of two with shifts",
    strength_reduction::run,
);

pub const SET_SPEC_CONST_DEFAULT_VALUE: Pass = Pass::with_argument(
    "set-spec-const-default-value",
    "\"ID:VALUE ...\"",
    None,
    "Set the default values of specialization constants",
    spec_defaults::parse,
);

pub const FREEZE_SPEC_CONST: Pass = Pass::new(
    "freeze-spec-const",
    "Fix specialization constants at their default values",
    freeze_spec_constants::run,
);

pub const FOLD_SPEC_CONST_OP_COMPOSITE: Pass = Pass::new(
    "fold-spec-const-op-composite",
    "Compute the specialization constants that depend only on ordinary ones",
    fold_spec_constants::run,
);

pub const UNIFY_CONST: Pass = Pass::new(
    "unify-const",
    "Keep one of each set of equal constants",
    unify_constants::run,
);

pub const ELIMINATE_DEAD_CONST: Pass = Pass::new(
    "eliminate-dead-const",
    "Remove unused constants",
    dead_constants::run,
);
