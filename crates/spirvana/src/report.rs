//! What each pass of a run did: its time, its effect on size, and its changes.
//!
//! ```
//! # fn page(optimizer: &spirvana::Optimizer, words: &[u32]) -> spirvana::Result<String> {
//! let mut report = spirvana::report::Report::new(spirvana::report::Detail::Changes);
//! optimizer.run_observed(words, |event, module| report.observe(event, module))?;
//! Ok(report.to_html("shader.spv"))
//! # }
//! ```

pub use spirvana_report::{Detail, Moment, PassRecord, Report};

use crate::opt::Event;

impl<'a> From<Event<'a>> for Moment<'a> {
    fn from(event: Event<'a>) -> Self {
        match event {
            Event::Before(_) => Self::BeforePass,
            Event::After(name) => Self::AfterPass(name),
            Event::End => Self::End,
        }
    }
}
