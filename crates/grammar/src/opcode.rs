//! Families of opcodes that the grammar does not name.

use crate::{Class, Op};

impl Op {
    /// Whether it declares a type and gives it an id.
    #[inline]
    pub const fn is_type(self) -> bool {
        let info = self.info();
        info.has_result && !info.has_type && info.is_named_as_type()
    }

    /// Whether it declares a constant or a specialization constant.
    #[inline]
    pub const fn is_constant(self) -> bool {
        let info = self.info();
        info.has_type
            && (matches!(info.class, Class::ConstantCreation)
                || matches!(
                    self,
                    Op::ConstantPipeStorage
                        | Op::ConstantFunctionPointerINTEL
                        | Op::GraphConstantARM
                        | Op::ConstantSizeOfEXT
                        | Op::SpecConstantTargetINTEL
                        | Op::SpecConstantArchitectureINTEL
                        | Op::SpecConstantCapabilitiesINTEL
                        | Op::ConstantStringAMDX
                        | Op::SpecConstantStringAMDX
                ))
    }

    /// Whether it declares a constant that specialization can change.
    #[inline]
    pub fn is_spec_constant(self) -> bool {
        self.info().has_result && self.info().name_bytes().starts_with(b"OpSpecConstant")
    }

    /// Whether `OpSpecConstantOp` can name it, in a shader or in a kernel.
    #[rustfmt::skip]
    pub fn is_spec_constant_operation(self) -> bool {
        use Op::*;
        self.is_access_chain() || self.is_untyped_access_chain() || matches!(self,
            VectorShuffle | CompositeExtract | CompositeInsert | ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF
            | UConvert | SConvert | FConvert | QuantizeToF16 | ConvertPtrToU | ConvertUToPtr | PtrCastToGeneric
            | GenericCastToPtr | Bitcast | SNegate | FNegate | IAdd | FAdd | ISub | FSub | IMul | FMul | UDiv | SDiv
            | FDiv | UMod | SRem | SMod | FRem | FMod | LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd
            | LogicalNot | Select | IEqual | INotEqual | UGreaterThan | SGreaterThan | UGreaterThanEqual
            | SGreaterThanEqual | ULessThan | SLessThan | ULessThanEqual | SLessThanEqual | ShiftRightLogical
            | ShiftRightArithmetic | ShiftLeftLogical | BitwiseOr | BitwiseXor | BitwiseAnd | Not
            | CooperativeMatrixLengthKHR | CooperativeMatrixLengthNV)
    }

    /// Whether it ends a block.
    #[inline]
    pub const fn is_terminator(self) -> bool {
        self.is_branch() || self.is_return() || self.is_abort()
    }

    /// Whether it ends a block by going to another one.
    #[inline]
    pub const fn is_branch(self) -> bool {
        matches!(self, Op::Branch | Op::BranchConditional | Op::Switch)
    }

    /// Whether it ends a block by going back to the caller.
    #[inline]
    pub const fn is_return(self) -> bool {
        matches!(self, Op::Return | Op::ReturnValue)
    }

    /// Whether it ends a block without going anywhere in the module.
    #[inline]
    pub const fn is_abort(self) -> bool {
        matches!(
            self,
            Op::Kill
                | Op::Unreachable
                | Op::TerminateInvocation
                | Op::IgnoreIntersectionKHR
                | Op::TerminateRayKHR
                | Op::EmitMeshTasksEXT
                | Op::AbortKHR
        )
    }

    /// Whether it declares a structured construct.
    #[inline]
    pub fn is_merge(self) -> bool {
        matches!(self, Op::SelectionMerge | Op::LoopMerge)
    }

    /// Whether it declares a variable, typed or untyped.
    #[inline]
    pub fn is_variable(self) -> bool {
        matches!(self, Op::Variable | Op::UntypedVariableKHR)
    }

    /// Whether it calls into an extended instruction set.
    #[inline]
    pub fn is_ext_inst(self) -> bool {
        matches!(self, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
    }

    /// Whether it is one of the four access chains whose base pointer is typed.
    #[inline]
    pub const fn is_access_chain(self) -> bool {
        matches!(
            self,
            Op::AccessChain
                | Op::InBoundsAccessChain
                | Op::PtrAccessChain
                | Op::InBoundsPtrAccessChain
        )
    }

    /// Whether it is one of the four access chains that name their base type.
    #[inline]
    pub const fn is_untyped_access_chain(self) -> bool {
        matches!(
            self,
            Op::UntypedAccessChainKHR
                | Op::UntypedInBoundsAccessChainKHR
                | Op::UntypedPtrAccessChainKHR
                | Op::UntypedInBoundsPtrAccessChainKHR
        )
    }
}
