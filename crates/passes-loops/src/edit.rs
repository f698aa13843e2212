//! The changes that several passes make to a loop.

use spirvana_grammar::LoopControl;
use spirvana_ir::Cloner;
use spirvana_ir::prelude::*;

use crate::analysis::Loop;

/// How many instructions one pass may add to a module.
const MAX_GROWTH: usize = 1 << 20;

/// Copies code within the limit on growth.
#[derive(Default)]
pub struct Copier {
    pub cloner: Cloner,
    growth: usize,
}

impl Copier {
    /// Makes room for `count` copies of `size` instructions.
    pub fn reserve(&mut self, count: u64, size: usize) -> Result<(), &'static str> {
        let growth = count.saturating_mul(size as u64).saturating_add(self.growth as u64);
        if growth > MAX_GROWTH as u64 {
            return Err("the module would grow by over a million instructions");
        }
        self.growth = growth as usize;
        Ok(())
    }
}

/// Declares the loop anew. What its old control promised about its iterations no longer holds.
pub fn redeclare(module: &mut Module, target: &Loop, continue_target: Block, hint: LoopControl) {
    let declaration = target.declaration(module);
    let merge = module.arg(declaration, LoopMerge::MERGE);
    module.set_args(declaration, args![merge, module.label(continue_target), hint.0]);
}

/// Has `block` branch to `target` alone. Phis are left as they are.
pub fn jump(module: &mut Module, block: Block, target: Block) {
    module.rewrite(module.terminator(block), Op::Branch, args![module.label(target)]);
}

/// Whether `id` gives a result or steers control, and so need not run if nothing depends on that.
pub fn is_silent(module: &Module, id: Id) -> bool {
    module.effects(id).is_removable() || module.op(id).is_branch() || module.op(id) == Op::SelectionMerge
}

/// A block that runs just before the loop and leads nowhere else, found or else added.
pub fn preheader(module: &mut Module, target: &Loop) -> Block {
    let own = target.declaration(module);
    let label = module.label(target.header);
    // The constructs that end at the header will end at the new block.
    let ending: Vec<Use> = module.uses(label).filter(|it| module.op(it.user).is_merge() && it.user != own).collect();
    let entry = target.entry(module).filter(|&entry| module.op(module.terminator(entry)) == Op::Branch);
    entry.filter(|_| ending.is_empty()).unwrap_or_else(|| {
        let added = funnel(module, target.header, |from| from != target.latch);
        ending.iter().for_each(|found| module.set_arg(found.user, found.position, module.label(added)));
        added
    })
}

/// Adds a block through which the predecessors that `is_source` accepts get to `target`.
pub fn funnel(module: &mut Module, target: Block, is_source: impl Fn(Block) -> bool) -> Block {
    let added = module.add_block_after(module.previous_block(target).unwrap_or(target));
    let mut sources: Vec<Block> = module.predecessors(target).filter(|&from| is_source(from)).collect();
    sources.dedup();
    for phi in module.phis(target).collect::<Vec<_>>() {
        let incoming = Phi::of(module, phi).into_iter().flat_map(Phi::incoming);
        let incoming: Vec<(Id, Block)> = incoming.filter(|&(_, from)| is_source(from)).collect();
        let value = match incoming[..] {
            [] => module.undef(module.ty(phi)),
            [(value, _)] => value,
            _ => add_phi_like(module, added, phi, &incoming),
        };
        module.add_incoming(phi, value, added);
    }
    sources.into_iter().for_each(|from| module.redirect(from, target, added, None));
    module.at_end(added).branch(target);
    added
}

/// Adds a phi to `block` that has the type, precision and uniformity of the value `like`.
pub fn add_phi_like(module: &mut Module, block: Block, like: Id, incoming: &[(Id, Block)]) -> Id {
    let phi = module.add_phi(block, module.ty(like), incoming);
    module.copy_decorations(like, phi, |it| matches!(it.kind, Decoration::NonUniform | Decoration::RelaxedPrecision));
    phi
}
