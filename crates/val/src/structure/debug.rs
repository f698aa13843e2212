//! The core's debug instructions.

use super::rules::*;
use crate::prelude::*;

pub(super) fn member_name(m: &Module, inst: Instruction) -> Check {
    let views::MemberName { target, member, .. } = views::MemberName::read(inst.args());
    let ty = m.ty(target);
    ensure!(
        ty.is_struct(),
        DEBUG_TARGET.about(target),
        "{} is not a structure type",
        m.name(target)
    );
    ensure!(
        member < ty.count,
        DEBUG_TARGET.about(ty.id),
        "{ty} has {} members, so none is number {member}",
        ty.count
    );
    Ok(())
}

pub(super) fn line(m: &Module, inst: Instruction) -> Check {
    let id = views::Line::read(inst.args()).file;
    ensure!(
        m.def(id).op == Op::String,
        DEBUG_TARGET.about(id),
        "the file {} is not an OpString",
        m.name(id)
    );
    Ok(())
}
