//! What each decoration can be applied to.

use spirvana_grammar::{BuiltIn, ExecutionMode};

use super::rules::*;
use crate::module::Decorated;
use crate::prelude::*;

/// The ids that a decoration applies to.
#[derive(Clone, Copy)]
enum Ids {
    None,
    Any,
    NoType,
    Structure,
    ArrayOrPointerType,
    ScalarSpecConstant,
    Constant,
    Variable,
    MemoryObject,
    Object,
    WrappingOperation,
}

/// The ids that `decorated` may be on.
fn allowed_ids(m: &Module, decorated: &Decorated) -> Ids {
    use Decoration as D;
    match decorated.kind {
        D::RowMajor | D::ColMajor | D::MatrixStride | D::OffsetIdEXT => Ids::None,
        D::RelaxedPrecision => Ids::NoType,
        D::Block | D::BufferBlock | D::GLSLShared | D::GLSLPacked | D::CPacked => Ids::Structure,
        D::ArrayStride | D::ArrayStrideIdEXT => Ids::ArrayOrPointerType,
        D::SpecId => Ids::ScalarSpecConstant,
        D::BuiltIn if is_constant_built_in(m, decorated) => Ids::Constant,
        D::BuiltIn | D::Invariant | D::Location | D::Constant | D::Index => Ids::Variable,
        D::Binding | D::DescriptorSet | D::InputAttachmentIndex => Ids::Variable,
        D::PerVertexKHR if m.is_vulkan() => Ids::MemoryObject,
        D::NoPerspective | D::Flat | D::Patch | D::Centroid | D::Sample => Ids::MemoryObject,
        D::Volatile | D::Coherent | D::NonWritable | D::NonReadable => Ids::MemoryObject,
        D::Component | D::Stream | D::XfbBuffer | D::XfbStride => Ids::MemoryObject,
        D::Restrict | D::Aliased | D::RestrictPointer | D::AliasedPointer => Ids::MemoryObject,
        D::PerPrimitiveEXT => Ids::MemoryObject,
        D::Uniform | D::UniformId => Ids::Object,
        D::NoSignedWrap | D::NoUnsignedWrap => Ids::WrappingOperation,
        _ => Ids::Any,
    }
}

/// WorkgroupSize is a constant in a shader, unless the size of a tile decides it. In a kernel it
/// may be a constant or a variable.
fn is_constant_built_in(m: &Module, decorated: &Decorated) -> bool {
    if decorated.value() != BuiltIn::WorkgroupSize.0 {
        return false;
    }
    let follows_tiles = |entry| m.has_mode(entry, ExecutionMode::TileShadingRateQCOM);
    m.def(decorated.target).op.is_constant()
        || m.has(Capability::Shader) && !m.entry_points.iter().any(follows_tiles)
}

fn may_be_on_member(m: &Module, decorated: &Decorated) -> bool {
    use Decoration as D;
    match decorated.kind {
        D::Block | D::BufferBlock | D::GLSLShared | D::GLSLPacked | D::CPacked => false,
        D::ArrayStride | D::ArrayStrideIdEXT | D::SpecId | D::Constant | D::Index => false,
        D::Binding | D::DescriptorSet | D::InputAttachmentIndex | D::CounterBuffer => false,
        D::Aliased | D::RestrictPointer | D::AliasedPointer => false,
        D::Uniform | D::UniformId | D::NonUniform | D::NoSignedWrap | D::NoUnsignedWrap => false,
        D::SaturatedConversion | D::FPRoundingMode | D::FPFastMathMode | D::NoContraction => false,
        D::Alignment | D::AlignmentId | D::MaxByteOffset | D::MaxByteOffsetId => false,
        D::FuncParamAttr | D::LinkageAttributes => false,
        D::BuiltIn => {
            let built_in = BuiltIn(decorated.value());
            let is_heap = matches!(built_in, BuiltIn::SamplerHeapEXT | BuiltIn::ResourceHeapEXT);
            !(is_heap && m.is_vulkan())
        }
        _ => true,
    }
}

pub(super) fn check(m: &Module, decorated: &Decorated) -> Check {
    let result = check_target(m, decorated);
    if result.is_ok() || decorated.is_direct() || is_binding_in_group(m, decorated) {
        return result;
    }
    // One group is often put on declarations of several kinds, with each of its decorations meant
    // only where it applies.
    m.warn(decorated.inst, || result);
    Ok(())
}

/// Whether `decorated` would change the meaning of a wrong target even if it came through a group.
fn is_binding_in_group(m: &Module, decorated: &Decorated) -> bool {
    match decorated.kind {
        Decoration::Block | Decoration::Location | Decoration::Component => {
            decorated.member.is_none()
        }
        _ => matches!(
            allowed_ids(m, decorated),
            Ids::NoType | Ids::Object | Ids::WrappingOperation
        ),
    }
}

#[inline]
fn check_target(m: &Module, decorated: &Decorated) -> Check {
    let kind = decorated.kind;
    if decorated.member.is_some() {
        ensure!(
            may_be_on_member(m, decorated),
            DECORATION_TARGET,
            "{kind} cannot be applied to a member of a structure"
        );
        return Ok(());
    }
    let ids = allowed_ids(m, decorated);
    let target = m.def(decorated.target);
    let vuid = match ids {
        Ids::Constant => "WorkgroupSize-WorkgroupSize-04426",
        _ => "",
    };
    ensure!(
        ids.include(m, target),
        DECORATION_TARGET.vuid(vuid).about(decorated.target),
        "{kind} applies to {}, but {} is an {}",
        ids.description(),
        m.name(decorated.target),
        target.op.name()
    );
    Ok(())
}

impl Ids {
    fn include(self, m: &Module, target: Instruction) -> bool {
        let op = target.op;
        let declared = m.ty(target.id());
        let result = m.result_type(target);
        match self {
            Self::None => false,
            Self::Any => true,
            Self::NoType => !declared.exists(),
            Self::Structure => declared.is_struct(),
            Self::ArrayOrPointerType => declared.is_array() || declared.is_pointer(),
            Self::ScalarSpecConstant => matches!(
                op,
                Op::SpecConstantTrue
                    | Op::SpecConstantFalse
                    | Op::SpecConstant
                    | Op::SpecConstantDataKHR
            ),
            Self::Constant => op.is_constant(),
            Self::Variable => op.is_variable(),
            Self::MemoryObject => {
                let declares_memory = op.is_variable()
                    || matches!(
                        op,
                        Op::FunctionParameter | Op::RawAccessChainNV | Op::BufferPointerEXT
                    );
                declares_memory && result.is_pointer()
            }
            Self::Object => result.exists() && !result.is_void(),
            Self::WrappingOperation => {
                matches!(
                    op,
                    Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical | Op::SNegate
                ) || op.is_ext_inst()
            }
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::None => "a member of a structure",
            Self::Any => "anything",
            Self::NoType => "anything but a type",
            Self::Structure => "a structure type",
            Self::ArrayOrPointerType => "an array or pointer type",
            Self::ScalarSpecConstant => "a scalar or data specialization constant",
            Self::Constant => "a constant",
            Self::Variable => "a variable",
            Self::MemoryObject => "a variable or a pointer parameter",
            Self::Object => "a value",
            Self::WrappingOperation => "an integer operation that can wrap",
        }
    }
}

/// Checks that `decorated` may be on a pointer into `storage`.
pub(super) fn check_storage_class(
    m: &Module,
    decorated: &Decorated,
    storage: StorageClass,
) -> Check {
    use {Decoration as D, StorageClass as S};
    let (allowed, vuid): (&[_], _) = match decorated.kind {
        D::Component if m.is_vulkan() || m.def(decorated.target).op.is_variable() => {
            (&[S::Input, S::Output], "Location-06672")
        }
        _ if !m.is_vulkan() => return Ok(()),
        D::Location => (
            &[
                S::Input,
                S::Output,
                S::RayPayloadKHR,
                S::IncomingRayPayloadKHR,
                S::HitAttributeKHR,
                S::HitObjectAttributeNV,
                S::HitObjectAttributeEXT,
                S::CallableDataKHR,
                S::IncomingCallableDataKHR,
                S::ShaderRecordBufferKHR,
                S::TileImageEXT,
            ],
            "Location-06672",
        ),
        D::Index => (&[S::Output], ""),
        D::Binding | D::DescriptorSet => (
            &[
                S::StorageBuffer,
                S::Uniform,
                S::UniformConstant,
                S::TileAttachmentQCOM,
            ],
            "DescriptorSet-06491",
        ),
        D::InputAttachmentIndex => (&[S::UniformConstant], "InputAttachmentIndex-06678"),
        D::Flat | D::NoPerspective | D::Centroid | D::Sample => {
            (&[S::Input, S::Output], "Flat-04670")
        }
        D::Invariant => (&[S::Input, S::Output], "Invariant-04677"),
        D::PerVertexKHR => (&[S::Input], "PerVertexKHR-06777"),
        _ => return Ok(()),
    };
    ensure!(
        allowed.contains(&storage),
        DECORATION_STORAGE_CLASS.vuid(vuid).about(decorated.target),
        "{} applies in {} storage, found {storage}",
        decorated.kind,
        alternatives(allowed)
    );
    Ok(())
}
