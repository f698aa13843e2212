//! What each decoration asks of its target, its operands and the other decorations.

use spirvana_grammar::{FPFastMathMode, MemoryModel};

use super::rules::*;
use super::{components, rounding, targets};
use crate::memory::Variable;
use crate::module::{Decorated, ImageType};
use crate::prelude::*;

/// The pairs that one id or member cannot have both of.
const EXCLUSIVE: [[Decoration; 2]; 7] = [
    [Decoration::Block, Decoration::BufferBlock],
    [Decoration::RowMajor, Decoration::ColMajor],
    [Decoration::Restrict, Decoration::Aliased],
    [Decoration::RestrictPointer, Decoration::AliasedPointer],
    [Decoration::Offset, Decoration::OffsetIdEXT],
    [Decoration::ArrayStride, Decoration::ArrayStrideIdEXT],
    [Decoration::FPFastMathMode, Decoration::NoContraction],
];

/// More such pairs, which are warnings because HLSL lets its modifiers be combined.
const EXCLUSIVE_INTERPOLATIONS: [[Decoration; 2]; 4] = [
    [Decoration::Flat, Decoration::NoPerspective],
    [Decoration::Patch, Decoration::Centroid],
    [Decoration::Patch, Decoration::Sample],
    [Decoration::Centroid, Decoration::Sample],
];

/// The `Sampled` operand of a storage image.
const WITHOUT_SAMPLER: u32 = 2;

pub(super) fn check(m: &Module) {
    let is_same_place = |a: &Decorated, b: &Decorated| a.target == b.target && a.member == b.member;
    for run in m.all_decorations().chunk_by(is_same_place) {
        for decorated in run {
            m.report(decorated.inst, check_one(m, decorated));
        }
        if let [_, .., last] = run {
            m.report(last.inst, check_combination(m, run));
        }
    }
}

/// Checks all the decorations of one id or member.
fn check_combination(m: &Module, run: &[Decorated]) -> Check {
    let Decorated {
        target,
        member,
        inst,
        ..
    } = run[0];
    let place = std::fmt::from_fn(move |f| match member {
        Some(member) => write!(f, "member {member} of {}", m.name(target)),
        None => write!(f, "{}", m.name(target)),
    });
    let singles = run.iter().filter(|decorated| is_single(decorated));
    if let Some(kind) = repeated(singles.map(|decorated| decorated.kind)) {
        return fail!(
            DECORATION_REPEATED,
            "{place} is decorated with {kind} more than once"
        );
    }
    let has = |kind| run.iter().any(|decorated| decorated.kind == kind);
    let place = &place;
    let has_no_pair = |pairs: &[[Decoration; 2]]| {
        for &[first, second] in pairs {
            ensure!(
                !(has(first) && has(second)),
                DECORATION_CONFLICT,
                "{place} can have {first} or {second}, found both"
            );
        }
        Ok(())
    };
    m.warn(inst, || has_no_pair(&EXCLUSIVE_INTERPOLATIONS));
    has_no_pair(&EXCLUSIVE)
}

/// Whether `decorated` may not come twice. Groups may overlap, so what comes through one may.
fn is_single(decorated: &Decorated) -> bool {
    let is_list = matches!(
        decorated.kind,
        Decoration::FuncParamAttr
            | Decoration::UserSemantic
            | Decoration::CacheControlLoadINTEL
            | Decoration::CacheControlStoreINTEL
    );
    let is_plain = matches!(
        decorated.inst.op,
        Op::Decorate | Op::MemberDecorate | Op::MemberDecorateIdEXT
    );
    !is_list && is_plain && decorated.is_direct()
}

fn check_one(m: &Module, decorated: &Decorated) -> Check {
    let kind = decorated.kind;
    let target = m.def(decorated.target);
    ensure!(
        !(matches!(kind, Decoration::GLSLShared | Decoration::GLSLPacked) && m.is_vulkan()),
        DECORATION_UNAVAILABLE.vuid("GLSLShared-04669"),
        "Vulkan has no {kind} layout"
    );
    // Each target of a group has the decoration too, and is checked in its turn.
    if target.op == Op::DecorationGroup {
        return Ok(());
    }
    targets::check(m, decorated)?;
    let storage = match Variable::named(m, decorated.target) {
        Some(variable) => Some(variable.storage),
        None => m.result_type(target).storage,
    };
    if let Some(storage) = storage {
        targets::check_storage_class(m, decorated, storage)?;
    }

    match kind {
        Decoration::Coherent | Decoration::Volatile if m.memory_model == MemoryModel::Vulkan => {
            fail!(
                DECORATION_UNAVAILABLE,
                "the Vulkan memory model has no {kind} decoration: it uses memory operands"
            )
        }
        Decoration::NonWritable | Decoration::NonReadable if decorated.member.is_none() => {
            check_access(m, decorated)
        }
        Decoration::Component if m.is_vulkan() => components::check_decoration(m, decorated),
        Decoration::UniformId => {
            crate::instructions::check_execution_scope(m, target, decorated.value())
        }
        Decoration::FPRoundingMode => rounding::check(m, decorated),
        Decoration::FPFastMathMode => check_fast_math(FPFastMathMode(decorated.value())),
        // With OpDecorate, the form is reported already.
        Decoration::ArrayStrideIdEXT | Decoration::OffsetIdEXT
            if decorated.inst.op != Op::Decorate =>
        {
            check_descriptor_layout(m, decorated)
        }
        _ => Ok(()),
    }
}

/// Checks a NonWritable or a NonReadable on an id.
fn check_access(m: &Module, decorated: &Decorated) -> Check {
    let kind = decorated.kind;
    let target = m.def(decorated.target);
    let pointer = m.result_type(target);
    let variable = Variable::named(m, decorated.target);
    let held = variable.map_or(pointer.pointee(), |variable| variable.data);
    let is_read_only = kind == Decoration::NonWritable;
    let allows_private = is_read_only && m.version >= Version::V1_4;
    let fits = match (target.op, pointer.storage) {
        (_, None) => false,
        (Op::RawAccessChainNV, _) => true,
        (Op::BufferPointerEXT, Some(storage)) => {
            !is_read_only || storage == StorageClass::StorageBuffer
        }
        _ if allows_private && variable.is_some_and(Variable::is_private) => true,
        (_, Some(storage)) => is_storage_resource(storage, held.without_outer_array()),
    };
    ensure!(
        fits,
        DECORATION_TARGET.about(decorated.target),
        "{kind} applies to a storage image, a tensor, a buffer block{}, but {} is none of them",
        if allows_private {
            ", or a Function or Private variable"
        } else {
            ""
        },
        m.name(decorated.target)
    );
    Ok(())
}

/// Whether a `ty` in `storage` is a storage image, a tensor or a buffer. Behind an untyped pointer,
/// where there is no `ty`, it may be.
fn is_storage_resource(storage: StorageClass, ty: Type) -> bool {
    match storage {
        _ if ty.op == Op::TypeImage => ImageType::new(ty).sampled == WITHOUT_SAMPLER,
        StorageClass::UniformConstant => ty.op == Op::TypeTensorARM || !ty.exists(),
        StorageClass::Uniform | StorageClass::StorageBuffer => ty.is_any_block() || !ty.exists(),
        _ => false,
    }
}

fn check_fast_math(mode: FPFastMathMode) -> Check {
    let needed = FPFastMathMode::AllowContract | FPFastMathMode::AllowReassoc;
    ensure!(
        !mode.contains(FPFastMathMode::AllowTransform) || mode.contains(needed),
        DECORATION_OPERAND,
        "AllowTransform needs both AllowContract and AllowReassoc, found {mode}"
    );
    Ok(())
}

/// Checks an ArrayStrideIdEXT or an OffsetIdEXT.
fn check_descriptor_layout(m: &Module, decorated: &Decorated) -> Check {
    let kind = decorated.kind;
    let ty = m.ty(decorated.target);
    let bytes = decorated.value();
    let operand = m.type_of(bytes);
    expect!(
        operand.is_int_of(32),
        DECORATION_OPERAND,
        format_args!("the operand of {kind}"),
        operand,
        "a 32-bit integer"
    );
    ensure!(
        kind != Decoration::ArrayStrideIdEXT || m.constant(bytes) != Some(0),
        DECORATION_OPERAND.about(bytes),
        "the stride of an array cannot be 0"
    );
    expect!(
        ty.contains(Contains::DESCRIPTOR),
        DECORATION_TARGET,
        format_args!("the target of {kind}"),
        ty,
        "a type that holds descriptors"
    );
    Ok(())
}
