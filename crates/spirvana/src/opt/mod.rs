//! The optimiser.
//!
//! ```
//! # fn shrink(words: &[u32]) -> spirvana::Result<Vec<u32>> {
//! let mut optimizer = spirvana::Optimizer::new(spirvana::TargetEnv::Vulkan1_2);
//! optimizer.add_flags(["-Os", "--strip-debug"])?;
//! Ok(optimizer.run(words)?.words)
//! # }
//! ```

mod again;
#[cfg(feature = "tools")]
mod blame;
mod flags;
mod input;
mod interface;
mod parts;
mod recipes;
mod run;
mod split;
mod table;

use std::borrow::Cow;
use std::sync::Arc;

pub use spirvana_core::Size;
use spirvana_ir::{Action, Context, Module, PassResult};
pub use spirvana_ir::{Goal, Options, Pass, Run};
pub use spirvana_passes_resources::LiveInputs;

pub use self::interface::Interface;
pub use self::recipes::{Phase, RECIPES, Recipe, Repetition};
pub use self::run::{Event, Optimized};
pub use self::split::Split;
pub use self::table::{SUBJECTS, Subject, passes};
pub(crate) use self::{run::diagnose_notes, split::lack_of_lines};
use crate::{TargetEnv, val};

/// A list of passes with their settings. One optimiser can run on many modules, from many threads at once.
#[derive(Clone, Default)]
pub struct Optimizer {
    /// What every pass honours, the target environment included.
    pub options: Options,
    /// How modules are validated. The target environment and the id bound come from [`Self::options`].
    pub validator: val::Options,
    /// Trust the input. For an invalid one, the result is then an error or another invalid module.
    pub skip_validation: bool,
    /// Check the module after each pass, and name the pass that breaks it.
    pub validate_after_all: bool,
    /// Have the passes say what they left alone and why, among [`Optimized::warnings`].
    pub remarks: bool,
    /// Execute the module before and after, as [`crate::verify`] does, and fail if it then does something else.
    #[cfg(feature = "tools")]
    pub verify: bool,
    steps: Vec<Step>,
}

/// One pass in an optimiser's list.
#[derive(Clone)]
struct Step {
    /// What `--print-all` calls it.
    name: Cow<'static, str>,
    /// A pass of the user's own has none.
    flag: Option<&'static str>,
    /// That of its flag, or else empty.
    argument: Cow<'static, str>,
    goal: Goal,
    /// What holds for this step, whatever the options say.
    interface: Option<Interface>,
    is_idempotent: bool,
    code: Code,
    /// The phase of a recipe that starts with this step.
    starts: Option<&'static Phase>,
}

/// What a step calls. A recipe has dozens of steps, and few of them need an allocation.
#[derive(Clone)]
enum Code {
    Function(fn(&mut Module, &mut Context) -> PassResult),
    Closure(Action),
}

impl Step {
    /// Whether both do the same. A pass of the user's own is like no other.
    #[inline]
    fn is_like(&self, other: &Self) -> bool {
        self.flag.is_some()
            && self.flag == other.flag
            && self.argument == other.argument
            && self.goal == other.goal
            && self.interface == other.interface
    }

    #[inline]
    fn run(&self, module: &mut Module, context: &mut Context) -> PassResult {
        context.goal = self.goal;
        let mut call = |context: &mut Context| match &self.code {
            Code::Function(run) => run(module, context),
            Code::Closure(run) => run(module, context),
        };
        match self.interface {
            Some(interface) => interface.hold_during(context, call),
            None => call(context),
        }
    }
}

impl Optimizer {
    /// An optimiser for `env` with no passes.
    pub fn new(env: TargetEnv) -> Self {
        Self {
            options: Options {
                env,
                ..Options::default()
            },
            ..Self::default()
        }
    }

    /// Adds a pass of your own.
    pub fn add_pass(
        &mut self,
        name: &str,
        pass: impl Fn(&mut Module, &mut Context) -> PassResult + Send + Sync + 'static,
    ) -> &mut Self {
        self.steps.push(Step {
            name: name.to_owned().into(),
            flag: None,
            argument: Cow::default(),
            goal: Goal::Neutral,
            interface: None,
            is_idempotent: false,
            code: Code::Closure(Arc::new(pass)),
            starts: None,
        });
        self
    }

    /// The passes, in order.
    pub fn pass_names(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().map(|step| &*step.name)
    }
}
