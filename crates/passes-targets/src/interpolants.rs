//! Gives `InterpolateAt*` the pointer that it needs. HLSL front ends pass the loaded value, or a part of it.
//!
//! ```text
//! %v = OpLoad %input                     %v = OpLoad %input
//! %r = InterpolateAtCentroid %v    =>    %r = InterpolateAtCentroid %input
//! ```

use spirvana_grammar::Glsl;
use spirvana_ir::prelude::*;

const INTERPOLANT: usize = ExtInst::OPERANDS;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let imports = module
        .section(Section::Imports)
        .filter(|&import| module.imported_set(import) == Some(ExtSet::Glsl));
    let wanting = imports
        .flat_map(|import| module.users(import))
        .filter(|&id| interpolates_a_value(module, id));
    for id in wanting.collect::<Vec<_>>() {
        let Some((mut pointer, path)) = source(module, module.arg(id, INTERPOLANT)) else {
            context.remark(
                id,
                || "the interpolant is not loaded from an Input variable",
            );
            continue;
        };
        if !path.is_empty() {
            let indices: Vec<Id> = path
                .into_iter()
                .map(|index| module.u32_constant(index))
                .collect();
            pointer = module.before(id).access_chain(pointer, &indices);
        }
        module.set_arg(id, INTERPOLANT, pointer);
    }
    Ok(())
}

fn interpolates_a_value(module: &Module, id: Id) -> bool {
    ExtInst::of(module, id).is_some_and(
        |ExtInst {
             number, operands, ..
         }| {
            matches!(
                Glsl(number),
                Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset
            ) && operands
                .get(0)
                .is_some_and(|interpolant| module.storage_class(interpolant).is_none())
        },
    )
}

/// The input that `value` was loaded from, and the indices that lead from there to it.
fn source(module: &Module, mut value: Id) -> Option<(Id, Vec<u32>)> {
    let mut path = Vec::new();
    loop {
        if let Some(Load { pointer, .. }) = Load::of(module, value) {
            path.reverse();
            let fits = path.is_empty()
                || module
                    .nested_type(module.pointee(pointer)?, &path)
                    .is_some();
            return (fits && module.storage_class(pointer) == Some(StorageClass::Input))
                .then_some((pointer, path));
        }
        value = match Extract::of(module, value) {
            Some(Extract { composite, indices }) => {
                path.extend(indices.iter().rev());
                composite
            }
            None => CopyObject::of(module, value)?.value,
        };
    }
}
