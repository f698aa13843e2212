//! Pairs the ids of two modules, from the surest evidence to the weakest.

use rustc_hash::FxHashMap;
use spirvana_core::Instruction;
use spirvana_grammar::Op;

use crate::differences;
use crate::side::{Side, Traits, hash, shape};

/// What one round pairs gives the next more to go on.
const CODE_ROUNDS: usize = 2;

#[derive(Default)]
pub struct Matches {
    pub forward: FxHashMap<u32, u32>,
    pub backward: FxHashMap<u32, u32>,
}

/// What equal instructions have in common, on the old side (`false`) or the new.
type Key<'k> = &'k dyn Fn(&Matcher, bool, Instruction) -> Option<u64>;

/// A [`Key`] that needs only one side.
type TraitKey<'k> = &'k dyn Fn(Traits, Instruction) -> Option<u64>;

struct Matcher<'a> {
    sides: [&'a Side<'a>; 2],
    matches: Matches,
}

pub fn match_ids<'a>(old: &'a Side<'a>, new: &'a Side<'a>) -> Matches {
    let mut matcher = Matcher {
        sides: [old, new],
        matches: Matches::default(),
    };
    let known = |value: u64, inst: Instruction| {
        let class = inst.op.is_variable().then(|| inst.arg(0));
        (value != 0).then(|| hash((value, inst.op, class)))
    };
    let by_traits: [TraitKey; 5] = [
        &|traits, _| {
            Some(hash((
                traits.content,
                traits.name,
                traits.role,
                traits.decorations,
            )))
        },
        &|traits, inst| {
            known(traits.name, inst)
                .zip(known(traits.role, inst))
                .map(hash)
        },
        &|traits, inst| known(traits.name, inst),
        &|traits, inst| known(traits.role, inst),
        &|traits, inst| (!inst.op.is_variable()).then_some(traits.content),
    ];
    for key in by_traits {
        matcher.pair_globals(&|matcher, is_new, inst| key(matcher.traits(is_new, inst.id()), inst));
    }
    matcher.pair_types_of_pairs();
    for _ in 0..CODE_ROUNDS {
        matcher.pair_globals(&|matcher, is_new, inst| Some(matcher.shape(is_new, inst)));
        matcher.pair_functions();
    }
    matcher.matches
}

impl Matcher<'_> {
    fn traits(&self, is_new: bool, id: u32) -> Traits {
        self.sides[usize::from(is_new)].traits.get(id)
    }

    /// The old number of an id that has a match.
    fn matched(&self, is_new: bool, id: u32) -> Option<u32> {
        if is_new {
            self.matches.backward.get(&id).copied()
        } else {
            self.matches.forward.contains_key(&id).then_some(id)
        }
    }

    /// An operand without a match counts by its name and opcode.
    fn shape(&self, is_new: bool, inst: Instruction) -> u64 {
        let outline = |id| {
            hash((
                self.traits(is_new, id).name,
                inst.binary().definition(id).map(|definition| definition.op),
            ))
        };
        shape(inst, |id| {
            self.matched(is_new, id)
                .map_or_else(|| outline(id), u64::from)
        })
    }

    fn pair(&mut self, old: u32, new: u32) -> bool {
        let is_free = old != 0
            && new != 0
            && self.matched(false, old).is_none()
            && self.matched(true, new).is_none();
        if is_free {
            self.matches.forward.insert(old, new);
            self.matches.backward.insert(new, old);
        }
        is_free
    }

    /// Pairs the globals that have equal keys, in their order.
    fn pair_globals(&mut self, key: Key) {
        let [old, new] = [false, true].map(|is_new| {
            let free = self.sides[usize::from(is_new)]
                .globals
                .iter()
                .filter(|inst| self.matched(is_new, inst.id()).is_none());
            free.filter_map(|&inst| Some((key(self, is_new, inst)?, inst.id())))
                .collect::<Vec<_>>()
        });
        let mut waiting = FxHashMap::<u64, Vec<u32>>::default();
        new.into_iter()
            .rev()
            .for_each(|(key, id)| waiting.entry(key).or_default().push(id));
        for (key, id) in old {
            self.pair(id, waiting.get_mut(&key).and_then(Vec::pop).unwrap_or(0));
        }
    }

    /// A changed struct is still the type of the same variable.
    fn pair_types_of_pairs(&mut self) {
        let [old, new] = self.sides.map(|side| side.binary);
        let counterpart =
            |inst: &Instruction| new.definition(*self.matches.forward.get(&inst.id())?);
        let mut pending: Vec<_> = self.sides[0]
            .globals
            .iter()
            .filter_map(|inst| Some((*inst, counterpart(inst)?)))
            .collect();
        while let Some((a, b)) = pending.pop() {
            for (x, y) in [(a.type_id(), b.type_id())]
                .into_iter()
                .chain(a.ids().zip(b.ids()))
            {
                let parts = old
                    .definition(x)
                    .zip(new.definition(y))
                    .filter(|(x, y)| x.op == y.op && x.op.is_type());
                pending.extend(
                    parts
                        .filter(|(x, _)| !matches!(x.op, Op::TypeInt | Op::TypeFloat))
                        .filter(|_| self.pair(x, y)),
                );
            }
        }
    }

    fn pair_functions(&mut self) {
        let [old, new] = self.sides;
        for function in old.globals.iter().filter(|inst| inst.op == Op::Function) {
            let other = self
                .matches
                .forward
                .get(&function.id())
                .and_then(|id| new.bodies.get(id));
            if let Some((old_body, new_body)) = old.bodies.get(&function.id()).zip(other) {
                let keys: [Key; 3] = [
                    &|matcher, is_new, inst| {
                        Some(hash((
                            matcher.shape(is_new, inst),
                            matcher.traits(is_new, inst.id()).name,
                        )))
                    },
                    &|_, _, inst| Some(hash(inst.op)),
                    &|matcher, is_new, inst| {
                        Some(
                            matcher
                                .matched(is_new, inst.type_id())
                                .map_or(hash(inst.op), u64::from),
                        )
                    },
                ];
                self.pair_code(old_body, new_body, &keys);
            }
        }
    }

    /// Pairs the results of the longest runs that are equal by the first key, and tries the next key on what is between.
    fn pair_code(&mut self, old: &[Instruction], new: &[Instruction], keys: &[Key]) {
        let Some((key, weaker)) = keys
            .split_first()
            .filter(|_| !old.is_empty() && !new.is_empty())
        else {
            return;
        };
        let [old_keys, new_keys] = [(false, old), (true, new)].map(|(is_new, code)| {
            code.iter()
                .map(|&inst| key(self, is_new, inst))
                .collect::<Vec<_>>()
        });
        let gaps = differences(&old_keys, &new_keys);
        let mut from = (0, 0);
        for (removed, added) in gaps
            .iter()
            .cloned()
            .chain([(old.len()..old.len(), new.len()..new.len())])
        {
            for (a, b) in old[from.0..removed.start]
                .iter()
                .zip(&new[from.1..added.start])
            {
                self.pair(a.id(), b.id());
            }
            from = (removed.end, added.end);
        }
        gaps.into_iter()
            .for_each(|(removed, added)| self.pair_code(&old[removed], &new[added], weaker));
    }
}
