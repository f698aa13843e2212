//! The SSA builder: which definition of a variable reaches a block, with the phis that this takes.
//!
//! A variable costs time in proportion to its own definitions, reads and phis, however many blocks lie between them.

use std::sync::Arc;

use spirvana_core::graph::Graph;
use spirvana_grammar::Op;

use crate::analysis::Cfg;
use crate::views::Phi;
use crate::{Block, BlockMap, Function, Id, Location, Module};

/// Builds SSA form for any number of variables of one function, whose control flow must not change meanwhile.
///
/// For each variable, call [`Self::define`] and then [`Self::value_at_start`] for its reads. End with [`Self::finish`].
pub struct SsaBuilder {
    cfg: Arc<Cfg>,
    /// The reachable blocks in dominator preorder. A block's place is its position here.
    blocks: Vec<Block>,
    places: BlockMap<Option<u32>>,
    frontiers: Option<Graph>,
    /// By place, the last variable that had a site there, and which site.
    site_at: Vec<(u32, u32)>,
    variable: u32,
    ty: Id,
    sites: Vec<Site>,
    /// From which place on each site is the nearest that dominates. Sorted.
    spans: Vec<(u32, Option<u32>)>,
    unfilled: Vec<Id>,
    phis: Vec<Id>,
    first_phi_of_variable: usize,
}

/// A block where the current variable gets a value.
#[derive(Clone, Copy, Default)]
struct Site {
    place: u32,
    /// Whether different definitions meet at its start.
    joins: bool,
    /// Made only once it is read.
    phi: Id,
    written: Id,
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
        blocks
            .iter()
            .zip(0..)
            .for_each(|(&block, place)| places[block] = Some(place));
        Self {
            site_at: vec![(0, 0); blocks.len()],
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

    /// Starts a variable of type `ty`. `writes` gives its value at the end of each block that changes it; of several
    /// for one block, the last counts. `reads` are all the blocks whose start will be asked about.
    pub fn define(
        &mut self,
        ty: Id,
        writes: impl Iterator<Item = (Block, Id)> + Clone,
        reads: impl Iterator<Item = Block>,
    ) {
        (self.variable, self.ty, self.first_phi_of_variable) =
            (self.variable + 1, ty, self.phis.len());
        self.sites.clear();

        // Nothing matters above a write that dominates every read.
        let read_places = reads.filter_map(|block| self.places[block]);
        let (first, last) = read_places.fold((u32::MAX, 0), |(low, high), place| {
            (low.min(place), high.max(place))
        });
        let write_places = writes.clone().filter_map(|(block, _)| self.places[block]);
        let top = write_places
            .filter(|&place| place < first && last < self.end_of(place))
            .max()
            .unwrap_or(0);
        let region = top..self.end_of(top);

        for (block, value) in writes {
            if let Some(place) = self.places[block].filter(|place| region.contains(place)) {
                self.site_mut(place).written = value;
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
        while let Some(phi) = self.unfilled.pop() {
            for predecessor in self.cfg.clone().predecessors(module.block(phi)) {
                let source = self.places[predecessor]
                    .map_or(Source::Undefined, |place| self.source_at_end(place));
                let incoming = self.realize(module, source);
                module.add_incoming(phi, incoming, predecessor);
            }
        }
        value
    }

    /// The value at the start of `block`, if there is one without adding anything to the module.
    pub fn existing_value_at_start(&self, block: Block) -> Option<Id> {
        match self.source_at_start(block) {
            Source::Undefined => None,
            Source::Value(value) => Some(value),
            Source::Join(site) => self.sites[site].phi.some(),
        }
    }

    /// Where the phi stands that is the value at the start of `block`, if that is a phi of this variable.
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
            .sort_by_key(|&phi| std::cmp::Reverse(self.places[module.block(phi)]));
        while let Some(phi) = self.phis.pop() {
            if let Some(value) = only_value(module, phi).filter(|_| !module.is_removed(phi)) {
                self.phis.extend(
                    module
                        .users(phi)
                        .filter(|&user| user >= oldest && module.op(user) == Op::Phi),
                );
                module.replace(phi, value);
            }
        }
    }

    /// The place after the last block that the one at `place` dominates.
    fn end_of(&self, place: u32) -> u32 {
        place + self.cfg.dominated(self.blocks[place as usize]).len() as u32
    }

    fn site(&self, place: u32) -> Option<usize> {
        let (variable, site) = self.site_at[place as usize];
        (variable == self.variable).then_some(site as usize)
    }

    fn site_mut(&mut self, place: u32) -> &mut Site {
        let site = self.site(place).unwrap_or_else(|| {
            self.site_at[place as usize] = (self.variable, self.sites.len() as u32);
            self.sites.push(Site {
                place,
                ..Site::default()
            });
            self.sites.len() - 1
        });
        &mut self.sites[site]
    }

    /// Adds the iterated dominance frontier of the sites, as far as it lies in `region`.
    fn mark_joins(&mut self, region: std::ops::Range<u32>) {
        let frontiers = self
            .frontiers
            .take()
            .unwrap_or_else(|| self.dominance_frontiers());
        let mut next = 0;
        while let Some(&Site { place, .. }) = self.sites.get(next) {
            for &join in frontiers
                .successors(place)
                .iter()
                .filter(|join| region.contains(join))
            {
                self.site_mut(join).joins = true;
            }
            next += 1;
        }
        self.frontiers = Some(frontiers);
    }

    fn dominance_frontiers(&self) -> Graph {
        let (mut edges, mut last_join) = (Vec::new(), vec![u32::MAX; self.blocks.len()]);
        for (&block, join) in self.blocks.iter().zip(0..) {
            let dominator = self.cfg.immediate_dominator(block);
            for predecessor in self.cfg.predecessors(block) {
                let above = std::iter::successors(Some(predecessor), |&block| {
                    self.cfg.immediate_dominator(block)
                });
                let places = above
                    .take_while(|&block| Some(block) != dominator)
                    .map_while(|block| self.places[block]);
                let new = places.take_while(|&place| {
                    std::mem::replace(&mut last_join[place as usize], join) != join
                });
                edges.extend(new.map(|place| (place, join)));
            }
        }
        Graph::from_edges(self.blocks.len(), edges.iter().copied())
    }

    fn find_spans(&mut self) {
        self.sites.sort_unstable_by_key(|site| site.place);
        self.spans.clear();
        self.spans.push((0, None));
        let mut open = smallvec::SmallVec::<[(u32, u32); 16]>::new();
        for site in 0..=self.sites.len() as u32 {
            let place = self
                .sites
                .get(site as usize)
                .map_or(u32::MAX, |site| site.place);
            while let Some(&(end, _)) = open.last().filter(|&&(end, _)| end <= place) {
                open.pop();
                self.spans.push((end, open.last().map(|&(_, outer)| outer)));
            }
            if place != u32::MAX {
                self.site_at[place as usize].1 = site;
                open.push((self.end_of(place), site));
                self.spans.push((place, Some(site)));
            }
        }
    }

    fn source_at_start(&self, block: Block) -> Source {
        match self.places[block].and_then(|place| self.site(place)) {
            Some(site) if self.sites[site].joins => Source::Join(site),
            _ => {
                let above = self
                    .cfg
                    .immediate_dominator(block)
                    .and_then(|dominator| self.places[dominator]);
                above.map_or(Source::Undefined, |place| self.source_at_end(place))
            }
        }
    }

    fn source_at_end(&self, place: u32) -> Source {
        match self.spans[self.spans.partition_point(|&(start, _)| start <= place) - 1].1 {
            Some(site) => self.sites[site as usize]
                .written
                .some()
                .map_or(Source::Join(site as usize), Source::Value),
            None => Source::Undefined,
        }
    }

    fn realize(&mut self, module: &mut Module, source: Source) -> Id {
        let site = match source {
            Source::Undefined => return module.undef(self.ty),
            Source::Value(value) => return value,
            Source::Join(site) => &mut self.sites[site],
        };
        if site.phi == Id::NONE {
            let block = self.blocks[site.place as usize];
            let scope = module
                .location(module.insts(block).next().unwrap_or_default())
                .scope;
            site.phi = module.add_phi(block, self.ty, &[]);
            module.set_location(
                site.phi,
                Location {
                    line: Id::NONE,
                    scope,
                },
            );
            self.unfilled.push(site.phi);
            self.phis.push(site.phi);
        }
        site.phi
    }
}

fn only_value(module: &Module, phi: Id) -> Option<Id> {
    let mut values = Phi::of(module, phi)?.values().filter(|&value| value != phi);
    values
        .next()
        .filter(|&first| values.all(|value| value == first))
}
