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

/// A block that another names in its branch or its merge instruction.
struct Exit {
    /// Its position among the function's blocks.
    target: usize,
    /// How many steps deeper it is indented.
    steps: usize,
}

// How many steps deeper than a construct's header its blocks are indented.
const MERGE_STEPS: usize = 0;
const CONTINUE_STEPS: usize = 1;
const BODY_STEPS: usize = 2;

/// The blocks from the label at index `first` to the end of its function.
pub fn function_blocks(binary: &Binary<'_>, first: usize, reorder: bool) -> Vec<Block> {
    let ranges = block_ranges(binary, first);
    let count = ranges.len();
    let exits = |block: usize| exits(binary, &ranges, block);
    let mut graph = Graph::with_capacity(count);
    for block in 0..count {
        graph.push_node(exits(block).iter().map(|exit| exit.target as u32));
    }

    // A block's depth comes from the first block that names it.
    let mut depths = vec![None; count];
    depths[0] = Some(0);
    let mut order = Vec::with_capacity(count);
    graph.depth_first(0, |visit| match visit {
        Visit::Enter { node, .. } => {
            let depth = depths[node as usize].expect("the block that led here gave it a depth");
            for exit in exits(node as usize) {
                depths[exit.target].get_or_insert(depth + exit.steps);
            }
        }
        Visit::Leave(node) => order.push(node as usize),
    });
    order.reverse();
    let unreachable = (0..count).filter(|&block| depths[block].is_none());
    order.extend(unreachable);
    if !reorder {
        order.sort_unstable();
    }
    let describe = |block: usize| Block {
        instructions: ranges[block].clone(),
        depth: depths[block].unwrap_or(0),
    };
    order.into_iter().map(describe).collect()
}

/// The indices of the instructions of each block, from the label at index `first` on.
fn block_ranges(binary: &Binary<'_>, first: usize) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for inst in binary.instructions_in(first..binary.len()) {
        match inst.op {
            Op::FunctionEnd => break,
            Op::Label => ranges.push(inst.index()..inst.index() + 1),
            _ => ranges.last_mut().expect("a label comes first").end += 1,
        }
    }
    ranges
}

/// The blocks that `block` names: the merge block, the continue target, and then the branch's
/// targets from last to first. What the walk takes first comes last in the text.
fn exits(binary: &Binary<'_>, ranges: &[Range<usize>], block: usize) -> SmallVec<[Exit; 4]> {
    // The module need not be valid, so a label may be undefined or belong to another function.
    let exit = |label: u32, steps: usize| {
        let index = binary.definition_index(label)?;
        let target = ranges.binary_search_by_key(&index, |range| range.start);
        Some(Exit {
            target: target.ok()?,
            steps,
        })
    };
    let mut backwards = binary.instructions_in(ranges[block].clone()).rev();
    let branch = backwards.next().expect("a block has its label at least");
    let merge = backwards.next().filter(|inst| inst.op.is_merge());

    let mut exits = SmallVec::new();
    if let Some(merge) = merge {
        for (label, steps) in merge.ids().zip([MERGE_STEPS, CONTINUE_STEPS]) {
            exits.extend(exit(label, steps));
        }
    }
    if branch.op.is_branch() {
        let is_plain_jump = merge.is_none() && branch.op == Op::Branch;
        let steps = if is_plain_jump { 0 } else { BODY_STEPS };
        let first_target = exits.len();
        exits.extend(
            branch
                .branch_targets()
                .filter_map(|label| exit(label, steps)),
        );
        exits[first_target..].reverse();
    }
    exits
}
