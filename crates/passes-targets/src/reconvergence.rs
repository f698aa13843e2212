//! Adds or removes the `MaximallyReconvergesKHR` execution mode of every entry point, and its
//! extension.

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
    let entry_points: Vec<(Id, EntryPoint)> = module.entry_points().collect();
    if let Some(&(first, _)) = entry_points.first()
        && !module.has_capability(Capability::Shader)
    {
        let message = "maximal reconvergence needs the Shader capability";
        return Err(PassError::new(first, message));
    }

    let mut stages: Vec<_> = entry_points.iter().map(|(_, entry)| entry.model).collect();
    stages.sort_unstable_by_key(|stage| stage.0);
    stages.dedup();
    let is_reached = reached_by(module, &stages);
    for function in module.bodies() {
        if is_reached[function] {
            for block in module.blocks(function) {
                check_join(module, block)?;
            }
        }
    }

    for (_, entry) in entry_points {
        if !module.modes(entry.function).any(|found| found.mode == MODE) {
            module.require_extension(EXTENSION);
            let operands = args![module.definition(entry.function), MODE.0];
            module.add(
                Section::ExecutionModes,
                Op::ExecutionMode,
                Id::NONE,
                operands,
            );
        }
    }
    Ok(())
}

/// The extension lets paths meet only where the structure says so.
fn check_join(module: &Module, block: Block) -> PassResult {
    let terminator = module.terminator(block);
    if let Some(branch) = BranchConditional::of(module, terminator)
        && branch.if_true == branch.if_false
    {
        let message = "maximal reconvergence forbids a conditional branch with one target";
        return Err(PassError::new(terminator, message));
    }

    let label = module.label(block);
    let declares_a_join = |user| module.op(user).is_merge() || module.op(user) == Op::Switch;
    let may_be_a_join =
        module.continue_target(block).is_some() || module.users(label).any(declares_a_join);
    let mut predecessors = module.predecessors(block);
    let first = predecessors.next();
    let is_a_join = predecessors.any(|other| Some(other) != first);
    if is_a_join && !may_be_a_join {
        let message = "maximal reconvergence forbids paths to meet outside a merge block or loop";
        return Err(PassError::new(label, message));
    }
    Ok(())
}

fn remove(module: &mut Module, _: &mut Context) -> PassResult {
    let mut cursor = Cursor::section(module, Section::ExecutionModes);
    while let Some(id) = cursor.next(module) {
        if Mode::of(module, id).is_some_and(|found| found.mode == MODE) {
            module.remove(id);
        }
    }
    if let Some(declaration) = module.extension(EXTENSION) {
        module.remove(declaration);
    }
    Ok(())
}
