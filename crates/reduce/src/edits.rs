//! The strategies: each lists the edits that it could make, and applies any group of them.
//!
//! A group starts from a valid module. It may leave an invalid one, which the search discards, but
//! it never asks the editor for something that the editor cannot do.

use std::collections::BTreeMap;

use spirvana_ir::prelude::*;

/// Replaces a branch that has several targets by a jump to one.
#[derive(Clone, Copy)]
pub struct BranchChoice {
    block: Block,
    target: Block,
}

/// Each branch with each of its targets. First targets come first: the others usually skip more
/// code, and within a group the last choice for a branch wins.
pub fn branch_choices(module: &Module, functions: &[Function]) -> Vec<BranchChoice> {
    let mut firsts = Vec::new();
    let mut others = Vec::new();
    for &function in functions {
        for block in module.blocks(function) {
            let mut choices = module
                .successors(block)
                .map(|target| BranchChoice { block, target });
            if let (Some(first), Some(second)) = (choices.next(), choices.next()) {
                firsts.push(first);
                others.push(second);
                others.extend(choices);
            }
        }
    }
    [firsts, others].concat()
}

pub fn take_branches(module: &mut Module, choices: &[BranchChoice]) {
    let pairs = choices.iter().map(|choice| (choice.block, choice.target));
    let targets: BTreeMap<Block, Block> = pairs.collect();
    let mut functions: Vec<Function> = targets.keys().map(|block| block.function()).collect();
    functions.dedup();
    for function in functions {
        module.fold_branches(function, |_, block| targets.get(&block).copied());
    }
}

/// The instructions of `functions` that are not control flow.
pub fn code(module: &Module, functions: &[Function]) -> Vec<Id> {
    let is_control_flow = |id| module.op(id).is_terminator() || module.op(id).is_merge();
    let all = functions.iter().flat_map(|&function| module.body(function));
    all.filter(|&id| !is_control_flow(id)).collect()
}

/// The instructions that are needed even if nothing uses their result.
pub fn effects(module: &Module, functions: &[Function]) -> Vec<Id> {
    let mut found = code(module, functions);
    found.retain(|&id| !module.effects(id).is_removable());
    found
}

/// Removes instructions, and then what only they needed.
pub fn remove_with_operands(module: &mut Module, doomed: &[Id]) {
    let operands: Vec<Id> = doomed
        .iter()
        .flat_map(|&id| module.strong_ids(id))
        .collect();
    remove_code(module, doomed);
    for operand in operands {
        module.remove_if_dead(operand);
    }
}

/// Removes instructions. A result that is still used becomes undefined, or stays if its type has no
/// undefined value.
pub fn remove_code(module: &mut Module, doomed: &[Id]) {
    for &id in doomed.iter().rev() {
        if module.is_removed(id) {
            continue;
        }
        if module.is_used(id) {
            let is_pointer = module.storage_class(id).is_some();
            if is_pointer || !module.suits_phi(module.ty(id)) {
                continue;
            }
            let undef = module.undef(module.ty(id));
            module.replace_uses(id, undef);
        }
        module.remove(id);
    }
}

/// The functions, and the instructions outside them, that nothing refers to.
pub fn declarations(module: &Module, _: &[Function]) -> Vec<Id> {
    // Result types are in no use list.
    let mut is_result_type = IdSet::new(module);
    for id in module.everything() {
        is_result_type.insert(module.ty(id));
    }
    let mut found = Vec::new();
    for section in Section::ALL {
        if section != Section::MemoryModel {
            found.extend(module.section(section));
        }
    }
    for function in module.functions() {
        found.push(module.definition(function));
    }
    found.retain(|&id| !module.is_used(id) && !is_result_type.contains(id));
    found
}

pub fn remove_declarations(module: &mut Module, doomed: &[Id]) {
    for &id in doomed {
        // A name or a decoration goes with its target, which may have come earlier in the group.
        if module.is_removed(id) {
            continue;
        }
        if let Some(entry_point) = EntryPoint::of(module, id) {
            remove_execution_modes(module, entry_point.function);
        }
        match module.function_of(id) {
            Some(function) => module.remove_function(function),
            None => module.remove(id),
        }
    }
}

fn remove_execution_modes(module: &mut Module, function: Function) {
    let users = module.users(module.definition(function));
    let modes: Vec<Id> = users
        .filter(|&user| Mode::of(module, user).is_some())
        .collect();
    for mode in modes {
        module.remove(mode);
    }
}
