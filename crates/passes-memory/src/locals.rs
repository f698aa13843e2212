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
    pub store: Option<Id>,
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
        let ty = module.pointee(variable)?;
        if module.is_volatile_memory(variable) {
            return None;
        }
        let mut accesses = Self::default();
        for (Use { user, position }, kind) in module.pointer_uses(variable) {
            if kind == PointerUse::Derives {
                continue;
            }
            if kind == PointerUse::Escapes || is_volatile(module, user) {
                return None;
            }
            let is_whole = whole_variable(module, module.arg(user, position)) == variable;
            match module.op(user) {
                Op::Load if is_whole => accesses.whole_loads += 1,
                Op::Store if is_whole && !stores_other_struct(module, user, ty) => {
                    accesses.whole_stores += 1;
                    accesses.store = Some(user);
                }
                op => {
                    accesses.other_reads |= kind == PointerUse::Reads;
                    accesses.other_writes |= kind == PointerUse::Writes;
                    accesses.other_instructions |= !matches!(op, Op::Load | Op::Store);
                }
            }
        }
        Some(accesses)
    }

    /// Whether it is only loaded and stored as a whole.
    pub fn is_whole(self) -> bool {
        !self.other_reads && !self.other_writes
    }
}

/// `--relax-struct-store` allows a store of a value that cannot stand in for a load of `ty`.
fn stores_other_struct(module: &Module, store: Id, ty: Id) -> bool {
    module.ty(module.arg(store, Store::VALUE)) != ty && module.op(ty) == Op::TypeStruct
}

/// A record for some of the variables of one function. It is made once for a run of a pass, and
/// clearing it costs no more than filling it did.
pub struct VariableTable<T> {
    positions: IdMap<Option<u32>>,
    entries: Vec<(Id, T)>,
}

impl<T> Default for VariableTable<T> {
    fn default() -> Self {
        Self {
            positions: IdMap::default(),
            entries: Vec::new(),
        }
    }
}

impl<T> VariableTable<T> {
    pub fn clear(&mut self) {
        for (variable, _) in self.entries.drain(..) {
            self.positions[variable] = None;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn insert(&mut self, variable: Id, record: T) {
        debug_assert!(self.positions[variable].is_none());
        self.positions[variable] = Some(self.entries.len() as u32);
        self.entries.push((variable, record));
    }

    /// How many variables were inserted before `variable`.
    #[inline]
    pub fn position(&self, variable: Id) -> Option<u32> {
        self.positions[variable]
    }

    #[inline]
    pub fn get_mut(&mut self, variable: Id) -> Option<&mut T> {
        let position = self.position(variable)?;
        Some(self.at(position).1)
    }

    /// The variable at a [`Self::position`], with its record.
    #[inline]
    pub fn at(&mut self, position: u32) -> (Id, &mut T) {
        let (variable, record) = &mut self.entries[position as usize];
        (*variable, record)
    }

    /// Each variable with its record, in the order of insertion.
    pub fn iter(&self) -> impl Iterator<Item = (Id, &T)> {
        let entries = self.entries.iter();
        entries.map(|(variable, record)| (*variable, record))
    }
}

/// Whether a load, store or copy is volatile by its memory operands.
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
pub fn whole_variable(module: &Module, pointer: Id) -> Id {
    let is_only_a_copy = |link: Id| {
        module.op(link) == Op::CopyObject
            || AccessChain::of(module, link).is_some_and(|chain| chain.indices.is_empty())
    };
    if !is_only_a_copy(pointer) {
        return pointer;
    }
    let mut ancestry = module.pointer_ancestry(pointer);
    // A chain that is too long to follow leads to no variable.
    ancestry
        .find(|&link| !is_only_a_copy(link))
        .unwrap_or(pointer)
}

/// The functions that have local variables.
pub fn functions_with_locals(module: &Module) -> Vec<Function> {
    let mut functions = module.bodies();
    functions.retain(|&function| module.may_contain(function, &[Op::Variable]));
    functions
}

/// The functions that have more than one load or store.
pub fn functions_with_accesses(module: &Module) -> Vec<Function> {
    let mut functions = module.bodies();
    functions.retain(|&function| {
        module.count(function, Op::Load) + module.count(function, Op::Store) > 1
    });
    functions
}

/// The value that a variable starts with.
pub fn initializer(module: &Module, variable: Id) -> Option<Id> {
    Variable::of(module, variable)?.initializer
}

/// The position of the part that `index` selects in a composite of type `ty`, if it is a constant
/// within bounds.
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

/// The debug instructions that put a source variable in `variable`, without the repeats that copied
/// code leaves.
pub fn distinct_declares(module: &Module, variable: Id) -> SmallVec<[Id; 2]> {
    let mut declares = module.debug_declares(variable);
    let contents = |&declare: &Id| (module.words(declare), module.location(declare).scope);
    declares.sort_by_key(contents);
    declares.dedup_by_key(|declare| contents(declare));
    declares
}

/// Removes the debug instructions that put a source variable in `variable`.
pub fn remove_declares(module: &mut Module, variable: Id) {
    for declare in module.debug_declares(variable) {
        module.remove(declare);
    }
}

/// Has the debugger follow the values that are stored in `variable` instead of its memory. The
/// variable is only stored as a whole. Returns the removed declarations.
pub fn describe_by_values(module: &mut Module, variable: Id) -> SmallVec<[Id; 2]> {
    let declares = distinct_declares(module, variable);
    if declares.is_empty() {
        return declares;
    }
    // Each value, and the instruction after which the variable holds it.
    let mut values = Vec::new();
    for (found, _) in module.pointer_uses(variable) {
        if let Some(store) = Store::of(module, found.user) {
            values.push((store.value, found.user));
        }
    }
    if let Some(initial) = initializer(module, variable) {
        values.push((initial, variable));
    }
    for (value, anchor) in values {
        for &declare in &declares {
            module.add_debug_value(declare, value, &[], anchor);
        }
    }
    remove_declares(module, variable);
    declares
}
