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

/// An array with what one of the functions gives for each opcode, made at compile time.
macro_rules! by_opcode {
    ($($source:path),* $(,)?) => {{
        let (mut table, mut index) = ([None; _], 0);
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
mod structure;

use spirvana_core::{Binary, Diagnostic};

pub use failure::Rule;
pub use options::{Limits, Options};

use crate::mentions::Marks;
use crate::prelude::*;

/// What the files of rules have in common.
mod prelude {
    pub(crate) use smallvec::{SmallVec, smallvec};
    pub(crate) use spirvana_core::Instruction;
    pub(crate) use spirvana_grammar::{
        Capability, Decoration, Extension, Op, StorageClass, Version,
    };

    pub(crate) use crate::Rule;
    pub(crate) use crate::failure::{Check, Checker, Citation, alternatives};
    pub(crate) use crate::module::{Contains, EntryPoint, Models, Module, Type, is_non_semantic};
    pub(crate) use crate::repeats::{for_each_repeat, repeated};
}

/// The rules that `binary` breaks: none if it is valid.
pub fn validate(binary: &Binary, options: &Options) -> Vec<Diagnostic> {
    let mut diagnostics = check(binary, options);
    if let Some(first) = diagnostics.first_mut() {
        first
            .help
            .extend(advice::advise(first.code, options, |options| {
                check(binary, options).is_empty()
            }));
    }
    diagnostics
}

fn check(binary: &Binary, options: &Options) -> Vec<Diagnostic> {
    let mut module = Module::new(binary, options);
    let mut ids = structure::Ids::default();
    match structure::read_layout(&mut module, &mut ids) {
        Ok(()) => check_contents(&module, &mut ids),
        failure => module.report_only(failure),
    }
    module.diagnostics()
}

/// The third and fourth phases.
fn check_contents(
    m: &Module,
    structure::Ids {
        mentions, features, ..
    }: &mut structure::Ids,
) {
    if m.has_failed() {
        return;
    }
    m.types()
        .for_each(|ty| m.report_own(ty.def(), structure::check_type(m, ty)));
    if m.has_failed() {
        return;
    }
    features.report(m);
    for (inst, place) in m.instructions().zip(&m.places) {
        m.report_own(inst, check_instruction(m, inst, place.marks));
    }
    structure::check_module(m, &mentions.distant_uses);
    memory::check_module(m);
    instructions::check_module(m);
    interface::check_module(m, &mentions.variable_uses);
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
