//! Where an FPRoundingMode decoration may be.

use spirvana_grammar::{Class, ExtSet, FPRoundingMode, Glsl, OpenCl};

use super::rules::*;
use crate::module::Decorated;
use crate::prelude::*;

pub(super) fn check(m: &Module, decorated: &Decorated) -> Check {
    let target = m.def(decorated.target);
    if target.op == Op::FDiv || is_square_root(target) {
        let capability = Capability::RoundedDivideSqrtINTEL;
        ensure!(
            m.has(capability),
            ROUNDING_MODE.about(target.id()),
            "FPRoundingMode on a division or a square root needs the {capability} capability"
        );
        Ok(())
    } else if m.has(Capability::Shader) {
        check_shader(m, target, FPRoundingMode(decorated.value()))
    } else {
        check_kernel(m, target)
    }
}

fn is_square_root(inst: Instruction) -> bool {
    if !inst.op.is_ext_inst() {
        return false;
    }
    let number = views::ExtInst::read(inst.args()).number;
    match inst.set() {
        Some(ExtSet::OpenCl) => OpenCl::from(number) == OpenCl::sqrt,
        Some(ExtSet::Glsl) => Glsl::from(number) == Glsl::Sqrt,
        _ => false,
    }
}

fn check_kernel(m: &Module, target: Instruction) -> Check {
    let converts = target.op.info().class == Class::Conversion && target.op != Op::Bitcast;
    let operand_types = target.ids().map(|id| m.type_of(id));
    let mut types = operand_types.chain([m.result_type(target)]);
    ensure!(
        converts && types.any(|ty| ty.scalar == Op::TypeFloat),
        ROUNDING_MODE.about(target.id()),
        "FPRoundingMode applies to a conversion to or from floats, found {}",
        target.op.name()
    );
    Ok(())
}

fn check_shader(m: &Module, conversion: Instruction, mode: FPRoundingMode) -> Check {
    let id = conversion.id();
    ensure!(
        conversion.op == Op::FConvert,
        ROUNDING_MODE.about(id),
        "in a shader, FPRoundingMode applies to an OpFConvert, found {}",
        conversion.op.name()
    );
    ensure!(
        !m.is_vulkan() || matches!(mode, FPRoundingMode::RTE | FPRoundingMode::RTZ),
        ROUNDING_MODE.vuid("FPRoundingMode-04675"),
        "the rounding mode must be RTE or RTZ, found {mode}"
    );
    let is_half = m.result_type(conversion).width == 16;
    for user in m.uses(id) {
        let computes = m.block_of(user).is_some() && !is_non_semantic(user);
        if !computes {
            continue;
        }
        let is_stored = || {
            ensure!(
                is_half && is_external_store(m, user),
                ROUNDING_MODE.at(user).about(id),
                "{} has an FPRoundingMode, so it can only be stored as 16-bit floats in a buffer \
                 or an output",
                m.name(id)
            );
            Ok(())
        };
        if user.op == Op::FConvert {
            // Compilers round a float to 16 bits by narrowing it and widening it again.
            m.warn(user, is_stored);
        } else {
            is_stored()?;
        }
    }
    Ok(())
}

fn is_external_store(m: &Module, inst: Instruction) -> bool {
    let pointer = m.type_of(views::Store::read(inst.args()).pointer);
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
    inst.op == Op::Store && is_external
}
