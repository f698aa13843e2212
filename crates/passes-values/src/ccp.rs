//! `--ccp`: sparse conditional constant propagation, after Wegman and Zadeck.
//!
//! ```text
//! OpBranchConditional %true %a %b           OpBranchConditional %true %a %b
//! %p = OpPhi %int %int_1 %a %x %b     =>    %p = OpPhi %int %int_1 %a %x %b
//! %q = OpIAdd %int %p %int_1                %q = OpIAdd %int %int_1 %int_1
//! OpStore %out %q                           OpStore %out %int_2
//! ```
//!
//! It starts from the assumption that only the entry block runs, and gives up each assumption that the running code
//! contradicts. What is left holds on every execution. Only uses change: branches and dead code are for other passes.

use spirvana_fold::Folder;
use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let known = module.handle_count();
    let (exits, blocks, lowered, constants) = Default::default();
    let mut solver = Solver {
        folder: Folder::new(module, context),
        values: IdMap::new(module),
        exits,
        blocks,
        lowered,
        constants,
    };
    for function in module.bodies() {
        solver.solve(module, function);
        for id in solver.constants.drain(..) {
            if solver.values[id] != id {
                module.replace_uses(id, solver.values[id]);
                module.remove_decorations(id, |_| true);
            }
        }
    }
    // Assumptions that did not last have left their constants behind.
    let added: Vec<Id> = module
        .section(Section::Globals)
        .rev()
        .take_while(|id| id.index() >= known)
        .collect();
    for id in added {
        if !module.is_used(id) {
            module.remove(id);
        }
    }
    Ok(())
}

struct Solver {
    folder: Folder,
    /// For each instruction: nothing until it is seen to run, then its constant, or itself once it can vary.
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
            Some(old)
                if old == id
                    || old == value
                    || is_constant && module.canonical(old) == module.canonical(value) => {}
            Some(_) => {
                self.values[id] = id;
                self.lowered.push(id);
            }
        }
    }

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
        module
            .successors(block)
            .filter(|&to| exit == Exit::All || exit == Exit::Only(to))
            .for_each(|to| self.enter(to));
        let mentions = module
            .uses(module.label(block))
            .filter(|found| module.op(found.user) == Op::Phi);
        for Use { user, position } in mentions.collect::<smallvec::SmallVec<[Use; 8]>>() {
            self.flow_into_phi(module, user, position - 1);
        }
    }

    /// The one block that a conditional branch or switch goes to.
    fn target(&self, module: &Module, branch: Id) -> Option<Block> {
        if let Some(BranchConditional {
            condition,
            if_true,
            if_false,
        }) = BranchConditional::of(module, branch)
        {
            return Some(if module.constant_bool(self.value(condition))? {
                if_true
            } else {
                if_false
            });
        }
        let Switch { selector, default } = Switch::of(module, branch)?;
        let selector = module.constant_bits(self.value(selector))?;
        Some(
            Switch::cases(module, branch)
                .find(|case| case.0 == selector)
                .map_or(default, |case| case.1),
        )
    }

    /// Gives `phi` the value at `position`, if the edge that it comes along is taken.
    fn flow_into_phi(&mut self, module: &mut Module, phi: Id, position: usize) {
        let exit = self.exits[module.block(module.arg(phi, position + 1))];
        if exit == Exit::All || exit == Exit::Only(module.block(phi)) {
            self.meet(module, phi, self.value(module.arg(phi, position)));
        }
    }

    fn tell_users(&mut self, module: &mut Module, id: Id) {
        for Use { user, position } in module.uses(id).collect::<smallvec::SmallVec<[Use; 8]>>() {
            match module.op(user) {
                Op::Phi => self.flow_into_phi(module, user, position),
                op if op.is_branch() && self.values[user] == user => self.branch(module, user),
                _ if self.value(user) != user => self.visit(module, user),
                _ => {}
            }
        }
    }
}
