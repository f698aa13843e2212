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
    let mut line = |change: Change, padding: usize, text: &str| {
        let (sign, color) = match change {
            Change::Kept => (' ', None),
            Change::Removed => ('-', Some(RED)),
            Change::Added => ('+', Some(GREEN)),
        };
        let _ = match color.filter(|_| style.color) {
            Some(code) => writeln!(
                out,
                "\x1b[{code}m{sign}{:padding$}{}\x1b[0m",
                "",
                escape_controls(text)
            ),
            None => writeln!(out, "{sign}{:padding$}{text}", ""),
        };
    };
    if style.header {
        let [old, new] = diff.headers.map(header_text);
        for (old, new) in old.lines().zip(new.lines()) {
            if old == new {
                line(Change::Kept, 0, old);
            } else {
                line(Change::Removed, 0, old);
                line(Change::Added, 0, new);
            }
        }
    }
    for (change, text) in &diff.lines {
        let padding = OPCODE_COLUMN.saturating_sub(text.find("Op").unwrap_or(0));
        line(*change, if style.indent { padding } else { 0 }, text);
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

fn header_text(header: Header) -> String {
    crate::disassemble(&header.words(), &DisassembleOptions::default())
        .expect("the header of a parsed module is a module without instructions")
}
