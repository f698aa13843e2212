//! The `expect` object of a job: the results that make a run pass.
//!
//! It has the form of the results, and what it leaves out may be anything.

use serde_json::{Value as Json, json};
use spirvana_eval::Scalar;

use super::contents::{self, View};
use super::images;
use super::job::{Job, Results, check_keys, entries, within};
use super::names;
use super::setup::Setup;
use crate::data::fault::{Fault, FaultKind};
use crate::data::json::{self, brief};
use crate::data::place::Place;
use crate::world::texture::Texture;
use crate::world::trace::Trace;

const KEYS: [&str; 8] = [
    "buffers",
    "discarded",
    "images",
    "instructions",
    "memory",
    "outputs",
    "printed",
    "tolerance",
];
/// The most differences to list one by one.
const MOST_SHOWN: usize = 20;

/// The ways in which `results` are not what `job` expects.
pub(super) fn check(
    setup: &Setup,
    trace: &Trace,
    job: &Job,
    results: &Results,
) -> Result<Vec<Fault>, String> {
    let sections = job.section("expect")?;
    check_keys(&sections, &KEYS).map_err(within("expect"))?;
    let mut comparison = Comparison {
        tolerance: tolerance(job.data["expect"].get("tolerance"))?,
        shown: Vec::new(),
        count: 0,
    };
    for (section, expected) in sections {
        let actual = results.data.get(section);
        match section {
            "tolerance" => {}
            "discarded" => comparison.value(section, expected, actual.unwrap_or(&json!(false))),
            "instructions" | "printed" => {
                comparison.value(section, expected, actual.unwrap_or(&json!([])))
            }
            _ => {
                for (name, expected) in
                    entries(Some(expected), &format!("`{section}` of `expect`"))?
                {
                    let path = format!("{section}[{}]", json!(name));
                    let key = match setup.externals.find(name) {
                        Some((_, resource)) if matches!(section, "buffers" | "images") => {
                            setup.name_of(resource)
                        }
                        _ => name.into(),
                    };
                    let is_picture = section == "images"
                        && ["file", "texels"]
                            .iter()
                            .any(|key| expected.get(key).is_some());
                    if let Some(picture) = results.images.get(&key).filter(|_| is_picture) {
                        let wanted = images::texture(job, expected, None, picture.holds_integers);
                        comparison.picture(
                            &path,
                            &wanted.map_err(within(name))?,
                            picture,
                            expected.get("file").is_some(),
                        );
                    } else if let Some(actual) = results.data[section].get(&key) {
                        comparison.value(&path, expected, actual);
                    } else if let Some(actual) =
                        output_called(setup, trace, name).filter(|_| section == "outputs")
                    {
                        comparison.value(&path, expected, &actual);
                    } else {
                        comparison.differ(|| format!("{path} is not among the results"));
                    }
                }
            }
        }
    }
    let hidden = comparison.count - comparison.shown.len();
    let rest = (hidden != 0).then(|| format!("{hidden} more results are not as expected"));
    let messages = comparison.shown.into_iter().chain(rest);
    Ok(messages
        .map(|message| *Fault::new(FaultKind::Unexpected, message))
        .collect())
}

fn tolerance(json: Option<&Json>) -> Result<f64, String> {
    let Some(json) = json else {
        return Ok(0.0);
    };
    let number = json::number(json).filter(|&number| number >= 0.0);
    number.ok_or_else(|| format!("the tolerance {} is not a number from zero up", brief(json)))
}

/// What the first invocation left in the output variable called `name`.
fn output_called(setup: &Setup, trace: &Trace, name: &str) -> Option<Json> {
    let stage = setup.stage;
    let ports = names::ports_called(stage.module, &stage.variables.outputs, name)?;
    let view = View::Cells(stage.module.pointee(ports[0].variable)?);
    let mut read = |cell: u64, _: Scalar| {
        let place = Place::Output {
            invocation: 0,
            slot: ports.get(cell as usize)?.slot,
        };
        trace.observations.get(&place)?.cell.bits()
    };
    Some(contents::decode(
        stage.tables,
        view,
        ports.len() as u64,
        &mut read,
    ))
}

struct Comparison {
    /// How far a float may be off, relative to the expected value or to 1, whichever is larger.
    tolerance: f64,
    shown: Vec<String>,
    count: usize,
}

impl Comparison {
    fn differ(&mut self, message: impl FnOnce() -> String) {
        self.count += 1;
        if self.shown.len() < MOST_SHOWN {
            self.shown.push(message());
        }
    }

    fn value(&mut self, path: &str, expected: &Json, actual: &Json) {
        match (expected, actual) {
            (Json::Object(members), Json::Object(_) | Json::Array(_)) => {
                for (key, expected) in members {
                    // An object picks members of a struct, or elements of a list by their indices.
                    let (path, part) = match key.parse::<usize>() {
                        Ok(index) if actual.is_array() => {
                            (format!("{path}[{index}]"), actual.get(index))
                        }
                        _ => (format!("{path}.{key}"), actual.get(key)),
                    };
                    match part {
                        Some(part) => self.value(&path, expected, part),
                        None => self.differ(|| format!("{path} is not among the results")),
                    }
                }
            }
            // A struct with a single member may be given as that member.
            (_, Json::Object(members)) if members.len() == 1 => {
                members
                    .values()
                    .for_each(|only| self.value(path, expected, only));
            }
            (Json::Array(wanted), Json::Array(found)) => {
                if wanted.len() != found.len() {
                    self.differ(|| {
                        format!(
                            "{path} has {} values, and {} were expected",
                            found.len(),
                            wanted.len()
                        )
                    });
                }
                for (index, (expected, actual)) in wanted.iter().zip(found).enumerate() {
                    self.value(&format!("{path}[{index}]"), expected, actual);
                }
            }
            // A location with one component is a list of one.
            (_, Json::Array(found)) if found.len() == 1 => self.value(path, expected, &found[0]),
            _ if self.is_match(expected, actual) => {}
            _ => self.differ(|| {
                let found = if actual.is_null() {
                    "undefined".into()
                } else {
                    brief(actual)
                };
                format!("{path} is {found}, and {} was expected", brief(expected))
            }),
        }
    }

    fn is_match(&self, expected: &Json, actual: &Json) -> bool {
        let is_float = actual.is_f64() || matches!(actual.as_str(), Some("NaN" | "inf" | "-inf"));
        if is_float
            && let Some((expected, actual)) = json::number(expected).zip(json::number(actual))
        {
            return self.is_near(expected, actual, 0.0);
        }
        expected == actual
            || !actual.is_string()
                && json::integer(expected)
                    .is_some_and(|number| Some(number) == json::integer(actual))
    }

    /// Whether `actual` is within the tolerance of `expected`, widened by `slack`.
    fn is_near(&self, expected: f64, actual: f64, slack: f64) -> bool {
        // A float of 32 bits is printed with the fewest digits that stand for it. Any other digits
        // that stand for it are as good.
        let is_single =
            (actual as f32).to_string().parse() == Ok(actual) || f64::from(actual as f32) == actual;
        let allowed = slack + self.tolerance * expected.abs().max(1.0);
        expected == actual
            || is_single && expected as f32 == actual as f32
            || expected.is_finite() && (expected - actual).abs() <= allowed
            || expected.is_nan() && actual.is_nan()
    }

    /// Compares whole images. A file has only 256 levels from 0 to 1 for each channel.
    fn picture(&mut self, path: &str, expected: &Texture, actual: &Texture, is_file: bool) {
        const HALF_LEVEL: f64 = 0.5 / 255.0 + f32::EPSILON as f64;

        if expected.texels.len() != actual.texels.len() || expected.size[0] != actual.size[0] {
            return self.differ(|| {
                format!(
                    "{path} has the size {:?}, and {:?} was expected",
                    actual.size, expected.size
                )
            });
        }
        let is_quantized = is_file && !actual.holds_integers;
        let [width, height, _] = actual.size.map(|side| side as usize);
        for (position, (wanted, found)) in expected.texels.iter().zip(&actual.texels).enumerate() {
            let is_near = |(&wanted, &found): (&f64, &f64)| match is_quantized {
                true => self.is_near(wanted, found.clamp(0.0, 1.0), HALF_LEVEL),
                false if actual.holds_integers => wanted == found,
                false => self.is_near(wanted, found, 0.0),
            };
            if !wanted.iter().zip(found).all(is_near) {
                self.differ(|| {
                    let coordinate = [
                        position % width,
                        position / width % height,
                        position / width / height,
                    ];
                    let [found, wanted] =
                        [found, wanted].map(|color| color.map(|channel| channel as f32));
                    format!(
                        "texel {coordinate:?} of {path} is {found:?}, and {wanted:?} was expected"
                    )
                });
            }
        }
    }
}
