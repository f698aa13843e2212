//! What the JSON files that users write have in common: a version, and one list.

use serde_json::Value;

/// The list under `key` in `text`, which is a `kind` of file that must have this `version`.
pub fn entries(text: &str, kind: &str, version: u64, key: &str) -> Result<Vec<Value>, String> {
    let mut document: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
    match document.get("version") {
        Some(found) if *found == version => {}
        Some(found) => return Err(format!("the {kind} has version {found}, not {version}")),
        None => return Err(format!("the {kind} has no `version`")),
    }
    refuse_other_keys(&document, &["version", key])?;
    match document[key].take() {
        Value::Array(entries) => Ok(entries),
        _ => Err(format!("`{key}` must be a list")),
    }
}

pub fn refuse_other_keys(object: &Value, known: &[&str]) -> Result<(), String> {
    let mut keys = object.as_object().ok_or("expected an object")?.keys();
    match keys.find(|key| !known.contains(&key.as_str())) {
        Some(key) => Err(format!("`{key}` is none of {}", known.join(", "))),
        None => Ok(()),
    }
}
