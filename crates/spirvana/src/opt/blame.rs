//! `--verify`: executing the result, and finding the pass that spoils it.

use spirvana_core::Binary;

use super::{Event, Optimizer};
use crate::verify::{Options, Report, Side, Verdict, verify};
use crate::{Diagnostic, Error, ErrorKind, Result};

impl Optimizer {
    /// Fails if `output` does something that `input` does not. The warnings say what could not be checked.
    pub(super) fn check_behavior(&self, input: &Binary, output: &[u32]) -> Result<Vec<Diagnostic>> {
        let options = Options {
            validator: self.validator_options(),
            ..Options::default()
        };
        let report = verify(input.words(), output, &options)?;
        if report.entry_points.is_empty() {
            return Ok(vec![Diagnostic::warning(
                "inconclusive",
                "nothing could be checked: the module has no entry point",
            )]);
        }
        if report.verdict() != Verdict::Different {
            return Ok(about_input(report).collect());
        }

        // Only now is it worth checking after each pass.
        let (mut module, mut revision, mut first) = (self.load(input)?, 0, None);
        self.transform(&mut module, input, |event, module| {
            if let (Event::After(name), None) = (event, &first)
                && std::mem::replace(&mut revision, module.revision()) != revision
                && let Ok(report) = self
                    .write(&mut module.clone(), input)
                    .and_then(|words| verify(input.words(), &words, &options))
                && report.verdict() == Verdict::Different
            {
                first = Some((name.to_owned(), report));
            }
        })?;
        let (pass, report) = first.unwrap_or(("the optimiser".into(), report));
        let blame = Diagnostic::error("pass", format!("{pass} changes what the module does"));
        Err(Error::new(
            ErrorKind::Failed,
            [blame].into_iter().chain(about_input(report)),
        ))
    }
}

/// The output is in no file, so its instructions are mentioned rather than quoted.
fn about_input(report: Report) -> impl Iterator<Item = Diagnostic> {
    report
        .entry_points
        .into_iter()
        .flat_map(|entry| entry.diagnostics)
        .map(|(side, mut diagnostic)| {
            if side == Side::After {
                let mentions = diagnostic
                    .places
                    .drain(..)
                    .map(|place| format!("{}: `{}`", place.label, place.text));
                diagnostic.help.splice(..0, mentions);
            }
            diagnostic
        })
}
