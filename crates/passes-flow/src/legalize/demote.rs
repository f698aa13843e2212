//! `--demote-image-choices`: puts images and samplers back into local variables, where legalizing
//! could not decide between them.
//!
//! ```text
//! %t = OpPhi %image %a %then %b %else    =>    %then: OpStore %v %a
//!                                              %else: OpStore %v %b
//!                                              %t = OpLoad %image %v
//! ```
//!
//! No shader may have such a phi, but outside Vulkan it may have the variable. In Vulkan both are
//! invalid, so there the pass does nothing.

use spirvana_ir::legality::{Illegal, Legality};
use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    if context.options.env.is_vulkan() {
        return Ok(());
    }
    for illegal in Legality::new(module, context).find(module) {
        let Illegal::Choice(choice) = illegal else {
            continue;
        };
        // No variable may hold a logical pointer either.
        if module.storage_class(choice).is_some() {
            continue;
        }
        if let Some(select) = Select::of(module, choice) {
            demote_select(module, choice, select);
        } else if let Some(phi) = Phi::of(module, choice) {
            let incoming: Vec<(Id, Block)> = phi.incoming().collect();
            demote_phi(module, choice, &incoming);
        }
    }
    Ok(())
}

fn demote_phi(module: &mut Module, phi: Id, incoming: &[(Id, Block)]) {
    let block = module.block(phi);
    let variable = module.add_local_variable(block.function(), module.ty(phi), None);
    for &(value, from) in incoming {
        module.before_exit(from).store(variable, value);
    }
    let after_phis = module.body_start(block);
    module.rewrite(phi, Op::Load, args![variable]);
    module.move_before(phi, after_phis);
}

/// Stores both values in an array, and has the condition choose the index.
fn demote_select(module: &mut Module, id: Id, select: Select) {
    let [first, second, length] = [0, 1, 2].map(|number| module.u32_constant(number));
    let index_type = module.ty(length);
    let pair_type = module.array_type(module.ty(id), length);
    let pair = module.add_local_variable(module.block(id).function(), pair_type, None);

    let mut code = module.before(id);
    for (index, value) in [(first, select.if_true), (second, select.if_false)] {
        let element = code.access_chain(pair, &[index]);
        code.store(element, value);
    }
    let index = code.op(Op::Select, index_type, &[select.condition, first, second]);
    let chosen = code.access_chain(pair, &[index]);
    module.rewrite(id, Op::Load, args![chosen]);
}
