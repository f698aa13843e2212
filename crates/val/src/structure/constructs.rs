//! Structured control flow, in time that is linear however deep it nests.
//!
//! The structural graph has an edge from each header to its merge block and continue target, so a header that
//! dominates those is their immediate dominator. One walk down the dominator tree therefore finds the innermost
//! construct of every block, and each branch is then judged by the constructs at its two ends.

use spirvana_core::graph::{Dominators, Graph, NONE};

use super::flow::{Flow, Merge, branch_labels};
use super::rules::*;
use super::types::within_limit;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Function,
    Selection,
    Switch,
    Case,
    Loop,
    Continue,
}

#[derive(Clone, Copy)]
struct Construct {
    kind: Kind,
    /// Its first block.
    start: u32,
    /// The block whose merge instruction declares it.
    header: u32,
    /// The header of the innermost loop whose body, and not whose continue construct, this is in.
    in_loop: u32,
    /// The header of the innermost switch that this is in, with no loop between.
    in_switch: u32,
    /// Whether it is in a continue construct, at any depth.
    continuing: bool,
    depth: u32,
}

/// What is known of one block. Constructs are positions in [`Structure::constructs`].
#[derive(Clone, Copy, Default)]
struct Node {
    /// The construct that a branch to it must come from.
    entered_from: u32,
    /// The innermost construct that holds it, but for the one that its own merge instruction declares.
    outer: u32,
    inner: u32,
    /// Its place in reverse postorder, from one.
    order: u32,
    is_case: bool,
    /// Whether an earlier header or branch has made it a place that control may leave for.
    is_named: bool,
    back_edges: u32,
    /// For a case, the case that it falls through to, and whether another falls through to it.
    falls_to: Option<u32>,
    is_fallen_into: bool,
}

struct Structure<'a> {
    flow: &'a Flow<'a>,
    dominators: &'a Dominators,
    constructs: Vec<Construct>,
    nodes: Vec<Node>,
}

/// Reports the first fault of each function: the constructs after it mean little.
pub(super) fn check(flow: &Flow) {
    let (m, root) = (flow.m, flow.root());
    let mut graph = Graph::with_capacity(root as usize + 1);
    for node in 0..=root {
        let declared = flow
            .merges
            .get(node as usize)
            .into_iter()
            .flat_map(|merge| [merge.block, merge.continue_target]);
        graph.push_node(
            declared
                .filter(|&block| block != NONE)
                .chain(flow.graph.successors(node).iter().copied()),
        );
    }
    let function = Construct {
        kind: Kind::Function,
        start: root,
        header: root,
        in_loop: NONE,
        in_switch: NONE,
        continuing: false,
        depth: 0,
    };
    let dominators = Dominators::new(&graph, &graph.reversed(), root);
    let mut constructs = Vec::with_capacity(graph.len());
    constructs.push(function);
    let nodes = vec![Node::default(); graph.len()];
    let mut structure = Structure {
        flow,
        dominators: &dominators,
        constructs,
        nodes,
    };
    let postorder = &dominators.graph_postorder()[..dominators.preorder().len() - 1];
    (1..)
        .zip(postorder.iter().rev())
        .for_each(|(place, &block)| structure.nodes[block as usize].order = place);
    for blocks in
        postorder.chunk_by(|&a, &b| m.blocks[a as usize].function == m.blocks[b as usize].function)
    {
        m.report_module(structure.function(blocks));
    }
}

impl Structure<'_> {
    /// `blocks` are the structurally reachable ones, in postorder.
    fn function(&mut self, blocks: &[u32]) -> Check {
        blocks
            .iter()
            .rev()
            .try_for_each(|&block| self.header(block).and_then(|()| self.place(block)))?;
        blocks
            .iter()
            .rev()
            .try_for_each(|&block| self.branches(block))?;
        blocks
            .iter()
            .rev()
            .try_for_each(|&block| self.completed(block))
    }

    fn merge(&self, header: u32) -> Merge {
        self.flow
            .merges
            .get(header as usize)
            .copied()
            .unwrap_or(Merge {
                block: NONE,
                continue_target: NONE,
            })
    }

    /// A header dominates the blocks that it names, and a block that diverges is a header.
    fn header(&mut self, block: u32) -> Check {
        let (flow, merge) = (self.flow, self.merge(block));
        let (terminator, targets) = (flow.terminator(block), flow.graph.successors(block));
        let dominators = self.dominators;
        let owns = |other| dominators.parent(other) == Some(block);
        let bypassed = |rule, role, other| {
            fail!(
                flow.cite(rule, block, other),
                "the {role} {} can be reached without passing its header {} first",
                flow.name(other),
                flow.name(block)
            )
        };
        if merge.block != NONE && !owns(merge.block) {
            return bypassed(MERGE_BLOCK, "merge block", merge.block);
        }
        if ![NONE, block].contains(&merge.continue_target) && !owns(merge.continue_target) {
            return bypassed(LOOP_CONTINUE, "continue target", merge.continue_target);
        }
        let is_selection = merge.block != NONE && merge.continue_target == NONE;
        if terminator.op == Op::Switch {
            ensure!(
                is_selection,
                SELECTION_UNSTRUCTURED.at(terminator),
                "OpSwitch must follow an OpSelectionMerge"
            );
            if let Some(&case) = targets.iter().find(|&&case| !owns(case)) {
                return bypassed(SWITCH_CASE, "case", case);
            }
            targets
                .iter()
                .for_each(|&case| self.nodes[case as usize].is_case = case != merge.block);
        }

        for named in [merge.block, merge.continue_target]
            .into_iter()
            .filter(|&named| named != NONE)
        {
            self.nodes[named as usize].is_named = true;
        }
        if terminator.op != Op::Branch {
            let unnamed = targets.iter().filter(|&&target| {
                !std::mem::replace(&mut self.nodes[target as usize].is_named, true)
            });
            ensure!(
                unnamed.count() < 2 || is_selection,
                SELECTION_UNSTRUCTURED.at(terminator),
                "this branch is no break and no continue, so it must follow an OpSelectionMerge"
            );
        }
        Ok(())
    }

    /// Finds the constructs of `block` from those of its immediate dominator.
    fn place(&mut self, block: u32) -> Check {
        let parent = self.dominators.parent(block).unwrap_or(self.flow.root());
        let (above, declared) = (self.nodes[parent as usize], self.merge(parent));
        let entered_from = if block == declared.block {
            above.outer
        } else {
            above.inner
        };
        let outer = match self.nodes[block as usize] {
            _ if block == declared.continue_target => {
                self.open(Kind::Continue, block, parent, above.inner)
            }
            Node { is_case: true, .. } => self.open(Kind::Case, block, parent, above.inner),
            _ => entered_from,
        };
        let inner = match self.merge(block) {
            Merge { block: NONE, .. } => outer,
            Merge {
                continue_target: NONE,
                ..
            } if self.flow.terminator(block).op == Op::Switch => {
                self.open(Kind::Switch, block, block, outer)
            }
            Merge {
                continue_target: NONE,
                ..
            } => self.open(Kind::Selection, block, block, outer),
            _ => self.open(Kind::Loop, block, block, outer),
        };
        let node = &mut self.nodes[block as usize];
        (node.entered_from, node.outer, node.inner) = (entered_from, outer, inner);
        let limit = self.flow.m.options.limits.control_flow_nesting_depth;
        within_limit(
            self.constructs[outer as usize].depth,
            limit,
            "levels of control flow",
        )
    }

    fn open(&mut self, kind: Kind, start: u32, header: u32, around: u32) -> u32 {
        let same = Construct {
            kind,
            start,
            header,
            ..self.constructs[around as usize]
        };
        let deeper = Construct {
            depth: same.depth + 1,
            ..same
        };
        self.constructs.push(match kind {
            Kind::Function | Kind::Case => same,
            Kind::Selection => deeper,
            Kind::Switch => Construct {
                in_switch: header,
                ..deeper
            },
            Kind::Loop => Construct {
                in_loop: header,
                in_switch: NONE,
                ..deeper
            },
            Kind::Continue => Construct {
                in_loop: NONE,
                continuing: true,
                ..same
            },
        });
        self.constructs.len() as u32 - 1
    }

    fn branches(&mut self, block: u32) -> Check {
        let (flow, node) = (self.flow, self.nodes[block as usize]);
        let (construct, targets) = (
            self.constructs[node.inner as usize],
            flow.graph.successors(block),
        );
        if let Some(&header) = targets
            .iter()
            .find(|&&target| self.nodes[target as usize].order <= node.order)
        {
            return self.back_edge(block, header, construct);
        }
        ensure!(
            !(targets.is_empty() && construct.continuing),
            LOOP_CONTINUE.at(flow.terminator(block)),
            "every path through a continue construct must reach its back edge, but this one ends"
        );
        let (in_loop, in_switch) = (
            self.merge(construct.in_loop),
            self.merge(construct.in_switch),
        );
        let own_merge = if construct.kind == Kind::Selection {
            self.merge(construct.header).block
        } else {
            NONE
        };
        for &target in targets {
            let there = self.nodes[target as usize];
            if there.entered_from == node.inner
                || [
                    own_merge,
                    in_loop.block,
                    in_loop.continue_target,
                    in_switch.block,
                ]
                .contains(&target)
            {
                continue;
            }
            let is_sibling =
                there.is_case && self.constructs[there.outer as usize].header == construct.header;
            if construct.kind == Kind::Case && is_sibling {
                self.fall_through(block, construct.start, target)?;
            } else if construct.kind == Kind::Function {
                return fail!(
                    flow.cite(CONSTRUCT_EXIT, block, target),
                    "this branch enters a construct at {}, and not at its header",
                    flow.name(target)
                );
            } else {
                return fail!(
                    flow.cite(CONSTRUCT_EXIT, block, construct.start),
                    "the branch to {} leaves the construct that starts at {}, but is not its merge, a break or a continue",
                    flow.name(target),
                    flow.name(construct.start)
                );
            }
        }
        Ok(())
    }

    fn back_edge(&mut self, block: u32, header: u32, construct: Construct) -> Check {
        let (flow, merge) = (self.flow, self.merge(header));
        let name = flow.name(header);
        ensure!(
            merge.continue_target != NONE,
            flow.cite(LOOP_BACK_EDGE, block, header),
            "this branch goes back to {name}, which has no OpLoopMerge"
        );
        let is_single_block = block == header && merge.continue_target == header;
        ensure!(
            is_single_block || construct.kind == Kind::Continue && construct.header == header,
            flow.cite(LOOP_CONTINUE, block, header),
            "the branch back to {name} must end the continue construct of that loop"
        );
        ensure!(
            flow.graph
                .successors(block)
                .iter()
                .all(|&target| target == header || target == merge.block),
            flow.cite(CONSTRUCT_EXIT, block, header),
            "beside the header {name}, a back-edge block can only go to that loop's merge block"
        );
        self.nodes[header as usize].back_edges += 1;
        Ok(())
    }

    fn fall_through(&mut self, block: u32, case: u32, next: u32) -> Check {
        let flow = self.flow;
        match self.nodes[case as usize].falls_to.replace(next) {
            Some(earlier) if earlier == next => Ok(()),
            Some(earlier) => {
                let rule = flow.cite(SWITCH_CASE, block, case);
                fail!(
                    rule,
                    "the case {} falls through to both {} and {}",
                    flow.name(case),
                    flow.name(earlier),
                    flow.name(next)
                )
            }
            None if std::mem::replace(&mut self.nodes[next as usize].is_fallen_into, true) => {
                fail!(
                    flow.cite(SWITCH_CASE, block, next),
                    "more than one case falls through to {}",
                    flow.name(next)
                )
            }
            None => Ok(()),
        }
    }

    /// What can be said of a header once all branches are known.
    fn completed(&self, block: u32) -> Check {
        let (flow, node) = (self.flow, self.nodes[block as usize]);
        if self.merge(block).continue_target != NONE {
            ensure!(
                node.back_edges == 1,
                LOOP_BACK_EDGE.at(flow.label(block)),
                "a loop must have one back edge, found {}",
                node.back_edges
            );
        }
        if flow.terminator(block).op == Op::Switch {
            self.case_order(block)
        } else {
            Ok(())
        }
    }

    fn case_order(&self, header: u32) -> Check {
        let (flow, m) = (self.flow, self.flow.m);
        let mut cases = branch_labels(flow.terminator(header))
            .filter_map(|label| m.block_of(m.def(label)))
            .map(|block| block as u32);
        let default = cases.next();
        let unlisted_default = default.filter(|&default| cases.clone().all(|case| case != default));
        let falls_to = |case: u32| {
            Some(self.nodes[case as usize])
                .filter(|node| node.is_case)?
                .falls_to
        };
        let mut cases = cases.peekable();
        while let Some(case) = cases.next() {
            let next = falls_to(case).and_then(|next| {
                if Some(next) == unlisted_default {
                    falls_to(next)
                } else {
                    Some(next)
                }
            });
            if let Some(next) = next.filter(|_| cases.peek() != Some(&case)) {
                ensure!(
                    cases.peek() == Some(&next),
                    flow.cite(SWITCH_CASE, header, case),
                    "{} falls through to {}, so it must be listed just before it",
                    flow.name(case),
                    flow.name(next)
                );
            }
        }
        Ok(())
    }
}
