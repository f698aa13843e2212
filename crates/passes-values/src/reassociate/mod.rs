//! `--reassociate`: regroups arithmetic so that a GPU has less of it to do.
//!
//! ```text
//! p * v * m * x              =>    p * (v * (m * x))        three matrices and a vector
//! x * a * x.w * b            =>    x * (a * b * x.w)        a vector and three scalars
//! i * width * height         =>    width * height * i       two uniform integers
//! base + i + row - base      =>    i + row
//! ```
//!
//! Drivers mostly keep the order that they are given. Integers wrap, so any order gives the same
//! bits. Floats are regrouped only where the module allows it, which it does not for `precise`
//! values or what feeds an `Invariant` output, and only at 32 bits or more. Their sums keep their
//! order, since a shader may have chosen it to avoid cancellation.

mod chain;
mod like_terms;
mod matrices;
mod ranks;

use spirvana_fold::Folder;
use spirvana_ir::FloatFreedoms;
use spirvana_ir::analysis::{Aliases, Divergence, Moment, Timeline};
use spirvana_ir::prelude::*;

use self::chain::{Chain, Kind};

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    // A kernel need not declare its loops.
    if !module.has_capability(Capability::Shader) {
        return Ok(());
    }
    let is_candidate =
        |&id: &Id| module.op(id) == Op::MatrixTimesMatrix || Kind::of(module.op(id)).is_some();
    let mut candidates = Vec::new();
    for function in module.bodies() {
        for &block in module.cfg(function).reverse_postorder() {
            candidates.extend(module.insts(block).filter(is_candidate));
        }
    }
    if candidates.is_empty() {
        return Ok(());
    }

    let mut regrouper = Regrouper::new(module, context);
    let mut seen = IdSet::new(module);
    // Users come first, so that a chain is read from its last step.
    for id in candidates.into_iter().rev() {
        if module.is_removed(id) || seen.contains(id) {
            continue;
        }
        if module.op(id) == Op::MatrixTimesMatrix {
            matrices::apply_in_turn(&mut regrouper, module, id);
        } else if let Some(chain) = Chain::ending_in(&regrouper, module, id) {
            for &step in &chain.steps {
                seen.insert(step);
            }
            let result = like_terms::collect(&mut regrouper, module, &chain)
                .or_else(|| ranks::regroup(&mut regrouper, module, &chain));
            if let Some(result) = result {
                replace(module, id, result);
            }
        }
    }
    Ok(())
}

/// What the rewrites know of the values, and the way in which they add new ones.
struct Regrouper {
    folder: Folder,
    timeline: Timeline,
    origins: IdMap<Origin>,
}

/// What a value depends on.
#[derive(Clone, Copy, Default)]
struct Origin {
    /// Whether it is likely to differ between invocations.
    varies: bool,
    /// The earliest moment at which it could be computed.
    earliest: Moment,
}

impl Origin {
    /// That of a value which is computed from both.
    fn with(self, other: Self) -> Self {
        Self {
            varies: self.varies || other.varies,
            earliest: self.earliest.max(other.earliest),
        }
    }
}

impl Regrouper {
    fn new(module: &Module, context: &Context) -> Self {
        let timeline = Timeline::new(module);
        let divergence = Divergence::new(module);
        let mut aliases = Aliases::new(&context.options);
        let mut origins = IdMap::<Origin>::new(module);
        for function in module.bodies() {
            for &block in module.cfg(function).reverse_postorder() {
                for id in module.insts(block) {
                    let earliest = if aliases.may_move(module, id, Place::SamePath) {
                        let operands = module.ids(id).map(|operand| origins[operand].earliest);
                        operands.fold(0, Moment::max)
                    } else {
                        timeline.moment(id)
                    };
                    let varies = !divergence.is_uniform(id);
                    origins[id] = Origin { varies, earliest };
                }
            }
        }
        Self {
            folder: Folder::new(module, context),
            timeline,
            origins,
        }
    }

    /// Whether `step` may be taken apart, in a rewrite that `needs` some freedoms if it is of floats.
    fn may_regroup(&self, module: &Module, step: Id, needs: FloatFreedoms) -> bool {
        // New steps promise nothing about wrapping, and get the freedoms of the old ones.
        let is_plain = module.decorations(step).all(|found| {
            matches!(
                found.kind,
                Decoration::NoSignedWrap | Decoration::NoUnsignedWrap | Decoration::FPFastMathMode
            )
        });
        if !is_plain || matches!(module.value_type(step), Type::Cooperative { .. }) {
            return false;
        }
        match module.type_info(module.scalar_type(module.ty(step))) {
            Type::Int { width, .. } => width <= u64::BITS,
            // Half precision has so little range that another order may well overflow.
            Type::Float { width, .. } => width >= 32 && self.folder.allows(module, step, needs),
            _ => false,
        }
    }

    /// Adds an operation before the old step `anchor`, with its float freedoms.
    fn add(&mut self, module: &mut Module, anchor: Id, op: Op, ty: Id, operands: [Id; 2]) -> Id {
        let id = module.before(anchor).op(op, ty, &operands);
        module.copy_decorations(anchor, id, |found| found.kind == Decoration::FPFastMathMode);
        self.timeline.set_moment(id, self.timeline.moment(anchor));
        self.origins[id] = self.origins[operands[0]].with(self.origins[operands[1]]);
        id
    }
}

/// Whether two steps state the same float freedoms, or both state none.
fn have_same_freedoms(module: &Module, first: Id, second: Id) -> bool {
    let stated = |id| module.decoration_value(id, Decoration::FPFastMathMode);
    stated(first) == stated(second)
}

/// Puts `value` in the place of `old`, and removes what only that needed.
fn replace(module: &mut Module, old: Id, value: Id) {
    module.replace_uses(old, value);
    module.remove_if_dead(old);
}
