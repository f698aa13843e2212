//! What the outside needs of a module, and the removal of the globals that nothing needs.

use spirvana_grammar::{BuiltIn, MemoryAccess, ShaderDebug};
use spirvana_ir::prelude::*;
use spirvana_ir::{Decorated, Options};

use super::Liveness;

/// The globals that are not settled by what the code uses.
#[derive(Default)]
pub struct Undecided {
    /// Extended instructions that stay unless a function that they name goes.
    notes: Vec<Id>,
    /// Decoration groups, and decorations that name a counter.
    annotations: Vec<Id>,
}

pub fn mark_roots(module: &Module, options: &Options, liveness: &mut Liveness) -> Undecided {
    let mut undecided = Undecided::default();
    for id in module.section(Section::EntryPoints) {
        liveness.mark(id);
        let is_kept = |&variable: &Id| {
            options.preserve_interface
                || !options.remove_outputs
                    && module.storage_class(variable) == Some(StorageClass::Output)
        };
        module
            .ids(id)
            .filter(is_kept)
            .for_each(|variable| liveness.mark(variable));
    }
    module
        .section(Section::ExecutionModes)
        .for_each(|id| liveness.mark(id));
    for definition in module
        .functions()
        .into_iter()
        .map(|function| module.definition(function))
    {
        if module.is_exported(definition) {
            liveness.mark(definition);
        }
    }
    for id in module.section(Section::Annotations) {
        match module.decorated(id) {
            Some(found) if found.kind == Decoration::CounterBuffer => {
                undecided.annotations.push(id)
            }
            Some(found) => mark_by_decoration(module, options, liveness, found),
            None if module.op(id) == Op::DecorationGroup => undecided.annotations.push(id),
            None if matches!(module.op(id), Op::GroupDecorate | Op::GroupMemberDecorate) => {}
            None => liveness.mark(id),
        }
    }
    let mut declaration = Id::NONE;
    for id in module.section(Section::Globals) {
        match module.op(id) {
            Op::Variable if module.is_used_implicitly(id) => liveness.mark(id),
            op if op.is_ext_inst() => undecided
                .notes
                .extend(stands_alone(module, id).then_some(id)),
            Op::TypeForwardPointer => {}
            // It continues the declaration before it.
            op if !op.info().has_result => liveness.mark_with(id, declaration),
            op if op.is_type() || op.is_constant() || op.is_variable() || op == Op::Undef => {
                declaration = id
            }
            _ => liveness.mark(id),
        }
    }
    for id in module.section(Section::Trailing) {
        if module.op(id).is_ext_inst() {
            undecided.notes.push(id)
        } else {
            liveness.mark(id)
        }
    }
    undecided
}

fn mark_by_decoration(
    module: &Module,
    options: &Options,
    liveness: &mut Liveness,
    found: Decorated,
) {
    let target = module.arg(found.inst, 0);
    if is_visible(found.kind, found.parameters, options) && found.member.is_none() {
        let groupings = module
            .users(target)
            .filter(|&user| module.op(user) == Op::GroupDecorate);
        groupings
            .flat_map(|user| module.ids(user))
            .chain([target])
            .for_each(|id| liveness.mark(id));
    }
    if matches!(
        module.op(found.inst),
        Op::DecorateId | Op::MemberDecorateIdEXT
    ) {
        let is_shared = module.op(target) == Op::DecorationGroup;
        if is_shared {
            liveness.mark(found.inst)
        } else {
            liveness.mark_with(found.inst, target)
        }
    }
}

/// Whether a decoration shows its target to the host or to other modules.
fn is_visible(kind: Decoration, parameters: &[u32], options: &Options) -> bool {
    match kind {
        Decoration::BuiltIn => parameters == [BuiltIn::WorkgroupSize.0],
        Decoration::Binding | Decoration::DescriptorSet => options.preserve_bindings,
        Decoration::SpecId => options.preserve_spec_constants,
        Decoration::LinkageAttributes => {
            parameters.last() != Some(&spirvana_grammar::LinkageType::Import.0)
        }
        _ => false,
    }
}

/// Marks what would be dead by data flow alone, yet changes how the live code runs.
pub fn mark_dependents(module: &Module, liveness: &mut Liveness) {
    let mut scanned = (Function::default(), 0);
    let mut dead_loops = std::mem::take(&mut liveness.loops);
    dead_loops.retain(|&header| {
        module
            .merge_inst(header)
            .is_some_and(|id| !liveness.is_live(id))
    });
    let position = |header: Block| module.cfg(header.function()).structure(module)[header].position;
    dead_loops.sort_by_cached_key(|&header| (header.function(), position(header)));
    for header in dead_loops {
        let cfg = module.cfg(header.function());
        let structure = cfg.structure(module);
        let Some(merge) = module.merge_block(header) else {
            continue;
        };
        if (header.function(), structure[header].position) >= scanned {
            scanned = (header.function(), structure[merge].position);
            for &block in structure.construct(header, merge) {
                if module.insts(block).any(|id| polls(module, id)) {
                    let is_header = module.continue_target(block).is_some();
                    liveness.mark_exit(
                        module,
                        structure[block]
                            .in_loop
                            .filter(|_| !is_header)
                            .unwrap_or(block),
                    );
                }
            }
        }
    }
    liveness.propagate(module);

    for variable in module
        .entry_points()
        .flat_map(|(id, _)| module.interface(id).iter())
    {
        if !liveness.is_live(variable) && asks_for_sample_shading(module, variable) {
            let in_live_function = |&user: &Id| {
                module
                    .function_of(user)
                    .is_some_and(|function| liveness.is_live(module.definition(function)))
            };
            module
                .users(variable)
                .find(in_live_function)
                .into_iter()
                .for_each(|user| liveness.mark(user));
        }
    }
    liveness.propagate(module);
}

/// Whether `id` reads memory in which it can see what another invocation writes.
pub fn polls(module: &Module, id: Id) -> bool {
    let is_coherent = |pointer| {
        !module.is_private_memory(pointer) && module.memory_may_have(pointer, Decoration::Coherent)
    };
    if let Some(Load { pointer, access }) = Load::of(module, id) {
        access.contains(MemoryAccess::NonPrivatePointer)
            || matches!(
                module.storage_class(pointer),
                Some(StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT)
            )
            || is_coherent(pointer)
    } else {
        matches!(module.op(id), Op::ImageRead | Op::ImageSparseRead)
            && (module.has_capability(Capability::VulkanMemoryModel)
                || Load::of(module, module.arg(id, 0))
                    .is_none_or(|image| is_coherent(image.pointer)))
    }
}

/// Any use of such an input has the shader run once for each sample.
pub fn asks_for_sample_shading(module: &Module, variable: Id) -> bool {
    let built_in = module
        .decoration_value(variable, Decoration::BuiltIn)
        .map(BuiltIn);
    matches!(built_in, Some(BuiltIn::SampleId | BuiltIn::SamplePosition))
        || module.has_capability(Capability::SampleRateShading)
            && module.memory_has(variable, Decoration::Sample)
}

/// Removes the dead globals. The dead code must be gone.
pub fn sweep(
    module: &mut Module,
    mut liveness: Liveness,
    Undecided {
        mut notes,
        annotations,
    }: Undecided,
) {
    notes.retain(|&id| !module.is_removed(id));
    notes
        .iter()
        .filter(|&&id| !module.is_debug(id))
        .for_each(|&id| liveness.mark(id));
    liveness.propagate(module);
    if module.has_debug_info() {
        // Debug information gets a stand-in for each variable that goes, and keeps that alive.
        remove_dead(module, &liveness, Section::Globals, |module, id| {
            module.op(id).is_variable()
        });
        notes.into_iter().for_each(|id| liveness.mark(id));
        mark_from_debug_code(module, &mut liveness);
        liveness.propagate(module);
        remove_dead(module, &liveness, Section::Locations, Module::is_debug);
    }
    remove_dead(module, &liveness, Section::Globals, |module, id| {
        module.op(id) != Op::TypeForwardPointer
    });
    for id in annotations {
        let is_empty_group = module.op(id) == Op::DecorationGroup && !module.is_used(id);
        if is_empty_group
            || module
                .strong_ids(id)
                .any(|counter| module.is_removed(counter))
        {
            module.remove(id);
        }
    }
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

/// Marks the globals that the lines, scopes and debug instructions in functions refer to.
fn mark_from_debug_code(module: &Module, liveness: &mut Liveness) {
    for function in module.functions() {
        let labelled = |block| {
            [module.label(block)]
                .into_iter()
                .chain(module.insts_with_debug(block))
        };
        let head = [module.definition(function)]
            .into_iter()
            .chain(module.head_with_debug(function));
        for id in head.chain(module.blocks(function).flat_map(labelled)) {
            let location = module.location(id);
            liveness.mark(location.line);
            liveness.mark(location.scope);
            if module.is_debug(id) {
                module
                    .strong_ids(id)
                    .chain([module.ty(id)])
                    .for_each(|operand| liveness.mark(operand));
            }
        }
    }
}

fn remove_dead(
    module: &mut Module,
    liveness: &Liveness,
    section: Section,
    may_go: impl Fn(&Module, Id) -> bool,
) {
    let dead = module
        .section(section)
        .filter(|&id| !liveness.is_live(id) && may_go(module, id));
    dead.collect::<Vec<_>>()
        .into_iter()
        .for_each(|id| module.remove(id));
}
