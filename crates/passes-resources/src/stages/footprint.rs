//! Which locations and built-ins an access to an input or output touches.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};
use spirvana_grammar::BuiltIn;
use spirvana_interface::{Locations, Place as Start};
use spirvana_ir::prelude::*;

use super::StageVariable;

/// More locations than any device has. An array of unknown length takes this many.
pub const MAX_LOCATIONS: u64 = 4096;

/// Where a variable or a part of it lies.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Footprint {
    Locations(Range<u64>),
    BuiltIn(BuiltIn),
    Unknown,
}

#[derive(Default)]
pub struct Footprints {
    locations: Locations,
}

impl Footprints {
    /// How many locations `ty` takes, up to [`MAX_LOCATIONS`].
    pub fn size(&mut self, module: &Module, ty: Id) -> u64 {
        match self.locations.count(module, ty.word()).exact() {
            Some(count) => MAX_LOCATIONS.min(count.into()),
            None => MAX_LOCATIONS,
        }
    }

    /// All that an access through `pointer`, which points into `variable`, may touch.
    pub(super) fn of(
        &mut self,
        module: &Module,
        variable: &StageVariable,
        pointer: Id,
    ) -> SmallVec<[Footprint; 1]> {
        if let Some(built_in) = module.decoration_value(variable.id, Decoration::BuiltIn) {
            return smallvec![Footprint::BuiltIn(BuiltIn(built_in))];
        }
        // The dimension of the views takes no locations.
        if module.has_capability(Capability::MeshShadingNV)
            && module.memory_has(pointer, Decoration::PerViewNV)
        {
            return smallvec![Footprint::Unknown];
        }

        let (ty, start) = self.narrow(module, variable, pointer);
        let Type::Struct { members } = module.type_info(ty) else {
            return smallvec![self.footprint(module, ty, start)];
        };
        // Each member may have a place of its own.
        let mut footprints = SmallVec::new();
        for (position, member) in (0..).zip(members.iter()) {
            let member_start = self.member_start(module, ty, position, start);
            footprints.push(self.footprint(module, member, member_start));
        }
        footprints
    }

    /// The type and the start of the smallest part of `variable` that is known to hold `pointer`.
    fn narrow(&mut self, module: &Module, variable: &StageVariable, pointer: Id) -> (Id, Start) {
        let mut ty = variable.ty;
        let mut start = match module.decoration_value(variable.id, Decoration::Location) {
            Some(location) => Start::Location(location),
            None => Start::Unknown,
        };
        let Some(indices) = module.indices_from(variable.id, pointer) else {
            return (ty, start);
        };
        for &index in indices.iter().skip(variable.vertex_levels()) {
            let Some(position) = module.constant_u32(index) else {
                break;
            };
            let Some(part) = module.part_type(ty, position) else {
                break;
            };
            if module.op(ty) == Op::TypeStruct {
                start = self.member_start(module, ty, position, start);
            } else {
                // An earlier element of unknown size leaves the start of this one unknown.
                let size = self.size(module, part);
                if module.is_vector(ty) || size == MAX_LOCATIONS {
                    break;
                }
                let distance = position.saturating_mul(size as u32);
                start = spirvana_interface::Start::After(distance).within(start);
            }
            ty = part;
        }
        (ty, start)
    }

    /// Where a member starts, in a struct that starts at `start`.
    fn member_start(&mut self, module: &Module, structure: Id, member: u32, start: Start) -> Start {
        let starts = self.locations.member_starts(module, structure.word());
        starts[member as usize].within(start)
    }

    fn footprint(&mut self, module: &Module, ty: Id, start: Start) -> Footprint {
        match start {
            Start::Location(location) => {
                let first = u64::from(location);
                Footprint::Locations(first..first + self.size(module, ty))
            }
            Start::BuiltIn(built_in) => Footprint::BuiltIn(built_in),
            Start::Unknown => Footprint::Unknown,
        }
    }
}
