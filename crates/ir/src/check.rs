//! The IR checker, which tests run after every pass. It is slow and plain on purpose.

use rustc_hash::FxHashSet;

use crate::views::Phi;
use crate::{Arg, Block, Id, Module, Note};

impl Module {
    /// Checks what every pass must leave true of a valid module: use lists, the shape of blocks,
    /// phis and dominance.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Note> {
        self.check_use_lists()?;
        for function in self.bodies() {
            // A block without a terminator would confuse the checks of its neighbours.
            for block in self.blocks(function) {
                let is_closed = self.op(self.terminator(block)).is_terminator();
                ensure(is_closed, self.label(block), "has no terminator")?;
            }
            for block in self.blocks(function) {
                self.check_block(block)?;
            }
        }
        self.check_dominance()
    }

    /// Checks that the use lists have exactly the operands of the placed instructions.
    fn check_use_lists(&self) -> Result<(), Note> {
        let mut listed = FxHashSet::default();
        for target in self.everything() {
            for found in self.uses(target).chain(self.weak_uses(target)) {
                listed.insert((target, found.user, found.position));
            }
        }
        for id in self.everything() {
            ensure(!self.is_removed(self.ty(id)), id, "has a removed type")?;
            for (position, arg) in self.args(id).enumerate() {
                let Arg::Id(operand) = arg else {
                    continue;
                };
                ensure(!self.is_removed(operand), id, "has a removed operand")?;
                let is_listed = listed.remove(&(operand, id, position));
                ensure(is_listed, id, "has an unplaced or unlisted operand")?;
            }
        }
        match listed.into_iter().min() {
            Some((_, user, _)) => Err(Note::new(user, "was made and never placed")),
            None => Ok(()),
        }
    }

    fn check_block(&self, block: Block) -> Result<(), Note> {
        let mut is_past_phis = false;
        for id in self.insts(block) {
            let op = self.op(id);
            if op.is_terminator() {
                let is_last = id == self.terminator(block);
                ensure(is_last, id, "is a terminator inside a block")?;
            }
            if op.is_merge() {
                let is_before_branch = self.merge_inst(block) == Some(id);
                ensure(is_before_branch, id, "is not followed by its branch")?;
            }
            if let Some(phi) = Phi::of(self, id) {
                ensure(!is_past_phis, id, "is a phi after other code")?;
                self.check_phi(id, phi)?;
            } else {
                is_past_phis = true;
            }
        }
        Ok(())
    }

    fn check_phi(&self, id: Id, phi: Phi) -> Result<(), Note> {
        let mut unnamed: FxHashSet<Block> = self.predecessors(self.block(id)).collect();
        for (value, from) in phi.incoming() {
            let complaint = "names a block that is no predecessor, or names it twice";
            ensure(unnamed.remove(&from), id, complaint)?;
            let has_same_type = self.ty(value) == self.ty(id);
            ensure(has_same_type, id, "takes a value of another type")?;
        }
        ensure(unnamed.is_empty(), id, "lacks a predecessor")
    }
}

fn ensure(holds: bool, subject: Id, otherwise: &str) -> Result<(), Note> {
    if holds {
        Ok(())
    } else {
        Err(Note::new(subject, otherwise))
    }
}
