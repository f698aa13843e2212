//! Rewriting a module, by seed, into one that must behave the same.
//!
//! ```
//! # fn variants(words: &[u32]) -> spirvana::Result<()> {
//! use spirvana::fuzz::{Options, mutate};
//!
//! for seed in 0..100 {
//!     let variant = mutate(words, &Options { seed, ..Options::default() })?;
//!     // Give both modules to the driver under test, and compare what they draw.
//! }
//! # Ok(())
//! # }
//! ```

use crate::{Optimizer, Result, val};

/// How to mutate.
#[derive(Clone, Debug)]
pub struct Options {
    /// How the input is validated.
    pub validator: val::Options,
    /// Chooses the mutations. One version of this library always gives the same result for it.
    pub seed: u64,
    /// How many mutations are made, where the module has room for them.
    pub mutations: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            validator: val::Options::default(),
            seed: 0,
            mutations: 20,
        }
    }
}

/// A module with the interface and the behaviour of `words`, and with other code.
///
/// # Errors
/// [`crate::ErrorKind::Binary`] or [`crate::ErrorKind::Invalid`] if the input is not a valid module.
pub fn mutate(words: &[u32], options: &Options) -> Result<Vec<u32>> {
    let Options {
        seed, mutations, ..
    } = *options;
    let mut optimizer = Optimizer::new(options.validator.target_env);
    optimizer.options.max_id_bound = options.validator.limits.id_bound;
    optimizer.validator = options.validator.clone();
    optimizer.add_pass("mutate", move |module, _| {
        spirvana_mutate::mutate(module, seed, mutations);
        Ok(())
    });
    Ok(optimizer.run(words)?.words)
}
