//! The instructions that may change memory, and what each of them may change.

use spirvana_grammar::MemoryAccess;
use spirvana_ir::analysis::Aliases;
use spirvana_ir::prelude::*;

use crate::locals::only_hints;

/// The instructions of a function that [may write](may_write), in structured order.
pub struct Writes {
    all: Vec<Id>,
    /// How many come before each block.
    before: BlockMap<usize>,
}

impl Writes {
    /// `order` is the structured order of a function's blocks.
    pub fn new(module: &Module, order: &[Block]) -> Self {
        let mut all = Vec::new();
        let mut before = BlockMap::new(module, order[0].function());
        for &block in order {
            before[block] = all.len();
            let insts = module.insts(block);
            all.extend(insts.filter(|&id| may_write(module.effects(id))));
        }
        Self { all, before }
    }

    pub fn all(&self) -> &[Id] {
        &self.all
    }

    /// The writes in the loop at `header`. None if it heads no loop whose extent is known.
    pub fn in_loop(&self, module: &Module, header: Block) -> Option<&[Id]> {
        // In a kernel, a loop's declaration is only a hint.
        if module.continue_target(header).is_none() || !module.has_capability(Capability::Shader) {
            return None;
        }
        let merge = module.merge_block(header)?;
        self.all.get(self.before[header]..self.before[merge])
    }
}

/// Whether memory may hold something else after an instruction with these effects. An observable
/// read counts, since it may be the one that makes other invocations' writes visible.
pub fn may_write(effects: Effects) -> bool {
    let is_control_flow = effects == Effects::PINNED | Effects::OBSERVABLE;
    !effects.is_removable() && !is_control_flow
}

/// Whether `write`, which [may write](may_write), may change what is at `pointer`.
pub fn may_change(module: &Module, aliases: &mut Aliases, write: Id, pointer: Id) -> bool {
    match module.op(write) {
        Op::Store if !module.effects(write).intersects(Effects::OBSERVABLE) => {
            let written = module.arg(write, Store::POINTER);
            written == pointer || aliases.may_overlap(module, pointer, written)
        }
        Op::Load | Op::ControlBarrier | Op::MemoryBarrier | Op::ImageWrite => {
            !module.is_private_memory(pointer)
        }
        _ => true,
    }
}

/// Whether nothing says that other invocations, or the implementation, take part in an access.
pub fn is_plain_access(module: &Module, pointer: Id, access: MemoryAccess) -> bool {
    match module.storage_class(pointer) {
        Some(StorageClass::Function | StorageClass::Private) => true,
        Some(StorageClass::Input | StorageClass::Image) | None => false,
        Some(_) => only_hints(access) && !module.memory_may_have(pointer, Decoration::Coherent),
    }
}

/// Whether `id` is a store that is [plain](is_plain_access) and not volatile.
pub fn is_plain_store(module: &Module, id: Id) -> bool {
    Store::of(module, id).is_some_and(|store| {
        !module.effects(id).intersects(Effects::OBSERVABLE)
            && is_plain_access(module, store.pointer, store.access)
    })
}
