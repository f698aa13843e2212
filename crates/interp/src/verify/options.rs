//! How hard to look, and what the second module may assume.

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
