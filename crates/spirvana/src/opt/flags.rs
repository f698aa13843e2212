//! The flags of `spirv-opt` that choose passes and settings.

use std::borrow::Cow;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use spirvana_ir::{Goal, Pass, Run};

use super::{Code, Optimizer, RECIPES, Recipe, Step, passes};
use crate::{Error, Result, did_you_mean};

/// The settings that take a value.
const VALUED_SETTINGS: [&str; 3] = ["--target-env", "--max-id-bound", "--loop-peeling-threshold"];
/// The settings that take none.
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
        if flag.contains('=') {
            return false;
        }
        let pass = flag.strip_prefix("--").and_then(find_pass);
        match pass.map(|pass| pass.run) {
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
        let (name, argument) = split(flag);
        if let Some(recipe) = RECIPES.iter().find(|recipe| recipe.flag == flag) {
            self.add_recipe(recipe)?;
        } else if !self.set(name, argument)? {
            let pass = name.strip_prefix("--").and_then(find_pass);
            let pass = pass.ok_or_else(|| unknown_flag(name))?;
            self.steps.push(step_of(pass, argument)?);
        }
        Ok(self)
    }

    fn add_recipe(&mut self, recipe: &Recipe) -> Result<()> {
        let lengths = recipe.phases.iter().map(|phase| phase.passes.len());
        self.steps.reserve(lengths.sum());
        for phase in recipe.phases {
            let first = self.steps.len();
            for pass in phase.passes {
                let mut step = step_of(pass, None)?;
                if recipe.goal != Goal::Neutral {
                    step.goal = recipe.goal;
                }
                self.steps.push(step);
            }
            self.steps[first].starts = Some(phase);
        }
        Ok(())
    }

    /// Applies the flag `name` if it is a setting, and says whether it is.
    fn set(&mut self, name: &str, argument: Option<&str>) -> Result<bool> {
        match name {
            "--target-env" => self.options.env = crate::target_env(argument.unwrap_or(""))?,
            "--loop-peeling-threshold" => {
                self.options.loop_peeling_threshold = positive_number(name, argument)? as usize;
            }
            "--max-id-bound" => self.options.max_id_bound = id_bound(name, argument)?,
            _ => {
                let Some(switch) = self.switch(name) else {
                    return Ok(false);
                };
                if argument.is_some() {
                    return Err(Error::options(format!("{name} takes no argument"), None));
                }
                *switch = true;
            }
        }
        Ok(true)
    }

    /// What the flag `name` turns on, if it is one of [`SWITCHES`] or of the validator's.
    fn switch(&mut self, name: &str) -> Option<&mut bool> {
        Some(match name.strip_prefix("--")? {
            "assume-in-bounds" => &mut self.options.assume_in_bounds,
            "assume-no-aliasing" => &mut self.options.assume_no_aliasing,
            "preserve-bindings" => &mut self.options.preserve_bindings,
            "preserve-interface" => &mut self.options.preserve_interface,
            "preserve-spec-constants" => &mut self.options.preserve_spec_constants,
            "remarks" => &mut self.remarks,
            "skip-validation" => &mut self.skip_validation,
            "strict-floats" => &mut self.options.strict_floats,
            "validate-after-all" => &mut self.validate_after_all,
            #[cfg(feature = "tools")]
            "verify" => &mut self.verify,
            other => self.validator.switch(other)?,
        })
    }
}

fn positive_number(name: &str, argument: Option<&str>) -> Result<u32> {
    match argument.map(str::parse) {
        Some(Ok(number)) if number > 0 => Ok(number),
        _ => {
            let message = format!("{name} must have a positive integer argument");
            Err(Error::options(message, None))
        }
    }
}

fn id_bound(name: &str, argument: Option<&str>) -> Result<u32> {
    let bound = positive_number(name, argument)?;
    let least = super::Options::default().max_id_bound;
    if bound < least {
        let message = format!("{name} must be at least {least:#X}, the limit of the specification");
        return Err(Error::options(message, None));
    }
    Ok(bound)
}

fn unknown_flag(name: &str) -> Error {
    let pass_flags: Vec<String> = passes().map(|pass| format!("--{}", pass.flag)).collect();
    let known = pass_flags
        .iter()
        .map(String::as_str)
        .chain(RECIPES.iter().map(|recipe| recipe.flag))
        .chain(VALUED_SETTINGS)
        .chain(SWITCHES);
    let help =
        did_you_mean(name, known).unwrap_or_else(|| "`spirvana opt --help` lists the flags".into());
    Error::options(format!("unknown flag `{name}`"), help)
}

/// The step that runs `pass` with `argument`, or with its default.
#[inline(always)]
fn step_of(pass: &Pass, argument: Option<&str>) -> Result<Step> {
    let refuse = |reason: &str| Error::options(format!("--{} {reason}", pass.flag), None);
    let step = |code| Step {
        name: pass.printed.into(),
        flag: Some(pass.flag),
        argument: Cow::default(),
        goal: pass.goal,
        interface: None,
        is_idempotent: pass.is_idempotent,
        code,
        starts: None,
    };
    match pass.run {
        Run::Plain(_) if argument.is_some() => Err(refuse("takes no argument")),
        Run::Plain(run) => Ok(step(Code::Function(run))),
        Run::WithArgument { parse, default, .. } => {
            // A missing argument is read as empty text, so that the pass says what it wants.
            let argument: Cow<str> = match argument {
                Some(given) => given.to_owned().into(),
                None => default.unwrap_or("").into(),
            };
            let action = parse(&argument).map_err(|reason| refuse(&reason))?;
            let mut step = step(Code::Closure(action));
            if pass.printed.ends_with('=') {
                step.name = [pass.printed, &argument].concat().into();
            }
            step.argument = argument;
            Ok(step)
        }
    }
}

/// The pass with the flag or alias `name`, which has no dashes.
fn find_pass(name: &str) -> Option<&'static Pass> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Pass>> = LazyLock::new(|| {
        let mut by_name = FxHashMap::default();
        for pass in passes() {
            by_name.insert(pass.flag, pass);
            by_name.extend(pass.aliases.iter().map(|&alias| (alias, pass)));
        }
        by_name
    });
    BY_NAME.get(name).copied()
}

/// The name of a flag, and the argument after its `=`.
fn split(flag: &str) -> (&str, Option<&str>) {
    match flag.split_once('=') {
        Some((name, argument)) => (name, Some(argument)),
        None => (flag, None),
    }
}
