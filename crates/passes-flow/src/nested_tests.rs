//! Joins a test to the one that it stands alone in. Part of `--flatten-branches`.
//!
//! ```text
//! if (a) { if (b) f(); }      =>      if (a ? b : false) f();
//! ```
//!
//! The inner test must be cheap and able to run anywhere. Its body runs for the same invocations as before.

use smallvec::SmallVec;
use spirvana_grammar::{SelectionControl, ShaderDebug};
use spirvana_ir::prelude::*;

use crate::flatten::cost;
use crate::if_conversion::suits_select;

/// The most work, by [`cost`], that the inner test may add to the path that skipped it.
const BUDGET: u32 = 3;
/// The most instructions of the inner test that are looked at.
const MOST_STEPS: usize = 16;

/// A selection with a single arm.
pub struct Guard {
    header: Block,
    condition: Id,
    /// The value of the condition that leads to `arm`.
    enters_if: bool,
    arm: Block,
    merge: Block,
}

impl Guard {
    fn at(module: &Module, header: Block) -> Option<Self> {
        let SelectionMerge { merge, control } = SelectionMerge::of(module, module.merge_inst(header)?)?;
        let BranchConditional { condition, if_true, if_false } =
            BranchConditional::of(module, module.terminator(header))?;
        let enters_if = if_false == merge;
        let arm = if enters_if { if_true } else { if_false };
        let has_one_arm = (if_true == merge) != (if_false == merge);
        let guard = Self { header, condition, enters_if, arm, merge };
        (has_one_arm && !control.contains(SelectionControl::DontFlatten)).then_some(guard)
    }

    /// The guard at `header` and the one that is all of its arm, if they can be joined.
    pub fn pair_at(module: &Module, header: Block) -> Option<(Self, Self)> {
        let outer = Self::at(module, header).filter(|_| module.has_capability(Capability::Shader))?;
        let inner = Self::at(module, outer.arm)?;
        let after_inner = module.insts(inner.merge).find(|&id| module.op(id) != Op::Phi)?;
        let test = module.insts(inner.header).take_while(|&id| module.op(id) != Op::SelectionMerge);
        let is_cheap = test.clone().nth(MOST_STEPS).is_none()
            && test.map(|id| cost(module, id)).sum::<Option<u32>>().is_some_and(|total| total <= BUDGET);
        let is_alone = module.users(module.label(inner.header)).filter(|&id| module.op(id) != Op::Phi).count() == 1
            && Branch::of(module, after_inner).is_some_and(|branch| branch.target == outer.merge)
            && module.predecessors(outer.merge).nth(2).is_none();
        let can_choose = || module.phis(outer.merge).all(|phi| suits_select(module, module.ty(phi)));
        (is_cheap && is_alone && can_choose()).then_some((outer, inner))
    }

    /// Has `inner` decide for both.
    pub fn join(&self, module: &mut Module, inner: &Self) {
        // What the inner test says of a variable's value is untrue of the other path.
        let is_value = |&id: &Id| module.debug_kind(id) == Some(ShaderDebug::DebugValue);
        let debug = [inner.header, inner.merge].into_iter().flat_map(|block| module.insts_with_debug(block));
        debug.filter(is_value).collect::<SmallVec<[Id; 4]>>().into_iter().for_each(|id| module.remove(id));

        let (skips, boolean) = (module.bool_constant(!inner.enters_if), module.ty(self.condition));
        let choice = self.choice(self.condition, inner.condition, skips);
        let both = module.before_exit(inner.header).op(Op::Select, boolean, &choice);
        module.set_arg(module.terminator(inner.header), BranchConditional::CONDITION, both);

        let anchor = module.body_start(self.merge);
        for phi in module.phis(self.merge).collect::<SmallVec<[Id; 8]>>() {
            let [entered, skipped] = [inner.merge, self.header].map(|from| module.incoming(phi, from).unwrap_or(phi));
            let skips_alike = module.incoming(entered, inner.header) == Some(skipped);
            if skips_alike && module.block(entered) == inner.merge && module.same_decorations(phi, entered) {
                module.replace(phi, entered);
            } else {
                let ty = module.ty(phi);
                let condition = module.before(anchor).condition_for(ty, self.condition);
                module.rewrite(phi, Op::Select, self.choice(condition, entered, skipped).map(Arg::from));
                module.move_before(phi, anchor);
            }
        }
        module.remove(module.exit_start(self.header));
        module.jump(self.header, inner.header);
    }

    /// The operands of an `OpSelect` on the guard's `condition`.
    fn choice(&self, condition: Id, entered: Id, skipped: Id) -> [Id; 3] {
        if self.enters_if { [condition, entered, skipped] } else { [condition, skipped, entered] }
    }
}
