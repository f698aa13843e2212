//! Warnings about valid code whose behaviour is undefined where invocations diverge.

#![warn(missing_docs)]

use std::cell::LazyCell;
use std::collections::BTreeMap;

use spirvana_core::{Binary, Diagnostic, Quoter, Result};
use spirvana_grammar::{FunctionControl, Scope};
use spirvana_ir::Location;
use spirvana_ir::analysis::{CallGraph, Divergence, Spread, Variation};
use spirvana_ir::prelude::*;

/// These passes bring each suspect instruction into its entry point, and the values there into SSA
/// form. The first leaves the inliner less to copy.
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
        message: "a descriptor is chosen by an index that differs between invocations, \
            without NonUniform",
        help: "wrap the index in nonuniformEXT() or NonUniformResourceIndex()",
        is_suspect: may_choose_descriptor,
        find: unmarked_descriptor_index,
    },
];

/// The warnings for the valid module `binary`, in the order of its instructions. `module` is loaded
/// from it, and `run_passes` runs the optimiser's passes with the given flags.
///
/// # Errors
/// Those of `run_passes`.
pub fn lint(
    binary: &Binary,
    mut module: Module,
    run_passes: impl Fn(&mut Module, &[&str]) -> Result<()>,
) -> Result<Vec<Diagnostic>> {
    let functions = module.bodies();
    if !functions
        .iter()
        .any(|&function| has_suspect(&module, function))
    {
        return Ok(Vec::new());
    }
    run_passes(&mut module, &["--strip-debug"])?;
    mark_origins(&mut module);
    choose_calls(&mut module);
    run_passes(&mut module, &PREPARATION)?;
    Ok(find_warnings(binary, &module))
}

/// Tries each lint on each instruction of the prepared module.
fn find_warnings(binary: &Binary, module: &Module) -> Vec<Diagnostic> {
    let divergence = Divergence::new(module);
    let quoter = LazyCell::new(|| Quoter::new(binary));
    let origin = |id: Id| module.input_index(module.location(id).line);
    let describe = |lint: &Lint, suspect: Id, variation: Variation| {
        let mut warning =
            Diagnostic::warning(lint.code, lint.message).with_help(lint.help.to_owned());
        for (id, label) in [
            (suspect, ""),
            (variation.branch, "invocations part here"),
            (variation.source, "because this differs between them"),
        ] {
            if let Some(index) = origin(id) {
                warning = warning.at(quoter.place(binary.instruction(index)).labelled(label));
            }
        }
        warning
    };

    // The key is the place in the input, so a function that was inlined twice is reported once.
    let mut warnings = BTreeMap::new();
    for function in module.bodies() {
        for id in module.body(function) {
            for lint in &LINTS {
                if (lint.is_suspect)(module, id)
                    && let Some(variation) = (lint.find)(module, &divergence, id)
                {
                    let key = (origin(id), lint.code);
                    warnings
                        .entry(key)
                        .or_insert_with(|| describe(lint, id, variation));
                }
            }
        }
    }
    warnings.into_values().collect()
}

/// Makes each instruction its own source line. Copies inherit that, so they can be traced back to
/// the input. The module can no longer be written afterwards.
fn mark_origins(module: &mut Module) {
    for function in module.bodies() {
        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            let location = Location {
                line: id,
                scope: Id::NONE,
            };
            module.set_location(id, location);
        }
    }
}

/// Marks DontInline the functions that the analysis need not see into. Most calls of a large shader
/// can stay.
fn choose_calls(module: &mut Module) {
    let graph = CallGraph::new(module);
    // Callees come before their callers.
    let functions = graph.reachable();
    let mut matters = FunctionMap::<bool>::new(module);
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
}

fn has_suspect(module: &Module, function: Function) -> bool {
    module.body(function).any(|id| is_suspect(module, id))
}

fn is_suspect(module: &Module, id: Id) -> bool {
    LINTS.iter().any(|lint| (lint.is_suspect)(module, id))
}

fn takes_derivative(module: &Module, id: Id) -> bool {
    module.op(id).may_take_derivatives() && module.effects(id).intersects(Effects::CONVERGENT)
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
