//! The validator: whether a module follows the rules of SPIR-V and of its target environment.
//!
//! It works in phases. One that finds errors is the last, so each may rely on those before it:
//!
//! 1. The module is laid out in order, and its functions are made of whole blocks.
//! 2. Every id is defined, result types are types, and only a few instructions refer forward.
//! 3. Types are well formed. They form no cycle but through pointers.
//! 4. Capabilities, each instruction, each function's control flow, and the module's interface.

#[macro_use]
mod failure;
mod instructions;
mod interface;
mod memory;
mod module;
mod options;
mod report;
mod structure;

use spirvana_core::{Binary, Diagnostic};

pub use failure::Rule;
pub use options::{Limits, Options};

use crate::module::Module;

/// What the files of rules have in common.
mod prelude {
    pub(crate) use spirvana_core::Instruction;
    pub(crate) use spirvana_grammar::{Capability, Decoration, Extension, Op, StorageClass, Version};

    pub(crate) use crate::failure::{Check, Rule, alternatives};
    pub(crate) use crate::module::{Contains, EntryPoint, Models, Module, Type};
}

/// The rules that `binary` breaks: none if it is valid.
pub fn validate(binary: &Binary, options: &Options) -> Vec<Diagnostic> {
    let module = Module::new(binary, options);
    check_phases(&module);
    module.diagnostics()
}

fn check_phases(m: &Module) -> Option<()> {
    let sound = || (!m.has_failed()).then_some(());
    structure::check_layout(m);
    sound()?;
    let mentions = structure::check_ids(m);
    sound()?;
    m.types().for_each(|ty| m.report_own(ty.def(), structure::check_type(m, ty)));
    sound()?;
    mentions.features.check(m);
    for inst in m.instructions() {
        let result =
            structure::check(m, inst).and_then(|()| memory::check(m, inst)).and_then(|()| instructions::check(m, inst));
        m.report_own(inst, result);
    }
    structure::check_module(m, &mentions.distant_uses);
    memory::check_module(m);
    instructions::check_module(m);
    interface::check(m);
    sound()
}

/// Every rule that a diagnostic can name.
pub fn rules() -> impl Iterator<Item = Rule> {
    [structure::rules::ALL, instructions::rules::ALL, memory::rules::ALL, interface::rules::ALL]
        .into_iter()
        .flatten()
        .copied()
}
