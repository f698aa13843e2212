//! Passes on variables, loads and stores.

mod combine_access_chains;
mod constant_tables;
mod convert_local_access_chains;
mod copy_propagate_arrays;
mod eliminate_dead_members;
mod fix_storage_class;
mod forward;
mod locals;
mod private_to_local;
mod reduce_load_size;
mod retype;
mod scalar_replacement;
mod single_store;
mod ssa_rewrite;
mod writes;

use spirvana_ir::{Goal, Pass};

/// This crate's rows of the pass table.
pub const PASSES: &[Pass] = &[
    SSA_REWRITE,
    ELIMINATE_LOCAL_SINGLE_BLOCK,
    ELIMINATE_LOCAL_SINGLE_STORE,
    SCALAR_REPLACEMENT,
    CONVERT_LOCAL_ACCESS_CHAINS,
    PRIVATE_TO_LOCAL,
    FORWARD_MEMORY,
    INITIALIZE_CONSTANT_TABLES,
    COMBINE_ACCESS_CHAINS,
    COMBINE_ACCESS_CHAINS_FOR_SIZE,
    COPY_PROPAGATE_ARRAYS,
    REDUCE_LOAD_SIZE,
    ELIMINATE_DEAD_MEMBERS,
    FIX_STORAGE_CLASS,
];

pub const SSA_REWRITE: Pass = Pass::new(
    "ssa-rewrite",
    "Replace the loads of local variables with values and phis",
    ssa_rewrite::run,
)
.also(&["eliminate-local-multi-store"]);

pub const ELIMINATE_LOCAL_SINGLE_BLOCK: Pass = Pass::new(
    "eliminate-local-single-block",
    "Remove the loads and stores of local variables that their block makes needless",
    forward::locals::run,
);

pub const ELIMINATE_LOCAL_SINGLE_STORE: Pass = Pass::new(
    "eliminate-local-single-store",
    "Replace the loads of local variables that are stored once",
    single_store::run,
);

pub const SCALAR_REPLACEMENT: Pass = Pass::with_argument(
    "scalar-replacement",
    "N",
    Some("0"),
    "Split local structs and arrays of at most N parts (0: any number) \
     into one variable for each part",
    scalar_replacement::with_limit,
)
.printed_as("scalar-replacement=");

pub const CONVERT_LOCAL_ACCESS_CHAINS: Pass = Pass::new(
    "convert-local-access-chains",
    "Turn constant access chains into local variables into extracts and inserts",
    convert_local_access_chains::run,
);

pub const PRIVATE_TO_LOCAL: Pass = Pass::new(
    "private-to-local",
    "Move Private variables into the functions that use them, where no value has to outlive a call",
    private_to_local::run,
);

pub const FORWARD_MEMORY: Pass = Pass::new(
    "forward-memory",
    "Reuse what any memory is known to hold, and remove overwritten stores",
    forward::memory::run,
);

pub const INITIALIZE_CONSTANT_TABLES: Pass = Pass::new(
    "initialize-constant-tables",
    "Have local variables that only hold one constant start with it, and merge equal ones",
    constant_tables::run,
);

pub const COMBINE_ACCESS_CHAINS: Pass = Pass::new(
    "combine-access-chains",
    "Join access chains that build on each other",
    combine_access_chains::run,
);

pub const COMBINE_ACCESS_CHAINS_FOR_SIZE: Pass = Pass::new(
    "combine-access-chains-for-size",
    "Join access chains where that takes fewer words",
    combine_access_chains::run,
)
.for_goal(Goal::Size);

pub const COPY_PROPAGATE_ARRAYS: Pass = Pass::new(
    "copy-propagate-arrays",
    "Read unchanging memory directly instead of through a local copy",
    copy_propagate_arrays::run,
);

pub const REDUCE_LOAD_SIZE: Pass = Pass::with_argument(
    "reduce-load-size",
    "SHARE",
    Some("0.9"),
    "Load only the used parts of a uniform or input aggregate, if they are less than SHARE of it",
    reduce_load_size::with_threshold,
);

pub const ELIMINATE_DEAD_MEMBERS: Pass = Pass::new(
    "eliminate-dead-members",
    "Remove the struct members that nothing reads",
    eliminate_dead_members::run,
);

pub const FIX_STORAGE_CLASS: Pass = Pass::new(
    "fix-storage-class",
    "Give derived pointers the storage class and type of the variable that they point into",
    fix_storage_class::run,
);
