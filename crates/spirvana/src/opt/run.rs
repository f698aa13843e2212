//! Running the passes on a module.

use spirvana_core::{Binary, FriendlyNames};
use spirvana_ir::{Context, Module, Note};

use super::{Optimizer, Step};
use crate::{Diagnostic, Error, ErrorKind, Place, Result, Severity};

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

impl Optimizer {
    /// Validates a module and runs the passes on it. If they change nothing, it comes back word for word.
    ///
    /// # Errors
    /// [`ErrorKind::Binary`] or [`ErrorKind::Invalid`] for a bad input, and [`ErrorKind::Failed`] if a pass cannot do
    /// what was asked.
    pub fn run(&self, words: &[u32]) -> Result<Optimized> {
        self.run_observed(words, |_, _| {})
    }

    /// Like [`Self::run`], and shows `observer` the module around each pass.
    ///
    /// # Errors
    /// As [`Self::run`].
    pub fn run_observed(&self, words: &[u32], mut observer: impl FnMut(Event, &Module)) -> Result<Optimized> {
        let binary = Binary::parse(words)?;
        if !self.skip_validation {
            self.validate(&binary)?;
        }
        let mut module = Module::load(&binary)
            .map_err(|error| Error::new(ErrorKind::Invalid, [Diagnostic::error("layout", error.to_string())]))?;
        let mut context = Context { options: self.options.clone(), ..Context::default() };

        // The passes that found nothing to do since the last change, and so would find nothing again.
        let mut idle: Vec<&str> = Vec::new();
        for step in &self.steps {
            observer(Event::Before(&step.name), &module);
            if !step.key.as_deref().is_some_and(|key| idle.contains(&key)) {
                let revision = module.revision();
                self.run_step(step, &mut module, &mut context, &binary)?;
                if module.revision() == revision { idle.extend(step.key.as_deref()) } else { idle.clear() }
            }
            observer(Event::After(&step.name), &module);
        }
        observer(Event::End, &module);

        let words = if module.revision() == 0 { binary.words().to_vec() } else { self.write(&module)? };
        let warnings = context.warnings.into_iter().map(|note| diagnose(Severity::Warning, note, &binary)).collect();
        Ok(Optimized { words, warnings })
    }

    fn run_step(&self, step: &Step, module: &mut Module, context: &mut Context, input: &Binary) -> Result<()> {
        let failure = |note: Note, what: &str| {
            let note = Note { message: format!("{} {what}: {}", step.name, note.message), ..note };
            Error::new(ErrorKind::Failed, [diagnose(Severity::Error, note, input)])
        };
        (step.action)(module, context).map_err(|note| failure(note, "failed"))?;
        module.repair_block_order();
        if self.validate_after_all {
            module.check().map_err(|Note { subject, message }| {
                let message = format!("{} ({subject:?}) {message}", module.op(subject));
                failure(Note { subject, message }, "broke the module")
            })?;
            self.validate(&Binary::parse(&self.write(module)?)?).map_err(|error| {
                let blame = Diagnostic::error("pass", format!("the module is invalid after {}", step.name));
                Error::new(ErrorKind::Failed, [blame].into_iter().chain(error.diagnostics().iter().cloned()))
            })?;
        }
        Ok(())
    }

    fn validate(&self, binary: &Binary) -> Result<()> {
        let mut options = self.validator.clone();
        (options.target_env, options.limits.id_bound) = (self.options.env, self.options.max_id_bound);
        let diagnostics = spirvana_val::validate(binary, &options);
        if diagnostics.is_empty() { Ok(()) } else { Err(Error::new(ErrorKind::Invalid, diagnostics)) }
    }

    fn write(&self, module: &Module) -> Result<Vec<u32>> {
        let written = module.write(self.options.max_id_bound);
        written.map_err(|error| Error::new(ErrorKind::Failed, [Diagnostic::error("limit", error.to_string())]))
    }
}

/// Quotes the note's subject, if that is an instruction of the input.
fn diagnose(severity: Severity, note: Note, input: &Binary) -> Diagnostic {
    let diagnostic = Diagnostic::new(severity, "pass", note.message);
    match input.instructions().find(|inst| Module::loaded(inst.index()) == note.subject) {
        Some(inst) => {
            let text = inst.to_text(Some(&FriendlyNames::new(input)));
            diagnostic.at(Place::instruction(inst.index(), inst.offset(), text))
        }
        None => diagnostic,
    }
}
