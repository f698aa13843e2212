//! Removes capabilities that nothing in the module needs, and the extensions that only brought those.
//!
//! ```text
//! OpCapability Shader              OpCapability Shader
//! OpCapability Float64       =>    ...
//! ... (no 64-bit float type)
//! ```
//!
//! The grammar says which capability each opcode and enumerant needs. Others are needed for what an
//! instruction does, so only those in [`TRIMMABLE`], whose every reason is known here, can go.
//! A module that will be linked keeps all.

mod needs;
mod pointers;
mod tokens;
mod types;

use spirvana_core::Binary;
use spirvana_grammar::Extension;
use spirvana_ir::prelude::*;

use self::needs::{Needs, TRIMMABLE};
use crate::strip::remove_extension;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let has_extensions = module.section(Section::Extensions).next().is_some();
    let has_candidates = has_extensions || module.capabilities().contains_any(TRIMMABLE);
    if !has_candidates || module.has_capability(Capability::Linkage) {
        return Ok(());
    }
    let needs = needs_of(module)?;
    trim_capabilities(module, &needs);
    trim_extensions(module, needs);
    Ok(())
}

fn needs_of(module: &Module) -> Result<Needs, PassError> {
    // Only the flat parse knows the kind of each operand.
    let failure = |reason: String| PassError::new(Id::NONE, reason);
    let words = module
        .snapshot()
        .map_err(|error| failure(error.to_string()))?;
    let binary = Binary::parse(&words).map_err(|error| failure(error.to_string()))?;

    let mut needs = Needs::new(module.version());
    for inst in binary.instructions() {
        tokens::add_needs(&mut needs, module, inst);
    }
    types::add_needs(&mut needs, module);
    if pointers::has_variable_pointers(module) {
        needs.add(Capability::VariablePointers);
        needs.add(Capability::VariablePointersStorageBuffer);
    }
    if needs.has(Capability::RayQueryKHR) || needs.has(Capability::RayTracingKHR) {
        // Ray flags are run-time values, which may skip triangles or boxes.
        needs.add(Capability::RayTraversalPrimitiveCullingKHR);
    }
    Ok(needs)
}

/// What a removed capability implied is declared in its place, unless it can go too.
fn trim_capabilities(module: &mut Module, needs: &Needs) {
    let can_go = |capability| TRIMMABLE.contains(&capability) && !needs.has(capability);
    let mut no_longer_implied = Vec::new();
    for (declaration, capability) in declared(module) {
        if can_go(capability) {
            module.remove(declaration);
            no_longer_implied.extend_from_slice(capability.implies());
        }
    }
    while let Some(capability) = no_longer_implied.pop() {
        if can_go(capability) {
            no_longer_implied.extend_from_slice(capability.implies());
        } else {
            module.require_capability(capability);
        }
    }
}

/// Removes the extensions that bring a trimmable capability and that nothing needs now.
fn trim_extensions(module: &mut Module, mut needs: Needs) {
    let explicit = declared(module)
        .into_iter()
        .map(|(_, capability)| capability);
    let implied = TRIMMABLE
        .iter()
        .copied()
        .filter(|&capability| module.has_capability(capability));
    for row in explicit.chain(implied).filter_map(Capability::info) {
        needs.add_extensions_of(row);
    }
    if module.has_capability(Capability::Groups) && module.has_capability(Capability::Shader) {
        // It is core SPIR-V, but Vulkan has it only through this extension.
        needs.extensions.insert(Extension::AMD_shader_ballot);
    }

    for row in TRIMMABLE.iter().copied().filter_map(Capability::info) {
        for &extension in row.extensions() {
            if !needs.extensions.contains(extension) {
                remove_extension(module, extension);
            }
        }
    }
}

/// Each `OpCapability`, with what it declares.
fn declared(module: &Module) -> Vec<(Id, Capability)> {
    let declarations = module.section(Section::Capabilities);
    let unconditional = declarations.filter(|&id| module.op(id) == Op::Capability);
    let read = |id| spirvana_grammar::views::Capability::read(module.words(id)).capability;
    unconditional.map(|id| (id, read(id))).collect()
}
