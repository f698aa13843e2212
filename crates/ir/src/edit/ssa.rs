//! The SSA builder: which definition of a variable reaches a block, with the phis that this takes.
//!
//! A variable costs time in proportion to its own definitions, reads and phis, however many blocks
//! lie between them.
//!
//! Blocks are numbered in dominator preorder, so those that one block dominates are a range of
//! places. A *site* is a block that writes the variable, or where different values of it meet. The
//! value at the end of any block comes from the nearest site that dominates it, which a binary
//! search finds.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use spirvana_core::graph::Graph;
use spirvana_grammar::Op;

use crate::analysis::Cfg;
use crate::views::Phi;
use crate::{Block, BlockMap, Function, Id, Location, Module};

/// The place of the entry block.
const ENTRY: u32 = 0;

/// Builds SSA form for any number of variables of one function, whose control flow must not change
/// meanwhile.
///
/// For each variable, call [`Self::define`] and then [`Self::value_at_start`] for its reads. End
/// with [`Self::finish`].
pub struct SsaBuilder {
    cfg: Arc<Cfg>,
    /// The reachable blocks in dominator preorder. A block's place is its position here.
    blocks: Vec<Block>,
    places: BlockMap<Option<u32>>,
    /// The dominance frontier of each place. It is built for the first variable that needs a phi.
    frontiers: Option<Graph>,
    /// By place, the last site that was there.
    marks: Vec<Mark>,
    /// The number of the current variable, from one.
    variable: u32,
    ty: Id,
    /// The sites of the current variable.
    sites: Vec<Site>,
    /// Which site is the nearest dominator of each run of places. Sorted by place.
    spans: Vec<Span>,
    /// The phis that have no operands yet.
    unfilled: Vec<Id>,
    /// The phis of all variables so far.
    phis: Vec<Id>,
    first_phi_of_variable: usize,
}

/// Leads from a place to its site. It counts only for the variable that it was made for, so nothing
/// is cleared between variables.
#[derive(Clone, Copy, Default)]
struct Mark {
    variable: u32,
    site: u32,
}

/// A block where the current variable gets a value.
#[derive(Clone, Copy)]
struct Site {
    place: u32,
    /// Whether different definitions meet at its start.
    joins: bool,
    /// The phi for that, which is made only once it is read.
    phi: Option<Id>,
    /// The last value that the block writes.
    written: Option<Id>,
}

/// The places from `start` up to the next span.
#[derive(Clone, Copy)]
struct Span {
    start: u32,
    /// The nearest site that dominates them.
    site: Option<u32>,
}

/// Where a value comes from.
#[derive(Clone, Copy)]
enum Source {
    Undefined,
    Value(Id),
    Join(usize),
}

impl SsaBuilder {
    /// A builder for a function that has a body.
    pub fn new(module: &Module, function: Function) -> Self {
        let cfg = module.cfg(function);
        let blocks: Vec<Block> = cfg.dominator_preorder().collect();
        let mut places = BlockMap::new(module, function);
        for (&block, place) in blocks.iter().zip(0..) {
            places[block] = Some(place);
        }
        Self {
            marks: vec![Mark::default(); blocks.len()],
            cfg,
            blocks,
            places,
            frontiers: None,
            variable: 0,
            ty: Id::NONE,
            sites: Vec::new(),
            spans: Vec::new(),
            unfilled: Vec::new(),
            phis: Vec::new(),
            first_phi_of_variable: 0,
        }
    }

    /// Starts a variable of type `ty`. `writes` gives its value at the end of each block that
    /// changes it; of several for one block, the last counts. `reads` are all the blocks whose
    /// start will be asked about.
    pub fn define(
        &mut self,
        ty: Id,
        writes: impl Iterator<Item = (Block, Id)> + Clone,
        reads: impl Iterator<Item = Block>,
    ) {
        self.variable += 1;
        self.ty = ty;
        self.first_phi_of_variable = self.phis.len();
        self.sites.clear();

        // Nothing matters above a write that dominates every read.
        let mut first_read = u32::MAX;
        let mut last_read = 0;
        for place in reads.filter_map(|block| self.places[block]) {
            first_read = first_read.min(place);
            last_read = last_read.max(place);
        }
        let dominates_reads = |&place: &u32| place < first_read && last_read < self.end_of(place);
        let write_places = writes.clone().filter_map(|(block, _)| self.places[block]);
        let top = write_places.filter(dominates_reads).max().unwrap_or(ENTRY);
        let region = top..self.end_of(top);

        for (block, value) in writes {
            if let Some(place) = self.places[block].filter(|place| region.contains(place)) {
                self.site_mut(place).written = value.some();
            }
        }
        if self.sites.iter().any(|site| site.place != top) {
            self.mark_joins(top + 1..region.end);
        }
        self.find_spans();
    }

    /// The variable's value at the start of `block`: undefined where nothing reaches it.
    pub fn value_at_start(&mut self, module: &mut Module, block: Block) -> Id {
        let value = self.realize(module, self.source_at_start(block));
        // Filling a phi may make more.
        while let Some(phi) = self.unfilled.pop() {
            for predecessor in self.cfg.clone().predecessors(module.block(phi)) {
                let incoming = self.realize(module, self.source_at_end(predecessor));
                module.add_incoming(phi, incoming, predecessor);
            }
        }
        value
    }

    /// The value at the start of `block`, if there is one without adding anything to the module.
    pub(crate) fn existing_value_at_start(&self, block: Block) -> Option<Id> {
        match self.source_at_start(block) {
            Source::Undefined => None,
            Source::Value(value) => Some(value),
            Source::Join(site) => self.sites[site].phi,
        }
    }

    /// Where the phi stands that is the value at the start of `block`, if that is a phi of this
    /// variable.
    pub fn join_before(&self, block: Block) -> Option<Block> {
        let Source::Join(site) = self.source_at_start(block) else {
            return None;
        };
        Some(self.blocks[self.sites[site].place as usize])
    }

    /// The phis made for the current variable.
    pub fn phis(&self) -> &[Id] {
        &self.phis[self.first_phi_of_variable..]
    }

    /// Replaces each new phi that chooses among equal values. Call it once the values are in use.
    pub fn finish(mut self, module: &mut Module) {
        let Some(&oldest) = self.phis.first() else {
            return;
        };
        // Dominators go first, so that no use moves twice.
        self.phis
            .sort_by_key(|&phi| Reverse(self.places[module.block(phi)]));
        while let Some(phi) = self.phis.pop() {
            if module.is_removed(phi) {
                continue;
            }
            if let Some(value) = only_value(module, phi) {
                // The new phis that use it may now choose among equal values too.
                let is_new_phi = |&user: &Id| user >= oldest && module.op(user) == Op::Phi;
                self.phis.extend(module.users(phi).filter(is_new_phi));
                module.replace(phi, value);
            }
        }
    }

    /// The place after the last block that the one at `place` dominates.
    fn end_of(&self, place: u32) -> u32 {
        place + self.cfg.dominated(self.blocks[place as usize]).len() as u32
    }

    /// The current variable's site at `place`.
    fn site(&self, place: u32) -> Option<usize> {
        let mark = self.marks[place as usize];
        (mark.variable == self.variable).then_some(mark.site as usize)
    }

    /// The site at `place`, found or else added.
    fn site_mut(&mut self, place: u32) -> &mut Site {
        if let Some(site) = self.site(place) {
            return &mut self.sites[site];
        }
        let site = self.sites.len();
        self.marks[place as usize] = Mark {
            variable: self.variable,
            site: site as u32,
        };
        self.sites.push(Site {
            place,
            joins: false,
            phi: None,
            written: None,
        });
        &mut self.sites[site]
    }

    /// Adds the iterated dominance frontier of the sites, as far as it lies in `region`.
    fn mark_joins(&mut self, region: Range<u32>) {
        let frontiers = match self.frontiers.take() {
            Some(frontiers) => frontiers,
            None => self.dominance_frontiers(),
        };
        // The list grows while it is read, since a join is a definition too.
        let mut next = 0;
        while let Some(&Site { place, .. }) = self.sites.get(next) {
            for &join in frontiers.successors(place) {
                if region.contains(&join) {
                    self.site_mut(join).joins = true;
                }
            }
            next += 1;
        }
        self.frontiers = Some(frontiers);
    }

    /// A join is in the frontier of each block from its predecessors up to its immediate dominator.
    fn dominance_frontiers(&self) -> Graph {
        let mut edges = Vec::new();
        let mut last_join = vec![None; self.blocks.len()];
        for (&block, join) in self.blocks.iter().zip(0..) {
            let dominator = self.cfg.immediate_dominator(block);
            for predecessor in self.cfg.predecessors(block) {
                let mut runner = Some(predecessor);
                while runner != dominator
                    && let Some(above) = runner
                    && let Some(place) = self.places[above]
                    // The climb from another predecessor has done the rest of the way.
                    && last_join[place as usize] != Some(join)
                {
                    last_join[place as usize] = Some(join);
                    edges.push((place, join));
                    runner = self.cfg.immediate_dominator(above);
                }
            }
        }
        Graph::from_edges(self.blocks.len(), edges.iter().copied())
    }

    /// Sorts the sites, and cuts the places into spans wherever the range of a site starts or ends.
    fn find_spans(&mut self) {
        self.sites.sort_unstable_by_key(|site| site.place);
        self.spans.clear();
        self.spans.push(Span {
            start: ENTRY,
            site: None,
        });
        // The sites that dominate the place at hand, the nearest last.
        let mut open = SmallVec::<[u32; 16]>::new();
        for site in 0..self.sites.len() as u32 {
            let place = self.sites[site as usize].place;
            self.close_sites(&mut open, place);
            self.marks[place as usize].site = site;
            open.push(site);
            self.spans.push(Span {
                start: place,
                site: Some(site),
            });
        }
        self.close_sites(&mut open, u32::MAX);
    }

    /// Ends each `open` site that does not dominate `place`, and goes on with the one around it.
    fn close_sites(&mut self, open: &mut SmallVec<[u32; 16]>, place: u32) {
        while let Some(&site) = open.last() {
            let end = self.end_of(self.sites[site as usize].place);
            if place < end {
                return;
            }
            open.pop();
            self.spans.push(Span {
                start: end,
                site: open.last().copied(),
            });
        }
    }

    fn source_at_start(&self, block: Block) -> Source {
        if let Some(site) = self.places[block].and_then(|place| self.site(place))
            && self.sites[site].joins
        {
            return Source::Join(site);
        }
        match self.cfg.immediate_dominator(block) {
            Some(dominator) => self.source_at_end(dominator),
            None => Source::Undefined,
        }
    }

    fn source_at_end(&self, block: Block) -> Source {
        let Some(place) = self.places[block] else {
            return Source::Undefined;
        };
        let following = self.spans.partition_point(|span| span.start <= place);
        let Some(site) = self.spans[following - 1].site else {
            return Source::Undefined;
        };
        match self.sites[site as usize].written {
            Some(value) => Source::Value(value),
            None => Source::Join(site as usize),
        }
    }

    /// The value that stands for `source`. A phi that this makes is left in `unfilled`.
    fn realize(&mut self, module: &mut Module, source: Source) -> Id {
        let site = match source {
            Source::Undefined => return module.undef(self.ty),
            Source::Value(value) => return value,
            Source::Join(site) => &mut self.sites[site],
        };
        if let Some(phi) = site.phi {
            return phi;
        }
        // A phi is on no line, but is in the scope of its block.
        let block = self.blocks[site.place as usize];
        let first = module.insts(block).next();
        let location = Location {
            line: Id::NONE,
            scope: module
                .location(first.expect("a block has a terminator"))
                .scope,
        };
        let phi = module.add_phi(block, self.ty, &[]);
        module.set_location(phi, location);
        site.phi = Some(phi);
        self.unfilled.push(phi);
        self.phis.push(phi);
        phi
    }
}

/// The value of a phi that takes only that and itself.
fn only_value(module: &Module, phi: Id) -> Option<Id> {
    let mut values = Phi::of(module, phi)?.values().filter(|&value| value != phi);
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}
