//! The tools that take the modules of a pipeline.

use serde_json::{Map, Value, json};
use spirvana::pipeline::{Interface, Optimized, Pipeline, Usage};
use spirvana::verify::{self, Report};
use spirvana::{Error, Result, words_from_bytes};

use crate::{Output, Reply, options};

/// What a call has beside the options of its tool for one module.
struct Request {
    /// Each with its name, as the caller would write it.
    modules: Vec<(String, Vec<u32>)>,
    entry_points: Vec<String>,
    /// The other options.
    options: Map<String, Value>,
}

impl Request {
    /// `lists` names the caller's arguments, which have equal shares of `inputs`.
    fn new(options: &str, lists: &[&str], inputs: &[&[u8]]) -> Result<Self> {
        let mut modules = Vec::new();
        let share = inputs.len().div_ceil(lists.len());
        for (position, input) in inputs.iter().enumerate() {
            let name = format!("{}[{}]", lists[position / share], position % share);
            modules.push((name, words_from_bytes(input)?));
        }
        let mut options: Map<String, Value> =
            serde_json::from_str(options).map_err(options::unreadable)?;
        let entry_points = match options.remove("entry_points") {
            Some(names) => serde_json::from_value(names)
                .map_err(|_| Error::options("the entry points must be a list of strings", None))?,
            None => Vec::new(),
        };
        Ok(Self {
            modules,
            entry_points,
            options,
        })
    }

    fn pipeline(&self) -> Pipeline<'_> {
        let modules = self.modules.iter();
        Pipeline {
            modules: modules
                .map(|(name, words)| (&name[..], &words[..]))
                .collect(),
            entry_points: self.entry_points.clone(),
        }
    }

    fn other_options(&self) -> String {
        json!(self.options).to_string()
    }

    /// Removes the option `key`, which is a number if it is given.
    fn take_number(&mut self, key: &str) -> Result<Option<u64>> {
        serde_json::from_value(self.options.remove(key).unwrap_or_default())
            .map_err(|_| Error::options(format!("`{key}` must be an unsigned integer"), None))
    }
}

/// The details are the warnings.
pub fn validate(options: &str, inputs: &[&[u8]]) -> Result<Reply> {
    let request = Request::new(options, &["modules"], inputs)?;
    let (options, policy, None) = options::validator(&request.other_options())? else {
        let problem = "a pipeline is not checked against a device";
        return Err(Error::options(problem, None));
    };
    let warnings = request.pipeline().validate(&options, policy)?;
    Ok(Reply {
        output: Output::Nothing,
        details: json!({ "warnings": spirvana::json::diagnostics(&warnings) }).to_string(),
    })
}

/// The output is all results, one after another. The details have the size of each in bytes.
pub fn optimize(options: &str, inputs: &[&[u8]]) -> Result<Reply> {
    let request = Request::new(options, &["modules"], inputs)?;
    let optimizer = options::optimizer(&request.other_options())?;
    let Optimized {
        modules,
        interfaces,
        warnings,
        ..
    } = request.pipeline().optimize(&optimizer)?;
    let details = json!({
        "sizes": modules.iter().map(|words| size_of_val(&words[..])).collect::<Value>(),
        "interfaces": interfaces.iter().map(interface).collect::<Value>(),
        "warnings": spirvana::json::diagnostics(&warnings),
    });
    Ok(Reply {
        output: Output::Module(modules.concat()),
        details: details.to_string(),
    })
}

fn interface(interface: &Interface) -> Value {
    let usage =
        |usage: Usage| json!({ "locations": usage.locations, "components": usage.components });
    json!({
        "producer": interface.from,
        "consumer": interface.to,
        "before": usage(interface.before),
        "after": usage(interface.after),
    })
}

/// The first half of `inputs` is the original pipeline. The details have the verdict.
pub fn verify(options: &str, inputs: &[&[u8]]) -> Result<Reply> {
    let mut request = Request::new(options, &["before", "after"], inputs)?;
    let trials = request.take_number("trials")?;
    let seed = request.take_number("seed")?;
    let options = verify::Options {
        trials: trials.map(|trials| trials as usize),
        seed: seed.unwrap_or(0),
        ..verify::Options::from(&options::optimizer(&request.other_options())?)
    };
    let mut before = request.pipeline();
    let after = Pipeline {
        modules: before.modules.split_off(inputs.len() / 2),
        entry_points: before.entry_points.clone(),
    };
    Ok(Reply {
        output: Output::Nothing,
        details: verdict(before.verify(&after, &options)?).to_string(),
    })
}

fn verdict(report: Report) -> Value {
    let verdict = format!("{:?}", report.verdict()).to_lowercase();
    let findings = report
        .entry_points
        .into_iter()
        .flat_map(|entry| entry.diagnostics);
    let diagnostics: Vec<_> = findings.map(|(_, diagnostic)| diagnostic).collect();
    json!({ "verdict": verdict, "diagnostics": spirvana::json::diagnostics(&diagnostics) })
}
