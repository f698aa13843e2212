//! Finds the few rules that can match an instruction, from its opcode and those of its first two operands.

use std::sync::LazyLock;

use spirvana_eval::Operation;
use spirvana_ir::Ids;
use spirvana_ir::prelude::*;

use super::table::{FURTHER_RULES, RULES};
use super::term::{Rule, Term, Variant};

/// Rules use only the opcodes before this one.
const CORE_OPS: usize = Op::DPdx as usize;

/// The kinds of operand are these two, and two for each opcode that patterns nest: the second is for an
/// instruction that has a constant among its own operands.
const OTHER: u8 = 0;
const CONSTANT: u8 = 1;

/// A rule with the order of its root's operands chosen.
pub(super) struct Candidate {
    pub(super) variant: Variant,
    pub(super) is_swapped: bool,
}

/// The candidates for one operation. Sets of them have a bit for each.
#[derive(Default)]
struct Root {
    candidates: Vec<Candidate>,
    /// By kind, those that ask for it in the first and in the second operand. `OTHER` has those that take any.
    wanting: Vec<[u64; 2]>,
    wanting_equal_operands: u64,
}

pub(crate) struct Index {
    /// By [`slot`].
    roots: Vec<Root>,
    /// By opcode.
    kinds: [u8; CORE_OPS],
    last_kind: u8,
}

pub(crate) static USUAL: LazyLock<Index> = LazyLock::new(|| Index::new(RULES));
pub(crate) static FURTHER: LazyLock<Index> = LazyLock::new(|| Index::new(FURTHER_RULES));

/// The rules worth trying on an `operation` of `operands`, in the table's order.
#[inline]
pub(super) fn candidates(
    index: &'static Index,
    module: &Module,
    operation: Operation,
    operands: Ids,
) -> impl Iterator<Item = &'static Candidate> + use<> {
    let root = slot(operation)
        .and_then(|slot| index.roots.get(slot))
        .filter(|root| !root.candidates.is_empty());
    let mut left = root.map_or(0, |root| {
        let (first, second) = (
            operands.get(0).unwrap_or_default(),
            operands.get(1).unwrap_or_default(),
        );
        let accepting = |position: usize, operand| {
            let wanting = |kind: u8| {
                root.wanting
                    .get(usize::from(kind))
                    .map_or(0, |sets| sets[position])
            };
            let kind = index.kind(module, operand);
            let with_constant = Some(wanting(kind + 1)).filter(|&set| {
                kind > CONSTANT && set != 0 && module.ids(operand).any(|id| module.is_constant(id))
            });
            wanting(OTHER) | wanting(kind) | with_constant.unwrap_or(0)
        };
        accepting(0, first)
            & accepting(1, second)
            & !if first == second {
                0
            } else {
                root.wanting_equal_operands
            }
    });
    std::iter::from_fn(move || {
        let next = root?.candidates.get(left.trailing_zeros() as usize)?;
        left &= left - 1;
        Some(next)
    })
}

impl Index {
    fn new(rules: &'static [Rule]) -> Self {
        let mut index = Self {
            roots: Vec::new(),
            kinds: [OTHER; _],
            last_kind: CONSTANT,
        };
        for variant in rules.iter().flat_map(|rule| rule.variants()) {
            let Term::Apply(head, operands) = &variant.rule.pattern else {
                continue;
            };
            let operation = variant.operation(head);
            let are_equal = matches!(operands, [Term::Any(x), Term::Any(y), ..] if x == y);
            let [first, second] = [0, 1].map(|at| {
                operands
                    .get(at)
                    .map_or(OTHER, |term| index.wanted_kind(variant, term))
            });
            index.add(
                operation,
                Candidate {
                    variant,
                    is_swapped: false,
                },
                [first, second],
                are_equal,
            );
            if let Some(swapped) = operation.swapped() {
                index.add(
                    swapped,
                    Candidate {
                        variant,
                        is_swapped: true,
                    },
                    [second, first],
                    are_equal,
                );
            }
        }
        index
    }

    fn add(&mut self, operation: Operation, candidate: Candidate, kinds: [u8; 2], are_equal: bool) {
        let Some(slot) = slot(operation) else { return };
        self.roots
            .resize_with(self.roots.len().max(slot + 1), Root::default);
        let root = &mut self.roots[slot];
        let bit = 1 << root.candidates.len();
        root.candidates.push(candidate);
        root.wanting_equal_operands |= if are_equal { bit } else { 0 };
        for (position, kind) in kinds.map(usize::from).into_iter().enumerate() {
            root.wanting
                .resize(root.wanting.len().max(kind + 1), [0; 2]);
            root.wanting[kind][position] |= bit;
        }
    }

    fn wanted_kind(&mut self, variant: Variant, term: &Term) -> u8 {
        let kind = match term {
            Term::Any(_) => return OTHER,
            Term::Apply(head, _) => match variant.operation(head) {
                Operation::Core(op) => &mut self.kinds[op as usize],
                Operation::Glsl(_) => &mut self.kinds[Op::ExtInst as usize],
            },
            _ => return CONSTANT,
        };
        if *kind == OTHER {
            *kind = self.last_kind + 1;
            self.last_kind += 2;
        }
        *kind
            + u8::from(
                matches!(term, Term::Apply(_, operands) if operands.iter().any(Term::is_constant)),
            )
    }

    #[inline]
    fn kind(&self, module: &Module, operand: Id) -> u8 {
        if module.is_constant(operand) {
            CONSTANT
        } else {
            *self
                .kinds
                .get(module.op(operand) as usize)
                .unwrap_or(&OTHER)
        }
    }
}

#[inline]
fn slot(operation: Operation) -> Option<usize> {
    match operation {
        Operation::Core(op) => Some(op as usize).filter(|&slot| slot < CORE_OPS),
        Operation::Glsl(instruction) => CORE_OPS.checked_add(instruction.0 as usize),
    }
}
