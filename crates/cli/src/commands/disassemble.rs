//! `spirvana dis`.

use std::io::{IsTerminal, stdout};
use std::path::{Path, PathBuf};

use lexopt::Arg::{Long, Short, Value};
use lexopt::Parser;
use spirvana::symbolize::Symbolizer;
use spirvana::{Diagnostic, DisassembleOptions, TargetEnv};

use crate::side_files::Found;
use crate::stop::{self, Outcome, Stop, wants_color};
use crate::{arguments, files};

pub fn help() -> String {
    "Disassemble a binary module into text.

Usage: spirvana dis [OPTIONS] [FILE] [-o OUTPUT]

FILE is a binary in either byte order, a hex dump, or text named *.spvasm.
Reads standard input if it is `-` or left out.

Options:
  -o FILE                   Where to write [default: standard output]
  --color, --no-color       Colour on standard output [default: on a terminal]
  --no-indent               Start each line in the first column
  --no-header               Leave out the comments with the module's header
  --raw-id                  Numbers for all ids, not names
  --nested-indent           Indent blocks by their depth in structured control flow
  --reorder-blocks          Put blocks in the order of structured control flow
  --offsets                 End each line with the instruction's offset in bytes
  --comment                 Add headings, and each id's decorations beside its definition
  --source                  Put the source lines among the instructions, as comments
  --side-file PATH          The same, with the lines and names of a side file, or of one in a folder
  --handle-unknown-opcodes  Write instructions that the grammar does not have as OpUnknown
"
    .into()
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut input = None;
    let mut output = files::standard_stream();
    let mut options = DisassembleOptions::default();
    let mut color = None;
    let mut wants_source = false;
    let mut side_file: Option<PathBuf> = None;
    while let Some(argument) = parser.next()? {
        match argument {
            Short('o') => output = parser.value()?.into(),
            Long("color") => color = Some(true),
            Long("no-color") => color = Some(false),
            Long("no-indent") => options.indent = false,
            Long("no-header") => options.header = false,
            Long("raw-id") => options.friendly_names = false,
            Long("nested-indent") => options.nested_indent = true,
            Long("reorder-blocks") => options.reorder_blocks = true,
            Long("offsets") => options.offsets = true,
            Long("comment") => options.comments = true,
            Long("source") => wants_source = true,
            Long("side-file") => side_file = Some(parser.value()?.into()),
            Long("handle-unknown-opcodes") => options.handle_unknown_opcodes = true,
            Value(path) if input.is_none() => input = Some(path.into()),
            other => return Err(other.into()),
        }
    }
    if files::is_standard_stream(&output) {
        options.color = color.unwrap_or_else(|| wants_color(&stdout()));
        options.escape_controls = stdout().is_terminal();
    }
    let input = arguments::input(input)?;
    let write = |text: Vec<u8>| {
        if options.color {
            files::print_colored(text)
        } else {
            files::write(&output, text)
        }
    };
    if wants_source || side_file.is_some() {
        files::refuse_overwrite(&output, &side_file)?;
        let symbolizer = debug_information(&input, side_file.as_deref())?;
        return write(symbolizer.disassemble(&options));
    }
    let words = files::read_module(&input, TargetEnv::default())?;
    match spirvana::disassemble_to_bytes(&words, &options) {
        Ok(text) => write(text),
        Err(error) => {
            // What precedes the fault helps to find it. A file is written whole or not at all.
            if files::is_standard_stream(&output) {
                // The fault in the module is the error to report, even if printing fails too.
                let _ = write(spirvana::disassemble_prefix(&words, &options));
            }
            Err(Stop::in_file(&input)(error))
        }
    }
}

/// That of the side file if one is named, and otherwise that of the module itself.
fn debug_information(input: &Path, side_file: Option<&Path>) -> Outcome<Symbolizer> {
    let found = match side_file {
        Some(place) => Found::for_module(input, place)?,
        None => Found::read(input)?,
    };
    if !found.symbolizer.has_lines() {
        let advice = "compile it with -g; for a stripped module, add `--side-file PATH`".to_owned();
        let warning = Diagnostic::warning("no-lines", "it has no source lines").with_help(advice);
        stop::report(&files::display_name(&found.path), &[warning]);
    }
    Ok(found.symbolizer)
}
