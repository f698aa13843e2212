//! The recipes: lists of passes under one flag, in phases.

mod fastest;
mod legalize;
mod performance;
pub(super) mod schedule;
mod small;
mod smallest;

use std::fmt;

use spirvana_ir::{Goal, Pass};
use spirvana_passes_flow as flow;

/// Every recipe.
pub const RECIPES: &[Recipe] = &[
    performance::PERFORMANCE,
    small::SMALL,
    fastest::FASTEST,
    smallest::SMALLEST,
    legalize::LEGALIZE_HLSL,
];

/// What ends every run that has changed its module, whatever its passes were. Many passes can break
/// these two rules, and it is far cheaper to mend that once than after each.
pub(super) const CLOSING: &[&Pass] = &[&flow::LOCALIZE_IMAGES, &flow::REPAIR_NEGATIVE_INDICES];

/// A list of passes under one flag. It displays as their flags, with a phase that repeats in
/// brackets, and one that runs only for an illegal module in braces.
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
    /// How often they run.
    pub repetition: Repetition,
}

/// How often a phase runs. None runs more than a few times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repetition {
    /// Just once.
    Once,
    /// Until its passes change nothing.
    WhileChanging,
    /// The same, but only while the module has something that Vulkan does not take. For most
    /// modules that is not at all.
    WhileIllegal,
}

impl Phase {
    const fn once(passes: &'static [&'static Pass]) -> Self {
        Self {
            passes,
            repetition: Repetition::Once,
        }
    }

    const fn repeated(passes: &'static [&'static Pass]) -> Self {
        Self {
            passes,
            repetition: Repetition::WhileChanging,
        }
    }

    const fn while_illegal(passes: &'static [&'static Pass]) -> Self {
        Self {
            passes,
            repetition: Repetition::WhileIllegal,
        }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flags: Vec<&str> = self.passes.iter().map(|pass| pass.flag).collect();
        let flags = flags.join(" ");
        match self.repetition {
            Repetition::Once => write!(f, "{flags}"),
            Repetition::WhileChanging => write!(f, "[ {flags} ]"),
            Repetition::WhileIllegal => write!(f, "{{ {flags} }}"),
        }
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let phases: Vec<String> = self.phases.iter().map(Phase::to_string).collect();
        f.write_str(&phases.join(" "))
    }
}
