//! Checking that two modules do the same, by executing both on the same seeded inputs. It is
//! testing, not proof.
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

use std::cell::OnceCell;

use spirvana_core::{Binary, Quoter};
use spirvana_interp::{self as interp, Finding};
pub use spirvana_interp::{Coverage, Side};
use spirvana_ir::{Id, Module};

use crate::{Diagnostic, Error, Optimizer, Place, Result, Severity, val};

/// How many of a trial's inputs a diagnostic lists.
const INPUTS_SHOWN: usize = 16;

/// How to compare.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How both modules are validated.
    pub validator: val::Options,
    /// Chooses the inputs.
    pub seed: u64,
    /// How many trials each entry point gets. By default, as many as fit a fixed amount of work.
    pub trials: Option<usize>,
    /// Specialization constants, by `SpecId` or name, with the values that every trial gives them.
    pub set: Vec<(String, String)>,
    /// No trial binds one buffer twice, unless both bindings are decorated Aliased.
    pub assume_no_aliasing: bool,
    /// No trial relies on robust access.
    pub assume_in_bounds: bool,
    /// Floats must have the same bits, whatever the first module's rules allow.
    pub strict_floats: bool,
    /// The second module may drop outputs from its interface.
    pub remove_outputs: bool,
}

impl Options {
    /// What the interpreter needs of them.
    pub(crate) fn for_trials(&self) -> interp::Options {
        interp::Options {
            seed: self.seed,
            trials: self.trials,
            pinned: self.set.clone(),
            assume_no_aliasing: self.assume_no_aliasing,
            assume_in_bounds: self.assume_in_bounds,
            strict_floats: self.strict_floats,
            remove_outputs: self.remove_outputs,
        }
    }
}

impl From<&Optimizer> for Options {
    /// The options that suit what `optimizer` was told to assume.
    fn from(optimizer: &Optimizer) -> Self {
        Self {
            validator: optimizer.validator_options(),
            assume_no_aliasing: optimizer.options.assume_no_aliasing,
            assume_in_bounds: optimizer.options.assume_in_bounds,
            strict_floats: optimizer.options.strict_floats,
            remove_outputs: optimizer.options.remove_outputs,
            ..Self::default()
        }
    }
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
    /// The difference, or why most or all trials were inconclusive. Each is with the module that
    /// it quotes.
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
/// [`crate::ErrorKind::Binary`] or [`crate::ErrorKind::Invalid`] if either is not a valid module,
/// and [`crate::ErrorKind::Options`] if a constant in [`Options::set`] does not suit the first.
pub fn verify(before: &[u32], after: &[u32], options: &Options) -> Result<Report> {
    crate::guard::contain("the interpreter", || compare(before, after, options))
}

fn compare(before: &[u32], after: &[u32], options: &Options) -> Result<Report> {
    let before = Binary::parse(before)?;
    let after = Binary::parse(after)?;
    let before = Loaded::new(&before, &options.validator)?;
    let after = Loaded::new(&after, &options.validator)?;
    let results = interp::verify(&before.module, &after.module, &options.for_trials());
    let results = results.map_err(|problem| Error::options(problem, None))?;
    let entry_points = results
        .into_iter()
        .map(|result| report(result, [&before, &after]));
    Ok(Report {
        entry_points: entry_points.collect(),
    })
}

/// Words the `result` of one entry point of these two `modules`.
pub(crate) fn report(result: interp::EntryPointResult, modules: [&Loaded; 2]) -> EntryPointReport {
    let name = modules[0].module.entry_point_name(result.entry_point);
    let mut report = EntryPointReport {
        name: name.to_string(),
        verdict: Verdict::Same,
        coverage: result.coverage,
        diagnostics: Vec::new(),
        inputs: Vec::new(),
    };
    let (headline, finding) = match result.verdict {
        interp::Verdict::Same => return report,
        interp::Verdict::ThinlyTested(finding) => {
            let message = format!(
                "most trials of `{name}` were inconclusive: {}",
                finding.message
            );
            (Diagnostic::warning("mostly-inconclusive", message), finding)
        }
        interp::Verdict::Inconclusive(finding) => {
            report.verdict = Verdict::Inconclusive;
            let message = format!("`{name}` could not be checked: {}", finding.message);
            (Diagnostic::warning("inconclusive", message), finding)
        }
        interp::Verdict::Different(finding) => {
            report.verdict = Verdict::Different;
            let message = format!("`{name}` differs: {}", finding.message);
            (Diagnostic::error("difference", message), finding)
        }
    };
    report.diagnostics = diagnose(headline, &finding, modules);
    report.inputs = finding.inputs;
    report
}

/// A diagnostic quotes one module, so a finding about both takes two.
fn diagnose(
    mut headline: Diagnostic,
    finding: &Finding,
    modules: [&Loaded; 2],
) -> Vec<(Side, Diagnostic)> {
    let shown = finding.inputs.iter().take(INPUTS_SHOWN);
    headline
        .help
        .extend(shown.map(|input| format!("with {input}")));
    if let Some(more @ 1..) = finding.inputs.len().checked_sub(INPUTS_SHOWN) {
        let help = format!("and {more} more inputs, which `spirvana verify --show-inputs` lists");
        headline.help.push(help);
    }

    let first_side = finding
        .places
        .first()
        .map_or(Side::Before, |&(side, ..)| side);
    let mut note = Diagnostic::new(Severity::Note, "difference", "in the second module");
    for &(side, id, label) in &finding.places {
        let diagnostic = if side == first_side {
            &mut headline
        } else {
            &mut note
        };
        diagnostic
            .places
            .extend(modules[side as usize].place(id, label));
    }
    let note = (!note.places.is_empty()).then_some((Side::After, note));
    [(first_side, headline)].into_iter().chain(note).collect()
}

/// A module that is ready for the interpreter, and whose instructions can be quoted.
pub(crate) struct Loaded<'b> {
    binary: &'b Binary<'b>,
    pub module: Module,
    quoter: OnceCell<Quoter>,
}

impl<'b> Loaded<'b> {
    /// Validates `binary`, since the interpreter relies on that, and loads it.
    pub fn new(binary: &'b Binary, validator: &val::Options) -> Result<Self> {
        let mut loader = Optimizer::new(validator.target_env);
        loader.options.max_id_bound = validator.limits.id_bound;
        loader.validator = validator.clone();
        Ok(Self {
            binary,
            module: loader.load(binary)?,
            quoter: OnceCell::new(),
        })
    }

    /// The instruction `id` with its source line.
    pub fn place(&self, id: Id, label: &str) -> Option<Place> {
        let instruction = self.binary.instruction(self.module.input_index(id)?);
        let quoter = self.quoter.get_or_init(|| Quoter::new(self.binary));
        Some(quoter.place(instruction).labelled(label))
    }
}
