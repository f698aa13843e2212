//! The places of inputs and outputs, after Vulkan's "Location and Component Assignment".

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spirvana_grammar::{BuiltIn, ExecutionModel, Op};

use crate::members::{Placement, member_types};
use crate::types::Lanes;
use crate::{Declarations, Measures, Qualifiers, Type, is_patch, vertex_type};

/// The 32-bit components in a location.
pub const COMPONENTS: u32 = 4;
/// The bytes in a component. A narrower number takes a whole one.
const COMPONENT_SIZE: u64 = 4;

/// How many locations a type takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LocationCount {
    /// The count if each array of unknown length has one element. It stops at [`u32::MAX`].
    pub least: u32,
    /// Whether the module fixes the length of every array in it.
    pub is_exact: bool,
}

impl LocationCount {
    /// The count, if the module fixes it.
    pub fn exact(self) -> Option<u32> {
        self.is_exact.then_some(self.least)
    }

    fn times(self, count: Option<u64>) -> Self {
        let factor = u32::try_from(count.unwrap_or(1)).unwrap_or(u32::MAX);
        Self {
            least: self.least.saturating_mul(factor),
            is_exact: self.is_exact && count.is_some(),
        }
    }
}

/// Where an input or output, or a part of one, starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// At this location.
    Location(u32),
    /// It is a built-in, and has no location.
    BuiltIn(BuiltIn),
    /// It has no decoration that says, or it follows an array of unknown length.
    Unknown,
}

/// Where a member starts, as far as its structure alone says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// So many locations after the start of the structure.
    After(u32),
    /// Here, wherever the structure starts.
    At(Place),
}

impl Start {
    /// The place of the member in a structure that starts at `structure`.
    pub fn within(self, structure: Place) -> Place {
        match (self, structure) {
            (Self::At(place), _) => place,
            (Self::After(distance), Place::Location(start)) => {
                Place::Location(start.saturating_add(distance))
            }
            (Self::After(_), other) => other,
        }
    }

    /// The start of the next member, if this one takes `count` locations.
    fn advance(self, count: LocationCount) -> Self {
        match (self, count.exact()) {
            (Self::After(distance), Some(count)) => Self::After(distance.saturating_add(count)),
            (Self::At(place), Some(count)) => Self::At(Self::After(count).within(place)),
            (_, None) => Self::At(Place::Unknown),
        }
    }
}

/// An input or output, or one member if that is a structure: what decorations can place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Varying {
    /// Its type, for one vertex.
    pub ty: u32,
    /// Which member of the variable it is.
    pub member: Option<u32>,
    /// Where it starts.
    pub place: Place,
    /// Its first component in each location.
    pub component: u32,
    /// How many locations it takes, unless it is a built-in.
    pub locations: LocationCount,
    /// Which input of dual-source blending it is.
    pub index: u32,
    /// The vertex stream that a geometry shader writes it to.
    pub stream: u32,
    /// Its own and those of its variable.
    pub qualifiers: Qualifiers,
}

/// Assigns locations. Each array and structure is measured once.
#[derive(Default)]
pub struct Locations {
    counts: Measures<LocationCount>,
    member_starts: FxHashMap<u32, Vec<Start>>,
}

impl Locations {
    /// How many locations `ty` takes.
    #[inline]
    pub fn count(&mut self, module: &impl Declarations, ty: u32) -> LocationCount {
        match Type::of(module, ty) {
            Type::Array { .. } | Type::Struct { .. } => self.count_aggregate(module, ty),
            Type::Matrix { column, count } => count_vector(module, column).times(Some(count)),
            _ => count_vector(module, ty),
        }
    }

    fn count_aggregate(&mut self, module: &impl Declarations, root: u32) -> LocationCount {
        let rule = |ty, known: &Measures<LocationCount>| match Type::of(module, ty) {
            Type::Array { element, count } => known.get(element).times(count),
            Type::Matrix { column, count } => known.get(column).times(Some(count)),
            Type::Struct { members } => {
                let mut sum = LocationCount {
                    least: 0,
                    is_exact: true,
                };
                for &member in members {
                    let member = known.get(member);
                    sum.least = sum.least.saturating_add(member.least);
                    sum.is_exact &= member.is_exact;
                }
                sum
            }
            _ => count_vector(module, ty),
        };
        self.counts.measure(module, root, rule)
    }

    /// Where each member of `structure` starts. One without a place of its own follows the last
    /// member that is no built-in.
    pub fn member_starts(&mut self, module: &impl Declarations, structure: u32) -> &[Start] {
        if !self.member_starts.contains_key(&structure) {
            let placements = Placement::of_members(module, structure);
            let starts = self.starts(module, structure, &placements).into_vec();
            self.member_starts.insert(structure, starts);
        }
        &self.member_starts[&structure]
    }

    fn starts(
        &mut self,
        module: &impl Declarations,
        structure: u32,
        placements: &[Placement],
    ) -> SmallVec<[Start; 8]> {
        let mut starts = SmallVec::new();
        let mut next = Start::After(0);
        for (&ty, placement) in member_types(module, structure).iter().zip(placements) {
            let start = match stated_place(placement) {
                Place::Unknown => next,
                place => Start::At(place),
            };
            if placement.built_in.is_none() {
                next = start.advance(self.count(module, ty));
            }
            starts.push(start);
        }
        starts
    }

    /// What the input or output `variable` is made of in `stage`: each member if it holds a
    /// structure for each vertex, and otherwise itself.
    #[inline]
    pub fn varyings(
        &mut self,
        module: &impl Declarations,
        variable: u32,
        stage: ExecutionModel,
    ) -> SmallVec<[Varying; 1]> {
        let ty = vertex_type(module, variable, stage);
        let own = Placement::of_variable(module, variable);
        let mut whole = Varying {
            ty,
            member: None,
            place: stated_place(&own),
            component: own.component.unwrap_or(0),
            locations: self.count(module, ty),
            index: own.index.unwrap_or(0),
            stream: own.stream.unwrap_or(0),
            qualifiers: own.qualifiers,
        };
        // An array of blocks is one varying, though Patch may be on the members of its block.
        if module.op(ty) == Op::TypeArray && is_patch(module, variable) {
            whole.qualifiers |= Qualifiers::PATCH;
        }
        if module.op(ty) == Op::TypeStruct && own.built_in.is_none() {
            self.member_varyings(module, whole)
        } else {
            smallvec![whole]
        }
    }

    fn member_varyings(
        &mut self,
        module: &impl Declarations,
        whole: Varying,
    ) -> SmallVec<[Varying; 1]> {
        let placements = Placement::of_members(module, whole.ty);
        let starts = self.starts(module, whole.ty, &placements);
        let mut varyings = SmallVec::new();
        for (position, &ty) in member_types(module, whole.ty).iter().enumerate() {
            let own = placements[position];
            varyings.push(Varying {
                ty,
                member: Some(position as u32),
                place: starts[position].within(whole.place),
                component: own.component.unwrap_or(whole.component),
                locations: self.count(module, ty),
                index: own.index.unwrap_or(whole.index),
                stream: own.stream.unwrap_or(whole.stream),
                qualifiers: own.qualifiers | whole.qualifiers,
            });
        }
        varyings
    }

    /// Calls `visit` with each scalar or vector type in `ty`, in order, and with the place where it
    /// starts if `ty` starts at `start`. A type that holds an array of unknown length has none.
    ///
    /// The cost follows the number of calls, so check [`Self::count`] first.
    pub fn for_each_vector(
        &mut self,
        module: &impl Declarations,
        ty: u32,
        start: Place,
        mut visit: impl FnMut(u32, Place),
    ) {
        // Each entry is a type, its place, and the next of its parts to visit.
        let mut open = vec![(ty, start, 0u32)];
        while let Some((ty, start, index)) = open.pop() {
            let locations = self.count(module, ty);
            // Empty structures can be repeated beyond counting, and a type that contains itself
            // has no end. Neither has an exact count of locations above zero.
            if locations.exact().is_none_or(|count| count == 0) {
                continue;
            }
            let mut repeat = |element, count: u64| {
                let distance = self.count(module, element).times(Some(index.into())).least;
                (u64::from(index) < count).then_some((element, Start::After(distance)))
            };
            let part = match Type::of(module, ty) {
                Type::Array { element, count } => repeat(element, count.unwrap_or(0)),
                Type::Matrix { column, count } if Lanes::of(module, column).is_some() => {
                    repeat(column, count)
                }
                Type::Struct { members } => {
                    let start = self.member_starts(module, ty).get(index as usize);
                    members.get(index as usize).copied().zip(start.copied())
                }
                _ => {
                    visit(ty, start);
                    None
                }
            };
            if let (Some((part, part_start)), Some(next)) = (part, index.checked_add(1)) {
                open.push((ty, start, next));
                open.push((part, part_start.within(start), 0));
            }
        }
    }
}

#[inline]
fn stated_place(placement: &Placement) -> Place {
    match (placement.built_in, placement.location) {
        (Some(built_in), _) => Place::BuiltIn(built_in),
        (None, Some(location)) => Place::Location(location),
        (None, None) => Place::Unknown,
    }
}

/// The locations of a type without elements, columns or members.
#[inline]
fn count_vector(module: &impl Declarations, ty: u32) -> LocationCount {
    let components = component_count(module, ty).unwrap_or(COMPONENTS);
    LocationCount {
        least: components.div_ceil(COMPONENTS).max(1),
        is_exact: true,
    }
}

/// How many components `ty` takes, if it is a scalar or a vector of fixed length.
#[inline]
pub fn component_count(module: &impl Declarations, ty: u32) -> Option<u32> {
    let lanes = Lanes::of(module, ty)?;
    let components = lanes.size.div_ceil(COMPONENT_SIZE);
    Some(u32::try_from(components.saturating_mul(lanes.count?)).unwrap_or(u32::MAX))
}

/// The location and the component of `lane`, in a vector of `width`-bit numbers that starts at
/// `location` and `component`.
pub fn lane_slot(location: u32, component: u32, width: u32, lane: u32) -> (u32, u32) {
    let distance = lane.saturating_mul(width.div_ceil(u32::BITS));
    let component = component.saturating_add(distance);
    let location = location.saturating_add(component / COMPONENTS);
    (location, component % COMPONENTS)
}

/// The same components in each of a run of locations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// The locations.
    pub locations: Range<u64>,
    /// The components, below [`COMPONENTS`].
    pub components: Range<u32>,
}

/// An array of three-component 64-bit vectors leaves gaps, and so has spans for each element. No
/// device has locations for more elements than this.
const MOST_SPARSE_ELEMENTS: usize = 256;

/// Calls `take` with the spans that `varying` covers, if it has a location. A matrix or a structure
/// takes whole locations, as nothing can be given a component beside one.
#[inline]
pub fn spans(module: &impl Declarations, varying: &Varying, mut take: impl FnMut(Span)) {
    let Place::Location(start) = varying.place else {
        return;
    };
    let locations = u64::from(start)..u64::from(start) + u64::from(varying.locations.least);
    let vector = module.without_arrays(varying.ty);
    let count = component_count(module, vector).unwrap_or(COMPONENTS);
    if (COMPONENTS + 1..2 * COMPONENTS).contains(&count) {
        for first in locations.step_by(2).take(MOST_SPARSE_ELEMENTS) {
            take(Span {
                locations: first..first + 1,
                components: 0..COMPONENTS,
            });
            take(Span {
                locations: first + 1..first + 2,
                components: 0..count - COMPONENTS,
            });
        }
    } else if !locations.is_empty() {
        let end = varying.component.saturating_add(count).min(COMPONENTS);
        take(Span {
            locations,
            components: varying.component.min(end)..end,
        });
    }
}

/// How many locations `ranges` take together, where several may share one.
pub fn count_distinct(ranges: impl Iterator<Item = Range<u64>>) -> u64 {
    let mut ranges: SmallVec<[_; 8]> = ranges.collect();
    ranges.sort_unstable_by_key(|range| range.start);
    let mut count = 0;
    let mut counted_to = 0;
    for range in ranges {
        count += range.end.saturating_sub(range.start.max(counted_to));
        counted_to = counted_to.max(range.end);
    }
    count
}
