//! The arguments of `spirvana opt`.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use spirvana::{Error, Optimizer};

use crate::stop::{Outcome, Stop};
use crate::{arguments, files};

#[derive(Default)]
pub struct Request {
    pub optimizer: Optimizer,
    pub inputs: Vec<PathBuf>,
    /// The files that `-Oconfig` named.
    pub configs: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    pub output_folder: Option<PathBuf>,
    /// The side file, or with `output_folder` the folder of side files.
    pub split_debug: Option<PathBuf>,
    pub report: Option<PathBuf>,
    pub jobs: Option<NonZeroUsize>,
    pub print_all: bool,
    pub time_report: bool,
    pub stats: bool,
    pub is_pipeline: bool,
    pub entry_points: Vec<String>,
}

impl Request {
    /// The flags of `spirv-opt` follow no common convention (`-Os` is one flag), so they are read
    /// whole.
    pub fn read(&mut self, mut arguments: VecDeque<OsString>, in_config: bool) -> Outcome {
        while let Some(argument) = arguments.pop_front() {
            let flag = argument.to_string_lossy();
            let (name, attached) = match flag.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (&*flag, None),
            };
            let mut value = || {
                if attached.is_some() && argument.to_str().is_none() {
                    return Err(Stop::usage(
                        format!("the value of `{name}` is not Unicode"),
                        "put a space for the `=`",
                    ));
                }
                let value = attached
                    .map(OsString::from)
                    .or_else(|| arguments.pop_front());
                value.ok_or_else(|| Stop::Misuse(format!("`{name}` needs a value")))
            };
            let switch = || match attached {
                Some(_) => Err(Stop::Misuse(format!("`{name}` takes no value"))),
                None => Ok(true),
            };
            match name {
                "-h" | "--help" => return Err(Stop::Help),
                "--version" => return Err(Stop::Version),
                "--print-all" => self.print_all = switch()?,
                "--time-report" => self.time_report = switch()?,
                "--stats" => self.stats = switch()?,
                "--pipeline" => self.is_pipeline = switch()?,
                "--entry-point" => self.entry_points.push(value()?.to_string_lossy().into()),
                "-o" => set_once(&mut self.output, value()?, name)?,
                "--out-dir" => set_once(&mut self.output_folder, value()?, name)?,
                "--split-debug" => set_once(&mut self.split_debug, value()?, name)?,
                "--report" => set_once(&mut self.report, value()?, name)?,
                "-j" | "--jobs" => self.jobs = Some(job_count(&value()?.to_string_lossy())?),
                "-Oconfig" if in_config => {
                    let advice = "give each file on the command line";
                    return Err(Stop::usage(
                        "a configuration file cannot use -Oconfig",
                        advice,
                    ));
                }
                "-Oconfig" => {
                    let path = PathBuf::from(value()?);
                    self.read(config_flags(&path)?, true)?;
                    self.configs.push(path);
                }
                "--" => self.inputs.extend(arguments.drain(..).map(PathBuf::from)),
                _ if let Some(count) = flag.strip_prefix("-j") => {
                    self.jobs = Some(job_count(count)?)
                }
                _ if flag.starts_with('-') && flag != "-" => {
                    let value = arguments.pop_front_if(|next| {
                        Optimizer::takes_as_argument(&flag, &next.to_string_lossy())
                    });
                    let whole = match value {
                        Some(value) => format!("{flag}={}", value.display()),
                        None => flag.to_string(),
                    };
                    self.optimizer
                        .add_flag(&whole)
                        .map_err(|error| refusal(name, error))?;
                }
                _ => self.inputs.push(argument.clone().into()),
            }
        }
        Ok(())
    }
}

/// The library does not know the command's own options, so an unknown one is looked for in the
/// help.
fn refusal(name: &str, error: Error) -> Stop {
    let is_unknown =
        name.starts_with("--") && arguments::options_in(&super::help()).all(|known| known != name);
    if is_unknown {
        Stop::UnknownFlag(name.into())
    } else {
        error.into()
    }
}

fn set_once(place: &mut Option<PathBuf>, path: OsString, flag: &str) -> Outcome {
    match place.replace(path.into()) {
        Some(_) => Err(Stop::Misuse(format!("`{flag}` is given twice"))),
        None => Ok(()),
    }
}

fn job_count(text: &str) -> Outcome<NonZeroUsize> {
    text.parse()
        .map_err(|_| Stop::Misuse("-j must have a positive integer argument".into()))
}

/// The arguments in an `-Oconfig` file, split as a shell would split them.
fn config_flags(path: &Path) -> Outcome<VecDeque<OsString>> {
    // Backslashes belong to paths here, and a carriage return is white space.
    let text = files::read_text(path)?
        .replace('\\', r"\\")
        .replace('\r', "\n");
    let Some(words) = shlex::split(&text) else {
        let error = Error::options("a quotation mark is never closed", None);
        return Err(Stop::in_file(path)(error));
    };
    Ok(words.into_iter().map(OsString::from).collect())
}
