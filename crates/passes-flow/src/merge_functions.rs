//! Keeps one of each set of functions that have the same code.
//!
//! ```text
//! f(a) { return a * a; }          f(a) { return a * a; }
//! g(b) { return b * b; }      =>
//! f(x); g(y);                     f(x); f(y);
//! ```
//!
//! Decorations count, and names and debug information do not: a debugger shows the function that
//! stayed. Callees go first, so functions that differ only in which of two equal ones they call are
//! merged too.

use rustc_hash::FxHashMap;
use spirvana_ir::prelude::*;

use crate::signatures::{calls_of, internal_functions};

/// Common opcodes, whose counts tell most functions apart.
const TELLING_OPS: [Op; 6] = [
    Op::Branch,
    Op::Load,
    Op::FunctionCall,
    Op::CompositeExtract,
    Op::FMul,
    Op::IAdd,
];

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let functions = internal_functions(module);
    let mut outline_counts = FxHashMap::<Outline, usize>::default();
    for &function in &functions {
        *outline_counts.entry(outline(module, function)).or_default() += 1;
    }

    let mut first_by_spelling = FxHashMap::default();
    let mut places = IdMap::default();
    for function in functions {
        // Most functions have an outline of their own, and need not be read.
        if outline_counts[&outline(module, function)] == 1 {
            continue;
        }
        let spelling = spell(module, function, &mut places);
        let first = *first_by_spelling.entry(spelling).or_insert(function);
        if first != function {
            for call in calls_of(module, function) {
                module.set_arg(call, Call::CALLEE, module.definition(first));
            }
            module.remove_function(function);
        }
    }
    Ok(())
}

/// What equal functions share, and takes no walk to learn.
#[derive(PartialEq, Eq, Hash)]
struct Outline {
    signature: Id,
    counts: [usize; TELLING_OPS.len()],
}

fn outline(module: &Module, function: Function) -> Outline {
    Outline {
        signature: module.arg(module.definition(function), FunctionDefinition::SIGNATURE),
        counts: TELLING_OPS.map(|op| module.count(function, op)),
    }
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
    let mut code = vec![module.definition(function)];
    code.extend(module.parameters(function));
    for block in module.blocks(function) {
        code.push(module.label(block));
        code.extend(module.insts(block));
    }
    for (place, &id) in (0..).zip(&code) {
        places[id] = place;
    }

    let mut tokens = Vec::new();
    for id in code {
        tokens.push(Token::Start(module.op(id)));
        tokens.push(Token::Other(module.ty(id).into()));
        tokens.extend(module.args(id).map(|arg| match arg {
            Arg::Id(own) if module.function_of(own) == Some(function) => Token::Own(places[own]),
            other => Token::Other(other),
        }));
        for found in module.decorations(id) {
            tokens.push(Token::Decoration(found.kind));
            for &word in found.parameters {
                tokens.push(Token::Other(word.into()));
            }
        }
    }
    tokens
}
