//! Tests of the parser, the assembler, the disassembler and diagnostics, through the public API.

mod assembler;
mod diagnostics;
mod disassembler;
mod numbers;
mod reading;
mod round_trip;
mod source_map;

use spirvana_core::{AssembleOptions, DisassembleOptions, assemble, disassemble};

fn words(text: &str) -> Vec<u32> {
    assemble(text.as_bytes(), &AssembleOptions::default())
        .unwrap_or_else(|error| panic!("{}", error.render(text, false)))
}

fn plain() -> DisassembleOptions {
    DisassembleOptions {
        header: false,
        indent: false,
        ..DisassembleOptions::default()
    }
}

fn reprint(text: &str, options: DisassembleOptions) -> String {
    disassemble(&words(text), &options).unwrap()
}
