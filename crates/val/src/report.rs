//! Collects errors and warnings, leaves out those that follow from another, and turns the rest
//! into diagnostics.

use rustc_hash::FxHashSet;
use spirvana_core::{Diagnostic, Instruction, Place, Severity};

use crate::failure::{Check, Citation, Failure};
use crate::module::Module;

/// What to do about a rule that the specifications state, but that real compilers break and
/// SPIRV-Tools lets pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Warnings {
    /// Such rules are not checked.
    Ignore,
    /// A module that breaks one is valid, and gets a warning.
    #[default]
    Report,
    /// A module that breaks one is invalid.
    Deny,
}

#[derive(Default)]
pub(crate) struct Report {
    errors: Vec<Failure>,
    warnings: Vec<Failure>,
    /// The results of instructions that failed. An error in one of their users is not reported,
    /// since it most likely has the same cause.
    faulty: FxHashSet<u32>,
}

impl Module<'_> {
    /// Records `result` if it is a failure, blaming `inst` unless it names another instruction.
    #[inline]
    pub fn report(&self, inst: Instruction, result: Check) {
        if let Err(failure) = result {
            self.record(Severity::Error, Some(inst), failure);
        }
    }

    /// Records `result` if it is a failure of the whole module, or one that names its instruction.
    pub fn report_module(&self, result: Check) {
        if let Err(failure) = result {
            self.record(Severity::Error, None, failure);
        }
    }

    /// [`Self::report_module`], in place of all that was recorded.
    pub fn report_only(&self, result: Check) {
        self.report.take();
        self.report_module(result);
    }

    /// Records the result of checking `inst` itself, unless one of its operands has failed too.
    #[inline]
    pub fn report_own(&self, inst: Instruction, result: Check) {
        if let Err(failure) = result {
            self.record_own(inst, failure);
        }
    }

    #[cold]
    fn record_own(&self, inst: Instruction, failure: Box<Failure>) {
        if !self.has_faulty_operand(inst) {
            self.record(Severity::Error, Some(inst), failure);
        }
        if inst.id() != 0 {
            self.report.borrow_mut().faulty.insert(inst.id());
        }
    }

    /// Runs `check` if anybody will see a warning, and records its failure as one. It blames
    /// `inst` unless the failure names another instruction.
    #[inline]
    pub fn warn(&self, inst: Instruction, check: impl FnOnce() -> Check) {
        if self.wants_warnings()
            && let Err(failure) = check()
        {
            self.record(Severity::Warning, Some(inst), failure);
        }
    }

    /// Whether work that can only lead to a warning is worth doing.
    #[inline]
    pub fn wants_warnings(&self) -> bool {
        self.warnings != Warnings::Ignore
    }

    /// Whether an error has been recorded.
    pub fn has_failed(&self) -> bool {
        !self.report.borrow().errors.is_empty()
    }

    fn has_faulty_operand(&self, inst: Instruction) -> bool {
        let faulty = &self.report.borrow().faulty;
        faulty.contains(&inst.type_id()) || inst.ids().any(|id| faulty.contains(&id))
    }

    /// The failure stays in its box, so that the many callers have no code to take it out.
    #[cold]
    #[inline(never)]
    #[allow(clippy::boxed_local)]
    fn record(&self, severity: Severity, checked: Option<Instruction>, mut failure: Box<Failure>) {
        let citation = &mut failure.citation;
        citation.instruction = citation.instruction.or(checked.map(Instruction::index));
        if !self.is_vulkan() {
            citation.vuid = None;
        }

        let mut report = self.report.borrow_mut();
        let recorded = match severity {
            Severity::Error => &mut report.errors,
            _ => &mut report.warnings,
        };
        let is_full = recorded.len() >= self.options.max_errors.max(1);
        let repeats = |earlier: &Failure| {
            earlier.citation.instruction == citation.instruction
                && earlier.citation.rule == citation.rule
                && earlier.citation.vuid == citation.vuid
        };
        if !is_full && !recorded.iter().any(repeats) {
            recorded.push(*failure);
        }
    }

    /// The errors and then the warnings, each in the module's order.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let report = self.report.take();
        let mut diagnostics = Vec::new();
        for (severity, mut failures) in [
            (Severity::Error, report.errors),
            (Severity::Warning, report.warnings),
        ] {
            failures.sort_by_key(|failure| failure.citation.instruction);
            for failure in failures {
                diagnostics.push(self.diagnostic(severity, failure));
            }
        }
        diagnostics
    }

    fn diagnostic(&self, severity: Severity, failure: Failure) -> Diagnostic {
        #[cfg(debug_assertions)]
        crate::sites::note(failure.site);
        let Citation {
            rule,
            vuid,
            related,
            instruction,
        } = failure.citation;
        let mut diagnostic = Diagnostic::new(severity, rule.code(), failure.message);
        diagnostic.vuid = vuid.map(Into::into);
        if let Some(index) = instruction {
            diagnostic.places.push(self.quote(index));
        }
        if let Some(index) = self.binary.definition_index(related)
            && Some(index) != instruction
        {
            let definition = self.quote(index).labelled("defined here");
            diagnostic.places.push(definition);
        }
        diagnostic
    }

    fn quote(&self, index: usize) -> Place {
        self.quoter().place(self.binary.instruction(index))
    }
}
