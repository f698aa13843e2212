//! The locations and components that the inputs and outputs of an entry point take.

use std::ops::Range;

use spirvana_grammar::ExecutionModel;
use spirvana_interface::{Locations, Qualifiers, Varying, spans, vertex_type};

use super::rules::*;
use super::stages;
use crate::memory::Variable;
use crate::prelude::*;

/// One component of a run of locations.
struct Claim {
    storage: StorageClass,
    /// The two inputs of dual-source blending have the same locations.
    index: u32,
    component: u32,
    locations: Range<u64>,
    variable: u32,
    qualifiers: Qualifiers,
    stream: u32,
}

impl Claim {
    /// Vulkan has one set of locations for all outputs, but HLSL has a signature of its own for
    /// patches, for primitives and for each stream. An overlap between those is a warning.
    fn signature(&self) -> (u8, u32) {
        let frequency = self.qualifiers & (Qualifiers::PATCH | Qualifiers::PER_PRIMITIVE);
        (frequency.bits(), self.stream)
    }
}

type Claims = SmallVec<[Claim; 32]>;

pub(super) fn check(m: &Module, entry: &EntryPoint, listed: &[Variable], sizes: &mut Locations) {
    let graphics = Models::VERTEX | Models::TESSELLATION | Models::GEOMETRY | Models::FRAGMENT;
    if !(graphics | Models::MESH_EXT).contains(entry.model) {
        return;
    }
    let mut claims = Claims::new();
    for &variable in listed {
        if variable.is_input_or_output() && !variable.has_built_ins() {
            m.report(
                variable.inst,
                assign(m, entry, variable, sizes, &mut claims),
            );
        }
    }
    for_each_overlap(&mut claims, Claim::signature, |first, second| {
        m.report(m.def(second.variable), overlap(m, first, second));
    });
    if claims.iter().any(|claim| claim.signature() != (0, 0)) {
        for_each_overlap(
            &mut claims,
            |_| (),
            |first, second| {
                if first.signature() != second.signature() {
                    m.warn(m.def(second.variable), || overlap(m, first, second));
                }
            },
        );
    }
    if entry.model == ExecutionModel::Fragment {
        m.report(entry.inst, check_shared_interpolation(m, &mut claims));
    }
}

/// Adds the claims of `variable`, if it has the decorations that give it a place.
fn assign(
    m: &Module,
    entry: &EntryPoint,
    variable: Variable,
    sizes: &mut Locations,
    claims: &mut Claims,
) -> Check {
    let ty = m.ty(vertex_type(m, variable.id, entry.model));
    if variable.has(Decoration::Location) {
        check_placed_whole(ty)?;
    } else {
        check_placed_members(m, variable, ty)?;
    }
    for varying in sizes.varyings(m, variable.id, entry.model) {
        if entry.model == ExecutionModel::Fragment && variable.storage == StorageClass::Input {
            m.warn(variable.inst, || {
                stages::check_interpolated(m, variable, &varying)
            });
        }
        claim(m, variable, &varying, claims);
    }
    Ok(())
}

/// Checks the type of a variable or a member that has a Location.
fn check_placed_whole(ty: Type) -> Check {
    ensure!(
        !ty.contains(Contains::LOCATION),
        LOCATION_ASSIGNMENT.vuid("Location-04918").about(ty.id),
        "{ty} has a location as a whole, so its members cannot have their own"
    );
    let unplaceable = Contains::IMAGE_OR_SAMPLER
        | Contains::OTHER_OPAQUE
        | Contains::POINTER
        | Contains::RUNTIME_ARRAY;
    let has_own_rule = ty.contains(Contains::PHYSICAL_BUFFER_POINTER);
    expect!(
        !ty.contains(unplaceable) && !ty.is_void() || has_own_rule,
        INTERFACE_TYPE,
        "an input or output",
        ty,
        "made of a fixed count of numbers"
    );
    Ok(())
}

/// Checks the type of a variable that has no Location.
fn check_placed_members(m: &Module, variable: Variable, ty: Type) -> Check {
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
    for (index, member) in (0..).zip(ty.members()) {
        ensure!(
            m.member_decoration(ty.id, index, Decoration::Location)
                .is_some(),
            LOCATION_ASSIGNMENT.vuid("Location-04919").about(ty.id),
            "{variable} has no Location, so each member of its block needs one, but member \
             {index} has none"
        );
        check_placed_whole(member)?;
    }
    Ok(())
}

fn claim(m: &Module, variable: Variable, varying: &Varying, claims: &mut Claims) {
    spans(m, varying, |span| {
        for component in span.components {
            claims.push(Claim {
                storage: variable.storage,
                index: varying.index,
                component,
                locations: span.locations.clone(),
                variable: variable.id,
                qualifiers: varying.qualifiers,
                stream: varying.stream,
            });
        }
    });
}

/// Calls `found` with neighbouring claims on one component of one location that agree in `space`.
fn for_each_overlap<K: Ord>(
    claims: &mut Claims,
    space: impl Fn(&Claim) -> K,
    found: impl Fn(&Claim, &Claim),
) {
    let column = |claim: &Claim| (claim.storage, claim.index, claim.component, space(claim));
    claims.sort_unstable_by_key(|claim| (column(claim), claim.locations.start, claim.variable));
    for [first, second] in claims.array_windows() {
        if second.locations.start < first.locations.end && column(first) == column(second) {
            found(first, second);
        }
    }
}

fn overlap(m: &Module, first: &Claim, second: &Claim) -> Check {
    let vuid = match first.storage {
        StorageClass::Input => "OpEntryPoint-08721",
        _ => "OpEntryPoint-08722",
    };
    fail!(
        LOCATION_OVERLAP.vuid(vuid).about(first.variable),
        "component {} of {} location {} is taken by both {} and {}",
        second.component,
        second.storage,
        second.locations.start,
        m.name(first.variable),
        m.name(second.variable)
    )
}

fn check_shared_interpolation(m: &Module, claims: &mut Claims) -> Check {
    let interpolation = |claim: &Claim| claim.qualifiers & Qualifiers::INTERPOLATION;
    claims.retain(|claim| claim.storage == StorageClass::Input);
    if claims.iter().all(|claim| interpolation(claim).is_empty()) {
        return Ok(());
    }
    claims.sort_unstable_by_key(|claim| (claim.locations.start, claim.component));
    // All the earlier claims that reach a location agree, so one of them can stand for the rest.
    let mut furthest = &claims[0];
    for claim in &claims[1..] {
        let location = claim.locations.start;
        ensure!(
            location >= furthest.locations.end || interpolation(claim) == interpolation(furthest),
            LOCATION_INTERPOLATION
                .vuid("Input-10604")
                .at(m.def(claim.variable))
                .about(furthest.variable),
            "{} and {} share location {location}, so they need the same interpolation decorations",
            m.name(furthest.variable),
            m.name(claim.variable)
        );
        if claim.locations.end > furthest.locations.end {
            furthest = claim;
        }
    }
    Ok(())
}

/// Tile images have locations of their own, which name color attachments.
pub(super) fn check_tile_images(m: &Module, listed: &[Variable]) -> Check {
    let locations = listed
        .iter()
        .filter(|variable| variable.storage == StorageClass::TileImageEXT)
        .filter_map(|image| m.decoration(image.id, Decoration::Location))
        .map(|location| location.value());
    match repeated(locations) {
        Some(location) => fail!(
            LOCATION_OVERLAP.vuid("TileImageEXT-08723"),
            "more than one tile image has Location {location}"
        ),
        None => Ok(()),
    }
}
