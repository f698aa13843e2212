//! `--vector-dce`: stops computing the lanes of vectors that nothing reads.
//!
//! ```text
//! %x = OpFMul %float %a %b                          %v = OpCompositeConstruct %v2float %undef %y
//! %v = OpCompositeConstruct %v2float %x %y    =>    %w = OpFNegate %v2float %v
//! %w = OpFNegate %v2float %v                        %r = OpCompositeExtract %float %w 1
//! %r = OpCompositeExtract %float %w 1
//! ```
//!
//! A value of which no lane is read becomes undefined, and an insertion into an unread lane is
//! bypassed.

use spirvana_fold::values::shape;
use spirvana_ir::prelude::*;

use crate::demand::{Demand, Part, Parts, bypass};

/// Without one of these, no lane is computed apart from the others.
const LANE_MOVES: &[Op] = &[
    Op::CompositeInsert,
    Op::VectorShuffle,
    Op::CompositeConstruct,
];

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let mut demand = None;
    for function in module.bodies() {
        if !module.may_contain(function, LANE_MOVES) {
            continue;
        }
        let demand = demand.get_or_insert_with(|| Demand::new(module));
        demand.solve(module, function, |id| is_followed(module, id));
        if module.has_debug_info() {
            demand.hide_from_debugger(module, first_to_change(module, demand));
        }
        for &id in &demand.reached {
            if let Some(trim) = Trim::of(module, id, demand.of(id)) {
                trim.apply(module, id);
            }
        }
    }
    Ok(())
}

/// Whether `id` is a scalar or vector that may become undefined. A division must keep its divisor
/// even if it is dead.
#[inline]
fn is_followed(module: &Module, id: Id) -> bool {
    if shape(module, module.ty(id)).is_none_or(|shape| shape.columns() > 1) {
        return false;
    }
    let effects = module.effects(id);
    match module.op(id) {
        Op::UDiv | Op::SDiv | Op::UMod | Op::SMod | Op::SRem => effects.is_speculatable(),
        _ => effects.is_removable(),
    }
}

/// The values whose unread lanes the trims change directly.
fn first_to_change(module: &Module, demand: &Demand) -> Vec<Id> {
    let mut changed = Vec::new();
    for &id in &demand.reached {
        match Trim::of(module, id, demand.of(id)) {
            Some(Trim::Undefine | Trim::Bypass) => changed.extend(module.users(id)),
            Some(Trim::ForgetOtherLanes) => changed.push(id),
            None => {}
        }
    }
    changed
}

/// What to do with a value that is not read whole.
#[derive(Clone, Copy)]
enum Trim {
    /// No lane is read.
    Undefine,
    /// It is an insertion whose lane is not read.
    Bypass,
    /// It is an insertion of which only the new lane is read.
    ForgetOtherLanes,
}

impl Trim {
    #[inline]
    fn of(module: &Module, id: Id, read: Parts) -> Option<Self> {
        if read == 0 {
            return Some(Self::Undefine);
        }
        let Insert {
            composite, indices, ..
        } = Insert::of(module, id)?;
        let part = Part::at(module, module.ty(id), indices);
        if read & part.bits == 0 {
            return Some(Self::Bypass);
        }
        let reads_only_that = part.is_exact && read & !part.bits == 0;
        (reads_only_that && module.op(composite) != Op::Undef).then_some(Self::ForgetOtherLanes)
    }

    fn apply(self, module: &mut Module, id: Id) {
        match self {
            Self::Undefine => {
                let undef = module.undef(module.ty(id));
                module.replace(id, undef);
            }
            Self::Bypass => bypass(module, id),
            Self::ForgetOtherLanes => {
                let undef = module.undef(module.ty(id));
                module.set_arg(id, Insert::COMPOSITE, undef);
            }
        }
    }
}
