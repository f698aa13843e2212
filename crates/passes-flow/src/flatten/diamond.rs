//! A two-way branch whose arms meet again, and the selections that stand for its phis.

use smallvec::SmallVec;
use spirvana_grammar::SelectionControl;
use spirvana_ir::analysis::Cfg;
use spirvana_ir::prelude::*;

/// The most pairs of instructions that are compared for one phi.
const MOST_COMPARED: usize = 32;

pub struct Diamond {
    pub header: Block,
    pub join: Block,
    /// The predecessors of `join` on the true and on the false side. For an empty arm that is the
    /// header.
    pub sides: [Block; 2],
    condition: Id,
    /// The condition as it was made for a selection of each type. A vector may need it in each
    /// lane.
    conditions: SmallVec<[(Id, Id); 2]>,
}

impl Diamond {
    /// The diamond of a `header` that ends in a conditional branch. None if its merge instruction
    /// says that it is another construct, or must stay a branch.
    pub fn new(module: &Module, header: Block, join: Block, sides: [Block; 2]) -> Option<Self> {
        let branch = BranchConditional::of(module, module.terminator(header))?;
        if let Some(id) = module.merge_inst(header) {
            let declared = SelectionMerge::of(module, id)?;
            if declared.merge != join || declared.control.contains(SelectionControl::DontFlatten) {
                return None;
            }
        }
        Some(Self {
            header,
            join,
            sides,
            condition: branch.condition,
            conditions: SmallVec::new(),
        })
    }

    /// The diamond whose two arms are the only ways into `join`, if that has phis. The arms may
    /// hold any code.
    pub fn ending_at(module: &Module, cfg: &Cfg, join: Block) -> Option<Self> {
        let mut incoming = Phi::of(module, module.phis(join).next()?)?.incoming();
        if incoming.len() != 2 {
            return None;
        }
        let (_, first) = incoming.next()?;
        let (_, second) = incoming.next()?;
        let header = cfg.immediate_dominator(join)?;
        let branch = BranchConditional::of(module, module.terminator(header))?;
        // In a shader, a branch without a merge instruction breaks or continues.
        let is_selection =
            module.merge_inst(header).is_some() || !module.has_capability(Capability::Shader);
        if !is_selection || branch.if_true == branch.if_false {
            return None;
        }

        // Whether every path to `side` last left the header for `target`.
        let follows = |target: Block, side: Block| {
            if target == join {
                return side == header;
            }
            let is_expected = |from| from == header || cfg.dominates(target, from);
            cfg.dominates(target, side)
                && !cfg.dominates(target, header)
                && cfg.predecessors(target).all(is_expected)
        };
        let is_true_then_false = |sides: &[Block; 2]| {
            follows(branch.if_true, sides[0]) && follows(branch.if_false, sides[1])
        };
        let orders = [[first, second], [second, first]];
        let sides = orders.into_iter().find(is_true_then_false)?;
        Self::new(module, header, join, sides)
    }

    /// Replaces the phis whose values are there before the branch, or are computed alike by both
    /// arms.
    pub fn select_phis_at_hand(&mut self, module: &mut Module, cfg: &Cfg) {
        let anchor = module.body_start(self.join);
        let phis: SmallVec<[Id; 8]> = module.phis(self.join).collect();
        for phi in phis {
            let values = self.values_of(module, phi);
            if let Some(shared) = self.shared_computation(module, cfg, values) {
                let exit = module.exit_start(self.header);
                for id in shared {
                    module.move_before(id, exit);
                }
                module.replace_uses(phi, values[0]);
                continue;
            }
            // A module that has a phi of pointers may select between them too.
            let ty = module.ty(phi);
            let can_select = suits_select(module, ty) || module.op(ty) == Op::TypePointer;
            if can_select && values.iter().all(|&it| self.is_at_hand(module, cfg, it)) {
                self.turn_into_select(module, phi, anchor);
            }
        }
    }

    /// What `phi` takes from the true and from the false side.
    pub fn values_of(&self, module: &Module, phi: Id) -> [Id; 2] {
        self.sides.map(|side| {
            let value = module.incoming(phi, side);
            value.expect("a phi has a value for each predecessor")
        })
    }

    /// Makes `phi` a selection before `anchor`, the first instruction after the phis. It stays in
    /// its block, so its decorations stay true.
    pub fn turn_into_select(&mut self, module: &mut Module, phi: Id, anchor: Id) {
        let [if_true, if_false] = self.values_of(module, phi);
        let condition = self.condition_for(module, module.ty(phi), anchor);
        module.rewrite(phi, Op::Select, args![condition, if_true, if_false]);
        module.move_before(phi, anchor);
    }

    /// The choice between `values`, made at the end of the header.
    pub fn select_in_header(&mut self, module: &mut Module, values: [Id; 2]) -> Id {
        let [if_true, if_false] = values;
        if if_true == if_false {
            return if_true;
        }
        let ty = module.ty(if_true);
        let exit = module.exit_start(self.header);
        let condition = self.condition_for(module, ty, exit);
        let operands = [condition, if_true, if_false];
        module.before(exit).op(Op::Select, ty, &operands)
    }

    /// The condition for a selection of type `ty`. Each `anchor` must follow the ones before it.
    fn condition_for(&mut self, module: &mut Module, ty: Id, anchor: Id) -> Id {
        let has_same_lanes = |other| module.vector_length(other) == module.vector_length(ty);
        if let Some(&(_, known)) = self.conditions.iter().find(|it| has_same_lanes(it.0)) {
            return known;
        }
        let condition = module.before(anchor).condition_for(ty, self.condition);
        self.conditions.push((ty, condition));
        condition
    }

    fn is_at_hand(&self, module: &Module, cfg: &Cfg, value: Id) -> bool {
        let home = module.block_of(value);
        home.is_none_or(|home| cfg.dominates(home, self.header))
    }

    /// If the two `values` are computed alike, the instructions to move before the branch for the
    /// first, in order.
    fn shared_computation(
        &self,
        module: &Module,
        cfg: &Cfg,
        values: [Id; 2],
    ) -> Option<SmallVec<[Id; 4]>> {
        let mut users_first = SmallVec::<[Id; 4]>::new();
        let mut pending = SmallVec::<[[Id; 2]; 8]>::from_slice(&[values]);
        while let Some([kept, other]) = pending.pop() {
            if self.is_at_hand(module, cfg, kept) {
                if kept == other {
                    continue;
                }
                return None;
            }
            // The arms may write memory, or end the invocation, before they come to this.
            let can_move =
                module.effects(kept).is_speculatable() && module.may_run(kept, Place::Speculative);
            let is_alike = module.op(kept) == module.op(other)
                && module.ty(kept) == module.ty(other)
                && module.words(kept).len() == module.words(other).len()
                && module.same_decorations(kept, other);
            if !can_move || !is_alike || users_first.len() == MOST_COMPARED {
                return None;
            }
            users_first.push(kept);
            for operands in module.args(kept).zip(module.args(other)) {
                match operands {
                    (Arg::Id(first), Arg::Id(second)) => pending.push([first, second]),
                    (first, second) if first == second => {}
                    _ => return None,
                }
            }
        }
        // An instruction that is needed twice goes before its first user.
        let mut ordered = SmallVec::<[Id; 4]>::new();
        for id in users_first.into_iter().rev() {
            if !ordered.contains(&id) {
                ordered.push(id);
            }
        }
        Some(ordered)
    }
}

/// Whether every version and capability that has values of type `ty` lets `OpSelect` choose between
/// them.
pub fn suits_select(module: &Module, ty: Id) -> bool {
    let is_plain = matches!(
        module.op(ty),
        Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector
    );
    is_plain && !module.is_storage_only(ty)
}
