//! A module's control flow as SVG: blocks from top to bottom in structured order, with edges as
//! arcs beside them.

use std::fmt::Write;

use spirvana_ir::prelude::*;

use super::{Run, put, text};
use crate::history::History;

/// A longer chart would be too heavy for a browser.
const MOST_BLOCKS: usize = 500;
/// Deeper blocks would leave the chart.
const MOST_INDENTS: usize = 12;

// Lengths in pixels.
const ROW: usize = 26;
const BOX_WIDTH: usize = 150;
const HALF_BOX_HEIGHT: usize = 9;
const LEFT: usize = 60;
const INDENT: usize = 16;
const PADDING: usize = 6;

pub fn render(run: &Run) -> String {
    let before = chart(&run.before.module, &run.report.history);
    let after = chart(&run.after.module, &run.report.history);
    format!(
        "<details class=panel><summary>Blocks and branches, before and after</summary>\
         <p class=note>Each box is a block with its count of instructions, indented by its \
         nesting. Back edges are orange, and dotted lines lead to merge blocks.</p>\
         <div class=charts><div><h3>Before</h3>{before}</div><div><h3>After</h3>{after}</div>\
         </div></details>"
    )
}

/// The chart of every function that has a body.
fn chart(module: &Module, history: &History) -> String {
    let mut shapes = String::new();
    let mut rows = 0;
    for function in module.bodies() {
        let name = text(&history.final_name(module.definition(function)));
        put!(
            shapes,
            "<text y='{}' font-weight='bold'>{}</text>",
            rows * ROW + 16,
            name
        );
        rows += 1 + draw_function(&mut shapes, module, history, function, rows + 1);
        if rows >= MOST_BLOCKS {
            put!(
                shapes,
                "<text y='{}'>⋯ the rest is left out</text>",
                rows * ROW + 16
            );
            break;
        }
    }
    format!(
        "<svg width='470' height='{}'>{shapes}</svg>",
        (rows + 1) * ROW
    )
}

/// Returns the number of rows that it took.
fn draw_function(
    shapes: &mut String,
    module: &Module,
    history: &History,
    function: Function,
    first_row: usize,
) -> usize {
    let cfg = module.cfg(function);
    let structure = cfg.structure(module);
    let blocks = &structure.order()[..structure.order().len().min(MOST_BLOCKS)];
    // The left edge and the middle height of each box.
    let mut places = BlockMap::<Option<(usize, usize)>>::new(module, function);
    for (row, &block) in (first_row..).zip(blocks) {
        let outer = structure[block].header.and_then(|header| places[header]);
        let x = outer.map_or(LEFT, |(outer_x, _)| outer_x + INDENT);
        let x = x.min(LEFT + MOST_INDENTS * INDENT);
        let y = row * ROW + HALF_BOX_HEIGHT;
        places[block] = Some((x, y));
        let name = text(&history.final_name(module.label(block)));
        let count = module.insts(block).count();
        put!(
            shapes,
            "<rect x='{x}' y='{}' width='{BOX_WIDTH}' height='17' rx='3'/>",
            y - HALF_BOX_HEIGHT
        );
        put!(
            shapes,
            "<text x='{}' y='{baseline}'>{name}</text>\
             <text x='{}' y='{baseline}' class='count'>{count}</text>",
            x + PADDING,
            x + BOX_WIDTH - PADDING,
            baseline = y + 3,
        );
    }
    for &block in blocks {
        let branches = cfg.successors(block).map(|target| (target, ""));
        let merge = module
            .merge_block(block)
            .filter(|&merge| cfg.successors(block).all(|target| target != merge));
        for (target, class) in branches.chain(merge.map(|merge| (merge, "merge"))) {
            if let (Some(from), Some(to)) = (places[block], places[target]) {
                draw_edge(shapes, from, to, class);
            }
        }
    }
    blocks.len()
}

/// An edge back is an arc on the left, one to the next row is straight, and any other is an arc on
/// the right.
fn draw_edge(
    shapes: &mut String,
    (x, y): (usize, usize),
    (to_x, to_y): (usize, usize),
    class: &str,
) {
    let reach = 10 + y.abs_diff(to_y).isqrt().min(40);
    if to_y <= y {
        let bend = to_x.saturating_sub(reach);
        put!(
            shapes,
            "<path class='back' d='M{x} {}C{bend} {y} {bend} {to_y} {to_x} {}'/>",
            y + 3,
            to_y - 3
        )
    } else if to_y == y + ROW {
        put!(
            shapes,
            "<path class='{class}' d='M{} {}v9'/>",
            x.max(to_x) + 30,
            y + 8
        )
    } else {
        let x = x + BOX_WIDTH;
        let to_x = to_x + BOX_WIDTH;
        let bend = x.max(to_x) + 2 * reach;
        put!(
            shapes,
            "<path class='{class}' d='M{x} {y}C{bend} {y} {bend} {to_y} {to_x} {to_y}'/>"
        )
    }
}
