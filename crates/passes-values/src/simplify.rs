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

use spirvana_fold::{Folded, Folder};
use spirvana_ir::prelude::*;

/// More steps than any instruction of a valid module takes. In an invalid one, operands can form a cycle.
const MAX_STEPS: usize = 1024;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let (entered, is_sweeping, pending, is_pending) = Default::default();
    let mut pass = Simplifier { folder: Folder::new(module), entered, is_sweeping, pending, is_pending };
    for function in module.bodies() {
        pass.function(module, function);
    }
    Ok(())
}

struct Simplifier {
    folder: Folder,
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
        for step in 0..MAX_STEPS {
            let known = module.handle_count();
            let Some(folded) = self.folder.simplify(module, id) else { return };
            if step == 0 {
                self.revisit_users(module, id);
            }
            match folded {
                Folded::Into(value) if value == id => return,
                Folded::Into(value) => return module.replace(id, value),
                Folded::Away => return module.remove(id),
                Folded::Rewritten => self.visit_built(module, id, known),
            }
        }
    }

    fn revisit_users(&mut self, module: &Module, id: Id) {
        for user in module.users(id).filter(|&user| !self.is_sweeping || module.op(user) == Op::Phi) {
            if module.block_of(user).is_some_and(|block| self.entered[block]) && self.is_pending.insert(user) {
                self.pending.push(user);
            }
        }
    }

    /// Folds the instruction that rewriting `id` put before it, if there is one.
    fn visit_built(&mut self, module: &mut Module, id: Id, known: usize) {
        if let Some(built) = module.previous(id).filter(|built| built.index() >= known) {
            self.visit(module, built);
        }
    }
}
