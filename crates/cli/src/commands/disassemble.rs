//! `spirvana dis`.

use std::io::{IsTerminal, stdout};

use lexopt::Arg::{Long, Short, Value};
use lexopt::Parser;
use spirvana::{DisassembleOptions, TargetEnv};

use crate::stop::{Outcome, Stop, wants_color};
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
  --handle-unknown-opcodes  Write instructions that the grammar does not have as OpUnknown
"
    .into()
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut input = None;
    let mut output = files::standard_stream();
    let mut options = DisassembleOptions::default();
    let mut color = None;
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
    let words = files::read_module(&input, TargetEnv::default())?;
    let write = |text: Vec<u8>| {
        if options.color {
            files::print_colored(text)
        } else {
            files::write(&output, text)
        }
    };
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
