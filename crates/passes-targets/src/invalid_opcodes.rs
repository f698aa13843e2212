//! Removes instructions that shaders have but this module's stage lacks, with a warning for each.
//!
//! ```text
//! %d = OpDPdx %x    ; in a vertex shader
//! OpStore %out %d                           =>    OpStore %out 0xDEADBEEF
//! ```
//!
//! The module was invalid before. HLSL compilers accept such code as long as it never runs.

use spirvana_grammar::{Class, ExecutionMode, ExecutionModel};
use spirvana_ir::prelude::*;

/// A value that stands out in a debugger, at any width.
const MARKER: u64 = 0xDEAD_BEEF_DEAD_BEEF;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let Some(stage) = only_stage(module) else {
        context.remark(
            Id::NONE,
            || "the module is not for exactly one shader stage",
        );
        return Ok(());
    };
    let has_derivatives = stage == ExecutionModel::Fragment || has_derivative_groups(module);
    let has_barriers = module.version() >= Version::V1_3 || has_workgroups(stage);
    for function in module.bodies() {
        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            let op = module.op(id);
            if !has_derivatives && takes_derivatives(op)
                || !has_barriers && op == Op::ControlBarrier
            {
                context.warn(
                    id,
                    format!(
                        "removing {}, which this execution model does not have",
                        op.name()
                    ),
                );
                if let Some(ty) = module.ty(id).some() {
                    let marker = marker(module, ty);
                    module.replace_uses(id, marker);
                }
                module.remove(id);
            }
        }
    }
    Ok(())
}

/// None if linking could bring in another.
fn only_stage(module: &Module) -> Option<ExecutionModel> {
    let mut stages = module.entry_points().map(|(_, entry)| entry.model);
    let first = stages
        .next()
        .filter(|&stage| stage != ExecutionModel::Kernel)?;
    (!module.has_capability(Capability::Linkage) && stages.all(|stage| stage == first))
        .then_some(first)
}

fn has_derivative_groups(module: &Module) -> bool {
    let mut modes = module
        .section(Section::ExecutionModes)
        .filter_map(|id| Some(Mode::of(module, id)?.mode));
    modes.any(|mode| {
        matches!(
            mode,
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

fn takes_derivatives(op: Op) -> bool {
    match op.info().class {
        Class::Derivative => true,
        Class::Image => op == Op::ImageQueryLod || op.name().ends_with("ImplicitLod"),
        _ => false,
    }
}

/// The marker in every number of a scalar, a vector, or the struct that a sparse sample gives.
fn marker(module: &mut Module, ty: Id) -> Id {
    let Type::Struct { members } = module.type_info(ty) else {
        return module.splat_constant(ty, MARKER);
    };
    let parts: Vec<Id> = members
        .to_vec()
        .into_iter()
        .map(|member| module.splat_constant(member, MARKER))
        .collect();
    module.composite_constant(ty, &parts)
}
