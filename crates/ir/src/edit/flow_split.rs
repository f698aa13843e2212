//! Giving some of the edges into a block a block of their own.

use smallvec::SmallVec;
use spirvana_grammar::Op;

use crate::views::Phi;
use crate::{Block, Id, Module};

impl Module {
    /// Adds a block before `header`, which takes the edges from the blocks that `is_outside`
    /// accepts. If one of those names `header` as its merge block or continue target, the new block
    /// takes that role too. Before a loop's header, this gives a preheader.
    #[doc(hidden)]
    pub fn add_preheader(&mut self, header: Block, is_outside: impl Fn(Block) -> bool) -> Block {
        let preheader = self.add_block_after(self.previous_block(header).unwrap_or(header));
        let old_label = self.label(header);
        let new_label = self.label(preheader);
        let entries: SmallVec<[Id; 4]> = self
            .users(old_label)
            .filter(|&user| self.op(user) != Op::Phi && !self.is_global(user))
            .filter(|&user| is_outside(self.block(user)))
            .collect();
        for user in entries {
            self.map_ids(user, |_, id| if id == old_label { new_label } else { id });
        }

        for phi in self.phis(header).collect::<SmallVec<[Id; 8]>>() {
            let incoming = Phi::of(self, phi).expect("it is a phi").incoming();
            let (entering, mut kept): (Vec<_>, Vec<_>) =
                incoming.partition(|&(_, from)| is_outside(from));
            let value = if let [(only, _)] = entering[..] {
                only
            } else {
                let joined = self.add_phi(preheader, self.ty(phi), &entering);
                self.copy_decorations(phi, joined, |found| !found.asserts_uniformity());
                joined
            };
            kept.push((value, preheader));
            self.set_incoming(phi, &kept);
        }
        self.at_end(preheader).branch(header);
        preheader
    }
}
