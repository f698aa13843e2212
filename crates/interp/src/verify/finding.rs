//! What a comparison comes to.

use spirvana_ir::Id;

use crate::data::fault::Fault;

/// One of the two modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The one that says what is right.
    Before,
    /// The one under test.
    After,
}

/// A difference, or why a trial had no verdict.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Finding {
    /// What happened.
    pub message: String,
    /// The instructions concerned, each with a label.
    pub places: Vec<(Side, Id, &'static str)>,
    /// For a difference, how the trial was set up, and its inputs in the order in which they were
    /// first read.
    pub inputs: Vec<String>,
}

impl Finding {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            ..Self::default()
        }
    }

    pub(super) fn of(fault: &Fault, side: Side) -> Self {
        let module = match side {
            Side::Before => "first",
            Side::After => "second",
        };
        let mut finding = Self::new(format!("in the {module} module, {}", fault.message));
        finding.places.extend(fault.at.map(|id| (side, id, "here")));
        finding
            .places
            .extend(fault.related.map(|(id, label)| (side, id, label)));
        finding
    }

    pub(super) fn at(mut self, side: Side, id: Id, label: &'static str) -> Self {
        self.places.push((side, id, label));
        self
    }
}

/// What the trials of an entry point came to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Results were compared, and no trial showed a difference.
    Same,
    /// As [`Self::Same`], but most trials were inconclusive. This is why the first of them was.
    ThinlyTested(Finding),
    /// The last trial showed a difference, or the interfaces differ.
    Different(Finding),
    /// No trial gave results to compare.
    Inconclusive(Finding),
}

/// How much was tested.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// All trials.
    pub trials: usize,
    /// Those in which the modules agreed.
    pub agreed: usize,
    /// The scalars that were compared in them.
    pub values: usize,
    /// The blocks of the first module that they executed.
    pub blocks_run: usize,
    /// The blocks that its entry point can reach.
    pub blocks: usize,
}

impl Coverage {
    /// Whether fewer than half of the trials gave results to compare.
    pub fn is_mostly_inconclusive(&self) -> bool {
        self.agreed * 2 < self.trials
    }
}

/// What was found for one entry point of the first module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPointResult {
    /// Its `OpEntryPoint`.
    pub entry_point: Id,
    /// What its trials came to.
    pub verdict: Verdict,
    /// How much they tested.
    pub coverage: Coverage,
}
