//! What each pass of a run did: its time, its effect on size, and its changes.
//!
//! ```
//! # fn page(optimizer: &spirvana::Optimizer, words: &[u32]) -> spirvana::Result<String> {
//! let mut report = spirvana::report::Report::new(spirvana::report::Detail::Changes);
//! optimizer.run_observed(words, |event, module| report.observe(event, module))?;
//! Ok(report.to_html("shader.spv"))
//! # }
//! ```

mod flow_chart;
mod page;

use std::time::{Duration, Instant};

use spirvana_core::Binary;
use spirvana_diff::{Change, compare_lines};
use spirvana_ir::Module;

use crate::opt::{Event, Size};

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
        let (passes, revision, size, lines, flow_charts) = Default::default();
        Self {
            detail,
            passes,
            started: Instant::now(),
            revision,
            size,
            lines,
            flow_charts,
        }
    }

    /// Takes an event of [`crate::Optimizer::run_observed`].
    pub fn observe(&mut self, event: Event, module: &Module) {
        let time = self.started.elapsed();
        let (before, is_first) = (self.size, self.revision.is_none());
        let changes = self.look_at(module);
        if self.detail == Detail::Changes && (is_first || event == Event::End) {
            self.flow_charts.push(flow_chart::render(module));
        }
        if let Event::After(name) = event {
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
        if self.revision.replace(module.revision()) == Some(module.revision())
            || self.detail == Detail::Times
        {
            return Vec::new();
        }
        let words = module.snapshot().unwrap_or_default();
        self.size = Size::of(&words);
        if self.detail == Detail::Sizes {
            return Vec::new();
        }
        let Ok(binary) = Binary::parse(&words) else {
            return Vec::new();
        };
        let old = std::mem::replace(
            &mut self.lines,
            binary
                .instructions()
                .map(|inst| inst.to_text(None))
                .collect(),
        );
        compare_lines(&old, &self.lines)
    }
}
