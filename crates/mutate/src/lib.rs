//! Rewrites a valid module, by seed, into one that must behave the same.
//!
//! Whatever compiles or runs shaders can be tested with the result: if it treats the two modules
//! differently, it has a fault. Every new condition is the same in all invocations, so derivatives,
//! barriers and subgroup operations keep their company.

mod copies;
mod flow;
mod opaque;
mod outline;
mod region;

use fastrand::Rng;
use spirvana_ir::prelude::*;

use crate::opaque::Opaque;
use crate::region::Region;

/// A mutation may not fit the place that is drawn for it. This many draws are made for each.
const DRAWS_PER_MUTATION: usize = 8;

/// Says whether it applied. If not, it has changed nothing.
type Mutation = fn(&mut Mutator, &Region) -> bool;

const MUTATIONS: &[Mutation] = &[
    flow::split_block,
    flow::wrap_in_loop,
    flow::wrap_in_switch,
    flow::guard,
    flow::guard_load,
    flow::duplicate,
    flow::add_dead_block,
    outline::outline,
    copies::through_variable,
    copies::through_array,
    copies::through_struct,
    copies::through_vector,
];

/// Applies up to `count` mutations that `seed` chooses, and returns how many it applied.
pub fn mutate(module: &mut Module, seed: u64, count: usize) -> usize {
    let mut mutator = Mutator {
        functions: module.bodies(),
        random: Rng::with_seed(seed),
        opaque: Opaque::default(),
        module,
    };
    let mut applied = 0;
    for _ in 0..count.saturating_mul(DRAWS_PER_MUTATION) {
        if applied == count {
            break;
        }
        let Some(region) = mutator.draw_region() else {
            continue;
        };
        let mutation = mutator
            .random
            .choice(MUTATIONS)
            .expect("there are mutations");
        applied += usize::from(mutation(&mut mutator, &region));
    }
    mutator.module.repair_block_order();
    applied
}

struct Mutator<'m> {
    module: &'m mut Module,
    /// Those with a body, the outlined ones too.
    functions: Vec<Function>,
    random: Rng,
    opaque: Opaque,
}

impl Mutator<'_> {
    fn draw_region(&mut self) -> Option<Region> {
        let function = *self.random.choice(&self.functions)?;
        self.opaque.prepare(self.module, function, &mut self.random);

        // The entry block comes before the opaque value, and a loop's header cannot be split freely.
        let module = &*self.module;
        let cfg = module.cfg(function);
        let is_suitable = |&block: &Block| {
            block != module.entry(function)
                && module.continue_target(block).is_none()
                && cfg.is_reachable(block)
                // Nothing may come between a long composite and its continuation.
                && !module.insts(block).any(|id| module.is_continued(id))
        };
        let blocks: Vec<Block> = module.blocks(function).filter(is_suitable).collect();
        let block = self.random.choice(blocks)?;
        Region::draw(module, block, &mut self.random)
    }

    /// An integer that is zero, for use at the end of `block` or anywhere in it. It is a constant
    /// at times, so that what a compiler does with a decided branch is tested too.
    fn zero(&mut self, block: Block) -> Id {
        match self.random.usize(..4) {
            0 => self.module.u32_constant(0),
            _ => self.opaque.zero(block.function()),
        }
    }

    /// Adds a condition that is `value` to the end of `block`, which has no terminator yet.
    fn condition(&mut self, block: Block, value: bool) -> Id {
        let hidden = self.zero(block);
        let plain = self.module.u32_constant(0);
        let comparison = match (value, self.random.bool()) {
            (true, true) => Op::IEqual,
            (true, false) => Op::SLessThanEqual,
            (false, true) => Op::INotEqual,
            (false, false) => Op::UGreaterThan,
        };
        let ty = self.module.bool_type();
        self.module
            .at_end(block)
            .op(comparison, ty, &[hidden, plain])
    }
}
