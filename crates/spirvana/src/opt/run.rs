//! Running the passes on a module.

use std::cell::LazyCell;
use std::collections::HashSet;

use spirvana_core::{Binary, Quoter};
use spirvana_ir::{Context, Goal, Module, Note, WriteError};

use super::{Optimizer, Step};
use crate::{Diagnostic, Error, ErrorKind, Result, Severity, guard, val};

/// How often a recipe's group of passes may run. A bound keeps the time linear in the input.
const MOST_ROUNDS: usize = 6;

/// An input with fewer ids to spare is validated before it is given any, whatever the options say.
const SPARE_IDS: u32 = 16;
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
        let text = module
            .snapshot()
            .map_err(|error| error.to_string())
            .and_then(|words| {
                crate::disassemble(&words, &Default::default()).map_err(|error| error.to_string())
            });
        Some(format!(
            "; IR {moment}\n{}\n",
            text.unwrap_or_else(|error| format!("; {error}"))
        ))
    }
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
        self.guarded(&binary, || {
            let mut module = self.load(&binary)?;
            let context = self.transform(&mut module, &binary, observer)?;
            let is_unchanged = module.revision() == 0;
            let words = if is_unchanged {
                binary.words().to_vec()
            } else {
                self.write(&mut module, &binary)?
            };
            let warnings = context
                .warnings
                .into_iter()
                .map(|note| (Severity::Warning, note));
            let remarks = context
                .remarks
                .into_iter()
                .flatten()
                .map(|note| (Severity::Note, note));
            let warnings = diagnose(warnings.chain(remarks), &module, &binary);
            #[cfg(feature = "tools")]
            let warnings = if self.verify && !is_unchanged {
                [warnings, self.check_behavior(&binary, &words)?].concat()
            } else {
                warnings
            };
            Ok(Optimized { words, warnings })
        })
    }

    /// Runs `work`. If that trips over `input`, the error says what is wrong with the input.
    pub(crate) fn guarded<T>(&self, input: &Binary, work: impl FnOnce() -> Result<T>) -> Result<T> {
        guard::blame_input(guard::contain("the optimiser", work), || {
            self.validate(input)
        })
    }

    pub(crate) fn load(&self, binary: &Binary) -> Result<Module> {
        if !self.skip_validation {
            self.validate(binary)?;
        }
        let mut module = Module::load(binary).map_err(|error| {
            Error::new(
                ErrorKind::Invalid,
                [Diagnostic::error("layout", error.to_string())],
            )
        })?;
        if self.skip_validation
            && let Err(id) = module.distrust()
        {
            let diagnostic =
                Diagnostic::error("definition", "this instruction depends on its own result");
            let place = module
                .input_index(id)
                .map(|index| Quoter::new(binary).place(binary.instruction(index)));
            return Err(Error::new(
                ErrorKind::Invalid,
                [place.into_iter().fold(diagnostic, Diagnostic::at)],
            ));
        }
        Ok(module)
    }

    /// Runs the passes on a module that was loaded from `input`, and returns what they had to say.
    pub(crate) fn transform(
        &self,
        module: &mut Module,
        input: &Binary,
        mut observer: impl FnMut(Event, &Module),
    ) -> Result<Context> {
        let mut context = Context {
            options: self.options.clone(),
            is_before_legalization: self.validator.before_hlsl_legalization,
            allows_computed_offsets: self.validator.allow_offset_texture_operand,
            remarks: self.remarks.then(Vec::new),
            ..Context::default()
        };
        context.options.legalizes |= self.validator.before_hlsl_legalization;

        // The passes that would find nothing to do until something changes.
        let mut idle: Vec<(&str, Goal)> = Vec::new();
        let (mut position, mut round) = (0, 1);
        while let Some(step) = self.steps.get(position) {
            observer(Event::Before(&step.name), module);
            if !step.identity().is_some_and(|key| idle.contains(&key)) {
                let revision = module.revision();
                guard::contain(&step.name, || {
                    self.run_step(step, module, &mut context, input)
                })?;
                if module.revision() != revision {
                    idle.clear();
                }
                idle.extend(
                    step.identity()
                        .filter(|_| step.is_idempotent || module.revision() == revision),
                );
            }
            observer(Event::After(&step.name), module);
            position += 1;
            if let Some(first) = step.repeats_from {
                let is_idle = |step: &Step| step.identity().is_some_and(|key| idle.contains(&key));
                let is_done =
                    round == MOST_ROUNDS || self.steps[first..position].iter().all(is_idle);
                (position, round) = if is_done {
                    (position, 1)
                } else {
                    (first, round + 1)
                };
            }
        }
        if self.options.legalizes
            && !self.validator.before_hlsl_legalization
            && !self.options.env.is_vulkan()
        {
            module.demote_handle_phis();
        }
        observer(Event::End, module);
        Ok(context)
    }

    fn run_step(
        &self,
        step: &Step,
        module: &mut Module,
        context: &mut Context,
        input: &Binary,
    ) -> Result<()> {
        let failure = |note: Note, what: &str, module: &Module| {
            let note = Note {
                message: format!("{} {what}: {}", step.name, note.message),
                ..note
            };
            Error::new(
                ErrorKind::Failed,
                diagnose([(Severity::Error, note)], module, input),
            )
        };
        context.goal = step.goal;
        (step.action)(module, context).map_err(|note| failure(note, "failed", module))?;
        module.repair_block_order();
        if self.validate_after_all {
            module.check().map_err(|Note { subject, message }| {
                let message = format!("{} ({subject:?}) {message}", module.op(subject));
                failure(Note { subject, message }, "broke the module", module)
            })?;
            self.validate(&Binary::parse(&self.write(&mut module.clone(), input)?)?)
                .map_err(|error| {
                    let blame = Diagnostic::error(
                        "pass",
                        format!("the module is invalid after {}", step.name),
                    );
                    Error::new(
                        ErrorKind::Failed,
                        [blame]
                            .into_iter()
                            .chain(error.diagnostics().iter().cloned()),
                    )
                })?;
        }
        Ok(())
    }

    pub(super) fn validator_options(&self) -> val::Options {
        let mut options = self.validator.clone();
        (options.target_env, options.limits.id_bound) =
            (self.options.env, self.options.max_id_bound);
        options
    }

    fn validate(&self, binary: &Binary) -> Result<()> {
        val::validate_parsed(binary, &self.validator_options())
    }

    /// If the ids run out, they are numbered afresh without gaps.
    pub(crate) fn write(&self, module: &mut Module, input: &Binary) -> Result<Vec<u32>> {
        module.repair_negative_indices();
        let mut written = module.write(self.options.max_id_bound);
        // A bound at the limit is more often damage than need, and new numbers would hide where it is.
        let is_at_limit = input.header.bound.saturating_add(SPARE_IDS) > self.options.max_id_bound;
        let takes_new_ids = written
            .as_ref()
            .ok()
            .is_none_or(|words| words[BOUND_WORD] > input.header.bound);
        if self.skip_validation && is_at_limit && takes_new_ids {
            self.validate(input)?;
        }
        if let Err(WriteError::TooManyIds(_)) = written {
            module.renumber([]);
            written = module.write(self.options.max_id_bound);
        }
        written.map_err(|error| {
            Error::new(
                ErrorKind::Failed,
                [Diagnostic::error("limit", error.to_string())],
            )
        })
    }
}

/// Quotes each note's subject from the input, or for a new instruction its line. A note that repeats is given once.
fn diagnose(
    notes: impl IntoIterator<Item = (Severity, Note)>,
    module: &Module,
    input: &Binary,
) -> Vec<Diagnostic> {
    let quoter = LazyCell::new(|| Quoter::new(input));
    let mut seen = HashSet::new();
    let placed = notes
        .into_iter()
        .map(|(severity, Note { subject, message })| {
            let origins = [subject, module.location(subject).line];
            (
                severity,
                origins.into_iter().find_map(|id| module.input_index(id)),
                message,
            )
        });
    let distinct = placed.filter(|(_, index, message)| seen.insert((*index, message.clone())));
    let diagnostics = distinct.map(|(severity, index, message)| {
        let diagnostic = Diagnostic::new(
            severity,
            if severity == Severity::Note {
                "remark"
            } else {
                "pass"
            },
            message,
        );
        index.into_iter().fold(diagnostic, |diagnostic, index| {
            diagnostic.at(quoter.place(input.instruction(index)))
        })
    });
    diagnostics.collect()
}
