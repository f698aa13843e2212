//! The validator: whether a module follows the rules of SPIR-V and of its target environment.
//!
//! It works in phases. One that finds errors is the last, so each may rely on those before it:
//!
//! 1. The module is laid out in order, and its functions are made of whole blocks.
//! 2. Every id is defined, result types are types, and only a few instructions refer forward.
//! 3. Types are well formed. They form no cycle but through pointers.
//! 4. Capabilities, each instruction, each function's control flow, and the module's interface.
//!
//! The first two share one walk over the module, which also indexes it.
//!
//! Throughout the crate, `m` is that index, and `inst` is the instruction that is being checked.

/// An array with what one of the functions gives for each opcode, made at compile time.
macro_rules! by_opcode {
    ($($source:path),* $(,)?) => {{
        let mut table = [None; _];
        let mut index = 0;
        while index < Op::ALL.len() {
            $(if let Some(row) = $source(Op::ALL[index]) {
                assert!(table[index].replace(row).is_none(), "an opcode has one row");
            })*
            index += 1;
        }
        table
    }};
}

#[macro_use]
mod failure;
mod advice;
mod instructions;
mod interface;
mod memory;
mod mentions;
mod module;
mod options;
mod repeats;
mod report;
#[cfg(debug_assertions)]
#[doc(hidden)]
pub mod sites;
mod structure;

use spirvana_core::{Binary, Diagnostic, Severity};

pub use failure::Rule;
pub use options::*;
pub use report::Warnings;

use crate::mentions::Marks;
use crate::prelude::*;

/// What the files of rules have in common.
mod prelude {
    pub(crate) use smallvec::{SmallVec, smallvec};
    pub(crate) use spirvana_core::Instruction;
    pub(crate) use spirvana_grammar::{
        Capability, Decoration, Extension, Op, StorageClass, Version, views,
    };

    pub(crate) use crate::Rule;
    pub(crate) use crate::failure::{Check, Checker, Citation, alternatives};
    pub(crate) use crate::module::{Contains, EntryPoint, Models, Module, Type, is_non_semantic};
    pub(crate) use crate::repeats::{for_each_repeat, repeated};
}

/// The errors of `binary`: none if it is valid. It spends no time on warnings.
pub fn validate(binary: &Binary, options: &Options) -> Vec<Diagnostic> {
    diagnose(binary, options, Warnings::Ignore)
}

/// The errors of `binary`, and then its warnings. It is valid if none has [`Severity::Error`].
pub fn diagnose(binary: &Binary, options: &Options, warnings: Warnings) -> Vec<Diagnostic> {
    let mut diagnostics = check(binary, options, warnings).diagnostics();
    if let Some(first) = diagnostics.first_mut()
        && first.severity == Severity::Error
    {
        let passes = |relaxed: &Options| !check(binary, relaxed, Warnings::Ignore).has_failed();
        let advice = advice::advise(first.code, options, passes);
        first.help.extend(advice);
    }
    if warnings == Warnings::Deny {
        for diagnostic in &mut diagnostics {
            diagnostic.severity = Severity::Error;
        }
    }
    diagnostics
}

/// Runs all phases. The module that it gives holds what they found.
#[inline]
fn check<'a>(binary: &'a Binary, options: &Options, warnings: Warnings) -> Module<'a> {
    let mut module = Module::new(binary, options, warnings);
    let mut ids = structure::Ids::default();
    match structure::read_layout(&mut module, &mut ids) {
        Ok(()) => check_contents(&module, &mut ids),
        failure => module.report_only(failure),
    }
    module
}

/// The third and fourth phases.
fn check_contents(m: &Module, ids: &mut structure::Ids) {
    if m.has_failed() {
        return;
    }
    for ty in m.types() {
        m.report_own(ty.def(), structure::check_type(m, ty));
    }
    if m.has_failed() {
        return;
    }
    ids.features.report(m);
    for (inst, place) in m.instructions().zip(&m.places) {
        m.report_own(inst, check_instruction(m, inst, place.marks));
    }
    structure::check_module(m, &ids.mentions.distant_uses);
    memory::check_module(m);
    instructions::check_module(m);
    interface::check_module(m, &ids.mentions.variable_uses);
}

#[inline]
fn check_instruction(m: &Module, inst: Instruction, marks: Marks) -> Check {
    CHECKERS[inst.op as usize].map_or(Ok(()), |check| check(m, inst))?;
    if marks.intersects(Marks::STORAGE_ONLY) {
        memory::check_small_operands(m, inst)?;
    }
    if marks.intersects(Marks::POINTER) {
        memory::check_logical_pointers(m, inst)?;
    }
    if marks.intersects(Marks::SAMPLED_IMAGE) {
        instructions::check_sampled_images(m, inst);
    }
    instructions::check(m, inst)
}

/// For each opcode, the function with the rules that no signature states.
static CHECKERS: [Option<Checker>; Op::ALL.len()] =
    by_opcode![structure::checker, memory::checker, interface::checker];

/// Every rule that a diagnostic can name.
pub fn rules() -> impl Iterator<Item = Rule> {
    [
        structure::rules::ALL,
        instructions::rules::ALL,
        memory::rules::ALL,
        interface::rules::ALL,
    ]
    .into_iter()
    .flatten()
    .copied()
}
