//! Finds the few rules that can match an instruction, from its opcode and those of its first two operands.

use std::sync::LazyLock;

use spirvana_eval::Operation;
use spirvana_ir::Ids;
use spirvana_ir::prelude::*;

use super::table::RULES;
use super::term::{Term, Variant};

/// Rules use only the opcodes before this one.
const CORE_OPS: usize = Op::DPdx as usize;

/// A signature has 64 bits for each of the first two operands: these, and one for each opcode that patterns nest.
const CONSTANT: u32 = 0;
const SAME_AS_OTHER: u32 = 1;
const UNWANTED: u32 = 2;

/// A rule with the order of its root's operands chosen.
pub(super) struct Candidate {
    /// What the instruction's signature must have.
    wants: u128,
    pub(super) variant: Variant,
    pub(super) is_swapped: bool,
}

struct Index {
    /// By [`slot`] of the root.
    candidates: Vec<Vec<Candidate>>,
    /// The signature bit of each opcode.
    bits: [u8; CORE_OPS],
    last_bit: u8,
}

static INDEX: LazyLock<Index> = LazyLock::new(Index::new);

/// The rules worth trying on an `operation` of `operands`, in the table's order.
#[inline]
pub(super) fn candidates(
    module: &Module,
    operation: Operation,
    operands: Ids,
) -> impl Iterator<Item = &'static Candidate> + use<> {
    let index = &*INDEX;
    let candidates = slot(operation).and_then(|slot| index.candidates.get(slot)).map_or(&[][..], Vec::as_slice);
    let signature = if candidates.is_empty() { 0 } else { index.signature(module, operands) };
    candidates.iter().filter(move |candidate| candidate.wants & signature == candidate.wants)
}

impl Index {
    fn new() -> Self {
        let mut index = Self { candidates: Vec::new(), bits: [UNWANTED as u8; _], last_bit: UNWANTED as u8 };
        for variant in RULES.iter().flat_map(|rule| rule.variants()) {
            let Term::Apply(head, operands) = &variant.rule.pattern else { continue };
            let operation = variant.operation(head);
            let is_repeated = matches!(operands, [Term::Any(x), Term::Any(y), ..] if x == y);
            let [first, second] =
                [0, 1].map(|position| operands.get(position).map_or(0, |term| index.wants(variant, term)));
            let same = u128::from(is_repeated) << SAME_AS_OTHER;
            index.add(operation, Candidate { wants: first | second << 64 | same, variant, is_swapped: false });
            if let Some(swapped) = operation.swapped() {
                index.add(swapped, Candidate { wants: second | first << 64 | same, variant, is_swapped: true });
            }
        }
        index
    }

    fn add(&mut self, operation: Operation, candidate: Candidate) {
        let Some(slot) = slot(operation) else { return };
        self.candidates.resize_with(self.candidates.len().max(slot + 1), Vec::new);
        self.candidates[slot].push(candidate);
    }

    /// The bit that an operand must have to match `term`.
    fn wants(&mut self, variant: Variant, term: &Term) -> u128 {
        let bit = match term {
            Term::Any(_) => return 0,
            Term::Apply(head, _) => match variant.operation(head) {
                Operation::Core(op) => &mut self.bits[op as usize],
                Operation::Glsl(_) => &mut self.bits[Op::ExtInst as usize],
            },
            _ => return 1 << CONSTANT,
        };
        if u32::from(*bit) == UNWANTED {
            self.last_bit = (self.last_bit + 1).min(63);
            *bit = self.last_bit;
        }
        1 << *bit
    }

    #[inline]
    fn signature(&self, module: &Module, operands: Ids) -> u128 {
        let [first, second] = [0, 1].map(|position| operands.get(position).unwrap_or_default());
        let bit = |operand| match self.bits.get(module.op(operand) as usize) {
            _ if module.is_constant(operand) => 1u64 << CONSTANT,
            bit => 1 << bit.map_or(UNWANTED, |&bit| bit.into()),
        };
        u128::from(bit(first) | u64::from(first == second) << SAME_AS_OTHER) | u128::from(bit(second)) << 64
    }
}

#[inline]
fn slot(operation: Operation) -> Option<usize> {
    match operation {
        Operation::Core(op) => Some(op as usize).filter(|&slot| slot < CORE_OPS),
        Operation::Glsl(instruction) => CORE_OPS.checked_add(instruction.0 as usize),
    }
}
