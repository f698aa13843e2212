//! The figures of the module before and after, as cards.

use std::cmp::Ordering;
use std::fmt::Write;

use super::{Run, bar, grouped, put};
use crate::measure::{Measures, Operation};

/// What is counted: its name on the card, and what that means.
const OPERATIONS: [(Operation, &str, &str); 6] = [
    (
        Operation::Texture,
        "Texture",
        "Samples, reads and writes of images",
    ),
    (
        Operation::Memory,
        "Memory",
        "Accesses to buffers, shared memory, inputs and outputs",
    ),
    (
        Operation::Arithmetic,
        "Arithmetic",
        "Arithmetic, logic, comparisons and conversions",
    ),
    (
        Operation::Branch,
        "Branches",
        "Conditional branches and switches",
    ),
    (
        Operation::Variable,
        "Variable accesses",
        "Loads and stores of local and private variables",
    ),
    (Operation::Call, "Calls", "Calls of functions"),
];

struct Card {
    name: &'static str,
    meaning: &'static str,
    before: u64,
    after: u64,
}

pub fn render(run: &Run) -> String {
    let measured = |name, meaning, figure: &dyn Fn(&Measures) -> u64| Card {
        name,
        meaning,
        before: figure(&run.before.measures),
        after: figure(&run.after.measures),
    };
    let total = run.report.total();
    let mut cards = vec![
        measured("Cost", "Roughly how many simple operations", &|all| {
            all.cost
        }),
        Card {
            name: "Instructions",
            meaning: "In functions, without debug information",
            before: total.before.instructions as u64,
            after: total.after.instructions as u64,
        },
        Card {
            name: "Bytes",
            meaning: "The whole module, with any debug information",
            before: total.before.bytes as u64,
            after: total.after.bytes as u64,
        },
        measured(
            "Peak live values",
            "An estimate of the 32-bit registers that an invocation needs",
            &|all| all.peak_live_values,
        ),
    ];
    for (operation, name, meaning) in OPERATIONS {
        cards.push(measured(name, meaning, &|all| all.count(operation)));
    }

    let mut html = String::from("<div class=cards>");
    for card in &cards {
        card.put(&mut html);
    }
    html + "</div><p class=note>Cost and operations count a function once for each call, and a \
        loop (↻) once. Cost is an estimate, in operations on single numbers.</p>"
}

impl Card {
    fn put(&self, html: &mut String) {
        let class = match self.after.cmp(&self.before) {
            Ordering::Less => "fell",
            Ordering::Equal => "same",
            Ordering::Greater => "rose",
        };
        let most = self.before.max(self.after);
        put!(html, "<div class=card title='{}'>", self.meaning);
        put!(html, "<h3>{}</h3>", self.name);
        put!(
            html,
            "<span class='change {class}'>{}</span>",
            self.change()
        );
        put!(
            html,
            "<p><span class=before>{}</span>",
            grouped(self.before)
        );
        put!(
            html,
            " → <span class=after>{}</span></p>",
            grouped(self.after)
        );
        put!(html, "{}", bar("old", self.before, most));
        put!(html, "{}</div>", bar("new", self.after, most));
    }

    /// The change in percent, if there is one that has a percentage.
    fn change(&self) -> String {
        if self.before == 0 || self.before == self.after {
            return String::new();
        }
        let percent = (self.after as f64 / self.before as f64 - 1.0) * 100.0;
        // Rounding must not say that nothing changed, or that nothing is left.
        let is_near_an_end = percent.abs() < 1.0 || percent < -99.0 && self.after > 0;
        let decimals = usize::from(is_near_an_end);
        format!("{percent:+.decimals$}%").replace('-', "−")
    }
}
