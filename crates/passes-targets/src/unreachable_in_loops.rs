//! Replaces `OpUnreachable` in a loop, which some drivers mishandle, with a break. The new edge is
//! never taken.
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
        let cfg = module.cfg(function);
        let structure = cfg.structure(module);
        let mut has_new_edges = false;
        for &block in structure.order() {
            let terminator = module.terminator(block);
            let nesting = structure[block];
            let Some(header) = nesting.in_loop else {
                continue;
            };
            if module.op(terminator) != Op::Unreachable {
                continue;
            }
            if nesting.in_continue {
                let reason = "only the back-edge block may break out of a continue construct";
                context.remark(terminator, || reason);
            } else {
                break_out(module, block, header);
                has_new_edges = true;
            }
        }
        // A value of the loop may no longer dominate its uses after it.
        if has_new_edges {
            module.repair_dominance(function);
        }
    }
    Ok(())
}

/// Has `block` branch to the merge block of the loop at `header`.
fn break_out(module: &mut Module, block: Block, header: Block) {
    let exit = module
        .merge_block(header)
        .expect("a loop has a merge block");
    let terminator = module.terminator(block);
    module.rewrite(terminator, Op::Branch, args![module.label(exit)]);
    let phis: Vec<Id> = module.phis(exit).collect();
    for phi in phis {
        let undef = module.undef(module.ty(phi));
        module.add_incoming(phi, undef, block);
    }
}
