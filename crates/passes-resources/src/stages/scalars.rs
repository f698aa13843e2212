//! Replaces each input or output array or matrix with a variable for each of its scalars or
//! vectors.
//!
//! ```text
//! %m = OpVariable mat2, Location 3    =>    %m0 = OpVariable vec2, Location 3
//!                                           %m1 = OpVariable vec2, Location 4
//! ```
//!
//! Every part gets a variable, so the interface keeps all its locations. An outer array of vertices
//! stays on each part, and a variable index first becomes a switch.

use spirvana_ir::prelude::*;

use super::footprint::{Footprints, MAX_LOCATIONS};
use super::{StageVariable, stage_variables};
use crate::split::{Policy, Whole, advance, split_variables};

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut footprints = Footprints::default();
    let mut variables = stage_variables(module, StorageClass::Input);
    variables.extend(stage_variables(module, StorageClass::Output));

    let mut wholes = Vec::new();
    for variable in variables {
        if !module.has_decoration(variable.id, Decoration::Location)
            || !footprints.splits(module, variable.ty)
        {
            continue;
        }
        match as_whole(module, &mut footprints, &variable) {
            Ok(whole) => wholes.push(whole),
            Err(reason) => {
                context.remark(variable.id, || {
                    format!("the array stays whole, since {reason}")
                });
            }
        }
    }
    split_variables(module, wholes, &mut footprints)
}

/// What to split, or why `variable` cannot be split.
fn as_whole(
    module: &Module,
    footprints: &mut Footprints,
    variable: &StageVariable,
) -> Result<Whole, &'static str> {
    const NO_LENGTH: &str = "its length is unknown or too large";
    if module.op(module.without_arrays(variable.ty)) == Op::TypeStruct {
        return Err("its elements are structs");
    }
    if module.has_decoration(variable.id, Decoration::PerViewNV) {
        return Err("it has an element for each view");
    }
    if footprints.size(module, variable.ty) == MAX_LOCATIONS {
        return Err(NO_LENGTH);
    }
    let vertices = match variable.vertices.map(|array| module.type_info(array)) {
        None => None,
        Some(Type::Array { length, .. }) => Some(length),
        Some(_) => return Err(NO_LENGTH),
    };
    Ok(Whole {
        variable: variable.id,
        ty: variable.ty,
        vertices,
    })
}

impl Policy for Footprints {
    fn splits(&mut self, module: &Module, ty: Id) -> bool {
        matches!(module.op(ty), Op::TypeArray | Op::TypeMatrix)
    }

    fn keeps_unused(&mut self, _: &Module, _: Whole) -> Result<bool, PassError> {
        Ok(true)
    }

    fn place(&mut self, module: &mut Module, whole: Whole, part: Id, index: u32) -> PassResult {
        let ty = whole.part_type(module, index);
        let locations_before = self.size(module, ty) * u64::from(index);
        advance(module, part, Decoration::Location, locations_before)?;
        let bytes_before = captured_size(module, ty).saturating_mul(index.into());
        advance(module, part, Decoration::Offset, bytes_before)
    }
}

/// The bytes that transform feedback captures of a `ty`: its scalars, one after another.
fn captured_size(module: &Module, mut ty: Id) -> u64 {
    let mut scalars = 1u64;
    while let Some(count) = module.part_count(ty)
        && let Some(part) = module.part_type(ty, 0)
    {
        scalars = scalars.saturating_mul(count);
        ty = part;
    }
    // What is no number is a physical pointer.
    let width = module.scalar_width(ty).unwrap_or(u64::BITS);
    scalars.saturating_mul(u64::from(width / u8::BITS))
}
