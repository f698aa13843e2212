//! The control-flow graph: where branches go, the order of blocks, phis, and that definitions
//! dominate their uses.
//!
//! One graph holds the blocks of all functions, under a root that leads to the first block of each.

use spirvana_core::graph::{Dominators, Graph, NONE};
use spirvana_grammar::ExecutionMode;

use super::constructs;
use super::rules::*;
use crate::instructions::check_distant_load;
use crate::mentions::DistantUse;
use crate::prelude::*;

/// A list with an item for each block, which in a small module stays on the stack.
type PerBlock<T> = SmallVec<[T; 64]>;

pub(super) struct Flow<'a> {
    pub m: &'a Module<'a>,
    /// Branches, each target once. Nodes are positions in [`Module::blocks`], and the last is the
    /// root.
    pub graph: Graph,
    pub predecessors: Graph,
    pub merges: PerBlock<Merge>,
}

/// What a block's merge instruction names; `NONE` for what it does not.
#[derive(Clone, Copy)]
pub(super) struct Merge {
    pub block: u32,
    pub continue_target: u32,
}

impl Merge {
    /// That of a block without a merge instruction.
    pub const ABSENT: Self = Self {
        block: NONE,
        continue_target: NONE,
    };

    pub fn is_loop(self) -> bool {
        self.continue_target != NONE
    }

    pub fn is_selection(self) -> bool {
        self.block != NONE && !self.is_loop()
    }
}

pub(super) fn check(m: &Module, distant_uses: &[DistantUse]) {
    if distant_uses.is_empty() && is_one_block(m) {
        return;
    }
    let flow = match Flow::new(m) {
        Ok(flow) => flow,
        Err(failure) => return m.report_module(Err(failure)),
    };
    let dominators = Dominators::new(&flow.graph, &flow.predecessors, flow.root());

    let mut waiting_phis: PerBlock<_> = smallvec![NONE; m.blocks.len()];
    for block in 0..flow.root() {
        let label = flow.label(block);
        m.report(label, flow.order(block, &dominators));
        for inst in label.following() {
            match inst.op {
                Op::Phi => m.report(inst, flow.phi(block, inst, &dominators, &mut waiting_phis)),
                Op::Line | Op::NoLine | Op::ExtInst => {}
                _ => break,
            }
        }
    }

    for &DistantUse { user, id } in distant_uses {
        let user = m.binary.instruction(user as usize);
        let definition = m.def(id);
        // Only a use in a block is noted as distant.
        let block = m.places[user.index()].block;
        m.report(user, flow.dominates(definition, block, &dominators));
        if definition.op == Op::Load {
            m.warn(user, || check_distant_load(m, definition, user));
        }
    }

    let has_branches = flow.graph.edges().any(|(from, _)| from != flow.root());
    if has_branches && m.has(Capability::Shader) {
        constructs::check(&flow);
    }
    if m.has_extension(Extension::KHR_maximal_reconvergence) {
        for block in 0..flow.root() {
            m.report(flow.label(block), flow.reconvergence(block));
        }
    }
}

/// Whether the whole module has one block, which goes nowhere. Many small shaders do.
fn is_one_block(m: &Module) -> bool {
    match &m.blocks[..] {
        [only] => !m.binary.instruction(only.terminator).op.is_branch(),
        _ => false,
    }
}

/// Reads the merge instruction `inst` of the block `header`.
fn read_merge(
    m: &Module,
    inst: Instruction,
    header: u32,
    is_merge_block: &mut [bool],
) -> Check<Merge> {
    // OpSelectionMerge starts as OpLoopMerge does.
    let labels = views::LoopMerge::read(inst.args());
    let rule = move || MERGE_BLOCK.at(inst).about(labels.merge);
    let block = target(m, inst, labels.merge)?;
    let is_taken = std::mem::replace(&mut is_merge_block[block as usize], true);
    ensure!(
        !is_taken,
        rule(),
        "{} is already the merge block of another header",
        m.name(labels.merge)
    );
    if inst.op == Op::SelectionMerge {
        return Ok(Merge {
            block,
            ..Merge::ABSENT
        });
    }

    let continue_target = target(m, inst, labels.continue_target)?;
    ensure!(
        block != header,
        rule(),
        "a loop cannot merge at its own header"
    );
    ensure!(
        block != continue_target,
        rule(),
        "a loop's merge block and continue target must differ"
    );
    Ok(Merge {
        block,
        continue_target,
    })
}

impl<'a> Flow<'a> {
    fn new(m: &'a Module) -> Check<Self> {
        let count = m.blocks.len();
        let mut graph = Graph::with_capacity(count + 1);
        let mut merges = PerBlock::with_capacity(count);
        // The last block that was seen to branch to each, to add every edge only once.
        let mut last_source: PerBlock<_> = smallvec![NONE; count];
        let mut is_merge_block: PerBlock<_> = smallvec![false; count];
        let mut targets = SmallVec::<[u32; 8]>::new();
        for (source, block) in (0..).zip(&m.blocks) {
            let terminator = m.binary.instruction(block.terminator);
            for label in branch_labels(terminator) {
                let target = target(m, terminator, label)?;
                if std::mem::replace(&mut last_source[target as usize], source) != source {
                    targets.push(target);
                }
            }
            graph.push_node(targets.drain(..));

            let previous = m.binary.instruction(block.terminator - 1);
            if previous.op.is_merge() {
                merges.push(read_merge(m, previous, source, &mut is_merge_block)?);
            } else {
                merges.push(Merge::ABSENT);
            }
        }

        let first_blocks = m
            .functions
            .iter()
            .filter_map(|function| function.blocks.clone().next());
        graph.push_node(first_blocks.map(|block| block as u32));
        Ok(Self {
            m,
            predecessors: graph.reversed(),
            graph,
            merges,
        })
    }

    pub fn root(&self) -> u32 {
        self.merges.len() as u32
    }

    pub fn label(&self, block: u32) -> Instruction<'a> {
        self.m
            .binary
            .instruction(self.m.blocks[block as usize].label)
    }

    pub fn terminator(&self, block: u32) -> Instruction<'a> {
        self.m
            .binary
            .instruction(self.m.blocks[block as usize].terminator)
    }

    pub fn name(&self, block: u32) -> impl std::fmt::Display {
        self.m.name(self.label(block).id())
    }

    /// Blames the terminator of `block`, and shows the label of `other`.
    pub fn cite(&self, rule: Rule, block: u32, other: u32) -> Citation {
        rule.at(self.terminator(block))
            .about(self.label(other).id())
    }

    fn order(&self, block: u32, dominators: &Dominators) -> Check {
        if let Some(dominator) = dominators.parent(block)
            && dominator > block
            && dominator != self.root()
        {
            let rule = BLOCK_ORDER.about(self.label(dominator).id());
            return fail!(
                rule,
                "{} must come after {}, which dominates it",
                self.name(block),
                self.name(dominator)
            );
        }
        Ok(())
    }

    /// Checks that `phi` has one value from each predecessor of `block`. For each block, `waiting`
    /// holds the index of the phi that still needs a value from it, so it is never cleared.
    fn phi(
        &self,
        block: u32,
        phi: Instruction,
        dominators: &Dominators,
        waiting: &mut [u32],
    ) -> Check {
        let m = self.m;
        let predecessors = self.predecessors.successors(block);
        let (pairs, rest) = phi.args().as_chunks();
        ensure!(
            rest.is_empty() && pairs.len() == predecessors.len(),
            PHI_PARENTS.about(self.label(block).id()),
            "the block has {} predecessors, but the phi has {} values",
            predecessors.len(),
            pairs.len()
        );

        let stamp = phi.index() as u32;
        for &predecessor in predecessors {
            waiting[predecessor as usize] = stamp;
        }
        for &[value, label] in pairs {
            let parent = labelled_block(m, label);
            let Some(parent) = parent.filter(|&parent| waiting[parent] == stamp) else {
                return fail!(
                    PHI_PARENTS.about(label),
                    "{} is not a predecessor of this block, or is named twice",
                    m.name(label)
                );
            };
            waiting[parent] = NONE;
            self.dominates(m.def(value), parent as u32, dominators)?;
        }
        Ok(())
    }

    /// Whether the result of `definition` is there to be used in `block`.
    fn dominates(&self, definition: Instruction, block: u32, dominators: &Dominators) -> Check {
        let m = self.m;
        let id = definition.id();
        let home = m.block_of(definition).map(|home| home as u32);
        let is_available = match home {
            Some(home) => dominators.dominates(home, block),
            // It is global, unless it is a parameter.
            None => definition.op != Op::FunctionParameter,
        };
        if is_available {
            return Ok(());
        }
        let is_local =
            m.function_of(definition) == Some(m.blocks[block as usize].function as usize);
        ensure!(
            is_local,
            ID_DOMINANCE.about(id),
            "{} belongs to another function",
            m.name(id)
        );
        if let Some(home) = home {
            ensure!(
                !dominators.is_reachable(block),
                ID_DOMINANCE.about(id),
                "{} is defined in {}, but {} can be reached without passing there",
                m.name(id),
                self.name(home),
                self.name(block)
            );
        }
        Ok(())
    }

    fn reconvergence(&self, block: u32) -> Check {
        let m = self.m;
        let terminator = self.terminator(block);
        let reconverges = |m: &Module, entry: &EntryPoint| {
            m.has_mode(entry, ExecutionMode::MaximallyReconvergesKHR)
        };
        if m.entry_reaching(terminator, reconverges).is_none() {
            return Ok(());
        }
        let branch = views::BranchConditional::read(terminator.args());
        let is_degenerate =
            terminator.op == Op::BranchConditional && branch.if_true == branch.if_false;
        ensure!(
            !is_degenerate,
            MAXIMAL_RECONVERGENCE.at(terminator),
            "under MaximallyReconvergesKHR, the two targets must differ"
        );

        let is_join = self.predecessors.successors(block).len() > 1;
        if !is_join || self.merges[block as usize].is_loop() {
            return Ok(());
        }
        let mut users = m.uses(self.label(block).id());
        ensure!(
            users.any(|user| user.op.is_merge() || user.op == Op::Switch),
            MAXIMAL_RECONVERGENCE,
            "under MaximallyReconvergesKHR, only a loop header, a merge block, a continue target \
             or a case has several predecessors"
        );
        Ok(())
    }
}

/// The labels that `terminator` can go to; for a switch, the default first.
pub(super) fn branch_labels(terminator: Instruction) -> impl Iterator<Item = u32> + Clone {
    let first_label = match terminator.op {
        Op::Branch => views::Branch::TARGET,
        Op::BranchConditional => views::BranchConditional::IF_TRUE,
        Op::Switch => views::Switch::DEFAULT,
        _ => terminator.args().len(),
    };
    terminator.ids().skip(first_label)
}

/// The position of the block that starts with `label`, if that is a label.
#[inline]
pub(super) fn labelled_block(m: &Module, label: u32) -> Option<usize> {
    let def = m.def(label);
    if def.op == Op::Label {
        m.block_of(def)
    } else {
        None
    }
}

/// The block that `inst` means by `label`.
fn target(m: &Module, inst: Instruction, label: u32) -> Check<u32> {
    let rule = move || BRANCH_TARGET.at(inst).about(label);
    let Some(block) = labelled_block(m, label) else {
        return fail!(rule(), "{} is not a label", m.name(label));
    };
    let function = m.blocks[block].function as usize;
    ensure!(
        m.function_of(inst) == Some(function),
        rule(),
        "{} belongs to another function",
        m.name(label)
    );
    ensure!(
        block != m.functions[function].blocks.start,
        rule(),
        "{} is the function's first block, which nothing can go to",
        m.name(label)
    );
    Ok(block as u32)
}
