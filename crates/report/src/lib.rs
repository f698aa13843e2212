//! What a run of the optimiser did to a module: the time and size of each pass, and a page that
//! sets the result beside the source.

#![warn(missing_docs)]

mod history;
mod listing;
mod live_values;
mod measure;
mod names;
mod origins;
mod page;

use std::time::{Duration, Instant};

use spirvana_core::{Diagnostic, Size};
use spirvana_ir::Module;

use crate::history::{Excerpt, History};
use crate::listing::Snapshot;

/// Bare WebAssembly has none, and asking it for the time panics.
const HAS_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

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
    /// The instructions that it changed, and all else that [`Report::to_html`] shows.
    Changes,
}

/// What one pass did.
#[derive(Clone, Debug, Default)]
pub struct PassRecord {
    /// The pass.
    pub name: String,
    /// How long it took; zero where there is no clock.
    pub time: Duration,
    /// The module's size before it.
    pub before: Size,
    /// The module's size after it.
    pub after: Size,
    changes: Excerpt,
}

/// The record of one run, filled by [`Report::observe`].
pub struct Report {
    detail: Detail,
    passes: Vec<PassRecord>,
    /// None where there is no clock.
    started: Option<Instant>,
    /// The module when it was last looked at.
    revision: Option<u64>,
    size: Size,
    history: History,
    remarks: Vec<Diagnostic>,
}

impl Report {
    /// An empty report.
    pub fn new(detail: Detail) -> Self {
        Self {
            detail,
            passes: Vec::new(),
            started: None,
            revision: None,
            size: Size::default(),
            history: History::default(),
            remarks: Vec::new(),
        }
    }

    /// Takes an event of the optimiser's `run_observed`.
    pub fn observe<'a>(&mut self, moment: impl Into<Moment<'a>>, module: &Module) {
        let time = self.started.map_or(Duration::ZERO, |at| at.elapsed());
        let moment = moment.into();
        let before = self.size;
        let changes = self.look_at(module);
        if self.detail == Detail::Changes && moment == Moment::End {
            self.history.finish(module);
        }
        if let Moment::AfterPass(name) = moment {
            self.passes.push(PassRecord {
                name: name.into(),
                time,
                before,
                after: self.size,
                changes,
            });
        }
        self.started = HAS_CLOCK.then(Instant::now);
    }

    /// Takes the warnings and remarks of the run, which the page shows at their lines.
    pub fn add_remarks(&mut self, remarks: &[Diagnostic]) {
        self.remarks.extend_from_slice(remarks);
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
            changes: Excerpt::default(),
        }
    }

    /// One self-contained page, without scripts.
    pub fn to_html(&self, title: &str) -> String {
        page::render(self, title)
    }

    /// Brings the size and the history up to date, and returns how the instructions changed.
    fn look_at(&mut self, module: &Module) -> Excerpt {
        let is_unchanged = self.revision == Some(module.revision());
        self.revision = Some(module.revision());
        if is_unchanged || self.detail == Detail::Times {
            return Excerpt::default();
        }
        // Between passes a module may be unfit to write, as when an instruction is too long. The
        // optimiser reports that if it lasts.
        if self.detail == Detail::Sizes {
            if let Ok(words) = module.snapshot() {
                self.size = Size::of(&words);
            }
            return Excerpt::default();
        }
        let Some(snapshot) = Snapshot::of(module) else {
            return Excerpt::default();
        };
        self.size = Size::of(snapshot.binary.words());
        self.history.advance(module, &snapshot)
    }
}
