//! Diagnostics about several files, for people, editors and CI.

use std::collections::BTreeSet;

use lexopt::{Parser, ValueExt};
use serde_json::{Value, json};
use spirvana::{Diagnostic, Location, Severity};

use crate::files;
use crate::stop::{self, Outcome, Stop};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
}

/// What a tool found in one input.
pub struct Findings {
    pub file: String,
    pub diagnostics: Vec<Diagnostic>,
}

impl Findings {
    pub fn has_error(&self) -> bool {
        self.diagnostics
            .iter()
            .any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Prints the diagnostics on standard error.
    pub fn report(&self) {
        stop::report(&self.file, &self.diagnostics);
    }
}

impl Format {
    /// The value of `--format`.
    pub fn parse(parser: &mut Parser) -> Outcome<Self> {
        match parser.value()?.string()?.as_str() {
            "text" => Ok(Self::Text),
            "json" => Ok(Self::Json),
            "sarif" => Ok(Self::Sarif),
            other => Err(Stop::usage(
                format!("`{other}` is not a format"),
                "the formats are text, json and sarif",
            )),
        }
    }

    /// Text goes to standard error, and the other formats to standard output.
    pub fn print(self, all: &[Findings]) -> Outcome {
        let document = match self {
            Self::Text => {
                all.iter().for_each(Findings::report);
                return Ok(());
            }
            Self::Json => all.iter().map(json_file).collect(),
            Self::Sarif => sarif_log(all),
        };
        files::print(format!("{document:#}\n"))
    }
}

fn json_file(findings: &Findings) -> Value {
    let diagnostics = spirvana::json::diagnostics(&findings.diagnostics);
    json!({ "file": findings.file, "diagnostics": diagnostics })
}

/// One run, with a result for each diagnostic and a description of each rule that they cite.
fn sarif_log(all: &[Findings]) -> Value {
    let mut results = Vec::new();
    let mut codes = BTreeSet::new();
    for findings in all {
        for diagnostic in &findings.diagnostics {
            results.push(sarif_result(&findings.file, diagnostic));
            codes.insert(diagnostic.code);
        }
    }
    let rules: Value = spirvana::val::rules()
        .map(|rule| (rule.code(), rule.summary()))
        .chain(spirvana::device::RULES)
        .filter(|(code, _)| codes.contains(code))
        .map(|(code, summary)| json!({ "id": code, "shortDescription": { "text": summary } }))
        .collect();
    let driver = json!({ "name": "Spirvana", "version": spirvana::VERSION, "rules": rules });
    json!({
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": driver }, "results": results }],
    })
}

/// A result is at the shader's source line if that is known, so that a review shows it there.
fn sarif_result(file: &str, diagnostic: &Diagnostic) -> Value {
    let mut locations = Vec::new();
    for place in &diagnostic.places {
        if let Some(source) = place.source.as_ref().filter(|source| source.line > 0) {
            let region = json!({ "startLine": source.line, "startColumn": source.column.max(1) });
            locations.push(sarif_location(&source.file, Some(region), &place.text));
        }
        let region = match place.location {
            Location::Text { line, column, .. } => {
                json!({ "startLine": line, "startColumn": column })
            }
            Location::Instruction { offset, .. } => {
                json!({ "byteOffset": offset * size_of::<u32>() })
            }
        };
        let file = place.file.as_deref().unwrap_or(file);
        locations.push(sarif_location(file, Some(region), &place.text));
    }
    let first = if locations.is_empty() {
        sarif_location(file, None, &diagnostic.message)
    } else {
        locations.remove(0)
    };
    let text = match &diagnostic.vuid {
        Some(vuid) => format!("{} [{vuid}]", diagnostic.message),
        None => diagnostic.message.clone(),
    };
    json!({
        "ruleId": diagnostic.code,
        "level": diagnostic.severity.name(),
        "message": { "text": text },
        "locations": [first],
        "relatedLocations": locations,
    })
}

fn sarif_location(path: &str, region: Option<Value>, text: &str) -> Value {
    let mut location = json!({
        "physicalLocation": { "artifactLocation": { "uri": uri_of(path) } },
        "message": { "text": text },
    });
    if let Some(region) = region {
        location["physicalLocation"]["region"] = region;
    }
    location
}

/// `path` as a URI reference. A module that was compiled on Windows has that system's paths,
/// wherever it is checked.
fn uri_of(path: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_');
    let encode = |text: &str| percent_encoding::utf8_percent_encode(text, RESERVED).to_string();
    let plain = path.strip_prefix(r"\\?\").unwrap_or(path);
    match plain.as_bytes() {
        [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic() => {
            let (drive, rest) = plain.split_at("C:".len());
            format!("file:///{drive}{}", encode(&rest.replace('\\', "/")))
        }
        _ => encode(&path.replace(std::path::MAIN_SEPARATOR, "/")),
    }
}
