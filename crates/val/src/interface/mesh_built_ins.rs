//! The built-ins of mesh shaders that have an element for each primitive.

use spirvana_grammar::ExecutionMode;

use super::built_in_table::{Mesh, PerPrimitive};
use super::built_ins::Declared;
use super::rules::*;
use crate::memory::Variable;
use crate::prelude::*;

/// Checks a built-in of `variable`, which the MeshEXT entry point `entry` uses.
pub(super) fn check(built_in: &Declared, entry: &EntryPoint, variable: Variable) {
    match built_in.row.mesh {
        Mesh::Nothing => {}
        Mesh::Indices {
            mode,
            mode_vuid,
            length,
        } => {
            built_in.report(built_in.check_mode(entry, mode, mode_vuid));
            built_in.report(check_length(built_in, entry, built_in.ty, length));
        }
        Mesh::PerPrimitive(vuids) => {
            built_in.report(check_shape(built_in, vuids));
            built_in.report(check_is_per_primitive(built_in, variable, vuids));
            let length = if built_in.ty.is_array() {
                vuids.length
            } else {
                vuids.block_length
            };
            built_in.report(check_length(built_in, entry, variable.data, length));
        }
    }
}

fn check_shape(built_in: &Declared, vuids: PerPrimitive) -> Check {
    let Declared {
        decorated,
        name,
        ty,
        ..
    } = *built_in;
    let shape = built_in.row.shape;
    let is_in_block = decorated.member.is_some() && built_in.module.ty(decorated.target).is_block();
    ensure!(
        shape.fits(ty.without_outer_array()) && (ty.is_array() || is_in_block),
        built_in.cite(BUILT_IN_TYPE, vuids.shape),
        "in a mesh shader {name} must be {shape} in a block, or an array of that, found {ty}"
    );
    Ok(())
}

fn check_is_per_primitive(built_in: &Declared, variable: Variable, vuids: PerPrimitive) -> Check {
    ensure!(
        built_in.has(Decoration::PerPrimitiveEXT) || variable.has(Decoration::PerPrimitiveEXT),
        built_in.cite(BUILT_IN_REQUIREMENT, vuids.decoration),
        "in a mesh shader {} must be decorated with PerPrimitiveEXT too",
        built_in.name
    );
    Ok(())
}

/// The most primitives that `entry` makes, and the length of `array`, if the module fixes both.
fn primitives_and_length(m: &Module, entry: &EntryPoint, array: Type) -> Option<(u32, u32)> {
    let mode = m.mode(entry, ExecutionMode::OutputPrimitivesEXT)?;
    let &primitives = views::ExecutionMode::read(mode.args()).parameters.first()?;
    (array.op == Op::TypeArray && array.count != 0).then_some((primitives, array.count))
}

/// Checks that `array` has an element for each primitive.
fn check_length(built_in: &Declared, entry: &EntryPoint, array: Type, vuid: u16) -> Check {
    if let Some((primitives, length)) = primitives_and_length(built_in.module, entry, array) {
        ensure!(
            length == primitives,
            built_in.cite(BUILT_IN_TYPE, vuid),
            "{} must have {primitives} elements, as OutputPrimitivesEXT says, found {length}",
            built_in.name
        );
    }
    Ok(())
}

/// Checks that PrimitiveIndicesNV has an element for each vertex of each primitive.
pub(super) fn check_flat_indices(built_in: &Declared, entry: &EntryPoint) -> Check {
    let m = built_in.module;
    let Some((primitives, length)) = primitives_and_length(m, entry, built_in.ty) else {
        return Ok(());
    };
    for (mode, vertices, vuid) in [
        (
            ExecutionMode::OutputPoints,
            1,
            "PrimitiveIndicesNV-OutputPoints-04342",
        ),
        (
            ExecutionMode::OutputLinesEXT,
            2,
            "PrimitiveIndicesNV-OutputLinesNV-04343",
        ),
        (
            ExecutionMode::OutputTrianglesEXT,
            3,
            "PrimitiveIndicesNV-OutputTrianglesNV-04344",
        ),
    ] {
        let expected = u64::from(primitives) * vertices;
        ensure!(
            !m.has_mode(entry, mode) || u64::from(length) == expected,
            BUILT_IN_TYPE.vuid(vuid).about(built_in.decorated.target),
            "PrimitiveIndicesNV must have {expected} elements, {vertices} for each primitive, \
             found {length}"
        );
    }
    Ok(())
}
