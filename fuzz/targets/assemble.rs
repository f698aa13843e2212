//! The assembler, and the quoting of its errors.

#![no_main]

use libfuzzer_sys::fuzz_target;
use spirvana::AssembleOptions;

fuzz_target!(|text: &[u8]| {
    let env = spirvana::declared_env(text).unwrap_or_default();
    let options = AssembleOptions {
        env,
        preserve_numeric_ids: text.len() % 2 == 1,
    };
    if let Err(error) = spirvana::assemble(text, &options) {
        assert!(!error.render("input", false).is_empty());
    }
});
