//! What the user calls the buffers, images, arguments, inputs and outputs of an entry point.

use spirvana_ir::prelude::*;

use super::job::PUSH_CONSTANTS;
use crate::data::place::{Region, Resource, Slot, SlotName, subscript};
use crate::program::Stage;
use crate::program::ports::Port;
use crate::program::variables::External;

/// The most descriptors in one array.
const MAX_ELEMENTS: u64 = 1 << 20;

/// All that the host provides to a module. What the entry point uses comes first.
pub(super) struct Externals<'s> {
    module: &'s Module,
    all: Vec<External>,
}

impl<'s> Externals<'s> {
    pub fn of(stage: &'s Stage) -> Self {
        let module = stage.module;
        let mut all = stage.variables.externals.clone();
        all.extend(
            module
                .section(Section::Globals)
                .filter_map(|id| External::of(stage.tables, id)),
        );
        Self { module, all }
    }

    /// The variable and the descriptor that are called `name`.
    pub fn find(&self, name: &str) -> Option<(External, Resource)> {
        let split = name
            .strip_suffix(']')
            .and_then(|rest| rest.rsplit_once('['));
        let (base, index) = split.unwrap_or((name, "0"));
        let element = index
            .parse()
            .ok()
            .filter(|&element| element < MAX_ELEMENTS)?;
        let by_place = self
            .all
            .iter()
            .find(|external| region_key(external.region) == base);
        let by_name = || {
            self.all
                .iter()
                .find(|external| is_called(self.module, external.variable, base))
        };
        let external = *by_place.or_else(by_name)?;
        let resource = Resource {
            region: external.region,
            element,
        };
        Some((external, resource))
    }

    pub fn in_region(&self, region: Region) -> Option<External> {
        self.all
            .iter()
            .copied()
            .find(|external| external.region == region)
    }
}

/// Whether `variable`, or the block that it holds, has this `name`.
fn is_called(module: &Module, variable: Id, name: &str) -> bool {
    let block = module.pointee(variable).map(|ty| module.without_arrays(ty));
    let mut named = [variable].into_iter().chain(block);
    !name.is_empty() && named.any(|id| module.name(id).as_deref() == Some(name))
}

fn region_key(region: Region) -> String {
    match region {
        Region::Uniform(binding) | Region::Storage(binding) | Region::Descriptor(binding) => {
            binding.to_string()
        }
        Region::Argument(index) => index.to_string(),
        Region::ShaderRecord => "shader_record".into(),
        _ => PUSH_CONSTANTS.into(),
    }
}

/// What results call a `resource` that the user has not named.
pub(super) fn resource_key(resource: Resource) -> String {
    region_key(resource.region) + &subscript(resource.element)
}

/// What the location or built-in of `slot` is called.
pub(super) fn slot_key(slot: Slot) -> String {
    let name = match slot.name {
        SlotName::Location(location) => location.to_string(),
        SlotName::BuiltIn(built_in) => built_in.to_string(),
        SlotName::Class(class) => class.to_string(),
    };
    name + &subscript(slot.element.into())
}

/// The ports of the variable that is called `name`, in the order of its cells.
pub(super) fn ports_called(module: &Module, ports: &[Port], name: &str) -> Option<Vec<Port>> {
    let mut variables = ports.chunk_by(|left, right| left.variable == right.variable);
    variables
        .find(|ports| is_called(module, ports[0].variable, name))
        .map(<[Port]>::to_vec)
}

/// The locations, built-ins and names of `ports`, for a message.
pub(super) fn list_ports(module: &Module, ports: &[Port]) -> String {
    let mut names: Vec<String> = Vec::new();
    for port in ports.iter().filter(|port| port.slot.element == 0) {
        names.push(match module.name(port.variable) {
            Some(name) if !name.is_empty() => format!("{} ({name})", slot_key(port.slot)),
            _ => slot_key(port.slot),
        });
    }
    names.dedup();
    if names.is_empty() {
        "none".into()
    } else {
        names.join(", ")
    }
}
