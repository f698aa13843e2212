//! Shrinking a module while it still shows a fault.
//!
//! Each strategy lists the edits that it could make, and tries them in ever smaller groups. A candidate is put to the
//! test only if it is valid and smaller, so most of the work never runs the test.

use std::collections::HashSet;
use std::hash::BuildHasher;

use spirvana_core::Binary;
use spirvana_ir::prelude::*;

use crate::opt::Size;
use crate::{Diagnostic, Error, ErrorKind, Optimizer, Result, val};

/// Passes that often take out much at once. The first are tried before any finer edit, and the rest after.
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
    pub validator: val::Options,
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

/// Shrinks a valid module while `is_interesting` holds. Each module that it accepts is smaller than the one before,
/// so the last that it accepted is the best so far.
///
/// # Errors
/// Those of validation and of `is_interesting`; [`ErrorKind::Failed`] if the input is not interesting.
pub fn reduce(
    words: &[u32],
    options: &Options,
    mut is_interesting: impl FnMut(&[u32]) -> Result<bool>,
) -> Result<Reduced> {
    crate::validate(words, &options.validator)?;
    let refuse =
        |message: &str| Error::new(ErrorKind::Failed, [Diagnostic::error("reduce", message)]);
    let input = Binary::parse(words)?;
    let mut optimizer = Optimizer::default();
    optimizer.skip_validation = true;
    let module = optimizer.load(&input)?;
    let is_target = |&function: &Function| {
        module.number(module.definition(function)) == options.target_function
    };
    let target = options
        .target_function
        .map(|_| module.bodies().into_iter().find(is_target));
    let target = target
        .map(|found| found.ok_or_else(|| refuse("the target is not a function with a body")))
        .transpose()?;
    if !is_interesting(words)? {
        return Err(refuse(
            "the test does not succeed on the input, so there is nothing to keep",
        ));
    }

    let best = Reduced {
        words: words.into(),
        tests: 1,
        is_complete: true,
    };
    let mut search = Search {
        options,
        input: &input,
        module,
        target,
        best,
        rejected: HashSet::new(),
        is_interesting,
    };
    search.try_passes(&COARSE_PASSES)?;
    loop {
        let before = search.best.words.clone();
        search.try_in_groups(branch_choices, take_branches)?;
        search.try_in_groups(effects, remove_with_operands)?;
        search.try_passes(&FINE_PASSES)?;
        search.try_in_groups(code, remove_code)?;
        if target.is_none() {
            search.try_in_groups(declarations, remove_declarations)?;
        }
        if search.best.words == before {
            return Ok(search.best);
        }
    }
}

struct Search<'a, Test> {
    options: &'a Options,
    input: &'a Binary<'a>,
    module: Module,
    target: Option<Function>,
    best: Reduced,
    /// The hashes of the candidates that failed the test.
    rejected: HashSet<u64>,
    is_interesting: Test,
}

impl<Test: FnMut(&[u32]) -> Result<bool>> Search<'_, Test> {
    fn try_passes(&mut self, flags: &[&str]) -> Result<()> {
        if self.target.is_some() {
            return Ok(());
        }
        for flag in flags {
            let mut candidate = self.module.clone();
            if Optimizer::default()
                .add_flag(flag)?
                .transform(&mut candidate, self.input, |_, _| {})
                .is_ok()
            {
                self.offer(candidate)?;
            }
        }
        Ok(())
    }

    /// Tries all edits at once, then halves, and so on. Each size goes from the end, where the users are.
    fn try_in_groups<Edit>(
        &mut self,
        list: fn(&Module, &[Function]) -> Vec<Edit>,
        apply: fn(&mut Module, &[Edit]),
    ) -> Result<()> {
        let edits_of = |search: &Self| {
            list(
                &search.module,
                &search
                    .target
                    .map_or_else(|| search.module.bodies(), |only| vec![only]),
            )
        };
        let mut edits = edits_of(self);
        let mut size = edits.len();
        while size > 0 {
            let mut end = edits.len();
            while end > 0 && self.best.is_complete {
                let start = end.saturating_sub(size);
                let mut candidate = self.module.clone();
                // The editor trusts the module, and an edit may leave it invalid for the next.
                crate::guard::silence_contained_panics();
                let edit = || {
                    apply(&mut candidate, &edits[start..end]);
                    candidate.repair_block_order();
                    Ok(())
                };
                if crate::guard::contain("an edit", edit).is_ok() && self.offer(candidate)? {
                    edits = edits_of(self);
                }
                end = start.min(edits.len());
            }
            size = if size == 1 {
                0
            } else {
                size.min(edits.len()).div_ceil(2)
            };
        }
        Ok(())
    }

    /// Says whether `candidate` is the new best.
    fn offer(&mut self, candidate: Module) -> Result<bool> {
        let Ok(words) = candidate.write(self.options.validator.limits.id_bound) else {
            return Ok(false);
        };
        let weight = |words: &[u32]| (Size::of(words).instructions, words.len());
        let key = self.rejected.hasher().hash_one(&words);
        if self.rejected.contains(&key)
            || weight(&words) >= weight(&self.best.words)
            || crate::validate(&words, &self.options.validator).is_err()
        {
            return Ok(false);
        }
        self.best.is_complete &= self
            .options
            .step_limit
            .is_none_or(|limit| self.best.tests <= limit);
        self.best.tests += u32::from(self.best.is_complete);
        let is_better = self.best.is_complete && (self.is_interesting)(&words)?;
        if is_better {
            (self.module, self.best.words) = (candidate, words);
        } else {
            self.rejected.insert(key);
        }
        Ok(is_better)
    }
}

/// Each branch with each of its targets. Those that skip most come last, and win within a group.
fn branch_choices(module: &Module, functions: &[Function]) -> Vec<(Block, Block)> {
    let blocks = functions
        .iter()
        .flat_map(|&function| module.blocks(function));
    let branching = blocks.filter(|&block| module.successors(block).nth(1).is_some());
    let firsts = branching
        .clone()
        .filter_map(|block| Some((block, module.successors(block).next()?)));
    firsts
        .chain(branching.flat_map(|block| {
            module
                .successors(block)
                .skip(1)
                .map(move |target| (block, target))
        }))
        .collect()
}

fn take_branches(module: &mut Module, choices: &[(Block, Block)]) {
    let targets: std::collections::BTreeMap<Block, Block> = choices.iter().copied().collect();
    let mut functions: Vec<Function> = targets.keys().map(|block| block.function()).collect();
    functions.dedup();
    for function in functions {
        module.fold_branches(function, |_, block| targets.get(&block).copied());
    }
}

fn code(module: &Module, functions: &[Function]) -> Vec<Id> {
    let all = functions.iter().flat_map(|&function| module.body(function));
    all.filter(|&id| !module.op(id).is_terminator() && !module.op(id).is_merge())
        .collect()
}

fn effects(module: &Module, functions: &[Function]) -> Vec<Id> {
    code(module, functions)
        .into_iter()
        .filter(|&id| !module.effects(id).is_removable())
        .collect()
}

fn remove_with_operands(module: &mut Module, doomed: &[Id]) {
    let operands: Vec<Id> = doomed
        .iter()
        .flat_map(|&id| module.strong_ids(id))
        .collect();
    remove_code(module, doomed);
    operands
        .into_iter()
        .for_each(|operand| module.remove_if_dead(operand));
}

/// A result that is still used becomes undefined.
fn remove_code(module: &mut Module, doomed: &[Id]) {
    for &id in doomed.iter().rev() {
        if module.is_removed(id)
            || module.is_used(id)
                && (module.storage_class(id).is_some() || !module.suits_phi(module.ty(id)))
        {
            continue;
        }
        if module.is_used(id) {
            let undef = module.undef(module.ty(id));
            module.replace_uses(id, undef);
        }
        module.remove(id);
    }
}

/// All outside functions that nothing needs by reference, and the functions of that kind.
fn declarations(module: &Module, _: &[Function]) -> Vec<Id> {
    let mut is_result_type = IdSet::new(module);
    for id in module.everything() {
        is_result_type.insert(module.ty(id));
    }
    let sections = Section::ALL
        .into_iter()
        .filter(|&section| section != Section::MemoryModel);
    let definitions = module
        .functions()
        .into_iter()
        .map(|function| module.definition(function));
    let all = sections
        .flat_map(|section| module.section(section))
        .chain(definitions);
    all.filter(|&id| !module.is_used(id) && !is_result_type.contains(id))
        .collect()
}

fn remove_declarations(module: &mut Module, doomed: &[Id]) {
    for &id in doomed {
        if let Some(EntryPoint { function, .. }) = EntryPoint::of(module, id) {
            let modes = module
                .users(module.definition(function))
                .filter(|&user| Mode::of(module, user).is_some());
            modes
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|mode| module.remove(mode));
        }
        match module.function_of(id) {
            Some(function) => module.remove_function(function),
            None => module.remove(id),
        }
    }
}
