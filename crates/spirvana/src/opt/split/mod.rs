//! `--split-debug`: a stripped module to ship, and a side file with its debug information.
//!
//! The shipped module comes from the very passes of a stripped build, so asking for a side file
//! changes no byte of it. A twin goes through the same passes without being stripped. Debug
//! information changes no code, so the two can be paired instruction by instruction, and the twin's
//! debug information spliced into a copy of the shipped module.

mod pairing;
mod splice;

use spirvana_core::Binary;
use spirvana_ir::{Module, Section};

use super::run::diagnose_notes;
use super::{Event, Optimizer};
use crate::{Diagnostic, Error, ErrorKind, Result};

/// What [`Optimizer::split_debug`] gives.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Split {
    /// The module to ship.
    pub words: Vec<u32>,
    /// The same module, with the same ids, and with its names, lines and source.
    pub side_file: Vec<u32>,
    /// What the passes had to say.
    pub warnings: Vec<Diagnostic>,
}

/// The two modules after their passes.
struct Twins {
    stripped: Module,
    debug: Module,
    /// How many handles were made before the two parted. Those mean the same in both.
    shared_handles: usize,
    warnings: Vec<Diagnostic>,
}

impl Optimizer {
    /// Like [`Self::run`] with `--strip-debug`, and also gives a side file for a
    /// [`Symbolizer`](crate::symbolize::Symbolizer). If `--strip-debug` is not among the passes, it
    /// runs after them, but before a final `--compact-ids` or `--canonicalize-ids`.
    ///
    /// # Errors
    /// As [`Self::run`].
    pub fn split_debug(&self, words: &[u32]) -> Result<Split> {
        self.split_debug_observed(words, |_, _| {})
    }

    /// Like [`Self::split_debug`], and shows `observer` the module to ship around each pass.
    ///
    /// # Errors
    /// As [`Self::run`].
    pub fn split_debug_observed(
        &self,
        words: &[u32],
        observer: impl FnMut(Event, &Module),
    ) -> Result<Split> {
        let input = Binary::parse(words)?;
        self.guarded(&input, || {
            let module = self.load(&input)?;
            let mut split = self.split(&module, &input, observer, |_| Ok(()))?;
            split.warnings.extend(lack_of_lines(&module));
            #[cfg(feature = "tools")]
            if self.verify {
                let warnings = self.check_behavior(&input, &split.words)?;
                split.warnings.extend(warnings);
            }
            Ok(split)
        })
    }

    /// Splits a module that was loaded from `input`. `check` may refuse it after the passes.
    pub(crate) fn split(
        &self,
        module: &Module,
        input: &Binary,
        observer: impl FnMut(Event, &Module),
        check: impl Fn(&Module) -> Result<()>,
    ) -> Result<Split> {
        let (body, mut finish) = self.body_and_finish();
        if !self.strips_debug() {
            finish = self.with_only(&["--strip-debug"]).followed_by(&finish);
        }
        let twins = Twins::new(module, &body.followed_by(&finish), input, observer)?;
        check(&twins.stripped)?;
        if let Some(split) = self.write_twins(twins, input)? {
            return Ok(split);
        }

        // Some pass did otherwise for the lack of names. Twins that part only at the end agree.
        let stripping_last = body
            .keeping_debug()
            .followed_by(&body.only_stripping())
            .followed_by(&finish);
        let twins = Twins::new(module, &stripping_last, input, |_, _| {})?;
        let Some(mut split) = self.write_twins(twins, input)? else {
            let problem = "the debug information does not fit the stripped module";
            let diagnostic = Diagnostic::error("internal", problem);
            return Err(Error::new(ErrorKind::Internal, [diagnostic]));
        };
        let problem = "the passes give other code with debug information, so it was stripped last";
        let advice = "without `--split-debug`, the same flags give another module".to_owned();
        let warning = Diagnostic::warning("side-file", problem).with_help(advice);
        split.warnings.push(warning);
        Ok(split)
    }

    /// None if the twins differ in more than their debug information.
    fn write_twins(&self, mut twins: Twins, input: &Binary) -> Result<Option<Split>> {
        let words = self.write(&mut twins.stripped, input)?;
        let mut debug_words = self.write(&mut twins.debug, input)?;
        if twins.debug.revision() == 0 {
            // Compilers put lines in places where the writer would not.
            debug_words = input.words().to_vec();
        }
        twins.stripped.keep_written_numbers();
        twins.debug.keep_written_numbers();
        let Some(ids) = pairing::shipped_ids(&twins) else {
            return Ok(None);
        };
        let shipped = Binary::parse(&words)?;
        let debug = Binary::parse(&debug_words)?;
        let Some(side_file) = splice::side_file(&shipped, &debug, ids) else {
            return Ok(None);
        };
        Ok(Some(Split {
            words,
            side_file,
            warnings: twins.warnings,
        }))
    }
}

impl Twins {
    fn new(
        module: &Module,
        optimizer: &Optimizer,
        input: &Binary,
        mut observer: impl FnMut(Event, &Module),
    ) -> Result<Self> {
        // If only the last passes strip, the twins can share the work of all the others.
        let (body, finish) = optimizer.body_and_finish();
        let (mut ancestor, twin_passes) = if body.strips() {
            (Some(module.clone()), optimizer.keeping_debug())
        } else {
            (None, finish.only_stripping().keeping_debug())
        };

        let mut stripped = module.clone();
        let context = optimizer.transform(&mut stripped, input, |event, module| {
            if event.precedes_stripping() {
                ancestor.get_or_insert_with(|| module.clone());
            }
            observer(event, module);
        })?;

        let mut debug = ancestor.expect("one of the passes strips");
        let shared_handles = debug.handle_count();
        twin_passes.transform(&mut debug, input, |_, _| {})?;
        Ok(Self {
            warnings: diagnose_notes(context, &stripped, input),
            stripped,
            debug,
            shared_handles,
        })
    }
}

/// A warning if the side file of `module` will be of little use.
pub(crate) fn lack_of_lines(module: &Module) -> Option<Diagnostic> {
    if module.section(Section::Locations).next().is_some() {
        return None;
    }
    let problem = "the module has no source lines, so its side file has none";
    let advice = "compile it with debug information, such as glslang's `-gVS`".to_owned();
    Some(Diagnostic::warning("side-file", problem).with_help(advice))
}
