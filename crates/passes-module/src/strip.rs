//! Removes what does not change the meaning of a module.

use spirvana_grammar::Extension;
use spirvana_ir::Location;
use spirvana_ir::prelude::*;

/// Removes names, sources, lines and the instructions of the debug sets. A string stays while anything else uses it,
/// such as the format of a `DebugPrintf`.
pub fn debug(module: &mut Module, _: &mut Context) -> PassResult {
    if module.has_debug_info() {
        remove_extended(module, ExtSet::is_debug_info);
    }
    for section in [Section::Locations, Section::Names, Section::Processes] {
        remove_where(module, section, |_, _| true);
    }
    remove_where(module, Section::Sources, |module, id| {
        module.op(id) != Op::String
    });
    remove_where(module, Section::Sources, |module, id| !module.is_used(id));
    Ok(())
}

/// Removes the non-semantic sets and the decorations that only HLSL reflection reads, with their extensions.
pub fn non_semantic(module: &mut Module, _: &mut Context) -> PassResult {
    let is_non_semantic =
        |module: &Module, id| module.imported_set(id).is_some_and(ExtSet::is_non_semantic);
    if module
        .section(Section::Imports)
        .any(|id| is_non_semantic(module, id))
    {
        remove_extended(module, ExtSet::is_non_semantic);
        remove_where(module, Section::Imports, is_non_semantic);
    }
    remove_where(module, Section::Annotations, |module, id| {
        let kind = module.decorated(id).map(|found| found.kind);
        matches!(
            kind,
            Some(Decoration::UserSemantic | Decoration::CounterBuffer | Decoration::UserTypeGOOGLE)
        )
    });

    let is_string = |id| matches!(module.op(id), Op::DecorateString | Op::MemberDecorateString);
    let has_strings = module.section(Section::Annotations).any(is_string);
    remove_where(
        module,
        Section::Extensions,
        |module, id| match Extension::from_name(&*module.string(id, 0)) {
            Some(Extension::KHR_non_semantic_info | Extension::GOOGLE_user_type) => true,
            Some(Extension::GOOGLE_hlsl_functionality1) => {
                !has_strings
                    || module.version() >= Version::V1_4
                    || module
                        .extension(Extension::GOOGLE_decorate_string)
                        .is_some()
            }
            Some(Extension::GOOGLE_decorate_string) => !has_strings,
            _ => false,
        },
    );
    Ok(())
}

fn remove_extended(module: &mut Module, is_unwanted: fn(ExtSet) -> bool) {
    let imports = module
        .section(Section::Imports)
        .filter(|&id| module.imported_set(id).is_some_and(is_unwanted));
    // The instructions of those sets, and in turn the non-semantic ones that refer to them.
    let (mut pending, mut doomed, mut is_doomed) =
        (Vec::from_iter(imports), Vec::new(), IdSet::new(module));
    while let Some(id) = pending.pop() {
        for user in module
            .users(id)
            .filter(|&user| module.op(user).is_ext_inst() && is_doomed.insert(user))
        {
            doomed.push(user);
            pending.push(user);
        }
    }
    // What is in functions goes first, so that nothing is patched for the loss of what it describes.
    doomed.sort_by_key(|&id| module.is_global(id));
    doomed.into_iter().for_each(|id| module.remove(id));
    // Later passes must not build on the scopes and lines that went.
    for id in module.everything().collect::<Vec<_>>() {
        let Location { line, scope } = module.location(id);
        let [line, scope] = [line, scope].map(|part| {
            if module.is_removed(part) {
                Id::NONE
            } else {
                part
            }
        });
        module.set_location(id, Location { line, scope });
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
