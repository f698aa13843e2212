//! The module `spirvana._native`, which the typed Python package wraps. Every tool runs with the
//! GIL released.

#![forbid(unsafe_code)]

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use spirvana_bindings as tools;

pyo3::create_exception!(
    spirvana._native,
    ToolError,
    PyException,
    "Its argument describes the error in JSON."
);

/// Runs `work` with the GIL released.
fn detached<T: Send>(
    python: Python<'_>,
    work: impl FnOnce() -> spirvana::Result<T> + Send,
) -> PyResult<T> {
    python
        .detach(work)
        .map_err(|error| ToolError::new_err(tools::describe(&error)))
}

fn bytes(python: Python<'_>, output: &tools::Output) -> Py<PyBytes> {
    PyBytes::new(python, output.as_bytes()).unbind()
}

#[pyfunction]
fn run(
    python: Python<'_>,
    tool: &str,
    options: &str,
    inputs: Vec<PyBackedBytes>,
) -> PyResult<(Py<PyBytes>, String)> {
    let inputs: Vec<&[u8]> = inputs.iter().map(AsRef::as_ref).collect();
    let reply = detached(python, || tools::run(tool, options, &inputs))?;
    Ok((bytes(python, &reply.output), reply.details))
}

/// Runs the `spirvana` command for the script `launcher`, and gives the status to exit with.
#[pyfunction]
fn command(launcher: PathBuf, arguments: Vec<OsString>) -> u8 {
    spirvana_cli::set_launcher(launcher);
    spirvana_cli::run(arguments)
}

#[pyclass(frozen)]
struct Specializer(spirvana::Specializer);

#[pymethods]
impl Specializer {
    #[new]
    fn new(python: Python<'_>, options: &str, module: &[u8]) -> PyResult<Self> {
        detached(python, || tools::specializer(options, module)).map(Self)
    }

    fn constants(&self) -> String {
        tools::constants(&self.0)
    }

    fn specialize(&self, python: Python<'_>, values: &str) -> PyResult<Py<PyBytes>> {
        detached(python, || tools::specialize(&self.0, values))
            .map(|variant| bytes(python, &variant))
    }

    fn specialize_all(&self, python: Python<'_>, request: &str) -> PyResult<(Py<PyBytes>, String)> {
        let reply = detached(python, || tools::specialize_all(&self.0, request))?;
        Ok((bytes(python, &reply.output), reply.details))
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Specializer, ToolError, command, run};

    #[pymodule_export]
    const VERSION: &str = spirvana::VERSION;
}
