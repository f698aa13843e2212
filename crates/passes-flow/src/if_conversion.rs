//! Replaces a phi that follows a two-way branch with a selection between its values.
//!
//! ```text
//! OpBranchConditional %c %then %else
//! ...
//! %r = OpPhi %float %x %then %y %else      =>      %r = OpSelect %float %c %x %y
//! ```
//!
//! Both values must be at hand before the branch, so no arm's work runs where it did not. If both arms compute the
//! same value and that has no effects, it is computed once before the branch. `DontFlatten` is honoured.

use smallvec::SmallVec;
use spirvana_grammar::SelectionControl;
use spirvana_ir::analysis::Cfg;
use spirvana_ir::prelude::*;

/// The most pairs of instructions that are compared for one phi.
const MAX_COMPARED: usize = 32;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    for function in module.bodies() {
        if !module.may_contain(function, &[Op::Phi]) {
            continue;
        }
        let cfg = module.cfg(function);
        for &block in cfg.reverse_postorder() {
            if let Some(diamond) = Diamond::ending_at(module, &cfg, block) {
                diamond.convert(module, &cfg);
            }
        }
    }
    Ok(())
}

struct Diamond {
    header: Block,
    join: Block,
    condition: Id,
    /// The predecessors of `join` on the true and on the false side.
    sides: [Block; 2],
}

impl Diamond {
    fn ending_at(module: &Module, cfg: &Cfg, join: Block) -> Option<Self> {
        let mut incoming = Some(Phi::of(module, module.phis(join).next()?)?.incoming())
            .filter(|all| all.len() == 2)?;
        let ((_, first), (_, second)) = (incoming.next()?, incoming.next()?);
        let header = cfg.immediate_dominator(join)?;
        let BranchConditional {
            condition,
            if_true,
            if_false,
        } = BranchConditional::of(module, module.terminator(header))?;
        let may_flatten = match module.merge_inst(header) {
            Some(id) => SelectionMerge::of(module, id).is_some_and(|view| {
                view.merge == join && !view.control.contains(SelectionControl::DontFlatten)
            }),
            None => !module.has_capability(Capability::Shader),
        };
        // Whether every path to `side` has last left the header for `target`.
        let follows = |target: Block, side: Block| {
            if target == join {
                return side == header;
            }
            let is_only_way_in = || {
                cfg.predecessors(target)
                    .all(|from| from == header || cfg.dominates(target, from))
            };
            cfg.dominates(target, side) && !cfg.dominates(target, header) && is_only_way_in()
        };
        let sides =
            [[first, second], [second, first]]
                .into_iter()
                .find(|&[on_true, on_false]| {
                    follows(if_true, on_true) && follows(if_false, on_false)
                })?;
        (may_flatten && if_true != if_false).then_some(Self {
            header,
            join,
            condition,
            sides,
        })
    }

    fn convert(&self, module: &mut Module, cfg: &Cfg) {
        let anchor = module.body_start(self.join);
        let mut conditions = SmallVec::<[(u32, Id); 2]>::from_slice(&[(1, self.condition)]);
        for phi in module.phis(self.join).collect::<SmallVec<[Id; 8]>>() {
            let [Some(if_true), Some(if_false)] = self.sides.map(|side| module.incoming(phi, side))
            else {
                continue;
            };
            let ty = module.ty(phi);
            if let Some(hoisted) = self.shared_computation(module, cfg, if_true, if_false) {
                let exit = module.exit_start(self.header);
                hoisted
                    .into_iter()
                    .for_each(|id| module.move_before(id, exit));
                module.replace_uses(phi, if_true);
            } else if self.is_at_hand(module, cfg, if_true)
                && self.is_at_hand(module, cfg, if_false)
                && (suits_select(module, ty) || module.op(ty) == Op::TypePointer)
            {
                // Before version 1.4, a vector needs a condition for each lane.
                let lanes = if module.version() < Version::V1_4 {
                    module.lane_count(ty)
                } else {
                    1
                };
                let known = conditions
                    .iter()
                    .find(|entry| entry.0 == lanes)
                    .map(|entry| entry.1);
                let condition = known
                    .unwrap_or_else(|| module.before(anchor).condition_for(ty, self.condition));
                conditions.extend(known.is_none().then_some((lanes, condition)));
                module.rewrite(phi, Op::Select, args![condition, if_true, if_false]);
                module.move_before(phi, anchor);
            }
        }
    }

    fn is_at_hand(&self, module: &Module, cfg: &Cfg, value: Id) -> bool {
        module
            .block_of(value)
            .is_none_or(|block| cfg.dominates(block, self.header))
    }

    /// If `kept` and `other` are computed alike, the instructions to move before the branch for `kept`, in order.
    fn shared_computation(
        &self,
        module: &Module,
        cfg: &Cfg,
        kept: Id,
        other: Id,
    ) -> Option<SmallVec<[Id; 4]>> {
        let mut hoisted = SmallVec::<[Id; 4]>::new();
        let mut pairs = SmallVec::<[(Id, Id); 8]>::from_slice(&[(kept, other)]);
        while let Some((a, b)) = pairs.pop() {
            let is_at_hand = self.is_at_hand(module, cfg, a);
            if a == b && is_at_hand {
                continue;
            }
            let is_alike = module.op(a) == module.op(b)
                && module.ty(a) == module.ty(b)
                && module.words(a).len() == module.words(b).len()
                && !is_at_hand
                && module.effects(a).is_speculatable()
                && module.same_decorations(a, b);
            if !is_alike || hoisted.len() == MAX_COMPARED {
                return None;
            }
            hoisted.push(a);
            for operands in module.args(a).zip(module.args(b)) {
                match operands {
                    (Arg::Id(a), Arg::Id(b)) => pairs.push((a, b)),
                    (a, b) if a == b => {}
                    _ => return None,
                }
            }
        }
        // Of an instruction that is needed twice, the first place counts.
        let mut ordered = SmallVec::<[Id; 4]>::new();
        for id in hoisted.into_iter().rev() {
            ordered.extend((!ordered.contains(&id)).then_some(id));
        }
        Some(ordered)
    }
}

/// Whether every version and capability that has values of type `ty` lets `OpSelect` choose between them.
pub fn suits_select(module: &Module, ty: Id) -> bool {
    matches!(
        module.op(ty),
        Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector
    ) && !module.is_storage_only(ty)
}
