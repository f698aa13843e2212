//! Reads from the original of a local variable that only holds a copy of other memory.
//!
//! ```text
//! store t, load u[k]              store t, load u[k]      (now dead)
//! x = load t[i]             =>    x = load u[k][i]
//! ```
//!
//! The copy may be made whole or part by part, and may change the layout on the way. All its stores
//! come before all reads. The original never changes, or nothing can write it between the copy and
//! the last read. Each read has to be allowed in its place, with its indices: not every index may
//! choose a descriptor or a push constant.

mod original;
mod redirect;
mod window;

use spirvana_ir::PointerUse;
use spirvana_ir::analysis::Aliases;
use spirvana_ir::prelude::*;

use crate::locals::{functions_with_locals, initializer, is_volatile};
use crate::retype::is_convertible;
use crate::writes::Writes;
use original::Original;

/// The position of each instruction in its function, as it is written.
type Order = IdMap<u32>;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut aliases = Aliases::new(&context.options);
    let mut order = Order::default();
    for function in functions_with_locals(module) {
        let copies = find_copies(module, function, &mut order);
        // Only an original that can change needs the list of writes.
        let mut writes: Option<Writes> = None;
        for copy in copies {
            let mut reads = copy.reads.iter();
            if !reads.all(|read| copy.is_complete_before(module, read.user, &order)) {
                continue;
            }
            let Some(original) = Original::of(module, &copy.stores) else {
                continue;
            };
            if !copy.is_worth_replacing(module, &original)
                || !copy.may_read_later(module, &original)
                || !copy.may_use_indices(module, &mut aliases, &original)
            {
                continue;
            }

            let mut loads = original.loads.iter();
            let never_changes = loads.all(|&load| aliases.ignores_writes(module, load));
            let is_still_the_same = never_changes
                || copy.has_computed_index(module)
                    && copy.outlives_no_write(module, &mut aliases, &original, &order, &mut writes);
            if is_still_the_same {
                let pointer = copy.redirect_reads(module, &original, &order);
                copy.describe(module, never_changes.then_some(pointer));
            }
        }
    }
    Ok(())
}

/// The variables of `function` that may be copies. If there are any, `order` is filled for it.
fn find_copies(module: &Module, function: Function, order: &mut Order) -> Vec<LocalCopy> {
    let variables = module.local_variables(function);
    let mut copies: Vec<LocalCopy> = variables
        .filter_map(|variable| LocalCopy::of(module, variable))
        .collect();
    if copies.is_empty() {
        return copies;
    }
    for (id, position) in module.body(function).zip(1..) {
        order[id] = position;
    }
    for copy in &mut copies {
        copy.stores.sort_by_key(|&store| order[store]);
    }
    // A copy of a copy comes after it, and then finds the original.
    copies.sort_by_key(|copy| order[copy.last_store()]);
    copies
}

/// A local variable that only the stores of one block write, and whose readers could read other
/// memory.
struct LocalCopy {
    variable: Id,
    /// What it holds.
    ty: Id,
    /// At least one.
    stores: Vec<Id>,
    reads: Vec<Use>,
}

impl LocalCopy {
    fn of(module: &Module, variable: Id) -> Option<Self> {
        let ty = module.pointee(variable)?;
        if initializer(module, variable).is_some() || module.is_volatile_memory(variable) {
            return None;
        }
        let mut stores = Vec::new();
        let mut reads = Vec::new();
        for (found, kind) in module.pointer_uses(variable) {
            match (kind, module.op(found.user)) {
                _ if is_volatile(module, found.user) => return None,
                (
                    PointerUse::Derives,
                    Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject,
                ) => {}
                (PointerUse::Writes, Op::Store) => stores.push(found.user),
                (PointerUse::Reads, Op::Load | Op::ImageTexelPointer | Op::ExtInst) => {
                    reads.push(found);
                }
                _ => return None,
            }
        }
        let block = module.block(*stores.first()?);
        let is_one_block = stores.iter().all(|&store| module.block(store) == block);
        is_one_block.then_some(Self {
            variable,
            ty,
            stores,
            reads,
        })
    }

    fn last_store(&self) -> Id {
        *self.stores.last().expect("a copy has a store")
    }

    /// Whether every path to `id` passes all the stores.
    fn is_complete_before(&self, module: &Module, id: Id, order: &Order) -> bool {
        let store = self.last_store();
        let store_block = module.block(store);
        let block = module.block(id);
        if block == store_block {
            order[store] < order[id]
        } else {
            module.cfg(block.function()).dominates(store_block, block)
        }
    }

    /// A small value that is only loaded as a whole is better kept in a register.
    fn is_worth_replacing(&self, module: &Module, original: &Original) -> bool {
        let is_whole_load = |read: &Use| {
            Load::of(module, read.user).is_some_and(|load| load.pointer == self.variable)
        };
        matches!(module.op(self.ty), Op::TypeArray | Op::TypeImage)
            || module.storage_class(original.root) == Some(StorageClass::Input)
            || !self.reads.iter().all(is_whole_load)
    }

    /// Whether a read has an index that keeps the copy from ever becoming values.
    fn has_computed_index(&self, module: &Module) -> bool {
        let mut pointers = self
            .reads
            .iter()
            .map(|read| module.arg(read.user, read.position));
        pointers.any(|pointer| module.whole_within_bounds(pointer).is_none())
    }

    /// Whether the loads of the original may run where the reads are. One whose index only some
    /// invocations agree on has to stay among those.
    fn may_read_later(&self, module: &Module, original: &Original) -> bool {
        // A copy of an image has to go all the same, to make the module legal.
        if module.storage_class(original.root) == Some(StorageClass::UniformConstant) {
            return true;
        }
        // Invocations that have met again stay together, so the latest read speaks for all.
        let cfg = module.cfg(module.block(self.variable).function());
        let structure = cfg.structure(module);
        let read_blocks = self.reads.iter().map(|read| module.block(read.user));
        let Some(latest) = read_blocks.max_by_key(|&block| structure[block].position) else {
            return true;
        };
        let mut loads = original.loads.iter();
        loads.all(|&load| module.may_run(load, Place::Below(latest)))
    }

    fn may_use_indices(&self, module: &Module, aliases: &mut Aliases, original: &Original) -> bool {
        let mut reads = self.reads.iter();
        reads.all(|&read| self.indices_fit(module, aliases, original, read) == Some(true))
    }

    /// Whether the indices of `read` may select from the original too, and lead to a type that can
    /// stand in for the one that it reads.
    fn indices_fit(
        &self,
        module: &Module,
        aliases: &mut Aliases,
        original: &Original,
        read: Use,
    ) -> Option<bool> {
        let block = module.block(read.user);
        let indices = module.indices_from(self.variable, module.arg(read.user, read.position))?;
        let mut in_original = original.ty;
        let mut in_copy = self.ty;
        for (depth, index) in (original.path.len()..).zip(indices) {
            if !selects_alike(module, in_original, in_copy, index)
                || !aliases.may_index(module, original.root, depth, in_original, index, block)
            {
                return Some(false);
            }
            in_original = module.indexed_type(in_original, index)?;
            in_copy = module.indexed_type(in_copy, index)?;
        }
        Some(is_convertible(module, in_original, in_copy))
    }
}

/// Whether `index`, which selects from a `copy`, selects the same part of an `original`.
fn selects_alike(module: &Module, original: Id, copy: Id, index: Id) -> bool {
    if original == copy {
        return true;
    }
    let count = module.part_count(copy);
    let is_same_size = count.is_some() && count == module.part_count(original);
    let can_name_a_member =
        module.op(index) == Op::Constant && module.scalar_width(module.ty(index)) == Some(32);
    is_same_size && (module.op(original) != Op::TypeStruct || can_name_a_member)
}
