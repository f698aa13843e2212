//! Reflection, which gives JSON or the source code of host structs.

use serde_json::{Value, from_value};
use spirvana::reflect::{Input, Language, Options, reflect};
use spirvana::{Result, words_from_bytes};

use crate::options::unreadable;

/// `request` is JSON: the `names` of the modules, the pairs of strings to `set`, the
/// `entry_points`, and a `language` if host structs are wanted.
pub fn run(request: &str, modules: &[&[u8]]) -> Result<String> {
    let mut request: Value = serde_json::from_str(request).map_err(unreadable)?;
    let mut take = |key| request.get_mut(key).map(Value::take).unwrap_or_default();
    let names: Vec<String> = from_value(take("names")).map_err(unreadable)?;
    let language: Option<String> = from_value(take("language")).map_err(unreadable)?;
    let language: Option<Language> = language.map(|name| name.parse()).transpose()?;
    let options = Options {
        set: from_value(take("set")).map_err(unreadable)?,
        entry_points: from_value(take("entry_points")).map_err(unreadable)?,
    };

    let words = modules.iter().map(|module| words_from_bytes(module));
    let words: Vec<Vec<u32>> = words.collect::<Result<_>>()?;
    let named = names.iter().zip(&words);
    let inputs: Vec<Input> = named.map(|(name, words)| Input { name, words }).collect();
    let pipeline = reflect(&inputs, &options)?;
    Ok(match language {
        Some(language) => pipeline.host_structs(language),
        None => pipeline.to_json(),
    })
}
