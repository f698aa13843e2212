//! `--eliminate-dead-inserts`: removes insertions into a part that is overwritten or never read.
//!
//! ```text
//! %x = OpFMul %float %a %b
//! %s = OpCompositeInsert %Pair %x %r 0    =>    %t = OpCompositeInsert %Pair %y %r 0
//! %t = OpCompositeInsert %Pair %y %s 0
//! ```
//!
//! It follows composites through insertions and phis to their extractions. Any other use reads
//! every part.

use spirvana_ir::prelude::*;

use crate::demand::{Demand, Part, bypass};

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let mut demand = None;
    for function in module.bodies() {
        if !module.may_contain(function, &[Op::CompositeInsert]) {
            continue;
        }
        let demand = demand.get_or_insert_with(|| Demand::new(module));
        demand.solve(module, function, |id| match module.op(id) {
            Op::CompositeInsert | Op::Phi => true,
            Op::CompositeExtract => module.is_used(id),
            _ => false,
        });
        let is_dead = |id: &Id| {
            Insert::of(module, *id).is_some_and(|insert| {
                demand.of(*id) & Part::at(module, module.ty(*id), insert.indices).bits == 0
            })
        };
        let dead: Vec<Id> = module.body(function).filter(is_dead).collect();
        if module.has_debug_info() {
            let users = dead
                .iter()
                .flat_map(|&insert| module.users(insert))
                .collect();
            demand.hide_from_debugger(module, users);
        }
        // In their order, so that each use moves once however long the chain.
        for &insert in &dead {
            bypass(module, insert);
        }
        for insert in dead {
            module.remove_if_dead(insert);
        }
    }
    Ok(())
}
