//! The parser, and the tools that take any module that parses. The header's generator word chooses
//! the tool and its options.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use spirvana::{DisassembleOptions, cfg, diff, link, objdump};
use spirvana_fuzz::{choice, mutate, unless_refused};

/// How many low bits of the choice name the tool. Each bit above them is an option.
const TOOL_BITS: u32 = 3;

fuzz_target!(init: spirvana::silence_contained_panics(), |data: &[u8]| check(data));

fn check(data: &[u8]) {
    let Ok(words) = spirvana::words_from_bytes(data) else {
        return;
    };
    let choice = choice(&words);
    let bit = |position: u32| choice >> (TOOL_BITS + position) & 1 == 1;
    match choice % (1 << TOOL_BITS) {
        0 => {
            let options = cfg::Options {
                instructions: bit(0),
            };
            unless_refused(cfg::to_dot(&words, &options));
        }
        1 => {
            unless_refused(objdump::provenance(&words));
        }
        2 => {
            if let Some(found) = unless_refused(diff::diff(&words, &words, &Default::default())) {
                diff::render(&found, &Default::default());
            }
        }
        3 => {
            let input = link::Input {
                name: "input",
                words: &words,
            };
            let inputs = vec![input; 1 + usize::from(bit(0))];
            let options = link::Options {
                create_library: bit(1),
                allow_partial_linkage: bit(2),
                ..Default::default()
            };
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
            if let Err(error) = spirvana::disassemble(&words, &options) {
                error.render("input", false);
                spirvana::disassemble_prefix(&words, &options);
            }
        }
    }
}

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(data, size, max_size, seed)
});
