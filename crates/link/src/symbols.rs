//! Matches imports with exports.

use rustc_hash::FxHashMap;
use spirvana_core::{Diagnostic, strings};
use spirvana_grammar::LinkageType;
use spirvana_ir::prelude::*;

use crate::{Options, Owners, Result};

/// A function or variable with `LinkageAttributes`.
pub struct Symbol {
    pub id: Id,
    pub name: String,
    pub linkage: LinkageType,
}

pub fn all(module: &Module) -> Vec<Symbol> {
    let functions = module
        .functions()
        .into_iter()
        .map(|function| module.definition(function));
    let candidates = module.section(Section::Globals).chain(functions);
    let symbols = candidates.filter_map(|id| {
        let attributes = module.decoration(id, Decoration::LinkageAttributes)?;
        let (&linkage, name) = attributes.parameters.split_last()?;
        Some(Symbol {
            id,
            name: strings::decode(name).into(),
            linkage: linkage.into(),
        })
    });
    symbols.collect()
}

pub fn resolve(module: &mut Module, owners: &Owners, options: &Options) -> Result {
    let is_import = |symbol: &Symbol| symbol.linkage == LinkageType::Import;
    let (imports, mut exports): (Vec<_>, Vec<_>) = all(module).into_iter().partition(is_import);
    // A weak definition gives way to any other, so those are looked at last.
    exports.sort_by_key(|export| export.linkage == LinkageType::WeakAMD);
    let definitions = choose_definitions(module, owners, &exports, options)?;

    for import in &imports {
        // The environment supplies built-ins.
        if module.has_decoration(import.id, Decoration::BuiltIn) {
            continue;
        }
        match definitions.get(import.name.as_str()) {
            Some(export) => bind(module, owners, import, export.id, options)?,
            None if options.allow_partial_linkage => {}
            None => return Err(unresolved(module, owners, import)),
        }
    }

    if options.create_library {
        return Ok(());
    }
    for export in &exports {
        unlink(module, export.id);
    }
    if !options.allow_partial_linkage && all(module).is_empty() {
        remove_linkage_capabilities(module);
    }
    Ok(())
}

/// The definition that counts for each name. The uses of those that give way to it are redirected.
fn choose_definitions<'s>(
    module: &mut Module,
    owners: &Owners,
    exports: &'s [Symbol],
    options: &Options,
) -> Result<FxHashMap<&'s str, &'s Symbol>> {
    let has_variants = options.variants.is_some();
    let mut definitions = FxHashMap::<&str, &Symbol>::default();
    for export in exports {
        let first = *definitions.entry(&export.name).or_insert(export);
        if first.id == export.id {
            continue;
        }
        let has_same_type = signature(module, first.id) == signature(module, export.id);
        let may_repeat = match export.linkage {
            LinkageType::WeakAMD if has_same_type => true,
            linkage if linkage != first.linkage => false,
            // The one-definition rule makes them the same.
            LinkageType::LinkOnceODR => true,
            _ => has_variants,
        };
        if !may_repeat {
            return Err(ambiguous(module, owners, first, export));
        }
        // Variants all stay, and calls choose among them later.
        if has_same_type && !has_variants {
            redirect(module, export.id, first.id);
            unlink(module, export.id);
        }
    }
    Ok(definitions)
}

fn remove_linkage_capabilities(module: &mut Module) {
    let mut cursor = Cursor::section(module, Section::Capabilities);
    while let Some(id) = cursor.next(module) {
        let words = module.words(id);
        if words == [Capability::Linkage.0] || words == [Capability::WeakLinkageAMD.0] {
            module.remove(id);
        }
    }
}

fn unresolved(module: &Module, owners: &Owners, import: &Symbol) -> Diagnostic {
    let importer = owners.name(module, import.id);
    let message = format!(
        "{importer} imports {:?}, which no input exports",
        import.name
    );
    let help = "`--allow-partial-linkage` leaves it imported";
    Diagnostic::error("unresolved", message).with_help(help.to_owned())
}

fn ambiguous(module: &Module, owners: &Owners, first: &Symbol, second: &Symbol) -> Diagnostic {
    let [a, b] = [first, second]
        .map(|symbol| format!("{} ({})", owners.name(module, symbol.id), symbol.linkage));
    Diagnostic::error(
        "ambiguous",
        format!("{:?} is defined by both {a} and {b}", first.name),
    )
}

/// The type of a function or variable.
pub fn signature(module: &Module, id: Id) -> Id {
    FunctionDefinition::of(module, id).map_or(module.ty(id), |function| function.signature)
}

fn bind(
    module: &mut Module,
    owners: &Owners,
    import: &Symbol,
    export: Id,
    options: &Options,
) -> Result {
    let importer = owners.name(module, import.id);
    let exporter = owners.name(module, export);
    let name = &import.name;
    let mismatch = |what: &str| {
        let message = format!(
            "{importer} imports {name:?} with other {what} than {exporter} exports it with"
        );
        Diagnostic::error("mismatch", message)
    };

    let wanted = signature(module, import.id);
    let offered = signature(module, export);
    if wanted != offered || module.op(import.id) != module.op(export) {
        if !differs_only_in_pointees(module, wanted, offered) {
            return Err(mismatch("types"));
        }
        if !options.allow_pointer_mismatch {
            let help = "`--allow-pointer-mismatch` casts them";
            return Err(mismatch("pointer types").with_help(help.to_owned()));
        }
        cast_arguments(module, import.id, offered);
    }
    if qualifiers(module, import.id) != qualifiers(module, export) {
        return Err(mismatch("decorations"));
    }
    redirect(module, import.id, export);
    match module.function_of(import.id) {
        Some(function) => module.remove_function(function),
        None => module.remove(import.id),
    }
    Ok(())
}

/// The decorations that both sides must agree on. For alignment and the attributes of parameters,
/// those of the definition hold.
fn qualifiers(module: &Module, id: Id) -> Vec<(Decoration, &[u32])> {
    let mut qualifiers = Vec::new();
    for (_, kind, parameters) in module.decoration_set(id) {
        let may_differ = matches!(
            kind,
            Decoration::LinkageAttributes | Decoration::FuncParamAttr | Decoration::Alignment
        );
        if !may_differ {
            qualifiers.push((kind, parameters));
        }
    }
    qualifiers
}

/// Whether two function types are the same but for what their pointer parameters point to.
fn differs_only_in_pointees(module: &Module, wanted: Id, offered: Id) -> bool {
    let Some((wanted_result, wanted)) = function_type(module, wanted) else {
        return false;
    };
    let Some((offered_result, offered)) = function_type(module, offered) else {
        return false;
    };
    let can_be_cast =
        |(from, to): (&Id, &Id)| match (module.type_info(*from), module.type_info(*to)) {
            (Type::Pointer { class: from, .. }, Type::Pointer { class: to, .. }) => from == to,
            _ => from == to,
        };
    wanted_result == offered_result
        && wanted.len() == offered.len()
        && wanted.iter().zip(&offered).all(can_be_cast)
}

/// The result and the parameters of `ty`, if it is a function type.
fn function_type(module: &Module, ty: Id) -> Option<(Id, Vec<Id>)> {
    match module.type_info(ty) {
        Type::Function { result, parameters } => Some((result, parameters.iter().collect())),
        _ => None,
    }
}

/// Casts the arguments of each call to `callee` to the parameter types of `signature`.
fn cast_arguments(module: &mut Module, callee: Id, signature: Id) {
    let (_, types) = function_type(module, signature).expect("only functions differ in pointees");
    for user in module.users(callee).collect::<Vec<_>>() {
        let Some(call) = Call::of(module, user) else {
            continue;
        };
        let arguments = call.arguments.to_vec();
        for (position, (&argument, &ty)) in arguments.iter().zip(&types).enumerate() {
            if module.ty(argument) != ty {
                let cast = module.before(user).op(Op::Bitcast, ty, &[argument]);
                module.set_arg(user, Call::ARGUMENTS + position, cast);
            }
        }
    }
}

/// Has code and interfaces refer to `new`. Names and decorations stay with `old`.
pub fn redirect(module: &mut Module, old: Id, new: Id) {
    for entry_point in module.entry_points_listing(old).collect::<Vec<_>>() {
        let mut listed = module.interface(entry_point).to_vec();
        // An entry point may list a variable only once.
        if listed.contains(&new) {
            listed.retain(|id| *id != old);
        }
        for id in listed.iter_mut().filter(|id| **id == old) {
            *id = new;
        }
        module.set_interface(entry_point, &listed);
    }
    for Use { user, position } in module.uses(old).collect::<Vec<_>>() {
        module.set_arg(user, position, new);
    }
}

fn unlink(module: &mut Module, id: Id) {
    module.remove_decorations(id, |found| found.kind == Decoration::LinkageAttributes);
}
