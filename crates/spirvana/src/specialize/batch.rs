//! Many variants in one call: on every core, with equal results kept once.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::{FxHashMap, FxHashSet};
use spirvana_core::threads;

use super::{Setting, Specializer};
use crate::{Diagnostic, Error, Result};

/// How [`Specializer::specialize_all`] works.
#[derive(Clone, Copy, Default)]
pub struct BatchOptions<'a> {
    /// How many variants to make at once. The default is one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// Strip each variant and give it a side file, as [`crate::Optimizer::split_debug`] does.
    pub split_debug: bool,
    /// Is called after each variant, on any thread.
    pub on_progress: Option<&'a (dyn Fn() + Sync)>,
}

/// What [`Specializer::specialize_all`] gives. It does not depend on the number of threads.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variants {
    /// The results that differ, in the order in which they were first asked for.
    pub modules: Vec<Variant>,
    /// For each variant that was asked for, its position in `modules`.
    pub module_of: Vec<usize>,
    /// What the passes had to say, each thing once.
    pub warnings: Vec<Diagnostic>,
}

/// One result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variant {
    /// The module.
    pub words: Vec<u32>,
    /// Its side file, if those were asked for.
    pub side_file: Option<Vec<u32>>,
}

/// Every way to give each key one of its values. The last key changes fastest.
pub fn combinations<Key: Clone, Value: Clone>(
    choices: &[(Key, impl AsRef<[Value]>)],
) -> Vec<Vec<(Key, Value)>> {
    let mut combinations = vec![Vec::new()];
    for (key, values) in choices {
        let mut longer = Vec::new();
        for start in &combinations {
            for value in values.as_ref() {
                longer.push([start, &[(key.clone(), value.clone())][..]].concat());
            }
        }
        combinations = longer;
    }
    combinations
}

impl Specializer {
    /// [`Self::specialize`] for each list of values. All names and values are checked before any
    /// variant is made.
    ///
    /// # Errors
    /// As [`Self::specialize`], for the first variant that fails.
    pub fn specialize_all(
        &self,
        variants: &[Vec<(impl AsRef<str>, impl AsRef<str>)>],
        options: &BatchOptions,
    ) -> Result<Variants> {
        let settings = variants.iter().map(|values| self.settings(values));
        let variants: Vec<Vec<Setting>> = settings.collect::<Result<_>>()?;
        self.template.check_values(&variants)?;

        let distinct = Mutex::new(Distinct::default());
        let first_failure = AtomicUsize::new(usize::MAX);
        let outcomes = threads::map(variants.len(), options.jobs, |position| {
            // Those before a failure are still made, so that the same one is always reported.
            if position > first_failure.load(Ordering::Relaxed) {
                return Ok(Vec::new());
            }
            let made = self.make(&variants[position], options.split_debug);
            let made = made.inspect_err(|_| {
                first_failure.fetch_min(position, Ordering::Relaxed);
            })?;
            distinct
                .lock()
                .expect(UNPOISONED)
                .add(position, made.variant);
            options.on_progress.inspect(|report| report());
            Ok(made.warnings)
        });

        let mut warnings = Vec::from_iter(self.lack_of_lines.clone());
        warnings.retain(|_| options.split_debug);
        let mut seen = FxHashSet::default();
        for (settings, outcome) in variants.iter().zip(outcomes) {
            let found = outcome.map_err(|error| match variants.len() {
                1 => error,
                _ => in_variant(&error, settings),
            })?;
            let is_new = |warning: &Diagnostic| seen.insert(warning.to_string());
            warnings.extend(found.into_iter().filter(is_new));
        }
        let distinct = distinct.into_inner().expect(UNPOISONED);
        Ok(distinct.into_variants(variants.len(), warnings))
    }
}

const UNPOISONED: &str = "nothing panics while it holds the lock";

/// The results so far. Equal ones are merged as they come, so memory follows those that differ.
#[derive(Default)]
struct Distinct(FxHashMap<Vec<u32>, Group>);

/// The variants that gave one module.
struct Group {
    positions: Vec<usize>,
    /// The least of them, and its side file.
    first: usize,
    side_file: Option<Vec<u32>>,
}

impl Distinct {
    fn add(&mut self, position: usize, variant: Variant) {
        let group = self.0.entry(variant.words).or_insert(Group {
            positions: Vec::new(),
            first: usize::MAX,
            side_file: None,
        });
        group.positions.push(position);
        if position < group.first {
            group.first = position;
            group.side_file = variant.side_file;
        }
    }

    fn into_variants(self, count: usize, warnings: Vec<Diagnostic>) -> Variants {
        let mut groups = Vec::from_iter(self.0);
        groups.sort_unstable_by_key(|(_, group)| group.first);
        let mut modules = Vec::new();
        let mut module_of = vec![0; count];
        for (words, group) in groups {
            for position in group.positions {
                module_of[position] = modules.len();
            }
            modules.push(Variant {
                words,
                side_file: group.side_file,
            });
        }
        Variants {
            modules,
            module_of,
            warnings,
        }
    }
}

/// `error`, with the values of the variant that it is about.
fn in_variant(error: &Error, settings: &[Setting]) -> Error {
    let pairs = settings.iter().map(|it| format!("{}={}", it.key, it.value));
    let variant = format!("in the variant `{}`", Vec::from_iter(pairs).join(" "));
    let mut diagnostics = error.diagnostics().to_vec();
    diagnostics[0].help.push(variant);
    Error::new(error.kind(), diagnostics)
}
