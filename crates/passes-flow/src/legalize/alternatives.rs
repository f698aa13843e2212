//! What a choice between resources or constants may give, and ordinary values that say which.
//!
//! ```text
//! %t = OpPhi %image %a %then %b %else      %which = OpPhi %uint %uint_0 %then %uint_1 %else
//!    where %b is loaded from array[%i]     %index = OpPhi %uint %undef  %then %i      %else
//! ```
//!
//! Such a *shadow* stands beside each phi or `OpSelect` of the choice. It takes its value at the
//! same moment, so it is right even where a loop carries the choice into a later iteration.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirvana_ir::legality::Legality;
use spirvana_ir::prelude::*;

/// The most phis and selections that one choice may go through.
const MAX_CHOICES: usize = 1024;
/// The most instructions that are computed again for one value.
const MAX_STEPS: usize = 64;

/// Which values must be known while compiling, for one instruction that uses them.
pub struct Fixed<'a> {
    pub legality: &'a Legality,
    /// The values that its constant operands are made from, if they only choose among constants.
    pub constants: FxHashSet<Id>,
}

impl Fixed<'_> {
    pub fn contains(&self, module: &Module, value: Id) -> bool {
        self.constants.contains(&value) || self.legality.is_resource(module, module.ty(value))
    }

    /// Whether `value` is fixed, and is a phi or `OpSelect`.
    pub fn is_choice(&self, module: &Module, value: Id) -> bool {
        matches!(module.op(value), Op::Phi | Op::Select) && self.contains(module, value)
    }

    /// Whether `value` is fixed, and gives the same wherever it is computed from its operands.
    fn is_step(&self, module: &Module, value: Id) -> bool {
        let can_repeat = || {
            module.op(value) == Op::SampledImage
                || module.loads_descriptor(value)
                || module.effects(value).is_repeatable()
        };
        module.block_of(value).is_some()
            && self.contains(module, value)
            && !self.is_choice(module, value)
            && can_repeat()
    }

    /// The steps that give the operands of `user`, each after those that it needs, and then `user`.
    pub fn steps_to(&self, module: &Module, user: Id) -> Option<Vec<Id>> {
        let mut steps = Vec::new();
        let mut pending: SmallVec<[Id; 8]> = SmallVec::from_slice(&[user]);
        while let Some(&id) = pending.last() {
            let is_missing =
                |&operand: &Id| self.is_step(module, operand) && !steps.contains(&operand);
            match module.ids(id).find(is_missing) {
                Some(operand) => pending.push(operand),
                None => steps.extend(pending.pop()),
            }
            if steps.len() + pending.len() > MAX_STEPS {
                return None;
            }
        }
        Some(steps)
    }
}

/// The values that the phi or `OpSelect` `choice` chooses among.
pub fn options(module: &Module, choice: Id) -> SmallVec<[Id; 4]> {
    match (Phi::of(module, choice), Select::of(module, choice)) {
        (Some(phi), _) => phi.values().collect(),
        (_, Some(select)) => SmallVec::from_slice(&[select.if_true, select.if_false]),
        _ => unreachable!("a choice is a phi or a selection"),
    }
}

/// The one condition of all lanes of `select`. Before version 1.4, a vector repeats it.
pub fn scalar_condition(module: &Module, select: Select) -> Option<Id> {
    if module.op(module.ty(select.condition)) == Op::TypeBool {
        return Some(select.condition);
    }
    let lanes = Construct::of(module, select.condition)?.parts;
    let first = lanes.get(0)?;
    let is_splat = lanes.iter().all(|lane| lane == first);
    (is_splat && module.op(module.ty(first)) == Op::TypeBool).then_some(first)
}

/// One value that a choice may give.
pub struct Alternative {
    pub value: Id,
    /// What the selector holds when it is chosen. Equal values have the same number.
    pub number: u32,
    /// The instructions that compute it, in order. There are none for a constant or a variable.
    pub steps: Vec<Id>,
    /// What those take from the code around them, such as the index into an array of images.
    pub inputs: Vec<Id>,
}

/// A choice, taken apart.
pub struct Web {
    /// The choice itself, and then the others that it chooses among.
    pub choices: Vec<Id>,
    /// Each with another number. Undefined values are left out: any other will do for them.
    pub alternatives: Vec<Alternative>,
}

/// What a shadow holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shadowed {
    /// The number of the alternative that was chosen.
    Selector,
    /// An input of one alternative. It is undefined when another was chosen.
    Input { of: Id, input: Id },
}

/// The numbers and shadows made so far, which all uses of a choice share.
#[derive(Default)]
pub struct Shadows {
    numbers_by_spelling: FxHashMap<Vec<Arg>, u32>,
    numbers: FxHashMap<Id, u32>,
    shadows: FxHashMap<(Id, Shadowed), Id>,
}

impl Shadows {
    /// Finds what `choice` may give, or why that could not be computed in another place.
    pub fn web(&mut self, module: &Module, fixed: &Fixed, choice: Id) -> Result<Web, &'static str> {
        let mut web = Web {
            choices: vec![choice],
            alternatives: Vec::new(),
        };
        let mut seen = FxHashSet::from_iter([choice]);
        let mut seen_numbers = FxHashSet::default();
        let mut next = 0;
        while let Some(&current) = web.choices.get(next) {
            next += 1;
            for value in options(module, current) {
                if module.op(value) == Op::Undef || !seen.insert(value) {
                    continue;
                }
                if fixed.is_choice(module, value) {
                    web.choices.push(value);
                    continue;
                }
                let alternative = self.alternative(module, fixed, value)?;
                if seen_numbers.insert(alternative.number) {
                    web.alternatives.push(alternative);
                }
            }
            if web.choices.len() > MAX_CHOICES {
                return Err("it goes through too many choices");
            }
        }
        Ok(web)
    }

    fn alternative(
        &mut self,
        module: &Module,
        fixed: &Fixed,
        value: Id,
    ) -> Result<Alternative, &'static str> {
        const UNKNOWN: &str = "one of its values comes from a call or a variable";
        let is_everywhere = |id: Id| module.block_of(id).is_none() || module.op(id).is_variable();
        let steps = if is_everywhere(value) {
            Vec::new()
        } else if fixed.is_step(module, value) {
            fixed.steps_to(module, value).ok_or(UNKNOWN)?
        } else {
            return Err(UNKNOWN);
        };

        let mut inputs = Vec::new();
        for operand in steps.iter().flat_map(|&step| module.ids(step)) {
            if is_everywhere(operand) || steps.contains(&operand) || inputs.contains(&operand) {
                continue;
            }
            let can_shadow =
                fixed.is_choice(module, operand) || can_select(module, module.ty(operand));
            if !can_shadow {
                return Err(UNKNOWN);
            }
            inputs.push(operand);
        }

        // An input may differ each time that it is computed, so only values without any are equal.
        let spelling = if steps.is_empty() || !inputs.is_empty() {
            vec![value.into()]
        } else {
            spell(module, &steps)
        };
        let unused_number = self.numbers_by_spelling.len() as u32;
        let number = *self
            .numbers_by_spelling
            .entry(spelling)
            .or_insert(unused_number);
        self.numbers.insert(value, number);
        Ok(Alternative {
            value,
            number,
            steps,
            inputs,
        })
    }

    /// The value that holds `shadowed` wherever the first choice of `web` is defined. Each choice
    /// that gets a new shadow is added to `made`, with that shadow.
    pub fn shadow(
        &mut self,
        module: &mut Module,
        web: &Web,
        shadowed: Shadowed,
        made: &mut Vec<(Id, Id)>,
    ) -> Id {
        let ty = match shadowed {
            Shadowed::Selector => module.int_type(32, false),
            Shadowed::Input { input, .. } => module.ty(input),
        };
        // All are made before any is filled, because phis may refer to each other.
        let first_new = made.len();
        for &choice in &web.choices {
            self.shadows.entry((choice, shadowed)).or_insert_with(|| {
                let shadow = module.create(module.op(choice), ty, []);
                module.set_location(shadow, module.location(choice));
                module.move_before(shadow, choice);
                made.push((choice, shadow));
                shadow
            });
        }
        for &(choice, shadow) in &made[first_new..] {
            if let Some(select) = Select::of(module, choice) {
                let condition = scalar_condition(module, select).expect("a choice has one test");
                let condition = module.before(shadow).condition_for(ty, condition);
                let if_true = self.stand_in(module, select.if_true, shadowed, ty);
                let if_false = self.stand_in(module, select.if_false, shadowed, ty);
                module.set_args(shadow, args![condition, if_true, if_false]);
            } else if let Some(phi) = Phi::of(module, choice) {
                for (value, from) in phi.incoming().collect::<Vec<_>>() {
                    let stand_in = self.stand_in(module, value, shadowed, ty);
                    module.add_incoming(shadow, stand_in, from);
                }
            }
            if let Shadowed::Input { input, .. } = shadowed {
                module.decorate_phi_like(shadow, input);
            }
        }
        self.shadows[&(web.choices[0], shadowed)]
    }

    /// What a shadow of type `ty` takes where its choice takes `value`.
    fn stand_in(&self, module: &mut Module, value: Id, shadowed: Shadowed, ty: Id) -> Id {
        if let Some(&shadow) = self.shadows.get(&(value, shadowed)) {
            return shadow;
        }
        match shadowed {
            // A switch on an undefined selector would be undefined behaviour, so an undefined
            // value gets a number too. Any will do, since every switch has a default.
            Shadowed::Selector => module.u32_constant(*self.numbers.get(&value).unwrap_or(&0)),
            Shadowed::Input { of, input } if of == value => input,
            Shadowed::Input { .. } => module.undef(ty),
        }
    }
}

/// `steps` in a form that does not depend on their own ids.
fn spell(module: &Module, steps: &[Id]) -> Vec<Arg> {
    let mut spelling = Vec::new();
    for &step in steps {
        spelling.extend(args![module.op(step) as u32, module.ty(step)]);
        for arg in module.args(step) {
            let place = steps.iter().position(|&other| arg == Arg::Id(other));
            spelling.push(place.map_or(arg, |place| Arg::Literal(place as u32)));
        }
    }
    spelling
}

/// Whether an `OpSelect` of type `ty` is valid.
fn can_select(module: &Module, ty: Id) -> bool {
    match module.op(ty) {
        Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector => module.suits_phi(ty),
        Op::TypeMatrix => module.version() >= Version::V1_4,
        _ => false,
    }
}
