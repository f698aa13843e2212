//! The passes by their names in this interface.

/// Declares [`Passes`]. A row has its variant and its flag, which is empty if it does nothing.
macro_rules! passes {
    ($($variant:ident $flag:literal,)*) => {
        /// A pass. `spirvana opt --help` describes each under its flag.
        ///
        /// Those with no flag do nothing: every run keeps line information in its shortest form.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(C)]
        pub enum Passes {
            $(#[doc = concat!("Flag: ", $flag)] $variant,)*
        }

        /// The flag of each pass, in the order of the variants.
        const FLAGS: &[&str] = &[$($flag,)*];
    };
}

passes! {
    AggressiveDCE "--eliminate-dead-code-aggressive",
    AmdExtToKhr "--amd-ext-to-khr",
    BlockMerge "--merge-blocks",
    ConditionalConstantPropagation "--ccp",
    CFGCleanup "--cfg-cleanup",
    CodeSinking "--code-sink",
    CombineAccessChains "--combine-access-chains",
    CompactIds "--compact-ids",
    ConvertRelaxedToHalf "--convert-relaxed-to-half",
    CopyPropagateArrays "--copy-propagate-arrays",
    DeadBranchElim "--eliminate-dead-branches",
    DeadInsertElim "--eliminate-dead-inserts",
    DeadVariableElimination "--eliminate-dead-variables",
    DescriptorScalarReplacement "--descriptor-scalar-replacement",
    EliminateDeadConstant "--eliminate-dead-const",
    EliminateDeadFunctions "--eliminate-dead-functions",
    EliminateDeadMembers "--eliminate-dead-members",
    FixStorageClass "--fix-storage-class",
    FlattenDecoration "--flatten-decorations",
    FoldSpecConstantOpAndComposite "--fold-spec-const-op-composite",
    FreezeSpecConstantValue "--freeze-spec-const",
    GraphicsRobustAccess "--graphics-robust-access",
    IfConversion "--if-conversion",
    InlineExhaustive "--inline-entry-points-exhaustive",
    InlineOpaque "--inline-entry-points-opaque",
    InsertExtractElim "--eliminate-insert-extract",
    InterpolateFixup "--interpolate-fixup",
    LocalAccessChainConvert "--convert-local-access-chains",
    LocalMultiStoreElim "--eliminate-local-multi-store",
    LocalRedundancyElimination "--local-redundancy-elimination",
    LocalSingleBlockLoadStoreElim "--eliminate-local-single-block",
    LocalSingleStoreElim "--eliminate-local-single-store",
    LoopInvariantCodeMotion "--loop-invariant-code-motion",
    LoopPeeling "--loop-peeling",
    LoopUnswitch "--loop-unswitch",
    MergeReturn "--merge-return",
    Null "",
    PrivateToLocal "--private-to-local",
    PropagateLineInfo "",
    ReduceLoadSize "--reduce-load-size",
    RedundancyElimination "--redundancy-elimination",
    RedundantLineInfoElim "",
    RelaxFloatOps "--relax-float-ops",
    RemoveDuplicates "--remove-duplicates",
    RemoveUnusedInterfaceVariables "--remove-unused-interface-variables",
    ReplaceInvalidOpcode "--replace-invalid-opcode",
    Simplification "--simplify-instructions",
    SSARewrite "--ssa-rewrite",
    StrengthReduction "--strength-reduction",
    StripDebugInfo "--strip-debug",
    StripNonSemanticInfo "--strip-nonsemantic",
    UnifyConstant "--unify-const",
    UpgradeMemoryModel "--upgrade-memory-model",
    VectorDCE "--vector-dce",
    Workaround1209 "--workaround-1209",
    WrapOpKill "--wrap-opkill",
}

impl Passes {
    pub(crate) fn flag(self) -> Option<&'static str> {
        Some(FLAGS[self as usize]).filter(|flag| !flag.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::FLAGS;

    #[test]
    fn every_flag_adds_one_pass() {
        for flag in FLAGS.iter().filter(|flag| !flag.is_empty()) {
            let mut optimizer = spirvana::Optimizer::default();
            optimizer.add_flag(flag).unwrap();
            assert_eq!(optimizer.pass_names().count(), 1, "{flag}");
        }
    }
}
