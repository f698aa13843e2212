//! The control-flow graph: where branches go, the order of blocks, phis, and that definitions dominate their uses.
//!
//! One graph holds the blocks of all functions, under a root that leads to the first block of each.

use spirvana_core::graph::{Dominators, Graph, NONE};
use spirvana_grammar::ExecutionMode;

use super::constructs;
use super::rules::*;
use crate::mentions::DistantUse;
use crate::prelude::*;

/// A list with an item for each block, which in a small module stays on the stack.
type PerBlock<T> = SmallVec<[T; 64]>;

pub(super) struct Flow<'a> {
    pub m: &'a Module<'a>,
    /// Branches, each target once. Nodes are positions in [`Module::blocks`], and the last is the root.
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

pub(super) fn check(m: &Module, distant_uses: &[DistantUse]) {
    if distant_uses.is_empty()
        && matches!(&m.blocks[..], [only] if !m.binary.instruction(only.terminator).op.is_branch())
    {
        return;
    }
    let flow = match Flow::new(m) {
        Ok(flow) => flow,
        Err(failure) => return m.report_module(Err(failure)),
    };
    let dominators = Dominators::new(&flow.graph, &flow.predecessors, flow.root());
    let mut marks: PerBlock<_> = smallvec![NONE; m.blocks.len()];
    for block in 0..flow.root() {
        m.report(flow.label(block), flow.order(block, &dominators));
        let head = flow
            .label(block)
            .following()
            .take_while(|inst| matches!(inst.op, Op::Phi | Op::Line | Op::NoLine | Op::ExtInst));
        for phi in head.filter(|inst| inst.op == Op::Phi) {
            m.report(phi, flow.phi(block, phi, &dominators, &mut marks));
        }
    }
    for &DistantUse { user, id } in distant_uses {
        let user = m.binary.instruction(user as usize);
        m.report(
            user,
            flow.dominates(m.def(id), m.block_of(user).unwrap_or(0) as u32, &dominators),
        );
    }
    if m.has(Capability::Shader) && flow.graph.edges().any(|(from, _)| from != flow.root()) {
        constructs::check(&flow);
    }
    if m.has_extension(Extension::KHR_maximal_reconvergence) {
        (0..flow.root()).for_each(|block| m.report(flow.label(block), flow.reconvergence(block)));
    }
}

impl<'a> Flow<'a> {
    fn new(m: &'a Module) -> Check<Self> {
        let count = m.blocks.len();
        let (mut graph, mut merges) = (
            Graph::with_capacity(count + 1),
            PerBlock::with_capacity(count),
        );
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

            let inst = m.binary.instruction(block.terminator - 1);
            let mut merge = Merge {
                block: NONE,
                continue_target: NONE,
            };
            if inst.op.is_merge() {
                let (label, rule) = (inst.arg(0), move || MERGE_BLOCK.at(inst).about(inst.arg(0)));
                merge.block = target(m, inst, label)?;
                let is_first = !std::mem::replace(&mut is_merge_block[merge.block as usize], true);
                ensure!(
                    is_first,
                    rule(),
                    "{} is already the merge block of another header",
                    m.name(label)
                );
                if inst.op == Op::LoopMerge {
                    merge.continue_target = target(m, inst, inst.arg(1))?;
                    ensure!(
                        merge.block != source,
                        rule(),
                        "a loop cannot merge at its own header"
                    );
                    ensure!(
                        merge.block != merge.continue_target,
                        rule(),
                        "a loop's merge block and continue target must differ"
                    );
                }
            }
            merges.push(merge);
        }
        let definitions = m
            .functions
            .iter()
            .filter(|function| !function.blocks.is_empty());
        graph.push_node(definitions.map(|function| function.blocks.start as u32));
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
        if let Some(dominator) = dominators
            .parent(block)
            .filter(|&parent| parent > block && parent != self.root())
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

    /// `marks` holds, for each block, the index of the last phi that was waiting for a value from it.
    fn phi(
        &self,
        block: u32,
        phi: Instruction,
        dominators: &Dominators,
        marks: &mut [u32],
    ) -> Check {
        let (m, predecessors) = (self.m, self.predecessors.successors(block));
        let (pairs, rest) = phi.args().as_chunks();
        ensure!(
            rest.is_empty() && pairs.len() == predecessors.len(),
            PHI_PARENTS.about(self.label(block).id()),
            "the block has {} predecessors, but the phi has {} values",
            predecessors.len(),
            pairs.len()
        );
        predecessors
            .iter()
            .for_each(|&predecessor| marks[predecessor as usize] = phi.index() as u32);
        for &[value, label] in pairs {
            let parent = Some(m.def(label))
                .filter(|def| def.op == Op::Label)
                .and_then(|def| m.block_of(def));
            let Some(parent) = parent.filter(|&parent| {
                std::mem::replace(&mut marks[parent], NONE) == phi.index() as u32
            }) else {
                return fail!(
                    PHI_PARENTS.about(label),
                    "{} is not a predecessor of this block, or is named twice",
                    m.name(label)
                );
            };
            self.dominates(m.def(value), parent as u32, dominators)?;
        }
        Ok(())
    }

    /// Whether the result of `definition` is there to be used in `block`.
    fn dominates(&self, definition: Instruction, block: u32, dominators: &Dominators) -> Check {
        let (m, id) = (self.m, definition.id());
        let home = m.block_of(definition).map(|home| home as u32);
        if home.map_or(definition.op != Op::FunctionParameter, |home| {
            dominators.dominates(home, block)
        }) {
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
        let (m, terminator) = (self.m, self.terminator(block));
        if m.entry_reaching(terminator, |m, entry| {
            m.has_mode(entry, ExecutionMode::MaximallyReconvergesKHR)
        })
        .is_none()
        {
            return Ok(());
        }
        let is_degenerate =
            terminator.op == Op::BranchConditional && terminator.arg(1) == terminator.arg(2);
        ensure!(
            !is_degenerate,
            MAXIMAL_RECONVERGENCE.at(terminator),
            "under MaximallyReconvergesKHR, the two targets must differ"
        );
        ensure!(
            self.predecessors.successors(block).len() < 2
                || self.merges[block as usize].continue_target != NONE
                || m.uses(self.label(block).id())
                    .any(|user| user.op.is_merge() || user.op == Op::Switch),
            MAXIMAL_RECONVERGENCE,
            "under MaximallyReconvergesKHR, only a loop header, a merge block, a continue target or a case has several predecessors"
        );
        Ok(())
    }
}

/// The labels that `terminator` can go to; for a switch, the default first.
pub(super) fn branch_labels(terminator: Instruction) -> impl Iterator<Item = u32> + Clone {
    let skipped = match terminator.op {
        Op::Branch => 0,
        Op::BranchConditional | Op::Switch => 1,
        _ => terminator.args().len(),
    };
    terminator.ids().skip(skipped)
}

/// The block that `inst` means by `label`.
fn target(m: &Module, inst: Instruction, label: u32) -> Check<u32> {
    let (def, rule) = (m.def(label), move || BRANCH_TARGET.at(inst).about(label));
    let Some(block) = m.block_of(def).filter(|_| def.op == Op::Label) else {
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
