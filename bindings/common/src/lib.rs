//! What the Python and JavaScript packages share: the tools, with modules as bytes and everything else as JSON.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod options;

use serde_json::{Value, json};
use spirvana::{Diagnostic, Error, Result, Specializer, link, words_as_bytes, words_from_bytes};

/// What a tool gives.
pub struct Reply {
    /// A module, or text in UTF-8.
    pub output: Vec<u8>,
    /// JSON: the warnings of a tool, the constants of a specializer, or an error.
    pub details: String,
}

impl Reply {
    fn new(output: impl Into<Vec<u8>>, warnings: &[Diagnostic]) -> Self {
        Self { output: output.into(), details: spirvana::json::diagnostics(warnings).to_string() }
    }

    fn module(words: &[u32]) -> Self {
        Self::new(words_as_bytes(words), &[])
    }
}

/// Runs the tool of this name. `options` is a JSON object.
pub fn run(tool: &str, options: &str, inputs: &[&[u8]]) -> Result<Reply> {
    match (tool, inputs) {
        ("assemble", [text]) => Ok(Reply::module(&spirvana::assemble(text, &options::assembler(options, text)?)?)),
        ("disassemble", [module]) => {
            Ok(Reply::new(spirvana::disassemble(&words_from_bytes(module)?, &options::disassembler(options)?)?, &[]))
        }
        ("validate", [module]) => {
            spirvana::validate(&words_from_bytes(module)?, &options::validator(options)?)?;
            Ok(Reply::module(&[]))
        }
        ("optimize", [module]) => {
            let optimized = options::optimizer(options)?.run(&words_from_bytes(module)?)?;
            Ok(Reply::new(words_as_bytes(&optimized.words), &optimized.warnings))
        }
        ("link", modules) => Ok(Reply::module(&link_modules(modules, &options::linker(options)?)?)),
        _ => Err(Error::options(format!("no tool `{tool}` takes {} inputs", inputs.len()), None)),
    }
}

fn link_modules(modules: &[&[u8]], options: &link::Options) -> Result<Vec<u32>> {
    let read = |(index, module): (_, &&[u8])| Ok((format!("modules[{index}]"), words_from_bytes(module)?));
    let modules: Vec<_> = modules.iter().enumerate().map(read).collect::<Result<_>>()?;
    let inputs: Vec<_> = modules.iter().map(|(name, words)| link::Input { name, words }).collect();
    link::link(&inputs, options)
}

/// Reads a module to specialize, under the options of `optimize`.
pub fn specializer(options: &str, module: &[u8]) -> Result<Specializer> {
    Specializer::new(&words_from_bytes(module)?, options::optimizer(options)?)
}

/// The constants that can be set, as JSON pairs of a `SpecId` and a name.
pub fn constants(specializer: &Specializer) -> String {
    let pairs = specializer.constants().iter().map(|constant| json!([constant.spec_id, constant.name]));
    pairs.collect::<Value>().to_string()
}

/// A variant of the specializer's module. `values` is JSON: pairs of strings.
pub fn specialize(specializer: &Specializer, values: &str) -> Result<Vec<u8>> {
    let values: Vec<(String, String)> = serde_json::from_str(values).map_err(options::unreadable)?;
    Ok(words_as_bytes(&specializer.specialize(&values)?).to_vec())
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
