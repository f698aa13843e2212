//! Running both arms of a small diamond, so that its branch can go.
//!
//! An arm may hold only what can run on any path. It writes nothing, so its loads may run earlier.
//! Stores that end both arms, to the same place, run either way, and become one.

use smallvec::SmallVec;
use spirvana_grammar::{SelectionControl, ShaderDebug};
use spirvana_ir::prelude::*;

use super::diamond::{Diamond, suits_select};

/// The most work that an arm may have if the branch is marked `Flatten`.
const MOST_WORK_WITH_HINT: i64 = 64;
/// The most instructions and blocks of an arm. Each level of a flattened nest leaves a block, and
/// instructions that are no work would be looked at again for each level.
const MOST_STEPS: usize = 64;
/// With more edges into the join, finding two of them in each phi would be quadratic.
const MOST_PREDECESSORS: usize = 16;

/// How one branch is removed.
pub struct Flattening {
    diamond: Diamond,
    /// The true one, then the false one.
    arms: [Arm; 2],
    /// The pairs of stores that end both arms, the last first.
    stores: SmallVec<[[Id; 2]; 2]>,
}

/// Blocks that run one after the other.
struct Arm {
    blocks: SmallVec<[Block; 2]>,
    /// Without the branches.
    insts: SmallVec<[Id; 8]>,
    /// The block that branches to `join`, which for an empty arm is the header.
    last: Block,
    join: Block,
}

impl Flattening {
    /// None if the branch that ends `header` must stay, or is better kept for `goal`.
    pub fn plan(module: &Module, goal: Goal, header: Block) -> Option<Self> {
        let branch = BranchConditional::of(module, module.terminator(header))?;
        let mut on_true = Arm::starting_at(module, header, branch.if_true)?;
        let mut on_false = Arm::starting_at(module, header, branch.if_false)?;
        let join = on_true.join;
        if join != on_false.join || module.predecessors(join).nth(MOST_PREDECESSORS).is_some() {
            return None;
        }
        let diamond = Diamond::new(module, header, join, [on_true.last, on_false.last])?;

        let mut stores = SmallVec::new();
        while let (Some(&first), Some(&second)) = (on_true.insts.last(), on_false.insts.last())
            && can_join_stores(module, first, second)
        {
            stores.push([first, second]);
            on_true.insts.pop();
            on_false.insts.pop();
        }

        // Each invocation now also runs the arm that it used to skip. If specialization decides the
        // branch, the driver drops that arm all the same.
        let skipped = on_true.work(module)?.max(on_false.work(module)?);
        let is_specialized = module.op(branch.condition).is_constant();
        let added = Cost {
            work: if is_specialized && goal.trades() {
                0
            } else {
                skipped
            },
            words: 0,
        };
        let pays = goal.accepts(added - goal.worth_of_branch())
            || is_marked_flatten(module, header) && added.work <= MOST_WORK_WITH_HINT;
        let can_select = |phi| suits_select(module, module.ty(phi));
        (pays && module.phis(join).all(can_select)).then_some(Self {
            diamond,
            arms: [on_true, on_false],
            stores,
        })
    }

    pub fn apply(mut self, module: &mut Module) {
        let header = self.diamond.header;
        if let Some(declaration) = module.merge_inst(header) {
            module.remove(declaration);
        }
        let branch = module.terminator(header);
        for arm in &self.arms {
            arm.move_before(module, branch);
        }
        for &pair in self.stores.iter().rev() {
            let values = pair.map(|store| module.arg(store, Store::VALUE));
            let value = self.diamond.select_in_header(module, values);
            module.set_arg(pair[0], Store::VALUE, value);
            module.move_before(pair[0], branch);
        }
        self.replace_phis(module);
        module.jump(header, self.diamond.join);
        for &block in self.arms.iter().flat_map(|arm| &arm.blocks) {
            module.remove_block(block);
        }
    }

    fn replace_phis(&mut self, module: &mut Module) {
        let Diamond {
            header,
            join,
            sides,
            ..
        } = self.diamond;
        let phis: SmallVec<[Id; 8]> = module.phis(join).collect();
        if module.predecessors(join).all(|from| sides.contains(&from)) {
            let anchor = module.body_start(join);
            for phi in phis {
                match self.diamond.values_of(module, phi) {
                    [if_true, if_false] if if_true == if_false => module.replace(phi, if_true),
                    _ => self.diamond.turn_into_select(module, phi, anchor),
                }
            }
            return;
        }
        // Other edges need the phis still. The header's one edge takes the place of the two.
        let mut chosen = SmallVec::<[(Id, Id); 8]>::new();
        for phi in phis {
            let values = self.diamond.values_of(module, phi);
            let value = self.diamond.select_in_header(module, values);
            if !values.contains(&value) {
                module.decorate_phi_like(value, phi);
            }
            chosen.push((phi, value));
        }
        for side in sides {
            module.remove_incoming(join, side);
        }
        for (phi, value) in chosen {
            module.add_incoming(phi, value, header);
        }
    }
}

impl Arm {
    /// Follows plain branches from `first`, up to a block that something else leads to as well.
    fn starting_at(module: &Module, header: Block, first: Block) -> Option<Self> {
        let mut arm = Self {
            blocks: SmallVec::new(),
            insts: SmallVec::new(),
            last: header,
            join: first,
        };
        while is_named_once(module, arm.join) {
            let block = arm.join;
            let terminator = module.terminator(block);
            arm.join = Branch::of(module, terminator)?.target;
            arm.last = block;
            arm.blocks.push(block);
            let body = module.insts(block).take_while(|&id| id != terminator);
            arm.insts.extend(body.take(MOST_STEPS));
            if arm.insts.len() + arm.blocks.len() > MOST_STEPS {
                return None;
            }
        }
        Some(arm)
    }

    /// What it takes to run the arm; none if it may not run where it did not.
    fn work(&self, module: &Module) -> Option<i64> {
        let mut work = 0;
        for &id in &self.insts {
            if !module.may_run(id, Place::Speculative) {
                return None;
            }
            work += module.scalar_work(id);
        }
        Some(work)
    }

    fn move_before(&self, module: &mut Module, anchor: Id) {
        for &id in &self.insts {
            module.move_before(id, anchor);
        }
        // What an arm says of a variable's value is untrue of the other path, and goes with its
        // block. Where a variable lives stays true.
        for &block in &self.blocks {
            let mut cursor = Cursor::block(module, block).with_debug();
            while let Some(id) = cursor.next(module) {
                if module.debug_kind(id) == Some(ShaderDebug::DebugDeclare) {
                    module.move_before(id, anchor);
                }
            }
        }
    }
}

/// Whether one branch leads to `block`, and no other branch or merge instruction names it.
fn is_named_once(module: &Module, block: Block) -> bool {
    let users = module.users(module.label(block));
    let mut mentions = users.filter(|&user| module.op(user) != Op::Phi);
    mentions.nth(1).is_none()
}

fn is_marked_flatten(module: &Module, header: Block) -> bool {
    let declared = module.merge_inst(header);
    declared
        .and_then(|id| SelectionMerge::of(module, id))
        .is_some_and(|merge| merge.control.contains(SelectionControl::Flatten))
}

/// Whether `first` and `second` are stores that differ only in values that can be selected between.
fn can_join_stores(module: &Module, first: Id, second: Id) -> bool {
    let (Some(one), Some(other)) = (Store::of(module, first), Store::of(module, second)) else {
        return false;
    };
    let ty = module.ty(one.value);
    one.pointer == other.pointer
        && module.words(first)[Store::ACCESS..] == module.words(second)[Store::ACCESS..]
        && module.ty(other.value) == ty
        && suits_select(module, ty)
        && module.can_pass_phi(one.value)
        && module.can_pass_phi(other.value)
        && module.may_run(first, Place::BeforeBranch)
}
