//! Optimising a module again, after something else has changed it.

use super::Optimizer;

/// What removes the copies and the dead code that a small edit leaves.
const TIDYING: [&str; 4] = [
    "--simplify-instructions",
    "--vector-dce",
    "--redundancy-elimination",
    "--eliminate-dead-code-aggressive",
];

impl Optimizer {
    /// The same settings, with only the passes that tidy up after a small edit.
    pub(crate) fn tidying(&self) -> Self {
        self.with_only(&TIDYING)
    }

    /// The same settings with only the recipes, or [`Self::tidying`] if there are none. A pass that
    /// was asked for by its own flag may do harm when it runs twice.
    pub(crate) fn recipes_only(&self) -> Self {
        let mut steps = Vec::new();
        for (position, step) in self.steps.iter().enumerate() {
            let length = step.starts.map_or(0, |phase| phase.passes.len());
            steps.extend_from_slice(&self.steps[position..position + length]);
        }
        if steps.is_empty() {
            return self.tidying();
        }
        Self {
            steps,
            ..self.clone()
        }
    }
}
