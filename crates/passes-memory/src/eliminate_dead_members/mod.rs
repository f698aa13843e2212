//! Removes the members of struct types that nothing reads or points to.
//!
//! ```text
//! struct { a @0, b @4, c @8 }           struct { c @8 }
//! x = load u[2]                   =>    x = load u[0]
//! ```
//!
//! The members that stay keep their offsets. A type keeps all its members if another stage or
//! module may see it, if its layout is implied by their order, or if an instruction that this pass
//! does not understand handles it. No struct becomes empty, since drivers crash on those.

mod liveness;
mod paths;
mod renumbering;

use spirvana_ir::prelude::*;

use liveness::Liveness;
use renumbering::Renumbering;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    // A kernel's structs have no offsets, so every member places those after it.
    if !module.has_capability(Capability::Shader) {
        return Ok(());
    }
    let Some(liveness) = Liveness::of(module) else {
        return Ok(());
    };
    let renumbering = Renumbering::new(module, &liveness);
    if renumbering.is_empty() {
        return Ok(());
    }
    // Paths are read against the old types, so the types change last.
    for &id in &liveness.positional {
        renumbering.update_instruction(module, id);
    }
    if module.has_debug_info() {
        renumbering.drop_debug_uses(module);
    }
    renumbering.update_types(module);
    Ok(())
}
