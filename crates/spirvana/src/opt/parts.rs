//! Taking an optimiser's list of passes apart, for the tools that run passes of their own with it.

use spirvana_ir::Pass;
use spirvana_passes_module::{CANONICALIZE_IDS, COMPACT_IDS, STRIP_DEBUG, STRIP_NONSEMANTIC};

use super::{Code, Event, Optimizer, Step};

impl Step {
    pub(super) fn runs(&self, pass: &Pass) -> bool {
        self.flag == Some(pass.flag)
    }

    fn strips(&self) -> bool {
        self.runs(&STRIP_DEBUG) || self.runs(&STRIP_NONSEMANTIC)
    }

    pub(super) fn numbers_ids(&self) -> bool {
        self.runs(&COMPACT_IDS) || self.runs(&CANONICALIZE_IDS)
    }
}

impl Optimizer {
    /// The same settings with other passes.
    fn with_steps(&self, steps: Vec<Step>) -> Self {
        Self {
            steps,
            ..self.clone()
        }
    }

    /// Each phase of a recipe, and each other pass alone.
    fn groups(&self) -> Vec<&[Step]> {
        let mut groups = Vec::new();
        let mut rest = &self.steps[..];
        while let Some(first) = rest.first() {
            let length = first.starts.map_or(1, |phase| phase.passes.len());
            let (group, later) = rest.split_at(length);
            groups.push(group);
            rest = later;
        }
        groups
    }

    /// The passes that work on the code, and those at the end that only strip and number it.
    pub(crate) fn body_and_finish(&self) -> (Self, Self) {
        let groups = self.groups();
        let last_of_body = groups.iter().rposition(|group| !only_finishes(group));
        let (body, finish) = groups.split_at(last_of_body.map_or(0, |last| last + 1));
        (
            self.with_steps(body.concat()),
            self.with_steps(finish.concat()),
        )
    }

    /// Whether a pass removes debug information.
    pub(super) fn strips(&self) -> bool {
        self.steps.iter().any(Step::strips)
    }

    /// Whether a pass removes all of it.
    pub(super) fn strips_debug(&self) -> bool {
        self.steps.iter().any(|step| step.runs(&STRIP_DEBUG))
    }

    /// These passes, and then those of `later`.
    pub(crate) fn followed_by(&self, later: &Self) -> Self {
        self.with_steps([&self.steps[..], &later.steps].concat())
    }

    /// The same settings with the passes that `flags` name.
    pub(crate) fn with_only(&self, flags: &[&str]) -> Self {
        let mut other = self.with_steps(Vec::new());
        other.add_flags(flags).expect("these are passes");
        other
    }

    /// Only the passes that strip.
    pub(super) fn only_stripping(&self) -> Self {
        let strips = self.steps.iter().filter(|step| step.strips());
        let alone = |step: &Step| Step {
            starts: None,
            ..step.clone()
        };
        self.with_steps(strips.map(alone).collect())
    }

    /// Passes that give the same code, but leave its debug information in it.
    pub(super) fn keeping_debug(&self) -> Self {
        let mut steps = self.steps.clone();
        // A phase knows how many steps it has, so each is replaced rather than removed.
        for step in steps.iter_mut().filter(|step| step.strips()) {
            step.code = if step.runs(&STRIP_NONSEMANTIC) {
                Code::Function(spirvana_passes_module::strip_non_semantic_but_debug)
            } else {
                Code::Function(|_, _| Ok(()))
            };
            step.name = "keep-debug".into();
            step.flag = None;
        }
        self.with_steps(steps)
    }

    /// Whether any pass belongs to a recipe.
    pub(crate) fn has_recipe(&self) -> bool {
        self.groups().into_iter().any(is_phase)
    }

    /// Whether the last pass is one that belongs to no recipe.
    pub(crate) fn ends_with_own_pass(&self) -> bool {
        self.groups().pop().is_some_and(|group| !is_phase(group))
    }

    /// The recipes that no other pass precedes, unless that only strips or numbers.
    pub(crate) fn leading_recipes(&self) -> Self {
        let mut groups = self.groups();
        groups.retain(|group| !only_finishes(group));
        let count = groups.iter().take_while(|group| is_phase(group)).count();
        self.with_steps(groups[..count].concat())
    }
}

impl Event<'_> {
    pub(super) fn precedes_stripping(self) -> bool {
        [STRIP_DEBUG, STRIP_NONSEMANTIC]
            .iter()
            .any(|pass| self == Self::Before(pass.printed))
    }
}

fn is_phase(group: &[Step]) -> bool {
    group[0].starts.is_some()
}

fn only_finishes(group: &[Step]) -> bool {
    group.iter().all(|step| step.strips() || step.numbers_ids())
}
