//! Shrinking a module while it still shows a fault.
//!
//! Each strategy lists the edits that it could make, and tries them in ever smaller groups. A
//! candidate is put to the test only if it is valid and smaller, so most of the work never runs the
//! test.

#![warn(missing_docs)]

mod edits;

use std::collections::HashSet;
use std::hash::BuildHasher;

use spirvana_core::{Binary, Diagnostic, Error, ErrorKind, Result, Size};
use spirvana_ir::{Function, Module};

/// Passes that often take out much at once. The first are tried before any finer edit, and the rest
/// after.
const COARSE_PASSES: [&str; 3] = [
    "--strip-debug",
    "--strip-nonsemantic",
    "--eliminate-dead-code-aggressive",
];
const FINE_PASSES: [&str; 7] = [
    "--eliminate-dead-code-aggressive",
    "--eliminate-dead-functions",
    "--merge-blocks",
    "--ssa-rewrite",
    "--simplify-instructions",
    "--eliminate-dead-members",
    "--trim-capabilities",
];

/// How to reduce.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What counts as valid.
    pub validator: spirvana_val::Options,
    /// Stop after this many tests.
    pub step_limit: Option<u32>,
    /// Edit only the function with this id.
    pub target_function: Option<u32>,
}

/// The smallest module found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reduced {
    /// Its words.
    pub words: Vec<u32>,
    /// How often the test ran.
    pub tests: u32,
    /// False if the step limit ended the search.
    pub is_complete: bool,
}

/// Runs the optimiser's pass with this flag.
pub type RunPass<'a> = &'a dyn Fn(&mut Module, &str) -> Result<()>;

/// Shrinks the valid module `words`, from which `module` was loaded, while `is_interesting` holds.
///
/// # Errors
/// Those of `is_interesting`; [`ErrorKind::Failed`] if the input is not interesting.
pub fn reduce(
    words: &[u32],
    module: Module,
    options: &Options,
    run_pass: RunPass,
    mut is_interesting: impl FnMut(&[u32]) -> Result<bool>,
) -> Result<Reduced> {
    let target = match options.target_function {
        Some(number) => Some(find_function(&module, number)?),
        None => None,
    };
    if !is_interesting(words)? {
        return Err(refusal(
            "the test does not succeed on the input, so there is nothing to keep",
        ));
    }
    let mut search = Search {
        options,
        run_pass,
        is_interesting: &mut is_interesting,
        module,
        target,
        best: Reduced {
            words: words.into(),
            tests: 1,
            is_complete: true,
        },
        rejected: HashSet::new(),
    };
    search.try_passes(&COARSE_PASSES)?;
    loop {
        let before = search.best.words.clone();
        search.try_in_groups(edits::branch_choices, edits::take_branches)?;
        search.try_in_groups(edits::effects, edits::remove_with_operands)?;
        search.try_passes(&FINE_PASSES)?;
        search.try_in_groups(edits::code, edits::remove_code)?;
        if target.is_none() {
            search.try_in_groups(edits::declarations, edits::remove_declarations)?;
        }
        if search.best.words == before {
            return Ok(search.best);
        }
    }
}

/// The function with a body whose id is `number`.
fn find_function(module: &Module, number: u32) -> Result<Function> {
    let has_number =
        |&function: &Function| module.number(module.definition(function)) == Some(number);
    let found = module.bodies().into_iter().find(has_number);
    found.ok_or_else(|| refusal("the target is not a function with a body"))
}

fn refusal(message: &str) -> Error {
    Error::new(ErrorKind::Failed, [Diagnostic::error("reduce", message)])
}

struct Search<'a> {
    options: &'a Options,
    run_pass: RunPass<'a>,
    is_interesting: &'a mut dyn FnMut(&[u32]) -> Result<bool>,
    /// The best so far, in the form that edits work on. It is always valid.
    module: Module,
    /// The only function that may change, if there is one.
    target: Option<Function>,
    best: Reduced,
    /// The hashes of the candidates that failed the test.
    rejected: HashSet<u64>,
}

impl Search<'_> {
    fn try_passes(&mut self, flags: &[&str]) -> Result<()> {
        // A pass cannot be kept to one function.
        if self.target.is_some() {
            return Ok(());
        }
        for flag in flags {
            let mut candidate = self.module.clone();
            // A pass that refuses this module gives no candidate, and the others still may.
            if (self.run_pass)(&mut candidate, flag).is_ok() {
                self.offer(candidate)?;
            }
        }
        Ok(())
    }

    fn editable_functions(&self) -> Vec<Function> {
        match self.target {
            Some(only) => vec![only],
            None => self.module.bodies(),
        }
    }

    /// Tries all edits at once, then halves, and so on. Groups are taken from the end of the list,
    /// so that users go before what they use.
    fn try_in_groups<Edit>(
        &mut self,
        list: fn(&Module, &[Function]) -> Vec<Edit>,
        apply: fn(&mut Module, &[Edit]),
    ) -> Result<()> {
        let mut edits = list(&self.module, &self.editable_functions());
        let mut group_size = edits.len();
        while group_size > 0 {
            let mut end = edits.len();
            while end > 0 && self.best.is_complete {
                let start = end.saturating_sub(group_size);
                let mut candidate = self.module.clone();
                apply(&mut candidate, &edits[start..end]);
                candidate.repair_block_order();
                if self.offer(candidate)? {
                    edits = list(&self.module, &self.editable_functions());
                }
                end = start.min(edits.len());
            }
            if group_size == 1 {
                break;
            }
            group_size = group_size.min(edits.len()).div_ceil(2);
        }
        Ok(())
    }

    /// Tests `candidate` if it is new, smaller and valid. Says whether it is the new best.
    fn offer(&mut self, candidate: Module) -> Result<bool> {
        let Ok(words) = candidate.write(self.options.validator.limits.id_bound) else {
            return Ok(false);
        };
        let hash = self.rejected.hasher().hash_one(&words);
        if self.rejected.contains(&hash)
            || weight(&words) >= weight(&self.best.words)
            || !self.is_valid(&words)
        {
            return Ok(false);
        }
        // The first test, of the input itself, is not a step.
        let steps = self.best.tests - 1;
        if self.options.step_limit.is_some_and(|limit| steps >= limit) {
            self.best.is_complete = false;
            return Ok(false);
        }
        self.best.tests += 1;
        if !(self.is_interesting)(&words)? {
            self.rejected.insert(hash);
            return Ok(false);
        }
        self.module = candidate;
        self.best.words = words;
        Ok(true)
    }

    fn is_valid(&self, words: &[u32]) -> bool {
        let Ok(binary) = Binary::parse(words) else {
            return false;
        };
        spirvana_val::validate(&binary, &self.options.validator).is_empty()
    }
}

/// What the search makes smaller: first the code, then the whole module.
fn weight(words: &[u32]) -> (usize, usize) {
    (Size::of(words).instructions, words.len())
}
