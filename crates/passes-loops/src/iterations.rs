//! Writing a loop's iterations one after another.
//!
//! Each copy takes, in place of the header's phis, the values that the iteration before it left, and passes its test
//! without branching. The test runs once more than the body. That last run is written too, unless it has no effect
//! and nothing uses what it computes.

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
    test: &'a [Block],
    escaping: Vec<(Id, Use)>,
    /// The merge instructions that go with the loop and its exit.
    merges: [Id; 2],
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
    pub fn of(module: &Module, target: &'a Loop<'a>, exit: Exit) -> Result<Self, &'static str> {
        let carried = target.carried(module).ok_or("it has several entries")?;
        let is_straight = exit.condition == Id::NONE || target.body_end(module, exit).is_some();
        let test = target
            .test_blocks(exit)
            .filter(|_| is_straight && can_lose_selection(module, target, exit));
        let all = target
            .blocks
            .iter()
            .flat_map(|&block| module.insts_with_debug(block));
        let names_variable = |id| {
            module
                .ids(id)
                .any(|operand| module.op(operand).is_variable())
        };
        let (test, escaping) = (
            test.ok_or("a branch skips part of its body")?,
            target.escaping(module),
        );
        Ok(Self {
            target,
            exit,
            breaks: Breaks::of(module, target, exit, &escaping)
                .ok_or("a break could not stay without it")?,
            carried,
            test,
            escaping,
            merges: [target.header, exit.block].map(|block| {
                module
                    .merge_inst(block)
                    .unwrap_or(target.declaration(module))
            }),
            declarations: all
                .filter(|&id| module.is_debug(id) && names_variable(id))
                .collect(),
        })
    }

    /// How many instructions the last run of the test adds.
    pub fn last_test_size(&self, module: &Module) -> usize {
        let insts = self.test.iter().flat_map(|&block| module.insts(block));
        let is_needed = self.exit.block == self.target.latch
            || self
                .breaks
                .blocks
                .iter()
                .any(|&block| self.is_in_test(block))
            || !insts
                .clone()
                .all(|id| is_silent(module, id) || id == self.merges[0])
            || self.escaping.iter().any(|&(value, found)| {
                !self.is_carried(module, value) && !module.is_debug(found.user)
            });
        if is_needed {
            insts.filter(|&id| !self.is_carried(module, id)).count()
        } else {
            0
        }
    }

    /// Replaces the loop, whose exit lets it go on `trips` times, with its iterations. With `revealed`, carried values
    /// become constants where they can, and the headers of all nested loops are added to it.
    pub fn write_out(
        mut self,
        module: &mut Module,
        cloner: &mut Cloner,
        trips: u64,
        mut revealed: Option<&mut IdSet>,
    ) {
        let &Loop {
            latch,
            merge,
            blocks,
            ..
        } = self.target;
        if !self.breaks.blocks.is_empty() {
            self.breaks
                .enclose(module, self.target, self.exit, &mut self.escaping);
        }
        let needs_last_test = trips == 0 || self.last_test_size(module) != 0;
        let mut chain = self.after_original(module);
        let mut reveal = |module: &mut Module, cloner: &Cloner, values: &mut [Id]| {
            if let Some(revealed) = &mut revealed {
                self.reveal(module, cloner, values, revealed);
            }
        };
        cloner.clear();
        reveal(module, cloner, &mut chain.values);
        for _ in 1..trips {
            self.append(module, cloner, &mut chain, blocks);
            reveal(module, cloner, &mut chain.values);
        }
        if trips == 0 {
            chain.tip = self.exit.block;
        } else if needs_last_test {
            self.append(module, cloner, &mut chain, self.test);
            reveal(module, cloner, &mut []);
            chain.tip = cloner.block(module, self.exit.block);
        } else {
            self.substitute_carried(module, cloner, &chain.values);
        }

        for &(value, found) in &self.escaping {
            let is_computed = needs_last_test && self.is_in_test(module.block(value))
                || self.is_carried(module, value);
            let last = if is_computed {
                cloner.get(value)
            } else {
                module.undef(module.ty(value))
            };
            module.set_arg(found.user, found.position, last);
        }
        module.rename_predecessor(self.exit.block, chain.tip, |block| block == merge);
        if self.exit.block != latch {
            module.jump(self.exit.block, self.exit.stay);
        }
        module.jump(chain.tip, merge);
        self.merges.iter().for_each(|&id| module.remove(id));
        self.carried
            .iter()
            .for_each(|carried| module.replace(carried.phi, carried.initial));
        if trips == 0 {
            for &block in &blocks[self.test.len()..] {
                module.remove_incoming(merge, block);
                module.remove_block(block);
            }
        }
    }

    /// Makes constants of the `values` that an iteration leaves, and adds the loops in that iteration to `revealed`.
    fn reveal(
        &self,
        module: &mut Module,
        cloner: &Cloner,
        values: &mut [Id],
        revealed: &mut IdSet,
    ) {
        for &block in self.target.blocks[1..]
            .iter()
            .filter(|&&block| module.continue_target(block).is_some())
        {
            revealed.insert(cloner.get(module.label(block)));
        }
        let initial = self
            .carried
            .iter()
            .filter_map(|it| Some((it.phi, constant(module, it.initial, &[])?)));
        let assumed: Vec<(Id, u64)> = initial.collect();
        for value in values {
            if let Some(bits) = constant(module, *value, &assumed) {
                *value = module.scalar_constant(module.ty(*value), bits);
            }
        }
    }

    /// Has each trip of the loop do `factor` iterations. Those that are left over come before it.
    pub fn group(&self, module: &mut Module, cloner: &mut Cloner, trips: u64, factor: u64) {
        let (target, leftover) = (self.target, trips % factor);
        if leftover != 0 {
            let preheader = preheader(module, target);
            let values = self.carried.iter().map(|carried| carried.initial).collect();
            self.extend(
                module,
                cloner,
                Chain {
                    tip: preheader,
                    last: preheader,
                    values,
                },
                leftover,
            );
        }
        self.extend(module, cloner, self.after_original(module), factor - 1);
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
        (0..count).for_each(|_| self.append(module, cloner, &mut chain, self.target.blocks));
        module.remove_incoming(self.target.header, start);
        self.carried
            .iter()
            .zip(chain.values)
            .for_each(|(it, value)| module.add_incoming(it.phi, value, chain.tip));
    }

    fn after_original(&self, module: &Module) -> Chain {
        let Loop {
            latch,
            blocks,
            merge,
            ..
        } = *self.target;
        let last = module
            .previous_block(merge)
            .filter(|&block| self.target.contains(block));
        let values = self.carried.iter().map(|carried| carried.next).collect();
        Chain {
            tip: latch,
            last: last.unwrap_or(blocks[blocks.len() - 1]),
            values,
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
        self.merges
            .iter()
            .chain(&self.declarations)
            .for_each(|&omitted| cloner.substitute(omitted, omitted));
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
            chain
                .values
                .iter_mut()
                .zip(&self.carried)
                .for_each(|(value, carried)| *value = cloner.get(carried.next));
        }
    }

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
