//! Mutations that add control flow. In the sketches, `R` is the region.

use spirvana_ir::Cloner;
use spirvana_ir::prelude::*;

use crate::Mutator;
use crate::region::{Region, uses_in_code};

/// `goto next; next: R`
pub fn split_block(mutator: &mut Mutator, region: &Region) -> bool {
    let next = mutator.module.split_before(region.insts[0]);
    mutator.module.at_end(region.block).branch(next);
    true
}

/// `do { R } while (false);`
pub fn wrap_in_loop(mutator: &mut Mutator, region: &Region) -> bool {
    let (inside, after) = region.isolate(mutator.module);
    let header = mutator.module.add_block_after(region.block);
    let latch = mutator.module.add_block_after(inside);
    let repeats = mutator.condition(latch, false);

    let module = &mut *mutator.module;
    module.at_end(region.block).branch(header);
    module.at_end(header).loop_merge(after, latch);
    module.at_end(header).branch(inside);
    module.at_end(inside).branch(latch);
    module.at_end(latch).branch_if(repeats, header, after);
    true
}

/// `switch (0) { default: R }`
pub fn wrap_in_switch(mutator: &mut Mutator, region: &Region) -> bool {
    let selector = mutator.zero(region.block);
    let module = &mut *mutator.module;
    let (inside, after) = region.isolate(module);
    let default = module.label(inside);
    module.at_end(region.block).selection_merge(after);
    module
        .at_end(region.block)
        .op(Op::Switch, Id::NONE, &[selector, default]);
    module.at_end(inside).branch(after);
    true
}

/// `if (true) { R }`, where the results of `R` are zero on the other path.
pub fn guard(mutator: &mut Mutator, region: &Region) -> bool {
    let Some(outputs) = region.plain_outputs(mutator.module) else {
        return false;
    };
    let (inside, after) = region.isolate(mutator.module);
    branch_on_opaque(mutator, region.block, inside, after, after);

    let module = &mut *mutator.module;
    module.at_end(inside).branch(after);
    for output in outputs {
        let zero = module.null(module.ty(output));
        join(module, (output, inside), (zero, region.block), after);
    }
    true
}

/// `x = true ? *pointer : 0`, the form of a bounds check.
pub fn guard_load(mutator: &mut Mutator, region: &Region) -> bool {
    // Any region starts at a place to cut, and a load of a plain value is followed by one.
    let first = region.insts[0];
    if mutator.module.op(first) != Op::Load {
        return false;
    }
    let end = region.insts.get(1).copied().unwrap_or(region.end);
    guard(
        mutator,
        &Region {
            block: region.block,
            insts: vec![first],
            end,
        },
    )
}

/// `if (true) { R } else { R }`
pub fn duplicate(mutator: &mut Mutator, region: &Region) -> bool {
    let Some(outputs) = region.plain_outputs(mutator.module) else {
        return false;
    };
    let module = &mut *mutator.module;
    let (inside, after) = region.isolate(module);
    module.at_end(inside).branch(after);
    let mut cloner = Cloner::default();
    let twin = cloner.clone_blocks(module, &[inside], inside);
    for output in outputs {
        join(module, (output, inside), (cloner.get(output), twin), after);
    }
    branch_on_opaque(mutator, region.block, inside, twin, after);
    true
}

/// `if (false) { spoil the variables; return or break; } R`
pub fn add_dead_block(mutator: &mut Mutator, region: &Region) -> bool {
    let function = region.block.function();
    let exit = early_exit(mutator.module, region.block);
    let after = mutator.module.split_before(region.insts[0]);
    let dead = mutator.module.add_block_after(region.block);
    branch_on_opaque(mutator, region.block, after, dead, after);

    let module = &mut *mutator.module;
    let holds_number = |&variable: &Id| {
        module
            .pointee(variable)
            .is_some_and(|ty| matches!(module.op(ty), Op::TypeInt | Op::TypeFloat))
    };
    let variables: Vec<Id> = module
        .local_variables(function)
        .filter(holds_number)
        .collect();
    if let Some(variable) = mutator.random.choice(variables) {
        let zero = module.null(module.pointee(variable).expect("it holds a number"));
        module.at_end(dead).store(variable, zero);
    }

    match exit.filter(|_| mutator.random.bool()) {
        None => {
            module.at_end(dead).branch(after);
        }
        Some(Exit::Return) => {
            module.at_end(dead).op(Op::Return, Id::NONE, &[]);
        }
        Some(Exit::ReturnValue(ty)) => {
            let zero = module.null(ty);
            module.at_end(dead).op(Op::ReturnValue, Id::NONE, &[zero]);
        }
        Some(Exit::Break(merge)) => {
            module.at_end(dead).branch(merge);
        }
    }
    true
}

enum Exit {
    Return,
    /// With the type of the value.
    ReturnValue(Id),
    /// With the loop's merge block.
    Break(Block),
}

/// How code at `block` could leave early, without a change to any other block.
fn early_exit(module: &Module, block: Block) -> Option<Exit> {
    let cfg = module.cfg(block.function());
    let Some(header) = cfg.structure(module).innermost_loop(module, block) else {
        let result = module.ty(module.definition(block.function()));
        return match module.type_info(result) {
            Type::Void => Some(Exit::Return),
            Type::Bool | Type::Int { .. } | Type::Float { .. } | Type::Vector { .. } => {
                Some(Exit::ReturnValue(result))
            }
            _ => None,
        };
    };
    let merge = module.merge_block(header)?;
    let continue_target = module.continue_target(header)?;
    // Only its last block may leave a continue construct.
    let is_in_body = !cfg.dominates(continue_target, block);
    // What reaches the merge block now must also reach it by the new edge.
    let dominator = cfg.immediate_dominator(merge)?;
    let keeps_values = dominator != block
        && cfg.dominates(dominator, block)
        && module.phis(merge).next().is_none();
    (is_in_body && keeps_values).then_some(Exit::Break(merge))
}

/// Ends `header` with a selection that always goes to `taken`, as its true or its false target.
fn branch_on_opaque(
    mutator: &mut Mutator,
    header: Block,
    taken: Block,
    other: Block,
    merge: Block,
) {
    let value = mutator.random.bool();
    let condition = mutator.condition(header, value);
    let mut code = mutator.module.at_end(header);
    code.selection_merge(merge);
    if value {
        code.branch_if(condition, taken, other);
    } else {
        code.branch_if(condition, other, taken);
    }
}

/// Has the uses of the first value outside its block take a phi of both, which is put in `merge`.
fn join(module: &mut Module, first: (Id, Block), second: (Id, Block), merge: Block) {
    let (value, home) = first;
    let uses = uses_in_code(module, value);
    let phi = module.add_phi(merge, module.ty(value), &[first, second]);
    module.decorate_phi_like(phi, value);
    for Use { user, position } in uses {
        if module.block(user) != home {
            module.set_arg(user, position, phi);
        }
    }
}
