//! The two JSON files of `specialize`: the list of variants to make, and the index of the results.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Map, Value, json};
use spirvana::Error;

use crate::documents::{self, refuse_other_keys};
use crate::files;
use crate::stop::{Outcome, Stop};

/// The version of the lists that this program reads, and of the indexes that it writes.
const VERSION: u64 = 1;

/// A variant to make.
#[derive(Default)]
pub struct Wanted {
    /// What the list calls it.
    pub name: Option<String>,
    pub values: Vec<(String, String)>,
}

/// The variants of the list at `path`. There is at least one.
pub fn read(path: &Path) -> Outcome<Vec<Wanted>> {
    parse(&files::read_text(path)?).map_err(|problem| {
        let form = r#"{"version": 1, "variants": [{"name": "low", "values": {"fog": false}}]}"#;
        Stop::in_file(path)(Error::options(problem, format!("a list is {form}")))
    })
}

fn parse(text: &str) -> Result<Vec<Wanted>, String> {
    let entries = documents::entries(text, "list", VERSION, "variants")?;
    if entries.is_empty() {
        return Err("the list has no variants".into());
    }
    let mut variants = Vec::new();
    let mut names = HashSet::new();
    for (position, entry) in entries.iter().enumerate() {
        let at_entry = |problem| format!("in variants[{position}]: {problem}");
        let variant = parse_variant(entry).map_err(at_entry)?;
        if let Some(name) = &variant.name
            && !names.insert(name.clone())
        {
            return Err(at_entry(format!("an earlier one is called `{name}` too")));
        }
        variants.push(variant);
    }
    Ok(variants)
}

fn parse_variant(entry: &Value) -> Result<Wanted, String> {
    refuse_other_keys(entry, &["name", "values"])?;
    let name = match entry.get("name") {
        Some(name) => Some(name.as_str().ok_or("`name` must be a string")?.to_owned()),
        None => None,
    };
    let object = entry["values"].as_object();
    let mut values = Vec::new();
    for (key, value) in object.ok_or("`values` must be an object")? {
        let text = match value {
            Value::Bool(_) | Value::Number(_) => value.to_string(),
            Value::String(text) => text.clone(),
            _ => return Err(format!("`{key}` must be a number, a string, true or false")),
        };
        values.push((key.clone(), text));
    }
    Ok(Wanted { name, values })
}

/// The text of an index, with a line for each variant, given the name of each one's file.
pub fn index<'a>(variants: &[Wanted], files: impl Iterator<Item = &'a Path>) -> String {
    let mut lines = Vec::new();
    for (variant, file) in variants.iter().zip(files) {
        let pairs = variant.values.iter();
        let values = Map::from_iter(pairs.map(|(key, text)| (key.clone(), as_json(text))));
        let mut entry = json!({ "values": values, "file": file.to_string_lossy() });
        if let Some(name) = &variant.name {
            entry["name"] = json!(name);
        }
        lines.push(format!("    {entry}"));
    }
    let lines = lines.join(",\n");
    format!("{{\n  \"version\": {VERSION},\n  \"variants\": [\n{lines}\n  ]\n}}\n")
}

/// A value stays a string only where JSON has no other way to write it, as for `0x10`.
fn as_json(text: &str) -> Value {
    match serde_json::from_str(text) {
        Ok(value @ (Value::Bool(_) | Value::Number(_))) => value,
        _ => text.into(),
    }
}
