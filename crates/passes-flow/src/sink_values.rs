//! `--sink-values`: computes a value in the last block that all its uses share.
//!
//! ```text
//! t = pow(a, b);                 if (a < cutoff) discard;
//! if (a < cutoff) discard;  =>   if (c) {
//! if (c) f(t);                       t = pow(a, b); f(t);
//!                                }
//! ```
//!
//! Its operands are then held for longer, and its result for less time. So it moves if that needs
//! no more registers. If the block runs less often, it may need more, up to the function's peak.
//! Nothing moves into a loop, and nothing that reads memory that can change.
//!
//! Fetches from buffers and images stay, so that they are under way while other work is done. So
//! does all that a derivative is taken of: shaders rely on a whole quad having computed it, even
//! where some of the quad then discard or branch away.

use smallvec::SmallVec;
use spirvana_grammar::Class;
use spirvana_ir::analysis::{Aliases, Cfg, Frequencies, Moment, Pressure};
use spirvana_ir::prelude::*;

/// How far up the dominator tree the block that serves all uses is looked for.
const MOST_LEVELS: usize = 64;
/// How many levels of operands are expected to follow an instruction.
const MOST_FOLLOWING: u32 = 4;
/// An instruction with more operands stays, so that looking at them takes constant time.
const MOST_OPERANDS: usize = 16;
/// A block is worth moving to for the work alone if it runs at most this share of the time.
const RARER: f64 = 0.8;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut functions = module.bodies();
    functions.retain(|&function| module.blocks(function).nth(1).is_some());
    // A kernel need not declare its loops.
    if functions.is_empty() || !module.has_capability(Capability::Shader) {
        return Ok(());
    }
    let pressure = Pressure::new(module);
    let mut sinker = Sinker {
        aliases: Aliases::new(&context.options),
        differentiated: IdSet::new(module),
        first_at: vec![None; pressure.timeline.end() as usize],
        pressure,
    };
    for function in functions {
        sinker.visit_function(module, function);
    }
    Ok(())
}

struct Sinker {
    aliases: Aliases,
    pressure: Pressure,
    /// The values that go into a derivative.
    differentiated: IdSet,
    /// What was last moved to each moment. The next goes before it, since it may be an operand.
    first_at: Vec<Option<Id>>,
}

impl Sinker {
    fn visit_function(&mut self, module: &mut Module, function: Function) {
        let cfg = module.cfg(function);
        let frequencies = Frequencies::new(module, function);
        let peak = self.pressure.peak(function);
        self.find_differentiated(module, function);
        // Users go first, so that what they need can follow them.
        let blocks = cfg.structure(module).order().iter().rev();
        for &home in blocks.filter(|&&block| cfg.is_reachable(block)) {
            let candidates: Vec<Id> = module.insts(home).rev().collect();
            for id in candidates {
                let Some(target) = self.destination(module, &cfg, id) else {
                    continue;
                };
                let is_rarer = frequencies.ratio(target, home) <= RARER;
                if self.sink(module, id, target, is_rarer.then_some(peak)) {
                    let comes_too_soon = |block| block == target || !cfg.dominates(target, block);
                    module.drop_debug_uses(id, comes_too_soon);
                }
            }
        }
    }

    fn find_differentiated(&mut self, module: &Module, function: Function) {
        let body = module.body(function);
        let mut pending: Vec<Id> = body.filter(|&id| module.takes_derivative(id)).collect();
        while let Some(id) = pending.pop() {
            if self.differentiated.insert(id) {
                pending.extend(module.ids(id));
            }
        }
    }

    /// The lowest block, other than its own, where `id` may run and serves all its uses.
    fn destination(&mut self, module: &Module, cfg: &Cfg, id: Id) -> Option<Block> {
        let home = module.block(id);
        let mut levels = 0..MOST_LEVELS;
        let mut climb = |block| levels.next().and(cfg.immediate_dominator(block));

        let mut uses = module.uses(id).map(|found| module.block_of_use(found));
        let mut target = uses.next()??;
        for used in uses {
            while !cfg.dominates(target, used?) {
                target = climb(target)?;
            }
        }
        let timeline = &self.pressure.timeline;
        let is_in_another_loop = |block| {
            let end = timeline.moment(module.terminator(block));
            let mut entered = timeline.loops_entered(timeline.moment(id), end);
            entered.next().is_some()
        };
        while is_in_another_loop(target) {
            target = climb(target)?;
        }
        let is_below = target != home && cfg.dominates(home, target);
        (is_below && self.may_sink(module, id, Place::Below(target))).then_some(target)
    }

    fn may_sink(&mut self, module: &Module, id: Id, place: Place) -> bool {
        let is_fetch = match Load::of(module, id) {
            Some(load) => {
                let is_input = module.storage_class(load.pointer) == Some(StorageClass::Input);
                !is_input && self.pressure.registers(id) > 0
            }
            None => module.op(id).info().class == Class::Image,
        };
        !is_fetch
            && !module.is_handle(id)
            && !self.differentiated.contains(id)
            && module.words(id).len() <= MOST_OPERANDS
            && self.aliases.may_move(module, id, place)
    }

    /// Moves `id` to before its first use in `target`, and says whether it did. Without a `budget`
    /// of registers to spend, the move may take no more than it frees.
    fn sink(&mut self, module: &mut Module, id: Id, target: Block, budget: Option<u32>) -> bool {
        let timeline = &self.pressure.timeline;
        let is_in_target = |&user: &Id| module.block(user) == target && module.op(user) != Op::Phi;
        let users = module.users(id).filter(is_in_target);
        let first_user = users.min_by_key(|&user| timeline.moment(user));
        let exit = module.exit_start(target);
        let is_before_exit = |&user: &Id| timeline.moment(user) < timeline.moment(exit);
        let anchor = first_user.filter(is_before_exit).unwrap_or(exit);
        let from = timeline.moment(id);
        let to = timeline.moment(anchor);

        let taken = self.held_by_operands(module, id, to, MOST_FOLLOWING);
        let budget = match budget {
            _ if taken <= self.pressure.registers(id) => u32::MAX,
            Some(budget) => budget,
            None => return false,
        };
        if !self.pressure.try_move(module, &[id], to, from..to, budget) {
            return false;
        }
        let first = self.first_at[to as usize].replace(id);
        module.move_before(id, first.unwrap_or(anchor));
        true
    }

    /// How many more registers are held until `moment` if `id` runs then. An operand that nothing
    /// else uses is expected to follow it, if that holds fewer.
    fn held_by_operands(&mut self, module: &Module, id: Id, moment: Moment, levels: u32) -> u32 {
        let mut operands: SmallVec<[Id; 4]> = module.ids(id).collect();
        operands.dedup();
        let mut held = 0;
        for operand in operands {
            let registers = self.pressure.registers(operand);
            if registers == 0 || self.pressure.is_needed_from(operand, moment) {
                continue;
            }
            let can_follow = levels > 0
                && module.users(operand).all(|user| user == id)
                && self.may_sink(module, operand, Place::SamePath);
            held += if can_follow {
                registers.min(self.held_by_operands(module, operand, moment, levels - 1))
            } else {
                registers
            };
        }
        held
    }
}
