//! Reads from the original of a local variable that only holds a copy of memory that cannot change.
//!
//! ```text
//! store t, load u[k]              store t, load u[k]      (now dead)
//! x = load t[i]             =>    x = load u[k][i]
//! ```
//!
//! The copy may be made whole or part by part, and may change the layout on the way. All its stores come before all
//! reads, and the alias analysis vouches for the original.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirvana_ir::PointerUse;
use spirvana_ir::analysis::Aliases;
use spirvana_ir::prelude::*;

use crate::locals::{
    constant_index, distinct_declares, functions_with_locals, initializer, is_volatile,
};
use crate::retype::{Retyper, is_convertible};

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let (mut aliases, mut order) = (Aliases::default(), IdMap::<u32>::default());
    for function in functions_with_locals(module) {
        let mut copies: Vec<LocalCopy> = module
            .local_variables(function)
            .filter_map(|id| LocalCopy::of(module, id))
            .collect();
        if copies.is_empty() {
            continue;
        }
        module
            .body(function)
            .zip(1..)
            .for_each(|(id, position)| order[id] = position);
        copies
            .iter_mut()
            .for_each(|copy| copy.stores.sort_by_key(|&store| order[store]));
        // A copy of a copy comes after it, and then finds the original.
        copies.sort_by_key(|copy| order[copy.last_store()]);
        for copy in copies {
            if copy
                .reads
                .iter()
                .all(|read| copy.is_complete_before(module, read.user, &order))
                && let Some(original) = copy.original(module, &mut aliases)
                && copy.is_worth_replacing(module, &original)
                && copy
                    .reads
                    .iter()
                    .all(|&read| copy.can_redirect(module, read, original.ty(module)) == Some(true))
                && (module.storage_class(original.root) != Some(StorageClass::PushConstant)
                    || copy.indexes_uniformly(module, &mut aliases))
            {
                copy.redirect_reads(module, &original, &order);
            }
        }
    }
    Ok(())
}

/// A local variable that only stores write, and whose readers could read other memory.
struct LocalCopy {
    variable: Id,
    stores: Vec<Id>,
    reads: Vec<Use>,
}

/// A part of a variable.
#[derive(Clone, Default)]
struct Place {
    root: Id,
    path: Path,
    is_non_uniform: bool,
}

type Path = SmallVec<[Index; 6]>;

#[derive(Clone, Copy)]
struct Index {
    /// None if it is not a constant.
    position: Option<u32>,
    /// [`Id::NONE`] for a literal.
    id: Id,
}

impl Index {
    fn literal(position: u32) -> Self {
        Self {
            position: Some(position),
            id: Id::NONE,
        }
    }
}

impl Place {
    fn ty(&self, module: &Module) -> Id {
        let part = |ty, index: &Index| module.part_type(ty, index.position.unwrap_or(0));
        module
            .pointee(self.root)
            .and_then(|whole| self.path.iter().try_fold(whole, part))
            .unwrap_or_default()
    }
}

impl PartialEq for Index {
    fn eq(&self, other: &Self) -> bool {
        self.position == other.position && (self.position.is_some() || self.id == other.id)
    }
}

impl LocalCopy {
    fn of(module: &Module, variable: Id) -> Option<Self> {
        module.pointee(variable).filter(|_| {
            initializer(module, variable).is_none() && !module.is_volatile_memory(variable)
        })?;
        let (mut stores, mut reads) = (Vec::new(), Vec::new());
        for (found @ Use { user, .. }, kind) in module.pointer_uses(variable) {
            match (kind, module.op(user)) {
                _ if is_volatile(module, user) => return None,
                (
                    PointerUse::Derives,
                    Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject,
                ) => {}
                (PointerUse::Writes, Op::Store) => stores.push(user),
                (PointerUse::Reads, Op::Load | Op::ImageTexelPointer | Op::ExtInst) => {
                    reads.push(found)
                }
                _ => return None,
            }
        }
        let block = module.block(*stores.first()?);
        stores
            .iter()
            .all(|&store| module.block(store) == block)
            .then_some(Self {
                variable,
                stores,
                reads,
            })
    }

    fn last_store(&self) -> Id {
        self.stores[self.stores.len() - 1]
    }

    fn is_complete_before(&self, module: &Module, id: Id, order: &IdMap<u32>) -> bool {
        let (store, block) = (self.last_store(), module.block(self.last_store()));
        match module.block(id) {
            other if other == block => order[store] < order[id],
            other => {
                other.function() == block.function()
                    && module.cfg(block.function()).dominates(block, other)
            }
        }
    }

    /// The place that every stored part comes from, each from its own position.
    fn original(&self, module: &Module, aliases: &mut Aliases) -> Option<Place> {
        let mut original: Option<Place> = None;
        let mut pending = Vec::new();
        for &store in &self.stores {
            let Store { pointer, value, .. } = Store::of(module, store)?;
            // With a dynamic index, a store in a loop could leave parts from several originals.
            let target = place_of(module, pointer)?.path;
            if target.iter().any(|index| index.position.is_none()) {
                return None;
            }
            pending.push((value, target));
            while let Some((value, target)) = pending.pop() {
                let Some((load, mut source)) = source_of(module, value) else {
                    let parts = parts_of(module, value)?.into_iter();
                    pending.extend(parts.map(|(part, at)| {
                        (
                            part,
                            target.iter().copied().chain([Index::literal(at)]).collect(),
                        )
                    }));
                    continue;
                };
                let split = source.path.len().checked_sub(target.len())?;
                let is_same_part = source.path.drain(split..).eq(target.iter().copied());
                let original = original.get_or_insert_with(|| source.clone());
                original.is_non_uniform |= source.is_non_uniform;
                let pointer = module.arg(load, Load::POINTER);
                let is_unchanging =
                    module.effects(load).is_removable() && aliases.is_constant(module, pointer);
                let is_same_place = (original.root, &original.path) == (source.root, &source.path);
                if !is_same_part
                    || !is_unchanging
                    || !is_same_place
                    || self.loses_uniformity(module, pointer)
                {
                    return None;
                }
            }
        }
        original.filter(|original| original.ty(module) != Id::NONE)
    }

    /// Whether a read would bring together invocations that copied from `pointer` in different iterations, with an index
    /// that has to be uniform. A copy of an image has to go all the same, to make the module legal.
    fn loses_uniformity(&self, module: &Module, pointer: Id) -> bool {
        let copied_in = module.block(self.last_store());
        module.storage_class(pointer) != Some(StorageClass::UniformConstant)
            && module.needs_uniform_index(pointer)
            && self
                .reads
                .iter()
                .any(|read| module.is_after_loop_of(copied_in, module.block(read.user)))
    }

    /// Whether the indices of a read fit the original's type `from` too, and lead to a type that can stand in.
    fn can_redirect(
        &self,
        module: &Module,
        Use { user, position }: Use,
        mut from: Id,
    ) -> Option<bool> {
        let mut to = module.pointee(self.variable)?;
        for index in module.indices_from(self.variable, module.arg(user, position))? {
            let is_same_size =
                module.part_count(from) == module.part_count(to) && module.part_count(to).is_some();
            let names_a_member = module.op(index) == Op::Constant
                && module.scalar_width(module.ty(index)) == Some(32);
            if from != to && (!is_same_size || module.op(from) == Op::TypeStruct && !names_a_member)
            {
                return None;
            }
            (from, to) = (
                module.indexed_type(from, index)?,
                module.indexed_type(to, index)?,
            );
        }
        Some(is_convertible(module, from, to))
    }

    /// Whether the reads suit an array of push constants, which Vulkan lets only dynamically uniform values index.
    fn indexes_uniformly(&self, module: &Module, aliases: &mut Aliases) -> bool {
        self.reads.iter().all(|&Use { user, position }| {
            let mut ty = module.pointee(self.variable).unwrap_or_default();
            module
                .indices_from(self.variable, module.arg(user, position))
                .into_iter()
                .flatten()
                .all(|index| {
                    let is_array = module.op(ty) == Op::TypeArray;
                    ty = module.indexed_type(ty, index).unwrap_or_default();
                    !is_array
                        || aliases
                            .is_uniform(module, index, |id| counts_iterations(module, id, user))
                })
        })
    }

    /// A small value that is only loaded as a whole is better kept in a register.
    fn is_worth_replacing(&self, module: &Module, original: &Place) -> bool {
        let is_whole_load = |read: &Use| {
            Load::of(module, read.user).is_some_and(|load| load.pointer == self.variable)
        };
        matches!(
            module.op(module.pointee(self.variable).unwrap_or_default()),
            Op::TypeArray | Op::TypeImage
        ) || module.storage_class(original.root) == Some(StorageClass::Input)
            || !self.reads.iter().all(is_whole_load)
    }

    fn redirect_reads(&self, module: &mut Module, original: &Place, order: &IdMap<u32>) {
        let store = self.last_store();
        let as_id = |index: &Index| {
            index
                .id
                .some()
                .unwrap_or_else(|| module.u32_constant(index.position.unwrap_or(0)))
        };
        let indices: SmallVec<[Id; 6]> = original.path.iter().map(as_id).collect();
        let pointer = if indices.is_empty() {
            original.root
        } else {
            module.before(store).access_chain(original.root, &indices)
        };

        let mut retyper = Retyper::default();
        let mut redirected = FxHashMap::from_iter([(self.variable, pointer)]);
        for &Use {
            user: read,
            position,
        } in &self.reads
        {
            let old = module.arg(read, position);
            let chains = std::iter::successors(Some(old), |&chain| module.pointer_base(chain));
            let chains: SmallVec<[Id; 4]> = chains
                .take_while(|chain| !redirected.contains_key(chain))
                .collect();
            for &chain in chains.iter().rev() {
                let twin = module.duplicate(chain);
                module.move_before(
                    twin,
                    if self.is_complete_before(module, chain, order) {
                        chain
                    } else {
                        store
                    },
                );
                module.set_arg(
                    twin,
                    AccessChain::BASE,
                    redirected[&module.arg(chain, AccessChain::BASE)],
                );
                retyper.refresh(module, twin);
                redirected.insert(chain, twin);
            }
            let new = redirected[&old];
            module.set_arg(read, position, new);
            retyper.refresh(module, read);
            if original.is_non_uniform && !module.is_global(new) {
                [new, read]
                    .into_iter()
                    .for_each(|id| module.decorate(id, Decoration::NonUniform, &[]));
            }
            module.remove_if_dead(old);
        }
        let has_its_shape = is_convertible(
            module,
            original.ty(module),
            module.pointee(self.variable).unwrap_or_default(),
        );
        for declare in distinct_declares(module, self.variable)
            .into_iter()
            .filter(|_| has_its_shape)
        {
            module.add_debug_home(declare, pointer, &[], store);
        }
        module
            .debug_declares(self.variable)
            .into_iter()
            .for_each(|declare| module.remove(declare));
    }
}

/// Whether `id` goes from a constant in constant steps, in a loop that `user` is in.
fn counts_iterations(module: &Module, id: Id, user: Id) -> bool {
    let Some(phi) = Phi::of(module, id) else {
        return false;
    };
    let header = module.block(id);
    let is_step = |value| {
        matches!(module.op(value), Op::IAdd | Op::ISub)
            && module
                .ids(value)
                .all(|term| term == id || module.is_constant(term))
    };
    module.continue_target(header).is_some()
        && !module.is_after_loop_of(header, module.block(user))
        && phi.incoming().len() == 2
        && phi
            .values()
            .all(|value| module.is_constant(value) || is_step(value))
}

fn place_of(module: &Module, pointer: Id) -> Option<Place> {
    let root = module.pointer_root(pointer);
    let mut ty = Variable::of(module, root).and(module.pointee(root))?;
    let indices = module.indices_from(root, pointer)?;
    let chains = std::iter::successors(Some(pointer), |&pointer| module.pointer_base(pointer));
    let is_non_uniform = chains
        .chain(indices.iter().copied())
        .any(|id| module.has_decoration(id, Decoration::NonUniform));
    let step = |&id: &Id| {
        let position = constant_index(module, ty, id);
        ty = module.indexed_type(ty, id)?;
        Some(Index { position, id })
    };
    Some(Place {
        root,
        path: indices.iter().map(step).collect::<Option<_>>()?,
        is_non_uniform,
    })
}

/// The load that `value` is a part or copy of, and the place of that part.
fn source_of(module: &Module, mut value: Id) -> Option<(Id, Place)> {
    let (mut reversed, mut is_non_uniform) = (Path::new(), false);
    loop {
        is_non_uniform |= module.has_decoration(value, Decoration::NonUniform);
        match module.op(value) {
            Op::CopyObject | Op::CopyLogical => {}
            Op::CompositeExtract => reversed.extend(
                Extract::of(module, value)?
                    .indices
                    .iter()
                    .rev()
                    .map(|&at| Index::literal(at)),
            ),
            _ => break,
        }
        value = module.arg(value, 0);
    }
    let mut place = place_of(module, Load::of(module, value)?.pointer)?;
    place.path.extend(reversed.into_iter().rev());
    place.is_non_uniform |= is_non_uniform;
    Some((value, place))
}

/// Each part of a composite that is put together by a construct or by inserts, with its position.
fn parts_of(module: &Module, mut value: Id) -> Option<Vec<(Id, u32)>> {
    while matches!(module.op(value), Op::CopyObject | Op::CopyLogical) {
        value = module.arg(value, 0);
    }
    let count = module.part_count(module.ty(value))?;
    let mut parts: Vec<(Id, u32)> = Construct::of(module, value)
        .iter()
        .flat_map(|all| all.parts.iter().zip(0..))
        .collect();
    let mut covered = FxHashSet::default();
    while (parts.len() as u64) < count {
        let Insert {
            value: part,
            composite,
            indices: &[position],
        } = Insert::of(module, value)?
        else {
            return None;
        };
        parts.extend(covered.insert(position).then_some((part, position)));
        value = composite;
    }
    Some(parts)
}
