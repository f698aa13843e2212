//! Inputs and outputs, named by location or built-in, so that removing or splitting a variable
//! renames nothing.

use spirvana_eval::Scalar;
use spirvana_grammar::ExecutionModel;
use spirvana_interface::{self as interface, Locations, Qualifiers, Specialized};
use spirvana_ir::prelude::*;

use super::tables::Tables;
use crate::data::cell::Pointer;
use crate::data::fault::{Fault, Result};
use crate::data::place::{Slot, SlotName};

/// The cell that is connected to a slot.
#[derive(Clone, Copy)]
pub(crate) struct Port {
    pub slot: Slot,
    pub scalar: Scalar,
    pub at: Pointer,
    pub variable: Id,
    pub qualifiers: Qualifiers,
    pub is_invariant: bool,
    /// Whether any code names the variable. If not, the entry point only lists it.
    pub is_used: bool,
}

/// What the cells of one variable are, apart from where they lie.
struct Connection {
    slot: Slot,
    qualifiers: Qualifiers,
    is_invariant: bool,
}

pub(crate) fn is_input(class: StorageClass, model: ExecutionModel) -> bool {
    match class {
        StorageClass::Input
        | StorageClass::IncomingRayPayloadKHR
        | StorageClass::IncomingCallableDataKHR => true,
        StorageClass::HitAttributeKHR => model != ExecutionModel::IntersectionKHR,
        StorageClass::TaskPayloadWorkgroupEXT => model == ExecutionModel::MeshEXT,
        _ => false,
    }
}

pub(crate) fn is_output(class: StorageClass) -> bool {
    matches!(
        class,
        StorageClass::Output
            | StorageClass::IncomingRayPayloadKHR
            | StorageClass::IncomingCallableDataKHR
    )
}

/// Whether the invocations of a workgroup or patch have one input or output of `class` between
/// them.
pub(crate) fn is_shared(class: StorageClass, model: ExecutionModel) -> bool {
    let shares_outputs = matches!(
        model,
        ExecutionModel::TessellationControl
            | ExecutionModel::MeshEXT
            | ExecutionModel::MeshNV
            | ExecutionModel::TaskNV
    );
    class == StorageClass::TaskPayloadWorkgroupEXT
        || class == StorageClass::Output && shares_outputs
}

/// A port for each cell of the `variable` at `at`.
pub(crate) fn ports(
    tables: &Tables,
    model: ExecutionModel,
    variable: Id,
    at: Pointer,
    is_used: bool,
) -> Result<Vec<Port>> {
    let leaves = tables.types.flattened(tables.variable_type(variable)?)?;
    if leaves.is_empty() {
        return Ok(Vec::new());
    }
    let connections = match tables.module.storage_class(variable) {
        Some(StorageClass::Input | StorageClass::Output) => connect(tables, model, variable),
        class => {
            let name = SlotName::Class(class.expect("a variable is a pointer"));
            let whole = numbered_slots(name, leaves.len()).map(|slot| Connection {
                slot,
                qualifiers: Qualifiers::empty(),
                is_invariant: false,
            });
            whole.collect()
        }
    };
    if connections.is_empty() || !leaves.len().is_multiple_of(connections.len()) {
        return Err(Fault::unsupported("this input or output"));
    }

    // A variable with an element for each vertex repeats its connections.
    let ports = leaves.iter().enumerate().map(|(cell, leaf)| {
        let connection = &connections[cell % connections.len()];
        let mut slot = connection.slot;
        slot.element += (cell / connections.len()) as u32;
        Port {
            slot,
            scalar: leaf.scalar,
            at: at.advanced(cell as u64),
            variable,
            qualifiers: connection.qualifiers,
            is_invariant: connection.is_invariant,
            is_used,
        }
    });
    Ok(ports.collect())
}

/// The connections of the cells that an Input or Output `variable` has for one vertex.
fn connect(tables: &Tables, model: ExecutionModel, variable: Id) -> Vec<Connection> {
    let module = tables.module;
    let specialized = Specialized {
        module,
        value: |word: u32| tables.globals().first(module.handle(word)).bits(),
    };
    let block = module.handle(interface::vertex_type(module, variable.word(), model));
    let mut locations = Locations::default();
    let mut connections = Vec::new();
    for varying in locations.varyings(&specialized, variable.word(), model) {
        let is_invariant_member = |member| {
            module
                .member_decoration(block, member, Decoration::Invariant)
                .is_some()
        };
        let is_invariant = module.has_decoration(variable, Decoration::Invariant)
            || varying.member.is_some_and(is_invariant_member);
        let mut add = |slot: Slot| {
            connections.push(Connection {
                slot,
                qualifiers: varying.qualifiers,
                is_invariant,
            });
        };

        if let interface::Place::BuiltIn(built_in) = varying.place {
            let cells = tables.types[module.handle(varying.ty)].cells;
            numbered_slots(SlotName::BuiltIn(built_in), cells).for_each(add);
            continue;
        }
        // Outside Vulkan, a variable may lack a location. Its id is then the best name it has.
        let start = match varying.place {
            interface::Place::Unknown => {
                let number = module.number(variable).unwrap_or(0);
                interface::Place::Location(unplaced_location(number, varying.member))
            }
            place => place,
        };
        locations.for_each_vector(&specialized, varying.ty, start, |vector, place| {
            let layout = &tables.types[module.handle(vector)];
            let width = layout.scalar.map_or(u32::BITS, Scalar::width);
            for lane in 0..layout.cells as u32 {
                add(match place {
                    interface::Place::Location(start) => {
                        let (location, component) =
                            interface::lane_slot(start, varying.component, width, lane);
                        Slot {
                            name: SlotName::Location(location),
                            element: varying.index,
                            component,
                        }
                    }
                    interface::Place::BuiltIn(built_in) => {
                        numbered_slot(SlotName::BuiltIn(built_in), lane)
                    }
                    interface::Place::Unknown => numbered_slot(SlotName::Location(0), lane),
                });
            }
        });
    }
    connections
}

/// A location far above any real one, with room for the locations of each member.
fn unplaced_location(variable_number: u32, member: Option<u32>) -> u32 {
    const FIRST: u32 = 1 << 31;
    const PER_VARIABLE: u32 = 1 << 12;
    const PER_MEMBER: u32 = 1 << 6;
    let offset = variable_number.wrapping_mul(PER_VARIABLE);
    FIRST | offset.wrapping_add(member.unwrap_or(0) * PER_MEMBER)
}

fn numbered_slots(name: SlotName, count: usize) -> impl Iterator<Item = Slot> {
    (0..count as u32).map(move |component| numbered_slot(name, component))
}

fn numbered_slot(name: SlotName, component: u32) -> Slot {
    Slot {
        name,
        element: 0,
        component,
    }
}
