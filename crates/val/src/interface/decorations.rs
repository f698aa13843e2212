//! What each decoration asks of its target, its operands and the other decorations.

use spirvana_grammar::{FPFastMathMode, FPRoundingMode, MemoryModel};

use super::rules::*;
use super::{locations, targets};
use crate::memory::Variable;
use crate::module::{Decorated, ImageType};
use crate::prelude::*;

const EXCLUSIVE: [[Decoration; 2]; 7] = [
    [Decoration::Block, Decoration::BufferBlock],
    [Decoration::RowMajor, Decoration::ColMajor],
    [Decoration::Restrict, Decoration::Aliased],
    [Decoration::RestrictPointer, Decoration::AliasedPointer],
    [Decoration::Offset, Decoration::OffsetIdEXT],
    [Decoration::ArrayStride, Decoration::ArrayStrideIdEXT],
    [Decoration::FPFastMathMode, Decoration::NoContraction],
];

pub(super) fn check(m: &Module) {
    for run in m
        .all_decorations()
        .chunk_by(|a, b| (a.target, a.member) == (b.target, b.member))
    {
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
    let place = std::fmt::from_fn(move |f| match run[0].member {
        Some(member) => write!(f, "member {member} of {}", m.name(run[0].target)),
        None => write!(f, "{}", m.name(run[0].target)),
    });
    let is_single = |decorated: &&Decorated| {
        use Decoration as D;
        !matches!(
            decorated.kind,
            D::FuncParamAttr
                | D::UserSemantic
                | D::CacheControlLoadINTEL
                | D::CacheControlStoreINTEL
        ) && matches!(
            decorated.inst.op,
            Op::Decorate | Op::MemberDecorate | Op::MemberDecorateIdEXT
        ) && decorated.is_direct()
    };
    if let Some(kind) = repeated(run.iter().filter(is_single).map(|decorated| decorated.kind)) {
        return fail!(
            DECORATION_REPEATED,
            "{place} is decorated with {kind} more than once"
        );
    }
    let has = |kind| run.iter().any(|decorated| decorated.kind == kind);
    match EXCLUSIVE.iter().find(|&&[a, b]| has(a) && has(b)) {
        Some([a, b]) => fail!(
            DECORATION_CONFLICT,
            "{place} can have {a} or {b}, found both"
        ),
        None => Ok(()),
    }
}

fn check_one(m: &Module, decorated: &Decorated) -> Check {
    let &Decorated {
        kind,
        inst,
        target,
        member,
        ..
    } = decorated;
    if matches!(kind, Decoration::GLSLShared | Decoration::GLSLPacked) {
        ensure!(
            !m.is_vulkan(),
            DECORATION_UNAVAILABLE.vuid("GLSLShared-04669"),
            "Vulkan has no {kind} layout"
        );
    }
    if m.def(target).op == Op::DecorationGroup {
        return Ok(());
    }
    targets::check(m, decorated)?;
    if let Some(storage) = Variable::named(m, target)
        .map(|variable| variable.storage)
        .or(m.type_of(target).storage)
    {
        targets::check_storage_class(m, decorated, storage)?;
    }
    match kind {
        Decoration::Coherent | Decoration::Volatile => {
            ensure!(
                m.memory_model != MemoryModel::Vulkan,
                DECORATION_UNAVAILABLE,
                "the Vulkan memory model has no {kind} decoration: it uses memory operands"
            );
        }
        Decoration::NonWritable | Decoration::NonReadable if member.is_none() => {
            check_access(m, decorated)?
        }
        Decoration::Component if m.is_vulkan() => locations::check_component(m, decorated)?,
        Decoration::UniformId => {
            crate::instructions::check_execution_scope(m, m.def(target), decorated.value())?
        }
        Decoration::FPRoundingMode if m.has(Capability::Shader) => check_rounding(m, decorated)?,
        Decoration::FPFastMathMode => {
            let mode = FPFastMathMode(decorated.value());
            let needed = FPFastMathMode::AllowContract | FPFastMathMode::AllowReassoc;
            ensure!(
                !mode.contains(FPFastMathMode::AllowTransform) || mode.contains(needed),
                DECORATION_OPERAND,
                "AllowTransform needs both AllowContract and AllowReassoc, found {mode}"
            );
        }
        Decoration::ArrayStrideIdEXT | Decoration::OffsetIdEXT if inst.op != Op::Decorate => {
            check_descriptor_layout(m, decorated)?;
        }
        _ => {}
    }
    Ok(())
}

/// Checks a NonWritable or a NonReadable on an id.
fn check_access(m: &Module, decorated: &Decorated) -> Check {
    let (target, kind) = (m.def(decorated.target), decorated.kind);
    let (pointer, is_read_only) = (m.result_type(target), kind == Decoration::NonWritable);
    let variable = Variable::named(m, decorated.target);
    let resource = variable
        .map_or(pointer.pointee(), |variable| variable.data)
        .without_outer_array();
    let allows_private = is_read_only && m.version >= Version::V1_4;
    let fits = match (target.op, pointer.storage) {
        (_, None) => false,
        (Op::RawAccessChainNV, _) => true,
        (Op::BufferPointerEXT, storage) => {
            !is_read_only || storage == Some(StorageClass::StorageBuffer)
        }
        _ if allows_private && variable.is_some_and(Variable::is_private) => true,
        (_, Some(StorageClass::UniformConstant | StorageClass::Function))
            if resource.op == Op::TypeImage =>
        {
            ImageType::new(resource).sampled == 2
        }
        (_, Some(StorageClass::UniformConstant)) => {
            resource.op == Op::TypeTensorARM || !resource.exists()
        }
        (_, Some(StorageClass::Uniform | StorageClass::StorageBuffer)) => {
            resource.is_any_block() || !resource.exists()
        }
        _ => false,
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

fn check_rounding(m: &Module, decorated: &Decorated) -> Check {
    let (conversion, mode) = (m.def(decorated.target), FPRoundingMode(decorated.value()));
    ensure!(
        conversion.op == Op::FConvert,
        ROUNDING_MODE.about(decorated.target),
        "in a shader, FPRoundingMode applies to an OpFConvert, found {}",
        conversion.op.name()
    );
    ensure!(
        !m.is_vulkan() || matches!(mode, FPRoundingMode::RTE | FPRoundingMode::RTZ),
        ROUNDING_MODE.vuid("FPRoundingMode-04675"),
        "the rounding mode must be RTE or RTZ, found {mode}"
    );
    let is_semantic = |user: &Instruction| m.block_of(*user).is_some() && !is_non_semantic(*user);
    for user in m
        .uses(decorated.target)
        .filter(is_semantic)
        .filter(|user| user.op != Op::FConvert)
    {
        let (pointer, stored) = (m.arg_type(user, 0), m.result_type(conversion));
        let is_external = matches!(
            pointer.storage,
            Some(
                StorageClass::StorageBuffer
                    | StorageClass::PhysicalStorageBuffer
                    | StorageClass::Uniform
                    | StorageClass::PushConstant
                    | StorageClass::Input
                    | StorageClass::Output
            )
        );
        ensure!(
            user.op == Op::Store && is_external && stored.width == 16,
            ROUNDING_MODE.at(user).about(decorated.target),
            "{} has an FPRoundingMode, so it can only be stored as 16-bit floats in a buffer or an output",
            m.name(decorated.target)
        );
    }
    Ok(())
}

/// Checks an ArrayStrideIdEXT or an OffsetIdEXT.
fn check_descriptor_layout(m: &Module, decorated: &Decorated) -> Check {
    let (kind, ty, bytes) = (decorated.kind, m.ty(decorated.target), decorated.value());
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
