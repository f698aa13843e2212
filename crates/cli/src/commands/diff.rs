//! `spirvana diff`.

use std::path::{Path, PathBuf};

use lexopt::Arg::{Long, Value};
use lexopt::Parser;
use spirvana::diff::{Options, Style, diff, render};
use spirvana::{DisassembleOptions, TargetEnv};

use crate::files;
use crate::stop::{self, Outcome, Stop};

pub fn help() -> String {
    "Show how one module differs from another, with ids matched by structure and names.

Usage: spirvana diff [OPTIONS] OLD NEW

Options:
  --color, --no-color     Colour, or none [default: on a terminal]
  --no-indent             Do not line up the opcodes
  --no-header             Leave out the headers
  --with-id-map           End with a table of the matched ids
  --ignore-set-binding    Do not match variables by descriptor set and binding
  --ignore-location       Do not match variables by location
"
    .into()
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut options = Options::default();
    let mut paths = Vec::new();
    // `--no-color` wins wherever it stands.
    let mut is_plain = false;
    let mut style = Style {
        color: stop::wants_color(&std::io::stdout()),
        ..Style::default()
    };
    while let Some(argument) = parser.next()? {
        match argument {
            Long("color") => style.color = true,
            Long("no-color") => is_plain = true,
            Long("no-indent") => style.indent = false,
            Long("no-header") => style.header = false,
            Long("with-id-map") => style.id_map = true,
            Long("ignore-set-binding") => options.ignore_set_binding = true,
            Long("ignore-location") => options.ignore_location = true,
            Value(path) if paths.len() < 2 => paths.push(PathBuf::from(path)),
            other => return Err(other.into()),
        }
    }
    style.color &= !is_plain;
    let [old_path, new_path] = &paths[..] else {
        return Err(Stop::usage(
            "two modules are needed",
            "name the old one, then the new one",
        ));
    };
    let read = |path: &Path| files::read_module(path, TargetEnv::default());
    let old = read(old_path)?;
    let new = read(new_path)?;
    let difference = diff(&old, &new, &options).map_err(|error| {
        // The error does not say which of the two is malformed.
        let is_old_whole = spirvana::disassemble(&old, &DisassembleOptions::default()).is_ok();
        Stop::in_file(if is_old_whole { new_path } else { old_path })(error)
    })?;
    let text = render(&difference, &style);
    if style.color {
        files::print_colored(text)
    } else {
        files::print(text)
    }
}
