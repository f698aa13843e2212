//! Replaces calls with the code of their callees, in all that the entry points and exports reach.
//!
//! ```text
//! %r = OpFunctionCall %float %square %x  =>  %p = OpFMul %float %x %x
//!                                            OpStore %result %p
//!                                            %r = OpLoad %float %result
//! ```
//!
//! It works from the roots down and copies callees as they came, so the cost follows the size of
//! the result. See [`callees`] for the calls that stay, and the limit on growth.

mod callees;
mod legality;
mod savings;
mod scopes;
mod splice;

use rustc_hash::FxHashSet;
use spirvana_ir::analysis::CallGraph;
use spirvana_ir::prelude::*;

use crate::merge_return;
use callees::{Callees, Objection};
pub use callees::{adds_meaning, forbids_inlining};
use savings::Plan;
pub use scopes::redeclare;
use splice::Splicer;

/// Inlines every call that can be.
pub fn exhaustive(module: &mut Module, context: &mut Context) -> PassResult {
    run(module, context, &|_, _| None)
}

/// Inlines the calls that pass or return an image or sampler.
pub fn opaque(module: &mut Module, context: &mut Context) -> PassResult {
    run(module, context, &|module, call| {
        let arguments = module.operands(call).after(Call::ARGUMENTS);
        let mut types: Vec<Id> = arguments
            .iter()
            .map(|argument| module.ty(argument))
            .collect();
        types.push(module.ty(call));
        (!holds_opaque(module, types)).then_some("it passes no image or sampler")
    })
}

/// Inlines the calls that [`savings`] chooses, merging the returns of their callees first.
pub fn for_size(module: &mut Module, context: &mut Context) -> PassResult {
    let plan = Plan::new(module);
    if plan.callees.is_empty() && context.remarks.is_none() {
        return Ok(());
    }
    merge_return::merge_all(module, context, &plan.callees);
    run(module, context, &|module, call| {
        (!plan.has(module, call)).then_some("the module is smaller with the call")
    })
}

/// Inlines the calls that `objection` does not speak against.
fn run(module: &mut Module, context: &mut Context, objection: Objection) -> PassResult {
    let graph = CallGraph::new(module);
    let mut pending: Vec<Function> = graph.roots().collect();
    if pending
        .iter()
        .all(|&root| graph.callees(root).next().is_none())
    {
        return Ok(());
    }
    // A function that is given to an instruction as a callback stays, like a root.
    let is_callback = |&function: &Function| {
        module
            .users(module.definition(function))
            .any(|user| module.op(user) != Op::FunctionCall && !module.is_global(user))
    };
    pending.extend(graph.reachable().into_iter().filter(is_callback));
    let mut splicer = Splicer::new(Callees::new(module, context, &graph, objection));
    let mut is_done = FunctionMap::<bool>::new(module);
    while let Some(function) = pending.pop() {
        let was_done = std::mem::replace(&mut is_done[function], true);
        if !was_done && module.may_contain(function, &[Op::FunctionCall]) {
            splicer.inline_into(module, context, function, &mut pending);
        }
    }
    Ok(())
}

/// Whether any of `types` is, holds or points to an image or a sampler.
fn holds_opaque(module: &Module, mut types: Vec<Id>) -> bool {
    let mut seen = FxHashSet::default();
    while let Some(ty) = types.pop() {
        match module.op(ty) {
            Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => return true,
            Op::TypePointer | Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray
                if seen.insert(ty) =>
            {
                types.extend(module.ids(ty));
            }
            _ => {}
        }
    }
    false
}
