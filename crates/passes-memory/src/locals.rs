//! What the passes on local variables need to know of each one.

use smallvec::SmallVec;
use spirvana_grammar::MemoryAccess;
use spirvana_ir::PointerUse;
use spirvana_ir::prelude::*;

/// How a local variable is used. All its accesses are in sight, and none is volatile.
#[derive(Clone, Copy, Default)]
pub struct Accesses {
    pub whole_loads: u32,
    pub whole_stores: u32,
    /// One of the stores of the whole.
    pub store: Id,
    /// Whether anything but a load of the whole reads it.
    pub other_reads: bool,
    /// Whether anything but a store of the whole writes it.
    pub other_writes: bool,
    /// Whether anything but loads and stores accesses it.
    pub other_instructions: bool,
}

impl Accesses {
    /// None if the variable's address escapes or it must stay in memory.
    pub fn of(module: &Module, variable: Id) -> Option<Self> {
        let pointee = module
            .pointee(variable)
            .filter(|_| !module.is_volatile_memory(variable))?;
        let mut accesses = Self::default();
        for (Use { user, position }, kind) in module.pointer_uses(variable) {
            let is_whole = || whole_variable(module, module.arg(user, position)) == variable;
            accesses.other_instructions |=
                kind != PointerUse::Derives && !matches!(module.op(user), Op::Load | Op::Store);
            match kind {
                PointerUse::Derives => {}
                PointerUse::Escapes => return None,
                _ if is_volatile(module, user) => return None,
                PointerUse::Reads if module.op(user) == Op::Load && is_whole() => {
                    accesses.whole_loads += 1
                }
                PointerUse::Reads => accesses.other_reads = true,
                PointerUse::Writes => match Store::of(module, user) {
                    // --relax-struct-store allows a value that cannot stand in for a load.
                    Some(Store { value, .. })
                        if module.ty(value) != pointee && module.op(pointee) == Op::TypeStruct =>
                    {
                        accesses.other_writes = true;
                    }
                    Some(_) if is_whole() => {
                        (accesses.whole_stores, accesses.store) = (accesses.whole_stores + 1, user)
                    }
                    _ => accesses.other_writes = true,
                },
            }
        }
        Some(accesses)
    }

    /// Whether it is only loaded and stored as a whole.
    pub fn is_whole(self) -> bool {
        !self.other_reads && !self.other_writes
    }
}

/// Whether the memory operand of a load, store or copy is `Volatile`.
#[inline]
pub fn is_volatile(module: &Module, access: Id) -> bool {
    let mask = match module.op(access) {
        Op::Load => Load::of(module, access).map(|load| load.access),
        Op::Store => Store::of(module, access).map(|store| store.access),
        Op::CopyMemory | Op::CopyMemorySized => {
            return module.effects(access).intersects(Effects::OBSERVABLE);
        }
        _ => None,
    };
    mask.is_some_and(|mask| mask.contains(MemoryAccess::Volatile))
}

/// Whether a memory operand says nothing of order or of other invocations.
pub fn only_hints(access: MemoryAccess) -> bool {
    access.without(MemoryAccess::Aligned | MemoryAccess::Nontemporal) == MemoryAccess::None
}

/// What `pointer` is, under any copies and access chains without indices.
#[inline]
pub fn whole_variable(module: &Module, mut pointer: Id) -> Id {
    while matches!(
        module.op(pointer),
        Op::CopyObject | Op::AccessChain | Op::InBoundsAccessChain
    ) && module.words(pointer).len() == 1
    {
        pointer = module.arg(pointer, AccessChain::BASE);
    }
    pointer
}

/// The functions that have local variables.
pub fn functions_with_locals(module: &Module) -> Vec<Function> {
    let mut functions = module.bodies();
    functions.retain(|&function| module.may_contain(function, &[Op::Variable]));
    functions
}

/// The value that a variable starts with.
pub fn initializer(module: &Module, variable: Id) -> Option<Id> {
    Variable::of(module, variable)?.initializer
}

/// The position of the part that the constant `index` selects in a composite of type `ty`, if it is in bounds.
pub fn constant_index(module: &Module, ty: Id, index: Id) -> Option<u32> {
    let position = u32::try_from(module.constant_i64(index)?).ok()?;
    (u64::from(position) < module.part_count(ty)?).then_some(position)
}

/// Gives `to` the decoration `kind`, which has no operands, if `from` has it.
#[inline]
pub fn inherit(module: &mut Module, from: Id, to: Id, kind: Decoration) {
    if module.has_decoration(from, kind) {
        module.decorate(to, kind, &[]);
    }
}

/// The debug instructions that put a source variable in `variable`, without the repeats that copied code leaves.
pub fn distinct_declares(module: &Module, variable: Id) -> SmallVec<[Id; 2]> {
    let mut declares = module.debug_declares(variable);
    let contents = |&declare: &Id| (module.words(declare), module.location(declare).scope);
    declares.sort_by_key(contents);
    declares.dedup_by_key(|declare| contents(declare));
    declares
}

/// Has the debugger follow the values that are stored in `variable` instead of its memory. The variable is only
/// stored as a whole. Returns the removed declarations.
pub fn describe_by_values(module: &mut Module, variable: Id) -> SmallVec<[Id; 2]> {
    let declares = distinct_declares(module, variable);
    if !declares.is_empty() {
        let stores = module.pointer_uses(variable).map(|(found, _)| found.user);
        let stored = stores.filter_map(|store| Some((store, Store::of(module, store)?.value)));
        let values: Vec<(Id, Id)> = stored
            .chain(initializer(module, variable).map(|value| (variable, value)))
            .collect();
        for (anchor, value) in values {
            for &declare in &declares {
                module.add_debug_value(declare, value, &[], anchor);
            }
        }
        module
            .debug_declares(variable)
            .into_iter()
            .for_each(|declare| module.remove(declare));
    }
    declares
}
