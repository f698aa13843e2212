//! Running the passes on a module.

use std::borrow::Borrow;
use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use spirvana_core::{Binary, Quoter};
use spirvana_ir::{Context, Goal, Module, Note, Run, WriteError};

use super::input::{Input, Reparsed};
use super::recipes::CLOSING;
use super::recipes::schedule::Schedule;
use super::{Optimizer, Step};
use crate::{Diagnostic, Error, ErrorKind, Result, Severity, guard, val};

/// An input with fewer ids to spare is validated before it is given any, whatever the options say.
const SPARE_IDS: u32 = 16;
/// Where the header has the id bound.
const BOUND_WORD: usize = 3;

/// What the optimiser gives.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Optimized {
    /// The module.
    pub words: Vec<u32>,
    /// What the passes had to say.
    pub warnings: Vec<Diagnostic>,
}

/// A moment in a run, for [`Optimizer::run_observed`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    /// The pass with this name is next.
    Before(&'a str),
    /// The pass with this name has run.
    After(&'a str),
    /// All passes have run.
    End,
}

impl Event<'_> {
    /// What `--print-all` shows at this moment, if anything: a heading, and the module disassembled.
    pub fn listing(self, module: &Module) -> Option<String> {
        let moment = match self {
            Self::Before(name) => format!("before pass {name}"),
            Self::After(_) => return None,
            Self::End => "after last pass".into(),
        };
        let text = disassemble(module).unwrap_or_else(|error| format!("; {error}"));
        Some(format!("; IR {moment}\n{text}\n"))
    }
}

fn disassemble(module: &Module) -> Result<String, String> {
    let words = module.snapshot().map_err(|error| error.to_string())?;
    crate::disassemble(&words, &Default::default()).map_err(|error| error.to_string())
}

impl Optimizer {
    /// Validates a module and runs the passes on it. If they change nothing, it comes back word for word.
    ///
    /// # Errors
    /// [`ErrorKind::Binary`] or [`ErrorKind::Invalid`] for a bad input, and [`ErrorKind::Failed`] if a pass cannot do
    /// what was asked. A panic in a pass becomes [`ErrorKind::Internal`], unless the input turns out to be invalid.
    pub fn run(&self, words: &[u32]) -> Result<Optimized> {
        self.run_observed(words, |_, _| {})
    }

    /// Like [`Self::run`], and shows `observer` the module around each pass.
    ///
    /// # Errors
    /// As [`Self::run`].
    pub fn run_observed(
        &self,
        words: &[u32],
        observer: impl FnMut(Event, &Module),
    ) -> Result<Optimized> {
        let binary = Binary::parse(words)?;
        let input = &Reparsed::new(words, &binary);
        self.guarded(input, || {
            let mut module = self.load_from(binary, input)?;
            let context = self.transform(&mut module, input, observer)?;
            let is_unchanged = module.revision() == 0;
            let words = if is_unchanged {
                input.to_words()
            } else {
                self.write(&mut module, input)?
            };
            let warnings = diagnose_notes(context, &module, input);
            #[cfg(feature = "tools")]
            let warnings = if self.verify && !is_unchanged {
                [warnings, self.check_behavior(input.binary(), &words)?].concat()
            } else {
                warnings
            };
            Ok(Optimized { words, warnings })
        })
    }

    /// Runs `work`. If that trips over `input`, the error says what is wrong with the input.
    pub(crate) fn guarded<T>(
        &self,
        input: &dyn Input,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        guard::blame_input(guard::contain("the optimiser", work), || {
            self.validate(input.binary())
        })
    }

    /// Makes `binary` editable, after validating it unless the options say not to.
    pub(crate) fn load(&self, binary: &Binary) -> Result<Module> {
        self.load_from(binary, binary)
    }

    /// [`Self::load`], which frees `binary` on the way if it is given by value. That is the parse
    /// of `input`.
    fn load_from<'a>(&self, binary: impl Borrow<Binary<'a>>, input: &dyn Input) -> Result<Module> {
        let invalid = |diagnostic| Error::new(ErrorKind::Invalid, [diagnostic]);
        if !self.skip_validation {
            self.validate(binary.borrow())?;
        }
        let mut module = Module::load(binary)
            .map_err(|error| invalid(Diagnostic::error("layout", error.to_string())))?;

        // Passes survive most faults with a panic at worst, but would follow a cycle for ever.
        if self.skip_validation
            && let Err(id) = module.distrust()
        {
            let mut diagnostic =
                Diagnostic::error("definition", "this instruction depends on its own result");
            if let Some(index) = module.input_index(id) {
                let binary = input.binary();
                diagnostic = diagnostic.at(Quoter::new(binary).place(binary.instruction(index)));
            }
            return Err(invalid(diagnostic));
        }
        Ok(module)
    }

    /// Runs the passes on a module that was loaded from `input`, and returns what they had to say.
    pub(crate) fn transform(
        &self,
        module: &mut Module,
        input: &dyn Input,
        observer: impl FnMut(Event, &Module),
    ) -> Result<Context> {
        let bodies = module.bodies().into_iter();
        let mut context = Context {
            options: self.options.clone(),
            is_before_legalization: self.validator.before_hlsl_legalization,
            allows_computed_offsets: self.validator.allow_offset_texture_operand,
            input_size: bodies.map(|function| module.body(function).count()).sum(),
            remarks: self.remarks.then(Vec::new),
            ..Context::default()
        };
        let schedule = Schedule {
            module,
            context: &mut context,
            observer,
            runner: |step: &Step, module: &mut Module, context: &mut Context| {
                guard::contain(&step.name, || self.run_step(step, module, context, input))
            },
            idle: Vec::with_capacity(self.steps.len()),
        };
        schedule.run(&self.steps)?;
        Ok(context)
    }

    fn run_step(
        &self,
        step: &Step,
        module: &mut Module,
        context: &mut Context,
        input: &dyn Input,
    ) -> Result<()> {
        let revision = module.revision();
        if let Err(note) = step.run(module, context) {
            let message = format!("{} failed: {}", step.name, note.message);
            return Err(failure(Note::new(note.subject, message), module, input));
        }
        if module.revision() != revision {
            module.repair_block_order();
        }
        if self.validate_after_all {
            self.check_after(step, module, input)?;
        }
        Ok(())
    }

    /// Checks the editor's own invariants and then validates the module, with `step` to blame.
    fn check_after(&self, step: &Step, module: &Module, input: &dyn Input) -> Result<()> {
        let pass = &step.name;
        if let Err(Note { subject, message }) = module.check() {
            let op = module.op(subject);
            let message = format!("{pass} broke the module: {op} ({subject:?}) {message}");
            return Err(failure(Note::new(subject, message), module, input));
        }
        let words = self.write(&mut module.clone(), input)?;
        let mut options = self.validator_options();
        options.before_hlsl_legalization |= self.is_amid_legalization(step);
        val::validate_parsed(&Binary::parse(&words)?, &options).map_err(|error| {
            let blame = Diagnostic::error("pass", format!("the module is invalid after {pass}"));
            let faults = error.diagnostics().iter().cloned();
            Error::new(ErrorKind::Failed, [blame].into_iter().chain(faults))
        })
    }

    /// Whether `step` legalizes, and is not the last to do so. Such a step may put images into
    /// variables and phis, even in a module that was legal.
    fn is_amid_legalization(&self, step: &Step) -> bool {
        let legalizes = |step: &Step| step.goal == Goal::Legality;
        let last = self.steps.iter().rfind(|&step| legalizes(step));
        legalizes(step) && last.is_some_and(|last| !std::ptr::eq(last, step))
    }

    pub(crate) fn validator_options(&self) -> val::Options {
        let mut options = self.validator.clone();
        options.target_env = self.options.env;
        options.limits.id_bound = self.options.max_id_bound;
        options
    }

    fn validate(&self, binary: &Binary) -> Result<()> {
        val::validate_parsed(binary, &self.validator_options())
    }

    /// Runs the [`CLOSING`] passes and writes the module. If the ids run out, they are numbered
    /// afresh without gaps.
    pub(crate) fn write(&self, module: &mut Module, input: &dyn Input) -> Result<Vec<u32>> {
        for pass in CLOSING {
            let Run::Plain(run) = pass.run else {
                unreachable!("a closing pass takes no argument");
            };
            run(module, &mut Context::default()).map_err(|note| failure(note, module, input))?;
        }
        let max_bound = self.options.max_id_bound;
        let mut written = module.write(max_bound);

        // A bound at the limit is more often damage than need, and new numbers would hide where
        // the damage is.
        let is_at_limit = input.bound().saturating_add(SPARE_IDS) > max_bound;
        let takes_new_ids = match &written {
            Ok(words) => words[BOUND_WORD] > input.bound(),
            Err(_) => true,
        };
        if self.skip_validation && is_at_limit && takes_new_ids {
            self.validate(input.binary())?;
        }
        if let Err(WriteError::TooManyIds(_)) = written {
            module.renumber([]);
            written = module.write(max_bound);
        }
        written.map_err(|error| {
            let diagnostic = Diagnostic::error("limit", error.to_string());
            Error::new(ErrorKind::Failed, [diagnostic])
        })
    }
}

fn failure(note: Note, module: &Module, input: &dyn Input) -> Error {
    let diagnostics = diagnose([(Severity::Error, note)], module, input);
    Error::new(ErrorKind::Failed, diagnostics)
}

/// The warnings of the passes, and then their remarks.
pub(crate) fn diagnose_notes(
    context: Context,
    module: &Module,
    input: &dyn Input,
) -> Vec<Diagnostic> {
    let warnings = context.warnings.into_iter();
    let remarks = context.remarks.into_iter().flatten();
    let notes = warnings
        .map(|note| (Severity::Warning, note))
        .chain(remarks.map(|note| (Severity::Note, note)));
    diagnose(notes, module, input)
}

/// Quotes each note's subject from the input, or for a new instruction its line. A note that
/// repeats is given once.
fn diagnose(
    notes: impl IntoIterator<Item = (Severity, Note)>,
    module: &Module,
    input: &dyn Input,
) -> Vec<Diagnostic> {
    let quoter = LazyCell::new(|| Quoter::new(input.binary()));
    let mut seen = FxHashSet::default();
    let mut diagnostics = Vec::new();
    for (severity, Note { subject, message }) in notes {
        let index = module
            .input_index(subject)
            .or_else(|| module.input_index(module.location(subject).line));
        if !seen.insert((index, message.clone())) {
            continue;
        }
        let code = match severity {
            Severity::Note => "remark",
            _ => "pass",
        };
        let diagnostic = Diagnostic::new(severity, code, message);
        diagnostics.push(match index {
            Some(index) => diagnostic.at(quoter.place(input.binary().instruction(index))),
            None => diagnostic,
        });
    }
    diagnostics
}
