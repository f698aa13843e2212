//! Writing a loop's iterations one after another.
//!
//! Each copy takes, in place of the header's phis, the values that the iteration before it left,
//! and passes its test without branching. The test runs once more than the body. That last run is
//! written too, unless it has no effect and nothing uses what it computes.

use spirvana_grammar::LoopControl;
use spirvana_ir::Cloner;
use spirvana_ir::prelude::*;

use crate::analysis::{Carried, Exit, Loop, constant};
use crate::edit::{is_silent, preheader, redeclare};
use crate::jumps::Breaks;

/// A loop whose iterations still form structured code without the loop around them.
pub struct Iterations<'a> {
    target: &'a Loop<'a>,
    exit: Exit,
    breaks: Breaks,
    carried: Vec<Carried>,
    /// The blocks from the header to the exit.
    test: &'a [Block],
    /// Each value of the loop with each of its uses after it.
    escaping: Vec<(Id, Use)>,
    /// The merge instructions that go with the loop and its exit.
    merges: Vec<Id>,
    /// The debug instructions that tie a source variable to memory, which need saying only once.
    declarations: Vec<Id>,
}

/// The end of the code so far.
struct Chain {
    /// It branches to the loop's header.
    tip: Block,
    /// The block that is written last.
    last: Block,
    /// What each phi of the header takes from `tip`.
    values: Vec<Id>,
}

impl<'a> Iterations<'a> {
    /// It fails if the loop has a branch that could not do without the loop around it.
    pub fn of(module: &Module, target: &'a Loop<'a>, exit: Exit) -> Result<Self, &'static str> {
        let carried = target.carried(module).ok_or("it has several entries")?;
        let is_straight = exit.condition.is_none() || target.body_end(module, exit).is_some();
        let test = target
            .test_blocks(exit)
            .filter(|_| is_straight && can_lose_selection(module, target, exit))
            .ok_or("a branch skips part of its body")?;
        let escaping = target.escaping(module);
        let breaks = Breaks::of(module, target, exit, &escaping)
            .ok_or("a break could not stay without it")?;

        let mut merges = vec![target.declaration(module)];
        if exit.block != target.header {
            merges.extend(module.merge_inst(exit.block));
        }
        let names_variable = |id| {
            module
                .ids(id)
                .any(|operand| module.op(operand).is_variable())
        };
        let declarations = target
            .blocks
            .iter()
            .flat_map(|&block| module.insts_with_debug(block))
            .filter(|&id| module.is_debug(id) && names_variable(id))
            .collect();
        Ok(Self {
            target,
            exit,
            breaks,
            carried,
            test,
            escaping,
            merges,
            declarations,
        })
    }

    /// How many instructions the last run of the test adds.
    pub fn last_test_size(&self, module: &Module) -> usize {
        if !self.needs_last_test(module) {
            return 0;
        }
        let insts = self.test.iter().flat_map(|&block| module.insts(block));
        insts.filter(|&id| !self.is_carried(module, id)).count()
    }

    /// Whether the run of the test that ends the loop does more than end it.
    fn needs_last_test(&self, module: &Module) -> bool {
        let holds_body = self.exit.block == self.target.latch;
        let may_break = self
            .breaks
            .blocks
            .iter()
            .any(|&block| self.is_in_test(block));
        let has_effect = self
            .test
            .iter()
            .flat_map(|&block| module.insts(block))
            .any(|id| !is_silent(module, id) && !self.merges.contains(&id));
        let gives_result = self
            .escaping
            .iter()
            .any(|&(value, found)| !self.is_carried(module, value) && !module.is_debug(found.user));
        holds_body || may_break || has_effect || gives_result
    }

    /// Replaces the loop, whose exit lets it go on `trips` times, with its iterations. With
    /// `revealed`, carried values become constants where they can, and the headers of all nested
    /// loops are added to it.
    pub fn write_out(
        mut self,
        module: &mut Module,
        cloner: &mut Cloner,
        trips: u64,
        mut revealed: Option<&mut IdSet>,
    ) {
        if !self.breaks.blocks.is_empty() {
            self.breaks
                .enclose(module, self.target, self.exit, &mut self.escaping);
        }
        let has_last_test = trips == 0 || self.needs_last_test(module);
        let mut reveal = |module: &mut Module, cloner: &Cloner, values: &mut [Id]| {
            if let Some(revealed) = &mut revealed {
                self.reveal(module, cloner, values, revealed);
            }
        };

        // The loop's own blocks are the first iteration, and copies are the others.
        let mut chain = self.after_original(module);
        cloner.clear();
        reveal(module, cloner, &mut chain.values);
        for _ in 1..trips {
            self.append(module, cloner, &mut chain, self.target.blocks);
            reveal(module, cloner, &mut chain.values);
        }

        // After this, `cloner` gives the values that the loop ends with.
        if trips == 0 {
            chain.tip = self.exit.block;
        } else if has_last_test {
            self.append(module, cloner, &mut chain, self.test);
            reveal(module, cloner, &mut []);
            chain.tip = cloner.block(module, self.exit.block);
        } else {
            self.substitute_carried(module, cloner, &chain.values);
        }
        self.hand_on_results(module, cloner, has_last_test);
        self.undo_loop(module, chain.tip);

        if trips == 0 {
            for &block in &self.target.blocks[self.test.len()..] {
                module.remove_incoming(self.target.merge, block);
                module.remove_block(block);
            }
        }
    }

    /// Has the code after the loop use the values of the last copy.
    fn hand_on_results(&self, module: &mut Module, cloner: &Cloner, has_last_test: bool) {
        for &(value, Use { user, position }) in &self.escaping {
            let is_computed = self.is_carried(module, value)
                || has_last_test && self.is_in_test(module.block(value));
            // Only a debug instruction or unreachable code can use any other.
            let last = if is_computed {
                cloner.get(value)
            } else {
                module.undef(module.ty(value))
            };
            module.set_arg(user, position, last);
        }
    }

    /// Makes straight code of the loop's own blocks, and has `last` lead to its merge block.
    fn undo_loop(&self, module: &mut Module, last: Block) {
        let merge = self.target.merge;
        module.rename_predecessor(self.exit.block, last, |block| block == merge);
        if self.exit.block != self.target.latch {
            module.jump(self.exit.block, self.exit.stay);
        }
        module.jump(last, merge);
        for &declaration in &self.merges {
            module.remove(declaration);
        }
        for carried in &self.carried {
            module.replace(carried.phi, carried.initial);
        }
    }

    /// Makes constants of the `values` that an iteration leaves, and adds its loops to `revealed`.
    fn reveal(
        &self,
        module: &mut Module,
        cloner: &Cloner,
        values: &mut [Id],
        revealed: &mut IdSet,
    ) {
        for &block in self.target.blocks {
            if block != self.target.header && module.continue_target(block).is_some() {
                revealed.insert(cloner.get(module.label(block)));
            }
        }
        // The first iteration still has the phis, which stand for their initial values.
        let mut assumed = Vec::new();
        for carried in &self.carried {
            if let Some(bits) = constant(module, carried.initial, &[]) {
                assumed.push((carried.phi, bits));
            }
        }
        for value in values {
            if let Some(bits) = constant(module, *value, &assumed) {
                *value = module.scalar_constant(module.ty(*value), bits);
            }
        }
    }

    /// Has each trip of the loop do `factor` iterations. Those that are left over come before it.
    pub fn group(&self, module: &mut Module, cloner: &mut Cloner, trips: u64, factor: u64) {
        let target = self.target;
        let leftover = trips % factor;
        if leftover != 0 {
            let preheader = preheader(module, target);
            let before_loop = Chain {
                tip: preheader,
                last: preheader,
                values: self.carried.iter().map(|carried| carried.initial).collect(),
            };
            self.extend(module, cloner, before_loop, leftover);
        }
        self.extend(module, cloner, self.after_original(module), factor - 1);
        // The last copy has the back edge, so it has the continue construct too.
        let continue_target = if target.continue_target == target.header {
            target.latch
        } else {
            target.continue_target
        };
        redeclare(
            module,
            target,
            cloner.block(module, continue_target),
            LoopControl::DontUnroll,
        );
    }

    /// Puts `count` iterations on an edge that leads to the header.
    fn extend(&self, module: &mut Module, cloner: &mut Cloner, mut chain: Chain, count: u64) {
        let start = chain.tip;
        for _ in 0..count {
            self.append(module, cloner, &mut chain, self.target.blocks);
        }
        module.remove_incoming(self.target.header, start);
        for (carried, value) in self.carried.iter().zip(chain.values) {
            module.add_incoming(carried.phi, value, chain.tip);
        }
    }

    /// The chain that ends in the loop's own back edge.
    fn after_original(&self, module: &Module) -> Chain {
        let target = self.target;
        let last = match module.previous_block(target.merge) {
            Some(block) if target.contains(block) => block,
            _ => *target.blocks.last().expect("a loop has its header"),
        };
        Chain {
            tip: target.latch,
            last,
            values: self.carried.iter().map(|carried| carried.next).collect(),
        }
    }

    /// Copies `blocks`, which are the loop or its test, onto the end of `chain`.
    fn append(
        &self,
        module: &mut Module,
        cloner: &mut Cloner,
        chain: &mut Chain,
        blocks: &[Block],
    ) {
        let Loop { header, latch, .. } = *self.target;
        self.substitute_carried(module, cloner, &chain.values);
        // What stands for itself is not copied.
        for &omitted in self.merges.iter().chain(&self.declarations) {
            cloner.substitute(omitted, omitted);
        }
        chain.last = cloner.clone_blocks(module, blocks, chain.last);
        self.breaks.add_copies(module, cloner);
        module.jump(
            cloner.block(module, self.exit.block),
            cloner.block(module, self.exit.stay),
        );
        module.jump(chain.tip, cloner.block(module, header));
        if blocks.len() == self.target.blocks.len() {
            chain.tip = cloner.block(module, latch);
            module.jump(chain.tip, header);
            for (value, carried) in chain.values.iter_mut().zip(&self.carried) {
                *value = cloner.get(carried.next);
            }
        }
    }

    /// Starts a new copy, in which `values` stand for the header's phis.
    fn substitute_carried(&self, module: &mut Module, cloner: &mut Cloner, values: &[Id]) {
        cloner.clear();
        for (carried, &value) in self.carried.iter().zip(values) {
            module.keep_non_uniform(carried.phi, value);
            cloner.substitute(carried.phi, value);
        }
    }

    fn is_carried(&self, module: &Module, id: Id) -> bool {
        module.op(id) == Op::Phi && module.block(id) == self.target.header
    }

    fn is_in_test(&self, block: Block) -> bool {
        self.target.position(block) <= self.target.position(self.exit.block)
    }
}

/// Whether the exit heads no selection, or one that ends without any branch needing it.
fn can_lose_selection(module: &Module, target: &Loop, exit: Exit) -> bool {
    let Some(end) = module
        .merge_block(exit.block)
        .filter(|_| exit.block != target.header)
    else {
        return true;
    };
    module.predecessors(end).all(|from| from == exit.block)
}
