//! The order that atomics make: one invocation releases at a word, and another acquires there.
//!
//! Vector clocks would cost each atomic as much as there are invocations. So releases and acquires
//! are only logged, and a chain of them is looked for when two accesses would otherwise race.

use rustc_hash::FxHashMap;

use crate::data::place::Region;

/// The most releases and acquires to keep, and the most to look at for one pair of accesses. Past
/// either, accesses are taken to be ordered, so that correct code never raises an alarm.
const MAX_ENTRIES: usize = 1 << 22;
const MAX_SEARCH: usize = 1 << 16;

/// A clock that ticks at every barrier and atomic.
pub(super) type Time = u64;

/// Four bytes or one cell, by its region and number.
pub(super) type Word = (Region, u64);

/// A time for workgroup memory, and one for buffers.
pub(super) type ByClass = [Time; 2];

/// Whose accesses a release passes on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Party {
    Invocation(u32),
    /// A barrier lets each member pass on what the others did before it.
    Workgroup(u32),
}

struct Release {
    word: Word,
    time: Time,
    /// It passes on what its party did or knew before these times.
    covers: ByClass,
}

#[derive(Default)]
pub(super) struct Handoffs {
    /// In the order of time.
    releases: FxHashMap<Party, Vec<Release>>,
    /// The invocations that acquired at each word that has had a release, in the order of time.
    acquires: FxHashMap<Word, Vec<(u32, Time)>>,
    entries: usize,
}

/// What [`Handoffs::connects`] looks for.
pub(super) struct Question {
    /// The earlier access.
    pub from: u32,
    pub since: Time,
    pub class: usize,
    /// The invocation that accesses the same memory now.
    pub to: u32,
    /// When its workgroup last met at a barrier.
    pub last_barrier: Time,
    pub workgroup_size: u32,
}

impl Handoffs {
    pub fn release(&mut self, party: Party, word: Word, time: Time, covers: ByClass) {
        if self.has_room() {
            self.releases
                .entry(party)
                .or_default()
                .push(Release { word, time, covers });
            self.acquires.entry(word).or_default();
        }
    }

    /// Whether acquiring at `word` could learn anything.
    pub fn has_release(&self, word: Word) -> bool {
        self.acquires.contains_key(&word)
    }

    pub fn acquire(&mut self, invocation: u32, word: Word, time: Time) {
        if self.has_room() {
            self.acquires
                .entry(word)
                .or_default()
                .push((invocation, time));
        }
    }

    fn has_room(&mut self) -> bool {
        self.entries += 1;
        self.entries <= MAX_ENTRIES
    }

    /// Whether a chain of releases and acquires leads from the earlier access to the later one.
    pub fn connects(&self, question: &Question) -> bool {
        if self.entries > MAX_ENTRIES {
            return true;
        }
        let group_of = |invocation: u32| invocation / question.workgroup_size;
        // Invocations that come after the access, each from some time on.
        let mut informed = vec![(question.from, question.since)];
        // For each word that has been followed, the earliest release there.
        let mut followed = FxHashMap::<Word, Time>::default();
        let mut effort = 0;

        while let Some((invocation, since)) = informed.pop() {
            let parties = [
                Party::Invocation(invocation),
                Party::Workgroup(group_of(invocation)),
            ];
            let releases = parties
                .iter()
                .flat_map(|party| self.releases_after(party, since));
            for release in releases.filter(|release| release.covers[question.class] > since) {
                let earliest = followed.entry(release.word).or_insert(Time::MAX);
                if *earliest <= release.time {
                    continue;
                }
                *earliest = release.time;
                // The latest acquire is the most likely to be the one that is asked about.
                for &(acquirer, time) in self.acquires[&release.word].iter().rev() {
                    effort += 1;
                    if time <= release.time {
                        continue;
                    }
                    let is_shared =
                        group_of(acquirer) == group_of(question.to) && time < question.last_barrier;
                    if acquirer == question.to || is_shared || effort > MAX_SEARCH {
                        return true;
                    }
                    informed.push((acquirer, time));
                }
            }
        }
        false
    }

    fn releases_after(&self, party: &Party, time: Time) -> &[Release] {
        let all = self.releases.get(party).map_or(&[][..], Vec::as_slice);
        &all[all.partition_point(|release| release.time <= time)..]
    }
}
