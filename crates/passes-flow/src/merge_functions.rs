//! Keeps one of each set of functions that have the same code.
//!
//! ```text
//! f(a) { return a * a; }          f(a) { return a * a; }
//! g(b) { return b * b; }      =>
//! f(x); g(y);                     f(x); f(y);
//! ```
//!
//! Decorations count, and names and debug information do not: a debugger shows the function that stayed. Callees go
//! first, so functions that differ only in which of two equal ones they call are merged too.

use rustc_hash::FxHashMap;
use spirvana_ir::prelude::*;

use crate::signatures::{calls_of, internal_functions};

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let functions = internal_functions(module);
    let mut rivals = FxHashMap::<_, usize>::default();
    functions
        .iter()
        .for_each(|&function| *rivals.entry(outline(module, function)).or_default() += 1);

    let (mut firsts, mut places) = (FxHashMap::default(), IdMap::default());
    for function in functions {
        if rivals[&outline(module, function)] > 1 {
            let first = *firsts
                .entry(spell(module, function, &mut places))
                .or_insert(function);
            if first != function {
                for call in calls_of(module, function) {
                    module.set_arg(call, Call::CALLEE, module.definition(first));
                }
                module.remove_function(function);
            }
        }
    }
    Ok(())
}

/// What equal functions share, and takes no walk to learn.
fn outline(module: &Module, function: Function) -> (Id, [usize; 6]) {
    let telling = [
        Op::Branch,
        Op::Load,
        Op::FunctionCall,
        Op::CompositeExtract,
        Op::FMul,
        Op::IAdd,
    ];
    (
        module.arg(module.definition(function), FunctionDefinition::SIGNATURE),
        telling.map(|op| module.count(function, op)),
    )
}

#[derive(PartialEq, Eq, Hash)]
enum Token {
    Start(Op),
    /// An id of the function itself, by the place of its definition.
    Own(u32),
    Other(Arg),
    Decoration(Decoration),
}

/// The function's code in a form that does not depend on its own ids.
fn spell(module: &Module, function: Function, places: &mut IdMap<u32>) -> Vec<Token> {
    let blocks = module
        .blocks(function)
        .flat_map(|block| [module.label(block)].into_iter().chain(module.insts(block)));
    let code = [module.definition(function)]
        .into_iter()
        .chain(module.parameters(function))
        .chain(blocks);
    code.clone()
        .zip(0..)
        .for_each(|(id, place)| places[id] = place);
    let mut tokens = Vec::new();
    for id in code {
        tokens.extend([
            Token::Start(module.op(id)),
            Token::Other(module.ty(id).into()),
        ]);
        tokens.extend(module.args(id).map(|arg| match arg {
            Arg::Id(own) if module.function_of(own) == Some(function) => Token::Own(places[own]),
            other => Token::Other(other),
        }));
        for found in module.decorations(id) {
            tokens.push(Token::Decoration(found.kind));
            tokens.extend(
                found
                    .parameters
                    .iter()
                    .map(|&word| Token::Other(word.into())),
            );
        }
    }
    tokens
}
