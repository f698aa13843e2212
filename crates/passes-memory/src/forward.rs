//! `--forward-memory`: reuses what was last stored to or loaded from memory of any kind, and drops needless stores.
//!
//! ```text
//! store buffer[i], a
//! x = load buffer[i]              x = a
//! store buffer[i], f(x)     =>    store buffer[i], f(x)
//! ```
//!
//! Another invocation may change memory only across a barrier or an atomic operation, or where the access says so:
//! `Volatile`, `Coherent` and the operands of the Vulkan memory model. What is known ends there, and at each write
//! that the alias analysis cannot tell apart.

use std::ops::Range;

use smallvec::SmallVec;
use spirvana_grammar::{ExecutionModel, MemoryAccess};
use spirvana_ir::analysis::Aliases;
use spirvana_ir::prelude::*;

use crate::locals::only_hints;

/// How many places are remembered at once, and how many writes of a loop are told apart from them.
const MOST_PLACES: usize = 16;

/// Pointers with what they hold.
type Contents = SmallVec<[(Id, Id); 4]>;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let has_helpers = module
        .entry_points()
        .any(|(_, entry)| entry.model == ExecutionModel::Fragment);
    let mut pass = Forwarder {
        aliases: Aliases::default(),
        has_helpers,
        contents: Contents::new(),
        unread: Vec::new(),
    };
    for function in module.bodies() {
        if module.count(function, Op::Load) + module.count(function, Op::Store) > 1 {
            pass.function(module, function);
        }
    }
    Ok(())
}

struct Forwarder {
    aliases: Aliases,
    /// The stores of a helper invocation to a buffer have no effect.
    has_helpers: bool,
    contents: Contents,
    /// The stores of the block that nothing may have read yet.
    unread: Vec<Id>,
}

/// The instructions of a function that may change memory, in structured order.
struct Writes {
    all: Vec<Id>,
    /// How many come before each block.
    before: BlockMap<usize>,
}

impl Writes {
    fn new(module: &Module, order: &[Block]) -> Self {
        let mut writes = Self {
            all: Vec::new(),
            before: BlockMap::new(module, order[0].function()),
        };
        for &block in order {
            writes.before[block] = writes.all.len();
            writes.all.extend(
                module
                    .insts(block)
                    .filter(|&id| may_write(module.effects(id))),
            );
        }
        writes
    }

    fn of_loop(&self, header: Block, merge: Block) -> Range<usize> {
        self.before[header]..self.before[merge]
    }
}

/// An observable read may be the one that makes other invocations' writes visible.
fn may_write(effects: Effects) -> bool {
    !effects.is_removable() && effects != Effects::PINNED | Effects::OBSERVABLE
}

impl Forwarder {
    fn function(&mut self, module: &mut Module, function: Function) {
        let cfg = module.cfg(function);
        let order = cfg.structure(module).order();
        let (mut at_end, mut writes) = (BlockMap::<Option<Contents>>::new(module, function), None);
        for &block in order.iter().filter(|&&block| cfg.is_reachable(block)) {
            let mut reached = cfg
                .predecessors(block)
                .filter_map(|from| at_end[from].as_ref());
            self.contents = reached.next().cloned().unwrap_or_default();
            reached.for_each(|other| self.contents.retain(|entry| other.contains(entry)));
            let is_ahead = |from: Block| at_end[from].is_none() && cfg.is_reachable(from);
            if !self.contents.is_empty() && cfg.predecessors(block).any(is_ahead) {
                // In a kernel, a loop's declaration is only a hint.
                let is_loop = module.continue_target(block).is_some()
                    && module.has_capability(Capability::Shader);
                let writes = &*writes.get_or_insert_with(|| Writes::new(module, order));
                let merge = module.merge_block(block).filter(|_| is_loop);
                match merge.and_then(|merge| writes.all.get(writes.of_loop(block, merge))) {
                    Some(within) if within.len() <= MOST_PLACES => {
                        within.iter().for_each(|&id| self.forget(module, id))
                    }
                    _ => self.contents.clear(),
                }
            }
            self.unread.clear();
            let mut cursor = Cursor::block(module, block);
            while let Some(id) = cursor.next(module) {
                self.visit(module, id);
            }
            at_end[block] = Some(std::mem::take(&mut self.contents));
        }
    }

    #[inline]
    fn visit(&mut self, module: &mut Module, id: Id) {
        let effects = module.effects(id);
        if effects.is_repeatable() {
            return;
        }
        match (Load::of(module, id), Store::of(module, id)) {
            (Some(Load { pointer, access }), _) if effects.is_removable() => {
                if !self.aliases.is_constant(module, pointer) {
                    self.load(module, id, pointer, access);
                }
            }
            (_, Some(store))
                if !effects.intersects(Effects::OBSERVABLE)
                    && is_plain(module, store.pointer, store.access) =>
            {
                self.store(module, id, store);
            }
            _ => {
                if effects.intersects(Effects::READS) || may_write(effects) {
                    self.unread.clear();
                }
                if may_write(effects) {
                    self.forget(module, id);
                }
            }
        }
    }

    fn load(&mut self, module: &mut Module, id: Id, pointer: Id, access: MemoryAccess) {
        let is_plain = is_plain(module, pointer, access);
        let is_relaxed = |id| module.has_decoration(id, Decoration::RelaxedPrecision);
        let fits = |value| {
            module.ty(value) == module.ty(id)
                && module.can_replace(id, value)
                && (module.op(value) != Op::Load || is_relaxed(id) || !is_relaxed(value))
                && !module.has_decoration(value, Decoration::FPRoundingMode)
        };
        if let Some(value) = self.held(pointer).filter(|&value| is_plain && fits(value)) {
            return module.replace(id, value);
        }
        self.unread.retain(|&store| {
            !self
                .aliases
                .may_overlap(module, module.arg(store, Store::POINTER), pointer)
        });
        if is_plain {
            self.remember(pointer, id);
        }
    }

    fn store(&mut self, module: &mut Module, id: Id, Store { pointer, value, .. }: Store) {
        if self.held(pointer) == Some(value) {
            return module.remove(id);
        }
        let is_overwritten = |&store: &Id| {
            Store::of(module, store)
                .is_some_and(|it| it.pointer == pointer && module.ty(it.value) == module.ty(value))
        };
        if let Some(position) = self.unread.iter().position(is_overwritten) {
            module.remove(self.unread.remove(position));
        }
        if self.unread.len() == MOST_PLACES {
            self.unread.remove(0);
        }
        self.unread.push(id);
        self.forget(module, id);
        if !self.has_helpers
            || module.is_private_memory(pointer)
            || module.storage_class(pointer) == Some(StorageClass::Output)
        {
            self.remember(pointer, value);
        }
    }

    fn held(&self, pointer: Id) -> Option<Id> {
        self.contents
            .iter()
            .rfind(|entry| entry.0 == pointer)
            .map(|entry| entry.1)
    }

    fn remember(&mut self, pointer: Id, value: Id) {
        if self.contents.len() == MOST_PLACES {
            self.contents.remove(0);
        }
        self.contents.push((pointer, value));
    }

    /// Drops what `write` may change.
    fn forget(&mut self, module: &Module, write: Id) {
        match module.op(write) {
            Op::Store if !module.effects(write).intersects(Effects::OBSERVABLE) => {
                let written = module.arg(write, Store::POINTER);
                self.contents.retain(|entry| {
                    entry.0 != written && !self.aliases.may_overlap(module, entry.0, written)
                });
            }
            Op::Load | Op::ControlBarrier | Op::MemoryBarrier | Op::ImageWrite => {
                self.contents
                    .retain(|entry| module.is_private_memory(entry.0));
            }
            _ => self.contents.clear(),
        }
    }
}

/// Whether nothing says that other invocations, or the implementation, take part in the access.
fn is_plain(module: &Module, pointer: Id, access: MemoryAccess) -> bool {
    module.is_private_memory(pointer)
        || only_hints(access)
            && !matches!(
                module.storage_class(pointer),
                Some(StorageClass::Input | StorageClass::Image) | None
            )
            && !module.memory_may_have(pointer, Decoration::Coherent)
}
