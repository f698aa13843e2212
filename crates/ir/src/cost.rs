//! What a pass is asked to improve.

/// What decides a change that is sound but does not always pay. A change that always pays is made under every goal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    /// No trade is made: the pass does only what its flag says.
    #[default]
    Neutral,
    /// Less work at run time, even for more code.
    Speed,
    /// Fewer words, even for more work at run time.
    Size,
    /// A module that Vulkan takes, whatever that costs. The input is a front end's, and may not be legal yet.
    Legality,
}
