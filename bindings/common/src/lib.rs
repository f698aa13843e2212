//! What the Python and JavaScript packages share: the tools, with modules as bytes and everything
//! else as JSON.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod execution;
mod options;
mod pipeline;
mod reflect;
mod shipping;

use serde_json::{Value, json};
use spirvana::device::Device;
use spirvana::{Diagnostic, Error, Result, Specializer, link, words_as_bytes, words_from_bytes};

pub use crate::shipping::specialize_all;

/// What a tool gives.
#[derive(Default)]
pub struct Reply {
    /// Its result.
    pub output: Output,
    /// JSON: the warnings of a tool, its report, the constants of a specializer, or an error.
    /// Empty if there is nothing to say.
    pub details: String,
}

/// A result in the form in which the tool made it, so that it is copied only on its way out.
#[derive(Default)]
pub enum Output {
    /// From the validator, and from a tool that failed.
    #[default]
    Nothing,
    /// The words of a module.
    Module(Vec<u32>),
    /// Assembly, JSON or source code.
    Text(String),
    /// The buffers and images of a run, one after another.
    Bytes(Vec<u8>),
}

impl Output {
    /// A module in the host's byte order, or text in UTF-8.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Nothing => &[],
            Self::Module(words) => words_as_bytes(words),
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

/// Runs the tool of this name. `options` is a JSON object.
pub fn run(tool: &str, options: &str, inputs: &[&[u8]]) -> Result<Reply> {
    let mut warnings = Vec::new();
    let output = match (tool, inputs) {
        ("validate-pipeline", modules) => return pipeline::validate(options, modules),
        ("optimize-pipeline", modules) => return pipeline::optimize(options, modules),
        ("verify-pipeline", modules) => return pipeline::verify(options, modules),
        ("assemble", [text]) => Output::Module(spirvana::assemble(
            text,
            &options::assembler(options, text)?,
        )?),
        ("disassemble", [module]) => Output::Text(spirvana::disassemble(
            &words_from_bytes(module)?,
            &options::disassembler(options)?,
        )?),
        ("validate", [module, device_files @ ..]) => {
            warnings = validate(module, device_files, options)?;
            Output::Nothing
        }
        ("optimize", [module]) => {
            let optimized = options::optimizer(options)?.run(&words_from_bytes(module)?)?;
            warnings = optimized.warnings;
            Output::Module(optimized.words)
        }
        ("split-debug", [module]) => return shipping::split_debug(options, module),
        ("symbolize", [side_file, shipped @ ..]) => Output::Text(shipping::symbolize(
            options,
            side_file,
            shipped.first().copied(),
        )?),
        ("disassemble-with-source", [module, side_file @ ..]) => Output::Text(
            shipping::disassemble(options, module, side_file.first().copied())?,
        ),
        ("is-side-file-of", [side_file, shipped]) => {
            Output::Text(shipping::is_side_file_of(side_file, shipped)?)
        }
        ("report", [module, title]) => Output::Text(spirvana::report::page(
            &options::optimizer(options)?,
            &words_from_bytes(module)?,
            &String::from_utf8_lossy(title),
        )?),
        ("run", [module, attachments @ ..]) => return execution::run(options, module, attachments),
        ("verify", [before, after]) => return execution::verify(options, before, after),
        ("lint", [module]) => return execution::lint(options, module),
        ("reflect", modules) => Output::Text(reflect::run(options, modules)?),
        ("link", modules) => Output::Module(link_modules(modules, &options::linker(options)?)?),
        _ => {
            return Err(Error::options(
                format!("no tool `{tool}` takes {} inputs", inputs.len()),
                None,
            ));
        }
    };
    let mut details = String::new();
    if !warnings.is_empty() {
        details = spirvana::json::diagnostics(&warnings).to_string();
    }
    Ok(Reply { output, details })
}

fn validate(module: &[u8], device_files: &[&[u8]], json: &str) -> Result<Vec<Diagnostic>> {
    let (options, policy, profile) = options::validator(json)?;
    let words = words_from_bytes(module)?;
    match (device_files, profile) {
        ([], None) => spirvana::val::diagnose(&words, &options, policy),
        ([], Some(_)) => Err(Error::options("`profile` needs a `device`", None)),
        (files, profile) => {
            let device = Device::from_profiles(files, profile.as_deref())?;
            spirvana::device::validate(&words, &device, &options, policy)
        }
    }
}

fn link_modules(modules: &[&[u8]], options: &link::Options) -> Result<Vec<u32>> {
    let mut named = Vec::new();
    for (index, module) in modules.iter().enumerate() {
        named.push((format!("modules[{index}]"), words_from_bytes(module)?));
    }
    let inputs: Vec<_> = named
        .iter()
        .map(|(name, words)| link::Input { name, words })
        .collect();
    link::link(&inputs, options)
}

/// Reads a module to specialize, under the options of `optimize`.
pub fn specializer(options: &str, module: &[u8]) -> Result<Specializer> {
    Specializer::new(&words_from_bytes(module)?, options::optimizer(options)?)
}

/// The constants that can be set, as JSON pairs of a `SpecId` and a name.
pub fn constants(specializer: &Specializer) -> String {
    let pairs = specializer
        .constants()
        .iter()
        .map(|constant| json!([constant.spec_id, constant.name]));
    pairs.collect::<Value>().to_string()
}

/// A variant of the specializer's module. `values` is JSON: pairs of strings.
pub fn specialize(specializer: &Specializer, values: &str) -> Result<Output> {
    let values: Vec<(String, String)> =
        serde_json::from_str(values).map_err(options::unreadable)?;
    specializer.specialize(&values).map(Output::Module)
}

/// An error as a JSON object.
pub fn describe(error: &Error) -> String {
    let description = json!({
        "kind": format!("{:?}", error.kind()).to_lowercase(),
        "message": error.render("<input>", false),
        "diagnostics": spirvana::json::diagnostics(error.diagnostics()),
    });
    description.to_string()
}
