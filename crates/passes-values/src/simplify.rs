//! `--simplify-instructions`: folds every instruction until none folds further.
//!
//! ```text
//! %a = OpIAdd %int %x %int_1          %a = OpIAdd %int %x %int_1
//! %b = OpIAdd %int %a %int_2    =>    %b = OpIAdd %int %x %int_3
//! %c = OpIMul %int %b %int_1          OpStore %out %b
//! OpStore %out %c
//! ```
//!
//! Each step is one of `spirvana_fold`. Definitions are visited before their uses, so one sweep does all but what
//! comes round a loop through a phi. Instructions that lose their last use are left for dead-code elimination.
//!
//! `--simplify-instructions-aggressive` also takes the steps that `spirv-opt` does not: it turns lanes that are taken
//! apart and put together into shuffles and vector operations, and drops casts between signed and unsigned.

use spirvana_fold::{Folded, Folder};
use spirvana_ir::prelude::*;

/// Far more than real code needs. It bounds the work on very long chains, and on the cycles of an invalid module.
const STEPS_PER_INSTRUCTION: usize = 64;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    simplify(module, false)
}

pub fn run_further(module: &mut Module, _: &mut Context) -> PassResult {
    simplify(module, true)
}

fn simplify(module: &mut Module, goes_further: bool) -> PassResult {
    let (entered, is_sweeping, pending, is_pending) = Default::default();
    let steps_left = module.handle_count() * STEPS_PER_INSTRUCTION;
    let mut pass = Simplifier {
        folder: Folder::new(module),
        goes_further,
        steps_left,
        entered,
        is_sweeping,
        pending,
        is_pending,
    };
    for function in module.bodies() {
        pass.function(module, function);
    }
    Ok(())
}

struct Simplifier {
    folder: Folder,
    goes_further: bool,
    steps_left: usize,
    /// The blocks that the sweep has entered.
    entered: BlockMap<bool>,
    is_sweeping: bool,
    /// Instructions that the sweep will not come to again, and that may fold now.
    pending: Vec<Id>,
    is_pending: IdSet,
}

impl Simplifier {
    fn function(&mut self, module: &mut Module, function: Function) {
        (self.entered, self.is_sweeping) = (BlockMap::new(module, function), true);
        for &block in module.cfg(function).reverse_postorder() {
            self.entered[block] = true;
            let mut cursor = Cursor::block(module, block);
            while let Some(id) = cursor.next(module) {
                self.visit(module, id);
            }
        }
        self.is_sweeping = false;
        while let Some(id) = self.pending.pop() {
            self.is_pending.remove(id);
            if !module.is_removed(id) {
                self.visit(module, id);
            }
        }
    }

    #[inline]
    fn visit(&mut self, module: &mut Module, id: Id) {
        let known = module.handle_count();
        let mut has_changed = false;
        while self.steps_left > 0
            && let Some(folded) = self.step(module, id)
        {
            self.steps_left -= 1;
            if matches!(folded, Folded::Into(value) if value == id || !module.can_replace(id, value))
            {
                return;
            }
            if !std::mem::replace(&mut has_changed, true) {
                self.revisit_users(module, id);
            }
            match folded {
                Folded::Into(value) if self.goes_further => {
                    module.replace_uses(id, value);
                    module.remove_if_dead(id);
                    return module.remove(id);
                }
                Folded::Into(value) => return module.replace(id, value),
                Folded::Away => return module.remove(id),
                Folded::Rewritten => {
                    std::iter::successors(module.previous(id), |&built| module.previous(built))
                        .take_while(|built| built.index() >= known)
                        .for_each(|built| self.revisit(built))
                }
            }
        }
    }

    #[inline]
    fn step(&self, module: &mut Module, id: Id) -> Option<Folded> {
        if self.goes_further {
            self.folder.simplify_further(module, id)
        } else {
            self.folder.simplify(module, id)
        }
    }

    fn revisit_users(&mut self, module: &Module, id: Id) {
        for user in module.users(id) {
            let is_ahead = self.is_sweeping && module.op(user) != Op::Phi;
            if !is_ahead
                && module
                    .block_of(user)
                    .is_some_and(|block| self.entered[block])
            {
                self.revisit(user);
            }
        }
    }

    fn revisit(&mut self, id: Id) {
        if self.is_pending.insert(id) {
            self.pending.push(id);
        }
    }
}
