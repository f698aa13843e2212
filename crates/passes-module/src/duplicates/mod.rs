//! Merges equal capabilities, extensions, imports, types and decorations, keeping the first of each.
//!
//! ```text
//! %a = OpTypeStruct %int           %a = OpTypeStruct %int
//! %b = OpTypeStruct %int     =>    %p = OpTypePointer Private %a
//! %p = OpTypePointer Private %b
//! ```
//!
//! Types are equal if their operands and decorations are, also round a cycle of pointers. The names
//! of structs count only for [`keeping_names`], since a host may find a block or its members by them.

mod partition;

use rustc_hash::FxHashMap;
use spirvana_ir::prelude::*;

use self::partition::Edge;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    merge(module, Names::Ignored);
    Ok(())
}

pub fn keeping_names(module: &mut Module, _: &mut Context) -> PassResult {
    merge(module, Names::Kept);
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Names {
    Ignored,
    Kept,
}

fn merge(module: &mut Module, names: Names) {
    for section in [
        Section::Capabilities,
        Section::Extensions,
        Section::Imports,
        Section::MemoryModel,
    ] {
        merge_identical(module, section, |_| true);
    }
    merge_types(module, names);
    // Merging types leaves their announcements and decorations twice.
    merge_identical(module, Section::Globals, |op| op == Op::TypeForwardPointer);
    merge_identical(module, Section::Annotations, |op| op != Op::DecorationGroup);
}

/// Merges the instructions of `section` that have the same opcode and operands.
fn merge_identical(module: &mut Module, section: Section, is_candidate: fn(Op) -> bool) {
    let mut firsts = FxHashMap::default();
    let mut duplicates = Vec::new();
    for id in module
        .section(section)
        .filter(|&id| is_candidate(module.op(id)))
    {
        let first = *firsts
            .entry((module.op(id), module.words(id)))
            .or_insert(id);
        if first != id {
            duplicates.push((id, first));
        }
    }
    for (duplicate, first) in duplicates {
        module.replace(duplicate, first);
    }
}

fn merge_types(module: &mut Module, names: Names) {
    // The members of a continued struct go on in other instructions, so it is equal to no other.
    let is_comparable = |&id: &Id| module.op(id).is_type() && !module.is_continued(id);
    let types: Vec<Id> = module
        .section(Section::Globals)
        .filter(is_comparable)
        .collect();

    let mut first_of_class = vec![None; types.len()];
    let mut replacements = IdMap::<Id>::new(module);
    let mut duplicates = Vec::new();
    for (&ty, class) in types.iter().zip(classes_of(module, &types, names)) {
        let first = *first_of_class[class].get_or_insert(ty);
        if first != ty {
            replacements[ty] = first;
            duplicates.push(ty);
        }
    }
    if duplicates.is_empty() {
        return;
    }
    module.replace_types(&replacements);
    for duplicate in duplicates {
        module.remove(duplicate);
    }
}

/// What must be equal in an operand of two equal types.
#[derive(PartialEq, Eq, Hash)]
enum Operand<'m> {
    /// Another type. Whether two of those are equal is found later, for all types at once.
    Type,
    /// An array's length counts by its value.
    Number(u64),
    /// A `SpecId`, and the default that holds without it.
    Specialized(u32, &'m [u32]),
    Other(Arg),
}

/// A number for each of `types`, which equal types share.
fn classes_of(module: &Module, types: &[Id], names: Names) -> Vec<usize> {
    let node_of: FxHashMap<Id, usize> = types.iter().copied().zip(0..).collect();
    let mut edges_to = vec![Vec::new(); types.len()];
    let mut classes_by_outline = FxHashMap::default();
    let mut first_classes = Vec::with_capacity(types.len());
    let announced = announced_pointers(module);

    for (user, &ty) in types.iter().enumerate() {
        let mut operands = Vec::new();
        for (position, arg) in module.args(ty).enumerate() {
            operands.push(match arg {
                Arg::Id(id) if let Some(&node) = node_of.get(&id) => {
                    edges_to[node].push(Edge { position, user });
                    Operand::Type
                }
                Arg::Id(id) if let Some(bits) = module.constant_bits(id) => Operand::Number(bits),
                Arg::Id(id) if let Some(key) = module.decoration_value(id, Decoration::SpecId) => {
                    Operand::Specialized(key, module.words(id))
                }
                _ => Operand::Other(arg),
            });
        }
        let has_telling_names = names == Names::Kept && module.op(ty) == Op::TypeStruct;
        let names = has_telling_names.then(|| names_of(module, ty));
        let outline = (
            module.op(ty),
            operands,
            module.decoration_set(ty),
            announced.contains(ty),
            names,
        );

        let next_class = classes_by_outline.len();
        first_classes.push(*classes_by_outline.entry(outline).or_insert(next_class));
    }
    partition::refine(first_classes, &edges_to)
}

/// The pointer types that an `OpTypeForwardPointer` names.
fn announced_pointers(module: &Module) -> IdSet {
    let mut announced = IdSet::new(module);
    let is_announcement = |&id: &Id| module.op(id) == Op::TypeForwardPointer;
    for announcement in module.section(Section::Globals).filter(is_announcement) {
        for pointer in module.ids(announcement) {
            announced.insert(pointer);
        }
    }
    announced
}

/// The names of a struct and of its members, each with its member's number.
fn names_of(module: &Module, ty: Id) -> Vec<(Option<u32>, &[u32])> {
    let mut names = Vec::new();
    for Use { user, .. } in module.weak_uses(ty) {
        if let Some(name) = Name::of(module, user) {
            names.push((None, name.text));
        } else if let Some(name) = MemberName::of(module, user) {
            names.push((Some(name.member), name.text));
        }
    }
    names.sort_unstable();
    names
}
