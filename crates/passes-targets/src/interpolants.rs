//! Gives `InterpolateAt*` the pointer that it needs. HLSL front ends pass the loaded value, or a
//! part of it.
//!
//! ```text
//! %v = OpLoad %input                     %v = OpLoad %input
//! %r = InterpolateAtCentroid %v    =>    %r = InterpolateAtCentroid %input
//! ```

use spirvana_grammar::Glsl;
use spirvana_ir::prelude::*;

const INTERPOLANT: usize = ExtInst::OPERANDS;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut interpolations = Vec::new();
    for import in module.section(Section::Imports) {
        if module.imported_set(import) == Some(ExtSet::Glsl) {
            let users = module.users(import);
            interpolations.extend(users.filter(|&id| interpolates_a_value(module, id)));
        }
    }
    for id in interpolations {
        let Some((mut pointer, path)) = source(module, module.arg(id, INTERPOLANT)) else {
            let reason = "the interpolant is not loaded from an Input variable";
            context.remark(id, || reason);
            continue;
        };
        if !path.is_empty() {
            let constants = path.into_iter().map(|index| module.u32_constant(index));
            let indices: Vec<Id> = constants.collect();
            pointer = module.before(id).access_chain(pointer, &indices);
        }
        module.set_arg(id, INTERPOLANT, pointer);
    }
    Ok(())
}

/// Whether `id`, which uses the GLSL import, interpolates something other than a pointer.
fn interpolates_a_value(module: &Module, id: Id) -> bool {
    let Some(inst) = ExtInst::of(module, id) else {
        return false;
    };
    let interpolates = matches!(
        Glsl(inst.number),
        Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset
    );
    let is_value = |operand| module.storage_class(operand).is_none();
    interpolates && inst.operands.iter().next().is_some_and(is_value)
}

/// The input that `value` was loaded from, and the indices that lead from there to it.
fn source(module: &Module, mut value: Id) -> Option<(Id, Vec<u32>)> {
    // The indices are met innermost first.
    let mut path = Vec::new();
    while module.op(value) != Op::Load {
        value = match Extract::of(module, value) {
            Some(Extract { composite, indices }) => {
                path.extend(indices.iter().rev());
                composite
            }
            None => CopyObject::of(module, value)?.value,
        };
    }
    path.reverse();

    let pointer = module.arg(value, Load::POINTER);
    if !path.is_empty() {
        module.nested_type(module.pointee(pointer)?, &path)?;
    }
    let is_input = module.storage_class(pointer) == Some(StorageClass::Input);
    is_input.then_some((pointer, path))
}
