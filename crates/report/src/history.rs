//! Following a module through a run: how each pass changed it, and what it was first and last.

use spirvana_diff::{Change, compare_lines};
use spirvana_ir::{Id, Module};

use crate::listing::{Entry, Listing, Snapshot};
use crate::measure::Measures;
use crate::names::{Names, Renaming};
use crate::origins::Origins;

/// More of one pass's changes than this would not be read, and would make the page heavy.
const MOST_EXCERPT_LINES: usize = 300;
/// How many unchanged lines are shown on either side of a change.
const CONTEXT_LINES: usize = 2;

#[derive(Default)]
pub struct History {
    pub origins: Origins,
    names: Names,
    /// The module when it was last looked at.
    pub listing: Listing,
    pub before: Option<State>,
    pub after: Option<State>,
    /// From the names in the listing and the excerpts to those on the page.
    pub renaming: Renaming,
}

/// The module at the start or the end of the run.
pub struct State {
    pub module: Module,
    pub measures: Measures,
}

impl History {
    /// Looks at `module`, and returns how it differs from the last time.
    pub fn advance(&mut self, module: &Module, snapshot: &Snapshot) -> Excerpt {
        let is_first = self.before.is_none();
        if is_first {
            self.origins = Origins::new(module, snapshot);
        }
        self.origins.update(module);
        self.names.update(module, snapshot);
        let listing = Listing::new(module, snapshot, &self.names);
        let previous = std::mem::replace(&mut self.listing, listing);
        if is_first {
            self.before = Some(self.state(module));
            return Excerpt::default();
        }
        Excerpt::new(&previous, &self.listing)
    }

    /// Ends the run with `module`, which was the last to be looked at.
    pub fn finish(&mut self, module: &Module) {
        self.after = Some(self.state(module));
        let survivors = self.listing.entries().map(|entry| entry.id);
        self.renaming = self.names.shorten(survivors);
    }

    /// What the page calls `id`, without its `%`.
    pub fn final_name(&self, id: Id) -> String {
        let operand = self.renaming.apply(self.names.operand(id));
        operand.trim_start_matches('%').to_owned()
    }

    fn state(&self, module: &Module) -> State {
        State {
            module: module.clone(),
            measures: Measures::new(module, &self.origins),
        }
    }
}

/// The instructions that a pass changed, with their neighbours.
#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    /// Stretches of the listing, in order.
    pub hunks: Vec<Vec<(Change, String)>>,
    /// How many lines did not fit.
    pub left_out: usize,
}

impl Excerpt {
    fn new(old: &Listing, new: &Listing) -> Self {
        let texts = |listing: &Listing| -> Vec<String> {
            let text_of = |entry: &Entry| entry.text.clone();
            listing.entries().map(text_of).collect()
        };
        let lines = compare_lines(&texts(old), &texts(new));
        let is_near_change = |&index: &usize| {
            let start = index.saturating_sub(CONTEXT_LINES);
            let end = lines.len().min(index + CONTEXT_LINES + 1);
            let neighbours = &lines[start..end];
            neighbours.iter().any(|(change, _)| *change != Change::Kept)
        };
        let mut indexes = (0..lines.len()).filter(is_near_change);
        let shown: Vec<usize> = indexes.by_ref().take(MOST_EXCERPT_LINES).collect();
        let stretches = shown.chunk_by(|&index, &next| index + 1 == next);
        let copy = |stretch: &[usize]| stretch.iter().map(|&index| lines[index].clone()).collect();
        Self {
            hunks: stretches.map(copy).collect(),
            left_out: indexes.count(),
        }
    }
}
