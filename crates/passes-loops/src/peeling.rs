//! `--loop-peeling`: gives a loop of their own to the first or last iterations, if a branch goes
//! another way in them.
//!
//! ```text
//! for (i = 0; i < 10; i++)          for (i = 0; i < 2; i++) if (i < 2) f(); else g();
//!     if (i < 2) f(); else g();     for (; i < 10; i++) if (i < 2) f(); else g();
//! ```
//!
//! A copy of the loop runs first and stops early, and the original goes on from its values. The
//! test between the two runs in both, so it must have no effect. A test of constants guards the
//! longer loop, and the results of each counted loop are left in phis of its merge block.
//!
//! Constants decide how long both loops run, so each iteration keeps the invocations that it had.

use spirvana_ir::Cloner;
use spirvana_ir::prelude::*;

use crate::analysis::{
    Affine, Carried, Count, Counter, Exit, Loop, Progression, comparisons, constant, is_ordered,
    only,
};
use crate::edit::{
    Copier, add_merge_block, add_phi_like, close, free_preheader, is_silent, may_change_loops,
    redeclare,
};
use crate::rounds::{Attempt, First, for_each_loop};

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let threshold = context.options.loop_peeling_threshold as u64;
    let first_new = module.handle_count();
    let mut peeled = IdSet::default();
    for_each_loop(
        module,
        context,
        First::Inner,
        "peeled",
        |module, copier, target, _| {
            // Both halves of a peeled loop still have the branch, and would be peeled for ever.
            let label = module.label(target.header);
            if label.index() >= first_new || peeled.contains(label) {
                return Ok(false);
            }
            let is_peeled = peel(module, copier, target, threshold)?;
            if is_peeled {
                peeled.insert(label);
            }
            Ok(is_peeled)
        },
    )
}

fn peel(module: &mut Module, copier: &mut Copier, target: &Loop, threshold: u64) -> Attempt {
    let Some((exit, iterations)) = counted(module, target) else {
        return Ok(false);
    };
    let results = target.results(module)?;
    if only(module.predecessors(target.merge)).is_some() {
        close(module, target, &results);
    }
    let odd = odd_iterations(module, target, exit, iterations);
    let count = odd.first.max(odd.last);
    if count == 0 {
        return Ok(false);
    }
    let size = target.size(module);
    if count.saturating_mul(size as u64) > threshold {
        return Err("the peeled iterations would exceed --loop-peeling-threshold");
    }
    if exit.block != target.latch && !can_repeat_test(module, target, exit) {
        return Err("its test has an effect");
    }
    copier.reserve(1, size)?;

    let peeling = Peeling::start(module, copier, target, exit, count, iterations);
    if odd.first >= odd.last {
        peeling.peel_first(module, copier, &results);
    } else {
        peeling.peel_last(module, &copier.cloner, odd.first != 0);
    }
    Ok(true)
}

/// The exit of a loop, and how often its body runs.
fn counted(module: &Module, target: &Loop) -> Option<(Exit, u64)> {
    let exit = target.exit(module)?;
    let trips = Count::of(module, target, exit)?.trips(module, &[])?;
    // The copy counts its iterations in 32 bits, which may be signed.
    if trips >= i32::MAX as u64 || target.carried(module).is_none() {
        return None;
    }
    let tests_last = exit.block == target.latch;
    Some((exit, trips + u64::from(tests_last)))
}

/// Whether the test may run once more, where the copy ends and the original starts.
fn can_repeat_test(module: &Module, target: &Loop, exit: Exit) -> bool {
    target.test_blocks(exit).is_some_and(|test| {
        let mut insts = test.iter().flat_map(|&block| module.insts(block));
        insts.all(|id| {
            let has_no_effect = is_silent(module, id) || id == target.declaration(module);
            has_no_effect && may_change_loops(module, id)
        })
    })
}

/// How many iterations at each end of a loop have a branch that goes otherwise than in the rest.
#[derive(Default)]
struct OddIterations {
    first: u64,
    last: u64,
}

fn odd_iterations(module: &Module, target: &Loop, exit: Exit, iterations: u64) -> OddIterations {
    let mut odd = OddIterations::default();
    for &block in target.blocks {
        if block != exit.block
            && let Some(branch) = BranchConditional::of(module, module.terminator(block))
            && let Some(turn) = turning_point(module, target, branch.condition, iterations)
            && turn < iterations
        {
            if turn == 1 || turn < iterations / 2 {
                odd.first = odd.first.max(turn);
            } else {
                odd.last = odd.last.max(iterations - turn);
            }
        }
    }
    odd
}

/// The iteration in which `condition` changes, if it does so only once.
fn turning_point(module: &Module, target: &Loop, condition: Id, iterations: u64) -> Option<u64> {
    comparisons(module, condition)?
        .into_iter()
        .find_map(|(comparison, tested, bound)| {
            let bound = constant(module, bound, &[])?;
            let values = progression(module, target, tested)?;
            let turn = values.first_change(comparison, bound)?;
            // A test for equality changes back, unless it holds in the first or last iteration.
            let is_at_end = values.at(0) == bound || turn + 1 == iterations;
            (is_ordered(comparison) || is_at_end).then_some(turn)
        })
}

/// The values that `integer` takes, if it is a sum of the loop's counters and constants.
fn progression(module: &Module, target: &Loop, integer: Id) -> Option<Progression> {
    let sum = Affine::of(module, integer);
    let mut values = Progression {
        first: sum.constant as u64,
        step: 0,
        width: module.scalar_width(module.ty(integer))?,
    };
    for (phi, factor) in sum.terms {
        let counter = Counter::of(module, target, phi)?;
        let initial = constant(module, counter.carried.initial, &[])?;
        values.first = values
            .first
            .wrapping_add(initial.wrapping_mul(factor as u64));
        values.step = values.step.wrapping_add(counter.step.wrapping_mul(factor));
    }
    Some(values)
}

/// A loop with a copy before it, which does not stop early yet.
struct Peeling<'a> {
    target: &'a Loop<'a>,
    exit: Exit,
    /// Here `next` is what the copy leaves for the original.
    carried: Vec<Carried>,
    preheader: Block,
    /// The copy's merge block.
    between: Block,
    /// How many iterations the copy has finished when it comes to its exit.
    finished: Id,
    /// The comparison that suits the type of `finished`.
    less_than: Op,
    /// How many iterations are peeled.
    peeled: Id,
    /// How many there are.
    all: Id,
    /// Whether any iterations are not peeled.
    has_rest: Id,
}

impl<'a> Peeling<'a> {
    fn start(
        module: &mut Module,
        copier: &mut Copier,
        target: &'a Loop<'a>,
        exit: Exit,
        peeled: u64,
        all: u64,
    ) -> Self {
        redeclare(module, target, target.continue_target, target.hint(module));
        let preheader = free_preheader(module, target);
        let carried = target
            .carried(module)
            .expect("a preheader is its one entry");
        let counts_iterations = |carried: &&Carried| {
            module.constant_bits(carried.initial) == Some(0)
                && Counter::of(module, target, carried.phi)
                    .is_some_and(|counter| counter.step == 1 && counter.width == 32)
        };
        let existing = carried.iter().find(counts_iterations).copied();

        let between = copier.copy_before(module, target, preheader);
        let cloner = &copier.cloner;
        // A test that comes last sees the values for the next iteration.
        let tests_last = exit.block == target.latch;
        let handed_on = |carried: &Carried| {
            if tests_last {
                carried.next
            } else {
                carried.phi
            }
        };
        let finished = match existing {
            Some(counter) => cloner.get(handed_on(&counter)),
            None => {
                let header = cloner.block(module, target.header);
                let latch = cloner.block(module, target.latch);
                handed_on(&add_counter(module, preheader, header, latch))
            }
        };
        let from_copy = |carried: &Carried| Carried {
            next: cloner.get(handed_on(carried)),
            ..*carried
        };
        let carried = carried.iter().map(from_copy).collect();

        let ty = module.ty(finished);
        let boolean = module.bool_type();
        let is_signed = matches!(module.type_info(ty), Type::Int { signed: true, .. });
        let less_than = if is_signed {
            Op::SLessThan
        } else {
            Op::ULessThan
        };
        let peeled = module.scalar_constant(ty, peeled);
        let all = module.scalar_constant(ty, all);
        let has_rest = module
            .before_exit(preheader)
            .op(less_than, boolean, &[peeled, all]);
        Self {
            target,
            exit,
            carried,
            preheader,
            between,
            finished,
            less_than,
            peeled,
            all,
            has_rest,
        }
    }

    /// The copy runs the peeled iterations.
    fn peel_first(&self, module: &mut Module, copier: &mut Copier, results: &[Id]) {
        let Loop { header, merge, .. } = *self.target;
        let ty = module.ty(self.peeled);
        let mut code = module.before_exit(self.preheader);
        let limit = code.op(Op::Select, ty, &[self.has_rest, self.peeled, self.all]);
        self.stop_copy(module, &copier.cloner, self.finished, limit);
        for carried in &self.carried {
            self.start_from(module, carried.phi, carried.next);
        }

        // The original runs only if any iterations are left.
        let end = add_merge_block(module, self.target);
        let mut builder = module.at_end(self.between);
        builder.selection_merge(merge);
        builder.branch_if(self.has_rest, header, merge);
        for phi in module.phis(merge).collect::<Vec<_>>() {
            let value = module.incoming(phi, end).expect("the loop leads there");
            module.add_incoming(phi, copier.cloner.get(value), self.between);
        }
        copier.add_alternatives(results);
    }

    /// The original runs the peeled iterations. With `closes_copy`, the copy's results go through
    /// phis of its merge block.
    fn peel_last(&self, module: &mut Module, cloner: &Cloner, closes_copy: bool) {
        let header = self.target.header;
        let ty = module.ty(self.peeled);
        let copied_exit = cloner.block(module, self.exit.block);
        let mut code = module.before_exit(copied_exit);
        let reach = code.op(Op::IAdd, ty, &[self.finished, self.peeled]);
        self.stop_copy(module, cloner, reach, self.all);

        // The copy runs only if any iterations are left for it.
        module.at_end(self.between).branch(header);
        let join = module.add_preheader(header, |from| from == self.between);
        let guard = args![
            self.has_rest,
            cloner.get(module.label(header)),
            module.label(join)
        ];
        module.rewrite(
            module.terminator(self.preheader),
            Op::BranchConditional,
            guard,
        );
        module.before_exit(self.preheader).selection_merge(join);
        for &Carried {
            phi,
            initial,
            mut next,
        } in &self.carried
        {
            if closes_copy {
                next = add_phi_like(module, self.between, phi, &[(next, copied_exit)]);
            }
            let start = add_phi_like(
                module,
                join,
                phi,
                &[(next, self.between), (initial, self.preheader)],
            );
            self.start_from(module, phi, start);
        }
    }

    /// Has the copy go on while `value` is less than `limit`.
    fn stop_copy(&self, module: &mut Module, cloner: &Cloner, value: Id, limit: Id) {
        let block = cloner.block(module, self.exit.block);
        let boolean = module.bool_type();
        let stays = module
            .before_exit(block)
            .op(self.less_than, boolean, &[value, limit]);
        let branch = args![
            stays,
            cloner.get(module.label(self.exit.stay)),
            module.label(self.between)
        ];
        module.set_args(module.terminator(block), branch);
    }

    /// Changes the value with which a phi of the original's header starts.
    fn start_from(&self, module: &mut Module, phi: Id, value: Id) {
        let entry = Phi::of(module, phi)
            .expect("it is a phi")
            .incoming()
            .position(|(_, from)| from != self.target.latch);
        module.set_arg(
            phi,
            Phi::value_position(entry.expect("it has an entry")),
            value,
        );
    }
}

/// Adds a counter that starts at zero.
fn add_counter(module: &mut Module, preheader: Block, header: Block, latch: Block) -> Carried {
    let [initial, one] = [0, 1].map(|value| module.u32_constant(value));
    let ty = module.ty(one);
    let phi = module.add_phi(header, ty, &[(initial, preheader)]);
    let next = module.before_exit(latch).op(Op::IAdd, ty, &[phi, one]);
    module.add_incoming(phi, next, latch);
    Carried { phi, initial, next }
}
