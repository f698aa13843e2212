//! Diagnostics as JSON, in the form of `spirvana val --format json`.

use serde_json::{Value, json};

use crate::{Diagnostic, Location, Place, SourceLine};

/// An array with an object for each diagnostic.
pub fn diagnostics(diagnostics: &[Diagnostic]) -> Value {
    diagnostics.iter().map(diagnostic).collect()
}

fn diagnostic(diagnostic: &Diagnostic) -> Value {
    json!({
        "severity": diagnostic.severity.name(),
        "code": diagnostic.code,
        "vuid": diagnostic.vuid,
        "message": diagnostic.message,
        "places": diagnostic.places.iter().map(place).collect::<Value>(),
        "help": diagnostic.help,
    })
}

fn place(place: &Place) -> Value {
    let mut value = match place.location {
        Location::Text { line, column, .. } => json!({ "line": line, "column": column }),
        Location::Instruction { index, offset } => {
            json!({ "instruction": index + 1, "word": offset })
        }
    };
    if let Some(file) = &place.file {
        value["file"] = json!(file);
    }
    value["text"] = json!(place.text);
    value["label"] = json!(place.label);
    if let Some(source) = &place.source {
        value["source"] = source_line(source);
    }
    value
}

pub(crate) fn source_line(source: &SourceLine) -> Value {
    json!({
        "file": source.file,
        "line": source.line,
        "column": source.column,
        "text": source.text,
    })
}
