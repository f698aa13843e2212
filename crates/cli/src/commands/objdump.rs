//! `spirvana objdump`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lexopt::Arg::{Long, Short, Value};
use lexopt::Parser;
use spirvana::objdump::{Source, provenance};
use spirvana::{Diagnostic, TargetEnv};
use spirvana_core::escape_controls;

use crate::stop::{self, Outcome, Stop};
use crate::{arguments, files};

pub fn help() -> String {
    "Show what a module records of where it came from.

Usage: spirvana objdump (--source | --entrypoint | --compiler-cmd) [OPTIONS] FILE

Options:
  --source           Print the embedded source files
  --entrypoint       Print the name of each entry point
  --compiler-cmd     Print the compiler's arguments
  --list             Print only the source files' names
  --outdir FOLDER    Write the source files below FOLDER
  -f, --force        Overwrite files that are there
"
    .into()
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut source = false;
    let mut entry_points = false;
    let mut commands = false;
    let mut list = false;
    let mut force = false;
    let mut input = None;
    let mut folder = files::standard_stream();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("source") => source = true,
            Long("entrypoint") => entry_points = true,
            Long("compiler-cmd") => commands = true,
            Long("list") => list = true,
            Long("outdir") => folder = parser.value()?.into(),
            Short('f') | Long("force") => force = true,
            Value(path) if input.is_none() => input = Some(PathBuf::from(path)),
            other => return Err(other.into()),
        }
    }
    let input = arguments::input(input)?;
    let extracts = !files::is_standard_stream(&folder);
    source |= list || extracts;
    let words = files::read_module(&input, TargetEnv::default())?;
    let found = provenance(&words).map_err(Stop::in_file(&input))?;
    let warn = |code, problem: &str, advice: &str| {
        let warning = Diagnostic::warning(code, problem).with_help(advice.to_owned());
        stop::report(&files::display_name(&input), &[warning]);
    };

    if !(source || entry_points || commands) {
        warn(
            "usage",
            "nothing is asked for",
            "add `--source`, `--entrypoint` or `--compiler-cmd`",
        );
    }
    if entry_points {
        print_lines(&found.entry_points)?;
    }
    if commands {
        print_lines(&found.commands)?;
    }
    if list {
        return print_lines(found.sources.iter().map(|file| &file.name));
    } else if !source {
        return Ok(());
    }
    let embedded: Vec<&Source> = found
        .sources
        .iter()
        .filter(|file| !file.text.is_empty())
        .collect();
    if embedded.is_empty() {
        warn(
            "no-source",
            "the module embeds no source",
            "glslang embeds it under `-g`, and DXC under `-Zi`",
        );
    }
    if extracts {
        return extract(&embedded, &input, &folder, force);
    }
    for file in embedded {
        let heading = format!("{}:\n", escape_controls(&file.name));
        files::print([heading.as_bytes(), &file.text, b"\n\n"].concat())?;
    }
    Ok(())
}

fn print_lines<'a>(lines: impl IntoIterator<Item = &'a String>) -> Outcome {
    let text: String = lines
        .into_iter()
        .map(|line| escape_controls(line) + "\n")
        .collect();
    files::print(text)
}

/// Writes all of the files, or none if one is in the way.
fn extract(sources: &[&Source], input: &Path, folder: &Path, force: bool) -> Outcome {
    let paths: Vec<PathBuf> = sources
        .iter()
        .map(|source| folder.join(source.relative_path()))
        .collect();
    let mut taken = HashSet::new();
    for path in &paths {
        files::refuse_overwrite(path, [input])?;
        let refuse = |problem: &str, advice: &str| {
            Err(Stop::usage(
                format!("`{}` {problem}", path.display()),
                advice,
            ))
        };
        if !taken.insert(files::Identity::of(path)) {
            return refuse(
                "is the place of two sources",
                "print them with `--outdir -`",
            );
        }
        // The module chooses the path, so a link on it could lead the text anywhere.
        let mut below_folder = path.ancestors().take_while(|&part| part != folder);
        if below_folder.any(Path::is_symlink) {
            return refuse("leads through a symbolic link", "extract into a new folder");
        }
        if !force && path.exists() {
            return refuse("exists", "add `--force` to overwrite it");
        }
    }
    for (source, path) in sources.iter().zip(&paths) {
        files::create_folder(path.parent().unwrap_or(folder))?;
        files::write(path, &source.text)?;
        files::print(format!("Exporting \"{}\"\n", path.display()))?;
    }
    Ok(())
}
