//! The locations and components that inputs and outputs take.

use spirvana_grammar::ExecutionModel;

use super::rules::*;
use crate::memory::Variable;
use crate::module::Decorated;
use crate::prelude::*;

/// Inputs and outputs share locations only if they agree in all of this.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Space {
    storage: StorageClass,
    is_patch: bool,
    index: u32,
    stream: u32,
}

/// One component of a run of locations.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    space: Space,
    component: u32,
    start: u64,
    end: u64,
    variable: u32,
}

type Claims = SmallVec<[Claim; 32]>;

/// An array of three-component 64-bit vectors leaves gaps, and so needs claims for each element. No device has
/// locations for more elements than this.
const MOST_SPARSE_ELEMENTS: usize = 256;

pub(super) fn check(m: &Module, entry: &EntryPoint, listed: &[Variable]) {
    if !(Models::VERTEX | Models::TESSELLATION | Models::GEOMETRY | Models::FRAGMENT)
        .contains(entry.model)
    {
        return;
    }
    let mut claims = Claims::new();
    for &variable in listed
        .iter()
        .filter(|variable| variable.is_input_or_output())
    {
        m.report(variable.inst, assign(m, entry, variable, &mut claims));
    }
    claims.sort_unstable();
    for pair in claims.windows(2) {
        let [first, second] = [&pair[0], &pair[1]];
        if (first.space, first.component) == (second.space, second.component)
            && second.start < first.end
        {
            let storage = first.space.storage;
            let vuid = if storage == StorageClass::Input {
                "OpEntryPoint-08721"
            } else {
                "OpEntryPoint-08722"
            };
            let failure = fail!(
                LOCATION_OVERLAP.vuid(vuid).about(first.variable),
                "component {} of {storage} location {} is taken by both {} and {}",
                second.component,
                second.start,
                m.name(first.variable),
                m.name(second.variable)
            );
            m.report(m.def(second.variable), failure);
        }
    }
}

/// Tile images have locations of their own, which name color attachments.
pub(super) fn check_tile_images(m: &Module, listed: &[Variable]) -> Check {
    let images = listed
        .iter()
        .filter(|variable| variable.storage == StorageClass::TileImageEXT);
    match repeated(
        images
            .filter_map(|image| m.decoration(image.id, Decoration::Location))
            .map(Decorated::value),
    ) {
        Some(location) => {
            fail!(
                LOCATION_OVERLAP.vuid("TileImageEXT-08723"),
                "more than one tile image has Location {location}"
            )
        }
        None => Ok(()),
    }
}

/// Whether `variable` has an element for each vertex, which takes no further locations.
fn is_per_vertex(entry: &EntryPoint, variable: Variable) -> bool {
    let is_input = variable.storage == StorageClass::Input;
    match entry.model {
        ExecutionModel::TessellationControl => is_input || !variable.has(Decoration::Patch),
        ExecutionModel::TessellationEvaluation => is_input && !variable.has(Decoration::Patch),
        ExecutionModel::Geometry => is_input,
        _ => is_input && variable.has(Decoration::PerVertexKHR),
    }
}

fn assign(m: &Module, entry: &EntryPoint, variable: Variable, claims: &mut Claims) -> Check {
    let ty = if is_per_vertex(entry, variable) {
        variable.data.without_outer_array()
    } else {
        variable.data
    };
    if variable.has(Decoration::BuiltIn) || ty.has_built_in_member() {
        return Ok(());
    }
    let has_streams = entry.model == ExecutionModel::Geometry
        && variable.storage == StorageClass::Output
        && m.has(Capability::GeometryStreams);
    let own = |kind| m.decoration(variable.id, kind).map(Decorated::value);
    // `find` gives the decorations of the variable, or of a member and then of the variable.
    let mut place = |ty: Type, location: u32, find: &dyn Fn(Decoration) -> Option<u32>| {
        ensure!(
            !ty.contains(Contains::LOCATION),
            LOCATION_ASSIGNMENT.vuid("Location-04918").about(ty.id),
            "{ty} has a location as a whole, so its members cannot have their own"
        );
        let is_plain = !ty.contains(
            Contains::IMAGE_OR_SAMPLER
                | Contains::OTHER_OPAQUE
                | Contains::POINTER
                | Contains::RUNTIME_ARRAY,
        );
        let is_reported = ty.contains(Contains::PHYSICAL_BUFFER_POINTER);
        expect!(
            is_plain && !ty.is_void() || is_reported,
            INTERFACE_TYPE,
            "an input or output",
            ty,
            "made of a fixed count of numbers"
        );
        let space = Space {
            storage: variable.storage,
            is_patch: find(Decoration::Patch).is_some(),
            index: find(Decoration::Index).unwrap_or(0),
            stream: find(Decoration::Stream)
                .filter(|_| has_streams)
                .unwrap_or(0),
        };
        let first = find(Decoration::Component).unwrap_or(0);
        claim(ty, location.into(), first, |component, start, end| {
            claims.push(Claim {
                space,
                component,
                start,
                end,
                variable: variable.id,
            });
        });
        Ok(())
    };
    if let Some(location) = own(Decoration::Location) {
        return place(ty, location, &own);
    }
    let vuid = if ty.is_struct() {
        "Location-04917"
    } else {
        "Location-04916"
    };
    ensure!(
        ty.is_block(),
        LOCATION_ASSIGNMENT.vuid(vuid),
        "{variable} needs a Location"
    );
    for (member, index) in ty.members().zip(0..) {
        let find = |kind| {
            m.member_decoration(ty.id, index, kind)
                .map(Decorated::value)
                .or_else(|| own(kind))
        };
        let Some(location) = find(Decoration::Location) else {
            return fail!(
                LOCATION_ASSIGNMENT.vuid("Location-04919").about(ty.id),
                "{variable} has no Location, so each member of its block needs one, but member {index} has none"
            );
        };
        place(member, location, &find)?;
    }
    Ok(())
}

/// Calls `take` with each component, and the range of locations in which `ty` takes it.
fn claim(ty: Type, start: u64, first: u32, mut take: impl FnMut(u32, u64, u64)) {
    let (end, inner) = (start + u64::from(ty.locations), ty.without_arrays());
    let words = if inner.is_scalar() || inner.is_vector() {
        component_count(inner)
    } else {
        4
    };
    if words == 6 {
        for location in (start..end).step_by(2).take(MOST_SPARSE_ELEMENTS) {
            (0..4).for_each(|component| {
                take(
                    component,
                    location,
                    location + if component < 2 { 2 } else { 1 },
                )
            });
        }
    } else if start < end {
        (first..first.saturating_add(words).min(4))
            .for_each(|component| take(component, start, end));
    }
}

/// The 32-bit components that a scalar or a vector takes.
fn component_count(ty: Type) -> u32 {
    ty.count.saturating_mul(if ty.width == 64 { 2 } else { 1 })
}

/// Checks Vulkan's rules for a Component decoration.
pub(super) fn check_component(m: &Module, decorated: &Decorated) -> Check {
    let whole = match (decorated.member, Variable::named(m, decorated.target)) {
        (Some(member), _) => m.ty(decorated.target).member(member),
        (None, Some(variable)) => variable.data,
        (None, None) => m.type_of(decorated.target).pointee(),
    };
    let (ty, first) = (whole.without_arrays(), decorated.value());
    let rule = |vuid: &str| COMPONENT.vuid(vuid).about(decorated.target);
    expect!(
        ty.is_numeric(),
        rule("Component-10583"),
        "what has a Component",
        whole,
        "a scalar or vector of numbers, or arrays of one"
    );
    ensure!(
        first <= 3,
        rule("Component-04920"),
        "Component must be 3 at most, found {first}"
    );
    if ty.width == 64 {
        ensure!(
            ty.count <= 2,
            rule("Component-07703"),
            "{ty} takes more than one location, so it cannot have a Component"
        );
        ensure!(
            first % 2 == 0,
            rule("Component-04923"),
            "the Component of a 64-bit type must be 0 or 2, found {first}"
        );
    }
    ensure!(
        component_count(ty) <= 4 - first,
        rule(if ty.width == 64 {
            "Component-04922"
        } else {
            "Component-04921"
        }),
        "{ty} takes {} components, but a location has only {} from Component {first} on",
        component_count(ty),
        4 - first
    );
    Ok(())
}
