//! Replacing one instruction with a switch that has a variant of it in each case.

use spirvana_ir::prelude::*;

/// Replaces `id` with a switch on `selector` that has a case for each of `numbers`, and its result
/// with a phi. The last case is also the default, so every path gives a result.
///
/// `write_variant` is given the position of a case in `numbers`, and the instruction to build
/// before. It returns what stands for `id` there, and so does this function for all cases.
pub fn replace_with_switch(
    module: &mut Module,
    id: Id,
    selector: Id,
    numbers: &[u32],
    mut write_variant: impl FnMut(&mut Module, usize, Id) -> Id,
) -> Vec<Id> {
    if numbers.len() == 1 {
        let variant = write_variant(module, 0, id);
        module.replace(id, variant);
        return vec![variant];
    }
    let location = module.location(id);
    let (header, merge) = module.split_for_selection(id);
    let mut variants = Vec::new();
    let mut last_case = header;
    for nth in 0..numbers.len() {
        last_case = module.add_block_after(last_case);
        let mut code = module.at_end(last_case);
        code.location = location;
        let exit = code.branch(merge);
        variants.push((write_variant(module, nth, exit), last_case));
    }

    let mut args = args![selector, module.label(last_case)].to_vec();
    for (&number, &(_, case)) in numbers.iter().zip(&variants) {
        if case != last_case {
            args.extend(args![number, module.label(case)]);
        }
    }
    let mut code = module.at_end(header);
    code.location = location;
    code.selection_merge(merge);
    code.inst(Op::Switch, Id::NONE, args);

    if has_value(module, id) {
        let phi = module.add_phi(merge, module.ty(id), &variants);
        module.set_location(phi, location);
        module.decorate_phi_like(phi, id);
        module.replace_uses(id, phi);
    }
    module.remove(id);
    variants.into_iter().map(|(variant, _)| variant).collect()
}

pub fn has_value(module: &Module, id: Id) -> bool {
    module.ty(id) != Id::NONE && module.op(module.ty(id)) != Op::TypeVoid
}
