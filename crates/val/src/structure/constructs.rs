//! Structured control flow, in time that is linear however deep it nests.
//!
//! The structural graph has an edge from each header to its merge block and continue target, so a
//! header that dominates those is their immediate dominator. One walk down the dominator tree
//! therefore finds the innermost construct of every block, and each branch is then judged by the
//! constructs at its two ends.

use spirvana_core::graph::{Dominators, Graph, NONE};

use super::flow::{Flow, Merge, branch_labels, labelled_block};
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
    /// The innermost construct that holds it, but for the one that its own merge instruction
    /// declares.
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

/// Reports the first fault of each function, since its later constructs cannot be told apart then.
pub(super) fn check(flow: &Flow) {
    let m = flow.m;
    let root = flow.root();
    let graph = structural_graph(flow);
    let dominators = Dominators::new(&graph, &graph.reversed(), root);

    // One outermost construct stands for all functions.
    let mut constructs = Vec::with_capacity(graph.len());
    constructs.push(Construct {
        kind: Kind::Function,
        start: root,
        header: root,
        in_loop: NONE,
        in_switch: NONE,
        continuing: false,
        depth: 0,
    });
    let mut structure = Structure {
        flow,
        dominators: &dominators,
        constructs,
        nodes: vec![Node::default(); graph.len()],
    };

    // The root comes last of the reachable nodes, and is no block.
    let reachable_blocks = dominators.preorder().len() - 1;
    let postorder = &dominators.graph_postorder()[..reachable_blocks];
    for (order, &block) in (1..).zip(postorder.iter().rev()) {
        structure.nodes[block as usize].order = order;
    }
    let function_of = |block: u32| m.blocks[block as usize].function;
    for blocks in postorder.chunk_by(|&one, &next| function_of(one) == function_of(next)) {
        m.report_module(structure.function(blocks));
    }
}

/// The branches, and an edge from each header to its merge block and continue target.
fn structural_graph(flow: &Flow) -> Graph {
    let mut graph = Graph::with_capacity(flow.root() as usize + 1);
    for node in 0..=flow.root() {
        let branches = flow.graph.successors(node).iter().copied();
        graph.push_node(named_blocks(merge_of(flow, node)).chain(branches));
    }
    graph
}

/// The merge instruction of `header`, which may also be the root or `NONE`.
fn merge_of(flow: &Flow, header: u32) -> Merge {
    let merge = flow.merges.get(header as usize);
    merge.copied().unwrap_or(Merge::ABSENT)
}

fn named_blocks(merge: Merge) -> impl Iterator<Item = u32> {
    let named = [merge.block, merge.continue_target];
    named.into_iter().filter(|&block| block != NONE)
}

impl Structure<'_> {
    /// `blocks` are the structurally reachable ones, in postorder.
    fn function(&mut self, blocks: &[u32]) -> Check {
        for &block in blocks.iter().rev() {
            self.header(block)?;
            self.place(block)?;
        }
        for &block in blocks.iter().rev() {
            self.branches(block)?;
        }
        for &block in blocks.iter().rev() {
            self.completed(block)?;
        }
        Ok(())
    }

    fn merge(&self, header: u32) -> Merge {
        merge_of(self.flow, header)
    }

    /// A header dominates the blocks that it names, and a block that diverges is a header.
    fn header(&mut self, block: u32) -> Check {
        let merge = self.merge(block);
        if merge.block != NONE {
            self.owns(block, merge.block, MERGE_BLOCK, "merge block")?;
        }
        if merge.is_loop() && merge.continue_target != block {
            self.owns(
                block,
                merge.continue_target,
                LOOP_CONTINUE,
                "continue target",
            )?;
        }

        let terminator = self.flow.terminator(block);
        let targets = self.flow.graph.successors(block);
        if terminator.op == Op::Switch {
            ensure!(
                merge.is_selection(),
                SELECTION_UNSTRUCTURED.at(terminator),
                "OpSwitch must follow an OpSelectionMerge"
            );
            for &case in targets {
                self.owns(block, case, SWITCH_CASE, "case")?;
                self.nodes[case as usize].is_case = case != merge.block;
            }
        }

        for named in named_blocks(merge) {
            self.nodes[named as usize].is_named = true;
        }
        if terminator.op == Op::Branch {
            return Ok(());
        }
        // Without a selection's merge, all targets but one must be exits that are already known.
        let mut new_targets = 0;
        for &target in targets {
            let was_named = std::mem::replace(&mut self.nodes[target as usize].is_named, true);
            new_targets += u32::from(!was_named);
        }
        ensure!(
            new_targets < 2 || merge.is_selection(),
            SELECTION_UNSTRUCTURED.at(terminator),
            "this branch is no break and no continue, so it must follow an OpSelectionMerge"
        );
        Ok(())
    }

    /// Checks that `header` is the immediate dominator of `other`, which it names as its `role`.
    fn owns(&self, header: u32, other: u32, rule: Rule, role: &str) -> Check {
        let flow = self.flow;
        ensure!(
            self.dominators.parent(other) == Some(header),
            flow.cite(rule, header, other),
            "the {role} {} can be reached without passing its header {} first",
            flow.name(other),
            flow.name(header)
        );
        Ok(())
    }

    /// Finds the constructs of `block` from those of its immediate dominator.
    fn place(&mut self, block: u32) -> Check {
        let parent = self.dominators.parent(block).unwrap_or(self.flow.root());
        let above = self.nodes[parent as usize];
        let declared = self.merge(parent);
        let entered_from = if block == declared.block {
            above.outer
        } else {
            above.inner
        };
        let outer = if block == declared.continue_target {
            self.open(Kind::Continue, block, parent, above.inner)
        } else if self.nodes[block as usize].is_case {
            self.open(Kind::Case, block, parent, above.inner)
        } else {
            entered_from
        };

        let merge = self.merge(block);
        let inner = if merge.is_loop() {
            self.open(Kind::Loop, block, block, outer)
        } else if !merge.is_selection() {
            outer
        } else if self.flow.terminator(block).op == Op::Switch {
            self.open(Kind::Switch, block, block, outer)
        } else {
            self.open(Kind::Selection, block, block, outer)
        };

        let node = &mut self.nodes[block as usize];
        node.entered_from = entered_from;
        node.outer = outer;
        node.inner = inner;
        let depth = self.constructs[outer as usize].depth;
        let limit = self.flow.m.options.limits.control_flow_nesting_depth;
        within_limit(depth, limit, "levels of control flow")
    }

    /// Adds a construct inside the construct `around`, and gives its position.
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

    /// Checks each branch of `block` by the constructs at its two ends.
    fn branches(&mut self, block: u32) -> Check {
        let flow = self.flow;
        let node = self.nodes[block as usize];
        let construct = self.constructs[node.inner as usize];
        let targets = flow.graph.successors(block);
        let is_earlier = |&&target: &&u32| self.nodes[target as usize].order <= node.order;
        if let Some(&header) = targets.iter().find(is_earlier) {
            return self.back_edge(block, header, construct);
        }
        ensure!(
            !(targets.is_empty() && construct.continuing),
            LOOP_CONTINUE.at(flow.terminator(block)),
            "every path through a continue construct must reach its back edge, but this one ends"
        );
        let in_loop = self.merge(construct.in_loop);
        let in_switch = self.merge(construct.in_switch);
        let own_merge = if construct.kind == Kind::Selection {
            self.merge(construct.header).block
        } else {
            NONE
        };
        let exits = [
            own_merge,
            in_loop.block,
            in_loop.continue_target,
            in_switch.block,
        ];

        for &target in targets {
            let there = self.nodes[target as usize];
            let stays_inside = there.entered_from == node.inner;
            if stays_inside || exits.contains(&target) {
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
                    "the branch to {} leaves the construct that starts at {}, but is not its \
                     merge, a break or a continue",
                    flow.name(target),
                    flow.name(construct.start)
                );
            }
        }
        Ok(())
    }

    fn back_edge(&mut self, block: u32, header: u32, construct: Construct) -> Check {
        let flow = self.flow;
        let merge = self.merge(header);
        let name = flow.name(header);
        ensure!(
            merge.is_loop(),
            flow.cite(LOOP_BACK_EDGE, block, header),
            "this branch goes back to {name}, which has no OpLoopMerge"
        );
        let is_single_block = block == header && merge.continue_target == header;
        ensure!(
            is_single_block || (construct.kind == Kind::Continue && construct.header == header),
            flow.cite(LOOP_CONTINUE, block, header),
            "the branch back to {name} must end the continue construct of that loop"
        );
        let mut targets = flow.graph.successors(block).iter();
        ensure!(
            targets.all(|&target| target == header || target == merge.block),
            flow.cite(CONSTRUCT_EXIT, block, header),
            "beside the header {name}, a back-edge block can only go to that loop's merge block"
        );
        self.nodes[header as usize].back_edges += 1;
        Ok(())
    }

    /// Notes that `block`, in the case that starts at `case`, goes on to the case `next`.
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
        let flow = self.flow;
        let node = self.nodes[block as usize];
        if self.merge(block).is_loop() {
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

    /// A case that falls through to another is listed just before it.
    fn case_order(&self, header: u32) -> Check {
        let flow = self.flow;
        let labels = branch_labels(flow.terminator(header));
        let mut cases = labels
            .filter_map(|label| labelled_block(flow.m, label))
            .map(|block| block as u32);
        let default = cases.next();
        let unlisted_default = default.filter(|&default| cases.clone().all(|case| case != default));
        let falls_to = |case: u32| {
            let node = &self.nodes[case as usize];
            node.falls_to.filter(|_| node.is_case)
        };

        let mut cases = cases.peekable();
        while let Some(case) = cases.next() {
            let following = cases.peek().copied();
            let mut next = falls_to(case);
            // A default that is not listed has no place in the order, so what it falls to counts.
            if next == unlisted_default {
                next = next.and_then(falls_to);
            }
            let Some(next) = next else { continue };
            // A block with several values is listed once for each.
            ensure!(
                following == Some(next) || following == Some(case),
                flow.cite(SWITCH_CASE, header, case),
                "{} falls through to {}, so it must be listed just before it",
                flow.name(case),
                flow.name(next)
            );
        }
        Ok(())
    }
}
