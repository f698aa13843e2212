//! Folding: what one instruction can be replaced with, judging by its operands alone.
//!
//! Algebra is data, in `rules/table.rs`. Constants are computed by `spirvana_eval`. Composites,
//! choices, loads and image operands are plain functions, a file for each.

mod chains;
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

use spirvana_eval::{Modes, Scalar};
use spirvana_grammar::Class;
use spirvana_ir::prelude::*;
use spirvana_ir::{FloatFreedoms, FloatRules};

pub use crate::memory::load_part;

/// Folds the instructions of one module.
pub struct Folder {
    floats: FloatRules,
    /// The execution modes of all entry points together.
    modes: Modes,
    /// Whether to take the steps that add instructions in the hope of removing more.
    reshapes: bool,
    /// Whether a composite may have more parts in the instructions after it. No step reads those,
    /// so such a module is not folded.
    has_continuations: bool,
}

/// How an instruction was simplified.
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
    /// Reads the module's floating-point rules, and the user's settings and goal.
    pub fn new(module: &Module, context: &Context) -> Self {
        Self {
            floats: FloatRules::for_pass(module, &context.options),
            modes: values::execution_modes(module),
            reshapes: context.goal.trades(),
            has_continuations: has_continuations(module),
        }
    }

    /// Takes one step to simplify `id`, which must be in a reachable block.
    #[inline]
    pub fn simplify(&self, module: &mut Module, id: Id) -> Option<Folded> {
        if self.has_continuations {
            return None;
        }
        let folded = match module.op(id) {
            Op::Load | Op::Branch | Op::SelectionMerge | Op::Variable => None,
            Op::AccessChain => signs::bypass(module, id),
            Op::BranchConditional => choices::branch_on_negation(module, id),
            Op::Store => memory::store(module, id),
            Op::Phi => choices::phi(module, id),
            Op::CopyObject => copies::copy(module, id),
            _ => match self.constant(module, id, |operand| operand) {
                Some(constant) => Some(Folded::Into(constant)),
                None => self.shorten(module, id),
            },
        };
        folded.or_else(|| self.reshape(module, id))
    }

    /// The steps that always pay, for an instruction that is not constant.
    fn shorten(&self, module: &mut Module, id: Id) -> Option<Folded> {
        match module.op(id) {
            Op::CompositeExtract => {
                extract::simplify(self, module, id).or_else(|| extract::from_part(module, id))
            }
            Op::CompositeConstruct => construct::from_extracts(module, id),
            Op::CompositeInsert => construct::from_inserts(module, id),
            Op::VectorShuffle => shuffle::simplify(module, id),
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => shuffle::fix_index(module, id),
            Op::Bitcast => copies::bitcast(module, id).or_else(|| signs::absorb(module, id)),
            Op::Image => images::of_sampled_image(module, id),
            op if op.info().class == Class::Image => images::constant_offset(module, id),
            Op::Select => choices::select(module, id).or_else(|| self.by_algebra(module, id)),
            Op::Dot => {
                extract::dot_with_axis(self, module, id).or_else(|| self.by_algebra(module, id))
            }
            Op::FMul => self
                .by_algebra(module, id)
                .or_else(|| vectorize::scaling(self, module, id)),
            _ => self
                .by_algebra(module, id)
                .or_else(|| signs::bypass(module, id)),
        }
    }

    fn by_algebra(&self, module: &mut Module, id: Id) -> Option<Folded> {
        rules::apply(self, module, id)
            .or_else(|| chains::gather_constants(self, module, id))
            .or_else(|| choices::into_both_arms(self, module, id))
    }

    /// The steps that regroup the lanes of vectors. They pay only together with the passes that
    /// share and remove values, so they are left to a recipe that has a goal.
    #[inline]
    fn reshape(&self, module: &mut Module, id: Id) -> Option<Folded> {
        if !self.reshapes {
            return None;
        }
        match module.op(id) {
            Op::CompositeConstruct => {
                vectorize::construction(self, module, id).or_else(|| lanes::rebuild(module, id))
            }
            Op::CompositeInsert => {
                lanes::rebuild(module, id).or_else(|| construct::insert_part(module, id))
            }
            Op::VectorShuffle => lanes::rebuild(module, id),
            Op::Load => memory::load_vector(module, id),
            _ => None,
        }
    }

    /// Whether the float instruction `id` may be rewritten by an identity that `needs` some
    /// freedoms. Even `x * 1` is not `x` on a device that flushes denormals, so a pinned
    /// instruction allows none.
    pub fn allows(&self, module: &Module, id: Id, needs: FloatFreedoms) -> bool {
        if self.floats.is_pinned(id) || !self.floats.freedoms(module, id).contains(needs) {
            return false;
        }
        let modes = values::with_decorations(self.modes, module, id);
        let keeps_identities =
            |value| match values::scalar(module, module.scalar_type(module.ty(value))) {
                Some(Scalar::Float(format)) => modes.keeps_identities(format),
                _ => true,
            };
        modes == Modes::default() || keeps_identities(id) && module.ids(id).all(keeps_identities)
    }
}

fn has_continuations(module: &Module) -> bool {
    module.has_capability(Capability::LongCompositesINTEL)
        && module.everything().any(|id| module.is_continued(id))
}

/// Makes `id` an `op` of `operands` and then `literals`. It returns an option only so that a step
/// can end with it.
fn rewrite(
    module: &mut Module,
    id: Id,
    op: Op,
    operands: &[Id],
    literals: &[u32],
) -> Option<Folded> {
    let operands = operands.iter().map(|&operand| Arg::Id(operand));
    let literals = literals.iter().map(|&word| Arg::Literal(word));
    module.rewrite(id, op, operands.chain(literals));
    Some(Folded::Rewritten)
}

/// Like [`rewrite`], and removes the operands that are then unused. Left in place, they would hide
/// from later steps that a value has only one use.
fn rewrite_and_prune(
    module: &mut Module,
    id: Id,
    op: Op,
    operands: &[Id],
    literals: &[u32],
) -> Option<Folded> {
    let old_operands: Parts = module.ids(id).collect();
    let folded = rewrite(module, id, op, operands, literals);
    for operand in old_operands {
        module.remove_if_dead(operand);
    }
    folded
}

/// The two operands of `id`, which has no others, in both orders.
fn both_orders(module: &Module, id: Id) -> [(Id, Id); 2] {
    let left = module.arg(id, 0);
    let right = module.arg(id, 1);
    [(left, right), (right, left)]
}

/// Literal indices or lanes, copied out of the module.
type Indices = smallvec::SmallVec<[u32; 8]>;

/// Ids, copied out of the module.
type Parts = smallvec::SmallVec<[Id; 8]>;
