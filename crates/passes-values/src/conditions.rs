//! `--propagate-conditions`: decides tests, clamps and masks by the branches that lead to them and
//! by known ranges.
//!
//! ```text
//! if (i < 4) {                          if (i < 4) {
//!     if (i < 8) f(min(i, 3));    =>        if (true) f(i);
//! }                                     }
//! ```
//!
//! Each scalar integer or Boolean has a range, as an unsigned number. A block that only one edge
//! enters narrows the ranges for all that it dominates.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirvana_ir::prelude::*;

use crate::comparison::{Comparison, Test};
use crate::range::Range;
use crate::ranges::Ranges;

/// How many operands of `&&`, `||` and `!` are followed from one branch.
const MOST_TERMS: usize = 16;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let mut facts = Facts {
        ranges: Ranges::new(module),
        truths: FxHashMap::default(),
        learned: Vec::new(),
    };
    for function in module.bodies() {
        let cfg = module.cfg(function);
        // The dominators that learned something, each with how many facts came before.
        let mut scopes: Vec<(Block, usize)> = Vec::new();
        for block in cfg.dominator_preorder() {
            while let Some((_, mark)) = scopes.pop_if(|(top, _)| !cfg.dominates(*top, block)) {
                facts.forget_since(mark);
            }
            let mut predecessors = cfg.predecessors(block);
            if let Some(from) = predecessors.next()
                && predecessors.next().is_none()
            {
                scopes.push((block, facts.learned.len()));
                facts.learn_edge(module, from, block);
            }
            let mut cursor = Cursor::block(module, block);
            while let Some(id) = cursor.next(module) {
                facts.visit(module, id);
            }
            facts.decide_phi_operands(module, block);
        }
        facts.forget_since(0);
    }
    Ok(())
}

/// What holds at the place that the walk has reached.
struct Facts {
    ranges: Ranges,
    truths: FxHashMap<Comparison, bool>,
    /// How to undo each fact that an edge gave, the latest last.
    learned: Vec<Undo>,
}

enum Undo {
    /// Give the value this range again.
    Range(Id, Option<Range>),
    Truth(Comparison),
}

impl Facts {
    #[inline]
    fn visit(&mut self, module: &mut Module, id: Id) {
        // A condition that was computed earlier may be known only here.
        match module.op(id) {
            Op::BranchConditional => self.decide_operand(module, id, BranchConditional::CONDITION),
            Op::Select => self.decide_operand(module, id, Select::CONDITION),
            Op::LogicalAnd | Op::LogicalOr => {
                self.decide_operand(module, id, 0);
                self.decide_operand(module, id, 1);
            }
            _ => {}
        }
        match module.value_type(id) {
            Type::Int { width, .. } if width <= u64::BITS => {
                match self.ranges.unchanged_operand(module, id) {
                    Some(operand) => module.replace(id, operand),
                    None => self.ranges.define(module, id),
                }
            }
            Type::Bool if module.op(id) != Op::Phi => {
                if let Some(truth) = self.truth(module, id) {
                    let constant = module.bool_constant(truth);
                    module.replace(id, constant);
                }
            }
            _ => {}
        }
    }

    /// Puts a constant in place of a Boolean operand of `user`, if it is known.
    fn decide_operand(&self, module: &mut Module, user: Id, position: usize) {
        let operand = module.arg(user, position);
        if !module.is_constant(operand)
            && let Some(truth) = self.truth(module, operand)
        {
            let constant = module.bool_constant(truth);
            module.set_arg(user, position, constant);
        }
    }

    /// What `block` hands to a phi is also decided by the edge that it takes.
    fn decide_phi_operands(&mut self, module: &mut Module, block: Block) {
        let is_boolean_phi = |found: &Use| {
            module.op(found.user) == Op::Phi && module.value_type(found.user) == Type::Bool
        };
        let mentions = module.uses(module.label(block));
        let mentions: SmallVec<[Use; 4]> = mentions.filter(is_boolean_phi).collect();
        for Use { user, position } in mentions {
            let mark = self.learned.len();
            self.learn_edge(module, block, module.block(user));
            // In a phi, the value comes right before its block.
            self.decide_operand(module, user, position - 1);
            self.forget_since(mark);
        }
    }

    /// The value of the Boolean `id`, if it is known here.
    fn truth(&self, module: &Module, id: Id) -> Option<bool> {
        if let Some(known) = self.ranges.known(id) {
            return Some(known.only()? == 1);
        }
        let Test {
            comparison,
            is_negated,
        } = Test::of(module, id)?;
        let learned = self.truths.get(&comparison).copied();
        let truth = learned.or_else(|| self.ranges.decide(module, comparison))?;
        Some(truth != is_negated)
    }

    /// Learns what must hold for control to go from one block to the other.
    fn learn_edge(&mut self, module: &Module, from: Block, to: Block) {
        let Some(branch) = BranchConditional::of(module, module.terminator(from)) else {
            return;
        };
        if branch.if_true == branch.if_false {
            return;
        }
        let mut pending = SmallVec::<[(Id, bool); 8]>::new();
        pending.push((branch.condition, to == branch.if_true));
        for _ in 0..MOST_TERMS {
            let Some((id, truth)) = pending.pop() else {
                return;
            };
            if !can_narrow(module, id) {
                continue;
            }
            self.narrow(id, Range::exactly(truth.into()));
            if let Some(Select {
                condition,
                if_true,
                if_false,
            }) = Select::of(module, id)
            {
                // If one arm is the wrong constant, the other one was chosen.
                let is_ruled_out = |arm| module.constant_bool(arm) == Some(!truth);
                if is_ruled_out(if_false) {
                    pending.extend([(condition, true), (if_true, truth)]);
                } else if is_ruled_out(if_true) {
                    pending.extend([(condition, false), (if_false, truth)]);
                }
                continue;
            }
            match (module.op(id), truth) {
                (Op::LogicalNot, _) => pending.extend(module.ids(id).map(|it| (it, !truth))),
                (Op::LogicalAnd, true) | (Op::LogicalOr, false) => {
                    pending.extend(module.ids(id).map(|it| (it, truth)));
                }
                _ => self.learn_comparison(module, id, truth),
            }
        }
    }

    fn learn_comparison(&mut self, module: &Module, id: Id, outcome: bool) {
        let Some(Test {
            comparison,
            is_negated,
        }) = Test::of(module, id)
        else {
            return;
        };
        let truth = outcome != is_negated;
        if let Entry::Vacant(entry) = self.truths.entry(comparison) {
            entry.insert(truth);
            self.learned.push(Undo::Truth(comparison));
        }
        let Some([left, right]) = self.ranges.assuming(module, comparison, truth) else {
            return;
        };
        for (operand, range) in [(comparison.left, left), (comparison.right, right)] {
            if !range.is_empty() && can_narrow(module, operand) {
                self.narrow(operand, range);
            }
        }
    }

    fn narrow(&mut self, id: Id, range: Range) {
        let before = self.ranges.set(id, Some(range));
        self.learned.push(Undo::Range(id, before));
    }

    /// Undoes all but the first `mark` facts.
    fn forget_since(&mut self, mark: usize) {
        for undo in self.learned.drain(mark..).rev() {
            match undo {
                Undo::Range(id, range) => _ = self.ranges.set(id, range),
                Undo::Truth(comparison) => _ = self.truths.remove(&comparison),
            }
        }
    }
}

/// Whether a test of `id` tells anything new of its other uses. Each use of an `OpUndef` may get
/// another value, so a clamp of one is still needed after it has passed a test.
fn can_narrow(module: &Module, id: Id) -> bool {
    !module.is_constant(id) && module.op(id) != Op::Undef
}
