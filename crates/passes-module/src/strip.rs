//! Removes what does not change the meaning of a module.
//!
//! The non-semantic sets spell every number as a constant, so those constants go with them.

use spirvana_grammar::Extension;
use spirvana_ir::Location;
use spirvana_ir::prelude::*;

/// Removes names, sources, lines and the instructions of the debug sets. A string stays while
/// anything else uses it, such as the format of a `DebugPrintf`.
pub fn debug(module: &mut Module, _: &mut Context) -> PassResult {
    if module.has_debug_info() {
        remove_extended(module, ExtSet::is_debug_info);
    }
    for section in [Section::Locations, Section::Names, Section::Processes] {
        remove_where(module, section, |_, _| true);
    }
    // An `OpSource` uses the string that names its file, so it must go before that is looked at.
    remove_where(module, Section::Sources, |module, id| {
        module.op(id) != Op::String
    });
    remove_where(module, Section::Sources, |module, id| !module.is_used(id));
    Ok(())
}

/// Removes the non-semantic sets and the decorations that only HLSL reflection reads, with their
/// extensions.
pub fn non_semantic(module: &mut Module, _: &mut Context) -> PassResult {
    remove_sets(module, ExtSet::is_non_semantic);
    remove_where(module, Section::Annotations, is_for_reflection);

    let is_string_decoration =
        |id| matches!(module.op(id), Op::DecorateString | Op::MemberDecorateString);
    let has_string_decorations = module
        .section(Section::Annotations)
        .any(is_string_decoration);
    // Either of two extensions allows decorations with strings, and so does SPIR-V 1.4.
    let allows_strings_anyway = module.version() >= Version::V1_4
        || module
            .extension(Extension::GOOGLE_decorate_string)
            .is_some();

    let mut unneeded = vec![
        Extension::KHR_non_semantic_info,
        Extension::GOOGLE_user_type,
    ];
    if !has_string_decorations {
        unneeded.push(Extension::GOOGLE_decorate_string);
    }
    if !has_string_decorations || allows_strings_anyway {
        unneeded.push(Extension::GOOGLE_hlsl_functionality1);
    }
    for extension in unneeded {
        remove_extension(module, extension);
    }
    Ok(())
}

/// Leaves the same code as [`non_semantic`], but keeps the debug information, and all extensions.
pub fn non_semantic_but_debug(module: &mut Module, _: &mut Context) -> PassResult {
    remove_sets(module, |set| set.is_non_semantic() && !set.is_debug_info());
    remove_where(module, Section::Annotations, is_for_reflection);
    Ok(())
}

/// Removes the imports of some extended sets, with their instructions.
fn remove_sets(module: &mut Module, is_unwanted: fn(ExtSet) -> bool) {
    let imports_one = |module: &Module, id| module.imported_set(id).is_some_and(is_unwanted);
    let has_any = module
        .section(Section::Imports)
        .any(|id| imports_one(module, id));
    if has_any {
        remove_extended(module, is_unwanted);
        remove_where(module, Section::Imports, imports_one);
    }
}

fn is_for_reflection(module: &Module, annotation: Id) -> bool {
    let kind = module.decorated(annotation).map(|found| found.kind);
    matches!(
        kind,
        Some(Decoration::UserSemantic | Decoration::CounterBuffer | Decoration::UserTypeGOOGLE)
    )
}

/// Removes the instructions of some extended sets, and what only they needed.
fn remove_extended(module: &mut Module, is_unwanted: fn(ExtSet) -> bool) {
    let mut doomed = instructions_of(module, is_unwanted);
    let mut operands = Vec::new();
    for &id in &doomed {
        operands.extend(
            module
                .ids(id)
                .filter(|&operand| is_plain_declaration(module, operand)),
        );
    }

    // What is in functions goes first, so that nothing is patched for the loss of what it describes.
    doomed.sort_by_key(|&id| module.is_global(id));
    for id in doomed {
        module.remove(id);
    }
    forget_removed_locations(module);
    remove_unused_declarations(module, operands);
}

/// The instructions of some extended sets, and in turn those of any set that refer to them.
fn instructions_of(module: &Module, is_chosen: fn(ExtSet) -> bool) -> Vec<Id> {
    let imports_chosen_set = |&id: &Id| module.imported_set(id).is_some_and(is_chosen);
    let mut pending: Vec<Id> = module
        .section(Section::Imports)
        .filter(imports_chosen_set)
        .collect();
    let mut found = Vec::new();
    let mut is_found = IdSet::new(module);
    while let Some(id) = pending.pop() {
        for user in module.users(id) {
            if module.op(user).is_ext_inst() && is_found.insert(user) {
                found.push(user);
                pending.push(user);
            }
        }
    }
    found
}

/// Later passes must not build on the scopes and lines that went.
fn forget_removed_locations(module: &mut Module) {
    for id in module.everything().collect::<Vec<_>>() {
        let Location { line, scope } = module.location(id);
        let unless_removed = |part| {
            if module.is_removed(part) {
                Id::NONE
            } else {
                part
            }
        };
        let location = Location {
            line: unless_removed(line),
            scope: unless_removed(scope),
        };
        module.set_location(id, location);
    }
}

/// Whether `id` is a type or a constant that means nothing unless something uses it. A host can set
/// a specialization constant, and a decoration can make a constant the workgroup's size.
fn is_plain_declaration(module: &Module, id: Id) -> bool {
    let op = module.op(id);
    let is_plain_value = op == Op::Undef || (op.is_constant() && !op.is_spec_constant());
    (is_plain_value || op.is_type())
        && module.is_global(id)
        && !module.is_continued(id)
        && module.decorations(id).next().is_none()
}

/// Removes those of `pending` that nothing uses now, and then what only they used.
fn remove_unused_declarations(module: &mut Module, mut pending: Vec<Id>) {
    // Result types are in no use list, so they are counted here.
    let mut values_of_type = IdMap::<u32>::new(module);
    for id in module.everything() {
        values_of_type[module.ty(id)] += 1;
    }

    while let Some(id) = pending.pop() {
        let is_needed = module.is_used(id) || values_of_type[id] != 0;
        if module.is_removed(id)
            || is_needed
            || module
                .weak_uses(id)
                .any(|found| module.op(found.user).is_ext_inst())
        {
            continue;
        }
        let ty = module.ty(id).some();
        if let Some(ty) = ty {
            values_of_type[ty] -= 1;
        }
        pending.extend(
            module
                .ids(id)
                .chain(ty)
                .filter(|&part| is_plain_declaration(module, part)),
        );
        module.remove(id);
    }
}

/// Removes every declaration of `extension`: a module may repeat one.
pub(crate) fn remove_extension(module: &mut Module, extension: Extension) {
    while let Some(declaration) = module.extension(extension) {
        module.remove(declaration);
    }
}

pub(crate) fn remove_where(
    module: &mut Module,
    section: Section,
    is_unwanted: impl Fn(&Module, Id) -> bool,
) {
    let mut cursor = Cursor::section(module, section);
    while let Some(id) = cursor.next(module) {
        if is_unwanted(module, id) {
            module.remove(id);
        }
    }
}
