//! Warnings about valid code whose behaviour is undefined where invocations diverge.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use spirvana_core::{Binary, Quoter};
use spirvana_grammar::{Class, FunctionControl, Scope};
use spirvana_ir::Location;
use spirvana_ir::analysis::{CallGraph, Divergence, Spread, Variation};
use spirvana_ir::prelude::*;

use crate::{Diagnostic, Optimizer, Result, TargetEnv};

/// After these, each suspect is in its entry point, whose values are in SSA form. The first leaves less to copy.
const PREPARATION: [&str; 8] = [
    "--ssa-rewrite",
    "--merge-return",
    "--inline-entry-points-exhaustive",
    "--eliminate-dead-functions",
    "--private-to-local",
    "--scalar-replacement",
    "--ssa-rewrite",
    "--eliminate-dead-branches",
];

/// One kind of warning.
struct Lint {
    code: &'static str,
    message: &'static str,
    help: &'static str,
    /// Whether an instruction is of the kind that it is about.
    is_suspect: fn(&Module, Id) -> bool,
    /// The variation that makes a suspect a case of it.
    find: fn(&Module, &Divergence, Id) -> Option<Variation>,
}

const LINTS: [Lint; 3] = [
    Lint {
        code: "divergent-derivative",
        message: "a derivative is taken where only part of a quad may be running",
        help: "take it before the branch, or sample with an explicit level of detail or gradient",
        is_suspect: takes_derivative,
        find: divergent_derivative,
    },
    Lint {
        code: "divergent-barrier",
        message: "a barrier stands where only some of its invocations may arrive",
        help: "move it out of the branch, or make the condition the same for the whole workgroup",
        is_suspect: is_workgroup_barrier,
        find: divergent_barrier,
    },
    Lint {
        code: "missing-non-uniform",
        message: "a descriptor is chosen by an index that differs between invocations, without NonUniform",
        help: "wrap the index in nonuniformEXT() or NonUniformResourceIndex()",
        is_suspect: may_choose_descriptor,
        find: unmarked_descriptor_index,
    },
];

/// The warnings for a module, in the order of its instructions.
///
/// # Errors
/// [`crate::ErrorKind::Binary`] or [`crate::ErrorKind::Invalid`] if it is not a valid module.
pub fn lint(words: &[u32], env: TargetEnv) -> Result<Vec<Diagnostic>> {
    let binary = Binary::parse(words)?;
    let mut optimizer = Optimizer::new(env);
    optimizer.add_flags([
        "--skip-block-layout",
        "--before-hlsl-legalization",
        "--strip-debug",
    ])?;
    optimizer
        .add_pass("mark-origins", mark_origins)
        .add_pass("choose-calls", choose_calls)
        .add_flags(PREPARATION)?;
    let mut module = optimizer.load(&binary)?;
    if !module
        .bodies()
        .into_iter()
        .any(|function| has_suspect(&module, function))
    {
        return Ok(Vec::new());
    }
    optimizer.transform(&mut module, &binary, |_, _| {})?;

    let (divergence, quoter) = (
        Divergence::new(&module),
        LazyCell::new(|| Quoter::new(&binary)),
    );
    let origin = |id: Id| module.input_index(module.location(id).line);
    let mut warnings = BTreeMap::new();
    for id in module
        .bodies()
        .into_iter()
        .flat_map(|function| module.body(function))
    {
        for lint in LINTS.iter().filter(|lint| (lint.is_suspect)(&module, id)) {
            let Some(Variation { source, branch, .. }) = (lint.find)(&module, &divergence, id)
            else {
                continue;
            };
            // A function that is called from several places is reported once.
            warnings.entry((origin(id), lint.code)).or_insert_with(|| {
                let places = [
                    (id, ""),
                    (branch, "invocations part here"),
                    (source, "because this differs between them"),
                ];
                let places = places.into_iter().filter_map(|(id, label)| {
                    Some(
                        quoter
                            .place(binary.instruction(origin(id)?))
                            .labelled(label),
                    )
                });
                places
                    .fold(Diagnostic::warning(lint.code, lint.message), Diagnostic::at)
                    .with_help(lint.help.to_owned())
            });
        }
    }
    Ok(warnings.into_values().collect())
}

/// Makes each instruction its own line, which its copies inherit. The module is not written afterwards.
fn mark_origins(module: &mut Module, _: &mut Context) -> PassResult {
    for function in module.bodies() {
        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            module.set_location(
                id,
                Location {
                    line: id,
                    scope: Id::NONE,
                },
            );
        }
    }
    Ok(())
}

/// Has just those functions inlined that the analysis must see into. Most calls of a large shader can stay.
fn choose_calls(module: &mut Module, _: &mut Context) -> PassResult {
    let graph = CallGraph::new(module);
    let (functions, mut matters) = (graph.reachable(), FunctionMap::<bool>::new(module));
    // What leads to a suspect matters, and so does all that this calls.
    for &function in &functions {
        matters[function] =
            graph.callees(function).any(|callee| matters[callee]) || has_suspect(module, function);
    }
    for &function in functions.iter().rev() {
        if matters[function] {
            graph
                .callees(function)
                .for_each(|callee| matters[callee] = true);
        }
    }
    let is_contained = Divergence::self_contained(module, |id| is_suspect(module, id));
    for function in functions {
        let may_stay = is_contained[function] || !matters[function];
        let control = if may_stay {
            FunctionControl::DontInline
        } else {
            FunctionControl::None
        };
        module.set_arg(
            module.definition(function),
            FunctionDefinition::CONTROL,
            control.0,
        );
    }
    Ok(())
}

fn has_suspect(module: &Module, function: Function) -> bool {
    module.body(function).any(|id| is_suspect(module, id))
}

fn is_suspect(module: &Module, id: Id) -> bool {
    LINTS.iter().any(|lint| (lint.is_suspect)(module, id))
}

fn takes_derivative(module: &Module, id: Id) -> bool {
    matches!(module.op(id).info().class, Class::Derivative | Class::Image)
        && module.effects(id).intersects(Effects::CONVERGENT)
}

fn divergent_derivative(module: &Module, divergence: &Divergence, id: Id) -> Option<Variation> {
    Some(divergence.of_block(module, module.block(id)))
        .filter(|found| found.spread == Spread::BetweenInvocations)
}

/// A subgroup's barrier waits for the active invocations alone.
fn is_workgroup_barrier(module: &Module, id: Id) -> bool {
    ControlBarrier::of(module, id)
        .is_some_and(|it| module.constant_u32(it.execution) == Some(Scope::Workgroup.0))
}

fn divergent_barrier(module: &Module, divergence: &Divergence, id: Id) -> Option<Variation> {
    Some(divergence.of_block(module, module.block(id)))
        .filter(|found| found.spread != Spread::Uniform)
}

/// Whether `id` indexes an array that has a binding, or that a caller may pass such an array for.
fn may_choose_descriptor(module: &Module, id: Id) -> bool {
    AccessChain::of(module, id).is_some_and(|AccessChain { base, .. }| {
        let is_passed = module.op(base) == Op::FunctionParameter && !module.is_private_memory(base);
        (is_passed || module.has_decoration(base, Decoration::Binding))
            && module
                .pointee(base)
                .is_some_and(|ty| module.without_arrays(ty) != ty)
    })
}

fn unmarked_descriptor_index(
    module: &Module,
    divergence: &Divergence,
    id: Id,
) -> Option<Variation> {
    let chain = AccessChain::of(module, id)
        .filter(|chain| module.has_decoration(chain.base, Decoration::Binding))?;
    let index = chain.indices.get(0)?;
    // Front ends mark the index, the pointer, or what is loaded through it.
    let is_marked = |value| module.has_decoration(value, Decoration::NonUniform);
    let mut near = module
        .users(id)
        .flat_map(|user| module.users(user).chain([user]))
        .chain([id, index]);
    Some(divergence.of_value(index))
        .filter(|found| found.spread == Spread::BetweenInvocations && !near.any(is_marked))
}
