//! Finds the few rules that can match an instruction, from its opcode and those of its first two
//! operands.
//!
//! Each operand is sorted into a [`Kind`]. For each operation and kind, a bit set says which rules
//! could accept such an operand, so two look-ups and an `&` leave the rules worth trying.

use std::sync::LazyLock;

use spirvana_eval::Operation;
use spirvana_ir::Ids;
use spirvana_ir::prelude::*;

use super::table::RULES;
use super::term::{Term, Variant};

/// Rules use only the opcodes before this one.
const CORE_OPS: usize = Op::DPdx as usize;

/// A class of operands. Beyond the two below, each opcode that patterns nest has two kinds in a
/// row: the second is for an instruction that has a constant among its own operands.
type Kind = u8;
/// In a pattern, any operand. In the module, one that no pattern asks for by name.
const OTHER: Kind = 0;
const CONSTANT: Kind = 1;

/// A bit for each candidate of one [`Root`].
type Candidates = u64;

/// A rule with the order of its root's operands chosen.
pub(super) struct Candidate {
    pub(super) variant: Variant,
    pub(super) is_swapped: bool,
}

/// The candidates for one operation.
#[derive(Default)]
struct Root {
    candidates: Vec<Candidate>,
    /// By kind, those that ask for it in the first and in the second operand.
    wanting: Vec<[Candidates; 2]>,
    wanting_equal_operands: Candidates,
}

struct Index {
    /// By [`slot`].
    roots: Vec<Root>,
    /// By opcode.
    kinds: [Kind; CORE_OPS],
    last_kind: Kind,
}

static INDEX: LazyLock<Index> = LazyLock::new(Index::new);

/// The rules worth trying on an `operation` of `operands`, in the table's order.
#[inline]
pub(super) fn candidates(
    module: &Module,
    operation: Operation,
    operands: Ids,
) -> impl Iterator<Item = &'static Candidate> + use<> {
    let index: &'static Index = &INDEX;
    let root = slot(operation).and_then(|slot| index.roots.get(slot));
    let root = root.filter(|root| !root.candidates.is_empty());
    let mut untried = root.map_or(0, |root| index.matching(module, root, operands));
    std::iter::from_fn(move || {
        let next = root?.candidates.get(untried.trailing_zeros() as usize)?;
        untried &= untried - 1;
        Some(next)
    })
}

impl Index {
    fn new() -> Self {
        let mut index = Self {
            roots: Vec::new(),
            kinds: [OTHER; _],
            last_kind: CONSTANT,
        };
        for variant in RULES.iter().flat_map(|rule| rule.variants()) {
            let Term::Apply(head, operands) = &variant.rule.pattern else {
                unreachable!("a pattern is an operation");
            };
            let operation = variant.operation(head);
            let are_equal = matches!(operands, [Term::Any(x), Term::Any(y), ..] if x == y);
            let mut kind_at = |position: usize| match operands.get(position) {
                Some(term) => index.wanted_kind(variant, term),
                None => OTHER,
            };
            let first = kind_at(0);
            let second = kind_at(1);
            let candidate = |is_swapped| Candidate {
                variant,
                is_swapped,
            };
            index
                .root(operation)
                .add(candidate(false), [first, second], are_equal);
            if let Some(swapped) = operation.swapped() {
                index
                    .root(swapped)
                    .add(candidate(true), [second, first], are_equal);
            }
        }
        index
    }

    fn root(&mut self, operation: Operation) -> &mut Root {
        let slot = slot(operation).expect("rules use only the early opcodes");
        if slot >= self.roots.len() {
            self.roots.resize_with(slot + 1, Root::default);
        }
        &mut self.roots[slot]
    }

    /// The kind of operand that `term` matches. An opcode gets its kinds when it is first seen.
    fn wanted_kind(&mut self, variant: Variant, term: &Term) -> Kind {
        let (head, operands) = match term {
            Term::Apply(head, operands) => (head, operands),
            Term::Any(_) => return OTHER,
            _ => return CONSTANT,
        };
        let op = match variant.operation(head) {
            Operation::Core(op) => op,
            Operation::Glsl(_) => Op::ExtInst,
        };
        let kind = &mut self.kinds[op as usize];
        if *kind == OTHER {
            *kind = self.last_kind + 1;
            self.last_kind += 2;
        }
        let has_constant = operands.iter().any(Term::is_constant);
        *kind + Kind::from(has_constant)
    }

    /// The candidates of `root` that accept the kinds of `operands`.
    #[inline]
    fn matching(&self, module: &Module, root: &Root, operands: Ids) -> Candidates {
        let mut found = Candidates::MAX;
        for (position, operand) in operands.iter().take(2).enumerate() {
            found &= self.accepting(module, root, position, operand);
        }
        if operands.get(0) != operands.get(1) {
            found &= !root.wanting_equal_operands;
        }
        found
    }

    #[inline]
    fn accepting(&self, module: &Module, root: &Root, position: usize, operand: Id) -> Candidates {
        let taking_any = root.wanting(OTHER, position);
        if module.is_constant(operand) {
            return taking_any | root.wanting(CONSTANT, position);
        }
        let kind = match self.kinds.get(module.op(operand) as usize) {
            None | Some(&OTHER) => return taking_any,
            Some(&kind) => kind,
        };
        let found = taking_any | root.wanting(kind, position);
        let needing_constant = root.wanting(kind + 1, position);
        if needing_constant != 0 && module.ids(operand).any(|id| module.is_constant(id)) {
            found | needing_constant
        } else {
            found
        }
    }
}

impl Root {
    fn add(&mut self, candidate: Candidate, kinds: [Kind; 2], are_equal: bool) {
        let number = self.candidates.len();
        assert!(
            number < Candidates::BITS as usize,
            "too many rules for one operation"
        );
        self.candidates.push(candidate);
        if are_equal {
            self.wanting_equal_operands |= 1 << number;
        }
        for (position, kind) in kinds.map(usize::from).into_iter().enumerate() {
            if kind >= self.wanting.len() {
                self.wanting.resize(kind + 1, [0; 2]);
            }
            self.wanting[kind][position] |= 1 << number;
        }
    }

    #[inline]
    fn wanting(&self, kind: Kind, position: usize) -> Candidates {
        self.wanting
            .get(usize::from(kind))
            .map_or(0, |sets| sets[position])
    }
}

/// Where [`Index::roots`] has `operation`: core opcodes first, then the extended instructions.
#[inline]
fn slot(operation: Operation) -> Option<usize> {
    match operation {
        Operation::Core(op) => Some(op as usize).filter(|&slot| slot < CORE_OPS),
        Operation::Glsl(instruction) => CORE_OPS.checked_add(instruction.0 as usize),
    }
}
