//! Takes the `DontInline` hint from every function.

use spirvana_grammar::FunctionControl;
use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    for function in module.functions() {
        let definition = module.definition(function);
        let control = module.words(definition)[FunctionDefinition::CONTROL];
        module.set_arg(
            definition,
            FunctionDefinition::CONTROL,
            control & !FunctionControl::DontInline.0,
        );
    }
    Ok(())
}
