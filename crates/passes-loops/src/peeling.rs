//! `--loop-peeling`: gives a loop of their own to the first or last iterations, if a branch goes another way in them.
//!
//! ```text
//! for (i = 0; i < 10; i++)          for (i = 0; i < 2; i++) if (i < 2) f(); else g();
//!     if (i < 2) f(); else g();     for (; i < 10; i++) if (i < 2) f(); else g();
//! ```
//!
//! A copy of the loop runs first and stops early, and the original goes on from its values. The test between the two
//! runs in both, so it must have no effect. As in SPIRV-Tools, a test of constants guards the longer loop, and the
//! results of each counted loop are left in phis of its merge block.

use spirvana_ir::Cloner;
use spirvana_ir::prelude::*;

use crate::analysis::{
    Affine, Carried, Count, Counter, Exit, Loop, Progression, comparisons, constant, is_ordered,
    only,
};
use crate::edit::{
    Copier, add_merge_block, add_phi_like, close, free_preheader, is_silent, redeclare,
};
use crate::rounds::{First, for_each_loop};

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let (threshold, first_new) = (
        context.options.loop_peeling_threshold as u64,
        module.handle_count(),
    );
    let mut peeled = IdSet::default();
    for_each_loop(
        module,
        context,
        (First::Inner, "peeled"),
        |module, copier, target, _| {
            let label = module.label(target.header);
            let is_original = label.index() < first_new && !peeled.contains(label);
            let Some((exit, iterations)) = counted(module, target).filter(|_| is_original) else {
                return Ok(false);
            };
            let results = target.results(module)?;
            if only(module.predecessors(target.merge)).is_some() {
                close(module, target, &results);
            }
            let (first, last) = odd_iterations(module, target, exit, iterations);
            if first == 0 && last == 0 {
                return Ok(false);
            }
            let size = target.size(module);
            if first.max(last).saturating_mul(size as u64) > threshold {
                return Err("the peeled iterations would exceed --loop-peeling-threshold");
            }
            let is_quiet = |id| is_silent(module, id) || id == target.declaration(module);
            let can_repeat = |test: &[Block]| {
                test.iter()
                    .flat_map(|&block| module.insts(block))
                    .all(is_quiet)
            };
            if exit.block != target.latch && !target.test_blocks(exit).is_some_and(can_repeat) {
                return Err("its test has an effect");
            }
            copier.reserve(1, size)?;
            peeled.insert(label);
            let peeling =
                Peeling::start(module, copier, target, exit, [first.max(last), iterations]);
            if first >= last {
                peeling.peel_first(module, copier, &results);
            } else {
                peeling.peel_last(module, &copier.cloner, first != 0);
            }
            Ok(true)
        },
    )
}

/// The exit of a loop, and how often its body runs.
fn counted(module: &Module, target: &Loop) -> Option<(Exit, u64)> {
    let exit = target.exit(module)?;
    let trips = Count::of(module, target, exit)?
        .trips(module, &[])
        .filter(|&trips| trips < i32::MAX as u64)?;
    target
        .carried(module)
        .map(|_| (exit, trips + u64::from(exit.block == target.latch)))
}

/// How many iterations at the start, and how many at the end, have a branch that goes otherwise than in the rest.
fn odd_iterations(module: &Module, target: &Loop, exit: Exit, iterations: u64) -> (u64, u64) {
    let (mut first, mut last) = (0, 0);
    for &block in target.blocks.iter().filter(|&&block| block != exit.block) {
        let branch = BranchConditional::of(module, module.terminator(block));
        let turn =
            branch.and_then(|branch| turning_point(module, target, branch.condition, iterations));
        match turn.filter(|&turn| turn < iterations) {
            Some(turn) if turn == 1 || turn < iterations / 2 => first = first.max(turn),
            Some(turn) => last = last.max(iterations - turn),
            None => {}
        }
    }
    (first, last)
}

/// The iteration in which `condition` changes, if it does so only once.
fn turning_point(module: &Module, target: &Loop, condition: Id, iterations: u64) -> Option<u64> {
    comparisons(module, condition)?
        .into_iter()
        .find_map(|(comparison, tested, bound)| {
            let (bound, sum) = (constant(module, bound, &[])?, Affine::of(module, tested));
            let width = module.scalar_width(module.ty(tested))?;
            let mut values = Progression {
                first: sum.constant as u64,
                step: 0,
                width,
            };
            for (phi, factor) in sum.terms {
                let counter = Counter::of(module, target, phi)?;
                let initial = constant(module, counter.carried.initial, &[])?;
                values.first = values
                    .first
                    .wrapping_add(initial.wrapping_mul(factor as u64));
                values.step = values.step.wrapping_add(counter.step.wrapping_mul(factor));
            }
            let turn = values.first_change(comparison, bound)?;
            (is_ordered(comparison) || values.at(0) == bound || turn + 1 == iterations)
                .then_some(turn)
        })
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
    less_than: Op,
    /// How many iterations are peeled, and how many there are.
    counts: [Id; 2],
    /// Whether any iterations are not peeled.
    has_rest: Id,
}

impl<'a> Peeling<'a> {
    fn start(
        module: &mut Module,
        copier: &mut Copier,
        target: &'a Loop<'a>,
        exit: Exit,
        counts: [u64; 2],
    ) -> Self {
        redeclare(module, target, target.continue_target, target.hint(module));
        let preheader = free_preheader(module, target);
        let carried = target.carried(module).unwrap_or_default();
        let counts_iterations = |carried: &&Carried| {
            let counter = Counter::of(module, target, carried.phi)
                .map(|counter| (counter.step, counter.width));
            counter == Some((1, 32)) && module.constant_bits(carried.initial) == Some(0)
        };
        let existing = carried.iter().find(counts_iterations).copied();

        let between = copier.copy_before(module, target, preheader);
        let cloner = &copier.cloner;
        let handed_on = |it: &Carried| {
            if exit.block == target.latch {
                it.next
            } else {
                it.phi
            }
        };
        let finished = match existing {
            Some(counter) => cloner.get(handed_on(&counter)),
            None => {
                let [header, latch] =
                    [target.header, target.latch].map(|block| cloner.block(module, block));
                handed_on(&add_counter(module, preheader, header, latch))
            }
        };
        let carried = carried
            .iter()
            .map(|it| Carried {
                next: cloner.get(handed_on(it)),
                ..*it
            })
            .collect();

        let (ty, boolean) = (module.ty(finished), module.bool_type());
        let is_signed = matches!(module.type_info(ty), Type::Int { signed: true, .. });
        let less_than = if is_signed {
            Op::SLessThan
        } else {
            Op::ULessThan
        };
        let counts = counts.map(|count| module.scalar_constant(ty, count));
        let has_rest = module
            .before_exit(preheader)
            .op(less_than, boolean, &counts);
        Self {
            target,
            exit,
            carried,
            preheader,
            between,
            finished,
            less_than,
            counts,
            has_rest,
        }
    }

    /// The copy runs the peeled iterations.
    fn peel_first(&self, module: &mut Module, copier: &mut Copier, results: &[Id]) {
        let (Loop { header, merge, .. }, [peeled, all]) = (*self.target, self.counts);
        let ty = module.ty(peeled);
        let limit =
            module
                .before_exit(self.preheader)
                .op(Op::Select, ty, &[self.has_rest, peeled, all]);
        self.stop_copy(module, &copier.cloner, self.finished, limit);
        self.carried
            .iter()
            .for_each(|carried| self.start_from(module, carried.phi, carried.next));

        let end = add_merge_block(module, self.target);
        let mut builder = module.at_end(self.between);
        builder.selection_merge(merge);
        builder.branch_if(self.has_rest, header, merge);
        for phi in module.phis(merge).collect::<Vec<_>>() {
            let value = module.incoming(phi, end).unwrap_or(phi);
            module.add_incoming(phi, copier.cloner.get(value), self.between);
        }
        copier.add_alternatives(results);
    }

    /// The original runs the peeled iterations. With `closes_copy`, the copy's results go through phis.
    fn peel_last(&self, module: &mut Module, cloner: &Cloner, closes_copy: bool) {
        let (header, [peeled, all]) = (self.target.header, self.counts);
        let (ty, copied_exit) = (module.ty(peeled), cloner.block(module, self.exit.block));
        let reach = module
            .before_exit(copied_exit)
            .op(Op::IAdd, ty, &[self.finished, peeled]);
        self.stop_copy(module, cloner, reach, all);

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
        let (block, boolean) = (cloner.block(module, self.exit.block), module.bool_type());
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
        let entry = Phi::of(module, phi).and_then(|phi| {
            phi.incoming()
                .position(|(_, from)| from != self.target.latch)
        });
        if let Some(nth) = entry {
            module.set_arg(phi, Phi::value_position(nth), value);
        }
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
