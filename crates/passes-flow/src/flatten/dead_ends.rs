//! Removing a branch after which every path ends in the same way, with nothing done before that.
//!
//! ```text
//! if (alpha < 0.1) discard;
//! discard;                        =>      discard;
//! ```
//!
//! The block of the branch then ends that way itself. What lay between had no effect, so no
//! invocation can tell.

use spirvana_ir::prelude::*;

pub fn end_early(module: &mut Module, function: Function) {
    let cfg = module.cfg(function);
    let order = cfg.reverse_postorder();
    // How the invocation or function ends once it enters each block, if it does nothing else.
    let mut endings = BlockMap::<Option<Op>>::new(module, function);
    let mut needless = Vec::new();
    // Successors come first. The header of a loop has no ending yet when its latch is reached, so
    // a loop, which may never end, is not passed over.
    for &block in order.iter().rev() {
        let Some(ending) = ending_after(module, &endings, block) else {
            continue;
        };
        let terminator = module.terminator(block);
        if matches!(module.op(terminator), Op::BranchConditional | Op::Switch) {
            needless.push((block, ending));
        }
        let exit = module.exit_start(block);
        let mut body = module.insts(block).take_while(|&id| id != exit);
        if body.all(|id| module.effects(id).is_removable()) {
            endings[block] = Some(ending);
        }
    }
    if needless.is_empty() {
        return;
    }

    // A continue construct may be left only from its last block.
    let structure = cfg.structure(module);
    needless.retain(|&(block, _)| !structure[block].in_any_continue);
    for &(block, ending) in &needless {
        if let Some(declaration) = module.merge_inst(block) {
            module.remove(declaration);
        }
        for successor in cfg.successors(block) {
            module.remove_incoming(successor, block);
        }
        module.rewrite(module.terminator(block), ending, []);
    }
    if !needless.is_empty() {
        module.fold_branches(function, |_, _| None);
    }
}

/// The terminator that `block` ends in, or that all its successors are sure to come to.
fn ending_after(module: &Module, endings: &BlockMap<Option<Op>>, block: Block) -> Option<Op> {
    let terminator = module.terminator(block);
    let op = module.op(terminator);
    if !op.is_branch() {
        // Those with operands would have to agree on them too. `OpUnreachable` says nothing useful.
        let is_plain = module.words(terminator).is_empty() && op != Op::Unreachable;
        return is_plain.then_some(op);
    }
    if module.continue_target(block).is_some() {
        return None;
    }
    let mut successors = module.successors(block);
    let first = endings[successors.next()?]?;
    successors
        .all(|successor| endings[successor] == Some(first))
        .then_some(first)
}
