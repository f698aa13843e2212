//! Executing a shader without a GPU.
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

use std::cell::LazyCell;
use std::collections::BTreeMap;

use spirvana_core::{Binary, Quoter};
pub use spirvana_interp::Job;
use spirvana_interp::{FaultKind, RunError};
use spirvana_ir::{Id, Module};

use crate::{Diagnostic, Error, ErrorKind, Result, val};

/// What an entry point did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Results {
    /// An object with `instructions`, and any of `buffers`, `outputs`, `images` and `discarded`.
    pub data: serde_json::Value,
    /// The bytes of the storage buffers, by name.
    pub raw: BTreeMap<String, Vec<u8>>,
    /// The undefined values that reached the results.
    pub warnings: Vec<Diagnostic>,
}

/// Executes the entry point called `name`, or the only one.
///
/// # Errors
/// [`ErrorKind::Binary`] or [`ErrorKind::Invalid`] for a bad module, [`ErrorKind::Options`] if `name` or `job` does
/// not suit it, and [`ErrorKind::Failed`] for undefined behavior, an unsupported instruction or an endless loop.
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
    let module = crate::verify::load(&binary, validator)?;
    let quoter = LazyCell::new(|| Quoter::new(&binary));
    let place = |id: Id| {
        module
            .input_index(id)
            .map(|index| quoter.place(binary.instruction(index)))
    };
    let results = spirvana_interp::run(&module, entry_point(&module, name)?, job).map_err(
        |error| match error {
            RunError::Job(problem) => Error::options(problem, None),
            RunError::Fault(fault) => {
                let code = match fault.kind {
                    FaultKind::UndefinedBehavior => "undefined-behavior",
                    FaultKind::Unsupported => "unsupported",
                    FaultKind::Limit => "limit",
                };
                let places = place(fault.at)
                    .into_iter()
                    .chain(place(fault.origin).map(|place| place.labelled("it comes from here")));
                Error::new(
                    ErrorKind::Failed,
                    [places.fold(Diagnostic::error(code, fault.message), Diagnostic::at)],
                )
            }
        },
    )?;
    let warnings = results.undefined.into_iter().map(|(origin, result)| {
        let warning = Diagnostic::warning(
            "undefined-value",
            format!("an undefined value reaches {result}"),
        );
        place(origin).into_iter().fold(warning, Diagnostic::at)
    });
    Ok(Results {
        data: results.data,
        raw: results.raw,
        warnings: warnings.collect(),
    })
}

fn entry_point(module: &Module, name: Option<&str>) -> Result<Id> {
    let all = module.entry_points().map(|entry| entry.0);
    let found: Vec<Id> = all
        .clone()
        .filter(|&id| name.is_none_or(|name| module.entry_point_name(id) == name))
        .collect();
    let problem = match (&found[..], name) {
        (&[id], _) => return Ok(id),
        ([], None) => return Err(Error::options("the module has no entry point", None)),
        (_, None) => "the module has more than one entry point, and none is named".into(),
        ([], Some(name)) => format!("the module has no entry point `{name}`"),
        (_, Some(name)) => format!("more than one entry point is called `{name}`"),
    };
    let names: Vec<_> = all.map(|id| module.entry_point_name(id)).collect();
    Err(Error::options(
        problem,
        format!("its entry points are {}", names.join(", ")),
    ))
}
