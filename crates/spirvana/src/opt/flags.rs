//! The flags of `spirv-opt` that choose passes and settings.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use spirvana_ir::{Action, Goal, Pass, Run};

use super::{Optimizer, RECIPES, Recipe, Step, passes};
use crate::{Error, Result, did_you_mean};

/// The settings that take a value.
const VALUED_SETTINGS: [&str; 3] = ["--target-env", "--max-id-bound", "--loop-peeling-threshold"];
const SWITCHES: [&str; 10] = [
    "--assume-in-bounds",
    "--assume-no-aliasing",
    "--preserve-bindings",
    "--preserve-interface",
    "--preserve-spec-constants",
    "--remarks",
    "--skip-validation",
    "--strict-floats",
    "--validate-after-all",
    "--verify",
];

impl Optimizer {
    /// Adds flags as they stand on a command line, where an argument may follow its flag as the next item.
    ///
    /// # Errors
    /// [`crate::ErrorKind::Options`] for an unknown flag or a bad argument.
    pub fn add_flags(
        &mut self,
        flags: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<&mut Self> {
        let mut flags = flags.into_iter().peekable();
        while let Some(flag) = flags.next() {
            let flag = flag.as_ref();
            match flags.next_if(|next| Self::takes_as_argument(flag, next.as_ref())) {
                Some(argument) => self.add_flag(&format!("{flag}={}", argument.as_ref()))?,
                None => self.add_flag(flag)?,
            };
        }
        Ok(self)
    }

    /// Whether `next` is the argument of `flag`, which it follows on a command line. An optional one must be a number.
    pub fn takes_as_argument(flag: &str, next: &str) -> bool {
        match flag
            .strip_prefix("--")
            .and_then(find_pass)
            .map(|pass| pass.run)
        {
            Some(Run::WithArgument { default, .. }) => {
                default.is_none() || next.parse::<f64>().is_ok_and(f64::is_finite)
            }
            _ => VALUED_SETTINGS.contains(&flag),
        }
    }

    /// Adds a pass, a recipe or a setting, such as `--scalar-replacement=100`, `-O` or `--preserve-bindings`.
    /// Passes run in the order given; a setting holds for all of them.
    ///
    /// # Errors
    /// [`crate::ErrorKind::Options`] for an unknown flag or a bad argument.
    pub fn add_flag(&mut self, flag: &str) -> Result<&mut Self> {
        if let Some(recipe) = RECIPES.iter().find(|recipe| recipe.flag == flag) {
            self.options.legalizes |= flag == "--legalize-hlsl";
            self.add_recipe(recipe)?;
        } else if !self.set(flag)?
            && !flag
                .strip_prefix("--")
                .map_or(Ok(false), |pass| self.add_table_pass(pass))?
        {
            let name = split(flag).0;
            let flags: Vec<String> = passes().map(|pass| format!("--{}", pass.flag)).collect();
            let known = flags
                .iter()
                .map(String::as_str)
                .chain(RECIPES.iter().map(|recipe| recipe.flag));
            let help = did_you_mean(name, known.chain(VALUED_SETTINGS).chain(SWITCHES));
            let help = help.unwrap_or_else(|| "`spirvana opt --help` lists the flags".into());
            return Err(Error::options(format!("unknown flag `{name}`"), help));
        }
        Ok(self)
    }

    fn add_recipe(&mut self, recipe: &Recipe) -> Result<()> {
        for phase in recipe.phases {
            let first = self.steps.len();
            for pass in phase.passes {
                let mut step = step_of(pass, None)?;
                if recipe.goal != Goal::Neutral {
                    step.goal = recipe.goal;
                }
                self.steps.push(step);
            }
            if phase.repeats {
                let last = self.steps.last_mut().expect("a phase has passes");
                last.repeats_from = Some(first);
            }
        }
        Ok(())
    }

    /// Applies `flag` if it is a setting.
    fn set(&mut self, flag: &str) -> Result<bool> {
        let (name, value) = split(flag);
        let positive = || {
            let number = value
                .and_then(|text| text.parse::<u32>().ok())
                .filter(|&number| number > 0);
            number.ok_or_else(|| {
                Error::options(
                    format!("{name} must have a positive integer argument"),
                    None,
                )
            })
        };
        match (name, value) {
            ("--target-env", _) => self.options.env = crate::target_env(value.unwrap_or_default())?,
            ("--loop-peeling-threshold", _) => {
                self.options.loop_peeling_threshold = positive()? as usize
            }
            ("--max-id-bound", _) => {
                let least = super::Options::default().max_id_bound;
                self.options.max_id_bound = Some(positive()?).filter(|&bound| bound >= least).ok_or_else(|| {
                    Error::options(
                        format!("--max-id-bound must be at least {least:#X}, the limit of the specification"),
                        None,
                    )
                })?;
            }
            ("--assume-in-bounds", None) => self.options.assume_in_bounds = true,
            ("--assume-no-aliasing", None) => self.options.assume_no_aliasing = true,
            ("--strict-floats", None) => self.options.strict_floats = true,
            ("--preserve-bindings", None) => self.options.preserve_bindings = true,
            ("--preserve-interface", None) => self.options.preserve_interface = true,
            ("--preserve-spec-constants", None) => self.options.preserve_spec_constants = true,
            ("--remarks", None) => self.remarks = true,
            ("--skip-validation", None) => self.skip_validation = true,
            ("--validate-after-all", None) => self.validate_after_all = true,
            #[cfg(feature = "tools")]
            ("--verify", None) => self.verify = true,
            (_, Some(_)) if SWITCHES.contains(&name) => {
                return Err(Error::options(format!("{name} takes no argument"), None));
            }
            _ => match flag
                .strip_prefix("--")
                .and_then(|name| self.validator.switch(name))
            {
                Some(switch) => *switch = true,
                None => return Ok(false),
            },
        }
        Ok(true)
    }

    /// Adds `name` or `name=argument`, if the table has it.
    fn add_table_pass(&mut self, flag: &str) -> Result<bool> {
        let (name, argument) = split(flag);
        let Some(pass) = find_pass(name) else {
            return Ok(false);
        };
        self.steps.push(step_of(pass, argument)?);
        Ok(true)
    }
}

/// The step that runs `pass` with `argument`, or with its default.
fn step_of(pass: &Pass, argument: Option<&str>) -> Result<Step> {
    let refuse = |reason: &str| Error::options(format!("--{} {reason}", pass.flag), None);
    let mut name = Cow::Borrowed(pass.printed);
    let mut key = Cow::Borrowed(pass.flag);
    let action: Action = match pass.run {
        Run::Plain(_) if argument.is_some() => return Err(refuse("takes no argument")),
        Run::Plain(run) => Arc::new(run),
        Run::WithArgument { parse, default, .. } => {
            // A missing argument is read as empty text, so that the pass says what it wants.
            let argument = argument.or(default).unwrap_or("");
            if name.ends_with('=') {
                name.to_mut().push_str(argument);
            }
            key = format!("{key}={argument}").into();
            parse(argument).map_err(|reason| refuse(&reason))?
        }
    };
    Ok(Step {
        name,
        key: Some(key),
        goal: pass.goal,
        is_idempotent: pass.is_idempotent,
        action,
        repeats_from: None,
    })
}

fn find_pass(name: &str) -> Option<&'static Pass> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Pass>> = LazyLock::new(|| {
        passes()
            .flat_map(|pass| {
                [&pass.flag]
                    .into_iter()
                    .chain(pass.aliases)
                    .map(move |&name| (name, pass))
            })
            .collect()
    });
    BY_NAME.get(name).copied()
}

fn split(flag: &str) -> (&str, Option<&str>) {
    flag.split_once('=')
        .map_or((flag, None), |(name, value)| (name, Some(value)))
}
