//! The report as HTML: one file, which loads nothing and runs no script.
//!
//! All text from the module goes through [`text`].

mod flow_chart;
mod passes;
mod remarks;
mod result;
mod source;
mod summary;

use std::fmt::Write;

use html_escape::encode_text;
use spirvana_core::escape_controls;
use spirvana_grammar::{Class, Op};

use self::remarks::Remarks;
use crate::Report;
use crate::history::State;
use crate::listing::Entry;
use crate::origins::Origin;

const STYLE: &str = include_str!("style.css");
/// Generated source and long constants can have lines of any length.
const CHARACTERS_PER_LINE: usize = 300;

/// Appends to a page, which cannot fail.
macro_rules! put {
    ($html:expr, $($format:tt)*) => {
        write!($html, $($format)*).expect("a string takes any text")
    };
}
use put;

/// What the sections of a page are made from.
struct Run<'a> {
    report: &'a Report,
    before: &'a State,
    after: &'a State,
    remarks: Remarks<'a>,
}

/// A part of the page, with its place in the menu.
struct Section {
    anchor: &'static str,
    heading: &'static str,
    /// Empty if there is nothing to show.
    body: String,
}

pub fn render(report: &Report, title: &str) -> String {
    let section = |anchor, heading, body| Section {
        anchor,
        heading,
        body,
    };
    let mut sections = vec![section("passes", "Passes", passes::render(report))];
    // These are known only for a run that ended, and was recorded in full.
    if let (Some(before), Some(after)) = (&report.history.before, &report.history.after) {
        let run = Run {
            report,
            before,
            after,
            remarks: Remarks::new(report, &before.module),
        };
        let leading = [
            section("summary", "Before and after", summary::render(&run)),
            section("remarks", "Remarks", remarks::render(&run)),
            section("source", "Source and result", source::render(&run)),
        ];
        sections.splice(..0, leading);
        sections.push(section("result", "Result in order", result::render(&run)));
        sections.push(section("flow", "Control flow", flow_chart::render(&run)));
    }
    sections.retain(|section| !section.body.is_empty());

    let title = text(title);
    let mut html = format!(
        "<!doctype html><html lang=en><meta charset=utf-8>\
         <meta name=viewport content='width=device-width, initial-scale=1'>\
         <title>{title}</title><link rel=icon href='data:,'><style>{STYLE}</style>\
         <header><h1>{title}</h1><nav>"
    );
    for section in &sections {
        put!(html, "<a href=#{}>{}</a>", section.anchor, section.heading);
    }
    html += "</nav></header><main>\n";
    for section in &sections {
        put!(html, "<section id={}>", section.anchor);
        put!(
            html,
            "<h2>{}</h2>{}</section>\n",
            section.heading,
            section.body
        );
    }
    html + "</main></html>\n"
}

/// One line of text from a module or a user, fit to stand between tags.
fn text(line: &str) -> String {
    let mut shown: String = line.chars().take(CHARACTERS_PER_LINE).collect();
    if shown.len() < line.len() {
        shown.push('…');
    }
    encode_text(&escape_controls(&shown.replace('\t', "    "))).into_owned()
}

/// An instruction with its opcode and its type marked.
fn instruction(report: &Report, entry: &Entry) -> String {
    let info = entry.op.info();
    let line = report.history.renaming.apply(&entry.text);
    let (result, rest) = match line.split_once(" = ") {
        Some((result, rest)) if info.has_result => (format!("{} = ", text(result)), rest),
        _ => (String::new(), line.as_str()),
    };
    let (opcode, rest) = first_word(rest);
    let mut html = format!("{result}<b{}>{}</b>", opcode_class(entry.op), text(opcode));
    if info.has_type {
        let (ty, operands) = first_word(rest);
        put!(html, " <i>{}</i> {}", text(ty), text(operands));
    } else {
        put!(html, " {}", text(rest));
    }
    html
}

/// The first word of `line`, and the rest.
fn first_word(line: &str) -> (&str, &str) {
    line.split_once(' ').unwrap_or((line, ""))
}

/// The attribute that colours the opcodes that a reader looks for.
fn opcode_class(op: Op) -> &'static str {
    match op.info().class {
        Class::Image => " class=texture",
        Class::Memory | Class::Atomic | Class::Barrier => " class=memory",
        Class::ControlFlow | Class::Function => " class=branch",
        _ => "",
    }
}

/// The id of a source line's row.
fn anchor(origin: Origin) -> String {
    format!("file{}-line{}", origin.file, origin.line)
}

/// A link to the row of a source line. It names the file if the module has several.
fn link(report: &Report, origin: Origin) -> String {
    let files = &report.history.origins.files;
    let path = &files[origin.file].name;
    let name = path.rsplit(['/', '\\']).next().filter(|_| files.len() > 1);
    let file = name.map_or("line ".into(), |name| format!("{}:", text(name)));
    format!("<a href=#{}>{file}{}</a>", anchor(origin), origin.line)
}

/// `12,345`.
fn grouped(number: u64) -> String {
    const GROUP: usize = 3;
    let digits = number.to_string();
    let mut text = String::new();
    for (position, digit) in digits.chars().enumerate() {
        if position > 0 && (digits.len() - position).is_multiple_of(GROUP) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 line` or `12 lines`.
fn counted(count: usize, one: &str, many: &str) -> String {
    let noun = if count == 1 { one } else { many };
    format!("{} {noun}", grouped(count as u64))
}

/// A bar that fills as much of its track as `part` is of `whole`.
fn bar(class: &str, part: u64, whole: u64) -> String {
    let percent = part as f64 * 100.0 / whole.max(1) as f64;
    format!("<span class='bar {class}' style='width:{percent:.0}%'></span>")
}
