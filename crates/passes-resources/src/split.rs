//! Replacing a global array, matrix or struct variable with a variable for each part.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use rustc_hash::FxHashMap;
use spirvana_grammar::views::DecorateId;
use spirvana_ir::Builder;
use spirvana_ir::prelude::*;

use crate::variable_indices::{VariableIndices, derivation};

/// How many variables one may become, where it is needed as a whole.
pub const MAX_PARTS: u64 = 16_384;

/// What differs between the passes that split variables.
pub trait Policy {
    /// Whether a variable of type `ty` is taken apart. It must have a fixed number of parts.
    fn splits(&mut self, module: &Module, ty: Id) -> bool;

    /// Whether the unused parts of `whole` get variables too.
    fn keeps_unused(&mut self, module: &Module, whole: Whole) -> Result<bool, PassError>;

    /// Moves `part`, which has the decorations of `whole`, to the binding or location of the part
    /// at `index`.
    fn place(&mut self, module: &mut Module, whole: Whole, part: Id, index: u32) -> PassResult;
}

/// A variable to split.
#[derive(Clone, Copy)]
pub struct Whole {
    pub variable: Id,
    /// The type that is taken apart.
    pub ty: Id,
    /// The length of an outer array with an element for each vertex, which the parts keep.
    pub vertices: Option<Id>,
}

impl Whole {
    /// The type of the part at `index`, for one vertex.
    pub fn part_type(self, module: &Module, index: u32) -> Id {
        let ty = module.part_type(self.ty, index);
        ty.expect("only parts within bounds get variables")
    }
}

/// Variables that are replaced, each with those that stand for it.
#[derive(Default)]
pub struct Replacements {
    parts: FxHashMap<Id, Vec<Id>>,
    /// The keys of `parts`, in the order of insertion.
    wholes: Vec<Id>,
}

impl Replacements {
    pub fn insert(&mut self, whole: Id, parts: Vec<Id>) {
        self.parts.insert(whole, parts);
        self.wholes.push(whole);
    }

    /// Has the entry points list the parts, and removes what they replace.
    pub fn apply(self, module: &mut Module) {
        let entry_points: Vec<Id> = module.entry_points().map(|(id, _)| id).collect();
        for entry_point in entry_points {
            let mut listed = Vec::new();
            // A stack with the next variable on top. A part may be replaced in its turn.
            let mut pending: Vec<Id> = module.interface(entry_point).iter().rev().collect();
            while let Some(variable) = pending.pop() {
                match self.parts.get(&variable) {
                    Some(parts) => pending.extend(parts.iter().rev()),
                    None => listed.push(variable),
                }
            }
            module.set_interface(entry_point, &listed);
        }
        for whole in self.wholes {
            module.remove(whole);
        }
    }
}

/// For each variable that a split made, the index of its part.
type Positions = FxHashMap<Id, u32>;

/// Splits `wholes`, and in turn their parts, as far as `policy` wants.
pub fn split_variables(
    module: &mut Module,
    mut wholes: Vec<Whole>,
    policy: &mut impl Policy,
) -> PassResult {
    make_indices_constant(module, &wholes, policy)?;

    // A buffer is split before its counter, so that its parts can name the counter's.
    let is_counter = |whole: &Whole| {
        let mut users = module.users(whole.variable);
        users.any(|user| module.op(user) == Op::DecorateId)
    };
    wholes.sort_by_key(is_counter);

    let mut pending = VecDeque::from(wholes);
    let mut replacements = Replacements::default();
    let mut positions = Positions::default();
    while let Some(whole) = pending.pop_front() {
        let parts = Splitter::new(module, whole, policy).run(module, &positions)?;
        for (&index, &variable) in &parts {
            positions.insert(variable, index);
            let ty = whole.part_type(module, index);
            if policy.splits(module, ty) {
                pending.push_back(Whole {
                    variable,
                    ty,
                    ..whole
                });
            }
        }
        replacements.insert(whole.variable, parts.into_values().collect());
    }
    replacements.apply(module);
    Ok(())
}

fn make_indices_constant(
    module: &mut Module,
    wholes: &[Whole],
    policy: &mut impl Policy,
) -> PassResult {
    let mut indices = VariableIndices::default();
    for whole in wholes {
        let is_per_vertex = whole.vertices.is_some();
        indices.find(module, whole.variable, is_per_vertex, |ty| {
            policy.splits(module, ty)
        });
    }
    match indices.replace(module).into_iter().next() {
        Some(first_failure) => Err(first_failure),
        None => Ok(()),
    }
}

/// Splits one variable by one level.
struct Splitter<'a, P> {
    whole: Whole,
    part_count: u32,
    policy: &'a mut P,
    /// The variables made so far, by index.
    parts: BTreeMap<u32, Id>,
    /// Pointers to the whole, each with the vertex that it selects.
    pending: Vec<(Id, Option<Id>)>,
}

impl<'a, P: Policy> Splitter<'a, P> {
    fn new(module: &Module, whole: Whole, policy: &'a mut P) -> Self {
        let count = module.part_count(whole.ty).map(u32::try_from);
        Self {
            whole,
            // No index that fits in 32 bits is beyond a longer array.
            part_count: count.and_then(Result::ok).unwrap_or(u32::MAX),
            policy,
            parts: BTreeMap::new(),
            pending: vec![(whole.variable, None)],
        }
    }

    /// Moves every use to the parts, and returns their variables.
    fn run(
        mut self,
        module: &mut Module,
        positions: &Positions,
    ) -> Result<BTreeMap<u32, Id>, PassError> {
        if self.policy.keeps_unused(module, self.whole)? {
            for index in all_indices(self.whole.variable, self.part_count.into())? {
                self.part(module, index)?;
            }
        }
        while let Some((pointer, vertex)) = self.pending.pop() {
            split_copies(module, pointer);
            // Uses are listed latest first.
            let uses: Vec<Use> = module.uses(pointer).collect();
            for found in uses.into_iter().rev() {
                let user = found.user;
                if let Some(indices) = derivation(module, user, pointer) {
                    self.rebase(module, user, vertex, &indices)?;
                    continue;
                }
                match (module.op(user), found.position) {
                    (Op::Load, _) | (Op::Store, Store::POINTER) => {
                        self.split_access(module, user, vertex)?;
                    }
                    (Op::DecorateId, _) => self.name_counter(module, found, positions)?,
                    (op, _) => return Err(unsupported(user, op)),
                }
            }
            if pointer != self.whole.variable {
                module.remove(pointer);
            }
        }
        Ok(self.parts)
    }

    /// `found` is in a decoration which says that the whole counts a buffer. If that buffer is a
    /// part, has it name the counter at its own position.
    fn name_counter(
        &mut self,
        module: &mut Module,
        found: Use,
        positions: &Positions,
    ) -> PassResult {
        let buffer = module.arg(found.user, DecorateId::TARGET);
        let index = positions.get(&buffer).copied();
        let Some(index) = index.filter(|&index| index < self.part_count) else {
            module.remove(found.user);
            return Ok(());
        };
        let part = self.part(module, index)?;
        module.set_arg(found.user, found.position, part);
        // The operand of a decoration must come before its target.
        let first = module.section(Section::Globals).next();
        module.move_before(part, first.expect("the part itself is a global"));
        Ok(())
    }

    /// The variable for the part at `index`, found or else added.
    fn part(&mut self, module: &mut Module, index: u32) -> Result<Id, PassError> {
        if let Some(&part) = self.parts.get(&index) {
            return Ok(part);
        }
        let whole = self.whole;
        let Variable { class, initializer } =
            Variable::of(module, whole.variable).expect("only variables are split");
        let mut ty = whole.part_type(module, index);
        if let Some(length) = whole.vertices {
            ty = module.array_type(ty, length);
        }
        let mut operands = Vec::from(args![class.0]);
        if let Some(value) = initializer {
            operands.push(self.initial_part(module, value, index, ty)?.into());
        }

        let pointer_type = module.pointer_type(class, ty);
        let part = module.add(Section::Globals, Op::Variable, pointer_type, operands);
        module.copy_decorations(whole.variable, part, |_| true);
        if let Some(name) = part_name(module, whole, index) {
            module.add_name(part, &name);
        }
        self.policy.place(module, whole, part, index)?;
        self.parts.insert(index, part);
        Ok(part)
    }

    /// The initializer of the part at `index`, of type `ty`, if the whole starts as `value`.
    fn initial_part(
        &self,
        module: &mut Module,
        value: Id,
        index: u32,
        ty: Id,
    ) -> Result<Id, PassError> {
        let part = match module.op(value) {
            Op::ConstantNull => Some(module.null(ty)),
            _ if self.whole.vertices.is_some() => None,
            _ => module.constant_part(value, index),
        };
        part.ok_or_else(|| {
            PassError::new(self.whole.variable, "its initializer cannot be taken apart")
        })
    }

    /// Has `chain`, which applies `indices` to the whole, start from a part.
    fn rebase(
        &mut self,
        module: &mut Module,
        chain: Id,
        mut vertex: Option<Id>,
        mut indices: &[Id],
    ) -> PassResult {
        let lacks_vertex = self.whole.vertices.is_some() && vertex.is_none();
        if lacks_vertex && let Some((&first, rest)) = indices.split_first() {
            vertex = Some(first);
            indices = rest;
        }
        let Some((&first, rest)) = indices.split_first() else {
            self.pending.push((chain, vertex));
            return Ok(());
        };
        let part = match module.constant_u32(first) {
            Some(index) if index < self.part_count => self.part(module, index)?,
            _ => return Err(PassError::new(chain, "an index is out of bounds")),
        };
        if vertex.is_none() && rest.is_empty() {
            module.replace(chain, part);
        } else {
            let operands = [part].into_iter().chain(vertex).chain(rest.iter().copied());
            module.set_args(chain, operands.map(Arg::Id));
        }
        Ok(())
    }

    /// Replaces a load or store of the whole with one for each part, or for each vertex if it
    /// accesses all of those.
    fn split_access(&mut self, module: &mut Module, access: Id, vertex: Option<Id>) -> PassResult {
        let all_vertices = self.whole.vertices.filter(|_| vertex.is_none());
        let count = match all_vertices {
            Some(length) => module
                .constant_bits(length)
                .ok_or_else(|| PassError::new(access, "the number of vertices is not known"))?,
            None => self.part_count.into(),
        };

        let stored = Store::of(module, access).map(|store| store.value);
        if stored.is_none() && module.effects(access).is_removable() {
            if all_vertices.is_none() {
                self.load_extracted_parts(module, access, vertex)?;
            }
            if !module.is_used(access) {
                module.remove(access);
                return Ok(());
            }
        }

        let mut accesses = Vec::new();
        for index in all_indices(access, count)? {
            let pointer = match all_vertices {
                Some(_) => self.pointer_to_vertex(module, index, access),
                None => self.pointer_to_part(module, index, vertex, access)?,
            };
            let mut code = module.before(access);
            let value = stored.map(|stored| code.extract(stored, &[index]));
            accesses.push(repeat_access(code, access, pointer, value));
        }
        if stored.is_none() {
            let ty = module.ty(access);
            let mut code = module.before(access);
            let whole = code.op(Op::CompositeConstruct, ty, &accesses);
            module.replace_uses(access, whole);
        }
        module.remove(access);
        Ok(())
    }

    /// Has each extraction from `load` take its part straight from memory.
    fn load_extracted_parts(
        &mut self,
        module: &mut Module,
        load: Id,
        vertex: Option<Id>,
    ) -> PassResult {
        // A descriptor never changes, and is best loaded in the block that uses it.
        let holds_handles =
            module.storage_class(self.whole.variable) == Some(StorageClass::UniformConstant);
        let users: Vec<Id> = module.users(load).collect();
        for user in users.into_iter().rev() {
            let path = Extract::of(module, user).map(|extract| extract.indices);
            let Some((&index, rest)) = path.and_then(<[u32]>::split_first) else {
                continue;
            };
            if index >= self.part_count {
                continue;
            }
            let rest: Vec<Arg> = rest.iter().copied().map(Arg::Literal).collect();
            let anchor = if holds_handles { user } else { load };
            let pointer = self.pointer_to_part(module, index, vertex, anchor)?;
            let part = repeat_access(module.before(anchor), load, pointer, None);
            if rest.is_empty() {
                module.replace(user, part);
            } else {
                module.set_args(user, args![part].into_iter().chain(rest));
            }
        }
        Ok(())
    }

    /// A new pointer to one vertex of the whole, before `anchor`. Its users are split later.
    fn pointer_to_vertex(&mut self, module: &mut Module, index: u32, anchor: Id) -> Id {
        let vertex = module.u32_constant(index);
        let mut code = module.before(anchor);
        let pointer = code.access_chain(self.whole.variable, &[vertex]);
        self.pending.push((pointer, Some(vertex)));
        pointer
    }

    /// A pointer to the part at `index` of `vertex`, made before `anchor` if it needs code.
    fn pointer_to_part(
        &mut self,
        module: &mut Module,
        index: u32,
        vertex: Option<Id>,
        anchor: Id,
    ) -> Result<Id, PassError> {
        let part = self.part(module, index)?;
        Ok(match vertex {
            Some(vertex) => module.before(anchor).access_chain(part, &[vertex]),
            None => part,
        })
    }
}

/// The indices of `count` parts, if they are few enough. `subject` is what needs them all.
fn all_indices(subject: Id, count: u64) -> Result<Range<u32>, PassError> {
    if count > MAX_PARTS {
        let message = format!("the variable is needed whole, and has over {MAX_PARTS} parts");
        return Err(PassError::new(subject, message));
    }
    Ok(0..count as u32)
}

/// Turns each `OpCopyMemory` to or from `pointer` into a load and a store.
fn split_copies(module: &mut Module, pointer: Id) {
    let is_copy = |&user: &Id| module.op(user) == Op::CopyMemory;
    let copies: Vec<Id> = module.users(pointer).filter(is_copy).collect();
    for copy in copies {
        module.split_copy(copy);
    }
}

/// The name of a part as the source would write it, if the whole has one.
fn part_name(module: &Module, whole: Whole, index: u32) -> Option<String> {
    let name = module.name(whole.variable)?;
    Some(match module.member_name(whole.ty, index) {
        Some(member) => format!("{name}.{member}"),
        None if module.op(whole.ty) == Op::TypeStruct => format!("{name}.{index}"),
        None => format!("{name}[{index}]"),
    })
}

/// The error for an instruction that takes a variable whose type has to change.
pub fn unsupported(user: Id, op: Op) -> PassError {
    let advice = if op == Op::FunctionCall {
        "; inline the call first"
    } else {
        ""
    };
    PassError::new(user, format!("{op} needs the variable as it is{advice}"))
}

/// Builds a load or store like `access`, through `pointer`. A store has a `value`.
fn repeat_access(mut code: Builder, access: Id, pointer: Id, value: Option<Id>) -> Id {
    let mut operands: Vec<Arg> = code.module.args(access).collect();
    operands[Load::POINTER] = pointer.into();
    let ty = match value {
        Some(value) => {
            operands[Store::VALUE] = value.into();
            Id::NONE
        }
        None => code.module.pointee(pointer).expect("parts are typed"),
    };
    let copy = code.inst(code.module.op(access), ty, operands);
    // The copy may be in another block, where other invocations run it together.
    code.module
        .copy_decorations(access, copy, |found| !found.asserts_uniformity());
    copy
}

/// Adds `amount` to the decoration `kind` of `variable`, if it has that.
pub fn advance(module: &mut Module, variable: Id, kind: Decoration, amount: u64) -> PassResult {
    let old = match module.decoration_value(variable, kind) {
        Some(old) if amount != 0 => old,
        _ => return Ok(()),
    };
    let Ok(new) = u32::try_from(amount.saturating_add(old.into())) else {
        let message = format!("a new {kind} does not fit in 32 bits");
        return Err(PassError::new(variable, message));
    };
    // The other members of a group keep their value.
    module.leave_groups(variable);
    let decoration = module.decoration(variable, kind);
    module.set_decoration_value(decoration.expect("it was just read").inst, new);
    Ok(())
}
