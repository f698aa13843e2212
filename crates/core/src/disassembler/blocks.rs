//! The order and the nesting of a function's blocks, following its structured control flow.

use std::ops::Range;

use smallvec::SmallVec;
use spirvana_grammar::Op;

use crate::Binary;
use crate::graph::{Graph, Visit};

pub struct Block {
    /// Indices, from its label up to the next label or the end of the function.
    pub instructions: Range<usize>,
    /// How many steps its label is indented by.
    pub depth: usize,
}

/// The blocks from the label at index `first` to the end of its function.
pub fn function_blocks(binary: &Binary<'_>, first: usize, reorder: bool) -> Vec<Block> {
    let op = |index| binary.instruction(index).op;
    let end = (first..binary.len())
        .find(|&index| op(index) == Op::FunctionEnd)
        .unwrap_or(binary.len());
    let starts: Vec<usize> = (first..end)
        .filter(|&index| op(index) == Op::Label)
        .chain([end])
        .collect();
    let instructions = |node: usize| starts[node]..starts[node + 1];
    let count = starts.len() - 1;
    let exits = |node: usize| {
        exits(binary, instructions(node))
            .into_iter()
            .filter_map(|(label, steps)| {
                Some((
                    starts[..count]
                        .binary_search(&binary.definition_index(label)?)
                        .ok()?,
                    steps,
                ))
            })
    };

    // What the walk takes first comes last in the text.
    let mut graph = Graph::with_capacity(count);
    (0..count).for_each(|node| graph.push_node(exits(node).map(|(target, _)| target as u32)));
    let (mut depths, mut order) = (vec![None; count], Vec::with_capacity(count));
    depths[0] = Some(0);
    graph.depth_first(0, |visit| match visit {
        Visit::Enter { node, .. } => {
            let depth = depths[node as usize].unwrap_or(0);
            exits(node as usize)
                .for_each(|(target, steps)| _ = depths[target].get_or_insert(depth + steps));
        }
        Visit::Leave(node) => order.push(node as usize),
    });
    order.reverse();
    order.extend((0..count).filter(|&node| depths[node].is_none()));
    if !reorder {
        order.sort_unstable();
    }
    order
        .into_iter()
        .map(|node| Block {
            instructions: instructions(node),
            depth: depths[node].unwrap_or(0),
        })
        .collect()
}

/// The labels that a block names, each with how much deeper it lies: the merge block, the continue target, and then
/// the branch's targets from last to first.
fn exits(binary: &Binary<'_>, block: Range<usize>) -> SmallVec<[(u32, usize); 4]> {
    let mut last = block.rev().map(|index| binary.instruction(index));
    let mut exits = SmallVec::new();
    let Some(branch) = last.next() else {
        return exits;
    };
    let merge = last.next().filter(|merge| merge.op.is_merge());
    exits.extend(merge.into_iter().flat_map(|merge| merge.ids().zip([0, 1])));
    if branch.op.is_branch() {
        let (first_target, steps) = (
            exits.len(),
            if merge.is_some() || branch.op != Op::Branch {
                2
            } else {
                0
            },
        );
        exits.extend(
            branch
                .ids()
                .skip(usize::from(branch.op != Op::Branch))
                .map(|label| (label, steps)),
        );
        exits[first_target..].reverse();
    }
    exits
}
