//! The recipes: lists of passes under one flag, in phases.

mod fastest;
mod legalize;
mod performance;
mod small;
mod smallest;

use std::fmt;

use spirvana_ir::{Goal, Pass};

/// Every recipe.
pub const RECIPES: &[Recipe] = &[
    performance::PERFORMANCE,
    small::SMALL,
    fastest::FASTEST,
    smallest::SMALLEST,
    legalize::LEGALIZE_HLSL,
];

/// A list of passes under one flag. It displays as their flags, with each repeated phase in brackets.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    /// The flag, with its dashes.
    pub flag: &'static str,
    /// One line on what it is for.
    pub help: &'static str,
    /// What its passes improve where they have a choice. If it is neutral, each pass has its own.
    pub goal: Goal,
    /// Its passes, in order.
    pub phases: &'static [Phase],
}

/// Passes of a recipe that serve one purpose. One that takes an argument gets its default.
#[derive(Clone, Copy, Debug)]
pub struct Phase {
    /// In order.
    pub passes: &'static [&'static Pass],
    /// Whether they run again until they change nothing, a few times at most.
    pub repeats: bool,
}

impl Phase {
    const fn once(passes: &'static [&'static Pass]) -> Self {
        Self {
            passes,
            repeats: false,
        }
    }

    const fn repeated(passes: &'static [&'static Pass]) -> Self {
        Self {
            passes,
            repeats: true,
        }
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words = Vec::new();
        for phase in self.phases {
            words.extend(phase.repeats.then_some("["));
            words.extend(phase.passes.iter().map(|pass| pass.flag));
            words.extend(phase.repeats.then_some("]"));
        }
        f.write_str(&words.join(" "))
    }
}
