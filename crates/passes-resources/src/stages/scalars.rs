//! Replaces each input or output array or matrix with a variable for each of its scalars or vectors.
//!
//! ```text
//! %m = OpVariable mat2, Location 3    =>    %m0 = OpVariable vec2, Location 3
//!                                           %m1 = OpVariable vec2, Location 4
//! ```
//!
//! Every part gets a variable, so the interface keeps all its locations. An outer array of vertices stays on each
//! part, and a variable index first becomes a switch.

use spirvana_ir::prelude::*;

use super::footprint::{Footprints, MAX_LOCATIONS};
use super::{StageVariable, stage_variables};
use crate::split::{Policy, Whole, advance, split_variables};

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let (mut footprints, mut wholes) = (Footprints::default(), Vec::new());
    let variables =
        [StorageClass::Input, StorageClass::Output].map(|class| stage_variables(module, class));
    for StageVariable {
        id, ty, vertices, ..
    } in variables.into_iter().flatten()
    {
        if !module.has_decoration(id, Decoration::Location) || !footprints.splits(module, ty) {
            continue;
        }
        let length = |array| {
            if let Type::Array { length, .. } = module.type_info(array) {
                Some(length)
            } else {
                None
            }
        };
        if module.op(module.without_arrays(ty)) == Op::TypeStruct {
            context.remark(
                id,
                || "the array stays whole, since its elements are structs",
            );
        } else if module.has_decoration(id, Decoration::PerViewNV) {
            context.remark(
                id,
                || "the array stays whole, since it has an element for each view",
            );
        } else if footprints.size(module, ty) == MAX_LOCATIONS || vertices.map(length) == Some(None)
        {
            context.remark(
                id,
                || "the array stays whole, since its length is unknown or too large",
            );
        } else {
            wholes.push(Whole {
                variable: id,
                ty,
                vertices: vertices.and_then(length),
            });
        }
    }
    split_variables(module, wholes, &mut footprints)
}

impl Policy for Footprints {
    fn splits(&mut self, module: &Module, ty: Id) -> bool {
        matches!(module.op(ty), Op::TypeArray | Op::TypeMatrix)
    }

    fn keeps_unused(&mut self, _: &Module, _: Whole) -> Result<bool, PassError> {
        Ok(true)
    }

    fn place(&mut self, module: &mut Module, whole: Whole, part: Id, index: u32) -> PassResult {
        let ty = module.part_type(whole.ty, index).unwrap_or_default();
        advance(
            module,
            part,
            Decoration::Location,
            self.size(module, ty) * u64::from(index),
        )?;
        // Transform feedback captures the scalars one after another.
        let levels = std::iter::successors(Some(ty), |&ty| module.part_type(ty, 0));
        let bytes = levels.map(|ty| {
            module
                .part_count(ty)
                .unwrap_or_else(|| u64::from(module.scalar_width(ty).unwrap_or(64) / 8))
        });
        let offset = bytes.fold(u64::from(index), u64::saturating_mul);
        advance(module, part, Decoration::Offset, offset)
    }
}
