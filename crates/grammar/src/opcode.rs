//! Families of opcodes that the grammar does not name.
//!
//! Code asks these and never looks at an opcode's spelling. The tests do compare the two, so that
//! a new grammar cannot add a member to a family unnoticed.

use crate::{Class, Op};

impl Op {
    /// Whether it declares a type and gives it an id.
    #[inline]
    pub const fn is_type(self) -> bool {
        let info = self.info();
        let is_declaration = matches!(info.class, Class::TypeDeclaration);
        (is_declaration && info.has_result)
            || self.is_motion_estimation_type()
            || matches!(
                self,
                Op::TypeNodePayloadArrayAMDX | Op::TypeTaskSequenceALTERA
            )
    }

    /// Whether it declares a type of `SPV_INTEL_device_side_avc_motion_estimation`. The grammar
    /// does not class these as type declarations.
    #[inline]
    pub const fn is_motion_estimation_type(self) -> bool {
        matches!(
            self,
            Op::TypeVmeImageINTEL
                | Op::TypeAvcImePayloadINTEL
                | Op::TypeAvcRefPayloadINTEL
                | Op::TypeAvcSicPayloadINTEL
                | Op::TypeAvcMcePayloadINTEL
                | Op::TypeAvcMceResultINTEL
                | Op::TypeAvcImeResultINTEL
                | Op::TypeAvcImeResultSingleReferenceStreamoutINTEL
                | Op::TypeAvcImeResultDualReferenceStreamoutINTEL
                | Op::TypeAvcImeSingleReferenceStreaminINTEL
                | Op::TypeAvcImeDualReferenceStreaminINTEL
                | Op::TypeAvcRefResultINTEL
                | Op::TypeAvcSicResultINTEL
        )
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
    pub const fn is_spec_constant(self) -> bool {
        matches!(
            self,
            Op::SpecConstantTrue
                | Op::SpecConstantFalse
                | Op::SpecConstant
                | Op::SpecConstantComposite
                | Op::SpecConstantOp
                | Op::SpecConstantCompositeReplicateEXT
                | Op::SpecConstantStringAMDX
                | Op::SpecConstantDataKHR
                | Op::SpecConstantTargetINTEL
                | Op::SpecConstantArchitectureINTEL
                | Op::SpecConstantCapabilitiesINTEL
        )
    }

    /// Whether `OpSpecConstantOp` can name it, in a shader or in a kernel.
    pub fn is_spec_constant_operation(self) -> bool {
        self.is_access_chain()
            || self.is_untyped_access_chain()
            || matches!(
                self,
                Op::VectorShuffle
                    | Op::CompositeExtract
                    | Op::CompositeInsert
                    | Op::ConvertFToU
                    | Op::ConvertFToS
                    | Op::ConvertSToF
                    | Op::ConvertUToF
                    | Op::UConvert
                    | Op::SConvert
                    | Op::FConvert
                    | Op::QuantizeToF16
                    | Op::ConvertPtrToU
                    | Op::ConvertUToPtr
                    | Op::PtrCastToGeneric
                    | Op::GenericCastToPtr
                    | Op::Bitcast
                    | Op::SNegate
                    | Op::FNegate
                    | Op::IAdd
                    | Op::FAdd
                    | Op::ISub
                    | Op::FSub
                    | Op::IMul
                    | Op::FMul
                    | Op::UDiv
                    | Op::SDiv
                    | Op::FDiv
                    | Op::UMod
                    | Op::SRem
                    | Op::SMod
                    | Op::FRem
                    | Op::FMod
                    | Op::LogicalEqual
                    | Op::LogicalNotEqual
                    | Op::LogicalOr
                    | Op::LogicalAnd
                    | Op::LogicalNot
                    | Op::Select
                    | Op::IEqual
                    | Op::INotEqual
                    | Op::UGreaterThan
                    | Op::SGreaterThan
                    | Op::UGreaterThanEqual
                    | Op::SGreaterThanEqual
                    | Op::ULessThan
                    | Op::SLessThan
                    | Op::ULessThanEqual
                    | Op::SLessThanEqual
                    | Op::ShiftRightLogical
                    | Op::ShiftRightArithmetic
                    | Op::ShiftLeftLogical
                    | Op::BitwiseOr
                    | Op::BitwiseXor
                    | Op::BitwiseAnd
                    | Op::Not
                    | Op::CooperativeMatrixLengthKHR
                    | Op::CooperativeMatrixLengthNV
            )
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

    /// Whether it always compares values with those of neighbouring invocations: to give a
    /// derivative, or to choose a level of detail.
    #[inline]
    pub const fn takes_derivatives(self) -> bool {
        self.is_derivative() || self.is_implicit_lod_sample() || matches!(self, Op::ImageQueryLod)
    }

    /// Whether it takes derivatives always, or with some image operands: a footprint has an
    /// implicit level of detail unless it has Lod or Grad, and a gather has one if it has Bias
    /// (`SPV_AMD_texture_gather_bias_lod`).
    #[inline]
    pub const fn may_take_derivatives(self) -> bool {
        self.takes_derivatives() || self.is_gather() || matches!(self, Op::ImageSampleFootprintNV)
    }

    /// Whether it is `OpDPdx`, `OpDPdy`, `OpFwidth`, or the fine or coarse form of one.
    #[inline]
    pub const fn is_derivative(self) -> bool {
        matches!(self.info().class, Class::Derivative)
    }

    /// Whether it samples an image at a level of detail that comes from derivatives.
    #[inline]
    pub const fn is_implicit_lod_sample(self) -> bool {
        matches!(
            self,
            Op::ImageSampleImplicitLod
                | Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleProjImplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageSparseSampleImplicitLod
                | Op::ImageSparseSampleDrefImplicitLod
                | Op::ImageSparseSampleProjImplicitLod
                | Op::ImageSparseSampleProjDrefImplicitLod
        )
    }

    /// Whether it samples an image at a level of detail that its operands give.
    #[inline]
    pub const fn is_explicit_lod_sample(self) -> bool {
        matches!(
            self,
            Op::ImageSampleExplicitLod
                | Op::ImageSampleDrefExplicitLod
                | Op::ImageSampleProjExplicitLod
                | Op::ImageSampleProjDrefExplicitLod
                | Op::ImageSparseSampleExplicitLod
                | Op::ImageSparseSampleDrefExplicitLod
                | Op::ImageSparseSampleProjExplicitLod
                | Op::ImageSparseSampleProjDrefExplicitLod
        )
    }

    /// Whether it is one of the four core instructions that gather from four texels.
    #[inline]
    pub const fn is_gather(self) -> bool {
        matches!(
            self,
            Op::ImageGather
                | Op::ImageDrefGather
                | Op::ImageSparseGather
                | Op::ImageSparseDrefGather
        )
    }

    /// Whether it asks about an image, and reads none of its texels.
    #[inline]
    pub const fn is_image_query(self) -> bool {
        matches!(
            self,
            Op::ImageQueryFormat
                | Op::ImageQueryOrder
                | Op::ImageQuerySizeLod
                | Op::ImageQuerySize
                | Op::ImageQueryLod
                | Op::ImageQueryLevels
                | Op::ImageQuerySamples
        )
    }

    /// Whether it accesses memory atomically.
    #[inline]
    pub const fn is_atomic(self) -> bool {
        matches!(self.info().class, Class::Atomic)
    }

    /// Whether it applies a decoration, or declares or applies a group of them.
    #[inline]
    pub const fn is_annotation(self) -> bool {
        matches!(self.info().class, Class::Annotation)
    }

    /// Whether its first operand is a ray query, which it reads or changes.
    #[inline]
    pub const fn is_ray_query(self) -> bool {
        self.changes_ray_query() || self.is_ray_query_getter()
    }

    /// Whether it starts, advances or ends a ray query, or commits one of its intersections.
    #[inline]
    pub const fn changes_ray_query(self) -> bool {
        matches!(
            self,
            Op::RayQueryInitializeKHR
                | Op::RayQueryTerminateKHR
                | Op::RayQueryGenerateIntersectionKHR
                | Op::RayQueryConfirmIntersectionKHR
                | Op::RayQueryProceedKHR
        )
    }

    /// Whether it reads a ray query and leaves it as it is.
    #[inline]
    pub const fn is_ray_query_getter(self) -> bool {
        matches!(
            self,
            Op::RayQueryGetIntersectionTypeKHR
                | Op::RayQueryGetIntersectionTriangleVertexPositionsKHR
                | Op::RayQueryGetIntersectionClusterIdNV
                | Op::RayQueryGetIntersectionSpherePositionNV
                | Op::RayQueryGetIntersectionSphereRadiusNV
                | Op::RayQueryGetIntersectionLSSPositionsNV
                | Op::RayQueryGetIntersectionLSSRadiiNV
                | Op::RayQueryGetIntersectionLSSHitValueNV
                | Op::RayQueryIsSphereHitNV
                | Op::RayQueryIsLSSHitNV
                | Op::RayQueryGetRayTMinKHR
                | Op::RayQueryGetRayFlagsKHR
                | Op::RayQueryGetIntersectionTKHR
                | Op::RayQueryGetIntersectionInstanceCustomIndexKHR
                | Op::RayQueryGetIntersectionInstanceIdKHR
                | Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
                | Op::RayQueryGetIntersectionGeometryIndexKHR
                | Op::RayQueryGetIntersectionPrimitiveIndexKHR
                | Op::RayQueryGetIntersectionBarycentricsKHR
                | Op::RayQueryGetIntersectionFrontFaceKHR
                | Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR
                | Op::RayQueryGetIntersectionObjectRayDirectionKHR
                | Op::RayQueryGetIntersectionObjectRayOriginKHR
                | Op::RayQueryGetWorldRayDirectionKHR
                | Op::RayQueryGetWorldRayOriginKHR
                | Op::RayQueryGetIntersectionObjectToWorldKHR
                | Op::RayQueryGetIntersectionWorldToObjectKHR
        )
    }

    /// Whether a subgroup reads a block of a buffer or an image with it, and gets it as the result.
    #[inline]
    pub const fn is_subgroup_block_read(self) -> bool {
        matches!(
            self,
            Op::SubgroupBlockReadINTEL
                | Op::SubgroupImageBlockReadINTEL
                | Op::SubgroupImageMediaBlockReadINTEL
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_family(is_member: fn(Op) -> bool, is_named_so: fn(&str) -> bool) {
        for &op in Op::ALL {
            assert_eq!(is_member(op), is_named_so(op.name()), "{op}");
        }
    }

    #[test]
    fn declarations_agree_with_their_names() {
        assert_family(Op::is_type, |name| {
            let has_no_result =
                matches!(name, "OpTypeForwardPointer" | "OpTypeStructContinuedINTEL");
            name.starts_with("OpType") && !has_no_result
        });
        assert_family(Op::is_spec_constant, |name| {
            name.starts_with("OpSpecConstant") && !name.contains("Continued")
        });
        assert_family(Op::is_annotation, |name| name.contains("Decorat"));
    }

    #[test]
    fn image_families_agree_with_their_names() {
        assert_family(Op::is_implicit_lod_sample, |name| {
            name.ends_with("ImplicitLod")
        });
        assert_family(Op::is_explicit_lod_sample, |name| {
            name.ends_with("ExplicitLod")
        });
        assert_family(Op::is_image_query, |name| name.starts_with("OpImageQuery"));
        assert_family(Op::is_gather, |name| {
            name.starts_with("OpImage") && name.ends_with("Gather")
        });
    }

    #[test]
    fn memory_families_agree_with_their_names() {
        assert_family(Op::is_atomic, |name| name.starts_with("OpAtomic"));
        assert_family(Op::is_ray_query, |name| name.starts_with("OpRayQuery"));
        assert_family(Op::is_subgroup_block_read, |name| {
            name.ends_with("ReadINTEL")
        });
    }

    #[test]
    fn only_an_implicit_level_of_detail_takes_derivatives() {
        for op in [
            Op::FwidthFine,
            Op::ImageQueryLod,
            Op::ImageSparseSampleImplicitLod,
        ] {
            assert!(op.takes_derivatives(), "{op}");
        }
        for op in [Op::ImageSampleExplicitLod, Op::ImageFetch, Op::FAdd] {
            assert!(!op.may_take_derivatives(), "{op}");
        }
        assert!(Op::ImageGather.may_take_derivatives() && !Op::ImageGather.takes_derivatives());
    }
}
