//! Finds the few rules that can match an instruction, from its opcode and those of its first two
//! operands.
//!
//! Each operand is sorted into a [`Kind`]. For each operation and kind, a bit set says which rules
//! could accept such an operand, so two look-ups and an `&` leave the rules worth trying.

use std::sync::OnceLock;

use spirvana_eval::Operation;
use spirvana_grammar::Glsl;
use spirvana_ir::Ids;
use spirvana_ir::prelude::*;

use super::table::RULES;
use super::term::{Term, Variant};

/// Rules use only the opcodes before this one.
const CORE_OPS: usize = Op::DPdx as usize;
/// One more than the number of the last instruction of GLSL.std.450.
const GLSL_OPS: usize = Glsl::NClamp.0 as usize + 1;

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
struct Root {
    candidates: Vec<Candidate>,
    /// By kind, those that ask for it in the first and in the second operand.
    wanting: Vec<[Candidates; 2]>,
    wanting_equal_operands: Candidates,
    /// By opcode.
    kinds: [Kind; CORE_OPS],
    last_kind: Kind,
}

/// By [`slot`]. Each is made when it is first needed: a small shader has few operations, and making
/// them all would take longer than optimising it.
static ROOTS: [OnceLock<Option<Box<Root>>>; CORE_OPS + GLSL_OPS] = [const { OnceLock::new() }; _];

/// The rules worth trying on an `operation` of `operands`, in the table's order.
#[inline]
pub(super) fn candidates(
    module: &Module,
    operation: Operation,
    operands: Ids,
) -> impl Iterator<Item = &'static Candidate> + use<> {
    let root = slot(operation).and_then(|slot| ROOTS.get(slot));
    let root = root.and_then(|root| root.get_or_init(|| Root::of(operation)).as_deref());
    let mut untried = root.map_or(0, |root| root.matching(module, operands));
    std::iter::from_fn(move || {
        let next = root?.candidates.get(untried.trailing_zeros() as usize)?;
        untried &= untried - 1;
        Some(next)
    })
}

impl Root {
    /// None if no rule is about `operation`.
    fn of(operation: Operation) -> Option<Box<Self>> {
        let mut root = Self {
            candidates: Vec::new(),
            wanting: Vec::new(),
            wanting_equal_operands: 0,
            kinds: [OTHER; _],
            last_kind: CONSTANT,
        };
        let swapped = operation.swapped();
        for rule in RULES {
            let Term::Apply(head, operands) = &rule.pattern else {
                unreachable!("a pattern is an operation");
            };
            if !head.may_be(operation) && !swapped.is_some_and(|other| head.may_be(other)) {
                continue;
            }
            for variant in rule.variants() {
                let written = variant.operation(head);
                if written == operation {
                    root.add(
                        Candidate {
                            variant,
                            is_swapped: false,
                        },
                        operands,
                    );
                }
                if Some(written) == swapped {
                    root.add(
                        Candidate {
                            variant,
                            is_swapped: true,
                        },
                        operands,
                    );
                }
            }
        }
        (!root.candidates.is_empty()).then(|| Box::new(root))
    }

    /// `operands` are those of the candidate's pattern.
    fn add(&mut self, candidate: Candidate, operands: &[Term]) {
        let number = self.candidates.len();
        assert!(
            number < Candidates::BITS as usize,
            "too many rules for one operation"
        );
        if matches!(operands, [Term::Any(x), Term::Any(y), ..] if x == y) {
            self.wanting_equal_operands |= 1 << number;
        }
        for position in 0..2 {
            let written_at = if candidate.is_swapped {
                1 - position
            } else {
                position
            };
            let term = operands.get(written_at);
            let kind = term.map_or(OTHER, |term| self.wanted_kind(candidate.variant, term));
            let kind = usize::from(kind);
            if kind >= self.wanting.len() {
                self.wanting.resize(kind + 1, [0; 2]);
            }
            self.wanting[kind][position] |= 1 << number;
        }
        self.candidates.push(candidate);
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

    /// The candidates that accept the kinds of `operands`.
    #[inline]
    fn matching(&self, module: &Module, operands: Ids) -> Candidates {
        let mut found = Candidates::MAX;
        for (position, operand) in operands.iter().take(2).enumerate() {
            found &= self.accepting(module, position, operand);
        }
        if operands.get(0) != operands.get(1) {
            found &= !self.wanting_equal_operands;
        }
        found
    }

    #[inline]
    fn accepting(&self, module: &Module, position: usize, operand: Id) -> Candidates {
        let taking_any = self.wanting(OTHER, position);
        if module.is_constant(operand) {
            return taking_any | self.wanting(CONSTANT, position);
        }
        let kind = match self.kinds.get(module.op(operand) as usize) {
            None | Some(&OTHER) => return taking_any,
            Some(&kind) => kind,
        };
        let found = taking_any | self.wanting(kind, position);
        let needing_constant = self.wanting(kind + 1, position);
        if needing_constant != 0 && module.ids(operand).any(|id| module.is_constant(id)) {
            found | needing_constant
        } else {
            found
        }
    }

    #[inline]
    fn wanting(&self, kind: Kind, position: usize) -> Candidates {
        self.wanting
            .get(usize::from(kind))
            .map_or(0, |sets| sets[position])
    }
}

/// Where [`ROOTS`] has `operation`: core opcodes first, then the extended instructions.
#[inline]
fn slot(operation: Operation) -> Option<usize> {
    match operation {
        Operation::Core(op) => Some(op as usize).filter(|&slot| slot < CORE_OPS),
        Operation::Glsl(instruction) => CORE_OPS.checked_add(instruction.0 as usize),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reading_of_a_rule_is_a_candidate_for_its_operation() {
        for variant in RULES.iter().flat_map(|rule| rule.variants()) {
            let Term::Apply(head, _) = &variant.rule.pattern else {
                unreachable!("a pattern is an operation");
            };
            let operation = variant.operation(head);
            assert!(slot(operation).is_some_and(|slot| slot < ROOTS.len()));
            let root = Root::of(operation).unwrap();
            let has_rule = |it: &Candidate| std::ptr::eq(it.variant.rule, variant.rule);
            assert!(
                root.candidates.iter().any(has_rule),
                "{}",
                variant.rule.name
            );
        }
    }
}
