//! How decorated structures may be put inside other types and into storage classes.

use super::rules::*;
use crate::memory::Variable;
use crate::module::Decorated;
use crate::prelude::*;

pub(super) fn check(m: &Module) {
    for ty in m.types() {
        if ty.is_struct() {
            m.report(ty.def(), check_blocks(ty));
            m.report(ty.def(), check_built_ins(m, ty));
        } else if ty.is_block_array() {
            m.report(ty.def(), check_block_array(m, ty));
        }
    }
    let is_invariant = |decorated: &Decorated| {
        decorated.kind == Decoration::Invariant && decorated.member.is_some()
    };
    if m.is_vulkan() && m.all_decorations().iter().any(is_invariant) {
        for inst in m.instructions().filter(|inst| inst.op.is_variable()) {
            m.report(inst, check_invariance(Variable::new(m, inst)));
        }
    }
}

fn check_blocks(ty: Type) -> Check {
    if !ty.is_any_block() {
        return Ok(());
    }
    for member in ty.members() {
        ensure!(
            !member.contains(Contains::ANY_BLOCK),
            BLOCK_NESTING.about(member.id),
            "the block {ty} cannot have another inside it, as it does in {member}"
        );
    }
    Ok(())
}

fn check_block_array(m: &Module, ty: Type) -> Check {
    for kind in [Decoration::ArrayStride, Decoration::ArrayStrideIdEXT] {
        ensure!(
            !m.has_decoration(ty.id, kind),
            BLOCK_NESTING,
            "{ty} is an array of blocks, so it cannot have an {kind}"
        );
    }
    Ok(())
}

fn check_built_ins(m: &Module, ty: Type) -> Check {
    for member in ty.members() {
        ensure!(
            !member.has_built_in_member(),
            BUILT_IN_STRUCTURE.about(member.id),
            "{member} has built-ins, so it cannot be a member of a structure"
        );
    }
    if !ty.has_built_in_member() {
        return Ok(());
    }
    for member in 0..ty.count {
        ensure!(
            m.member_decoration(ty.id, member, Decoration::BuiltIn)
                .is_some(),
            BUILT_IN_STRUCTURE,
            "if one member of {ty} is a built-in then all must be, but member {member} is not"
        );
    }
    Ok(())
}

fn check_invariance(variable: Variable) -> Check {
    ensure!(
        variable.is_input_or_output() || !variable.data.has_invariant_member(),
        DECORATION_STORAGE_CLASS
            .vuid("Invariant-04677")
            .about(variable.data.id),
        "a structure with an Invariant member must be in Input or Output storage, found {}",
        variable.storage
    );
    Ok(())
}
