//! What the outside needs of a module, and the removal of the globals that nothing needs.

use spirvana_grammar::{BuiltIn, MemoryAccess, ShaderDebug};
use spirvana_ir::Options;
use spirvana_ir::prelude::*;

use super::Liveness;

pub fn mark_roots(module: &Module, options: &Options, liveness: &mut Liveness) {
    for id in module.section(Section::EntryPoints) {
        liveness.mark(id);
        let is_kept =
            |&variable: &Id| options.preserve_interface || module.storage_class(variable) == Some(StorageClass::Output);
        module.ids(id).filter(is_kept).for_each(|variable| liveness.mark(variable));
    }
    module.section(Section::ExecutionModes).for_each(|id| liveness.mark(id));
    for definition in module.functions().into_iter().map(|function| module.definition(function)) {
        if module.is_exported(definition) {
            liveness.mark(definition);
        }
    }
    for id in module.section(Section::Annotations) {
        if let Some(found) = module.decorated(id) {
            let target = module.arg(id, 0);
            if is_visible(found.kind, found.parameters, options) && found.member.is_none() {
                let groupings = module.users(target).filter(|&user| module.op(user) == Op::GroupDecorate);
                groupings.flat_map(|user| module.ids(user)).chain([target]).for_each(|id| liveness.mark(id));
            }
            if matches!(module.op(id), Op::DecorateId | Op::MemberDecorateIdEXT) && !names_counter(module, id) {
                let is_shared = module.op(target) == Op::DecorationGroup;
                if is_shared { liveness.mark(id) } else { liveness.mark_with(id, target) }
            }
        } else if !matches!(module.op(id), Op::DecorationGroup | Op::GroupDecorate | Op::GroupMemberDecorate) {
            liveness.mark(id);
        }
    }
    for id in module.section(Section::Globals) {
        let op = module.op(id);
        if !op.info().has_result && op != Op::TypeForwardPointer {
            // It continues the declaration before it.
            let first = std::iter::successors(Some(id), |&id| module.previous(id));
            liveness.mark_with(id, first.into_iter().find(|&id| module.op(id).info().has_result).unwrap_or(id));
        } else if !(op.is_type() || op.is_constant() || op.is_variable() || op == Op::Undef || op.is_ext_inst()) {
            liveness.mark(id);
        }
    }
    module.section(Section::Trailing).filter(|&id| !module.op(id).is_ext_inst()).for_each(|id| liveness.mark(id));
}

/// Whether a decoration shows its target to the host or to other modules.
fn is_visible(kind: Decoration, parameters: &[u32], options: &Options) -> bool {
    match kind {
        Decoration::BuiltIn => parameters == [BuiltIn::WorkgroupSize.0],
        Decoration::Binding | Decoration::DescriptorSet => options.preserve_bindings,
        Decoration::SpecId => options.preserve_spec_constants,
        Decoration::LinkageAttributes => parameters.last() != Some(&spirvana_grammar::LinkageType::Import.0),
        _ => false,
    }
}

/// Such a decoration keeps no counter alive, and goes with it.
fn names_counter(module: &Module, id: Id) -> bool {
    module.op(id) == Op::DecorateId && module.decorated(id).is_some_and(|it| it.kind == Decoration::CounterBuffer)
}

/// Marks what would be dead by data flow alone, yet changes how the live code runs.
pub fn mark_dependents(module: &Module, liveness: &mut Liveness) {
    let mut scanned = (Function::default(), 0);
    let mut dead_loops = std::mem::take(&mut liveness.loops);
    dead_loops.retain(|&header| module.merge_inst(header).is_some_and(|id| !liveness.is_live(id)));
    let position = |header: Block| module.cfg(header.function()).structure(module)[header].position;
    dead_loops.sort_by_cached_key(|&header| (header.function(), position(header)));
    for header in dead_loops {
        let cfg = module.cfg(header.function());
        let structure = cfg.structure(module);
        let Some(merge) = module.merge_block(header) else { continue };
        if (header.function(), structure[header].position) >= scanned {
            scanned = (header.function(), structure[merge].position);
            for &block in structure.construct(header, merge) {
                if module.insts(block).any(|id| polls(module, id)) {
                    let is_header = module.continue_target(block).is_some();
                    liveness.mark_exit(module, structure[block].in_loop.filter(|_| !is_header).unwrap_or(block));
                }
            }
        }
    }
    liveness.propagate(module);

    for variable in module.entry_points().flat_map(|(id, _)| module.interface(id).iter()) {
        if !liveness.is_live(variable) && asks_for_sample_shading(module, variable) {
            let in_live_function = |&user: &Id| {
                module.function_of(user).is_some_and(|function| liveness.is_live(module.definition(function)))
            };
            module.users(variable).find(in_live_function).into_iter().for_each(|user| liveness.mark(user));
        }
    }
    liveness.propagate(module);
}

/// Whether `id` reads memory in which it can see what another invocation writes.
fn polls(module: &Module, id: Id) -> bool {
    let Some(Load { pointer, access }) = Load::of(module, id) else {
        return module.op(id) == Op::ImageRead && module.has_capability(Capability::VulkanMemoryModel);
    };
    access.contains(MemoryAccess::NonPrivatePointer)
        || module.storage_class(pointer) == Some(StorageClass::Workgroup)
        || module.memory_has(pointer, Decoration::Coherent)
}

/// Any use of such an input has the shader run once for each sample.
fn asks_for_sample_shading(module: &Module, variable: Id) -> bool {
    module.decorations(variable).any(|found| match (found.kind, found.parameters) {
        (Decoration::BuiltIn, &[built_in]) => matches!(BuiltIn(built_in), BuiltIn::SampleId | BuiltIn::SamplePosition),
        (kind, _) => kind == Decoration::Sample,
    })
}

/// Removes the dead globals. The dead code must be gone.
pub fn sweep(module: &mut Module, mut liveness: Liveness) {
    let notes = module.section(Section::Globals).chain(module.section(Section::Trailing));
    let notes: Vec<Id> = notes.filter(|&id| module.op(id).is_ext_inst() && stands_alone(module, id)).collect();
    notes.iter().filter(|&&id| !module.is_debug(id)).for_each(|&id| liveness.mark(id));
    liveness.propagate(module);
    if module.has_debug_info() {
        // Debug information gets a stand-in for each variable that goes, and keeps that alive.
        remove_dead(module, &liveness, Section::Globals, |module, id| module.op(id).is_variable());
        notes.into_iter().for_each(|id| liveness.mark(id));
    }
    mark_rewritten_and_debug(module, &mut liveness);
    liveness.propagate(module);

    remove_dead(module, &liveness, Section::Globals, |module, id| module.op(id) != Op::TypeForwardPointer);
    remove_dead(module, &liveness, Section::Trailing, |_, _| true);
    remove_dead(module, &liveness, Section::Locations, Module::is_debug);
    remove_dead(module, &liveness, Section::Annotations, |module, id| match module.op(id) {
        Op::DecorationGroup => !module.is_used(id),
        _ => names_counter(module, id) && module.strong_ids(id).any(|counter| module.is_removed(counter)),
    });
}

/// Whether a global extended instruction says something even if nothing refers to it.
fn stands_alone(module: &Module, id: Id) -> bool {
    use ShaderDebug as Kind;
    module.debug_kind(id).is_none_or(|kind| {
        matches!(
            kind,
            Kind::DebugCompilationUnit
                | Kind::DebugEntryPoint
                | Kind::DebugSource
                | Kind::DebugSourceContinued
                | Kind::DebugGlobalVariable
                | Kind::DebugBuildIdentifier
                | Kind::DebugStoragePath
                | Kind::DebugMacroDef
                | Kind::DebugMacroUndef
                | Kind::DebugImportedEntity
        )
    })
}

/// Marks the globals that only debug information, or a return that replaced an `OpUnreachable`, refers to.
fn mark_rewritten_and_debug(module: &Module, liveness: &mut Liveness) {
    for id in module.section(Section::Globals).filter(|&id| module.op(id) == Op::Undef) {
        if module.users(id).any(|user| !module.is_global(user)) {
            liveness.mark(id);
        }
    }
    if !module.has_debug_info() {
        return;
    }
    for function in module.functions() {
        let labelled = |block| [module.label(block)].into_iter().chain(module.insts_with_debug(block));
        let head = [module.definition(function)].into_iter().chain(module.head_with_debug(function));
        for id in head.chain(module.blocks(function).flat_map(labelled)) {
            let location = module.location(id);
            liveness.mark(location.line);
            liveness.mark(location.scope);
            if module.is_debug(id) {
                module.strong_ids(id).chain([module.ty(id)]).for_each(|operand| liveness.mark(operand));
            }
        }
    }
}

fn remove_dead(module: &mut Module, liveness: &Liveness, section: Section, may_go: impl Fn(&Module, Id) -> bool) {
    let dead = module.section(section).filter(|&id| !liveness.is_live(id) && may_go(module, id));
    dead.collect::<Vec<_>>().into_iter().for_each(|id| module.remove(id));
}
