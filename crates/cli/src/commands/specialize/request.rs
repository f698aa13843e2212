//! The arguments of `spirvana specialize`: its own, and those that it shares with `opt`.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::PathBuf;

use lexopt::ValueExt;
use spirvana::specialize::combinations;

use super::lists::{self, Wanted};
use crate::arguments;
use crate::commands::opt;
use crate::stop::{Outcome, Stop};

/// One value too many multiplies the count, and could fill the disk before anyone notices.
pub const MOST_VARIANTS: usize = 10_000;

#[derive(Default)]
pub struct Request {
    pub opt: opt::Request,
    /// Each key of `--set`, with its values.
    choices: Vec<(String, Vec<String>)>,
    /// The file of `--variants`.
    list: Option<PathBuf>,
    max_variants: Option<usize>,
}

impl Request {
    pub fn read(mut arguments: VecDeque<OsString>) -> Outcome<Self> {
        let mut request = Self::default();
        let mut shared = VecDeque::new();
        while let Some(argument) = arguments.pop_front() {
            let text = argument.to_str().unwrap_or_default();
            let (name, attached) = match text.split_once('=') {
                Some((name, value)) => (name, Some(OsString::from(value))),
                None => (text, None),
            };
            let value = || {
                let value = attached.or_else(|| arguments.pop_front());
                value.ok_or_else(|| Stop::Misuse(format!("`{name}` needs a value")))
            };
            match name {
                "--set" => {
                    request.add_choice(value()?)?;
                    // One `--set` may be followed by any number of pairs.
                    while let Some(pair) = arguments.pop_front_if(|next| is_pair(next)) {
                        request.add_choice(pair)?;
                    }
                }
                "--variants" if request.list.is_some() => {
                    return Err(Stop::Misuse("`--variants` is given twice".into()));
                }
                "--variants" => request.list = Some(value()?.into()),
                "--max-variants" => request.max_variants = Some(value()?.parse()?),
                "--" => shared.extend([argument].into_iter().chain(arguments.drain(..))),
                // `opt` does not take a path that is attached to its `-o`.
                _ if name != "-o"
                    && let Some(path) = text.strip_prefix("-o") =>
                {
                    shared.extend(["-o".into(), path.into()]);
                }
                _ => shared.push_back(argument),
            }
        }
        request.opt.read(shared, false)?;
        request.refuse_what_only_opt_does()?;
        Ok(request)
    }

    fn add_choice(&mut self, pair: OsString) -> Outcome {
        let (key, values) = split_pair(&pair.string()?)?;
        let values = values.split(',').map(|value| value.trim().to_owned());
        self.choices.push((key, values.collect()));
        Ok(())
    }

    fn refuse_what_only_opt_does(&self) -> Outcome {
        let opt = &self.opt;
        let flags = [
            ("--print-all", opt.print_all),
            ("--time-report", opt.time_report),
            ("--stats", opt.stats),
            ("--report", opt.report.is_some()),
            ("--pipeline", opt.is_pipeline),
            ("--entry-point", !opt.entry_points.is_empty()),
        ];
        match flags.iter().find(|(_, is_given)| *is_given) {
            Some((flag, _)) => Err(Stop::usage(
                format!("`specialize` does not take `{flag}`"),
                "run `spirvana opt` on a variant",
            )),
            None => Ok(()),
        }
    }

    pub fn input(&self) -> Outcome<PathBuf> {
        match &self.opt.inputs[..] {
            [_, extra, ..] => Err(lexopt::Arg::Value(extra.into()).into()),
            inputs => arguments::input(inputs.first().cloned()),
        }
    }

    /// The files that the run reads, besides the module.
    pub fn other_inputs(&self) -> Vec<PathBuf> {
        self.opt.configs.iter().chain(&self.list).cloned().collect()
    }

    /// Each variant of the list with each combination of `--set`. There is at least one.
    pub fn variants(&self) -> Outcome<Vec<Wanted>> {
        let listed = match &self.list {
            Some(path) => lists::read(path)?,
            None => vec![Wanted::default()],
        };
        self.refuse_too_many(listed.len())?;
        let combinations = combinations(&self.choices);
        let mut variants = Vec::new();
        for Wanted { name, values } in &listed {
            for combination in &combinations {
                variants.push(Wanted {
                    name: name.clone(),
                    values: [&values[..], combination].concat(),
                });
            }
        }
        Ok(variants)
    }

    fn refuse_too_many(&self, listed: usize) -> Outcome {
        let limit = self.max_variants.unwrap_or(MOST_VARIANTS);
        let mut factors = self.choices.iter().map(|(_, values)| values.len());
        let count = match factors.try_fold(listed, usize::checked_mul) {
            Some(count) if count <= limit => return Ok(()),
            Some(count) => count.to_string(),
            None => format!("over {}", usize::MAX),
        };
        Err(Stop::usage(
            format!("that makes {count} variants, and the limit is {limit}"),
            "list those that are needed with `--variants FILE.json`, or raise `--max-variants N`",
        ))
    }
}

fn is_pair(argument: &OsString) -> bool {
    let text = argument.to_string_lossy();
    text.contains('=') && !text.starts_with('-')
}

/// The key and the value of `KEY=VALUE`. A name may hold `=`, and a value never does.
pub fn split_pair(pair: &str) -> Outcome<(String, String)> {
    let Some((key, value)) = pair.rsplit_once('=') else {
        return Err(Stop::usage(
            format!("`{pair}` sets nothing"),
            "write it as ID_OR_NAME=VALUE",
        ));
    };
    Ok((key.to_owned(), value.to_owned()))
}
