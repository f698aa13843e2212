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
    let symbols = module
        .section(Section::Globals)
        .chain(functions)
        .filter_map(|id| {
            let (&linkage, name) = module
                .decoration(id, Decoration::LinkageAttributes)?
                .parameters
                .split_last()?;
            Some(Symbol {
                id,
                name: strings::decode(name).into(),
                linkage: linkage.into(),
            })
        });
    symbols.collect()
}

pub fn resolve(module: &mut Module, owners: &Owners, options: &Options) -> Result {
    let (imports, mut exports): (Vec<_>, Vec<_>) = all(module)
        .into_iter()
        .partition(|symbol| symbol.linkage == LinkageType::Import);
    exports.sort_by_key(|export| export.linkage == LinkageType::WeakAMD);
    let by_name = choose_definitions(module, owners, &exports, options)?;

    for import in &imports {
        // The environment supplies built-ins.
        if module.has_decoration(import.id, Decoration::BuiltIn) {
            continue;
        }
        match by_name.get(&*import.name).map_or(&[][..], Vec::as_slice) {
            [] if options.allow_partial_linkage => {}
            [] => {
                let message = format!(
                    "{} imports {:?}, which no input exports",
                    owners.name(module, import.id),
                    import.name
                );
                return Err(Diagnostic::error("unresolved", message)
                    .with_help("`--allow-partial-linkage` leaves it imported".to_owned()));
            }
            [first, second, ..] if options.variants.is_none() => {
                return Err(ambiguous(module, owners, first, second));
            }
            [export, ..] => bind(module, owners, import, export.id, options)?,
        }
    }

    if !options.create_library {
        exports.iter().for_each(|export| unlink(module, export.id));
        if !options.allow_partial_linkage && all(module).is_empty() {
            let is_linkage = |&id: &Id| {
                [Capability::Linkage, Capability::WeakLinkageAMD]
                    .iter()
                    .any(|known| module.words(id) == [known.0])
            };
            let capabilities: Vec<Id> = module
                .section(Section::Capabilities)
                .filter(is_linkage)
                .collect();
            capabilities.into_iter().for_each(|id| module.remove(id));
        }
    }
    Ok(())
}

/// The definitions of each name that do not give way to an earlier one. The uses of those that do are redirected.
fn choose_definitions<'s>(
    module: &mut Module,
    owners: &Owners,
    exports: &'s [Symbol],
    options: &Options,
) -> Result<FxHashMap<&'s str, Vec<&'s Symbol>>> {
    let mut by_name = FxHashMap::<&str, Vec<&Symbol>>::default();
    for export in exports {
        let namesakes = by_name.entry(&export.name).or_default();
        let Some(first) = namesakes.first() else {
            namesakes.push(export);
            continue;
        };
        let has_same_type = signature(module, first.id) == signature(module, export.id);
        match export.linkage {
            LinkageType::WeakAMD if has_same_type => {}
            linkage if linkage != first.linkage => {
                return Err(ambiguous(module, owners, first, export));
            }
            // The one-definition rule makes them the same.
            LinkageType::LinkOnceODR => {}
            _ => {
                namesakes.push(export);
                continue;
            }
        }
        if has_same_type && options.variants.is_none() {
            redirect(module, export.id, first.id);
            unlink(module, export.id);
        }
    }
    Ok(by_name)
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
    let (wanted, offered) = (signature(module, import.id), signature(module, export));
    let [importer, exporter] = [import.id, export].map(|id| owners.name(module, id));
    let mismatch = |what: &str| {
        Diagnostic::error(
            "mismatch",
            format!(
                "{importer} imports {:?} with other {what} than {exporter} exports it with",
                import.name
            ),
        )
    };
    if wanted != offered || module.op(import.id) != module.op(export) {
        match (
            differs_in_pointees(module, wanted, offered),
            options.allow_pointer_mismatch,
        ) {
            (true, true) => cast_arguments(module, import.id, offered),
            (true, false) => {
                return Err(mismatch("pointer types")
                    .with_help("`--allow-pointer-mismatch` casts them".to_owned()));
            }
            (false, _) => return Err(mismatch("types")),
        }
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

/// The decorations that both sides must agree on. The definition's word goes for alignment and parameter attributes.
fn qualifiers(module: &Module, id: Id) -> Vec<(Decoration, &[u32])> {
    let is_free = |kind| {
        matches!(
            kind,
            Decoration::LinkageAttributes | Decoration::FuncParamAttr | Decoration::Alignment
        )
    };
    module
        .decoration_set(id)
        .into_iter()
        .map(|(_, kind, parameters)| (kind, parameters))
        .filter(|found| !is_free(found.0))
        .collect()
}

fn differs_in_pointees(module: &Module, a: Id, b: Id) -> bool {
    let class = |ty| {
        if let Type::Pointer { class, .. } = module.type_info(ty) {
            Some(class)
        } else {
            None
        }
    };
    let fits = |(a, b)| a == b || class(a).is_some() && class(a) == class(b);
    match (module.type_info(a), module.type_info(b)) {
        (
            Type::Function {
                result: x,
                parameters: a,
            },
            Type::Function {
                result: y,
                parameters: b,
            },
        ) => x == y && a.len() == b.len() && a.iter().zip(b.iter()).all(fits),
        _ => false,
    }
}

fn cast_arguments(module: &mut Module, callee: Id, signature: Id) {
    let Type::Function { parameters, .. } = module.type_info(signature) else {
        return;
    };
    let types = parameters.to_vec();
    for call in module.users(callee).collect::<Vec<_>>() {
        let arguments = Call::of(module, call)
            .map(|call| call.arguments.to_vec())
            .unwrap_or_default();
        for (position, (&argument, &ty)) in arguments.iter().zip(&types).enumerate() {
            if module.ty(argument) != ty {
                let cast = module.before(call).op(Op::Bitcast, ty, &[argument]);
                module.set_arg(call, Call::ARGUMENTS + position, cast);
            }
        }
    }
}

/// Has code and interfaces refer to `new`.
pub fn redirect(module: &mut Module, old: Id, new: Id) {
    for entry_point in module.entry_points_listing(old).collect::<Vec<_>>() {
        let is_listed = module.interface(entry_point).iter().any(|id| id == new);
        let mut listed = module.interface(entry_point).to_vec();
        listed.retain(|id| !is_listed || *id != old);
        listed
            .iter_mut()
            .filter(|id| **id == old)
            .for_each(|id| *id = new);
        module.set_interface(entry_point, &listed);
    }
    for Use { user, position } in module.uses(old).collect::<Vec<_>>() {
        module.set_arg(user, position, new);
    }
}

fn unlink(module: &mut Module, id: Id) {
    module.remove_decorations(id, |found| found.kind == Decoration::LinkageAttributes);
}
