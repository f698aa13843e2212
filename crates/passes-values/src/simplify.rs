//! `--simplify-instructions`: folds every instruction until none folds further.
//!
//! ```text
//! %a = OpIAdd %int %x %int_1          %a = OpIAdd %int %x %int_1
//! %b = OpIAdd %int %a %int_2    =>    %b = OpIAdd %int %x %int_3
//! %c = OpIMul %int %b %int_1          OpStore %out %b
//! OpStore %out %c
//! ```
//!
//! Each step is one of `spirvana_fold`. Definitions are visited before their uses, so one sweep
//! does all but what comes round a loop through a phi.
//!
//! With speed or size as its goal, as `--simplify-instructions-aggressive` has, it also turns lanes
//! that are taken apart and put together into shuffles and vector operations.

use spirvana_fold::{Folded, Folder};
use spirvana_ir::prelude::*;

/// Far more than real code needs. It bounds the work on very long chains, and on the cycles of an
/// invalid module.
const STEPS_PER_INSTRUCTION: usize = 64;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut simplifier = Simplifier {
        folder: Folder::new(module, context),
        prunes: context.goal.trades(),
        steps_left: module.handle_count() * STEPS_PER_INSTRUCTION,
        entered: BlockMap::default(),
        is_sweeping: false,
        pending: Vec::new(),
        is_pending: IdSet::default(),
    };
    for function in module.bodies() {
        simplifier.sweep(module, function);
        simplifier.finish_pending(module);
    }
    Ok(())
}

struct Simplifier {
    folder: Folder,
    /// Whether operands that lose their last use go at once, and not in dead-code elimination. The
    /// steps that regroup lanes need that, to see which values have only one use.
    prunes: bool,
    steps_left: usize,
    /// The blocks that the sweep has entered.
    entered: BlockMap<bool>,
    is_sweeping: bool,
    /// Instructions that the sweep will not come to again, and that may fold now.
    pending: Vec<Id>,
    is_pending: IdSet,
}

impl Simplifier {
    fn sweep(&mut self, module: &mut Module, function: Function) {
        self.entered = BlockMap::new(module, function);
        self.is_sweeping = true;
        for &block in module.cfg(function).reverse_postorder() {
            self.entered[block] = true;
            let mut cursor = Cursor::block(module, block);
            while let Some(id) = cursor.next(module) {
                self.visit(module, id);
            }
        }
        self.is_sweeping = false;
    }

    fn finish_pending(&mut self, module: &mut Module) {
        while let Some(id) = self.pending.pop() {
            self.is_pending.remove(id);
            if !module.is_removed(id) {
                self.visit(module, id);
            }
        }
    }

    /// Folds `id` as far as it goes.
    #[inline(always)]
    fn visit(&mut self, module: &mut Module, id: Id) {
        let first_new = module.handle_count();
        let mut has_changed = false;
        while self.steps_left > 0
            && let Some(folded) = self.folder.simplify(module, id)
        {
            self.steps_left -= 1;
            if let Folded::Into(value) = folded
                && (value == id || !module.can_replace(id, value))
            {
                return;
            }
            if !has_changed {
                has_changed = true;
                self.revisit_users(module, id);
            }
            match folded {
                Folded::Into(value) => {
                    module.replace_uses(id, value);
                    if self.prunes {
                        module.remove_if_dead(id);
                    }
                    return module.remove(id);
                }
                Folded::Away => return module.remove(id),
                Folded::Rewritten => self.revisit_built(module, id, first_new),
            }
        }
    }

    /// Queues the users of `id` that the sweep is not going to reach anyway.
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

    /// Queues the instructions that were built right before `id`.
    fn revisit_built(&mut self, module: &Module, mut id: Id, first_new: usize) {
        while let Some(built) = module.previous(id).filter(|it| it.index() >= first_new) {
            self.revisit(built);
            id = built;
        }
    }

    fn revisit(&mut self, id: Id) {
        if self.is_pending.insert(id) {
            self.pending.push(id);
        }
    }
}
