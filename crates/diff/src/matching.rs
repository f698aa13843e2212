//! Pairs the ids of two modules, from the surest evidence to the weakest.

use rustc_hash::FxHashMap;
use spirvana_core::Instruction;
use spirvana_grammar::Op;
use spirvana_grammar::views::Variable;

use crate::sequences::{Hunk, differences};
use crate::side::{Side, hash, shape};

/// What one round pairs gives the next more to go on.
const CODE_ROUNDS: usize = 2;

/// Something that two instructions may have in common.
#[derive(Clone, Copy)]
enum Evidence {
    /// The definition, name, role and decorations.
    Everything,
    NameAndRole,
    Name,
    Role,
    /// The definition. It says too little about a variable, which is only a type and a class.
    Content,
    /// The opcode and the operands, as far as those are paired.
    Shape,
    ShapeAndName,
    Opcode,
    ResultType,
}

/// What pairs globals before anything is known of the code.
const GLOBAL_EVIDENCE: [Evidence; 5] = [
    Evidence::Everything,
    Evidence::NameAndRole,
    Evidence::Name,
    Evidence::Role,
    Evidence::Content,
];

/// What pairs the instructions of two paired functions.
const CODE_EVIDENCE: [Evidence; 3] = [
    Evidence::ShapeAndName,
    Evidence::Opcode,
    Evidence::ResultType,
];

#[derive(Clone, Copy)]
enum Which {
    Old,
    New,
}

#[derive(Default)]
pub struct Matches {
    /// From old ids to new ones.
    pub forward: FxHashMap<u32, u32>,
    /// From new ids to old ones.
    pub backward: FxHashMap<u32, u32>,
}

struct Matcher<'a> {
    old: &'a Side<'a>,
    new: &'a Side<'a>,
    matches: Matches,
}

pub fn match_ids<'a>(old: &'a Side<'a>, new: &'a Side<'a>) -> Matches {
    let mut matcher = Matcher {
        old,
        new,
        matches: Matches::default(),
    };
    for evidence in GLOBAL_EVIDENCE {
        matcher.pair_globals(evidence);
    }
    matcher.pair_types_of_pairs();
    for _ in 0..CODE_ROUNDS {
        matcher.pair_globals(Evidence::Shape);
        matcher.pair_functions();
    }
    matcher.matches
}

impl<'a> Matcher<'a> {
    /// Pairs the globals that have equal evidence, in their order.
    fn pair_globals(&mut self, evidence: Evidence) {
        // The first of equal ones is popped first.
        let mut waiting = FxHashMap::<u64, Vec<u32>>::default();
        for (key, id) in self
            .unpaired_globals(Which::New, evidence)
            .into_iter()
            .rev()
        {
            waiting.entry(key).or_default().push(id);
        }
        for (key, old_id) in self.unpaired_globals(Which::Old, evidence) {
            if let Some(new_id) = waiting.get_mut(&key).and_then(Vec::pop) {
                self.pair(old_id, new_id);
            }
        }
    }

    /// The key and id of each global that has no partner yet and has this kind of evidence.
    fn unpaired_globals(&self, which: Which, evidence: Evidence) -> Vec<(u64, u32)> {
        let globals = self.side(which).globals.iter();
        let unpaired = globals.filter(|inst| self.paired_number(which, inst.id()).is_none());
        unpaired
            .filter_map(|&inst| Some((self.key(which, inst, evidence)?, inst.id())))
            .collect()
    }

    /// A struct that was changed is still the type of the same variable, so it is paired through that.
    fn pair_types_of_pairs(&mut self) {
        let old = self.old.binary;
        let new = self.new.binary;
        let with_partner = |&inst: &Instruction<'a>| {
            let partner = *self.matches.forward.get(&inst.id())?;
            Some((inst, new.definition(partner)?))
        };
        let mut pending: Vec<_> = self.old.globals.iter().filter_map(with_partner).collect();

        while let Some((old_user, new_user)) = pending.pop() {
            let result_types = [(old_user.type_id(), new_user.type_id())];
            let operands = old_user.ids().zip(new_user.ids());
            for (old_id, new_id) in result_types.into_iter().chain(operands) {
                let Some((old_type, new_type)) = old.definition(old_id).zip(new.definition(new_id))
                else {
                    continue;
                };
                // A number of another width or sign is another type, not the same one changed.
                let is_number = matches!(old_type.op, Op::TypeInt | Op::TypeFloat);
                let is_same_kind = old_type.op == new_type.op && old_type.op.is_type();
                if is_same_kind && !is_number && self.pair(old_id, new_id) {
                    pending.push((old_type, new_type));
                }
            }
        }
    }

    fn pair_functions(&mut self) {
        let Self { old, new, .. } = *self;
        for function in old.globals.iter().filter(|inst| inst.op == Op::Function) {
            let old_body = old.bodies.get(&function.id());
            let partner = self.matches.forward.get(&function.id());
            let new_body = partner.and_then(|id| new.bodies.get(id));
            if let Some((old_body, new_body)) = old_body.zip(new_body) {
                self.pair_code(old_body, new_body, &CODE_EVIDENCE);
            }
        }
    }

    /// Pairs the results in the longest runs that are equal by the first kind of evidence, and
    /// tries the weaker kinds on what lies between the runs.
    fn pair_code(&mut self, old: &[Instruction], new: &[Instruction], kinds: &[Evidence]) {
        let Some((&evidence, weaker)) = kinds.split_first() else {
            return;
        };
        if old.is_empty() || new.is_empty() {
            return;
        }
        let keys = |which, code: &[Instruction]| -> Vec<Option<u64>> {
            code.iter()
                .map(|&inst| self.key(which, inst, evidence))
                .collect()
        };
        let gaps = differences(&keys(Which::Old, old), &keys(Which::New, new));

        let mut old_start = 0;
        let mut new_start = 0;
        for gap in &gaps {
            self.pair_run(
                &old[old_start..gap.removed.start],
                &new[new_start..gap.added.start],
            );
            old_start = gap.removed.end;
            new_start = gap.added.end;
        }
        self.pair_run(&old[old_start..], &new[new_start..]);

        for Hunk { removed, added } in gaps {
            self.pair_code(&old[removed], &new[added], weaker);
        }
    }

    fn pair_run(&mut self, old: &[Instruction], new: &[Instruction]) {
        debug_assert_eq!(old.len(), new.len(), "what lies between hunks is equal");
        for (old_inst, new_inst) in old.iter().zip(new) {
            self.pair(old_inst.id(), new_inst.id());
        }
    }

    /// Pairs two ids if neither has a partner, and says whether it did. Zero stands for no result.
    fn pair(&mut self, old: u32, new: u32) -> bool {
        let is_taken =
            self.matches.forward.contains_key(&old) || self.matches.backward.contains_key(&new);
        if is_taken || old == 0 || new == 0 {
            return false;
        }
        self.matches.forward.insert(old, new);
        self.matches.backward.insert(new, old);
        true
    }

    /// A hash of the evidence, if `inst` has any of that kind.
    fn key(&self, which: Which, inst: Instruction, evidence: Evidence) -> Option<u64> {
        let traits = self.side(which).traits.get(inst.id());
        // A name or a role counts only between instructions of one opcode and storage class.
        let class = inst
            .op
            .is_variable()
            .then(|| Variable::read(inst.args()).class);
        let of_kind = |value: u64| (value != 0).then(|| hash((value, inst.op, class)));
        match evidence {
            Evidence::Everything => Some(hash(traits)),
            Evidence::NameAndRole => Some(hash((of_kind(traits.name)?, of_kind(traits.role)?))),
            Evidence::Name => of_kind(traits.name),
            Evidence::Role => of_kind(traits.role),
            Evidence::Content => (!inst.op.is_variable()).then_some(traits.content),
            Evidence::Shape => Some(self.shape(which, inst)),
            Evidence::ShapeAndName => Some(hash((self.shape(which, inst), traits.name))),
            Evidence::Opcode => Some(hash(inst.op)),
            Evidence::ResultType => {
                let ty = self.paired_number(which, inst.type_id());
                Some(ty.map_or(hash(inst.op), u64::from))
            }
        }
    }

    /// A hash of `inst`, in which an operand without a partner counts by its name and opcode.
    fn shape(&self, which: Which, inst: Instruction) -> u64 {
        shape(inst, |id| match self.paired_number(which, id) {
            Some(number) => number.into(),
            None => {
                let name = self.side(which).traits.get(id).name;
                let op = inst.binary().definition(id).map(|definition| definition.op);
                hash((name, op))
            }
        })
    }

    /// For an id that has a partner, the number that the pair has in the old module.
    fn paired_number(&self, which: Which, id: u32) -> Option<u32> {
        match which {
            Which::Old => self.matches.forward.contains_key(&id).then_some(id),
            Which::New => self.matches.backward.get(&id).copied(),
        }
    }

    fn side(&self, which: Which) -> &'a Side<'a> {
        match which {
            Which::Old => self.old,
            Which::New => self.new,
        }
    }
}
