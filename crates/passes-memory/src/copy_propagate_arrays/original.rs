//! Finding the memory that a local variable was copied from.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirvana_ir::prelude::*;

use crate::locals::constant_index;

/// The part of a variable that every stored value comes from, each from its own position.
pub struct Original {
    pub root: Id,
    pub path: Path,
    /// The type of that part.
    pub ty: Id,
    /// Whether an index on the path was said to differ between invocations.
    pub is_non_uniform: bool,
    /// The loads that made the copy. None is volatile or orders other accesses.
    pub loads: Vec<Id>,
}

pub type Path = SmallVec<[Index; 6]>;

#[derive(Clone, Copy)]
pub enum Index {
    /// A position within bounds, with the constant that states it if there is one.
    Known(u32, Option<Id>),
    Computed(Id),
}

impl PartialEq for Index {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Known(one, _), Self::Known(other, _)) => one == other,
            (Self::Computed(one), Self::Computed(other)) => one == other,
            _ => false,
        }
    }
}

/// A part of a variable.
struct Part {
    root: Id,
    path: Path,
    is_non_uniform: bool,
}

impl Original {
    /// The original of the variable that `stores` write, if it has one.
    pub fn of(module: &Module, stores: &[Id]) -> Option<Self> {
        let mut original = None;
        // Each value, with the path to where it ends up in the copy.
        let mut pending = Vec::new();
        for &store in stores {
            let Store { pointer, value, .. } = Store::of(module, store)?;
            let target = Part::at(module, pointer)?.path;
            // With a computed index, a store in a loop could leave parts from several originals.
            let is_computed = |index: &Index| matches!(index, Index::Computed(_));
            if target.iter().any(is_computed) {
                return None;
            }

            pending.push((value, target));
            while let Some((value, target)) = pending.pop() {
                if let Some((load, source)) = Part::loaded_as(module, value) {
                    Self::add_source(&mut original, module, load, source, &target)?;
                    continue;
                }
                for (part, position) in parts_of(module, value)? {
                    let mut part_target = target.clone();
                    part_target.push(Index::Known(position, None));
                    pending.push((part, part_target));
                }
            }
        }
        original
    }

    /// Notes that `load` gives the part `source`, which goes to `target` in the copy. None if that
    /// does not fit the original found so far.
    fn add_source(
        original: &mut Option<Self>,
        module: &Module,
        load: Id,
        mut source: Part,
        target: &[Index],
    ) -> Option<()> {
        if !source.path.ends_with(target) || !module.effects(load).is_removable() {
            return None;
        }
        source.path.truncate(source.path.len() - target.len());
        match original {
            Some(known) if known.root == source.root && known.path == source.path => {
                known.is_non_uniform |= source.is_non_uniform;
                known.loads.push(load);
            }
            Some(_) => return None,
            None => {
                *original = Some(Self {
                    ty: source.ty(module)?,
                    root: source.root,
                    path: source.path,
                    is_non_uniform: source.is_non_uniform,
                    loads: vec![load],
                });
            }
        }
        Some(())
    }
}

impl Part {
    /// What `pointer` points to, if it leads back to a variable.
    fn at(module: &Module, pointer: Id) -> Option<Self> {
        let root = module.pointer_root(pointer);
        let mut ty = Variable::of(module, root).and(module.pointee(root))?;
        let indices = module.indices_from(root, pointer)?;
        let mut path = Path::new();
        for &index in &indices {
            path.push(match constant_index(module, ty, index) {
                Some(position) => Index::Known(position, Some(index)),
                None => Index::Computed(index),
            });
            ty = module.indexed_type(ty, index)?;
        }
        Some(Self {
            root,
            path,
            is_non_uniform: is_marked_non_uniform(module, pointer),
        })
    }

    /// The load that `value` is a part or copy of, and where that part is in memory.
    fn loaded_as(module: &Module, mut value: Id) -> Option<(Id, Self)> {
        let mut extracted_backwards = SmallVec::<[u32; 6]>::new();
        let mut is_non_uniform = false;
        let load = loop {
            is_non_uniform |= module.has_decoration(value, Decoration::NonUniform);
            if let Some(load) = Load::of(module, value) {
                break load;
            }
            value = match Extract::of(module, value) {
                Some(extract) => {
                    extracted_backwards.extend(extract.indices.iter().rev().copied());
                    extract.composite
                }
                None => copied_value(module, value)?,
            };
        };

        let mut part = Self::at(module, load.pointer)?;
        for &position in extracted_backwards.iter().rev() {
            part.path.push(Index::Known(position, None));
        }
        part.is_non_uniform |= is_non_uniform;
        Some((value, part))
    }

    fn ty(&self, module: &Module) -> Option<Id> {
        let mut ty = module.pointee(self.root)?;
        for index in &self.path {
            ty = match *index {
                Index::Known(position, _) => module.part_type(ty, position)?,
                Index::Computed(index) => module.indexed_type(ty, index)?,
            };
        }
        Some(ty)
    }
}

/// Whether `pointer`, one of its bases or one of their indices is `NonUniform`.
pub fn is_marked_non_uniform(module: &Module, pointer: Id) -> bool {
    let is_marked = |id| module.has_decoration(id, Decoration::NonUniform);
    module.may_mention(Decoration::NonUniform)
        && module.pointer_ancestry(pointer).any(|link| {
            let chain = AccessChain::of(module, link);
            is_marked(link) || chain.is_some_and(|chain| chain.indices.iter().any(is_marked))
        })
}

/// What `value` is a copy of, perhaps with another layout.
fn copied_value(module: &Module, value: Id) -> Option<Id> {
    match module.op(value) {
        Op::CopyObject => Some(module.arg(value, CopyObject::VALUE)),
        Op::CopyLogical => Some(module.arg(value, CopyLogical::VALUE)),
        _ => None,
    }
}

/// Each part of a composite that is put together by a construct or by inserts, with its position.
fn parts_of(module: &Module, mut value: Id) -> Option<Vec<(Id, u32)>> {
    while let Some(copied) = copied_value(module, value) {
        value = copied;
    }
    let count = module.part_count(module.ty(value))?;
    if let Some(construct) = Construct::of(module, value) {
        // A vector can also be made of shorter vectors.
        let is_part_by_part = construct.parts.len() as u64 == count;
        return is_part_by_part.then(|| construct.parts.iter().zip(0..).collect());
    }

    let mut parts = Vec::new();
    let mut covered = FxHashSet::default();
    while (parts.len() as u64) < count {
        let insert = Insert::of(module, value)?;
        let &[position] = insert.indices else {
            return None;
        };
        // The walk goes backwards, so the first insert at a position is the one that counts.
        if covered.insert(position) {
            parts.push((insert.value, position));
        }
        value = insert.composite;
    }
    Some(parts)
}
