//! The core's debug instructions.

use super::rules::*;
use crate::prelude::*;

pub(super) fn member_name(m: &Module, inst: Instruction) -> Check {
    let (ty, member) = (m.ty(inst.arg(0)), inst.arg(1));
    ensure!(
        ty.is_struct(),
        DEBUG_TARGET.about(inst.arg(0)),
        "{} is not a structure type",
        m.name(inst.arg(0))
    );
    ensure!(
        member < ty.count,
        DEBUG_TARGET.about(ty.id),
        "{ty} has {} members, so none is number {member}",
        ty.count
    );
    Ok(())
}

pub(super) fn file(m: &Module, id: u32) -> Check {
    ensure!(
        m.def(id).op == Op::String,
        DEBUG_TARGET.about(id),
        "the file {} is not an OpString",
        m.name(id)
    );
    Ok(())
}
