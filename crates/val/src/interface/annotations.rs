//! The instructions that give decorations.

use super::rules::*;
use crate::prelude::*;

pub(crate) const fn checker(op: Op) -> Option<Checker> {
    Some(match op {
        Op::Decorate => check_literal_form,
        Op::DecorateId => |m, inst| check_id_form(m, inst, 1),
        Op::MemberDecorate | Op::MemberDecorateString => {
            |m, inst| check_member(m, inst.arg(0), inst.arg(1))
        }
        Op::MemberDecorateIdEXT => check_member_id,
        Op::DecorationGroup => check_group_uses,
        Op::GroupDecorate | Op::GroupMemberDecorate => check_group_targets,
        _ => return None,
    })
}

fn check_literal_form(_: &Module, inst: Instruction) -> Check {
    let kind = Decoration(inst.arg(1));
    // The producers of function variants write their condition with OpDecorate.
    let fits = !takes_ids(inst) || kind == Decoration::ConditionalINTEL;
    ensure!(
        fits,
        ANNOTATION_FORM,
        "{kind} takes an id, so it needs OpDecorateId"
    );
    Ok(())
}

fn takes_ids(annotation: Instruction) -> bool {
    annotation.arg_kinds()[1..].iter().any(|kind| kind.is_id())
}

fn check_member_id(m: &Module, inst: Instruction) -> Check {
    check_member(m, inst.arg(0), inst.arg(1))?;
    let kind = Decoration(inst.arg(2));
    ensure!(
        kind == Decoration::OffsetIdEXT,
        ANNOTATION_FORM,
        "{} gives only OffsetIdEXT, found {kind}",
        inst.op
    );
    check_id_form(m, inst, 2)
}

/// Checks `inst`, whose decoration is its argument at `position`.
fn check_id_form(m: &Module, inst: Instruction, position: usize) -> Check {
    let (target, kind) = (m.def(inst.arg(0)), Decoration(inst.arg(position)));
    ensure!(
        takes_ids(inst),
        ANNOTATION_FORM,
        "{kind} takes no id, so it needs OpDecorate"
    );
    ensure!(
        target.op != Op::DecorationGroup,
        DECORATION_GROUP,
        "a group cannot hold {kind}, which takes an id"
    );
    for operand in inst.ids().skip(1) {
        ensure!(
            m.def(operand).index() < target.index(),
            DECORATION_OPERAND.about(operand),
            "the operand {} of {kind} must be declared before its target {}",
            m.name(operand),
            m.name(target.id())
        );
    }
    Ok(())
}

fn check_member(m: &Module, id: u32, member: u32) -> Check {
    let ty = m.ty(id);
    ensure!(
        ty.is_struct(),
        ANNOTATION_MEMBER.about(id),
        "only a structure has members, found {}",
        m.def(id).op.name()
    );
    ensure!(
        member < ty.count,
        ANNOTATION_MEMBER.about(id),
        "Member must be below the {} of {ty}, found {member}",
        ty.count
    );
    Ok(())
}

fn check_group_uses(m: &Module, group: Instruction) -> Check {
    for user in m.uses(group.id()) {
        ensure!(
            matches!(
                user.op,
                Op::Name
                    | Op::Decorate
                    | Op::DecorateId
                    | Op::GroupDecorate
                    | Op::GroupMemberDecorate
            ) || is_non_semantic(user),
            DECORATION_GROUP.at(user).about(group.id()),
            "{} cannot take the decoration group {}",
            user.op.name(),
            m.name(group.id())
        );
    }
    Ok(())
}

fn check_group_targets(m: &Module, inst: Instruction) -> Check {
    let (group, targets) = (m.def(inst.arg(0)), &inst.args()[1..]);
    ensure!(
        group.op == Op::DecorationGroup,
        DECORATION_GROUP.about(group.id()),
        "Decoration Group must be an OpDecorationGroup, found {}",
        group.op.name()
    );
    if inst.op == Op::GroupMemberDecorate {
        return targets
            .chunks_exact(2)
            .try_for_each(|pair| check_member(m, pair[0], pair[1]));
    }
    if let Some(&id) = targets
        .iter()
        .find(|&&id| m.def(id).op == Op::DecorationGroup)
    {
        return fail!(
            DECORATION_GROUP.about(id),
            "a group cannot be applied to the group {}",
            m.name(id)
        );
    }
    match repeated(targets.iter().copied()) {
        Some(id) => fail!(
            DECORATION_GROUP,
            "the group is applied to {} twice",
            m.name(id)
        ),
        None => Ok(()),
    }
}
