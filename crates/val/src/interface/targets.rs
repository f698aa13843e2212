//! What each decoration can be applied to.

use spirvana_grammar::BuiltIn;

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

/// The ids that `decorated` may be on, and whether it may be on a member.
fn targets(m: &Module, decorated: &Decorated) -> (Ids, bool) {
    use Decoration as D;
    match decorated.kind {
        D::RowMajor | D::ColMajor | D::MatrixStride | D::OffsetIdEXT => (Ids::None, true),
        D::RelaxedPrecision => (Ids::NoType, true),
        D::Block | D::BufferBlock | D::GLSLShared | D::GLSLPacked | D::CPacked => {
            (Ids::Structure, false)
        }
        D::ArrayStride | D::ArrayStrideIdEXT => (Ids::ArrayOrPointerType, false),
        D::SpecId => (Ids::ScalarSpecConstant, false),
        D::BuiltIn => match BuiltIn(decorated.value()) {
            BuiltIn::WorkgroupSize if m.has(Capability::Shader) => (Ids::Constant, true),
            BuiltIn::WorkgroupSize if m.def(decorated.target).op.is_constant() => {
                (Ids::Constant, true)
            }
            BuiltIn::SamplerHeapEXT | BuiltIn::ResourceHeapEXT => (Ids::Variable, !m.is_vulkan()),
            _ => (Ids::Variable, true),
        },
        D::PerVertexKHR if m.is_vulkan() => (Ids::MemoryObject, true),
        D::Invariant | D::Location => (Ids::Variable, true),
        D::Constant | D::Index | D::Binding | D::DescriptorSet | D::InputAttachmentIndex => {
            (Ids::Variable, false)
        }
        D::NoPerspective | D::Flat | D::Patch | D::Centroid | D::Sample | D::PerPrimitiveEXT => {
            (Ids::MemoryObject, true)
        }
        D::Restrict | D::Volatile | D::Coherent | D::NonWritable | D::NonReadable => {
            (Ids::MemoryObject, true)
        }
        D::Component | D::Stream | D::XfbBuffer | D::XfbStride => (Ids::MemoryObject, true),
        D::Aliased | D::RestrictPointer | D::AliasedPointer => (Ids::MemoryObject, false),
        D::Uniform | D::UniformId => (Ids::Object, false),
        D::NoSignedWrap | D::NoUnsignedWrap => (Ids::WrappingOperation, false),
        D::SaturatedConversion | D::FPRoundingMode | D::FPFastMathMode | D::NoContraction => {
            (Ids::Any, false)
        }
        D::Alignment | D::AlignmentId | D::MaxByteOffset | D::MaxByteOffsetId => (Ids::Any, false),
        D::FuncParamAttr | D::LinkageAttributes | D::NonUniform | D::CounterBuffer => {
            (Ids::Any, false)
        }
        _ => (Ids::Any, true),
    }
}

pub(super) fn check(m: &Module, decorated: &Decorated) -> Check {
    let ((ids, on_members), kind) = (targets(m, decorated), decorated.kind);
    // One group is often put on declarations of several kinds, and SPIRV-Tools lets most of its decorations be meant
    // only where they apply.
    let binds_in_group = matches!(ids, Ids::NoType | Ids::Object | Ids::WrappingOperation)
        || decorated.member.is_none()
            && matches!(
                kind,
                Decoration::Block | Decoration::Location | Decoration::Component
            );
    if !decorated.is_direct() && !binds_in_group {
        return Ok(());
    }
    if decorated.member.is_some() {
        ensure!(
            on_members,
            DECORATION_TARGET,
            "{kind} cannot be applied to a member of a structure"
        );
        return Ok(());
    }
    let target = m.def(decorated.target);
    let (op, ty) = (target.op, m.result_type(target));
    let (fits, expected) = match ids {
        Ids::None => (false, "a member of a structure"),
        Ids::Any => return Ok(()),
        Ids::NoType => (!m.ty(decorated.target).exists(), "anything but a type"),
        Ids::Structure => (op == Op::TypeStruct, "a structure type"),
        Ids::ArrayOrPointerType => (
            m.ty(decorated.target).is_array() || m.ty(decorated.target).is_pointer(),
            "an array or pointer type",
        ),
        Ids::ScalarSpecConstant => (
            matches!(
                op,
                Op::SpecConstantTrue
                    | Op::SpecConstantFalse
                    | Op::SpecConstant
                    | Op::SpecConstantDataKHR
            ),
            "a scalar or data specialization constant",
        ),
        Ids::Constant => (op.is_constant(), "a constant"),
        Ids::Variable => (op.is_variable(), "a variable"),
        Ids::MemoryObject => (
            ty.is_pointer()
                && (op.is_variable()
                    || matches!(
                        op,
                        Op::FunctionParameter | Op::RawAccessChainNV | Op::BufferPointerEXT
                    )),
            "a variable or a pointer parameter",
        ),
        Ids::Object => (ty.exists() && !ty.is_void(), "a value"),
        Ids::WrappingOperation => (
            matches!(
                op,
                Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical | Op::SNegate
            ) || op.is_ext_inst(),
            "an integer operation that can wrap",
        ),
    };
    ensure!(
        fits,
        DECORATION_TARGET.about(decorated.target),
        "{kind} applies to {expected}, but {} is an {}",
        m.name(decorated.target),
        op.name()
    );
    Ok(())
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
