//! Taking the dead members out of types, and out of everything that counts members.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirvana_ir::prelude::*;

use super::liveness::Liveness;
use super::paths::{Operation, Step, members_on_path};

/// `OpGroupMemberDecorate` lists pairs of a struct and a member after its group.
const PAIR_WORDS: usize = 2;

pub struct Renumbering {
    /// The types that lose members, as they are written.
    shrinking: Vec<Id>,
    /// The old positions of the members that each of them keeps, rising.
    kept: FxHashMap<Id, Vec<u32>>,
}

impl Renumbering {
    pub fn new(module: &Module, liveness: &Liveness) -> Self {
        let mut shrinking = Vec::new();
        let mut kept = FxHashMap::default();
        for ty in module.section(Section::Globals) {
            if module.op(ty) != Op::TypeStruct || liveness.is_whole(ty) {
                continue;
            }
            let mut members: Vec<u32> = liveness.live_members(ty).collect();
            // The first member keeps the struct from being empty.
            if members.is_empty() {
                members.push(0);
            }
            if members.len() < module.words(ty).len() {
                shrinking.push(ty);
                kept.insert(ty, members);
            }
        }
        Self { shrinking, kept }
    }

    pub fn is_empty(&self) -> bool {
        self.shrinking.is_empty()
    }

    /// None if the member goes.
    fn new_position(&self, structure: Id, member: u32) -> Option<u32> {
        match self.kept.get(&structure) {
            Some(kept) => Some(kept.binary_search(&member).ok()? as u32),
            None => Some(member),
        }
    }

    /// Updates an instruction that names members by position.
    pub fn update_instruction(&self, module: &mut Module, id: Id) {
        let operation = Operation::of(module, id);
        if operation.lists_parts() {
            self.drop_dead_operands(module, id, module.ty(id));
            return;
        }
        let steps: SmallVec<[Step; 4]> = members_on_path(module, id).collect();
        for step in steps {
            let Some(member) = self.new_position(step.structure, step.member) else {
                debug_assert_eq!(
                    operation.op,
                    Op::CompositeInsert,
                    "others keep members alive"
                );
                module.replace(id, module.arg(id, operation.start + Insert::COMPOSITE));
                return;
            };
            if member != step.member {
                let index = if operation.op.is_access_chain() {
                    Arg::Id(module.u32_constant(member))
                } else {
                    Arg::Literal(member)
                };
                module.set_arg(id, step.position, index);
            }
        }
    }

    /// `id` has one operand for each member of `ty`.
    fn drop_dead_operands(&self, module: &mut Module, id: Id, ty: Id) {
        let Some(kept) = self.kept.get(&ty) else {
            return;
        };
        let operands = module.operands(id);
        let remaining: Vec<Arg> = kept
            .iter()
            .filter_map(|&member| operands.get(member as usize))
            .map(Arg::Id)
            .collect();
        module.set_args(id, remaining);
    }

    /// Takes every value and variable that loses members out of the debug records. A debugger would
    /// read it by the members of the source type.
    pub fn drop_debug_uses(&self, module: &mut Module) {
        let affected = self.affected_types(module);
        let is_affected =
            |value: Id| module.op(value) != Op::Function && affected.contains(module.ty(value));
        let mut values = Vec::new();
        for record in module.everything().filter(|&id| module.is_debug(id)) {
            values.extend(module.ids(record).filter(|&value| is_affected(value)));
        }
        values.sort_unstable();
        values.dedup();
        for value in values {
            module.hide_from_debugger(value);
        }
    }

    /// The types that shrink, and those that hold or point to them.
    fn affected_types(&self, module: &Module) -> IdSet {
        let mut affected = IdSet::new(module);
        let mut pending = self.shrinking.clone();
        while let Some(ty) = pending.pop() {
            if affected.insert(ty) {
                pending.extend(module.users(ty).filter(|&user| module.op(user).is_type()));
            }
        }
        affected
    }

    pub fn update_types(&self, module: &mut Module) {
        for &structure in &self.shrinking {
            self.update_annotations(module, structure);
            self.drop_dead_operands(module, structure, structure);
        }
    }

    /// Updates the names and decorations of the members of `structure`.
    fn update_annotations(&self, module: &mut Module, structure: Id) {
        let names_a_member = |found: &Use| {
            let decorated = module.decorated(found.user);
            matches!(
                module.op(found.user),
                Op::MemberName | Op::GroupMemberDecorate
            ) || decorated.is_some_and(|decorated| decorated.member.is_some())
        };
        let mut uses: Vec<Use> = module.weak_uses(structure).filter(names_a_member).collect();
        // Removing a pair from a group moves the last one, so that one is dealt with first.
        uses.sort_by_key(|found| Reverse(found.position));

        for Use { user, position } in uses {
            // In all these instructions the member follows its struct.
            let member_position = position + 1;
            let words = module.words(user);
            let has_other_pairs =
                module.op(user) == Op::GroupMemberDecorate && words.len() > 1 + PAIR_WORDS;
            match self.new_position(structure, words[member_position]) {
                Some(member) => module.set_arg(user, member_position, member),
                None if has_other_pairs => module.swap_remove_args(user, position, PAIR_WORDS),
                None => module.remove(user),
            }
        }
    }
}
