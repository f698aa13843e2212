//! Moves a region into a function of its own.
//!
//! ```text
//! y = x + *local;      =>      outlined(x, local, &result); y = result;
//! ```

use spirvana_grammar::FunctionControl;
use spirvana_ir::prelude::*;

use crate::Mutator;
use crate::region::{Region, is_plain_value, uses_in_code};

pub fn outline(mutator: &mut Mutator, region: &Region) -> bool {
    let module = &mut *mutator.module;
    // Debug scopes and records belong to the function that they are in.
    if module.has_debug_info() {
        return false;
    }
    let Some((inputs, outputs)) = inputs_of(module, region).zip(region.plain_outputs(module))
    else {
        return false;
    };

    let caller = region.block.function();
    let results: Vec<Id> = outputs
        .iter()
        .map(|&output| module.add_local_variable(caller, module.ty(output), None))
        .collect();
    let arguments = [inputs.as_slice(), &results].concat();
    let parameter_types: Vec<Id> = arguments
        .iter()
        .map(|&argument| module.ty(argument))
        .collect();
    let void = module.void_type();
    let signature = module.function_type(void, &parameter_types);
    let callee = module.add_function(signature, FunctionControl::None);

    let operands = [&[module.definition(callee)], arguments.as_slice()].concat();
    module
        .before(region.end)
        .op(Op::FunctionCall, void, &operands);
    for (&output, &result) in outputs.iter().zip(&results) {
        let loaded = module.before(region.end).load(result);
        for Use { user, position } in uses_in_code(module, output) {
            if !region.insts.contains(&user) {
                module.set_arg(user, position, loaded);
            }
        }
    }

    fill(module, callee, region, &inputs, &outputs);
    mutator.functions.push(callee);
    true
}

/// What the region uses of its function, if all of that can be passed.
fn inputs_of(module: &Module, region: &Region) -> Option<Vec<Id>> {
    let mut inputs = Vec::new();
    for operand in region.insts.iter().flat_map(|&id| module.ids(id)) {
        let is_visible_anywhere = module.is_global(operand) || module.op(operand) == Op::Function;
        if is_visible_anywhere || region.insts.contains(&operand) || inputs.contains(&operand) {
            continue;
        }
        // A logical pointer can be passed only if it is a whole variable.
        let is_plain_variable =
            module.op(operand) == Op::Variable && module.decorations(operand).next().is_none();
        if !is_plain_variable && !is_plain_value(module, operand) {
            return None;
        }
        inputs.push(operand);
    }
    Some(inputs)
}

/// Moves the region into `callee`, whose parameters are the inputs and then a pointer for each output.
fn fill(module: &mut Module, callee: Function, region: &Region, inputs: &[Id], outputs: &[Id]) {
    let parameters: Vec<Id> = module.parameters(callee).collect();
    let (for_inputs, for_outputs) = parameters.split_at(inputs.len());
    let body = module.add_block(callee);
    for &id in &region.insts {
        module.move_to_end(id, body);
        module.map_ids(id, |_, operand| {
            match inputs.iter().position(|&input| input == operand) {
                Some(position) => for_inputs[position],
                None => operand,
            }
        });
    }
    let mut code = module.at_end(body);
    for (&pointer, &output) in for_outputs.iter().zip(outputs) {
        code.store(pointer, output);
    }
    code.op(Op::Return, Id::NONE, &[]);
}
