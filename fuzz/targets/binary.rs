//! The parser, and the tools that take any module that parses. The header's generator word chooses the tool.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use spirvana::{DisassembleOptions, cfg, diff, link, objdump};
use spirvana_fuzz::{mutate, unless_refused};

fuzz_target!(init: spirvana::silence_contained_panics(), |data: &[u8]| {
    let Ok(words) = spirvana::words_from_bytes(data) else { return };
    let choice = words.get(2).copied().unwrap_or(0);
    let bit = |position: u32| choice >> (3 + position) & 1 == 1;
    match choice % 8 {
        0 => drop(cfg::to_dot(&words, &cfg::Options { instructions: bit(0) })),
        1 => drop(objdump::provenance(&words)),
        2 => {
            drop(diff::diff(&words, &words, &Default::default()).map(|found| diff::render(&found, &Default::default())))
        }
        3 => {
            let inputs = vec![link::Input { name: "input", words: &words }; 1 + usize::from(bit(0))];
            let options = link::Options { create_library: bit(1), allow_partial_linkage: bit(2), ..Default::default() };
            unless_refused(link::link(&inputs, &options));
        }
        _ => {
            let options = DisassembleOptions {
                friendly_names: bit(0),
                nested_indent: bit(1),
                reorder_blocks: bit(2),
                comments: bit(3),
                offsets: bit(4),
                handle_unknown_opcodes: bit(5),
                ..Default::default()
            };
            unless_refused(
                spirvana::disassemble(&words, &options).inspect_err(|error| drop(error.render("input", false))),
            );
        }
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(data, size, max_size, seed)
});
