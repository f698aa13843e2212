//! Merges equal capabilities, extensions, imports, types and decorations, keeping the first of each.
//!
//! Types are equal if their operands and decorations are. The names of structs count only for [`keeping_names`], since
//! a host may find a block or its members by them.

use rustc_hash::FxHashMap;
use spirvana_ir::prelude::*;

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
    while merge_types(module, names) {}
    merge_identical(module, Section::Globals, |op| op == Op::TypeForwardPointer);
    merge_identical(module, Section::Annotations, |op| op != Op::DecorationGroup);
}

fn merge_identical(module: &mut Module, section: Section, is_candidate: fn(Op) -> bool) {
    let mut firsts = FxHashMap::default();
    let candidates = module
        .section(section)
        .filter(|&id| is_candidate(module.op(id)));
    let pairs = candidates.map(|id| {
        (
            id,
            *firsts
                .entry((module.op(id), module.words(id)))
                .or_insert(id),
        )
    });
    for (duplicate, first) in pairs.filter(|(id, first)| id != first).collect::<Vec<_>>() {
        module.replace(duplicate, first);
    }
}

/// What makes an operand of a type equal to another: an array's length counts by its value.
#[derive(PartialEq, Eq, Hash)]
enum Operand {
    Number(u64),
    /// A `SpecId`, and the default that holds without it.
    Specialized(u32, Vec<u32>),
    Other(Arg),
}

/// Says whether it merged any. A pass may have left a type before one that it refers to, which takes another round.
fn merge_types(module: &mut Module, names: Names) -> bool {
    // Types in a cycle are equal unless something tells them apart: start with all forward pointers alike, and refine.
    let announcements = module
        .section(Section::Globals)
        .filter(|&id| module.op(id) == Op::TypeForwardPointer);
    let mut assumed: FxHashMap<Id, Id> = announcements
        .flat_map(|id| module.ids(id))
        .map(|id| (id, Id::NONE))
        .collect();
    let replacements = loop {
        let replacements = first_equal_types(module, &assumed, names);
        let refined = assumed
            .keys()
            .map(|&pointer| (pointer, replacements[pointer].some().unwrap_or(pointer)))
            .collect();
        if std::mem::replace(&mut assumed, refined) == assumed {
            break replacements;
        }
    };
    let duplicates: Vec<Id> = module
        .section(Section::Globals)
        .filter(|&ty| replacements[ty] != Id::NONE)
        .collect();
    if duplicates.is_empty() {
        return false;
    }
    module.replace_types(&replacements);
    duplicates.into_iter().for_each(|ty| module.remove(ty));
    mend_conversions(module);
    true
}

/// For each type that equals an earlier one, the first. `assumed` says which forward pointers are alike.
fn first_equal_types(module: &Module, assumed: &FxHashMap<Id, Id>, names: Names) -> IdMap<Id> {
    let (mut firsts, mut replacements) = (FxHashMap::default(), IdMap::<Id>::new(module));
    for ty in module
        .section(Section::Globals)
        .filter(|&id| module.op(id).is_type() && !module.is_continued(id))
    {
        let operands = module.args(ty).map(|arg| match arg {
            Arg::Id(id) if let Some(bits) = module.constant_bits(id) => Operand::Number(bits),
            Arg::Id(id) if let Some(number) = module.decoration_value(id, Decoration::SpecId) => {
                Operand::Specialized(number, module.words(id).to_vec())
            }
            Arg::Id(id) => Operand::Other(
                assumed
                    .get(&id)
                    .copied()
                    .or(replacements[id].some())
                    .unwrap_or(id)
                    .into(),
            ),
            literal => Operand::Other(literal),
        });
        let names =
            (names == Names::Kept && module.op(ty) == Op::TypeStruct).then(|| names_of(module, ty));
        let key = (
            module.op(ty),
            operands.collect::<Vec<_>>(),
            module.decoration_set(ty),
            assumed.get(&ty),
            names,
        );
        replacements[ty] = Some(*firsts.entry(key).or_insert(ty))
            .filter(|&first| first != ty)
            .unwrap_or_default();
    }
    replacements
}

/// The names of a struct and of its members.
fn names_of(module: &Module, ty: Id) -> Vec<(Option<u32>, &[u32])> {
    let name = |user| match MemberName::of(module, user) {
        Some(MemberName { member, text, .. }) => Some((Some(member), text)),
        None => Some((None, Name::of(module, user)?.text)),
    };
    let mut names: Vec<_> = module
        .weak_uses(ty)
        .filter_map(|found| name(found.user))
        .collect();
    names.sort_unstable();
    names
}

/// `OpCopyLogical` and `OpBitcast` must change the type.
fn mend_conversions(module: &mut Module) {
    for function in module.bodies() {
        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            let converts = matches!(module.op(id), Op::CopyLogical | Op::Bitcast);
            let operand = module
                .ids(id)
                .next()
                .filter(|&value| converts && module.ty(value) == module.ty(id));
            if let Some(value) = operand {
                module.rewrite(id, Op::CopyObject, args![value]);
            }
        }
    }
}
