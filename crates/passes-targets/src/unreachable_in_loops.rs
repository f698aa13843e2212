//! Replaces `OpUnreachable` in a loop, which some drivers mishandle, with a break. The new edge is never taken.
//!
//! ```text
//! loop { ...; OpUnreachable }    =>    loop { ...; OpBranch %merge }
//! ```

use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    for function in module.bodies() {
        if module.count(function, Op::Unreachable) == 0 {
            continue;
        }
        let (cfg, revision) = (module.cfg(function), module.revision());
        let structure = cfg.structure(module);
        for &block in structure.order() {
            let terminator = module.terminator(block);
            let exit = structure[block]
                .in_loop
                .and_then(|header| module.merge_block(header));
            let Some(exit) = exit.filter(|_| module.op(terminator) == Op::Unreachable) else {
                continue;
            };
            if structure[block].in_continue {
                context.remark(
                    terminator,
                    || "only the back-edge block may break out of a continue construct",
                );
                continue;
            }
            module.rewrite(terminator, Op::Branch, args![module.label(exit)]);
            for phi in module.phis(exit).collect::<Vec<_>>() {
                let undef = module.undef(module.ty(phi));
                module.add_incoming(phi, undef, block);
            }
        }
        if module.revision() != revision {
            module.repair_dominance(function);
        }
    }
    Ok(())
}
