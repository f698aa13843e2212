//! What a run of the optimiser did to a module.
//!
//! [`page`] gives the whole story as HTML. A [`Report`] also has the time and size of each pass as
//! numbers:
//!
//! ```
//! use spirvana::report::{Detail, Report};
//!
//! # fn print_sizes(optimizer: &spirvana::Optimizer, words: &[u32]) -> spirvana::Result<()> {
//! let mut report = Report::new(Detail::Sizes);
//! optimizer.run_observed(words, |event, module| report.observe(event, module))?;
//! for pass in report.passes() {
//!     println!("{} leaves {} bytes", pass.name, pass.after.bytes);
//! }
//! # Ok(())
//! # }
//! ```

pub use spirvana_report::{Detail, Moment, PassRecord, Report};

use crate::opt::Event;
use crate::{Optimizer, Result};

/// Runs `optimizer` on a module, and gives the page that `spirvana opt --report` writes.
///
/// # Errors
/// As [`Optimizer::run`].
pub fn page(optimizer: &Optimizer, words: &[u32], title: &str) -> Result<String> {
    let mut optimizer = optimizer.clone();
    optimizer.remarks = true;
    let mut report = Report::new(Detail::Changes);
    let optimized = optimizer.run_observed(words, |event, module| report.observe(event, module))?;
    report.add_remarks(&optimized.warnings);
    Ok(report.to_html(title))
}

impl<'a> From<Event<'a>> for Moment<'a> {
    fn from(event: Event<'a>) -> Self {
        match event {
            Event::Before(_) => Self::BeforePass,
            Event::After(name) => Self::AfterPass(name),
            Event::End => Self::End,
        }
    }
}
