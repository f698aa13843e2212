//! Removes instructions that shaders have but this module's stage lacks, with a warning for each.
//!
//! ```text
//! %d = OpDPdx %x    ; in a vertex shader
//! OpStore %out %d                           =>    OpStore %out 0xDEADBEEF
//! ```
//!
//! The module was invalid before. HLSL compilers accept such code as long as it never runs.

use spirvana_grammar::{ExecutionMode, ExecutionModel};
use spirvana_ir::prelude::*;

/// A value that stands out in a debugger, at any width.
const MARKER: u64 = 0xDEAD_BEEF_DEAD_BEEF;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let Some(stage) = only_stage(module) else {
        let reason = "the module is not for exactly one shader stage";
        context.remark(Id::NONE, || reason);
        return Ok(());
    };
    let has_derivatives = stage == ExecutionModel::Fragment || has_derivative_groups(module);
    let has_barriers = module.version() >= Version::V1_3 || has_workgroups(stage);
    let is_lacking = |op: Op| {
        op.takes_derivatives() && !has_derivatives || op == Op::ControlBarrier && !has_barriers
    };
    for function in module.bodies() {
        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            if is_lacking(module.op(id)) {
                remove_with_warning(module, context, id);
            }
        }
    }
    Ok(())
}

/// The stage of all entry points. None if linking could bring in another.
fn only_stage(module: &Module) -> Option<ExecutionModel> {
    if module.has_capability(Capability::Linkage) {
        return None;
    }
    let mut stages = module.entry_points().map(|(_, entry)| entry.model);
    let first = stages.next()?;
    let is_the_only_one = stages.all(|stage| stage == first);
    (is_the_only_one && first != ExecutionModel::Kernel).then_some(first)
}

fn has_derivative_groups(module: &Module) -> bool {
    let declarations = module.section(Section::ExecutionModes);
    declarations
        .filter_map(|id| Mode::of(module, id))
        .any(|found| {
            matches!(
                found.mode,
                ExecutionMode::DerivativeGroupQuadsKHR | ExecutionMode::DerivativeGroupLinearKHR
            )
        })
}

fn has_workgroups(stage: ExecutionModel) -> bool {
    use ExecutionModel as M;
    matches!(
        stage,
        M::TessellationControl | M::GLCompute | M::TaskNV | M::MeshNV | M::TaskEXT | M::MeshEXT
    )
}

fn remove_with_warning(module: &mut Module, context: &mut Context, id: Id) {
    let name = module.op(id).name();
    let message = format!("removing {name}, which this execution model does not have");
    context.warn(id, message);
    if let Some(ty) = module.ty(id).some() {
        let marker = marker(module, ty);
        module.replace_uses(id, marker);
    }
    module.remove(id);
}

/// The marker in every number of a scalar, a vector, or the struct that a sparse sample gives.
fn marker(module: &mut Module, ty: Id) -> Id {
    let Type::Struct { members } = module.type_info(ty) else {
        return module.splat_constant(ty, MARKER);
    };
    let mut parts = Vec::new();
    for member in members.to_vec() {
        parts.push(module.splat_constant(member, MARKER));
    }
    module.composite_constant(ty, &parts)
}
