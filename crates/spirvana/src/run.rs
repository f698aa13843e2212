//! Executing a shader or kernel without a GPU. Inputs and results are all in memory.
//!
//! ```
//! # fn double(words: &[u32]) -> spirvana::Result<()> {
//! let data = serde_json::json!({ "buffers": { "0:0": [1, 2, 3] } });
//! let job = spirvana::run::Job { data, workgroups: [3, 1, 1], ..Default::default() };
//! let results = spirvana::run::run(words, None, &job, &Default::default())?;
//! assert_eq!(results.data["buffers"]["0:0"]["values"], serde_json::json!([2, 4, 6]));
//! # Ok(())
//! # }
//! ```

use std::collections::BTreeMap;

use spirvana_core::Binary;
pub use spirvana_interp::{Check, Job, Texture};
use spirvana_interp::{Fault, RunError};
use spirvana_ir::{Id, Module};

use crate::verify::Loaded;
use crate::{Diagnostic, Error, ErrorKind, Result, Severity, val};

/// How many of the lines that a failed run printed its error repeats.
const PRINTED_LINES_SHOWN: usize = 100;

/// What an entry point did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Results {
    /// An object with `instructions`, and any of `buffers`, `memory`, `outputs`, `images`,
    /// `printed` and `discarded`.
    pub data: serde_json::Value,
    /// The bytes of what is in `buffers` and `memory`, by name.
    pub raw: BTreeMap<String, Vec<u8>>,
    /// The images that were given or written, by name.
    pub images: BTreeMap<String, Texture>,
    /// The undefined values that reached the results.
    pub warnings: Vec<Diagnostic>,
}

/// Executes the entry point called `name`, or the only one.
///
/// # Errors
/// - [`ErrorKind::Binary`] or [`ErrorKind::Invalid`] for a bad module.
/// - [`ErrorKind::Options`] if `name` or `job` does not suit it.
/// - [`ErrorKind::Failed`] for undefined behavior, a failed [`Check`], an unsupported instruction,
///   an endless loop, or results that are not those under `expect`.
pub fn run(
    words: &[u32],
    name: Option<&str>,
    job: &Job,
    validator: &val::Options,
) -> Result<Results> {
    crate::guard::contain("the interpreter", || execute(words, name, job, validator))
}

fn execute(
    words: &[u32],
    name: Option<&str>,
    job: &Job,
    validator: &val::Options,
) -> Result<Results> {
    let binary = Binary::parse(words)?;
    let loaded = Loaded::new(&binary, validator)?;
    let entry_point = entry_point(&loaded.module, name)?;
    let results = match spirvana_interp::run(&loaded.module, entry_point, job) {
        Ok(results) => results,
        Err(RunError::Job(problem)) => return Err(Error::options(problem, None)),
        Err(RunError::Failed { faults, printed }) => {
            let errors = faults.into_iter().map(|fault| diagnose(&loaded, fault));
            return Err(Error::new(
                ErrorKind::Failed,
                errors.chain(last_printed(&printed)),
            ));
        }
    };
    let warnings = results.undefined.into_iter().map(|(origin, result)| {
        let message = format!("an undefined value reaches {result}");
        let mut warning = Diagnostic::warning("undefined-value", message);
        warning.places.extend(loaded.place(origin, ""));
        warning
    });
    Ok(Results {
        data: results.data,
        raw: results.raw,
        images: results.images,
        warnings: warnings.collect(),
    })
}

fn diagnose(loaded: &Loaded, fault: Fault) -> Diagnostic {
    let mut error = Diagnostic::error(fault.kind.code(), fault.message);
    error
        .places
        .extend(fault.at.and_then(|id| loaded.place(id, "")));
    // An instruction may race with itself, and is then quoted once.
    let related = fault.related.filter(|&(id, _)| Some(id) != fault.at);
    error
        .places
        .extend(related.and_then(|(id, label)| loaded.place(id, label)));
    error
}

/// What a failed run printed is often why it was run.
fn last_printed(printed: &[String]) -> Option<Diagnostic> {
    let shown = &printed[printed.len().saturating_sub(PRINTED_LINES_SHOWN)..];
    let message = format!(
        "it printed {} lines, and the last were these",
        printed.len()
    );
    let mut note = Diagnostic::new(Severity::Note, "printed", message);
    note.help
        .extend(shown.iter().map(|line| line.trim_end().to_owned()));
    (!printed.is_empty()).then_some(note)
}

fn entry_point(module: &Module, name: Option<&str>) -> Result<Id> {
    let all = module.entry_points().map(|(id, _)| id);
    let is_wanted = |&id: &Id| name.is_none_or(|name| module.entry_point_name(id) == name);
    let found: Vec<Id> = all.clone().filter(is_wanted).collect();
    let problem = match (&found[..], name) {
        (&[id], _) => return Ok(id),
        ([], None) => return Err(Error::options("the module has no entry point", None)),
        (_, None) => "the module has more than one entry point, and none is named".into(),
        ([], Some(name)) => format!("the module has no entry point `{name}`"),
        (_, Some(name)) => format!("more than one entry point is called `{name}`"),
    };
    let names: Vec<_> = all.map(|id| module.entry_point_name(id)).collect();
    let help = format!("its entry points are {}", names.join(", "));
    Err(Error::options(problem, help))
}
