//! How hard to look, and what the second module may assume.

use serde_json::Value as Json;
use spirvana_ir::Module;

use crate::data::json::parse_scalar;
use crate::program::specialization::{SpecConstant, Specialization};

/// How to compare two modules.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Chooses the inputs.
    pub seed: u64,
    /// How many trials each entry point gets. By default, as many as fit a fixed amount of work.
    pub trials: Option<usize>,
    /// Specialization constants, by `SpecId` or name, with the values that every trial gives them.
    pub pinned: Vec<(String, String)>,
    /// No trial binds one buffer twice, unless both bindings are decorated Aliased.
    pub assume_no_aliasing: bool,
    /// No trial relies on robust access.
    pub assume_in_bounds: bool,
    /// Floats must have the same bits, whatever the first module's rules allow.
    pub strict_floats: bool,
    /// The second module may drop outputs from its interface.
    pub remove_outputs: bool,
}

impl Options {
    /// The values of the pinned constants, each of which one of the `modules` must have.
    pub(super) fn pinned_in(&self, modules: &[&Module]) -> Result<Specialization, String> {
        let mut values = Specialization::default();
        for (name, text) in &self.pinned {
            let lookups = modules
                .iter()
                .map(|module| SpecConstant::named(module, name));
            let constant = lookups.reduce(Result::or).ok_or("there is no module")??;
            let value = serde_json::from_str(text).unwrap_or_else(|_| Json::from(text.as_str()));
            let bits = parse_scalar(&value, constant.scalar);
            values.insert(
                constant.key,
                bits.map_err(|problem| format!("in `{name}`, {problem}"))?,
            );
        }
        Ok(values)
    }
}
