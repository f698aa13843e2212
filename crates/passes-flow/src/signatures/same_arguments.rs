//! Replaces a parameter with the constant or global variable that every call passes for it.
//!
//! ```text
//! f(a, b) { return a * b; }      =>      f(a, b) { return a * 2; }
//! f(x, 2); f(y, 2);                      f(x, 2); f(y, 2);
//! ```
//!
//! Callers go first, so a constant travels down any number of calls. The parameter itself is left
//! for `--eliminate-dead-parameters`.

use spirvana_ir::prelude::*;

use super::{calls_of, internal_functions};
use crate::inline::{adds_meaning, redeclare};

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    for function in internal_functions(module).into_iter().rev() {
        let calls = calls_of(module, function);
        let parameters: Vec<Id> = module.parameters(function).collect();
        for (position, parameter) in (Call::ARGUMENTS..).zip(parameters) {
            let Some(argument) = common_argument(module, &calls, position) else {
                continue;
            };
            let can_stand_in = module.is_global(argument)
                && module.ty(argument) == module.ty(parameter)
                && !adds_meaning(module, parameter, argument);
            if can_stand_in {
                let declares = module.debug_declares(parameter);
                module.replace_uses(parameter, argument);
                for declare in declares {
                    redeclare(module, declare);
                }
            }
        }
    }
    Ok(())
}

/// The operand that all `calls` have at `position`.
fn common_argument(module: &Module, calls: &[Id], position: usize) -> Option<Id> {
    let mut arguments = calls.iter().map(|&call| module.arg(call, position));
    let first = arguments.next()?;
    arguments.all(|other| other == first).then_some(first)
}
