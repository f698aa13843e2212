//! The report as HTML. All text from the module goes through `encode_text`.

use std::fmt::Write;

use html_escape::encode_text;
use spirvana_core::escape_controls;
use spirvana_diff::Change;

use crate::{PassRecord, Report};

// Past these, a page gets too heavy for a browser.
const LINES_PER_PASS: usize = 1500;
const CHARACTERS_PER_LINE: usize = 240;

/// How many unchanged lines are shown on either side of a change.
const CONTEXT_LINES: usize = 2;

const STYLE: &str = include_str!("page.css");

/// The whole page: a summary, a row for each pass, and the control flow before and after.
pub fn render(report: &Report, title: &str) -> String {
    let total = report.total();
    let title = encode_text(title);
    let mut page = format!(
        "<!doctype html><html lang=en><meta charset=utf-8><title>{title}</title>\
         <style>{STYLE}</style><h1>{title}</h1>\
         <p>{} → {} instructions and {} → {} bytes, in {:.2} ms. \
         Open a pass to see what it changed.\
         <div class='row head'><span>Pass</span><span>Instructions</span><span>Change</span>\
         <span></span><span>ms</span></div>",
        total.before.instructions,
        total.after.instructions,
        total.before.bytes,
        total.after.bytes,
        total.time.as_secs_f64() * 1e3,
    );

    // The bars are drawn as shares of these.
    let mut most_instructions = 1;
    let mut most_nanoseconds = 1;
    for pass in &report.passes {
        most_instructions = pass.after.instructions.max(most_instructions);
        most_nanoseconds = pass.time.as_nanos().max(most_nanoseconds);
    }
    for pass in &report.passes {
        page += &row(pass, most_instructions, most_nanoseconds);
    }

    page += "<h2>Control flow</h2><p>Each box is a block, indented by its nesting. \
        Back edges are orange, and dotted lines lead to merge blocks.<div class=charts>";
    for (heading, chart) in ["Before", "After"].into_iter().zip(&report.flow_charts) {
        page += &format!("<section><h3>{heading}</h3><div>{chart}</div></section>");
    }
    page + "</div></html>\n"
}

/// The row of one pass, which opens to show its changes if it made any.
fn row(pass: &PassRecord, most_instructions: usize, most_nanoseconds: u128) -> String {
    let name = encode_text(&pass.name);
    let instructions = pass.after.instructions;
    let growth = match instructions as i64 - pass.before.instructions as i64 {
        0 => String::new(),
        growth => format!("{growth:+}"),
    };
    let milliseconds = pass.time.as_secs_f64() * 1e3;
    let size_percent = instructions * 100 / most_instructions;
    let time_percent = pass.time.as_nanos() * 100 / most_nanoseconds;
    let cells = format!(
        "<span>{name}</span><span>{instructions}</span><span>{growth}</span>\
         <div class=bar style='width:{size_percent}%'></div>\
         <span>{milliseconds:.3}</span><div class='bar time' style='width:{time_percent}%'></div>"
    );
    match pass.changes.as_str() {
        "" => format!("<div class='row idle'>{cells}</div>"),
        changes => {
            format!("<details><summary class=row>{cells}</summary><pre>{changes}</pre></details>")
        }
    }
}

/// The changed lines of a listing, with their neighbours.
pub fn excerpt(lines: &[(Change, String)]) -> String {
    let is_near_change = |&index: &usize| {
        let start = index.saturating_sub(CONTEXT_LINES);
        let end = lines.len().min(index + CONTEXT_LINES + 1);
        lines[start..end]
            .iter()
            .any(|(change, _)| *change != Change::Kept)
    };
    let mut shown = (0..lines.len()).filter(is_near_change);
    let mut html = String::new();
    let mut next_index = 0;
    for index in shown.by_ref().take(LINES_PER_PASS) {
        if index != next_index {
            html += "⋯\n";
        }
        next_index = index + 1;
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
