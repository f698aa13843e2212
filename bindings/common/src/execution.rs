//! The tools that look at what a module does: `run`, `verify` and `lint`.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use spirvana::run::{Job, Results};
use spirvana::verify::{self, EntryPointReport, Verdict};
use spirvana::{Diagnostic, Error, Result, TargetEnv, val, words_from_bytes};

use crate::options::{self, Setting, settings};
use crate::{Output, Reply};

/// Executes `module`. The options `raw` and `files` name the `attachments`, in that order.
///
/// The reply's output is all the bytes of the results, and its details say where each part is.
pub fn run(options: &str, module: &[u8], attachments: &[&[u8]]) -> Result<Reply> {
    let mut job = Job::default();
    let mut entry_point: Option<String> = None;
    let mut raw_names: Vec<String> = Vec::new();
    let mut file_names: Vec<String> = Vec::new();
    let mut others = Map::new();
    for (name, setting) in settings(options)? {
        match name.as_str() {
            "data" => job.data = setting.value,
            "raw" => raw_names = read(&setting, "a list of names")?,
            "files" => file_names = read(&setting, "a list of names")?,
            "entry-point" => entry_point = Some(read(&setting, "a string")?),
            "workgroups" => job.workgroups = extent(&setting)?,
            "workgroup-size" => job.workgroup_size = Some(extent(&setting)?),
            "subgroup-size" => job.subgroup_size = setting.number()?,
            "max-instructions" => job.max_instructions = read(&setting, "an unsigned integer")?,
            "robust-access" => job.robust_access = setting.switch()?,
            "allow" => {
                for code in setting.strings()? {
                    let unknown =
                        |known| Error::options(format!("no check is called `{code}`"), Some(known));
                    job.allowed.push(code.parse().map_err(unknown)?);
                }
            }
            _ => _ = others.insert(setting.key, setting.value),
        }
    }
    let mut attachments = attachments.iter().map(|bytes| bytes.to_vec());
    job.raw.extend(raw_names.into_iter().zip(&mut attachments));
    job.files
        .extend(file_names.into_iter().zip(&mut attachments));

    let words = words_from_bytes(module)?;
    let results = spirvana::run::run(&words, entry_point.as_deref(), &job, &validator(others)?)?;
    Ok(pack(&results))
}

fn pack(results: &Results) -> Reply {
    let mut output = Vec::new();
    let mut append = |bytes: &[u8]| {
        output.extend_from_slice(bytes);
        json!([output.len() - bytes.len(), output.len()])
    };
    let raw: BTreeMap<&String, Value> = results
        .raw
        .iter()
        .map(|(name, bytes)| (name, append(bytes)))
        .collect();
    let mut images = BTreeMap::new();
    // The caller has those that were only read.
    let is_written = |name: &String| results.data["images"].get(name).is_some();
    for (name, image) in results.images.iter().filter(|(name, _)| is_written(name)) {
        let texels: Vec<u8> = image
            .texels
            .iter()
            .flatten()
            .flat_map(|channel| channel.to_ne_bytes())
            .collect();
        let parts = json!({ "size": image.size, "texels": append(&texels), "png": append(&image.to_png()) });
        images.insert(name, parts);
    }
    let details = json!({
        "data": results.data,
        "raw": raw,
        "images": images,
        "warnings": spirvana::json::diagnostics(&results.warnings),
    });
    Reply {
        output: Output::Bytes(output),
        details: details.to_string(),
    }
}

/// Compares two modules. The reply's details are the report.
pub fn verify(json: &str, before: &[u8], after: &[u8]) -> Result<Reply> {
    let mut options = verify::Options::default();
    let mut others = Map::new();
    for (name, setting) in settings(json)? {
        match name.as_str() {
            "seed" => options.seed = read(&setting, "an unsigned integer")?,
            "trials" => options.trials = Some(setting.number()? as usize),
            "set" => options.set = read(&setting, "pairs of a constant and its value")?,
            "assume-no-aliasing" => options.assume_no_aliasing = setting.switch()?,
            "assume-in-bounds" => options.assume_in_bounds = setting.switch()?,
            "strict-floats" => options.strict_floats = setting.switch()?,
            _ => _ = others.insert(setting.key, setting.value),
        }
    }
    options.validator = validator(others)?;
    let report = verify::verify(
        &words_from_bytes(before)?,
        &words_from_bytes(after)?,
        &options,
    )?;
    let entry_points: Vec<Value> = report.entry_points.iter().map(describe).collect();
    let details =
        json!({ "verdict": verdict_name(report.verdict()), "entry_points": entry_points });
    Ok(Reply {
        output: Output::Nothing,
        details: details.to_string(),
    })
}

fn describe(entry: &EntryPointReport) -> Value {
    let diagnostics: Vec<Diagnostic> = entry
        .diagnostics
        .iter()
        .map(|(_, found)| found.clone())
        .collect();
    json!({
        "name": entry.name,
        "verdict": verdict_name(entry.verdict),
        "trials": entry.coverage.trials,
        "agreed": entry.coverage.agreed,
        "values": entry.coverage.values,
        "blocks_run": entry.coverage.blocks_run,
        "blocks": entry.coverage.blocks,
        "diagnostics": spirvana::json::diagnostics(&diagnostics),
        "inputs": entry.inputs,
    })
}

fn verdict_name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Same => "same",
        Verdict::Inconclusive => "inconclusive",
        Verdict::Different => "different",
    }
}

/// The reply's details are the warnings about `module`.
pub fn lint(options: &str, module: &[u8]) -> Result<Reply> {
    let mut env = TargetEnv::default();
    for (name, setting) in settings(options)? {
        match name.as_str() {
            "target-env" => env = setting.env()?,
            _ => return Err(setting.unknown()),
        }
    }
    let warnings = spirvana::lint::lint(&words_from_bytes(module)?, env)?;
    Ok(Reply {
        output: Output::Nothing,
        details: spirvana::json::diagnostics(&warnings).to_string(),
    })
}

/// The options that a tool does not know itself are those of the validator.
fn validator(others: Map<String, Value>) -> Result<val::Options> {
    match options::validator(&Value::Object(others).to_string())? {
        (validator, _, None) => Ok(validator),
        _ => Err(spirvana::Error::options(
            "only `validate` takes a `profile`",
            None,
        )),
    }
}

fn read<T: DeserializeOwned>(setting: &Setting, expected: &str) -> Result<T> {
    T::deserialize(&setting.value).map_err(|_| setting.must_be(expected))
}

/// One number, or a list of up to three. The rest are 1.
fn extent(setting: &Setting) -> Result<[u32; 3]> {
    const EXPECTED: &str = "a number, or a list of up to three";

    let given: Vec<u32> =
        read(setting, EXPECTED).or_else(|_| read(setting, EXPECTED).map(|only| vec![only]))?;
    let mut extent = [1; 3];
    let sides = extent
        .get_mut(..given.len())
        .ok_or_else(|| setting.must_be(EXPECTED))?;
    sides.copy_from_slice(&given);
    Ok(extent)
}
