//! The pass table and the recipes.

use spirvana_ir::Pass;

/// The passes on one subject.
#[derive(Clone, Copy, Debug)]
pub struct Subject {
    /// A heading for them.
    pub title: &'static str,
    /// Their rows.
    pub passes: &'static [Pass],
}

/// The pass table.
pub const SUBJECTS: &[Subject] = &[
    Subject {
        title: "Values and constants",
        passes: spirvana_passes_values::PASSES,
    },
    Subject {
        title: "Variables and memory",
        passes: spirvana_passes_memory::PASSES,
    },
    Subject {
        title: "Control flow, calls and dead code",
        passes: spirvana_passes_flow::PASSES,
    },
    Subject {
        title: "Loops",
        passes: spirvana_passes_loops::PASSES,
    },
    Subject {
        title: "Declarations and interfaces",
        passes: spirvana_passes_module::PASSES,
    },
    Subject {
        title: "Resources and stage interfaces",
        passes: spirvana_passes_resources::PASSES,
    },
    Subject {
        title: "Targets and precision",
        passes: spirvana_passes_targets::PASSES,
    },
];

/// Every row of the pass table.
pub fn passes() -> impl Iterator<Item = &'static Pass> + Clone {
    SUBJECTS.iter().flat_map(|subject| subject.passes)
}

/// A list of passes under one flag.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    /// The flag, with its dashes.
    pub flag: &'static str,
    /// One line on what it is for.
    pub help: &'static str,
    /// The flags of its passes, without their dashes, between white space. Those between `[` and `]` are repeated
    /// until they change nothing, a few times at most. Such groups do not nest.
    pub passes: &'static str,
}

/// Every recipe.
pub const RECIPES: &[Recipe] = &[
    Recipe {
        flag: "-O",
        help: "Optimise for run time, with the pass list of spirv-opt",
        passes: "wrap-opkill eliminate-dead-branches merge-return inline-entry-points-exhaustive
            eliminate-dead-functions eliminate-dead-code-aggressive private-to-local eliminate-local-single-block
            eliminate-local-single-store eliminate-dead-code-aggressive scalar-replacement=0
            convert-local-access-chains eliminate-local-single-block eliminate-local-single-store
            eliminate-dead-code-aggressive ssa-rewrite eliminate-dead-code-aggressive ccp
            eliminate-dead-code-aggressive loop-unroll eliminate-dead-branches redundancy-elimination
            combine-access-chains simplify-instructions scalar-replacement=0 convert-local-access-chains
            eliminate-local-single-block eliminate-local-single-store eliminate-dead-code-aggressive ssa-rewrite
            eliminate-dead-code-aggressive vector-dce eliminate-dead-inserts eliminate-dead-branches
            simplify-instructions if-conversion copy-propagate-arrays reduce-load-size
            eliminate-dead-code-aggressive merge-blocks redundancy-elimination eliminate-dead-branches merge-blocks
            simplify-instructions",
    },
    Recipe {
        flag: "-Os",
        help: "Optimise for size, with the pass list of spirv-opt",
        passes: "wrap-opkill eliminate-dead-branches merge-return inline-entry-points-exhaustive
            eliminate-dead-functions private-to-local scalar-replacement=0 ssa-rewrite ccp loop-unroll
            eliminate-dead-branches simplify-instructions scalar-replacement=0 eliminate-local-single-store
            if-conversion simplify-instructions eliminate-dead-code-aggressive eliminate-dead-branches merge-blocks
            convert-local-access-chains eliminate-local-single-block eliminate-dead-code-aggressive
            copy-propagate-arrays vector-dce eliminate-dead-inserts eliminate-dead-members
            eliminate-local-single-store merge-blocks ssa-rewrite redundancy-elimination simplify-instructions
            eliminate-dead-code-aggressive cfg-cleanup",
    },
    Recipe {
        flag: "-O3",
        help: "Optimise further for run time, until nothing changes",
        passes: "wrap-opkill eliminate-dead-branches merge-return inline-entry-points-exhaustive
            eliminate-dead-functions fold-spec-const-op-composite unify-const private-to-local
            eliminate-local-single-block eliminate-local-single-store eliminate-dead-code-aggressive
            scalar-replacement=0 convert-local-access-chains ssa-rewrite ccp
            [ simplify-instructions-aggressive loop-unroll-aggressive loop-unroll-small eliminate-dead-branches
            combine-access-chains scalar-replacement=0 convert-local-access-chains ssa-rewrite copy-propagate-arrays
            redundancy-elimination-aggressive forward-memory propagate-conditions vector-dce eliminate-dead-inserts
            reduce-load-size eliminate-dead-code-aggressive flatten-branches simplify-exits eliminate-loop-guards
            eliminate-dead-branches merge-blocks ]
            if-conversion initialize-constant-tables loop-invariant-code-motion redundancy-elimination-aggressive
            eliminate-dead-code-aggressive merge-blocks",
    },
    Recipe {
        flag: "-Oz",
        help: "Optimise further for size, until nothing changes",
        passes: "wrap-opkill eliminate-dead-branches eliminate-dead-functions fold-spec-const-op-composite
            unify-const pass-by-value
            [ inline-for-size eliminate-dead-functions private-to-local pass-by-value scalar-replacement=0
            convert-local-access-chains ssa-rewrite propagate-arguments ccp simplify-instructions-aggressive
            loop-unroll-small eliminate-dead-branches combine-access-chains-for-size copy-propagate-arrays
            redundancy-elimination-aggressive reuse-calls forward-memory propagate-conditions vector-dce
            eliminate-dead-inserts eliminate-dead-code-aggressive eliminate-dead-parameters eliminate-dead-members
            flatten-branches simplify-exits eliminate-loop-guards eliminate-dead-branches merge-blocks
            merge-functions ]
            if-conversion initialize-constant-tables null-constants unify-const remove-duplicates-keep-names
            eliminate-dead-code-aggressive merge-blocks eliminate-dead-strings trim-capabilities",
    },
    Recipe {
        flag: "--legalize-hlsl",
        help: "Turn what an HLSL front end makes into SPIR-V that Vulkan takes",
        passes: "wrap-opkill eliminate-dead-branches merge-return inline-entry-points-exhaustive
            eliminate-dead-functions private-to-local fix-storage-class eliminate-local-single-block
            eliminate-local-single-store eliminate-dead-code-aggressive scalar-replacement=0
            eliminate-local-single-block eliminate-local-single-store eliminate-dead-code-aggressive ssa-rewrite
            eliminate-dead-code-aggressive ccp loop-unroll eliminate-dead-branches simplify-instructions
            eliminate-dead-code-aggressive copy-propagate-arrays vector-dce eliminate-dead-inserts reduce-load-size
            eliminate-dead-code-aggressive combine-access-chains legalize-multidim-array
            eliminate-dead-code-aggressive remove-unused-interface-variables interpolate-fixup
            invocation-interlock-placement fix-opextinst-opcodes",
    },
];
