//! Data races: two invocations access the same memory, one of them writes, and neither access
//! happens before the other.
//!
//! Only barriers and atomics order accesses. The turns that the interpreter gives to invocations
//! order nothing, so a race is found whichever of the two comes first.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirvana_grammar::MemorySemantics;
use spirvana_ir::Id;

use super::handoffs::{ByClass, Handoffs, Party, Question, Time, Word};
use crate::data::place::Region;

/// Positions in a [`ByClass`].
const WORKGROUP_MEMORY: usize = 0;
const BUFFERS: usize = 1;

/// One access to one word.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    /// Counted over the whole dispatch.
    pub invocation: u32,
    pub by: Id,
    pub kind: AccessKind,
    /// A bit for each byte of the word that it covers.
    pub bytes: u8,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) struct AccessKind: u8 {
        const WRITES = 1;
        /// It is atomic towards the invocations of its workgroup.
        const ATOMIC = 2;
        /// It is atomic towards those of other workgroups too.
        const DEVICE_WIDE = 4;
    }
}

/// The accesses to one word that a later one may still race with.
type Shadow = SmallVec<[(Access, Time); 2]>;

/// What one invocation of the current workgroup has made known to others.
#[derive(Clone, Default)]
struct Member {
    /// Its last release barriers.
    fenced: ByClass,
    /// What it wrote before these times, its workgroup or its subgroup can read.
    shown_to_workgroup: ByClass,
    shown_to_subgroup: ByClass,
    /// When it last met its subgroup at a barrier.
    met_subgroup: Time,
    /// Its relaxed atomic reads, which its next acquire barrier turns into acquires.
    unacquired: FxHashMap<Word, Time>,
}

pub(crate) struct RaceDetector {
    workgroup_size: u32,
    subgroup_size: u32,
    /// Whether the module uses Vulkan's memory model. The older ones leave much unsaid, and there
    /// a barrier always orders workgroup memory, and every atomic read acquires.
    is_strict: bool,
    now: Time,
    workgroup: u32,
    members: Vec<Member>,
    met_workgroup: Time,
    /// By class. That of workgroup memory starts afresh with each workgroup.
    shadows: [FxHashMap<Word, Shadow>; 2],
    handoffs: Handoffs,
    /// Whether atomics have ordered two accesses. With other turns they might not have.
    pub has_relied_on_atomics: bool,
}

impl RaceDetector {
    pub fn new(workgroup_size: u32, subgroup_size: u32, is_strict: bool) -> Self {
        Self {
            workgroup_size,
            subgroup_size,
            is_strict,
            now: 0,
            workgroup: 0,
            members: Vec::new(),
            met_workgroup: 0,
            shadows: Default::default(),
            handoffs: Handoffs::default(),
            has_relied_on_atomics: false,
        }
    }

    /// Begins the workgroup whose first invocation has the number `first`.
    pub fn start_workgroup(&mut self, first: u32) {
        self.workgroup = first / self.workgroup_size;
        self.members.clear();
        self.members
            .resize(self.workgroup_size as usize, Member::default());
        self.met_workgroup = 0;
        self.shadows[WORKGROUP_MEMORY].clear();
    }

    /// Records `access` to `word`, and gives an earlier access that it races with.
    pub fn access(&mut self, word: Word, access: Access) -> Option<Access> {
        let class = class_of(word.0);
        let mut shadow = std::mem::take(self.shadows[class].entry(word).or_default());
        let mut rival = None;
        for &(earlier, time) in &shadow {
            if self.conflicts(earlier, access)
                && !self.is_ordered_by_barriers(earlier, time, access.invocation, class)
                && !self.is_ordered_by_atomics(earlier, time, access.invocation, class)
            {
                rival = Some(earlier);
                break;
            }
        }
        self.remember(&mut shadow, access, class);
        self.shadows[class].insert(word, shadow);
        rival
    }

    fn conflicts(&self, earlier: Access, later: Access) -> bool {
        let shared = earlier.kind & later.kind;
        let is_same_workgroup = earlier.invocation / self.workgroup_size == self.workgroup;
        let needed = if is_same_workgroup {
            AccessKind::ATOMIC
        } else {
            AccessKind::DEVICE_WIDE
        };
        earlier.bytes & later.bytes != 0
            && (earlier.kind | later.kind).contains(AccessKind::WRITES)
            && !shared.contains(needed)
    }

    fn is_ordered_by_barriers(
        &self,
        earlier: Access,
        time: Time,
        later: u32,
        class: usize,
    ) -> bool {
        let distance = self.distance(earlier.invocation, later);
        if distance == Distance::Same || distance == Distance::OtherWorkgroup {
            return distance == Distance::Same;
        }
        let member = &self.members[(earlier.invocation % self.workgroup_size) as usize];
        // A read has nothing to make visible, so it is enough that it has been executed.
        let (for_workgroup, for_subgroup) = if earlier.kind.contains(AccessKind::WRITES) {
            (
                member.shown_to_workgroup[class],
                member.shown_to_subgroup[class],
            )
        } else {
            (self.met_workgroup, member.met_subgroup)
        };
        time < for_workgroup || distance == Distance::OtherLane && time < for_subgroup
    }

    fn is_ordered_by_atomics(
        &mut self,
        earlier: Access,
        time: Time,
        later: u32,
        class: usize,
    ) -> bool {
        let is_ordered = self.handoffs.connects(&Question {
            from: earlier.invocation,
            since: time,
            class,
            to: later,
            last_barrier: self.met_workgroup,
            workgroup_size: self.workgroup_size,
        });
        self.has_relied_on_atomics |= is_ordered;
        is_ordered
    }

    /// Adds `access` to `shadow`, and drops what can no longer show a race that the rest hides.
    ///
    /// Of many like accesses two are enough: the latest, and the one furthest from it. A barrier
    /// that orders both of those before a later access orders all the others too.
    fn remember(&self, shadow: &mut Shadow, access: Access, class: usize) {
        let is_like = |other: Access| other.kind == access.kind && other.bytes == access.bytes;
        let is_unordered = |&(other, time): &(Access, Time)| {
            is_like(other) && !self.is_ordered_by_barriers(other, time, access.invocation, class)
        };
        let rivals = shadow.iter().copied().filter(is_unordered);
        let furthest =
            rivals.max_by_key(|(other, _)| self.distance(other.invocation, access.invocation));

        if access.kind == AccessKind::WRITES {
            // All that it overwrites has just been checked against it.
            shadow.retain(|(other, _)| other.bytes & !access.bytes != 0);
        } else {
            shadow.retain(|&mut (other, _)| !is_like(other));
            shadow.extend(furthest);
        }
        shadow.push((access, self.now));
    }

    fn distance(&self, first: u32, second: u32) -> Distance {
        let subgroup_of = |invocation: u32| invocation % self.workgroup_size / self.subgroup_size;
        if first == second {
            Distance::Same
        } else if first / self.workgroup_size != second / self.workgroup_size {
            Distance::OtherWorkgroup
        } else if subgroup_of(first) != subgroup_of(second) {
            Distance::OtherSubgroup
        } else {
            Distance::OtherLane
        }
    }

    /// `invocation` executes `OpMemoryBarrier`.
    pub fn memory_barrier(&mut self, invocation: u32, semantics: MemorySemantics) {
        self.now += 1;
        let member = &mut self.members[(invocation % self.workgroup_size) as usize];
        if !self.is_strict || releases(semantics) {
            advance(&mut member.fenced, semantics, self.now);
        }
        if acquires(semantics) {
            for (word, time) in member.unacquired.drain() {
                self.handoffs.acquire(invocation, word, time);
            }
        }
    }

    /// `invocations` meet at an `OpControlBarrier` of their workgroup, or else of their subgroup.
    pub fn control_barrier(
        &mut self,
        invocations: &[u32],
        is_workgroup: bool,
        semantics: MemorySemantics,
    ) {
        for &invocation in invocations {
            self.memory_barrier(invocation, semantics);
        }
        self.now += 1;
        for &invocation in invocations {
            let member = &mut self.members[(invocation % self.workgroup_size) as usize];
            let mut shown = member.fenced;
            if !self.is_strict {
                shown[WORKGROUP_MEMORY] = self.now;
            }
            member.shown_to_subgroup = shown;
            member.met_subgroup = self.now;
            if is_workgroup {
                member.shown_to_workgroup = shown;
            }
        }
        if is_workgroup {
            self.met_workgroup = self.now;
        }
    }

    /// `invocation` has read `word` atomically.
    pub fn atomic_read(&mut self, invocation: u32, word: Word, semantics: MemorySemantics) {
        let word = self.handoff_word(word);
        if !self.handoffs.has_release(word) {
            return;
        }
        self.now += 1;
        if !self.is_strict || acquires(semantics) {
            self.handoffs.acquire(invocation, word, self.now);
        } else {
            let member = &mut self.members[(invocation % self.workgroup_size) as usize];
            member.unacquired.insert(word, self.now);
        }
    }

    /// `invocation` has written `word` atomically.
    pub fn atomic_write(&mut self, invocation: u32, word: Word, semantics: MemorySemantics) {
        self.now += 1;
        let mut covers = self.members[(invocation % self.workgroup_size) as usize].fenced;
        if releases(semantics) {
            advance(&mut covers, semantics, self.now);
            if !self.is_strict {
                covers[class_of(word.0)] = self.now;
            }
        }
        let word = self.handoff_word(word);
        // After a barrier, workgroup memory needs no atomic to pass it on.
        if covers[BUFFERS] == 0 && covers[WORKGROUP_MEMORY] <= self.met_workgroup {
            return;
        }
        self.handoffs
            .release(Party::Invocation(invocation), word, self.now, covers);
        if covers[BUFFERS] != 0 && self.met_workgroup != 0 {
            let party = Party::Workgroup(self.workgroup);
            self.handoffs
                .release(party, word, self.now, [0, self.met_workgroup]);
        }
    }

    /// Each workgroup has its own workgroup memory, so its words get numbers of their own.
    fn handoff_word(&self, (region, number): Word) -> Word {
        match class_of(region) {
            WORKGROUP_MEMORY => (region, u64::from(self.workgroup) << u32::BITS | number),
            _ => (region, number),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    Same,
    OtherLane,
    OtherSubgroup,
    OtherWorkgroup,
}

fn class_of(region: Region) -> usize {
    match region {
        Region::Workgroup | Region::WorkgroupBytes => WORKGROUP_MEMORY,
        _ => BUFFERS,
    }
}

/// Sets the times of the classes that `semantics` names to `now`.
fn advance(times: &mut ByClass, semantics: MemorySemantics, now: Time) {
    if semantics.contains(MemorySemantics::WorkgroupMemory) {
        times[WORKGROUP_MEMORY] = now;
    }
    if semantics.intersects(MemorySemantics::UniformMemory | MemorySemantics::CrossWorkgroupMemory)
    {
        times[BUFFERS] = now;
    }
}

const BOTH_WAYS: MemorySemantics =
    MemorySemantics::AcquireRelease.with(MemorySemantics::SequentiallyConsistent);

fn releases(semantics: MemorySemantics) -> bool {
    semantics.intersects(MemorySemantics::Release | BOTH_WAYS)
}

fn acquires(semantics: MemorySemantics) -> bool {
    semantics.intersects(MemorySemantics::Acquire | BOTH_WAYS)
}
