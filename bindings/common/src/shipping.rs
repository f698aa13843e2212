//! Many variants in one call, and debug side files.

use serde_json::{Value, from_value, json};
use spirvana::specialize::BatchOptions;
use spirvana::symbolize::{Address, Symbolizer};
use spirvana::{Diagnostic, Error, Result, Specializer, words_from_bytes};

use crate::options::unreadable;
use crate::{Output, Reply, options};

/// Many variants of the specializer's module. `request` is JSON: the `variants`, each as pairs of
/// strings, the number of `jobs`, and whether to `split_debug`. The output is the modules and then
/// their side files. The details have the `sizes` of those in bytes, and `module_of`.
pub fn specialize_all(specializer: &Specializer, request: &str) -> Result<Reply> {
    let mut request: Value = serde_json::from_str(request).map_err(unreadable)?;
    let mut take = |key| request.get_mut(key).map(Value::take).unwrap_or_default();
    let wanted: Vec<Vec<(String, String)>> = from_value(take("variants")).map_err(unreadable)?;
    let options = BatchOptions {
        jobs: from_value(take("jobs")).map_err(unreadable)?,
        split_debug: from_value(take("split_debug")).map_err(unreadable)?,
        on_progress: None,
    };
    let variants = specializer.specialize_all(&wanted, &options)?;
    let modules = variants.modules.iter().map(|variant| &variant.words[..]);
    let side_files = variants.modules.iter();
    let side_files = side_files.filter_map(|variant| variant.side_file.as_deref());
    let files = Vec::from_iter(modules.chain(side_files));
    Ok(packed(&files, &variants.warnings, &variants.module_of))
}

/// The output is the module to ship and then its side file. The details have their `sizes`.
pub fn split_debug(options: &str, module: &[u8]) -> Result<Reply> {
    let split = options::optimizer(options)?.split_debug(&words_from_bytes(module)?)?;
    let files = [&split.words[..], &split.side_file];
    Ok(packed(&files, &split.warnings, &[]))
}

fn packed(files: &[&[u32]], warnings: &[Diagnostic], module_of: &[usize]) -> Reply {
    let details = json!({
        "sizes": Vec::from_iter(files.iter().map(|&words| size_of_val(words))),
        "module_of": module_of,
        "warnings": spirvana::json::diagnostics(warnings),
    });
    Reply {
        output: Output::Module(files.concat()),
        details: details.to_string(),
    }
}

/// The JSON of a symbol. `address` is an object with one key, which says how its number counts.
pub fn symbolize(address: &str, side_file: &[u8], shipped: Option<&[u8]>) -> Result<String> {
    let mut addresses = Vec::new();
    for (name, setting) in options::settings(address)? {
        addresses.push(match name.as_str() {
            "id" => Address::Id(setting.number()?),
            "index" => Address::Index(setting.number()? as usize),
            "instruction" => Address::Instruction(setting.number()? as usize),
            "offset" => Address::Offset(setting.number()? as usize),
            "word" => Address::Word(setting.number()? as usize),
            _ => return Err(setting.unknown()),
        });
    }
    let [address] = addresses[..] else {
        let problem = "give one of `id`, `index`, `instruction`, `offset` and `word`";
        return Err(Error::options(problem, None));
    };
    let symbol = symbolizer(side_file, shipped)?.symbolize(address)?;
    Ok(symbol.to_json().to_string())
}

/// The text of `module` with its source: its own, or that of `side_file`.
pub fn disassemble(options: &str, module: &[u8], side_file: Option<&[u8]>) -> Result<String> {
    let symbolizer = match side_file {
        Some(side_file) => symbolizer(side_file, Some(module))?,
        None => symbolizer(module, None)?,
    };
    let text = symbolizer.disassemble(&options::disassembler(options)?);
    Ok(String::from_utf8_lossy(&text).into())
}

/// `true` or `false`.
pub fn is_side_file_of(side_file: &[u8], shipped: &[u8]) -> Result<String> {
    let shipped = words_from_bytes(shipped)?;
    let candidate = words_from_bytes(side_file);
    let is_match = candidate.is_ok_and(|words| Symbolizer::is_side_file_of(&words, &shipped));
    Ok(is_match.to_string())
}

fn symbolizer(side_file: &[u8], shipped: Option<&[u8]>) -> Result<Symbolizer> {
    let symbolizer = Symbolizer::new(&words_from_bytes(side_file)?)?;
    if let Some(shipped) = shipped {
        symbolizer.check(&words_from_bytes(shipped)?)?;
    }
    Ok(symbolizer)
}
