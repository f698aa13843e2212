//! What a higher version of SPIR-V means for an input that was written for a lower one.
//!
//! Later versions drop tokens, such as `BufferBlock`, and tighten rules. The validator knows all of
//! those, so it is asked, and no list of them is kept here.

use spirvana_core::{Binary, Diagnostic};

use crate::{Input, Result};

/// Fails if valid inputs have become an invalid module by taking the highest of their versions.
pub fn check_raised(inputs: &[Input], binaries: &[Binary], linked: &[u32]) -> Result {
    let lowest = inputs
        .iter()
        .zip(binaries)
        .min_by_key(|(_, binary)| binary.header.version);
    let (oldest_input, oldest) = lowest.expect("there is an input");
    let old_version = oldest.header.version;
    if binaries
        .iter()
        .all(|binary| binary.header.version == old_version)
    {
        return Ok(());
    }

    let linked = Binary::parse(linked)?;
    let Some(mut error) = first_error(&linked) else {
        return Ok(());
    };
    // The linker takes invalid inputs, and then promises nothing of its result.
    if binaries.iter().any(|binary| first_error(binary).is_some()) {
        return Ok(());
    }
    let version = linked.header.version;
    error.message = format!(
        "the linked module is not valid as SPIR-V {version}: {}",
        error.message
    );
    error.help = vec![format!(
        "{} is SPIR-V {old_version}; compile it for {version}",
        oldest_input.name
    )];
    Err(error)
}

fn first_error(binary: &Binary) -> Option<Diagnostic> {
    spirvana_val::validate(binary, &Default::default())
        .into_iter()
        .next()
}
