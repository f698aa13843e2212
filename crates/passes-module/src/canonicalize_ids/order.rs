//! The order of declarations: like beside like, so that each repeats most of the one before it.
//!
//! It need not put definitions before their uses, since the writer sees to that.

use spirvana_ir::prelude::*;

/// The groups of declarations, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    ScalarTypes,
    VectorTypes,
    MatrixTypes,
    ScalarConstants,
    SpecConstants,
    DerivedSpecConstants,
    OtherTypes,
    OtherConstants,
    PointerTypes,
    Variables,
    Others,
}

impl Group {
    fn of(op: Op) -> Self {
        match op {
            Op::TypeVoid | Op::TypeBool | Op::TypeInt | Op::TypeFloat => Self::ScalarTypes,
            Op::TypeVector => Self::VectorTypes,
            Op::TypeMatrix => Self::MatrixTypes,
            Op::TypePointer => Self::PointerTypes,
            Op::Constant | Op::ConstantTrue | Op::ConstantFalse => Self::ScalarConstants,
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => Self::SpecConstants,
            Op::Undef => Self::OtherConstants,
            _ if op.is_spec_constant() => Self::DerivedSpecConstants,
            _ if op.is_constant() => Self::OtherConstants,
            _ if op.is_type() => Self::OtherTypes,
            _ if op.is_variable() => Self::Variables,
            _ => Self::Others,
        }
    }
}

/// The declarations of `module` in their new order. Whatever else stands among them is left out,
/// and keeps its order: extended instructions, for one, may refer to each other in cycles.
pub fn globals(module: &Module) -> Vec<Id> {
    if must_keep_order(module) {
        return Vec::new();
    }

    let mut declared: Vec<Id> = module.section(Section::Globals).collect();
    declared.retain(|&id| is_declaration(module, id));
    let group_of = |&id: &Id| Group::of(module.op(id));
    declared.sort_by_key(group_of);
    let mut ordered = in_order_of_need(module, &declared);
    ordered.sort_by_key(group_of);

    // A group is sorted by the places of its operands, which are mostly in the groups before it.
    let mut places = IdMap::<u32>::new(module);
    let mut next_place = 1;
    for group in ordered.chunk_by_mut(|first, second| group_of(first) == group_of(second)) {
        group.sort_by_cached_key(|&id| key_within_group(module, id, &places));
        for &id in &*group {
            places[id] = next_place;
            next_place += 1;
        }
    }
    ordered
}

/// Nothing but their order ties the parts of a long composite together. And types that may refer
/// forward should do so no more than their producer chose to, since not every reader copes.
fn must_keep_order(module: &Module) -> bool {
    let refers_forward = |id| module.op(id) == Op::TypeForwardPointer;
    module.has_capability(Capability::LongCompositesINTEL)
        || module.section(Section::Globals).any(refers_forward)
}

fn is_declaration(module: &Module, id: Id) -> bool {
    Group::of(module.op(id)) != Group::Others && module.is_global(id)
}

/// `declared` in the order in which the variables and then the code first need them. Only what
/// neither needs is left in the order that it has.
fn in_order_of_need(module: &Module, declared: &[Id]) -> Vec<Id> {
    let mut roots = Vec::new();
    for function in module.functions() {
        roots.push(module.definition(function));
        roots.extend(module.body(function));
    }
    let needed_by_code = depth_first(module, roots.iter().chain(declared));

    let mut variables = needed_by_code.clone();
    variables.retain(|&id| module.op(id).is_variable());
    variables.sort_by_cached_key(|&id| variable_key(module, id));
    depth_first(module, variables.iter().chain(&needed_by_code))
}

/// The declarations that `roots` are or lead to, each after those that it refers to.
fn depth_first<'a>(module: &Module, roots: impl Iterator<Item = &'a Id>) -> Vec<Id> {
    let needs = |id: Id| std::iter::once(module.ty(id)).chain(module.strong_ids(id));
    let mut found = Vec::new();
    let mut seen = IdSet::new(module);
    // Each instruction that waits, with the needs that are not looked at yet.
    let mut path = Vec::new();
    for &root in roots {
        if seen.insert(root) {
            path.push((root, needs(root)));
        }
        while let Some((user, rest)) = path.last_mut() {
            match rest.find(|&needed| is_declaration(module, needed) && seen.insert(needed)) {
                Some(needed) => path.push((needed, needs(needed))),
                None => {
                    found.push(*user);
                    path.pop();
                }
            }
        }
    }
    found.retain(|&id| is_declaration(module, id));
    found
}

/// What `id` is sorted by. Declarations with equal keys stay in the order of need.
fn key_within_group(module: &Module, id: Id, places: &IdMap<u32>) -> Vec<u32> {
    match Group::of(module.op(id)) {
        Group::ScalarTypes
        | Group::VectorTypes
        | Group::MatrixTypes
        | Group::ScalarConstants
        | Group::OtherConstants
        | Group::PointerTypes => {
            let mut key = vec![module.op(id).number(), places[module.ty(id)]];
            key.extend(module.args(id).map(|arg| match arg {
                Arg::Id(operand) => places[operand],
                Arg::Literal(word) => word,
            }));
            key
        }
        Group::SpecConstants => Vec::from_iter(module.decoration_value(id, Decoration::SpecId)),
        Group::Variables => variable_key(module, id),
        Group::DerivedSpecConstants | Group::OtherTypes | Group::Others => Vec::new(),
    }
}

/// The storage class of a variable, and then the numbers by which the outside knows it.
fn variable_key(module: &Module, variable: Id) -> Vec<u32> {
    const KNOWN_BY: [Decoration; 5] = [
        Decoration::DescriptorSet,
        Decoration::Binding,
        Decoration::Location,
        Decoration::Component,
        Decoration::BuiltIn,
    ];
    /// What lacks a decoration comes after what has it.
    const ABSENT: u32 = u32::MAX;

    let mut key = vec![
        module
            .storage_class(variable)
            .map_or(ABSENT, |class| class.0),
    ];
    key.extend(KNOWN_BY.map(|kind| module.decoration_value(variable, kind).unwrap_or(ABSENT)));
    key
}

/// Puts `globals` first among the declarations, and has decorations and interfaces follow their
/// order.
pub fn apply(module: &mut Module, globals: &[Id]) {
    move_to_start(module, Section::Globals, globals);

    let mut places = IdMap::<Option<usize>>::new(module);
    let mut targets: Vec<Id> = module.section(Section::Globals).collect();
    for function in module.functions() {
        targets.push(module.definition(function));
        targets.extend(module.parameters(function));
        targets.extend(module.body(function));
    }
    for (place, &target) in targets.iter().enumerate() {
        places[target] = Some(place);
    }
    sort_decorations(module, &places);
    sort_interfaces(module, &places);
}

fn move_to_start(module: &mut Module, section: Section, ids: &[Id]) {
    for &id in ids.iter().rev() {
        let first = module.section(section).next();
        module.move_before(id, first.expect("the section holds `id`"));
    }
}

fn sort_decorations(module: &mut Module, places: &IdMap<Option<usize>>) {
    let mut decorations = Vec::new();
    for id in module.section(Section::Annotations) {
        // A group of decorations has rules for what stands before and after it.
        let Some(found) = module.decorated(id) else {
            return;
        };
        let target = module.arg(id, Decorate::TARGET);
        decorations.push((id, (places[target], found.member, found.kind)));
    }
    decorations.sort_by_key(|&(_, key)| key);
    let ordered: Vec<Id> = decorations.into_iter().map(|(id, _)| id).collect();
    move_to_start(module, Section::Annotations, &ordered);
}

fn sort_interfaces(module: &mut Module, places: &IdMap<Option<usize>>) {
    let entry_points: Vec<Id> = module.entry_points().map(|(id, _)| id).collect();
    for entry_point in entry_points {
        let mut variables = module.interface(entry_point).to_vec();
        variables.sort_by_key(|&variable| places[variable]);
        module.set_interface(entry_point, &variables);
    }
}
