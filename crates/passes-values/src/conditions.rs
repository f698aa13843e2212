//! `--propagate-conditions`: decides tests, clamps and masks by the branches that lead to them and by known ranges.
//!
//! ```text
//! if (i < 4) {                          if (i < 4) {
//!     if (i < 8) f(min(i, 3));    =>        if (true) f(i);
//! }                                     }
//! ```
//!
//! Each scalar integer or Boolean has a range, as an unsigned number. A block that only one edge enters narrows the
//! ranges for all that it dominates.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirvana_ir::prelude::*;

use crate::ranges::{Comparison, Range, Ranges};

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
        let mut scopes: Vec<(Block, usize)> = Vec::new();
        for block in cfg.dominator_preorder() {
            while let Some((_, mark)) = scopes.pop_if(|scope| !cfg.dominates(scope.0, block)) {
                facts.forget_since(mark);
            }
            if let Some(from) = cfg
                .predecessors(block)
                .next()
                .filter(|_| cfg.predecessors(block).len() == 1)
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

struct Facts {
    ranges: Ranges,
    truths: FxHashMap<Comparison, bool>,
    /// How to undo each fact, the latest last.
    learned: Vec<Undo>,
}

enum Undo {
    Range(Id, Option<Range>),
    Truth(Comparison),
}

impl Facts {
    #[inline]
    fn visit(&mut self, module: &mut Module, id: Id) {
        match module.op(id) {
            Op::BranchConditional | Op::Select => self.decide_operand(
                module,
                Use {
                    user: id,
                    position: 0,
                },
            ),
            Op::LogicalAnd | Op::LogicalOr => {
                (0..2).for_each(|position| self.decide_operand(module, Use { user: id, position }));
            }
            _ => {}
        }
        match module.op(module.ty(id)) {
            Op::TypeInt if module.scalar_width(module.ty(id)) <= Some(u64::BITS) => {
                match self.ranges.unchanged_operand(module, id) {
                    Some(operand) => module.replace(id, operand),
                    None => self.ranges.define(module, id),
                }
            }
            Op::TypeBool if module.op(id) != Op::Phi => {
                if let Some(truth) = self.truth(module, id) {
                    let constant = module.bool_constant(truth);
                    module.replace(id, constant);
                }
            }
            _ => {}
        }
    }

    fn decide_operand(&self, module: &mut Module, Use { user, position }: Use) {
        let operand = module.arg(user, position);
        if let Some(truth) = self
            .truth(module, operand)
            .filter(|_| !module.is_constant(operand))
        {
            let constant = module.bool_constant(truth);
            module.set_arg(user, position, constant);
        }
    }

    /// What `block` hands to a phi is also decided by the edge that it takes.
    fn decide_phi_operands(&mut self, module: &mut Module, block: Block) {
        let is_truth = |found: &Use| {
            module.op(found.user) == Op::Phi && module.op(module.ty(found.user)) == Op::TypeBool
        };
        for Use { user, position } in module
            .uses(module.label(block))
            .filter(is_truth)
            .collect::<SmallVec<[Use; 4]>>()
        {
            let mark = self.learned.len();
            self.learn_edge(module, block, module.block(user));
            self.decide_operand(
                module,
                Use {
                    user,
                    position: position - 1,
                },
            );
            self.forget_since(mark);
        }
    }

    fn truth(&self, module: &Module, id: Id) -> Option<bool> {
        if let Some(known) = self.ranges.known(id) {
            return Some(known.low == 1);
        }
        let (comparison, is_negated) = Comparison::of(module, id)?;
        let truth = self
            .truths
            .get(&comparison)
            .copied()
            .or_else(|| self.ranges.decide(module, comparison))?;
        Some(truth != is_negated)
    }

    fn learn_edge(&mut self, module: &Module, from: Block, to: Block) {
        let Some(branch) = BranchConditional::of(module, module.terminator(from)) else {
            return;
        };
        let mut pending = SmallVec::<[(Id, bool); 8]>::new();
        pending.extend(
            (branch.if_true != branch.if_false).then_some((branch.condition, to == branch.if_true)),
        );
        for _ in 0..MOST_TERMS {
            let Some((id, truth)) = pending.pop() else {
                return;
            };
            if module.is_constant(id) {
                continue;
            }
            self.narrow(id, Range::exactly(truth.into()));
            match (module.op(id), truth) {
                (Op::LogicalNot, _) => pending.push((module.arg(id, 0), !truth)),
                (Op::LogicalAnd, true) | (Op::LogicalOr, false) => {
                    pending.extend(module.ids(id).map(|it| (it, truth)))
                }
                (Op::Select, _) => {
                    let is_ruled_out =
                        |arm| module.constant_bool(module.arg(id, arm)) == Some(!truth);
                    for (arm, other) in [
                        (Select::IF_TRUE, Select::IF_FALSE),
                        (Select::IF_FALSE, Select::IF_TRUE),
                    ] {
                        if is_ruled_out(other) {
                            let condition =
                                (module.arg(id, Select::CONDITION), arm == Select::IF_TRUE);
                            pending.extend([condition, (module.arg(id, arm), truth)]);
                        }
                    }
                }
                _ => self.learn_comparison(module, id, truth),
            }
        }
    }

    fn learn_comparison(&mut self, module: &Module, id: Id, truth: bool) {
        let Some((comparison, is_negated)) = Comparison::of(module, id) else {
            return;
        };
        if let std::collections::hash_map::Entry::Vacant(entry) = self.truths.entry(comparison) {
            entry.insert(truth != is_negated);
            self.learned.push(Undo::Truth(comparison));
        }
        for (operand, range) in self
            .ranges
            .assuming(module, comparison, truth != is_negated)
            .into_iter()
            .flatten()
        {
            if range.low <= range.high && !module.is_constant(operand) {
                self.narrow(operand, range);
            }
        }
    }

    fn narrow(&mut self, id: Id, range: Range) {
        self.learned
            .push(Undo::Range(id, self.ranges.set(id, Some(range))));
    }

    fn forget_since(&mut self, mark: usize) {
        for undo in self.learned.drain(mark..).rev() {
            match undo {
                Undo::Range(id, range) => _ = self.ranges.set(id, range),
                Undo::Truth(comparison) => _ = self.truths.remove(&comparison),
            }
        }
    }
}
