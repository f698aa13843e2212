//! `spirvana link`.

use std::path::PathBuf;

use lexopt::Arg::{Long, Short, Value};
use lexopt::Parser;
use spirvana::link::{Input, Options, Variants, link};
use spirvana::{Diagnostic, Error, ErrorKind, TargetEnv};

use crate::stop::{Outcome, Stop};
use crate::{arguments, files};

pub fn help() -> String {
    "Link modules into one.

Usage: spirvana link [OPTIONS] FILE... [-o OUTPUT]

Options:
  -o FILE                       Where to write [default: out.spv]
  --target-env ENV              What *.spvasm inputs are assembled for [default: spv1.6]
  --create-library              Keep the exports
  --allow-partial-linkage       Keep the imports that nothing exports
  --allow-pointer-mismatch      Cast pointer arguments where import and export differ in pointee type
  --use-highest-version         Take inputs of different versions, and give the result the highest
  --verify-ids                  Accepted for spirv-link's sake: the result's ids are always unique
  --fnvar-targets FILE          CSV of module,target,features: which inputs are variants of the
                                first, and for what
  --fnvar-architectures FILE    CSV of module,category,family,op,architecture, likewise
  --fnvar-capabilities          A variant also needs the device to have its capabilities
"
    .into()
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut options = Options::default();
    let mut paths = Vec::new();
    let mut tables = Vec::new();
    let mut output = PathBuf::from("out.spv");
    let mut env = TargetEnv::default();
    while let Some(argument) = parser.next()? {
        match argument {
            Short('o') => output = parser.value()?.into(),
            Long("target-env") => env = arguments::target_env(parser)?,
            Long("create-library") => options.create_library = true,
            Long("allow-partial-linkage") => options.allow_partial_linkage = true,
            Long("allow-pointer-mismatch") => options.allow_pointer_mismatch = true,
            Long("use-highest-version") => options.use_highest_version = true,
            Long("verify-ids") => {}
            Long("fnvar-targets") => {
                tables.push(read_table(parser, &mut options, Variants::read_targets)?)
            }
            Long("fnvar-architectures") => tables.push(read_table(
                parser,
                &mut options,
                Variants::read_architectures,
            )?),
            Long("fnvar-capabilities") => {
                options.variants.get_or_insert_default().check_capabilities = true
            }
            Value(path) => paths.push(PathBuf::from(path)),
            other => return Err(other.into()),
        }
    }
    if paths.is_empty() {
        return Err(Stop::Misuse("no input is named".into()));
    }
    files::refuse_overwrite(&output, &tables)?;
    let mut modules = Vec::new();
    for path in &paths {
        modules.push((files::display_name(path), files::read_module(path, env)?));
    }
    let inputs: Vec<Input> = modules
        .iter()
        .map(|(name, words)| Input { name, words })
        .collect();
    files::write_module(&output, &link(&inputs, &options)?)
}

/// Reads the CSV file that the next argument names into `options`, and gives its path.
fn read_table(
    parser: &mut Parser,
    options: &mut Options,
    read: fn(&mut Variants, &str) -> Result<(), Diagnostic>,
) -> Outcome<PathBuf> {
    let path = PathBuf::from(parser.value()?);
    let text = files::read_text(&path)?;
    read(options.variants.get_or_insert_default(), &text)
        .map_err(|diagnostic| Error::new(ErrorKind::Options, [diagnostic]))
        .map_err(Stop::in_file(&path))?;
    Ok(path)
}
