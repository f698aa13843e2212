//! Decides what becomes of each lane between two stages.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirvana_grammar::ExecutionModel;
use spirvana_interface::Qualifiers;
use spirvana_ir::prelude::*;

use super::Options;
use super::lanes::{Origin, is_needed, origin};
use super::ports::{self, Lane, Number, Port, Slot};
use crate::Stage;
use crate::stamp::Stamp;

/// What the consumer reads in place of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feed {
    Constant(u32),
    /// The lane that was in this slot: itself, or an equal one.
    Lane(Slot),
}

/// What lanes must have in common to share a location. Vulkan would let integers sit beside
/// floats, but the languages that SPIR-V is translated to do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Class {
    qualifiers: u8,
    is_integer: bool,
    pub is_written_relaxed: bool,
    pub is_read_relaxed: bool,
}

impl Class {
    pub fn qualifiers(self) -> Qualifiers {
        Qualifiers::from_bits_retain(self.qualifiers)
    }
}

/// The lanes that are left of one vector. Each stage has one variable for them.
#[derive(Clone, Debug)]
pub struct Piece {
    /// Where they were.
    pub slots: SmallVec<[Slot; 4]>,
    pub number: Number,
    pub class: Class,
    /// Where the first goes. The others follow it.
    pub place: Slot,
}

/// What to do between two stages.
pub struct Plan {
    pub outputs: Vec<Port>,
    pub inputs: Vec<Port>,
    /// The locations of the variables that stay as they are.
    pub reserved: BTreeSet<u32>,
    /// For each slot that the consumer needs.
    pub feeds: BTreeMap<Slot, Feed>,
    pub pieces: Vec<Piece>,
}

/// One store to a lane: the stretch of code that has it, the vertex, and the value.
type Write = (u32, Option<Id>, Origin);

impl Plan {
    /// None if nothing between the stages may change.
    pub fn new(
        modules: &[Module],
        producer: &Stage,
        consumer: &Stage,
        options: Options,
    ) -> Option<Self> {
        let writer = &modules[producer.module];
        let reader = &modules[consumer.module];
        let mut reserved = BTreeSet::new();
        let mut plan = Self {
            outputs: ports::find(writer, producer, StorageClass::Output, &mut reserved)?,
            inputs: ports::find(reader, consumer, StorageClass::Input, &mut reserved)?,
            reserved,
            feeds: BTreeMap::new(),
            pieces: Vec::new(),
        };
        plan.keep_what_must_stay()?;
        let is_fragment = consumer.model == ExecutionModel::Fragment;
        let rules = Rules {
            is_interpolated: is_fragment,
            // An invariant output has to be computed alike in every pipeline that has its stage.
            may_substitute: is_fragment || !reader.may_mention(Decoration::Invariant),
            options,
        };
        plan.decide(writer, reader, rules);
        Some(plan)
    }

    /// Drops the ports that have no partner, and those that share a location with one that stays.
    fn keep_what_must_stay(&mut self) -> Option<()> {
        let written = by_slot(&self.outputs)?;
        by_slot(&self.inputs)?;
        for port in &self.inputs {
            let has_partner = |lane: &Lane| {
                written.get(&lane.slot).is_some_and(|output| {
                    let differences = output.qualifiers ^ lane.qualifiers;
                    output.number == lane.number && !differences.contains(Qualifiers::PATCH)
                })
            };
            if !port.lanes.iter().all(has_partner) {
                self.reserved.extend(port.locations());
            }
        }
        loop {
            let count = self.outputs.len() + self.inputs.len();
            for ports in [&mut self.outputs, &mut self.inputs] {
                ports.retain(|port| {
                    let stays = port
                        .locations()
                        .any(|location| self.reserved.contains(&location));
                    if stays {
                        self.reserved.extend(port.locations());
                    }
                    !stays
                });
            }
            if self.outputs.len() + self.inputs.len() == count {
                return Some(());
            }
        }
    }

    fn decide(&mut self, writer: &Module, reader: &Module, rules: Rules) {
        let written = by_slot(&self.outputs).expect("overlaps were ruled out");
        let read = by_slot(&self.inputs).expect("overlaps were ruled out");
        let needed = needed_slots(reader, &self.inputs);
        let writes = writes(writer, &self.outputs);

        // Of equal lanes, the one in the vector with the most needed lanes stays. So a vector that
        // repeats a part of another goes, and leaves that other whole.
        let mut widths = FxHashMap::<Slot, usize>::default();
        for slot in &needed {
            *widths.entry(read[slot].vector).or_default() += 1;
        }
        let mut order: Vec<Slot> = needed.into_iter().collect();
        order.sort_by_key(|slot| (std::cmp::Reverse(widths[&read[slot].vector]), *slot));

        let mut firsts = FxHashMap::default();
        let mut pieces = BTreeMap::<(Slot, Slot), Piece>::new();
        for slot in order {
            let input = read[&slot];
            let output = written[&slot];
            let class = rules.class(output, input);
            let writes = writes.get(&slot).map_or(&[][..], Vec::as_slice);
            let feed = match rules.constant(input, writes) {
                Some(bits) => Feed::Constant(bits),
                None if rules.may_substitute && !rules.options.preserve_interface => {
                    Feed::Lane(*firsts.entry((class, input.number, writes)).or_insert(slot))
                }
                None => Feed::Lane(slot),
            };
            self.feeds.insert(slot, feed);
            if feed == Feed::Lane(slot) {
                let piece = pieces
                    .entry((input.vector, output.vector))
                    .or_insert(Piece {
                        slots: SmallVec::new(),
                        number: input.number,
                        class,
                        place: slot,
                    });
                piece.slots.push(slot);
            }
        }
        self.pieces = pieces.into_values().collect();
    }

    /// Whether the producer declares lanes that need not pass.
    pub fn drops_lanes(&self) -> bool {
        let declared: usize = self.outputs.iter().map(|port| port.lanes.len()).sum();
        let passed: usize = self.pieces.iter().map(|piece| piece.slots.len()).sum();
        passed < declared
    }

    /// Whether the consumer reads anything else in place of a lane.
    pub fn substitutes(&self) -> bool {
        self.feeds
            .iter()
            .any(|(&slot, &feed)| feed != Feed::Lane(slot))
    }

    /// Adds to `stamp` all that a partner would have to agree with.
    pub fn describe(&self, stamp: &mut Stamp) {
        for (slot, feed) in &self.feeds {
            stamp.add(&[slot.location, slot.component]);
            match *feed {
                Feed::Constant(bits) => stamp.add(&[u32::MAX, bits]),
                Feed::Lane(source) => stamp.add(&[source.location, source.component]),
            }
        }
        for Piece { slots, place, .. } in &self.pieces {
            stamp.add(&[
                slots[0].location,
                slots[0].component,
                place.location,
                place.component,
            ]);
        }
    }
}

/// What holds for all lanes between two stages.
#[derive(Clone, Copy)]
struct Rules {
    is_interpolated: bool,
    may_substitute: bool,
    options: Options,
}

impl Rules {
    fn class(self, output: &Lane, input: &Lane) -> Class {
        // Only a fragment shader's own decorations say how it is interpolated.
        let mut qualifiers = input.qualifiers;
        if !self.is_interpolated {
            qualifiers -= Qualifiers::INTERPOLATION;
        }
        Class {
            qualifiers: qualifiers.bits(),
            is_integer: input.number != Number::Float,
            is_written_relaxed: output.is_relaxed,
            is_read_relaxed: input.is_relaxed,
        }
    }

    /// The constant that `input` may become, given all stores to it.
    fn constant(self, input: &Lane, writes: &[Write]) -> Option<u32> {
        let origins = writes.iter().map(|(_, _, origin)| origin);
        let mut defined = origins.filter(|origin| **origin != Origin::Undefined);
        let first = defined.next().unwrap_or(&Origin::Constant(0));
        let &Origin::Constant(bits) = first else {
            return None;
        };
        let is_blended = self.is_interpolated && !input.qualifiers.contains(Qualifiers::FLAT);
        // A weighted sum of infinities need not be one.
        let survives =
            !is_blended || !self.options.strict_floats && f32::from_bits(bits).is_finite();
        (self.may_substitute && survives && defined.all(|other| other == first)).then_some(bits)
    }
}

/// The lanes of `ports`, unless two have one slot.
fn by_slot(ports: &[Port]) -> Option<FxHashMap<Slot, &Lane>> {
    let mut lanes = FxHashMap::default();
    for lane in ports.iter().flat_map(|port| &port.lanes) {
        if lanes.insert(lane.slot, lane).is_some() {
            return None;
        }
    }
    Some(lanes)
}

fn needed_slots(module: &Module, inputs: &[Port]) -> FxHashSet<Slot> {
    let mut needed = FxHashSet::default();
    for port in inputs {
        for load in &port.accesses {
            for (lane, path) in port.lanes_at(&load.path) {
                if !needed.contains(&lane.slot) && is_needed(module, load.inst, path) {
                    needed.insert(lane.slot);
                }
            }
        }
    }
    needed
}

/// The stores to each slot, in the order of the code.
///
/// A stretch is a part of a block in which nothing can hand the outputs on. Two lanes that get the
/// same values in the same stretches are equal whenever the next stage could see them.
fn writes(module: &Module, outputs: &[Port]) -> FxHashMap<Slot, Vec<Write>> {
    let mut stores = FxHashMap::default();
    for port in outputs {
        stores.extend(
            port.accesses
                .iter()
                .map(|store| (store.inst, (port, store))),
        );
    }
    let mut writes = FxHashMap::<Slot, Vec<Write>>::default();
    let mut stretch = 0;
    for id in module
        .bodies()
        .into_iter()
        .flat_map(|function| module.body(function))
    {
        if let Some(&(port, store)) = stores.get(&id) {
            let value = module.arg(id, Store::VALUE);
            for (lane, path) in port.lanes_at(&store.path) {
                let write = (stretch, store.vertex, origin(module, value, path));
                writes.entry(lane.slot).or_default().push(write);
            }
        } else if ends_stretch(module, id) {
            stretch += 1;
        }
    }
    writes
}

fn ends_stretch(module: &Module, id: Id) -> bool {
    let op = module.op(id);
    op.is_terminator()
        || op == Op::FunctionCall
        || op != Op::Store && !module.effects(id).is_removable()
}
