//! Giving some of the edges into a block a block of their own.

use smallvec::SmallVec;
use spirvana_grammar::Op;

use crate::views::Phi;
use crate::{Block, Id, Module};

impl Module {
    /// Adds a block before the loop `header`, which takes the edges from the blocks that `is_outside` accepts, and the
    /// header's role as the merge block or continue target of another construct.
    pub fn add_preheader(&mut self, header: Block, is_outside: impl Fn(Block) -> bool) -> Block {
        let preheader = self.add_block_after(self.previous_block(header).unwrap_or(header));
        let (old, new) = (self.label(header), self.label(preheader));
        let is_entry = |&user: &Id| {
            self.op(user) != Op::Phi && !self.is_global(user) && is_outside(self.block(user))
        };
        for user in self
            .users(old)
            .filter(is_entry)
            .collect::<SmallVec<[Id; 4]>>()
        {
            self.map_ids(user, |_, id| if id == old { new } else { id });
        }
        for phi in self.phis(header).collect::<SmallVec<[Id; 8]>>() {
            let incoming = Phi::of(self, phi).into_iter().flat_map(Phi::incoming);
            let (entering, mut kept): (Vec<_>, Vec<_>) =
                incoming.partition(|&(_, from)| is_outside(from));
            let value = match entering[..] {
                [(value, _)] => value,
                _ => {
                    let joined = self.add_phi(preheader, self.ty(phi), &entering);
                    self.copy_decorations(phi, joined, |_| true);
                    joined
                }
            };
            kept.push((value, preheader));
            self.set_incoming(phi, &kept);
        }
        self.at_end(preheader).branch(header);
        preheader
    }
}
