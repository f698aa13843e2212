//! The whole result, in the order in which it is written.

use std::fmt::Write;

use spirvana_grammar::Op;

use super::{Run, counted, instruction, link, put, text};
use crate::listing::Entry;

/// A longer listing would make the page heavy.
const MOST_INSTRUCTIONS: usize = 10_000;
/// Longer code starts folded.
const MOST_OPEN_INSTRUCTIONS: usize = 300;

pub fn render(run: &Run) -> String {
    let listing = &run.report.history.listing;
    let is_short = listing.code().count() <= MOST_OPEN_INSTRUCTIONS;
    let mut writer = Writer {
        run,
        html: String::new(),
        room: MOST_INSTRUCTIONS,
    };
    for function in &listing.functions {
        let name = run.report.history.final_name(function.definition);
        writer.put_part(&name, &function.entries, is_short);
    }
    writer.put_part("Declarations", &listing.declarations, false);

    let left_out = listing.entries().count().saturating_sub(MOST_INSTRUCTIONS);
    if left_out > 0 {
        put!(
            writer.html,
            "<p class=note>Left out: {}. <code>spirvana dis</code> shows them all.</p>",
            counted(left_out, "instruction", "instructions")
        );
    }
    writer.html
}

struct Writer<'a> {
    run: &'a Run<'a>,
    html: String,
    /// How many more instructions may be written.
    room: usize,
}

impl Writer<'_> {
    fn put_part(&mut self, name: &str, entries: &[Entry], is_open: bool) {
        let shown = &entries[..entries.len().min(self.room)];
        if shown.is_empty() {
            return;
        }
        self.room -= shown.len();
        put!(
            self.html,
            "<details class=panel{}><summary>{} <span>{}</span></summary><div class=listing>",
            if is_open { " open" } else { "" },
            text(name),
            counted(entries.len(), "instruction", "instructions"),
        );
        let report = self.run.report;
        let mut previous = None;
        for entry in shown {
            let class = if entry.op == Op::Label {
                " class=label"
            } else {
                ""
            };
            put!(self.html, "<p{class}>");
            // A line is named only where it starts.
            let origin = report.history.origins.of(entry.id);
            if let Some(origin) = origin.filter(|_| origin != previous) {
                self.html += &link(report, origin);
            }
            previous = origin;
            put!(self.html, "{}\n", instruction(report, entry));
        }
        self.html += "</div></details>";
    }
}
