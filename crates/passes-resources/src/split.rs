//! Replacing a global array, matrix or struct variable with a variable for each part.

use rustc_hash::FxHashMap;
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

    /// Moves `part`, which has the decorations of `whole`, to the binding or location of the part at `index`.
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

/// Variables that are replaced, each with those that stand for it.
#[derive(Default)]
pub struct Replacements {
    parts: FxHashMap<Id, Vec<Id>>,
    order: Vec<Id>,
}

impl Replacements {
    pub fn insert(&mut self, whole: Id, parts: Vec<Id>) {
        self.parts.insert(whole, parts);
        self.order.push(whole);
    }

    /// Has the entry points list the parts, and removes what they replace.
    pub fn apply(self, module: &mut Module) {
        for entry_point in module.entry_points().map(|(id, _)| id).collect::<Vec<_>>() {
            let (mut listed, mut pending) = (
                Vec::new(),
                Vec::from_iter(module.interface(entry_point).iter().rev()),
            );
            while let Some(variable) = pending.pop() {
                match self.parts.get(&variable) {
                    Some(parts) => pending.extend(parts.iter().rev()),
                    None => listed.push(variable),
                }
            }
            module.set_interface(entry_point, &listed);
        }
        self.order
            .into_iter()
            .for_each(|whole| module.remove(whole));
    }
}

/// Splits `wholes`, and in turn their parts, as far as `policy` wants.
pub fn split_variables(
    module: &mut Module,
    mut wholes: Vec<Whole>,
    policy: &mut impl Policy,
) -> PassResult {
    let mut indices = VariableIndices::default();
    for whole in &wholes {
        indices.find(module, whole.variable, whole.vertices.is_some(), |ty| {
            policy.splits(module, ty)
        });
    }
    indices
        .replace(module)
        .into_iter()
        .next()
        .map_or(Ok(()), Err)?;

    let (mut replacements, mut positions, mut done) =
        (Replacements::default(), FxHashMap::default(), 0);
    // A buffer is split before its counter, so that its parts can name the counter's.
    wholes.sort_by_key(|whole| {
        module
            .users(whole.variable)
            .any(|user| module.op(user) == Op::DecorateId)
    });
    while let Some(&whole) = wholes.get(done) {
        done += 1;
        let count = module
            .part_count(whole.ty)
            .and_then(|count| count.try_into().ok())
            .unwrap_or(u32::MAX);
        let mut splitter = Splitter {
            whole,
            count,
            policy,
            parts: FxHashMap::default(),
            pending: Vec::new(),
        };
        splitter.run(module, &positions)?;
        let mut parts: Vec<(u32, Id)> = splitter.parts.into_iter().collect();
        parts.sort_unstable();
        for &(index, variable) in &parts {
            positions.insert(variable, index);
            let ty = module.part_type(whole.ty, index).unwrap_or_default();
            if policy.splits(module, ty) {
                wholes.push(Whole {
                    variable,
                    ty,
                    ..whole
                });
            }
        }
        replacements.insert(
            whole.variable,
            parts.into_iter().map(|(_, part)| part).collect(),
        );
    }
    replacements.apply(module);
    Ok(())
}

struct Splitter<'a, P> {
    whole: Whole,
    count: u32,
    policy: &'a mut P,
    parts: FxHashMap<u32, Id>,
    /// Pointers to the whole, each with the vertex that it selects.
    pending: Vec<(Id, Option<Id>)>,
}

impl<P: Policy> Splitter<'_, P> {
    /// `positions` has the index of each variable that an earlier split made.
    fn run(&mut self, module: &mut Module, positions: &FxHashMap<Id, u32>) -> PassResult {
        if self.policy.keeps_unused(module, self.whole)? {
            for index in self.all(self.whole.variable, self.count.into())? {
                self.part(module, index)?;
            }
        }
        self.pending.push((self.whole.variable, None));
        while let Some((pointer, vertex)) = self.pending.pop() {
            let copies: Vec<Id> = module
                .users(pointer)
                .filter(|&user| module.op(user) == Op::CopyMemory)
                .collect();
            for copy in copies {
                module.split_copy(copy);
            }
            for Use { user, position } in module.uses(pointer).collect::<Vec<_>>().into_iter().rev()
            {
                if let Some(indices) = derivation(module, user, pointer) {
                    self.rebase(module, user, vertex, &indices)?;
                    continue;
                }
                match (module.op(user), position) {
                    (Op::Load, _) | (Op::Store, Store::POINTER) => {
                        self.split_access(module, user, vertex)?
                    }
                    (Op::DecorateId, _) => {
                        self.name_counter(module, Use { user, position }, positions)?
                    }
                    (op, _) => return Err(unsupported(user, op)),
                }
            }
            if pointer != self.whole.variable {
                module.remove(pointer);
            }
        }
        Ok(())
    }

    /// Has a part of a buffer, which a decoration says is counted by the whole, name the part at its own position.
    fn name_counter(
        &mut self,
        module: &mut Module,
        found: Use,
        positions: &FxHashMap<Id, u32>,
    ) -> PassResult {
        let buffer = module.ids(found.user).next();
        let Some(&index) = buffer
            .and_then(|buffer| positions.get(&buffer))
            .filter(|&&index| index < self.count)
        else {
            module.remove(found.user);
            return Ok(());
        };
        let part = self.part(module, index)?;
        module.set_arg(found.user, found.position, part);
        // The operand of a decoration must come before its target.
        let first = module.section(Section::Globals).next().unwrap_or(part);
        module.move_before(part, first);
        Ok(())
    }

    /// The indices of `count` parts, if they are few enough.
    fn all(&self, subject: Id, count: u64) -> Result<std::ops::Range<u32>, PassError> {
        let too_many = || {
            PassError::new(
                subject,
                format!("the variable is needed whole, and has over {MAX_PARTS} parts"),
            )
        };
        (count <= MAX_PARTS)
            .then_some(0..count as u32)
            .ok_or_else(too_many)
    }

    /// The variable for the part at `index`, found or else added.
    fn part(&mut self, module: &mut Module, index: u32) -> Result<Id, PassError> {
        if let Some(&part) = self.parts.get(&index) {
            return Ok(part);
        }
        let Whole {
            variable,
            ty: whole_type,
            vertices,
        } = self.whole;
        let Variable { class, initializer } =
            Variable::of(module, variable).expect("only variables are split");
        let ty = module.part_type(whole_type, index).unwrap_or_default();
        let ty = vertices.map_or(ty, |length| module.array_type(ty, length));
        let initializer = initializer.map(|value| {
            let part = match module.op(value) {
                Op::ConstantNull => Some(module.null(ty)),
                _ if vertices.is_some() => None,
                _ => module.constant_part(value, index),
            };
            part.map(Arg::from)
                .ok_or_else(|| PassError::new(variable, "its initializer cannot be taken apart"))
        });
        let pointer = module.pointer_type(class, ty);
        let args = args![class.0].into_iter().chain(initializer.transpose()?);
        let part = module.add(Section::Globals, Op::Variable, pointer, args);
        module.copy_decorations(variable, part, |_| true);
        if let Some(name) = module.name(variable) {
            let name = match (module.op(whole_type), module.member_name(whole_type, index)) {
                (_, Some(member)) => format!("{name}.{member}"),
                (Op::TypeStruct, None) => format!("{name}.{index}"),
                _ => format!("{name}[{index}]"),
            };
            module.add_name(part, &name);
        }
        self.policy.place(module, self.whole, part, index)?;
        self.parts.insert(index, part);
        Ok(part)
    }

    /// Has `chain`, which applies `indices` to the whole, start from a part.
    fn rebase(
        &mut self,
        module: &mut Module,
        chain: Id,
        mut vertex: Option<Id>,
        mut indices: &[Id],
    ) -> PassResult {
        if let (Some(_), None, [first, rest @ ..]) = (self.whole.vertices, vertex, indices) {
            (vertex, indices) = (Some(*first), rest);
        }
        let [first, rest @ ..] = indices else {
            self.pending.push((chain, vertex));
            return Ok(());
        };
        let index = module
            .constant_u32(*first)
            .filter(|&index| index < self.count);
        let part = self.part(
            module,
            index.ok_or_else(|| PassError::new(chain, "an index is out of bounds"))?,
        )?;
        if vertex.is_none() && rest.is_empty() {
            module.replace(chain, part);
        } else {
            module.set_args(
                chain,
                [part]
                    .iter()
                    .chain(&vertex)
                    .chain(rest)
                    .map(|&id| id.into()),
            );
        }
        Ok(())
    }

    /// Replaces a load or store of the whole with one for each part.
    fn split_access(&mut self, module: &mut Module, access: Id, vertex: Option<Id>) -> PassResult {
        let vertices = self.whole.vertices.filter(|_| vertex.is_none());
        let count = vertices.map_or(Some(self.count.into()), |length| {
            module.constant_bits(length)
        });
        let count =
            count.ok_or_else(|| PassError::new(access, "the number of vertices is not known"))?;
        let stored = Store::of(module, access).map(|store| store.value);
        if stored.is_none() && vertices.is_none() {
            self.load_extracted_parts(module, access, vertex)?;
        }
        if stored.is_none() && !module.is_used(access) && module.effects(access).is_removable() {
            module.remove(access);
            return Ok(());
        }
        let mut values = Vec::new();
        for index in self.all(access, count)? {
            let pointer = if vertices.is_some() {
                let vertex = module.u32_constant(index);
                let pointer = module
                    .before(access)
                    .access_chain(self.whole.variable, &[vertex]);
                self.pending.push((pointer, Some(vertex)));
                pointer
            } else {
                self.pointer_to_part(module, index, vertex, access)?
            };
            let mut code = module.before(access);
            let value = stored.map(|stored| code.extract(stored, &[index]));
            values.push(repeat_access(code, access, pointer, value));
        }
        if stored.is_none() {
            let ty = module.ty(access);
            let whole = module
                .before(access)
                .op(Op::CompositeConstruct, ty, &values);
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
        if !module.effects(load).is_removable() {
            return Ok(());
        }
        let never_changes =
            module.storage_class(self.whole.variable) == Some(StorageClass::UniformConstant);
        for user in module.users(load).collect::<Vec<_>>().into_iter().rev() {
            let Some(Extract {
                indices: &[index, ref rest @ ..],
                ..
            }) = Extract::of(module, user)
            else {
                continue;
            };
            if index < self.count {
                let (rest, anchor) = (rest.to_vec(), if never_changes { user } else { load });
                let pointer = self.pointer_to_part(module, index, vertex, anchor)?;
                let part = repeat_access(module.before(anchor), load, pointer, None);
                if rest.is_empty() {
                    module.replace(user, part);
                } else {
                    module.set_args(
                        user,
                        args![part]
                            .into_iter()
                            .chain(rest.into_iter().map(Arg::from)),
                    );
                }
            }
        }
        Ok(())
    }

    fn pointer_to_part(
        &mut self,
        module: &mut Module,
        index: u32,
        vertex: Option<Id>,
        before: Id,
    ) -> Result<Id, PassError> {
        let part = self.part(module, index)?;
        Ok(vertex.map_or(part, |vertex| {
            module.before(before).access_chain(part, &[vertex])
        }))
    }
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

/// Builds a load or store like `access`, through `pointer`.
fn repeat_access(mut code: Builder, access: Id, pointer: Id, value: Option<Id>) -> Id {
    let ty = code
        .module
        .pointee(pointer)
        .filter(|_| value.is_none())
        .unwrap_or_default();
    let mut args: Vec<Arg> = [pointer].into_iter().chain(value).map(Arg::from).collect();
    args.extend(code.module.args(access).skip(args.len()));
    let copy = code.inst(code.module.op(access), ty, args);
    code.module.copy_decorations(access, copy, |_| true);
    copy
}

/// Adds `amount` to the decoration `kind` of `variable`, if it has that.
pub fn advance(module: &mut Module, variable: Id, kind: Decoration, amount: u64) -> PassResult {
    let Some(old) = module
        .decoration_value(variable, kind)
        .filter(|_| amount != 0)
    else {
        return Ok(());
    };
    let new = u32::try_from(amount.saturating_add(old.into()));
    let new =
        new.map_err(|_| PassError::new(variable, format!("a new {kind} does not fit in 32 bits")))?;
    module.leave_groups(variable);
    let inst = module
        .decoration(variable, kind)
        .expect("it was just read")
        .inst;
    module.set_decoration_value(inst, new);
    Ok(())
}
