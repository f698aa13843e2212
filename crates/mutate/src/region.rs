//! A stretch of one block that a mutation works on.

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};
use spirvana_ir::prelude::*;

/// The most places to cut that a region spans.
const MAX_SPAN: usize = 12;

pub struct Region {
    pub block: Block,
    /// At least one, and no phi, merge instruction or terminator.
    pub insts: Vec<Id>,
    /// The instruction after them.
    pub end: Id,
}

impl Region {
    pub fn draw(module: &Module, block: Block, random: &mut Rng) -> Option<Self> {
        let exit = module.exit_start(block);
        let body = module
            .insts(block)
            .skip_while(|&id| module.op(id) == Op::Phi);
        let mut code: Vec<Id> = body.take_while(|&id| id != exit).collect();
        code.push(exit);

        let cuts = places_to_cut(module, &code);
        let last = cuts.len().checked_sub(1).filter(|&last| last > 0)?;
        let first = random.usize(..last);
        let start = cuts[first];
        let end = cuts[random.usize(first + 1..=last.min(first + MAX_SPAN))];
        Some(Self {
            block,
            insts: code[start..end].to_vec(),
            end: code[end],
        })
    }

    /// Gives the region a block of its own. Neither that nor [`Self::block`] has a terminator then.
    /// Returns the new block, and the one that has what followed the region.
    pub fn isolate(&self, module: &mut Module) -> (Block, Block) {
        let after = module.split_before(self.end);
        let inside = module.add_block_after(self.block);
        module.move_tail(self.insts[0], inside);
        (inside, after)
    }

    /// The results that are used outside the region, if all of those can be handed on as plain values.
    pub fn plain_outputs(&self, module: &Module) -> Option<Vec<Id>> {
        let inside: FxHashSet<Id> = self.insts.iter().copied().collect();
        let is_used_outside = |&id: &Id| {
            uses_in_code(module, id)
                .iter()
                .any(|found| !inside.contains(&found.user))
        };
        let outputs: Vec<Id> = self.insts.iter().copied().filter(is_used_outside).collect();
        outputs
            .iter()
            .all(|&id| is_plain_value(module, id))
            .then_some(outputs)
    }
}

/// The positions in `code` before which its block may be split. An image or a sampler must be used
/// in the block that loads it, so no cut may come between the two.
fn places_to_cut(module: &Module, code: &[Id]) -> Vec<usize> {
    let position_of: FxHashMap<Id, usize> = code.iter().copied().zip(0..).collect();
    let mut cuts = Vec::new();
    let mut first_free = 0;
    for (position, &id) in code.iter().enumerate() {
        if position >= first_free {
            cuts.push(position);
        }
        if module.ty(id).some().is_some()
            && matches!(
                module.value_type(id),
                Type::SampledImage { .. } | Type::Opaque
            )
        {
            let last_use = module
                .users(id)
                .filter_map(|user| position_of.get(&user))
                .max();
            first_free = first_free.max(last_use.map_or(0, |last| last + 1));
        }
    }
    cuts
}

/// Whether `value` is a number, vector or matrix that may go through a phi, a variable or a call.
pub fn is_plain_value(module: &Module, value: Id) -> bool {
    let ty = module.ty(value);
    let has_plain_type = matches!(
        module.op(ty),
        Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeMatrix
    );
    // Other decorations, such as NonUniform, say something that a copy would have to say too.
    let concerns_only_itself = |kind| {
        matches!(
            kind,
            Decoration::NoContraction
                | Decoration::RelaxedPrecision
                | Decoration::FPFastMathMode
                | Decoration::NoSignedWrap
                | Decoration::NoUnsignedWrap
        )
    };
    has_plain_type
        && !module.is_storage_only(ty)
        && module
            .decorations(value)
            .all(|found| concerns_only_itself(found.kind))
}

/// The uses of `value` in functions, those of debug records too.
pub fn uses_in_code(module: &Module, value: Id) -> Vec<Use> {
    let all = module.uses(value).chain(module.weak_uses(value));
    all.filter(|found| module.block_of(found.user).is_some())
        .collect()
}
