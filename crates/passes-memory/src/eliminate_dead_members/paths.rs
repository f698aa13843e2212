//! The operands with which an instruction selects members.

use spirvana_grammar::views::SpecConstantOp;
use spirvana_ir::prelude::*;

/// What an instruction computes. `OpSpecConstantOp` wraps the operations that select members.
#[derive(Clone, Copy)]
pub struct Operation {
    pub op: Op,
    /// The position of the operation's first operand.
    pub start: usize,
}

impl Operation {
    #[inline]
    pub fn of(module: &Module, id: Id) -> Self {
        let op = module.op(id);
        if op == Op::SpecConstantOp
            && let Some(wrapped @ (Op::CompositeExtract | Op::CompositeInsert)) =
                Op::from_number(module.words(id)[SpecConstantOp::OPCODE])
        {
            return Self {
                op: wrapped,
                start: SpecConstantOp::OPCODE + 1,
            };
        }
        Self { op, start: 0 }
    }

    /// Whether it has one operand for each part of its result.
    pub fn lists_parts(self) -> bool {
        matches!(
            self.op,
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite
        )
    }
}

/// An operand that selects a struct's member.
pub struct Step {
    pub position: usize,
    pub structure: Id,
    pub member: u32,
}

/// The members that an access chain, extract, insert or `OpArrayLength` passes through.
pub fn members_on_path(module: &Module, id: Id) -> impl Iterator<Item = Step> {
    let Operation { op, start } = Operation::of(module, id);
    let (base_position, first_index) = match op {
        Op::CompositeInsert => (Insert::COMPOSITE, Insert::INDICES),
        Op::CompositeExtract => (Extract::COMPOSITE, Extract::INDICES),
        Op::ArrayLength => (ArrayLength::STRUCTURE, ArrayLength::MEMBER),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
            (PtrAccessChain::BASE, PtrAccessChain::INDICES)
        }
        _ => (AccessChain::BASE, AccessChain::INDICES),
    };
    let base = module.arg(id, start + base_position);
    let mut selected = module.pointee(base).or(module.ty(base).some());

    let indices = module.args(id).enumerate().skip(start + first_index);
    indices.filter_map(move |(position, index)| {
        let member = match index {
            Arg::Literal(member) => member,
            // A computed index is into an array or vector, whose parts all have one type.
            Arg::Id(index) => module.constant_u32(index).unwrap_or(0),
        };
        let composite = selected?;
        selected = module.part_type(composite, member);
        (module.op(composite) == Op::TypeStruct).then_some(Step {
            position,
            structure: composite,
            member,
        })
    })
}
