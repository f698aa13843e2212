//! The IR checker, which tests run after every pass. It is slow and plain on purpose.

use rustc_hash::FxHashSet;
use spirvana_grammar::Op;

use crate::views::Phi;
use crate::{Arg, Block, Function, Id, Module, Note};

impl Module {
    /// Checks what every pass must leave true of a valid module: use lists, block shape, phis, dominance.
    pub fn check(&self) -> Result<(), Note> {
        let mut listed = FxHashSet::default();
        for id in self.everything() {
            listed.extend(
                self.uses(id)
                    .chain(self.weak_uses(id))
                    .map(|found| (id, found.user, found.position)),
            );
        }
        for id in self.everything() {
            ensure(!self.is_removed(self.ty(id)), id, "has a removed type")?;
            for (position, arg) in self.args(id).enumerate() {
                if let Arg::Id(operand) = arg {
                    ensure(!self.is_removed(operand), id, "has a removed operand")?;
                    ensure(
                        listed.remove(&(operand, id, position)),
                        id,
                        "has an unplaced or unlisted operand",
                    )?;
                }
            }
        }
        if let Some(&(_, user, _)) = listed.iter().min() {
            return Err(Note::new(user, "was made and never placed"));
        }
        self.bodies()
            .into_iter()
            .try_for_each(|function| self.check_function(function))?;
        self.check_dominance()
    }

    fn check_function(&self, function: Function) -> Result<(), Note> {
        for block in self.blocks(function) {
            ensure(
                self.op(self.terminator(block)).is_terminator(),
                self.label(block),
                "has no terminator",
            )?;
        }
        for block in self.blocks(function) {
            let mut may_be_phi = true;
            for id in self.insts(block) {
                let op = self.op(id);
                may_be_phi &= op == Op::Phi;
                ensure(op != Op::Phi || may_be_phi, id, "is a phi after other code")?;
                ensure(
                    !op.is_terminator() || id == self.terminator(block),
                    id,
                    "is a terminator inside a block",
                )?;
                ensure(
                    !op.is_merge() || self.merge_inst(block) == Some(id),
                    id,
                    "is not followed by its branch",
                )?;
                Phi::of(self, id).map_or(Ok(()), |phi| self.check_phi(id, phi))?;
            }
        }
        Ok(())
    }

    fn check_phi(&self, id: Id, phi: Phi) -> Result<(), Note> {
        let mut predecessors: FxHashSet<Block> = self.predecessors(self.block(id)).collect();
        for (value, from) in phi.incoming() {
            ensure(
                predecessors.remove(&from),
                id,
                "names a block that is no predecessor, or names it twice",
            )?;
            ensure(
                self.ty(value) == self.ty(id),
                id,
                "takes a value of another type",
            )?;
        }
        ensure(predecessors.is_empty(), id, "lacks a predecessor")
    }
}

fn ensure(holds: bool, subject: Id, otherwise: &str) -> Result<(), Note> {
    if holds {
        Ok(())
    } else {
        Err(Note::new(subject, otherwise))
    }
}
