//! What the trials of one entry point have come to so far.

use rustc_hash::FxHashSet;
use spirvana_ir::Id;

use super::finding::{Coverage, Finding, Verdict};
use crate::data::fault::FaultKind;
use crate::machine::Limits;
use crate::program::Stage;
use crate::world::trace::Trace;

/// Trials go on until they have executed this many instructions, or [`PATIENCE`] times as many
/// while they have compared nothing.
const BUDGET: u64 = 600_000;
const PATIENCE: u64 = 24;
pub(super) const MIN_TRIALS: usize = 4;
pub(super) const MAX_TRIALS: usize = 240;
/// The limits of a trial grow from the first to the last while trials end at them.
const FIRST_LIMITS: Limits = Limits {
    each: 40_000,
    total: 2_000_000,
};
const LAST_LIMITS: Limits = Limits {
    each: 2_000_000,
    total: 8_000_000,
};

pub(super) struct Tally {
    pub coverage: Coverage,
    /// Those of the next trial.
    pub limits: Limits,
    pub work: u64,
    /// The labels of the blocks that have run.
    visited: FxHashSet<Id>,
    /// Why the first inconclusive trial was so.
    reason: Option<Finding>,
}

impl Tally {
    pub fn new() -> Self {
        Self {
            coverage: Coverage::default(),
            limits: FIRST_LIMITS,
            work: 0,
            visited: FxHashSet::default(),
            reason: None,
        }
    }

    /// Counts a trial in which the first module, `stage`, left `trace`, and `values` were equal.
    pub fn note_agreement(&mut self, stage: &Stage, trace: &Trace, values: usize) {
        let blocks = stage.code.blocks.iter().zip(&trace.visited);
        self.visited.extend(
            blocks
                .filter(|&(_, &has_run)| has_run)
                .map(|(block, _)| block.label),
        );
        self.coverage.blocks_run = self.visited.len();
        self.coverage.agreed += 1;
        self.coverage.values += values;
    }

    /// Counts a trial that had no verdict, perhaps because a fault of this `kind` stopped it.
    pub fn note_inconclusive(&mut self, reason: Finding, kind: Option<FaultKind>) {
        if kind == Some(FaultKind::Limit) && self.coverage.values == 0 {
            let Limits { each, total } = self.limits;
            self.limits.each = (each * 2).min(LAST_LIMITS.each);
            self.limits.total = (total + FIRST_LIMITS.total / 2).min(LAST_LIMITS.total);
        }
        self.reason.get_or_insert(reason);
    }

    /// Whether the budget is spent, in a module with so many entry points.
    pub fn is_spent(&self, entry_point_count: usize) -> bool {
        let budget = BUDGET / (entry_point_count as u64).isqrt();
        let is_settled = self.coverage.values != 0 && self.coverage.trials >= MIN_TRIALS;
        self.work
            > if is_settled {
                budget
            } else {
                budget * PATIENCE
            }
    }

    /// The verdict if no trial showed a difference. If `hands_on`, the next stage judges what this
    /// one writes, so it needs no values of its own.
    pub fn verdict(&mut self, hands_on: bool) -> Verdict {
        let coverage = self.coverage;
        // Agreeing on nothing counts only for a shader that has nothing to show.
        let is_idle = coverage.agreed == coverage.trials && coverage.blocks_run == coverage.blocks;
        let has_evidence = coverage.values != 0 || coverage.agreed != 0 && (is_idle || hands_on);
        match self.reason.take() {
            Some(reason) if !has_evidence => Verdict::Inconclusive(reason),
            None if !has_evidence => {
                Verdict::Inconclusive(Finding::new("no trial reached code that writes anything"))
            }
            Some(reason) if coverage.is_mostly_inconclusive() => Verdict::ThinlyTested(reason),
            _ => Verdict::Same,
        }
    }
}
