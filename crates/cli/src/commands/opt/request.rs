//! The arguments of `spirvana opt`.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use spirvana::{Error, Optimizer};

use crate::files;
use crate::stop::{Outcome, Stop};

#[derive(Default)]
pub struct Request {
    pub optimizer: Optimizer,
    pub inputs: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    pub output_folder: Option<PathBuf>,
    pub report: Option<PathBuf>,
    pub jobs: Option<NonZeroUsize>,
    pub print_all: bool,
    pub time_report: bool,
    pub stats: bool,
}

impl Request {
    /// The flags of `spirv-opt` follow no common convention (`-Os` is one flag), so they are read whole.
    pub fn read(&mut self, mut arguments: VecDeque<OsString>, in_config: bool) -> Outcome {
        while let Some(argument) = arguments.pop_front() {
            let flag = argument.to_string_lossy();
            let (name, attached) = flag.split_once('=').map_or((&*flag, None), |(name, value)| (name, Some(value)));
            let mut value = || {
                let value = attached.map(OsString::from).or_else(|| arguments.pop_front());
                value.ok_or_else(|| Error::options(format!("`{name}` needs a value"), None))
            };
            match name {
                "-h" | "--help" => return Err(Stop::Help),
                "--version" => return Err(Stop::Version),
                "--print-all" => self.print_all = true,
                "--time-report" => self.time_report = true,
                "--stats" => self.stats = true,
                "-o" => set_once(&mut self.output, value()?, name)?,
                "--out-dir" => set_once(&mut self.output_folder, value()?, name)?,
                "--report" => set_once(&mut self.report, value()?, name)?,
                "-j" => self.jobs = Some(job_count(&value()?.to_string_lossy())?),
                "-Oconfig" if in_config => {
                    return Err(Error::options("a configuration file cannot use -Oconfig", None).into());
                }
                "-Oconfig" => self.read(config_flags(Path::new(&value()?))?, true)?,
                "--" => self.inputs.extend(arguments.drain(..).map(PathBuf::from)),
                _ if let Some(count) = flag.strip_prefix("-j") => self.jobs = Some(job_count(count)?),
                _ if flag.starts_with('-') && flag != "-" => {
                    let value =
                        arguments.pop_front_if(|next| Optimizer::takes_as_argument(&flag, &next.to_string_lossy()));
                    self.optimizer
                        .add_flag(&value.map_or(flag.to_string(), |value| format!("{flag}={}", value.display())))?;
                }
                _ => self.inputs.push(argument.clone().into()),
            }
        }
        Ok(())
    }
}

fn set_once(place: &mut Option<PathBuf>, path: OsString, flag: &str) -> Outcome {
    match place.replace(path.into()) {
        Some(_) => Err(Error::options(format!("`{flag}` is given twice"), None).into()),
        None => Ok(()),
    }
}

fn job_count(text: &str) -> Outcome<NonZeroUsize> {
    Ok(text.parse().map_err(|_| Error::options("-j must have a positive integer argument", None))?)
}

fn config_flags(path: &Path) -> Outcome<VecDeque<OsString>> {
    // Backslashes belong to paths here, and a carriage return is white space.
    let text = files::read_text(path)?.replace('\\', r"\\").replace('\r', "\n");
    let words = shlex::split(&text);
    let unclosed = || Stop::in_file(path)(Error::options("a quotation mark is never closed", None));
    Ok(words.ok_or_else(unclosed)?.into_iter().map(OsString::from).collect())
}
