//! Vulkan's rules for the Component decoration.

use spirvana_grammar::ExecutionModel;
use spirvana_interface::{COMPONENTS, component_count};

use super::rules::*;
use crate::memory::Variable;
use crate::module::Decorated;
use crate::prelude::*;

/// Checks what holds in every stage.
pub(super) fn check_decoration(m: &Module, decorated: &Decorated) -> Check {
    let whole = match (decorated.member, Variable::named(m, decorated.target)) {
        (Some(member), _) => m.ty(decorated.target).member(member),
        (None, Some(variable)) => variable.data,
        (None, None) => m.type_of(decorated.target).pointee(),
    };
    let rule = |vuid: &str| COMPONENT.vuid(vuid).about(decorated.target);
    let holds_numbers = |innermost: Type| {
        expect!(
            innermost.is_numeric(),
            rule("Component-10583"),
            "what has a Component",
            whole,
            "a scalar or vector of numbers, under two levels of arrays at most"
        );
        Ok(())
    };
    let ty = whole.without_arrays();
    holds_numbers(ty)?;
    // GLSL allows any number of levels.
    m.warn(decorated.inst, || {
        holds_numbers(whole.without_outer_array().without_outer_array())
    });

    let first = decorated.value();
    ensure!(
        first < COMPONENTS,
        rule("Component-04920"),
        "Component must be 3 at most, found {first}"
    );
    let is_wide = ty.width == 64;
    if is_wide {
        ensure!(
            ty.count <= 2,
            rule("Component-07703"),
            "{ty} takes more than one location, so it cannot have a Component"
        );
        ensure!(
            first.is_multiple_of(2),
            rule("Component-04923"),
            "the Component of a 64-bit type must be 0 or 2, found {first}"
        );
    }
    // The length of a vector may be left to specialization.
    let Some(needed) = component_count(m, ty.id) else {
        return Ok(());
    };
    let left = COMPONENTS - first;
    ensure!(
        needed <= left,
        rule(if is_wide {
            "Component-04922"
        } else {
            "Component-04921"
        }),
        "{ty} takes {needed} components, but a location has only {left} from Component {first} on"
    );
    Ok(())
}

/// Checks that an input or output with a Component is an array of arrays only where it may be.
pub(super) fn check_nesting(entry: &EntryPoint, variable: Variable) -> Check {
    let is_nested = variable.data.is_array() && variable.data.element().is_array();
    if !is_nested || !variable.has(Decoration::Component) {
        return Ok(());
    }
    let (allowed, vuid) = match variable.storage {
        StorageClass::Input => (
            Models::TESSELLATION_CONTROL | Models::GEOMETRY,
            "Execution-10584",
        ),
        _ => (Models::of(ExecutionModel::MeshNV), "Execution-10585"),
    };
    ensure!(
        allowed.contains(entry.model),
        COMPONENT.vuid(vuid).about(variable.data.id),
        "an {} that is an array of arrays can have a Component only in a {allowed} shader, found \
         {}",
        variable.storage,
        entry.model
    );
    Ok(())
}
