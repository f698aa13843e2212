//! NVIDIA's viewport masks and per-view attributes. glslang holds a shader to none of these rules.

use spirvana_grammar::BuiltIn;

use super::rules::*;
use crate::memory::{Chain, Variable, is_chain};
use crate::module::Decorated;
use crate::prelude::*;

/// Checks how the variables that `entry` uses choose a viewport.
pub(super) fn check_masks(m: &Module, entry: &EntryPoint, used: &[Variable]) {
    let uses = |wanted: BuiltIn| {
        let mut built_ins = used.iter().flat_map(|variable| variable.built_ins());
        built_ins.any(|decorated| decorated.value() == wanted.0)
    };
    let uses_index = uses(BuiltIn::ViewportIndex);
    let uses_mask = uses(BuiltIn::ViewportMaskNV);
    m.warn(entry.inst, || {
        ensure!(
            !(uses_index && uses_mask),
            BUILT_IN_REQUIREMENT.vuid("ViewportMaskNV-04674"),
            "an entry point can use ViewportIndex or ViewportMaskNV, found both"
        );
        Ok(())
    });

    for variable in used {
        let members = m.decorations(variable.data.without_arrays().id);
        for decorated in m.decorations(variable.id).iter().chain(members) {
            if decorated.kind == Decoration::ViewportRelativeNV {
                let has_viewport = uses_index || uses_mask;
                m.warn(decorated.inst, || {
                    check_relative(m, entry, decorated, has_viewport)
                });
            }
        }
    }
}

fn check_relative(
    m: &Module,
    entry: &EntryPoint,
    decorated: &Decorated,
    has_viewport: bool,
) -> Check {
    let built_in = match decorated.member {
        Some(member) => m.member_decoration(decorated.target, member, Decoration::BuiltIn),
        None => m.decoration(decorated.target, Decoration::BuiltIn),
    };
    let is_layer = built_in.is_some_and(|found| found.value() == BuiltIn::Layer.0);
    let stages = Models::VERTEX | Models::TESSELLATION_EVALUATION | Models::GEOMETRY;
    ensure!(
        is_layer && stages.contains(entry.model),
        INTERFACE_DECORATION.vuid("ViewportRelativeNV-04672"),
        "ViewportRelativeNV applies only to the Layer built-in of a {stages} shader"
    );
    ensure!(
        has_viewport,
        BUILT_IN_REQUIREMENT.vuid("ViewportRelativeNV-04673"),
        "an entry point with a ViewportRelativeNV layer must use ViewportIndex or ViewportMaskNV"
    );
    Ok(())
}

/// Checks that access chains pick a view of the per-view built-ins by a constant.
pub(super) fn check_view_indexes(m: &Module) {
    for inst in m.instructions().filter(|inst| is_chain(inst.op)) {
        m.warn(inst, || check_chain(m, &Chain::new(m, inst)));
    }
}

fn check_chain(m: &Module, chain: &Chain) -> Check {
    let mut built_in = m.decoration(chain.base, Decoration::BuiltIn);
    for step in chain.steps(m) {
        if let Some(member) = step.member {
            built_in = m.member_decoration(step.composite.id, member, Decoration::BuiltIn);
        }
        // The views are the innermost array. An outer one is for vertices.
        let picks_view = step.composite.is_array() && !step.composite.element().is_array();
        let (name, number) = match built_in.map(|found| BuiltIn(found.value())) {
            Some(name @ BuiltIn::PositionPerViewNV) if picks_view => (name, "04326"),
            Some(name @ BuiltIn::ViewportMaskPerViewNV) if picks_view => (name, "04417"),
            _ => continue,
        };
        ensure!(
            m.def(step.index).op.is_constant(),
            BUILT_IN_INDEX
                .vuid(format_args!("{name}-{name}-{number}"))
                .about(step.index),
            "{name} must be indexed by a constant, found {}",
            m.name(step.index)
        );
    }
    Ok(())
}
