//! Passes that treat the interface in their own way, whatever the optimiser's options say.

use super::{Context, Optimizer, PassResult};
use crate::Result;

/// What dead code elimination does with the unused variables of an entry point's interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interface {
    /// It keeps them all.
    Preserved,
    /// It removes the outputs too. That is right only if the next stage does not declare them.
    WithoutUnusedOutputs,
}

impl Interface {
    /// Runs `pass` with this among its options.
    pub(super) fn hold_during(
        self,
        context: &mut Context,
        pass: impl FnOnce(&mut Context) -> PassResult,
    ) -> PassResult {
        let options = context.options.clone();
        match self {
            Self::Preserved => context.options.preserve_interface = true,
            Self::WithoutUnusedOutputs => context.options.remove_outputs = true,
        }
        let outcome = pass(context);
        context.options = options;
        outcome
    }
}

impl Optimizer {
    /// Like [`Self::add_flags`], with `interface` holding for these passes alone.
    ///
    /// # Errors
    /// As [`Self::add_flags`].
    pub fn add_flags_for(
        &mut self,
        interface: Interface,
        flags: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<&mut Self> {
        let first = self.steps.len();
        let added = self.add_flags(flags).map(drop);
        for step in &mut self.steps[first..] {
            step.interface = Some(interface);
        }
        added.map(|()| self)
    }
}
