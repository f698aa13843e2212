//! `--ccp`: sparse conditional constant propagation, after Wegman and Zadeck.
//!
//! ```text
//! OpBranchConditional %true %a %b           OpBranchConditional %true %a %b
//! %p = OpPhi %int %int_1 %a %x %b     =>    %p = OpPhi %int %int_1 %a %x %b
//! %q = OpIAdd %int %p %int_1                %q = OpIAdd %int %int_1 %int_1
//! OpStore %out %q                           OpStore %out %int_2
//! ```
//!
//! It starts from the assumption that only the entry block runs, and gives up each assumption that
//! the running code contradicts. What is left holds on every execution. One constant operand is
//! enough where it settles the result, as in `x * 0` or the unsigned `x >= 0`.
//!
//! Only uses change: branches and dead code are for other passes.

use smallvec::SmallVec;
use spirvana_fold::Folder;
use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let first_new = module.handle_count();
    let mut solver = Solver {
        folder: Folder::new(module, context),
        values: IdMap::new(module),
        exits: BlockMap::default(),
        blocks: Vec::new(),
        lowered: Vec::new(),
        constants: Vec::new(),
    };
    for function in module.bodies() {
        solver.solve(module, function);
        solver.replace_constants(module);
    }
    remove_unused_constants(module, first_new);
    Ok(())
}

/// Removes the constants that were added for assumptions that did not last. The latest go first,
/// since a composite comes after its parts.
fn remove_unused_constants(module: &mut Module, first_new: usize) {
    let globals = module.section(Section::Globals);
    let added: Vec<Id> = globals
        .rev()
        .take_while(|id| id.index() >= first_new)
        .collect();
    for id in added {
        if !module.is_used(id) {
            module.remove(id);
        }
    }
}

struct Solver {
    folder: Folder,
    /// For each instruction: `Id::NONE` until it is seen to run, then its constant, or itself once
    /// it can vary. A branch is itself once it is seen to run.
    values: IdMap<Id>,
    exits: BlockMap<Exit>,
    /// Blocks that are seen to run, and wait for their visit.
    blocks: Vec<Block>,
    /// Instructions that were taken for constant and are not, whose users wait to hear it.
    lowered: Vec<Id>,
    /// Instructions that were ever taken for constant.
    constants: Vec<Id>,
}

/// Which ways out of a block are taken.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Exit {
    #[default]
    NeverEntered,
    NoneYet,
    Only(Block),
    All,
}

impl Exit {
    fn leads_to(self, block: Block) -> bool {
        self == Self::All || self == Self::Only(block)
    }
}

impl Solver {
    fn solve(&mut self, module: &mut Module, function: Function) {
        self.exits = BlockMap::new(module, function);
        self.enter(module.entry(function));
        loop {
            if let Some(id) = self.lowered.pop() {
                self.tell_users(module, id);
            } else if let Some(block) = self.blocks.pop() {
                let mut cursor = Cursor::block(module, block);
                while let Some(id) = cursor.next(module) {
                    self.visit(module, id);
                }
            } else {
                return;
            }
        }
    }

    fn replace_constants(&mut self, module: &mut Module) {
        for id in self.constants.drain(..) {
            let constant = self.values[id];
            if constant != id {
                module.replace_uses(id, constant);
                module.remove_decorations(id, |_| true);
            }
        }
    }

    fn enter(&mut self, block: Block) {
        if self.exits[block] == Exit::NeverEntered {
            self.exits[block] = Exit::NoneYet;
            self.blocks.push(block);
        }
    }

    #[inline]
    fn visit(&mut self, module: &mut Module, id: Id) {
        match module.op(id) {
            // A phi learns its values as the edges to it are taken.
            Op::Phi => {}
            op if op.is_branch() => self.branch(module, id),
            _ => {
                let constant = self
                    .folder
                    .constant(module, id, |operand| self.value(operand));
                self.meet(module, id, constant.unwrap_or(id));
            }
        }
    }

    /// The constant that `id` is taken for, or else `id`.
    #[inline]
    fn value(&self, id: Id) -> Id {
        self.values[id].some().unwrap_or(id)
    }

    /// Records that `id` can be `value`.
    #[inline]
    fn meet(&mut self, module: &mut Module, id: Id, value: Id) {
        let is_constant =
            module.is_constant(value) || module.op(value) == Op::SpecConstantComposite;
        match self.values[id].some() {
            None if is_constant => {
                self.values[id] = value;
                self.constants.push(id);
            }
            None => self.values[id] = id,
            // It varies already, or stays the same constant, which may be declared twice.
            Some(old) if old == id || old == value => {}
            Some(old) if is_constant && module.canonical(old) == module.canonical(value) => {}
            Some(_) => {
                self.values[id] = id;
                self.lowered.push(id);
            }
        }
    }

    /// Takes the edges that `branch` can take, as far as is known now.
    fn branch(&mut self, module: &mut Module, branch: Id) {
        let block = module.block(branch);
        let exit = match (self.exits[block], self.target(module, branch)) {
            (Exit::NoneYet, Some(target)) => Exit::Only(target),
            (Exit::Only(old), Some(target)) if old == target => return,
            (Exit::All, _) => return,
            _ => Exit::All,
        };
        self.exits[block] = exit;
        self.values[branch] = branch;
        for to in module.successors(block).filter(|&to| exit.leads_to(to)) {
            self.enter(to);
        }
        let mentions = module.uses(module.label(block));
        let in_phis = mentions.filter(|found| module.op(found.user) == Op::Phi);
        for Use { user, position } in in_phis.collect::<SmallVec<[Use; 8]>>() {
            // In a phi, the value comes right before its block.
            self.flow_into_phi(module, user, position - 1);
        }
    }

    /// The one block that a conditional branch or switch goes to.
    fn target(&self, module: &Module, branch: Id) -> Option<Block> {
        if let Some(choice) = BranchConditional::of(module, branch) {
            let is_true = module.constant_bool(self.value(choice.condition))?;
            return Some(if is_true {
                choice.if_true
            } else {
                choice.if_false
            });
        }
        let Switch { selector, default } = Switch::of(module, branch)?;
        let selector = module.constant_bits(self.value(selector))?;
        let case = Switch::cases(module, branch).find(|&(literal, _)| literal == selector);
        Some(case.map_or(default, |(_, target)| target))
    }

    /// Gives `phi` the value at `position`, if the edge that it comes along is taken.
    fn flow_into_phi(&mut self, module: &mut Module, phi: Id, position: usize) {
        let from = module.block(module.arg(phi, position + 1));
        if self.exits[from].leads_to(module.block(phi)) {
            self.meet(module, phi, self.value(module.arg(phi, position)));
        }
    }

    /// Visits again what relied on `id` being constant. A user that has not run yet, or that varies
    /// already, has nothing to learn.
    fn tell_users(&mut self, module: &mut Module, id: Id) {
        for Use { user, position } in module.uses(id).collect::<SmallVec<[Use; 8]>>() {
            match module.op(user) {
                Op::Phi => self.flow_into_phi(module, user, position),
                op if op.is_branch() && self.values[user] == user => self.branch(module, user),
                _ if self.value(user) != user => self.visit(module, user),
                _ => {}
            }
        }
    }
}
