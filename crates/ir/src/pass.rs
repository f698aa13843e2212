//! What a pass is, and what it is given.

use std::sync::Arc;

use spirvana_grammar::TargetEnv;

use crate::{Goal, Id, Module};

/// One row of the pass table. The command line, `--help`, the C API and the manual all come from
/// these.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    /// The flag, without its dashes.
    pub flag: &'static str,
    /// Other flags for it.
    pub aliases: &'static [&'static str],
    /// What `--print-all` calls it. If this ends in `=`, the argument follows.
    pub printed: &'static str,
    /// One line on what it does.
    pub help: &'static str,
    /// Whether it leaves nothing for a second run to do, which can then be skipped.
    pub is_idempotent: bool,
    /// What it improves where it has a choice, unless its recipe says otherwise.
    pub goal: Goal,
    /// The code.
    pub run: Run,
}

/// A pass with its argument read.
pub type Action = Arc<dyn Fn(&mut Module, &mut Context) -> PassResult + Send + Sync>;

/// How a pass is called.
#[derive(Clone, Copy, Debug)]
pub enum Run {
    /// With no argument.
    Plain(fn(&mut Module, &mut Context) -> PassResult),
    /// With an argument, which is read before any input is.
    WithArgument {
        /// The argument's form, for `--help`.
        syntax: &'static str,
        /// What a bare flag stands for; none if the argument is required.
        default: Option<&'static str>,
        /// Reads the argument. An error completes the sentence "--flag ...".
        parse: fn(&str) -> Result<Action, String>,
    },
}

impl Pass {
    /// A pass without an argument.
    pub const fn new(
        flag: &'static str,
        help: &'static str,
        run: fn(&mut Module, &mut Context) -> PassResult,
    ) -> Self {
        Self {
            flag,
            aliases: &[],
            printed: flag,
            help,
            is_idempotent: false,
            goal: Goal::Neutral,
            run: Run::Plain(run),
        }
    }

    /// A pass with an argument: see [`Run::WithArgument`].
    pub const fn with_argument(
        flag: &'static str,
        syntax: &'static str,
        default: Option<&'static str>,
        help: &'static str,
        parse: fn(&str) -> Result<Action, String>,
    ) -> Self {
        Self {
            flag,
            aliases: &[],
            printed: flag,
            help,
            is_idempotent: false,
            goal: Goal::Neutral,
            run: Run::WithArgument {
                syntax,
                default,
                parse,
            },
        }
    }

    /// Its flags and the form of its argument, as in `--scalar-replacement[=<n>]`.
    pub fn usage(&self) -> String {
        let argument = match self.run {
            Run::Plain(_) => String::new(),
            Run::WithArgument {
                syntax,
                default: Some(_),
                ..
            } => format!("[={syntax}]"),
            Run::WithArgument {
                syntax,
                default: None,
                ..
            } => format!("={syntax}"),
        };
        let mut usage = format!("--{}{argument}", self.flag);
        for alias in self.aliases {
            usage.push_str(", --");
            usage.push_str(alias);
        }
        usage
    }

    /// The same row with other flags too.
    pub const fn also(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    /// The same row, for a pass that leaves nothing for a second run to do.
    pub const fn idempotent(self) -> Self {
        Self {
            is_idempotent: true,
            ..self
        }
    }

    /// The same row, for a flag that runs its code with `goal`.
    pub const fn for_goal(self, goal: Goal) -> Self {
        Self { goal, ..self }
    }

    /// The same row, printed under another name.
    pub const fn printed_as(self, printed: &'static str) -> Self {
        Self { printed, ..self }
    }
}

/// The settings that every pass honours.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// What the module is for.
    pub env: TargetEnv,
    /// Keep every variable that has a binding, used or not.
    pub preserve_bindings: bool,
    /// Keep every listed variable that another stage or the host can see, used or not.
    pub preserve_interface: bool,
    /// Remove the outputs that nothing uses, though the next stage might declare them.
    pub remove_outputs: bool,
    /// Keep every specialization constant, used or not.
    pub preserve_spec_constants: bool,
    /// Change no float result at all, even where the module's rules allow it.
    pub strict_floats: bool,
    /// The host never binds one buffer or image at two bindings, unless they are decorated Aliased.
    pub assume_no_aliasing: bool,
    /// No access is out of bounds, so nothing relies on robust access.
    pub assume_in_bounds: bool,
    /// The highest id bound that the result may have.
    pub max_id_bound: u32,
    /// How many instructions loop peeling may add to a loop.
    pub loop_peeling_threshold: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            env: TargetEnv::default(),
            preserve_bindings: false,
            preserve_interface: false,
            remove_outputs: false,
            preserve_spec_constants: false,
            strict_floats: false,
            assume_no_aliasing: false,
            assume_in_bounds: false,
            max_id_bound: 0x3F_FFFF,
            loop_peeling_threshold: 1000,
        }
    }
}

/// Something that a pass has to say about an instruction, or about the module if that is
/// [`Id::NONE`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// What it is about.
    pub subject: Id,
    /// A sentence without its full stop.
    pub message: String,
}

/// Why a pass could not do what was asked.
pub type PassError = Note;

/// How a pass ended. The module's revision tells whether it changed anything.
pub type PassResult = Result<(), PassError>;

impl Note {
    /// A note on `subject`.
    pub fn new(subject: Id, message: impl Into<String>) -> Self {
        Self {
            subject,
            message: message.into(),
        }
    }
}

/// What a pass has beside the module.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// The user's settings.
    pub options: Options,
    /// What the running pass improves where it has a choice.
    pub goal: Goal,
    /// The user says that the input is a front end's, and is not legal yet.
    pub is_before_legalization: bool,
    /// The user says that the device takes a computed texel offset in any image instruction.
    pub allows_computed_offsets: bool,
    /// How many instructions the input's functions have, without debug information. The limits on
    /// growth are in proportion to it.
    pub input_size: usize,
    /// How many instructions the passes of this run have added by copying loops.
    pub loop_growth: usize,
    /// What the user is always told.
    pub warnings: Vec<Note>,
    /// What was left alone and why, if the user asked for that.
    pub remarks: Option<Vec<Note>>,
}

impl Context {
    /// Whether the module may hold phis of images and samplers for now. A front end relies on such
    /// phis folding away, where a variable that holds an image would stay.
    pub fn is_legalizing(&self) -> bool {
        self.goal == Goal::Legality || self.is_before_legalization
    }

    /// Tells the user something that they did not ask for.
    pub fn warn(&mut self, subject: Id, message: impl Into<String>) {
        self.warnings.push(Note::new(subject, message));
    }

    /// Says why `subject` was left alone. The message is built only if remarks are wanted.
    #[inline]
    pub fn remark<M: Into<String>>(&mut self, subject: Id, message: impl FnOnce() -> M) {
        if let Some(remarks) = &mut self.remarks {
            remarks.push(Note::new(subject, message()));
        }
    }
}
