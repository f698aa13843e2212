//! Adds or removes the `MaximallyReconvergesKHR` execution mode of every entry point, and its extension.

use std::sync::Arc;

use spirvana_grammar::{ExecutionMode, Extension};
use spirvana_ir::Action;
use spirvana_ir::prelude::*;

use crate::reach::reached_by;

const MODE: ExecutionMode = ExecutionMode::MaximallyReconvergesKHR;
const EXTENSION: Extension = Extension::KHR_maximal_reconvergence;

pub fn parse(argument: &str) -> Result<Action, String> {
    match argument {
        "add" => Ok(Arc::new(add)),
        "remove" => Ok(Arc::new(remove)),
        _ => Err("must be `add` or `remove`".into()),
    }
}

fn add(module: &mut Module, _: &mut Context) -> PassResult {
    let (mut stages, functions): (Vec<_>, Vec<_>) = module
        .entry_points()
        .map(|(_, entry)| (entry.model, entry.function))
        .unzip();
    stages.sort_unstable_by_key(|stage| stage.0);
    stages.dedup();
    if let Some((entry, _)) = module
        .entry_points()
        .next()
        .filter(|_| !module.has_capability(Capability::Shader))
    {
        return Err(PassError::new(
            entry,
            "maximal reconvergence needs the Shader capability",
        ));
    }
    let is_reached = reached_by(module, &stages);
    for function in module
        .bodies()
        .into_iter()
        .filter(|&function| is_reached[function])
    {
        module
            .blocks(function)
            .try_for_each(|block| check_join(module, block))?;
    }
    for function in functions {
        if !module.modes(function).any(|found| found.mode == MODE) {
            module.require_extension(EXTENSION);
            module.add(
                Section::ExecutionModes,
                Op::ExecutionMode,
                Id::NONE,
                args![module.definition(function), MODE.0],
            );
        }
    }
    Ok(())
}

/// The extension lets paths meet only where the structure says so.
fn check_join(module: &Module, block: Block) -> PassResult {
    let (label, terminator) = (module.label(block), module.terminator(block));
    if BranchConditional::of(module, terminator)
        .is_some_and(|branch| branch.if_true == branch.if_false)
    {
        return Err(PassError::new(
            terminator,
            "maximal reconvergence forbids a conditional branch with one target",
        ));
    }
    let is_declared = module.continue_target(block).is_some()
        || module
            .users(label)
            .any(|user| module.op(user).is_merge() || module.op(user) == Op::Switch);
    let mut predecessors = module.predecessors(block);
    let first = predecessors.next();
    if !is_declared && predecessors.any(|other| Some(other) != first) {
        return Err(PassError::new(
            label,
            "maximal reconvergence forbids paths to meet outside a merge block or loop",
        ));
    }
    Ok(())
}

fn remove(module: &mut Module, _: &mut Context) -> PassResult {
    let is_the_mode = |&id: &Id| Mode::of(module, id).is_some_and(|found| found.mode == MODE);
    let modes = module.section(Section::ExecutionModes).filter(is_the_mode);
    for id in modes.chain(module.extension(EXTENSION)).collect::<Vec<_>>() {
        module.remove(id);
    }
    Ok(())
}
