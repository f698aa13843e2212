//! Comparing two modules by structure.

use std::fmt::Write;

use spirvana_core::{Binary, Header, escape_controls};
pub use spirvana_diff::{Change, Diff, Options};

use crate::{DisassembleOptions, Result};

/// Where the opcode starts in an indented line.
const OPCODE_COLUMN: usize = 15;
/// ANSI colours.
const RED: u8 = 31;
const GREEN: u8 = 32;

/// How a [`Diff`] is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    /// Start with the headers.
    pub header: bool,
    /// Line up the opcodes.
    pub indent: bool,
    /// Removed lines in red and added ones in green.
    pub color: bool,
    /// End with a table of matched ids.
    pub id_map: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            header: true,
            indent: true,
            color: false,
            id_map: false,
        }
    }
}

/// Compares two modules, which need not be valid. Ids are matched by structure and names.
///
/// # Errors
/// [`crate::ErrorKind::Binary`] if either does not follow the grammar.
pub fn diff(old: &[u32], new: &[u32], options: &Options) -> Result<Diff> {
    Ok(spirvana_diff::diff(
        &Binary::parse(old)?,
        &Binary::parse(new)?,
        options,
    )?)
}

/// The listing, with ` `, `-` or `+` before each line.
pub fn render(diff: &Diff, style: &Style) -> String {
    let mut out = String::new();
    if style.header {
        let [old, new] = diff.headers.map(header_text);
        for (old, new) in old.lines().zip(new.lines()) {
            if old == new {
                out += &line(Change::Kept, old, style);
            } else {
                out += &line(Change::Removed, old, style);
                out += &line(Change::Added, new, style);
            }
        }
    }
    for (change, text) in &diff.lines {
        // Ids are numbers here, so the first `Op` is the opcode's.
        let opcode_start = text.find("Op").unwrap_or(0);
        let padding = if style.indent {
            OPCODE_COLUMN.saturating_sub(opcode_start)
        } else {
            0
        };
        out += &line(*change, &format!("{:padding$}{text}", ""), style);
    }
    if style.id_map {
        out += " Src ->  Dst\n";
        for (old, op, new) in &diff.ids {
            if let Some(new) = new {
                let _ = writeln!(out, "{old:4} -> {new:4} [{}]", &op.name()["Op".len()..]);
            }
        }
    }
    out
}

/// One line of the listing. Coloured text goes to a terminal as it is, so its control characters
/// are escaped here.
fn line(change: Change, text: &str, style: &Style) -> String {
    let (sign, color) = match change {
        Change::Kept => (' ', None),
        Change::Removed => ('-', Some(RED)),
        Change::Added => ('+', Some(GREEN)),
    };
    if !style.color {
        return format!("{sign}{text}\n");
    }
    let text = escape_controls(text);
    match color {
        Some(code) => format!("\x1b[{code}m{sign}{text}\x1b[0m\n"),
        None => format!("{sign}{text}\n"),
    }
}

fn header_text(header: Header) -> String {
    crate::disassemble(&header.words(), &DisassembleOptions::default())
        .expect("the header of a parsed module is a module without instructions")
}
