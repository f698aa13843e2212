//! `--forward-memory`: forwards memory of any kind, through the whole function.
//!
//! Another invocation may change memory only across a barrier or an atomic operation, or where the
//! access says so: `Volatile`, `Coherent` and the operands of the Vulkan memory model. What is
//! known ends there, at each write that the alias analysis cannot tell apart, and at the start of a
//! loop that could be polling.
//!
//! A store need not arrive. Robust access drops one that is out of bounds, and a helper invocation
//! writes to no buffer. Nothing is known after such a store.

use smallvec::SmallVec;
use spirvana_grammar::ExecutionModel;
use spirvana_ir::analysis::{Aliases, Cfg};
use spirvana_ir::prelude::*;

use super::{Outcome, Place};
use crate::locals::functions_with_accesses;
use crate::writes::{Writes, is_plain_access, is_plain_store, may_change, may_write};

/// How many places are remembered at once, and how many writes of a loop are told apart from them.
const MOST_PLACES: usize = 16;

/// Pointers with what is known of them, the most recently used last.
type Places = SmallVec<[(Id, Place); 4]>;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let has_helpers = module
        .entry_points()
        .any(|(_, entry)| entry.model == ExecutionModel::Fragment);
    let mut forwarder = Forwarder {
        aliases: Aliases::new(&context.options),
        has_helpers,
        assumes_in_bounds: context.options.assume_in_bounds,
        places: Places::new(),
    };
    for function in functions_with_accesses(module) {
        forwarder.visit_function(module, function);
    }
    Ok(())
}

struct Forwarder {
    aliases: Aliases,
    /// Whether helper invocations may run the code.
    has_helpers: bool,
    assumes_in_bounds: bool,
    /// What is known at the instruction that the walk has reached.
    places: Places,
}

impl Forwarder {
    fn visit_function(&mut self, module: &mut Module, function: Function) {
        let cfg = module.cfg(function);
        let order = cfg.structure(module).order();
        let mut at_end = BlockMap::<Option<Places>>::new(module, function);
        // Only loops need the list of writes.
        let mut writes = None;
        for &block in order.iter().filter(|&&block| cfg.is_reachable(block)) {
            self.places = known_on_all_paths(&cfg, block, &at_end);
            let is_still_to_come = |from: Block| at_end[from].is_none() && cfg.is_reachable(from);
            if !self.places.is_empty() && cfg.predecessors(block).any(is_still_to_come) {
                let writes = writes.get_or_insert_with(|| Writes::new(module, order));
                self.enter_loop(module, block, writes);
            }

            let mut cursor = Cursor::block(module, block);
            while let Some(id) = cursor.next(module) {
                self.visit(module, id);
            }

            // A successor may read what this block stored last.
            self.note_unknown_read();
            self.places.retain(|(_, place)| place.value.is_some());
            at_end[block] = Some(std::mem::take(&mut self.places));
        }
    }

    /// Keeps only what holds at the start of every iteration of the cycle at `header`.
    fn enter_loop(&mut self, module: &Module, header: Block, writes: &Writes) {
        match writes.in_loop(module, header) {
            Some(within) if within.len() <= MOST_PLACES => {
                self.places
                    .retain(|&mut (pointer, _)| !module.can_be_polled(pointer));
                for &write in within {
                    self.note_write(module, write);
                }
            }
            _ => self.places.clear(),
        }
    }

    #[inline]
    fn visit(&mut self, module: &mut Module, id: Id) {
        let effects = module.effects(id);
        if effects.is_repeatable() {
            return;
        }
        if let Some(load) = Load::of(module, id)
            && effects.is_removable()
        {
            self.load(module, id, load);
        } else if let Some(store) = Store::of(module, id)
            && is_plain_store(module, id)
        {
            self.store(module, id, store);
        } else if may_write(effects) {
            self.note_unknown_read();
            self.note_write(module, id);
        } else if effects.intersects(Effects::READS) {
            self.note_unknown_read();
        }
    }

    fn load(&mut self, module: &mut Module, load: Id, Load { pointer, access }: Load) {
        // Redundancy elimination shares these, so they need not take up a place.
        if self.aliases.is_constant(module, pointer) {
            return;
        }
        let is_plain = is_plain_access(module, pointer, access);
        if is_plain
            && let Some(position) = self.position_of(pointer)
            && let Some(value) = self.places[position].1.value_for(module, load, pointer)
            && module.ty(value) == module.ty(load)
            && module.can_replace(load, value)
        {
            module.replace(load, value);
            return;
        }

        for (other, place) in &mut self.places {
            if place.unread_store.is_some() && self.aliases.may_overlap(module, *other, pointer) {
                place.unread_store = None;
            }
        }
        if is_plain {
            let mut place = self.take(pointer);
            place.note_load(load);
            self.remember(pointer, place);
        }
    }

    fn store(&mut self, module: &mut Module, store: Id, Store { pointer, value, .. }: Store) {
        let mut place = self.take(pointer);
        match place.note_store(store, value) {
            Outcome::Needless => {
                module.remove(store);
                self.remember(pointer, place);
                return;
            }
            // Through an untyped pointer, the earlier store may have been the wider one.
            Outcome::Overwrites(earlier)
                if module.ty(module.arg(earlier, Store::VALUE)) == module.ty(value) =>
            {
                module.remove(earlier);
            }
            Outcome::Overwrites(_) | Outcome::Changes => {}
        }
        self.note_write(module, store);
        if !self.is_sure_to_arrive(module, pointer) {
            place.value = None;
        }
        self.remember(pointer, place);
    }

    /// Whether a load through `pointer` is sure to see what was just stored there.
    fn is_sure_to_arrive(&self, module: &Module, pointer: Id) -> bool {
        let helpers_write_it = module.is_private_memory(pointer)
            || module.storage_class(pointer) == Some(StorageClass::Output);
        let is_in_bounds = self.assumes_in_bounds || !module.may_rely_on_robustness(pointer);
        (helpers_write_it || !self.has_helpers) && is_in_bounds
    }

    fn position_of(&self, pointer: Id) -> Option<usize> {
        self.places.iter().position(|&(known, _)| known == pointer)
    }

    /// Takes what is known of `pointer` out of the list.
    fn take(&mut self, pointer: Id) -> Place {
        match self.position_of(pointer) {
            Some(position) => self.places.remove(position).1,
            None => Place::default(),
        }
    }

    fn remember(&mut self, pointer: Id, place: Place) {
        debug_assert!(
            self.position_of(pointer).is_none(),
            "a place is listed once"
        );
        if self.places.len() == MOST_PLACES {
            self.places.remove(0);
        }
        self.places.push((pointer, place));
    }

    /// Notes an instruction that may read any memory, so that every store so far has to stay.
    fn note_unknown_read(&mut self) {
        for (_, place) in &mut self.places {
            place.unread_store = None;
        }
    }

    /// Forgets the values that `write` may change.
    fn note_write(&mut self, module: &Module, write: Id) {
        self.places.retain(|(pointer, place)| {
            if place.value.is_some() && may_change(module, &mut self.aliases, write, *pointer) {
                place.value = None;
            }
            place.value.is_some() || place.unread_store.is_some()
        });
    }
}

/// What the predecessors of `block` that were already visited agree on.
fn known_on_all_paths(cfg: &Cfg, block: Block, at_end: &BlockMap<Option<Places>>) -> Places {
    let mut visited = cfg
        .predecessors(block)
        .filter_map(|from| at_end[from].as_ref());
    let Some(mut common) = visited.next().cloned() else {
        return Places::new();
    };
    for others in visited {
        common.retain(|(pointer, place)| {
            let same = others.iter().find(|(other, _)| other == pointer);
            same.is_some_and(|(_, other)| other.value == place.value)
        });
    }
    common
}
