//! What the outside needs of a module, whatever its code does.

use spirvana_grammar::{BuiltIn, LinkageType, ShaderDebug};
use spirvana_ir::prelude::*;
use spirvana_ir::{Decorated, Options};

use super::Liveness;

/// The globals that are not settled by what the code uses.
#[derive(Default)]
pub struct Undecided {
    /// Extended instructions that stay unless a function that they name goes.
    pub notes: Vec<Id>,
    /// Decoration groups, and decorations that name a counter.
    pub annotations: Vec<Id>,
}

pub fn mark(module: &Module, options: &Options, liveness: &mut Liveness) -> Undecided {
    let mut undecided = Undecided::default();
    mark_entries(module, options, liveness);
    mark_annotations(module, options, liveness, &mut undecided);
    mark_declarations(module, liveness, &mut undecided);
    undecided
}

/// Marks the entry points with their modes and what they must list, and the exported functions.
fn mark_entries(module: &Module, options: &Options, liveness: &mut Liveness) {
    for entry_point in module.section(Section::EntryPoints) {
        liveness.mark(entry_point);
        for listed in module.ids(entry_point) {
            // The next stage may declare an output that this one never writes.
            let is_kept_output = !options.remove_outputs
                && module.storage_class(listed) == Some(StorageClass::Output);
            if is_kept_output || module.must_stay_listed(listed, options) {
                liveness.mark(listed);
            }
        }
    }
    for mode in module.section(Section::ExecutionModes) {
        liveness.mark(mode);
    }
    for function in module.functions() {
        let definition = module.definition(function);
        if module.is_exported(definition) {
            liveness.mark(definition);
        }
    }
}

fn mark_annotations(
    module: &Module,
    options: &Options,
    liveness: &mut Liveness,
    undecided: &mut Undecided,
) {
    for id in module.section(Section::Annotations) {
        match (module.decorated(id), module.op(id)) {
            // A buffer does not keep its counter alive.
            (Some(found), _) if found.kind == Decoration::CounterBuffer => {
                undecided.annotations.push(id);
            }
            (Some(found), _) => mark_by_decoration(module, options, liveness, found),
            (None, Op::DecorationGroup) => undecided.annotations.push(id),
            (None, Op::GroupDecorate | Op::GroupMemberDecorate) => {}
            (None, _) => liveness.mark(id),
        }
    }
}

fn mark_by_decoration(
    module: &Module,
    options: &Options,
    liveness: &mut Liveness,
    found: Decorated,
) {
    let target = || module.arg(found.inst, spirvana_grammar::views::Decorate::TARGET);
    if found.member.is_none() && shows_target(found, options) {
        liveness.mark(target());
        for user in module.users(target()) {
            if module.op(user) == Op::GroupDecorate {
                liveness.mark_all(module.ids(user));
            }
        }
    }

    // The operands of a decoration are needed as long as its target is.
    let has_ids = matches!(
        module.op(found.inst),
        Op::DecorateId | Op::MemberDecorateIdEXT
    );
    if has_ids && module.op(target()) == Op::DecorationGroup {
        liveness.mark(found.inst);
    } else if has_ids {
        liveness.mark_with(found.inst, target());
    }
}

/// Whether a decoration shows its target to the host or to other modules.
fn shows_target(found: Decorated, options: &Options) -> bool {
    match found.kind {
        Decoration::BuiltIn => found.parameters == [BuiltIn::WorkgroupSize.0],
        Decoration::Binding | Decoration::DescriptorSet => options.preserve_bindings,
        Decoration::SpecId => options.preserve_spec_constants,
        Decoration::LinkageAttributes => found.parameters.last() != Some(&LinkageType::Import.0),
        _ => false,
    }
}

/// Marks the globals that act without being named, and those that the optimiser does not know.
fn mark_declarations(module: &Module, liveness: &mut Liveness, undecided: &mut Undecided) {
    let mut last_declaration = None;
    for id in module.section(Section::Globals) {
        match module.op(id) {
            // The commonest declarations, which the rest would take longer to tell apart.
            Op::TypePointer | Op::TypeVector | Op::Constant => last_declaration = Some(id),
            Op::Variable if module.is_used_implicitly(id) => liveness.mark(id),
            op if op.is_ext_inst() => {
                if stands_alone(module, id) {
                    undecided.notes.push(id);
                }
            }
            Op::TypeForwardPointer => {}
            // It continues a declaration that was too long for one instruction.
            op if !op.info().has_result => match last_declaration {
                Some(continued) => liveness.mark_with(id, continued),
                None => liveness.mark(id),
            },
            op if op.is_type() || op.is_constant() || op.is_variable() || op == Op::Undef => {
                last_declaration = Some(id);
            }
            _ => liveness.mark(id),
        }
    }
    for id in module.section(Section::Trailing) {
        if module.op(id).is_ext_inst() {
            undecided.notes.push(id);
        } else {
            liveness.mark(id);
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
