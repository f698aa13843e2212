//! The report as HTML. All text from the module goes through `encode_text`.

use std::fmt::Write;

use html_escape::encode_text;
use spirvana_diff::Change;

use super::{PassRecord, Report};
use crate::escape_controls;

/// Past these, a page gets too heavy for a browser.
const LINES_PER_PASS: usize = 1500;
const CHARACTERS_PER_LINE: usize = 240;
const CONTEXT_LINES: usize = 2;

const STYLE: &str = "
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }
body { max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h1 { overflow-wrap: anywhere }
.row { display: grid; grid-template-columns: 21rem 7rem 5rem 2fr 4.5rem 1fr; gap: .6rem; align-items: center; padding: 1px 0 }
.row span:not(:first-child) { text-align: right; font-variant-numeric: tabular-nums }
summary.row { cursor: pointer } summary.row:hover { background: #8882 }
summary.row span:first-child::before { content: '▸ ' } [open] summary.row span:first-child::before { content: '▾ ' }
.idle { opacity: .55 } .idle span:first-child { padding-left: .8em } .head { font-weight: 600; border-bottom: 1px solid #888 }
.bar { height: .8rem; background: #1b6ca8 } .time { background: #d95f02 }
pre { overflow: auto; max-height: 32rem; padding: .5rem; background: #8881; font-size: 12px }
ins, del { text-decoration: none } ins { background: #2a42 } del { background: #e332 }
.charts { display: grid; grid-template-columns: 1fr 1fr; gap: 1rem } .charts div { overflow: auto; max-height: 44rem }
svg { font-size: 11px } svg text { fill: currentColor } svg rect { fill: #1b6ca833; stroke: #1b6ca8 } svg path { fill: none; stroke: #888 }
svg .back { stroke: #d95f02 } svg .merge { stroke-dasharray: 2 3 }
";

pub fn render(report: &Report, title: &str) -> String {
    let PassRecord {
        time,
        before,
        after,
        ..
    } = report.total();
    let title = encode_text(title);
    let mut page = format!(
        "<!doctype html><html lang=en><meta charset=utf-8><title>{title}</title><style>{STYLE}</style><h1>{title}</h1>\
         <p>{} → {} instructions and {} → {} bytes, in {:.2} ms. Open a pass to see what it changed.\
         <div class='row head'><span>Pass</span><span>Instructions</span><span>Change</span><span></span><span>ms</span></div>",
        before.instructions,
        after.instructions,
        before.bytes,
        after.bytes,
        time.as_secs_f64() * 1e3,
    );
    let largest = report
        .passes
        .iter()
        .map(|pass| pass.after.instructions)
        .max()
        .unwrap_or(0)
        .max(1);
    let longest = report
        .passes
        .iter()
        .map(|pass| pass.time.as_nanos())
        .max()
        .unwrap_or(0)
        .max(1);
    for pass in &report.passes {
        let change = pass.after.instructions as i64 - pass.before.instructions as i64;
        let cells = format!(
            "<span>{}</span><span>{}</span><span>{}</span><div class=bar style='width:{}%'></div>\
             <span>{:.3}</span><div class='bar time' style='width:{}%'></div>",
            encode_text(&pass.name),
            pass.after.instructions,
            if change == 0 {
                String::new()
            } else {
                format!("{change:+}")
            },
            pass.after.instructions * 100 / largest,
            pass.time.as_secs_f64() * 1e3,
            pass.time.as_nanos() * 100 / longest,
        );
        let _ = match pass.changes.as_str() {
            "" => write!(page, "<div class='row idle'>{cells}</div>"),
            changes => write!(
                page,
                "<details><summary class=row>{cells}</summary><pre>{changes}</pre></details>"
            ),
        };
    }
    page += "<h2>Control flow</h2><p>Each box is a block, indented by its nesting. Back edges are orange, and dotted lines \
        lead to merge blocks.<div class=charts>";
    for (heading, chart) in ["Before", "After"].into_iter().zip(&report.flow_charts) {
        let _ = write!(
            page,
            "<section><h3>{heading}</h3><div>{chart}</div></section>"
        );
    }
    page + "</div></html>\n"
}

/// The changed lines of a listing, with their neighbours.
pub fn excerpt(lines: &[(Change, String)]) -> String {
    let is_near_change = |&index: &usize| {
        lines[index.saturating_sub(CONTEXT_LINES)..lines.len().min(index + CONTEXT_LINES + 1)]
            .iter()
            .any(|line| line.0 != Change::Kept)
    };
    let mut shown = (0..lines.len()).filter(is_near_change);
    let (mut html, mut expected) = (String::new(), 0);
    for index in shown.by_ref().take(LINES_PER_PASS) {
        if std::mem::replace(&mut expected, index + 1) != index {
            html += "⋯\n";
        }
        let (change, text) = &lines[index];
        let text: String = escape_controls(text)
            .chars()
            .take(CHARACTERS_PER_LINE)
            .collect();
        let text = encode_text(&text);
        let _ = match change {
            Change::Kept => writeln!(html, "  {text}"),
            Change::Removed => writeln!(html, "<del>- {text}</del>"),
            Change::Added => writeln!(html, "<ins>+ {text}</ins>"),
        };
    }
    match shown.count() {
        0 => html,
        rest => format!("{html}⋯ and {rest} more lines"),
    }
}
