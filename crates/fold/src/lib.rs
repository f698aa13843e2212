//! Folding: what one instruction can be replaced with, judging by its operands alone.
//!
//! Algebra is data, in `rules/table.rs`. Constants are computed by `spirvana_eval`. Composites, choices, loads and image
//! operands are plain functions, a file for each.

mod choices;
mod constants;
mod construct;
mod copies;
mod extract;
mod images;
mod lanes;
mod memory;
mod rules;
mod shuffle;
mod signs;
pub mod values;
mod vectorize;

use spirvana_ir::FloatRules;
use spirvana_ir::prelude::*;

pub use crate::memory::load_part;

/// Folds the instructions of one module.
pub struct Folder {
    floats: FloatRules,
}

/// How an instruction was simplified. Operands that it no longer needs are left for dead-code elimination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folded {
    /// It equals this value, which the caller puts in its place.
    Into(Id),
    /// It was changed in place, perhaps after new instructions. It and they may fold further.
    Rewritten,
    /// It has no result and does nothing, and the caller removes it.
    Away,
}

impl Folder {
    /// Reads the module's floating-point rules.
    pub fn new(module: &Module) -> Self {
        Self {
            floats: FloatRules::new(module),
        }
    }

    /// Takes one step to simplify `id`, which must be in a reachable block.
    #[inline]
    pub fn simplify(&self, module: &mut Module, id: Id) -> Option<Folded> {
        match module.op(id) {
            Op::Load
            | Op::AccessChain
            | Op::Branch
            | Op::BranchConditional
            | Op::SelectionMerge
            | Op::Variable => None,
            Op::Store => memory::store(module, id),
            Op::Phi => choices::phi(module, id),
            Op::CopyObject => copies::copy(module, id),
            op => self
                .constant(module, id, |operand| operand)
                .map(Folded::Into)
                .or_else(|| self.rewrite(module, id, op)),
        }
    }

    /// Like [`Self::simplify`], and where that finds nothing, tries the steps that `spirv-opt` does not take.
    #[inline]
    pub fn simplify_further(&self, module: &mut Module, id: Id) -> Option<Folded> {
        self.simplify(module, id).or_else(|| match module.op(id) {
            Op::CompositeConstruct => {
                vectorize::construction(module, id).or_else(|| lanes::rebuild(module, id))
            }
            Op::CompositeInsert => {
                lanes::rebuild(module, id).or_else(|| construct::insert_part(module, id))
            }
            Op::VectorShuffle => lanes::rebuild(module, id),
            Op::CompositeExtract => extract::from_part(module, id),
            Op::Bitcast => signs::absorb(module, id),
            Op::Load => memory::load_vector(module, id),
            Op::Image => images::of_sampled_image(module, id),
            Op::BranchConditional => choices::branch_on_negation(module, id),
            Op::Store | Op::Phi | Op::Branch | Op::SelectionMerge => None,
            Op::FMul => vectorize::scaling(module, id)
                .or_else(|| rules::apply(self, &rules::FURTHER, module, id)),
            _ => rules::apply(self, &rules::FURTHER, module, id)
                .or_else(|| signs::bypass(module, id)),
        })
    }

    fn rewrite(&self, module: &mut Module, id: Id, op: Op) -> Option<Folded> {
        let folded = match op {
            Op::CompositeExtract => return extract::simplify(self, module, id),
            Op::CompositeConstruct => return construct::from_extracts(module, id),
            Op::CompositeInsert => return construct::from_inserts(module, id),
            Op::VectorShuffle => return shuffle::simplify(module, id),
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => {
                return shuffle::fix_index(module, id);
            }
            Op::Bitcast => return copies::bitcast(module, id),
            Op::Select => choices::select(module, id),
            Op::Dot => extract::dot_with_axis(self, module, id),
            _ if op.info().class == spirvana_grammar::Class::Image => {
                return images::constant_offset(module, id);
            }
            _ => None,
        };
        folded
            .or_else(|| rules::apply(self, &rules::USUAL, module, id))
            .or_else(|| choices::into_both_arms(self, module, id))
    }
}

/// Makes `id` an `op` of `operands` and then `literals`.
fn rewrite(
    module: &mut Module,
    id: Id,
    op: Op,
    operands: &[Id],
    literals: &[u32],
) -> Option<Folded> {
    module.rewrite(
        id,
        op,
        operands
            .iter()
            .map(|&id| id.into())
            .chain(literals.iter().map(|&word| word.into())),
    );
    Some(Folded::Rewritten)
}

/// Like [`rewrite`], and removes the operands that are then unused, so that they count as nobody's users.
fn rewrite_and_prune(
    module: &mut Module,
    id: Id,
    op: Op,
    operands: &[Id],
    literals: &[u32],
) -> Option<Folded> {
    let old: Parts = module.ids(id).collect();
    let folded = rewrite(module, id, op, operands, literals);
    old.into_iter()
        .for_each(|operand| module.remove_if_dead(operand));
    folded
}

/// Literal indices or lanes, copied out of the module.
type Indices = smallvec::SmallVec<[u32; 8]>;

/// Ids, copied out of the module.
type Parts = smallvec::SmallVec<[Id; 8]>;
