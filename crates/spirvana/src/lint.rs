//! Warnings about valid code whose behaviour is undefined where invocations diverge.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use spirvana_core::{Binary, Quoter};
use spirvana_grammar::{Class, Scope};
use spirvana_ir::Location;
use spirvana_ir::analysis::{Divergence, Spread, Variation};
use spirvana_ir::prelude::*;

use crate::{Diagnostic, Optimizer, Result, TargetEnv};

/// After these, each entry point is one function whose values are in SSA form. The first leaves less to copy.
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
    /// The variation that makes `id` a case of it.
    find: fn(&Module, &Divergence, Id) -> Option<Variation>,
}

const LINTS: [Lint; 3] = [
    Lint {
        code: "divergent-derivative",
        message: "a derivative is taken where only part of a quad may be running",
        help: "take it before the branch, or sample with an explicit level of detail or gradient",
        find: divergent_derivative,
    },
    Lint {
        code: "divergent-barrier",
        message: "a barrier stands where only some of its invocations may arrive",
        help: "move it out of the branch, or make the condition the same for the whole workgroup",
        find: divergent_barrier,
    },
    Lint {
        code: "missing-non-uniform",
        message: "a descriptor is chosen by an index that differs between invocations, without NonUniform",
        help: "wrap the index in nonuniformEXT() or NonUniformResourceIndex()",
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
    optimizer.add_flags(["--skip-block-layout", "--before-hlsl-legalization", "--strip-debug"])?;
    optimizer.add_pass("mark-origins", mark_origins).add_flags(PREPARATION)?;
    let mut module = optimizer.load(&binary)?;
    optimizer.transform(&mut module, &binary, |_, _| {})?;

    let (divergence, quoter) = (Divergence::new(&module), LazyCell::new(|| Quoter::new(&binary)));
    let origin = |id: Id| module.input_index(module.location(id).line);
    let mut warnings = BTreeMap::new();
    for id in module.bodies().into_iter().flat_map(|function| module.body(function)) {
        for lint in &LINTS {
            let Some(Variation { source, branch, .. }) = (lint.find)(&module, &divergence, id) else { continue };
            // A function that is called from several places is reported once.
            warnings.entry((origin(id), lint.code)).or_insert_with(|| {
                let places =
                    [(id, ""), (branch, "invocations part here"), (source, "because this differs between them")];
                let places = places
                    .into_iter()
                    .filter_map(|(id, label)| Some(quoter.place(binary.instruction(origin(id)?)).labelled(label)));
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
            module.set_location(id, Location { line: id, scope: Id::NONE });
        }
    }
    Ok(())
}

fn divergent_derivative(module: &Module, divergence: &Divergence, id: Id) -> Option<Variation> {
    let is_derivative = matches!(module.op(id).info().class, Class::Derivative | Class::Image)
        && module.effects(id).intersects(Effects::CONVERGENT);
    Some(divergence.of_block(module, module.block(id)))
        .filter(|found| is_derivative && found.spread == Spread::BetweenInvocations)
}

fn divergent_barrier(module: &Module, divergence: &Divergence, id: Id) -> Option<Variation> {
    let scope = (module.op(id) == Op::ControlBarrier).then(|| module.constant_u32(module.operands(id).get(0)?))??;
    // A subgroup's barrier waits for the active invocations alone.
    Some(divergence.of_block(module, module.block(id)))
        .filter(|found| Scope(scope) == Scope::Workgroup && found.spread != Spread::Uniform)
}

fn unmarked_descriptor_index(module: &Module, divergence: &Divergence, id: Id) -> Option<Variation> {
    let AccessChain { base, indices } = AccessChain::of(module, id)?;
    let index = indices.get(0)?;
    let is_array = matches!(module.type_info(module.pointee(base)?), Type::Array { .. } | Type::RuntimeArray { .. });
    if !is_array || !module.has_decoration(base, Decoration::Binding) {
        return None;
    }
    // Front ends mark the index, the pointer, or what is loaded through it.
    let is_marked = |value| module.has_decoration(value, Decoration::NonUniform);
    let mut near = module.users(id).flat_map(|user| module.users(user).chain([user])).chain([id, index]);
    Some(divergence.of_value(index)).filter(|found| found.spread == Spread::BetweenInvocations && !near.any(is_marked))
}
