//! Collects failures, less those that follow from another.

use rustc_hash::FxHashSet;
use spirvana_core::{Diagnostic, Instruction, Place};

use crate::failure::{Check, Citation, Failure};
use crate::module::Module;

#[derive(Default)]
pub(crate) struct Report {
    failures: Vec<Failure>,
    /// The results of instructions that failed: what goes wrong with their uses is no news.
    faulty: FxHashSet<u32>,
}

impl Module<'_> {
    /// Records `result` if it is a failure, blaming `inst` unless it names another instruction.
    #[inline]
    pub fn report(&self, inst: Instruction, result: Check) {
        if let Err(failure) = result {
            self.record(Some(inst), *failure);
        }
    }

    /// Records `result` if it is a failure of the module as a whole, or one that names its instruction.
    pub fn report_module(&self, result: Check) {
        if let Err(failure) = result {
            self.record(None, *failure);
        }
    }

    /// [`Self::report_module`], in place of all that was recorded.
    pub fn report_only(&self, result: Check) {
        self.report.take();
        self.report_module(result);
    }

    /// Records the result of checking `inst` itself, unless it fails only as one of its operands did.
    #[inline]
    pub fn report_own(&self, inst: Instruction, result: Check) {
        if let Err(failure) = result
            && !self.mark_faulty(inst)
        {
            self.record(Some(inst), *failure);
        }
    }

    pub fn has_failed(&self) -> bool {
        !self.report.borrow().failures.is_empty()
    }

    /// Returns whether an operand was faulty before.
    #[cold]
    fn mark_faulty(&self, inst: Instruction) -> bool {
        let faulty = &mut self.report.borrow_mut().faulty;
        let follows = inst
            .ids()
            .chain([inst.type_id()])
            .any(|id| faulty.contains(&id));
        faulty.extend(Some(inst.id()).filter(|&id| id != 0));
        follows
    }

    #[cold]
    fn record(&self, checked: Option<Instruction>, mut failure: Failure) {
        let citation = &mut failure.citation;
        citation.instruction = citation.instruction.or(checked.map(Instruction::index));
        citation.vuid.take_if(|_| !self.is_vulkan());
        let failures = &mut self.report.borrow_mut().failures;
        let repeats = |Failure {
                           citation: earlier, ..
                       }: &Failure| {
            (earlier.instruction, earlier.rule, &earlier.vuid)
                == (citation.instruction, citation.rule, &citation.vuid)
        };
        if failures.len() < self.options.max_errors.max(1) && !failures.iter().any(repeats) {
            failures.push(failure);
        }
    }

    /// What was recorded, in the module's order.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut failures = self.report.take().failures;
        failures.sort_by_key(|failure| failure.citation.instruction);
        failures
            .into_iter()
            .map(|failure| self.diagnostic(failure))
            .collect()
    }

    fn diagnostic(&self, failure: Failure) -> Diagnostic {
        let Citation {
            rule,
            vuid,
            related,
            instruction,
        } = failure.citation;
        let related = self
            .binary
            .definition_index(related)
            .filter(|&index| Some(index) != instruction);
        let related = related.map(|index| self.quote(index).labelled("defined here"));
        Diagnostic {
            vuid: vuid.map(Into::into),
            places: instruction
                .map(|index| self.quote(index))
                .into_iter()
                .chain(related)
                .collect(),
            ..Diagnostic::error(rule.code(), failure.message)
        }
    }

    fn quote(&self, index: usize) -> Place {
        self.quoter().place(self.binary.instruction(index))
    }
}
