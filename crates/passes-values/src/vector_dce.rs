//! `--vector-dce`: stops computing the lanes of vectors that nothing reads.
//!
//! ```text
//! %x = OpFMul %float %a %b                          %v = OpCompositeConstruct %v2float %undef %y
//! %v = OpCompositeConstruct %v2float %x %y    =>    %w = OpFNegate %v2float %v
//! %w = OpFNegate %v2float %v                        %r = OpCompositeExtract %float %w 1
//! %r = OpCompositeExtract %float %w 1
//! ```
//!
//! A value of which no lane is read becomes undefined, and an insertion into an unread lane is bypassed.

use spirvana_fold::values::shape;
use spirvana_ir::prelude::*;

use crate::demand::{Demand, Part, bypass};

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let mut demand = None;
    for function in module.bodies() {
        if !module.may_contain(
            function,
            &[
                Op::CompositeInsert,
                Op::VectorShuffle,
                Op::CompositeConstruct,
            ],
        ) {
            continue;
        }
        let demand = demand.get_or_insert_with(|| Demand::new(module));
        demand.solve(module, function, |id| is_followed(module, id));
        demand
            .reached
            .iter()
            .for_each(|&id| trim(module, id, demand.of(id)));
    }
    Ok(())
}

/// Whether `id` is a scalar or vector that may become undefined. A division must keep its divisor even if it is dead.
#[inline]
fn is_followed(module: &Module, id: Id) -> bool {
    shape(module, module.ty(id)).is_some_and(|shape| shape.columns() == 1)
        && match module.op(id) {
            Op::UDiv | Op::SDiv | Op::UMod | Op::SMod | Op::SRem => {
                module.effects(id).is_speculatable()
            }
            _ => module.effects(id).is_removable(),
        }
}

fn trim(module: &mut Module, id: Id, read: u64) {
    let ty = module.ty(id);
    if read == 0 {
        let undef = module.undef(ty);
        return module.replace(id, undef);
    }
    let Some(Insert {
        composite, indices, ..
    }) = Insert::of(module, id)
    else {
        return;
    };
    let part = Part::at(module, ty, indices);
    if read & part.bits == 0 {
        bypass(module, id);
    } else if part.is_exact && read & !part.bits == 0 && module.op(composite) != Op::Undef {
        let undef = module.undef(ty);
        module.set_arg(id, Insert::COMPOSITE, undef);
    }
}
