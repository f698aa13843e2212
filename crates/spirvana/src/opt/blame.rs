//! `--verify`: executing the result, and finding the pass that spoils it.

use spirvana_core::Binary;

use super::{Event, Optimizer};
use crate::verify::{Options, Report, Side, Verdict, verify};
use crate::{Diagnostic, Error, ErrorKind, Result};

impl Optimizer {
    /// Fails if `output` does something that `input` does not. The warnings say what could not be
    /// checked.
    pub(crate) fn check_behavior(&self, input: &Binary, output: &[u32]) -> Result<Vec<Diagnostic>> {
        let options = Options::from(self);
        let report = verify(input.words(), output, &options)?;
        if report.entry_points.is_empty() {
            let message = "nothing could be checked: the module has no entry point";
            return Ok(vec![Diagnostic::warning("inconclusive", message)]);
        }
        if report.verdict() != Verdict::Different {
            return Ok(about_input(report));
        }

        // Only now is it worth checking after each pass.
        let culprit = self.first_pass_to_differ(input, &options)?;
        let (pass, report) = culprit.unwrap_or(("the optimiser".into(), report));
        let blame = Diagnostic::error("pass", format!("{pass} changes what the module does"));
        let diagnostics = [blame].into_iter().chain(about_input(report));
        Err(Error::new(ErrorKind::Failed, diagnostics))
    }

    /// Optimises `input` again, and gives the first pass after which it differs, and how.
    fn first_pass_to_differ(
        &self,
        input: &Binary,
        options: &Options,
    ) -> Result<Option<(String, Report)>> {
        let mut module = self.load(input)?;
        let mut checked_revision = None;
        let mut culprit = None;
        self.transform(&mut module, input, |event, module| {
            let Event::After(pass) = event else {
                return;
            };
            if culprit.is_some() || checked_revision == Some(module.revision()) {
                return;
            }
            checked_revision = Some(module.revision());
            // Between the passes of a recipe, a module may be invalid. That is no verdict.
            let words = self.write(&mut module.clone(), input);
            if let Ok(report) = words.and_then(|words| verify(input.words(), &words, options))
                && report.verdict() == Verdict::Different
            {
                culprit = Some((pass.to_owned(), report));
            }
        })?;
        Ok(culprit)
    }
}

/// The output is in no file, so its instructions are mentioned rather than quoted.
fn about_input(report: Report) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    for (side, mut diagnostic) in report
        .entry_points
        .into_iter()
        .flat_map(|entry| entry.diagnostics)
    {
        if side == Side::After {
            let places = std::mem::take(&mut diagnostic.places).into_iter();
            let mentions = places.map(|place| format!("{}: `{}`", place.label, place.text));
            diagnostic.help.splice(..0, mentions);
        }
        diagnostics.push(diagnostic);
    }
    diagnostics
}
