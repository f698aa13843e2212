//! Checking that two modules do the same, by executing both on the same seeded inputs. It is testing, not proof.
//!
//! ```
//! # fn check(before: &[u32], after: &[u32]) -> spirvana::Result<()> {
//! use spirvana::verify::{Options, Verdict, verify};
//!
//! let report = verify(before, after, &Options::default())?;
//! assert_ne!(report.verdict(), Verdict::Different);
//! # Ok(())
//! # }
//! ```

use std::cell::LazyCell;

use spirvana_core::{Binary, Quoter};
use spirvana_interp::{self as interp, Finding};
pub use spirvana_interp::{Coverage, Side};
use spirvana_ir::{Id, Module};

use crate::{Diagnostic, Optimizer, Place, Result, Severity, val};

/// How many of a trial's inputs a diagnostic lists.
const INPUTS_SHOWN: usize = 16;

/// How to compare.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How both modules are validated.
    pub validator: val::Options,
    /// Chooses the inputs.
    pub seed: u64,
    /// How many trials each entry point gets. By default, as many as fit a fixed number of executed instructions.
    pub trials: Option<usize>,
}

/// What the trials came to, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// No difference was found.
    Same,
    /// No trial gave results to compare.
    Inconclusive,
    /// A trial showed a difference.
    Different,
}

/// What was found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// One for each entry point of the first module.
    pub entry_points: Vec<EntryPointReport>,
}

/// What was found for one entry point.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EntryPointReport {
    /// Its name.
    pub name: String,
    /// What its trials came to.
    pub verdict: Verdict,
    /// How much they tested.
    pub coverage: Coverage,
    /// The difference, or why there is no verdict, each with the module that it quotes.
    pub diagnostics: Vec<(Side, Diagnostic)>,
    /// For a difference, all that the trial read, as `place = value`.
    pub inputs: Vec<String>,
}

impl Report {
    /// The worst verdict of any entry point. Without entry points, nothing was tested.
    pub fn verdict(&self) -> Verdict {
        self.entry_points
            .iter()
            .map(|entry| entry.verdict)
            .max()
            .unwrap_or(Verdict::Inconclusive)
    }
}

/// Looks for inputs on which `after` does something that `before` does not allow.
///
/// # Errors
/// [`crate::ErrorKind::Binary`] or [`crate::ErrorKind::Invalid`] if either is not a valid module.
pub fn verify(before: &[u32], after: &[u32], options: &Options) -> Result<Report> {
    crate::guard::contain("the interpreter", || compare(before, after, options))
}

fn compare(before: &[u32], after: &[u32], options: &Options) -> Result<Report> {
    let binaries = [&Binary::parse(before)?, &Binary::parse(after)?];
    let modules = [
        load(binaries[0], &options.validator)?,
        load(binaries[1], &options.validator)?,
    ];
    let options = interp::Options {
        seed: options.seed,
        trials: options.trials,
    };
    let quoters = binaries.map(|binary| LazyCell::new(|| Quoter::new(binary)));
    let place = |side: Side, id: Id| {
        let index = modules[side as usize].input_index(id)?;
        Some(quoters[side as usize].place(binaries[side as usize].instruction(index)))
    };
    let entry_points = modules[0].entry_points().map(|(id, _)| {
        let name = modules[0].entry_point_name(id).into_owned();
        let (verdict, coverage) = interp::verify(&modules[0], id, &modules[1], options);
        let (verdict, finding) = match verdict {
            interp::Verdict::Same => (Verdict::Same, None),
            interp::Verdict::Different(finding) => (Verdict::Different, Some(finding)),
            interp::Verdict::Inconclusive(finding) => (Verdict::Inconclusive, Some(finding)),
        };
        let diagnostics = finding
            .iter()
            .flat_map(|finding| diagnose(&name, verdict, finding, place))
            .collect();
        EntryPointReport {
            name,
            verdict,
            coverage,
            diagnostics,
            inputs: finding.unwrap_or_default().inputs,
        }
    });
    Ok(Report {
        entry_points: entry_points.collect(),
    })
}

/// Validates `binary`, since the interpreter relies on that, and loads it.
pub(crate) fn load(binary: &Binary, validator: &val::Options) -> Result<Module> {
    let mut loader = Optimizer::new(validator.target_env);
    (loader.options.max_id_bound, loader.validator) =
        (validator.limits.id_bound, validator.clone());
    loader.load(binary)
}

/// A diagnostic quotes one module, so a finding about both takes two.
fn diagnose(
    name: &str,
    verdict: Verdict,
    finding: &Finding,
    place: impl Fn(Side, Id) -> Option<Place>,
) -> Vec<(Side, Diagnostic)> {
    let mut main = match verdict {
        Verdict::Different => Diagnostic::error(
            "difference",
            format!("`{name}` differs: {}", finding.message),
        ),
        _ => Diagnostic::warning(
            "inconclusive",
            format!("`{name}` could not be checked: {}", finding.message),
        ),
    };
    if !finding.inputs.is_empty() {
        let more = finding.inputs.len().saturating_sub(INPUTS_SHOWN);
        main.help.extend(
            finding
                .inputs
                .iter()
                .take(INPUTS_SHOWN)
                .map(|input| format!("with {input}")),
        );
        main.help.extend((more != 0).then(|| {
            format!("and {more} more inputs, which `spirvana verify --show-inputs` lists")
        }));
    }
    let mut diagnostics = vec![(
        finding.places.first().map_or(Side::Before, |first| first.0),
        main,
    )];
    for &(side, id, label) in &finding.places {
        if diagnostics.iter().all(|entry| entry.0 != side) {
            diagnostics.push((
                side,
                Diagnostic::new(Severity::Note, "difference", "in the second module"),
            ));
        }
        let last = diagnostics.len() - 1;
        diagnostics[last]
            .1
            .places
            .extend(place(side, id).map(|place| place.labelled(label)));
    }
    diagnostics
}
