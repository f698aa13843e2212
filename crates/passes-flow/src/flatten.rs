//! `--flatten-branches`: runs both arms of a small two-way branch, and selects between their results.
//!
//! ```text
//! if (c) x = -a; else x = a;                      x = c ? -a : a;
//! if (c) store p, a; else store p, b;     =>      store p, c ? a : b;
//! ```
//!
//! An arm may hold only what can run anywhere: operations without effects, and loads that cannot fault. Stores that
//! end both arms, to the same place, run either way. `DontFlatten` is honoured, and `Flatten` allows larger arms.

use smallvec::SmallVec;
use spirvana_grammar::{Glsl, SelectionControl, ShaderDebug};
use spirvana_ir::prelude::*;

use crate::if_conversion::suits_select;

/// The most work, by [`cost`], that an arm may add to the other's path.
const BUDGET: u32 = 10;
const BUDGET_WITH_HINT: u32 = 64;
/// Each level of a flattened nest leaves a block, and each instruction that is free is still looked at.
const MOST_STEPS: usize = 64;
/// Beyond this, finding two edges in each phi would make the work quadratic.
const MOST_PREDECESSORS: usize = 16;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    for function in module.bodies() {
        if module.may_contain(function, &[Op::BranchConditional]) {
            // Inner branches go first, and leave straight code in the arms of the outer ones.
            for &header in module.cfg(function).reverse_postorder().iter().rev() {
                if let Some(diamond) = Diamond::at(module, header) {
                    diamond.flatten(module);
                }
            }
        }
    }
    Ok(())
}

struct Diamond {
    header: Block,
    condition: Id,
    /// The true one, then the false one.
    arms: [Arm; 2],
    /// The stores that end both arms, the last first.
    stores: SmallVec<[[Id; 2]; 2]>,
}

/// Blocks that run one after the other.
struct Arm {
    blocks: SmallVec<[Block; 2]>,
    insts: SmallVec<[Id; 8]>,
    /// The block that branches to `join`, which for an empty arm is the header.
    last: Block,
    join: Block,
}

impl Diamond {
    fn at(module: &Module, header: Block) -> Option<Self> {
        let BranchConditional {
            condition,
            if_true,
            if_false,
        } = BranchConditional::of(module, module.terminator(header))?;
        let declared = match module.merge_inst(header) {
            Some(id) => Some(SelectionMerge::of(module, id)?),
            None => None,
        };
        let budget = match declared {
            Some(it) if it.control.contains(SelectionControl::DontFlatten) => return None,
            Some(it) if it.control.contains(SelectionControl::Flatten) => BUDGET_WITH_HINT,
            _ => BUDGET,
        };
        let mut arms = [
            Arm::of(module, header, if_true)?,
            Arm::of(module, header, if_false)?,
        ];
        let join = arms[0].join;
        if join != arms[1].join
            || declared.is_some_and(|it| it.merge != join)
            || module.predecessors(join).nth(MOST_PREDECESSORS).is_some()
        {
            return None;
        }
        let mut stores = SmallVec::new();
        while let [Some(a), Some(b)] = [0, 1].map(|side| arms[side].insts.last().copied())
            && store_alike(module, a, b)
        {
            stores.push([a, b]);
            arms.iter_mut().for_each(|arm| _ = arm.insts.pop());
        }
        let is_cheap = |arm: &Arm| {
            arm.insts
                .iter()
                .map(|&id| cost(module, id))
                .sum::<Option<u32>>()
                .is_some_and(|c| c <= budget)
        };
        let can_choose = |phi| suits_select(module, module.ty(phi));
        (arms.iter().all(is_cheap) && module.phis(join).all(can_choose)).then_some(Self {
            header,
            condition,
            arms,
            stores,
        })
    }

    fn flatten(&self, module: &mut Module) {
        let (terminator, join) = (module.terminator(self.header), self.arms[0].join);
        module
            .merge_inst(self.header)
            .into_iter()
            .for_each(|id| module.remove(id));
        for arm in &self.arms {
            // What an arm says of a variable's value is untrue of the other path. Where a variable lives stays true.
            let debug = arm
                .blocks
                .iter()
                .flat_map(|&block| module.insts_with_debug(block));
            let declares =
                debug.filter(|&id| module.debug_kind(id) == Some(ShaderDebug::DebugDeclare));
            for id in arm
                .insts
                .iter()
                .copied()
                .chain(declares)
                .collect::<SmallVec<[Id; 8]>>()
            {
                module.move_before(id, terminator);
            }
        }
        for &pair in self.stores.iter().rev() {
            let value = self.select(
                module,
                pair.map(|store| module.arg(store, Store::VALUE)),
                Id::NONE,
            );
            module.set_arg(pair[0], Store::VALUE, value);
            module.move_before(pair[0], terminator);
        }
        let sides = [self.arms[0].last, self.arms[1].last];
        let has_other_edges = module.predecessors(join).any(|from| !sides.contains(&from));
        let mut chosen = SmallVec::<[(Id, Id); 4]>::new();
        for phi in module.phis(join).collect::<SmallVec<[Id; 8]>>() {
            if let [Some(if_true), Some(if_false)] = sides.map(|side| module.incoming(phi, side)) {
                chosen.push((phi, self.select(module, [if_true, if_false], phi)));
            }
        }
        sides
            .into_iter()
            .for_each(|side| module.remove_incoming(join, side));
        for (phi, value) in chosen {
            if has_other_edges {
                module.add_incoming(phi, value, self.header)
            } else {
                module.replace(phi, value)
            }
        }
        module.jump(self.header, join);
        self.arms
            .iter()
            .flat_map(|arm| &arm.blocks)
            .for_each(|&block| module.remove_block(block));
    }

    /// The choice between `values`, with the decorations of `like`.
    fn select(&self, module: &mut Module, [if_true, if_false]: [Id; 2], like: Id) -> Id {
        if if_true == if_false {
            return if_true;
        }
        let (ty, terminator) = (module.ty(if_true), module.terminator(self.header));
        let condition = module.before(terminator).condition_for(ty, self.condition);
        let select = module
            .before(terminator)
            .op(Op::Select, ty, &[condition, if_true, if_false]);
        module.copy_decorations(like, select, |_| true);
        select
    }
}

impl Arm {
    fn of(module: &Module, header: Block, first: Block) -> Option<Self> {
        let mut arm = Self {
            blocks: SmallVec::new(),
            insts: SmallVec::new(),
            last: header,
            join: first,
        };
        let second_mention = |block| {
            module
                .users(module.label(block))
                .filter(|&id| module.op(id) != Op::Phi)
                .nth(1)
        };
        while second_mention(arm.join).is_none() {
            let terminator = module.terminator(arm.join);
            let next = Branch::of(module, terminator)?.target;
            arm.insts.extend(
                module
                    .insts(arm.join)
                    .take_while(|&id| id != terminator)
                    .take(MOST_STEPS),
            );
            arm.blocks.push(arm.join);
            (arm.last, arm.join) = (arm.join, next);
            if arm.insts.len() + arm.blocks.len() > MOST_STEPS {
                return None;
            }
        }
        Some(arm)
    }
}

fn store_alike(module: &Module, a: Id, b: Id) -> bool {
    let (Some(first), Some(second)) = (Store::of(module, a), Store::of(module, b)) else {
        return false;
    };
    first.pointer == second.pointer
        && module.words(a)[Store::ACCESS..] == module.words(b)[Store::ACCESS..]
        && module.ty(first.value) == module.ty(second.value)
        && suits_select(module, module.ty(first.value))
        && [first, second]
            .iter()
            .all(|store| module.can_pass_phi(store.value))
        && !module.effects(a).intersects(Effects::OBSERVABLE)
        && !module.relies_on_convergence(a)
}

/// Roughly the work of `id` in simple operations; none if it may not run where it did not.
fn cost(module: &Module, id: Id) -> Option<u32> {
    if let Some(Load { pointer, .. }) = Load::of(module, id) {
        return (module.effects(id).is_removable() && module.is_always_readable(pointer))
            .then_some(1);
    }
    module
        .effects(id)
        .is_speculatable()
        .then(|| match (module.op(id), module.extended(id)) {
            (_, Some((ExtSet::Glsl, number))) => match Glsl(number) {
                Glsl::Determinant | Glsl::MatrixInverse => 16,
                it if (Glsl::Sin..=Glsl::InverseSqrt).contains(&it)
                    || (Glsl::Length..=Glsl::Refract).contains(&it) =>
                {
                    4
                }
                _ => 1,
            },
            (Op::MatrixTimesMatrix | Op::OuterProduct, _) => 16,
            (Op::ExtInst | Op::MatrixTimesVector | Op::VectorTimesMatrix, _) => 4,
            (
                Op::FDiv
                | Op::FMod
                | Op::FRem
                | Op::UDiv
                | Op::UMod
                | Op::SDiv
                | Op::SMod
                | Op::SRem,
                _,
            ) => 3,
            _ => u32::from(!module.only_rearranges(id)),
        })
}
