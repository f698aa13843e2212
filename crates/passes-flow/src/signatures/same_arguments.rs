//! Replaces a parameter with the constant or global variable that every call passes for it.
//!
//! ```text
//! f(a, b) { return a * b; }      =>      f(a, b) { return a * 2; }
//! f(x, 2); f(y, 2);                      f(x, 2); f(y, 2);
//! ```
//!
//! Callers go first, so a constant travels down any number of calls. `--eliminate-dead-parameters` does the rest.

use spirvana_ir::prelude::*;

use super::{calls_of, internal_functions};
use crate::inline::{adds_meaning, redeclare};

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    for function in internal_functions(module).into_iter().rev() {
        let calls = calls_of(module, function);
        for (nth, parameter) in module.parameters(function).enumerate().collect::<Vec<_>>() {
            let mut arguments = calls
                .iter()
                .map(|&call| module.arg(call, Call::ARGUMENTS + nth));
            let Some(first) = arguments.next() else {
                continue;
            };
            if module.is_global(first)
                && module.ty(first) == module.ty(parameter)
                && arguments.all(|other| other == first)
                && !adds_meaning(module, parameter, first)
            {
                let declares = module.debug_declares(parameter);
                module.replace_uses(parameter, first);
                declares
                    .into_iter()
                    .for_each(|declare| redeclare(module, declare));
            }
        }
    }
    Ok(())
}
