//! The instructions that give decorations.

use spirvana_grammar::OperandKind;

use super::rules::*;
use crate::module::Decorated;
use crate::prelude::*;

pub(crate) const fn checker(op: Op) -> Option<Checker> {
    Some(match op {
        Op::Decorate
        | Op::DecorateId
        | Op::DecorateString
        | Op::MemberDecorate
        | Op::MemberDecorateString
        | Op::MemberDecorateIdEXT => check_decoration,
        Op::DecorationGroup => check_group_uses,
        Op::GroupDecorate | Op::GroupMemberDecorate => check_group_targets,
        _ => return None,
    })
}

/// Checks that the instruction suits the decoration that it states.
fn check_decoration(m: &Module, inst: Instruction) -> Check {
    let Some(stated) = Decorated::stated_by(inst) else {
        return Ok(());
    };
    if let Some(member) = stated.member {
        check_member(m, stated.target, member)?;
    }
    let kind = stated.kind;
    match inst.op {
        Op::Decorate => {
            // The producers of function variants write their condition with OpDecorate.
            ensure!(
                !takes_ids(&stated) || kind == Decoration::ConditionalINTEL,
                ANNOTATION_FORM,
                "{kind} takes an id, so it needs OpDecorateId"
            );
        }
        Op::DecorateString | Op::MemberDecorateString => {
            ensure!(
                parameter_kinds(&stated).first() == Some(&OperandKind::LiteralString),
                ANNOTATION_FORM,
                "{} gives only decorations that take strings, found {kind}",
                inst.op.name()
            );
        }
        Op::DecorateId => check_id_form(m, &stated)?,
        Op::MemberDecorateIdEXT => {
            ensure!(
                kind == Decoration::OffsetIdEXT,
                ANNOTATION_FORM,
                "{} gives only OffsetIdEXT, found {kind}",
                inst.op
            );
            check_id_form(m, &stated)?;
        }
        _ => {}
    }
    Ok(())
}

/// The kind of each word of the decoration's own operands.
fn parameter_kinds<'a>(stated: &Decorated<'a>) -> &'a [OperandKind] {
    let kinds = stated.inst.arg_kinds();
    &kinds[kinds.len() - stated.parameters.len()..]
}

fn takes_ids(stated: &Decorated) -> bool {
    parameter_kinds(stated).iter().any(|kind| kind.is_id())
}

fn check_id_form(m: &Module, stated: &Decorated) -> Check {
    let kind = stated.kind;
    let target = m.def(stated.target);
    ensure!(
        takes_ids(stated),
        ANNOTATION_FORM,
        "{kind} takes no id, so it needs OpDecorate"
    );
    ensure!(
        target.op != Op::DecorationGroup,
        DECORATION_GROUP,
        "a group cannot hold {kind}, which takes an id"
    );
    // The first id is the target.
    for operand in stated.inst.ids().skip(1) {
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
                    | Op::DecorateString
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
    let views::GroupDecorate {
        decoration_group,
        targets,
    } = views::GroupDecorate::read(inst.args());
    let group = m.def(decoration_group);
    ensure!(
        group.op == Op::DecorationGroup,
        DECORATION_GROUP.about(group.id()),
        "Decoration Group must be an OpDecorationGroup, found {}",
        group.op.name()
    );
    if inst.op == Op::GroupMemberDecorate {
        for &[structure, member] in targets.as_chunks().0 {
            check_member(m, structure, member)?;
        }
        return Ok(());
    }
    for &id in targets {
        ensure!(
            m.def(id).op != Op::DecorationGroup,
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
