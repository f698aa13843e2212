//! Shows what passes did to a case's module, with the names that the case gave its ids.

use std::collections::HashSet;

use spirvana::{DisassembleOptions, Result};

/// The place of the id bound among a module's words.
const BOUND_WORD: usize = 3;

struct Listing {
    /// The lines before the first function.
    globals: Vec<String>,
    code: Vec<String>,
}

/// The lines outside functions that went (`-`) or came (`+`), and then all functions if any of them changed.
pub fn changes(assembly: &str, input: &[u32], output: &[u32]) -> Result<Vec<String>> {
    let names = names_in(assembly);
    assert_eq!(
        names.len(),
        input[BOUND_WORD] as usize,
        "the names do not match the ids"
    );
    let before = Listing::of(input, &names)?;
    let after = Listing::of(output, &names)?;

    let removed = before
        .globals
        .iter()
        .filter(|line| !after.globals.contains(line));
    let added = after
        .globals
        .iter()
        .filter(|line| !before.globals.contains(line));
    let mut lines: Vec<String> = removed.map(|line| format!("- {line}")).collect();
    lines.extend(added.map(|line| format!("+ {line}")));
    if after.code != before.code {
        lines.extend(after.code);
    }
    Ok(lines)
}

/// The text's name for each id, by number. The assembler numbers ids from one, as it first meets them.
fn names_in(assembly: &str) -> Vec<&str> {
    let without_comments = assembly.lines().map(|line| line.split(';').next().unwrap());
    let tokens = without_comments.flat_map(str::split_whitespace);
    let mut seen = HashSet::new();
    let mut names = vec![""];
    names.extend(tokens.filter(|token| token.starts_with('%') && seen.insert(*token)));
    names
}

impl Listing {
    fn of(words: &[u32], names: &[&str]) -> Result<Self> {
        let options = DisassembleOptions {
            header: false,
            indent: false,
            friendly_names: false,
            ..Default::default()
        };
        let text = spirvana::disassemble(words, &options)?;
        let mut globals: Vec<String> = text.lines().map(|line| with_names(line, names)).collect();
        let first_function = globals
            .iter()
            .position(|line| line.contains("= OpFunction "));
        let code = globals.split_off(first_function.unwrap_or(globals.len()));
        Ok(Self { globals, code })
    }
}

/// `line` with a name in place of each id's number. The ids that passes made are `%new1`, `%new2` and so on.
fn with_names(line: &str, names: &[&str]) -> String {
    let named = line.split(' ').map(|token| {
        let number = token
            .strip_prefix('%')
            .and_then(|digits| digits.parse::<usize>().ok());
        match number {
            Some(number) if number < names.len() => names[number].to_string(),
            Some(number) => format!("%new{}", number + 1 - names.len()),
            None => token.to_string(),
        }
    });
    named.collect::<Vec<_>>().join(" ")
}
