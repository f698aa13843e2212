//! `--legalize-choices`: moves each use of a resource or texel offset that is chosen at run time
//! into a switch, which has a case for each value that it may have.
//!
//! ```text
//! t = c ? a : b;                    which = c ? 0 : 1;
//! x = t.Load(p);            =>      switch (which) { case 0: x = a.Load(p); break;
//!                                                    default: x = b.Load(p); }
//! ```
//!
//! The switch stands where the use stood, so accesses keep their order, and only the descriptor
//! that was chosen is reached. A use that needs other invocations beside it moves only if all of
//! them choose alike, or if [`gradients`] can compute its derivatives before the switch.
//!
//! An input that claims to be legal has to stay so, whatever choices other passes have made of it.
//! There the remaining uses move too, with a warning. Vulkan wants the invocations to agree on a
//! resource that is not `NonUniform`, and then the move changes nothing.

use rustc_hash::{FxHashMap, FxHashSet};
use spirvana_ir::analysis::Aliases;
use spirvana_ir::legality::{Illegal, Legality};
use spirvana_ir::prelude::*;

use super::alternatives::{Alternative, Fixed, Shadowed, Shadows, Web, options, scalar_condition};
use super::gradients;
use super::switches::{has_value, replace_with_switch};

/// How many copies one use may become.
const MAX_COPIES: usize = 4096;
/// How many choices one use may depend on. It ends a choice that a loop makes from itself.
const MAX_DEPTH: usize = 8;
/// How many instructions the pass may add to a module.
const MAX_GROWTH: usize = 1 << 20;
/// How many instructions are read to show that an operand only chooses among constants.
const MAX_CONSTANT_EXPRESSION: usize = 256;

/// An instruction that may depend on a choice.
#[derive(Clone, Copy)]
struct Consumer {
    id: Id,
    /// How many copies its original has become.
    copies: usize,
    /// How many choices were taken out of it.
    depth: usize,
}

struct Expander<'a> {
    legality: &'a Legality,
    shadows: Shadows,
    /// The phis and selections that go the same way in all invocations.
    uniform: FxHashSet<Id>,
    pending: Vec<Consumer>,
    /// What may have lost its last use.
    unneeded: Vec<Id>,
    growth: usize,
}

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let legality = Legality::new(module, context);
    let illegal = legality.find(module);
    let mut functions: Vec<Function> = illegal
        .iter()
        .filter(|found| !matches!(found, Illegal::Variable(_)))
        .filter_map(|found| module.function_of(found.value()))
        .collect();
    functions.dedup();
    if functions.is_empty() {
        return Ok(());
    }
    let mut expander = Expander {
        legality: &legality,
        shadows: Shadows::default(),
        uniform: uniform_choices(module, context, &functions),
        pending: Vec::new(),
        unneeded: Vec::new(),
        growth: 0,
    };
    for function in functions {
        expander.expand_all(module, context, function);
    }
    for id in expander.unneeded {
        module.remove_if_dead(id);
    }
    Ok(())
}

/// The phis and selections of `functions` that only uniform conditions decide.
fn uniform_choices(module: &Module, context: &Context, functions: &[Function]) -> FxHashSet<Id> {
    let mut aliases = Aliases::new(&context.options);
    let mut is_uniform = |value: Id| aliases.is_uniform(module, value, |_| false);
    let mut uniform = FxHashSet::default();
    for &function in functions {
        let cfg = module.cfg(function);
        let structure = cfg.structure(module);
        let place = |block: Block| structure[block].position as usize - 1;

        // For each place in the structured order, how many divergent branches come before it.
        let mut divergent_before = vec![0];
        let mut divergent = 0;
        for &block in structure.order() {
            let branch = module.terminator(block);
            let tested = BranchConditional::of(module, branch)
                .map(|branch| branch.condition)
                .or_else(|| Switch::of(module, branch).map(|switch| switch.selector));
            divergent += usize::from(tested.is_some_and(|tested| !is_uniform(tested)));
            divergent_before.push(divergent);
        }

        for &block in cfg.reverse_postorder() {
            // A phi follows the branches since its dominator, and in a header those of the loop.
            let start = cfg.immediate_dominator(block).unwrap_or(block);
            let is_loop = module.continue_target(block).is_some();
            let end = module.merge_block(block).filter(|_| is_loop);
            if divergent_before[place(start)] == divergent_before[place(end.unwrap_or(block))] {
                uniform.extend(module.phis(block));
            }
            for id in module.insts(block) {
                if Select::of(module, id).is_some_and(|select| is_uniform(select.condition)) {
                    uniform.insert(id);
                }
            }
        }
    }
    uniform
}

impl Expander<'_> {
    fn expand_all(&mut self, module: &mut Module, context: &mut Context, function: Function) {
        // The last is taken first, so that splitting blocks moves each instruction once.
        for id in module.body(function) {
            if self.can_branch_around(module, id) {
                self.pending.push(Consumer {
                    id,
                    copies: 1,
                    depth: 0,
                });
            }
        }
        let revision = module.revision();
        while let Some(consumer) = self.pending.pop() {
            if let Err(reason) = self.expand(module, context, consumer) {
                context.remark(consumer.id, || format!("choice not legalized: {reason}"));
            }
        }
        if module.revision() != revision {
            module.localize_handles(function);
        }
    }

    /// Whether `id` could stand in the cases of a switch, and hand on its result through a phi.
    fn can_branch_around(&self, module: &Module, id: Id) -> bool {
        let op = module.op(id);
        let is_resource = |value: Id| self.legality.is_resource(module, module.ty(value));
        let has_fixed_place =
            op == Op::Phi || op.is_variable() || op.is_merge() || op.is_terminator();
        let only_hands_on =
            is_resource(id) || Store::of(module, id).is_some_and(|store| is_resource(store.value));
        !has_fixed_place && !only_hands_on && (!has_value(module, id) || module.can_pass_phi(id))
    }

    /// Takes one choice out of `consumer`, if it depends on any. Its copies become pending.
    fn expand(
        &mut self,
        module: &mut Module,
        context: &mut Context,
        consumer: Consumer,
    ) -> Result<(), &'static str> {
        let fixed = Fixed {
            legality: self.legality,
            constants: constant_choices(module, self.legality, consumer.id),
        };
        let steps = fixed
            .steps_to(module, consumer.id)
            .ok_or("its operands take too many steps")?;
        let first_choice = steps
            .iter()
            .flat_map(|&step| module.ids(step))
            .find(|&operand| fixed.is_choice(module, operand));
        let Some(choice) = first_choice else {
            return Ok(());
        };
        let web = self.shadows.web(module, &fixed, choice)?;
        let count = web.alternatives.len();
        if count == 0 {
            return Err("it has no value");
        }
        self.reserve(consumer, &web, steps.len())?;

        let may_diverge = count > 1 && !web.choices.iter().all(|id| self.uniform.contains(id));
        let splits_company = may_diverge
            && needs_company(module, consumer.id)
            && !gradients::make_explicit(module, consumer.id);
        if splits_company {
            if context.is_before_legalization {
                return Err("invocations may choose differently, and the use needs them together");
            }
            let op = module.op(consumer.id);
            context.warn(
                consumer.id,
                format!("{op} is right only where the invocations beside it choose alike"),
            );
        }

        let copies = self.write_cases(module, &web, &steps);
        self.pending.extend(copies.into_iter().map(|id| Consumer {
            id,
            copies: consumer.copies * count,
            depth: consumer.depth + 1,
        }));
        Ok(())
    }

    /// Counts the copies of `step_count` instructions for each alternative towards the limits.
    fn reserve(
        &mut self,
        consumer: Consumer,
        web: &Web,
        step_count: usize,
    ) -> Result<(), &'static str> {
        let mut growth = self.growth + web.choices.len();
        for alternative in &web.alternatives {
            let shadows = alternative.inputs.len() * web.choices.len();
            growth += alternative.steps.len() + step_count + shadows;
        }
        let copies = consumer.copies * web.alternatives.len();
        if consumer.depth == MAX_DEPTH || copies > MAX_COPIES || growth > MAX_GROWTH {
            return Err("it has too many values");
        }
        self.growth = growth;
        Ok(())
    }

    /// Replaces the last of `steps` with a switch over `web`, and returns its copy in each case.
    fn write_cases(&mut self, module: &mut Module, web: &Web, steps: &[Id]) -> Vec<Id> {
        let consumer = *steps.last().expect("the steps end in their user");
        let selector = self.shadow(module, web, Shadowed::Selector);
        let numbers: Vec<u32> = web
            .alternatives
            .iter()
            .map(|option| option.number)
            .collect();
        self.unneeded.extend(module.ids(consumer));
        self.unneeded.push(selector);
        replace_with_switch(
            module,
            consumer,
            selector,
            &numbers,
            |module, nth, anchor| {
                self.write_case(module, web, &web.alternatives[nth], steps, anchor)
            },
        )
    }

    /// Computes `alternative` before `anchor`, and then `steps` with it in place of the choice.
    /// Returns the copy of the last step.
    fn write_case(
        &mut self,
        module: &mut Module,
        web: &Web,
        alternative: &Alternative,
        steps: &[Id],
        anchor: Id,
    ) -> Id {
        let mut replacements = FxHashMap::default();
        for &input in &alternative.inputs {
            let of = alternative.value;
            replacements.insert(
                input,
                self.shadow(module, web, Shadowed::Input { of, input }),
            );
        }
        let value = copy_steps(module, &alternative.steps, replacements, anchor);
        if let Some(value) = value {
            module.keep_non_uniform(web.choices[0], value);
        }
        let chosen = FxHashMap::from_iter([(web.choices[0], value.unwrap_or(alternative.value))]);
        copy_steps(module, steps, chosen, anchor).expect("the steps end in their user")
    }

    /// A shadow goes the way of its choice, so it is as uniform as that.
    fn shadow(&mut self, module: &mut Module, web: &Web, shadowed: Shadowed) -> Id {
        let mut made = Vec::new();
        let first = self.shadows.shadow(module, web, shadowed, &mut made);
        for (choice, shadow) in made {
            if self.uniform.contains(&choice) {
                self.uniform.insert(shadow);
            }
        }
        first
    }
}

/// What the operands of `user` that must be constant are made from, for each of them that only
/// chooses among constants.
fn constant_choices(module: &Module, legality: &Legality, user: Id) -> FxHashSet<Id> {
    legality
        .computed_operands(module, user)
        .into_iter()
        .filter_map(|operand| constant_expression(module, operand.value))
        .flatten()
        .collect()
}

/// The instructions that give `value`, if it would be a constant once its choices were made.
fn constant_expression(module: &Module, value: Id) -> Option<FxHashSet<Id>> {
    let mut expression = FxHashSet::default();
    let mut pending = vec![value];
    while let Some(id) = pending.pop() {
        let op = module.op(id);
        let is_given = op.is_constant() || matches!(op, Op::Undef | Op::ExtInstImport);
        if is_given || !expression.insert(id) {
            continue;
        }
        let block = module.block_of(id)?;
        if expression.len() > MAX_CONSTANT_EXPRESSION {
            return None;
        }
        if let Some(select) = Select::of(module, id) {
            scalar_condition(module, select)?;
            pending.extend(options(module, id));
        } else if op == Op::Phi && module.continue_target(block).is_none() {
            pending.extend(options(module, id));
        } else if module.effects(id).is_repeatable() {
            pending.extend(module.ids(id));
        } else {
            return None;
        }
    }
    Some(expression)
}

/// Whether the result of `id` depends on which other invocations run it. The effects table takes
/// no such chance with atomics and rays, but a shader may use those in any control flow.
fn needs_company(module: &Module, id: Id) -> bool {
    let op = module.op(id);
    let works_alone = op.is_atomic() || op.is_ray_query() || op == Op::TraceRayKHR;
    module.effects(id).intersects(Effects::CONVERGENT) && !works_alone
}

/// Copies `steps` before `anchor`, with `replacements` for their operands. Returns the last copy.
fn copy_steps(
    module: &mut Module,
    steps: &[Id],
    mut replacements: FxHashMap<Id, Id>,
    anchor: Id,
) -> Option<Id> {
    let mut last = None;
    for &step in steps {
        let copy = module.duplicate(step);
        module.move_before(copy, anchor);
        // The invocations that run the copy together need not be those that ran the original.
        module.remove_decorations(copy, |found| found.asserts_uniformity());
        module.map_ids(copy, |_, id| replacements.get(&id).copied().unwrap_or(id));
        replacements.insert(step, copy);
        last = Some(copy);
    }
    last
}
