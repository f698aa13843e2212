//! What each pass of a run did: its time, its effect on size, and its changes.

#![warn(missing_docs)]

mod flow_chart;
mod page;

use std::time::{Duration, Instant};

use spirvana_core::{Binary, Size};
use spirvana_diff::{Change, compare_lines};
use spirvana_ir::Module;

/// A moment in a run of the optimiser.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment<'a> {
    /// A pass is about to run.
    BeforePass,
    /// The pass with this name has run.
    AfterPass(&'a str),
    /// All passes have run.
    End,
}

/// How much to record. Each level includes those before it, and costs more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// The time of each pass.
    Times,
    /// The module's size after it.
    Sizes,
    /// The lines that it changed, and the control flow before and after the run.
    Changes,
}

/// What one pass did.
#[derive(Clone, Debug, Default)]
pub struct PassRecord {
    /// The pass.
    pub name: String,
    /// How long it took.
    pub time: Duration,
    /// The module's size before it.
    pub before: Size,
    /// The module's size after it.
    pub after: Size,
    /// The changed lines with their neighbours, as HTML.
    changes: String,
}

/// The record of one run, filled by [`Report::observe`].
pub struct Report {
    detail: Detail,
    passes: Vec<PassRecord>,
    started: Instant,
    /// The module when it was last looked at.
    revision: Option<u64>,
    size: Size,
    lines: Vec<String>,
    /// As SVG, before and after.
    flow_charts: Vec<String>,
}

impl Report {
    /// An empty report.
    pub fn new(detail: Detail) -> Self {
        Self {
            detail,
            passes: Vec::new(),
            started: Instant::now(),
            revision: None,
            size: Size::default(),
            lines: Vec::new(),
            flow_charts: Vec::new(),
        }
    }

    /// Takes an event of the optimiser's `run_observed`.
    pub fn observe<'a>(&mut self, moment: impl Into<Moment<'a>>, module: &Module) {
        let time = self.started.elapsed();
        let moment = moment.into();
        let before = self.size;
        let is_first = self.revision.is_none();
        let changes = self.look_at(module);
        if self.detail == Detail::Changes && (is_first || moment == Moment::End) {
            self.flow_charts.push(flow_chart::render(module));
        }
        if let Moment::AfterPass(name) = moment {
            self.passes.push(PassRecord {
                name: name.into(),
                time,
                before,
                after: self.size,
                changes: page::excerpt(&changes),
            });
        }
        self.started = Instant::now();
    }

    /// Each pass so far.
    pub fn passes(&self) -> &[PassRecord] {
        &self.passes
    }

    /// All passes as one.
    pub fn total(&self) -> PassRecord {
        let time = self.passes.iter().map(|pass| pass.time).sum();
        let before = self.passes.first().map_or(self.size, |pass| pass.before);
        PassRecord {
            name: "all passes".into(),
            time,
            before,
            after: self.size,
            changes: String::new(),
        }
    }

    /// One self-contained page, without scripts.
    pub fn to_html(&self, title: &str) -> String {
        page::render(self, title)
    }

    /// Brings the size and lines up to date, and returns how the lines changed.
    fn look_at(&mut self, module: &Module) -> Vec<(Change, String)> {
        let is_unchanged = self.revision == Some(module.revision());
        self.revision = Some(module.revision());
        if is_unchanged || self.detail == Detail::Times {
            return Vec::new();
        }
        // Between passes a module may be unfit to write, as when it has run out of ids. The
        // optimiser reports that if it lasts.
        let Ok(words) = module.snapshot() else {
            return Vec::new();
        };
        self.size = Size::of(&words);
        if self.detail == Detail::Sizes {
            return Vec::new();
        }
        let Ok(binary) = Binary::parse(&words) else {
            return Vec::new();
        };
        let lines: Vec<String> = binary
            .instructions()
            .map(|inst| inst.to_text(None))
            .collect();
        let changes = compare_lines(&self.lines, &lines);
        self.lines = lines;
        changes
    }
}
