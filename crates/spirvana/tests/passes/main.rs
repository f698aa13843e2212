//! Runs the cases in `tests/passes/*.spvasm`, checking the IR and validating after every pass.
//!
//! A file is a preamble and then cases. A case's module is the preamble followed by its own text:
//!
//! ```text
//! ;; case: what it shows
//! ;; flags: --ccp
//! ...
//! ;; expect:
//! ```
//!
//! After `expect` come the functions of the result, and the lines outside functions that went (`-`) or came (`+`).
//! `UPDATE_EXPECT=1` rewrites those parts, and `ONLY=text` runs the files with that in their name.

mod bad_input;
mod execution;
mod generated;
mod properties;

use std::fs;
use std::path::{Path, PathBuf};

use spirvana::{AssembleOptions, DisassembleOptions, Optimizer, Result};

const CASE: &str = ";; case:";
const EXPECT: &str = ";; expect:\n";

#[test]
fn passes_give_what_their_cases_expect() {
    let only = std::env::var("ONLY").unwrap_or_default();
    let chosen = files("tests/passes")
        .into_iter()
        .filter(|path| path.file_name().unwrap().to_string_lossy().contains(&only));
    let failures: Vec<String> = chosen.flat_map(|path| check_file(&path)).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// The assembly files of a folder, given from this crate's.
fn files(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "spvasm")
    });
    paths.sort();
    paths
}

fn check_file(path: &Path) -> Vec<String> {
    let text = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let mut parts = text.split(CASE);
    let preamble = parts.next().unwrap();
    let (mut updated, mut failures) = (preamble.to_string(), Vec::new());
    for case in parts {
        let (input, expected) = case.split_once(EXPECT).unwrap_or((case, ""));
        let flags = input
            .lines()
            .find_map(|line| line.strip_prefix(";; flags:"))
            .expect("a case has flags");
        let actual = outcome(&format!("{preamble};{input}"), flags).unwrap_or_else(|error| {
            panic!(
                "{}:{}\n{}",
                path.display(),
                case.lines().next().unwrap(),
                error.render("case", false)
            )
        });
        if actual.trim() != expected.trim() {
            failures.push(format!(
                "{}:{}\ngave:\n{actual}",
                path.display(),
                case.lines().next().unwrap()
            ));
        }
        updated += &format!("{CASE}{input}{EXPECT}{actual}\n");
    }
    if std::env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(path, updated.trim_end().to_string() + "\n").unwrap();
        failures.clear();
    }
    failures
}

fn outcome(text: &str, flags: &str) -> Result<String> {
    let mut optimizer = Optimizer::default();
    optimizer
        .add_flag("--validate-after-all")?
        .add_flags(split_flags(flags))?;
    let input = spirvana::assemble(
        text,
        &AssembleOptions {
            env: optimizer.options.env,
            ..Default::default()
        },
    )?;
    let output = match optimizer.run(&input) {
        Err(error) if error.diagnostics()[0].message.contains(" failed: ") => {
            return Ok(format!("; {error}\n"));
        }
        other => other?,
    };
    let mut shown: String = output
        .warnings
        .iter()
        .map(|warning| format!("; {warning}\n"))
        .collect();
    if output.words == input {
        return Ok(shown + "; unchanged\n");
    }
    let names = names_in(text, &input);
    let ((old_globals, old_code), (new_globals, new_code)) =
        (lines(&input, &names)?, lines(&output.words, &names)?);
    for (sign, these, those) in [
        ('-', &old_globals, &new_globals),
        ('+', &new_globals, &old_globals),
    ] {
        shown.extend(
            these
                .iter()
                .filter(|line| !those.contains(line))
                .map(|line| format!("; {sign} {line}\n")),
        );
    }
    shown.extend(
        new_code
            .iter()
            .filter(|_| new_code != old_code)
            .map(|line| format!("; {line}\n")),
    );
    Ok(shown)
}

/// Splits at spaces outside double quotes.
fn split_flags(flags: &str) -> Vec<&str> {
    let pieces = flags.split('"').enumerate();
    pieces
        .flat_map(|(n, piece)| {
            if n % 2 == 1 {
                vec![piece]
            } else {
                piece.split_whitespace().collect()
            }
        })
        .collect()
}

/// The text's name for each id, by number. The assembler numbers ids as it first meets them.
fn names_in<'a>(text: &'a str, words: &[u32]) -> Vec<&'a str> {
    let mut names = vec![""];
    let code = text.lines().map(|line| line.split(';').next().unwrap());
    for name in code
        .flat_map(str::split_whitespace)
        .filter(|token| token.starts_with('%'))
    {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    assert_eq!(
        names.len(),
        words[3] as usize,
        "the names do not match the ids"
    );
    names
}

/// The lines before the first function, and the rest.
fn lines(words: &[u32], names: &[&str]) -> Result<(Vec<String>, Vec<String>)> {
    let options = DisassembleOptions {
        header: false,
        indent: false,
        friendly_names: false,
        ..Default::default()
    };
    let name = |token: &str| {
        let number = token
            .strip_prefix('%')
            .and_then(|number| number.parse::<usize>().ok());
        match number.map(|number| names.get(number).ok_or_else(|| number + 1 - names.len())) {
            Some(Ok(name)) => name.to_string(),
            Some(Err(nth)) => format!("%new{nth}"),
            None => token.to_string(),
        }
    };
    let text = spirvana::disassemble(words, &options)?;
    let mut lines: Vec<String> = text
        .lines()
        .map(|line| line.split(' ').map(name).collect::<Vec<_>>().join(" "))
        .collect();
    let code = lines.split_off(
        lines
            .iter()
            .position(|line| line.contains("= OpFunction "))
            .unwrap_or(lines.len()),
    );
    Ok((lines, code))
}

/// `UPDATE_EXPECT=1` rewrites the tables.
#[test]
fn the_manual_lists_the_pass_table() {
    const MARK: &str = "<!-- The rest is generated from the pass table: see CONTRIBUTING.md. -->\n";
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/passes.md");
    let page = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let mut expected = format!("{}{MARK}\n## Recipes\n", page.split(MARK).next().unwrap());
    for recipe in spirvana::opt::RECIPES {
        Optimizer::default().add_flag(recipe.flag).unwrap();
        let passes: Vec<&str> = recipe.passes.split_whitespace().collect();
        expected += &format!(
            "\n`{}`: {}.\n\n> {}\n",
            recipe.flag,
            recipe.help,
            passes.join(" ")
        );
    }
    for subject in spirvana::opt::SUBJECTS {
        expected += &format!(
            "\n## {}\n\n| Flag | What it does |\n|---|---|\n",
            subject.title
        );
        let rows = subject
            .passes
            .iter()
            .map(|pass| [format!("`{}`", pass.usage()), pass.help.into()]);
        expected.extend(rows.map(|cells| {
            format!(
                "| {} |\n",
                cells.map(|cell| cell.replace('|', "\\|")).join(" | ")
            )
        }));
    }
    if std::env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(&path, &expected).unwrap();
    } else {
        assert!(
            page == expected,
            "docs/passes.md is out of date: run this test with UPDATE_EXPECT=1"
        );
    }
}
