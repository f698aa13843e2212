//! Which locations and built-ins an access to an input or output touches.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spirvana_grammar::BuiltIn;
use spirvana_ir::prelude::*;

use super::StageVariable;
use crate::measure::{Measures, measure, sum_of_parts};

/// More locations than any device has. An array of unknown length takes this many.
pub const MAX_LOCATIONS: u64 = 4096;

/// Where a variable or a part of it lies.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Locations(Range<u64>),
    BuiltIn(BuiltIn),
    Unknown,
}

/// What a member's decorations and those of the members before it say of its place.
#[derive(Clone, Copy)]
enum Start {
    /// So many locations after the struct's own.
    After(u64),
    At(u64),
    BuiltIn(BuiltIn),
}

#[derive(Default)]
pub struct Footprints {
    sizes: Measures<u64>,
    members: FxHashMap<Id, Vec<Start>>,
}

impl Footprints {
    /// How many locations `ty` takes.
    pub fn size(&mut self, module: &Module, ty: Id) -> u64 {
        measure(module, &mut self.sizes, ty, |ty, known| {
            match module.type_info(ty) {
                Type::Vector { count, .. } if count > 2 && module.scalar_width(ty) == Some(64) => 2,
                Type::Array { .. }
                | Type::RuntimeArray { .. }
                | Type::Matrix { .. }
                | Type::Struct { .. } => sum_of_parts(module, ty, known)
                    .unwrap_or(MAX_LOCATIONS)
                    .min(MAX_LOCATIONS),
                _ => 1,
            }
        })
    }

    /// All that an access through `pointer`, which points into `variable`, may touch.
    pub(super) fn of(
        &mut self,
        module: &Module,
        variable: &StageVariable,
        pointer: Id,
    ) -> SmallVec<[Place; 1]> {
        if let Some(built_in) = module.decoration_value(variable.id, Decoration::BuiltIn) {
            return smallvec![Place::BuiltIn(BuiltIn(built_in))];
        }
        // The dimension of the views takes no locations.
        if module.has_capability(Capability::MeshShadingNV)
            && module.memory_has(pointer, Decoration::PerViewNV)
        {
            return smallvec![Place::Unknown];
        }
        let mut start = module
            .decoration_value(variable.id, Decoration::Location)
            .map(u64::from);
        let mut ty = variable.ty;
        let indices = module
            .indices_from(variable.id, pointer)
            .unwrap_or_default();
        for &index in indices.iter().skip(variable.vertices.iter().len()) {
            let Some((index, part)) = module
                .constant_u32(index)
                .and_then(|i| Some((i, module.part_type(ty, i)?)))
            else {
                break;
            };
            match module.op(ty) {
                Op::TypeStruct => match self.member(module, ty, index, start) {
                    Place::Locations(range) => start = Some(range.start),
                    other => return smallvec![other],
                },
                Op::TypeVector => break,
                // An earlier element of unknown size leaves the start of this one unknown.
                _ if self.size(module, part) == MAX_LOCATIONS => break,
                _ => start = start.map(|start| start + u64::from(index) * self.size(module, part)),
            }
            ty = part;
        }
        match (module.type_info(ty), start) {
            (Type::Struct { members }, _) => (0..members.len() as u32)
                .map(|i| self.member(module, ty, i, start))
                .collect(),
            (_, Some(start)) => smallvec![Place::Locations(start..start + self.size(module, ty))],
            (_, None) => smallvec![Place::Unknown],
        }
    }

    /// The place of a member of a struct that begins at the location `start`.
    fn member(&mut self, module: &Module, structure: Id, index: u32, start: Option<u64>) -> Place {
        if !self.members.contains_key(&structure) {
            let starts = self.member_starts(module, structure);
            self.members.insert(structure, starts);
        }
        let first = match (self.members[&structure][index as usize], start) {
            (Start::BuiltIn(built_in), _) => return Place::BuiltIn(built_in),
            (Start::At(location), _) => location,
            (Start::After(offset), Some(start)) if offset < MAX_LOCATIONS => start + offset,
            (Start::After(_), _) => return Place::Unknown,
        };
        Place::Locations(first..first + self.size(module, module.arg(structure, index as usize)))
    }

    fn member_starts(&mut self, module: &Module, structure: Id) -> Vec<Start> {
        let mut stated = FxHashMap::default();
        for found in module.decorations(structure) {
            match (found.kind, found.parameters) {
                (Decoration::Location, &[location]) => {
                    stated.insert(found.member, Start::At(location.into()))
                }
                (Decoration::BuiltIn, &[built_in]) => {
                    stated.insert(found.member, Start::BuiltIn(BuiltIn(built_in)))
                }
                _ => None,
            };
        }
        let mut next = Start::After(0);
        let starts = (0..).zip(module.ids(structure)).map(|(index, ty)| {
            let start = stated.get(&Some(index)).copied().unwrap_or(next);
            next = match start {
                Start::After(offset) => Start::After(offset + self.size(module, ty)),
                Start::At(location) => Start::At(location + self.size(module, ty)),
                Start::BuiltIn(_) => next,
            };
            start
        });
        starts.collect()
    }
}
