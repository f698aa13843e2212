//! Removes all that no effect of an entry point or export needs: values, stores to variables that
//! nothing reads, whole selections and loops, functions, globals, and their debug information.
//!
//! ```text
//! OpSelectionMerge %end None
//! OpBranchConditional %c %then %end      OpBranch %end
//! %then: OpStore %unread %x          =>
//! ```
//!
//! Everything is dead until [`Liveness`] proves it live, so dead cycles go too. A loop without
//! effects is taken to end, unless it reads memory that other invocations can change. Debug
//! information keeps no code alive.

mod debug_values;
mod globals;
mod liveness;
mod roots;
mod undefined_outputs;

use smallvec::SmallVec;
use spirvana_ir::prelude::*;

use crate::dead_functions;
use crate::returns::{return_undefined, returning_blocks};
use liveness::Liveness;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    for function in module.bodies() {
        module.remove_orphan_blocks(function);
    }
    undefined_outputs::remove(module, &context.options);

    let mut liveness = Liveness::new(module);
    let undecided = roots::mark(module, &context.options, &mut liveness);
    liveness.propagate(module);
    liveness.keep_dead_ends(module);
    liveness.keep_polling_loops(module);

    let dead = liveness.take_dead_code();
    if module.has_debug_info() {
        for &id in &dead {
            describe_dead_store(module, &liveness, id);
        }
    }
    remove_code(module, &mut liveness, &dead);
    for function in module.functions() {
        if !liveness.is_live(module.definition(function)) {
            dead_functions::remove(module, function);
        }
    }
    if module.has_debug_info() {
        debug_values::remove_idle(module);
    }
    globals::sweep(module, liveness, undecided);
    Ok(())
}

/// Lets a debugger go on showing a variable that is about to go.
fn describe_dead_store(module: &mut Module, liveness: &Liveness, id: Id) {
    let Some(Store { pointer, value, .. }) = Store::of(module, id) else {
        return;
    };
    let (variable, indices) = match AccessChain::of(module, pointer) {
        Some(AccessChain { base, indices }) => (base, indices.to_vec()),
        None => (pointer, SmallVec::new()),
    };
    if !liveness.is_live(variable) && indices.iter().all(|&index| module.is_constant(index)) {
        for declare in module.debug_declares(variable) {
            module.add_debug_value(declare, value, &indices, id);
        }
    }
}

/// A dead merge instruction stands for its whole construct. `dead` is grouped by function.
fn remove_code(module: &mut Module, liveness: &mut Liveness, dead: &[Id]) {
    let mut reshaped = Vec::new();
    for &id in dead {
        if module.op(id).is_merge() {
            reshaped.push(module.block(id).function());
            skip_construct(module, module.block(id));
        }
        module.remove(id);
    }
    reshaped.dedup();
    for function in reshaped {
        module.remove_orphan_blocks(function);
        // A return that is new needs its undefined value.
        for block in returning_blocks(module, function) {
            liveness.mark_all(module.ids(module.terminator(block)));
        }
    }
}

/// Has `header` branch straight to its merge block.
fn skip_construct(module: &mut Module, header: Block) {
    let merge = module.merge_block(header).expect("it heads a construct");
    module.jump(header, merge);

    // After a loop that never ended, control must not run into undefined behaviour.
    let end = module.terminator(merge);
    if module.op(end) == Op::Unreachable {
        let ty = module.ty(module.definition(header.function()));
        return_undefined(module, end, ty);
    }
}
