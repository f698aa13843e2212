//! The inputs or outputs of a stage, taken apart into lanes. What is not understood in full stays.

use std::collections::BTreeSet;
use std::ops::Range;

use smallvec::SmallVec;
use spirvana_interface::{COMPONENTS, Locations, Place, Qualifiers, Varying, vertex_type};
use spirvana_ir::prelude::*;

use crate::Stage;

/// No device has this many locations. An interface that goes beyond is left alone.
const MOST_LOCATIONS: u32 = 256;
/// How deep composites may nest in a varying that is taken apart. This bounds all recursion.
const DEEPEST: usize = 8;

/// The decorations whose meaning survives when a varying is moved, split or dropped. Any other
/// keeps it as it is: `Invariant`, `Sample`, those of transform feedback, and all that are to come.
const UNDERSTOOD: [Decoration; 9] = [
    Decoration::Location,
    Decoration::Component,
    Decoration::Flat,
    Decoration::NoPerspective,
    Decoration::Centroid,
    Decoration::Patch,
    Decoration::RelaxedPrecision,
    Decoration::Block,
    Decoration::UserSemantic,
];

/// The indices that lead from a composite to a part of it.
pub type Path = SmallVec<[u32; 4]>;

/// Where a lane passes from one stage to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    pub location: u32,
    pub component: u32,
}

/// A 32-bit type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Float,
    Signed,
    Unsigned,
}

impl Number {
    fn of(module: &Module, ty: Id) -> Option<Self> {
        match module.type_info(ty) {
            Type::Float {
                width: 32,
                is_ieee: true,
            } => Some(Self::Float),
            Type::Int {
                width: 32,
                signed: true,
            } => Some(Self::Signed),
            Type::Int {
                width: 32,
                signed: false,
            } => Some(Self::Unsigned),
            _ => None,
        }
    }

    /// The scalar or vector type with `lanes` of them.
    pub fn ty(self, module: &mut Module, lanes: usize) -> Id {
        let scalar = match self {
            Self::Float => module.float_type(32),
            Self::Signed => module.int_type(32, true),
            Self::Unsigned => module.int_type(32, false),
        };
        match lanes {
            1 => scalar,
            _ => module.vector_type(scalar, lanes as u32),
        }
    }
}

/// One scalar of a variable.
pub struct Lane {
    /// From the variable, or from one vertex of it.
    pub path: Path,
    pub slot: Slot,
    /// The slot of the first lane of its vector, which tells that vector from others.
    pub vector: Slot,
    pub number: Number,
    pub qualifiers: Qualifiers,
    pub is_relaxed: bool,
}

/// A load from an input, or a store to an output.
pub struct Access {
    pub inst: Id,
    /// The index into the array of vertices, which need not be constant.
    pub vertex: Option<Id>,
    pub path: Path,
}

/// An input or output that can be taken apart.
pub struct Port {
    pub variable: Id,
    /// Its type, for one vertex.
    pub ty: Id,
    /// The length of its array of vertices, if it has one.
    pub vertices: Option<Id>,
    pub lanes: Vec<Lane>,
    pub accesses: Vec<Access>,
}

impl Port {
    /// The lanes in the part at `path`, each with the way to it from there.
    pub fn lanes_at<'a>(&'a self, path: &'a [u32]) -> impl Iterator<Item = (&'a Lane, &'a [u32])> {
        let lanes = self.lanes.iter();
        lanes.filter_map(move |lane| Some((lane, lane.path.strip_prefix(path)?)))
    }

    pub fn locations(&self) -> impl Iterator<Item = u32> {
        self.lanes.iter().map(|lane| lane.slot.location)
    }
}

/// The variables of `class` in `stage` that can be taken apart. The locations of the others are
/// added to `reserved`. None if it is not known which locations are taken.
pub fn find(
    module: &Module,
    stage: &Stage,
    class: StorageClass,
    reserved: &mut BTreeSet<u32>,
) -> Option<Vec<Port>> {
    if stage.passes_through(module) {
        return None;
    }
    let mut locations = Locations::default();
    let mut ports = Vec::new();
    for variable in stage.variables(module, class) {
        let varyings = locations.varyings(module, variable.word(), stage.model);
        let mut taken = Vec::new();
        for varying in &varyings {
            taken.push(locations_of(varying)?);
        }
        match take_apart(module, stage, variable, &varyings) {
            Some(port) => ports.push(port),
            None => reserved.extend(taken.into_iter().flatten()),
        }
    }
    Some(ports)
}

fn locations_of(varying: &Varying) -> Option<Range<u32>> {
    match varying.place {
        Place::BuiltIn(_) => Some(0..0),
        Place::Unknown => None,
        Place::Location(start) => {
            let end = start.checked_add(varying.locations.exact()?)?;
            (end <= MOST_LOCATIONS).then_some(start..end)
        }
    }
}

fn take_apart(module: &Module, stage: &Stage, variable: Id, varyings: &[Varying]) -> Option<Port> {
    let declaration = Variable::of(module, variable)?;
    let ty = module.handle(vertex_type(module, variable.word(), stage.model));
    let mut listings = module.entry_points_listing(variable);
    let mut decorations = module.decorations(variable).chain(module.decorations(ty));
    let is_plain = declaration.initializer.is_none()
        && listings.all(|entry_point| entry_point == stage.entry_point)
        && decorations.all(|found| UNDERSTOOD.contains(&found.kind));
    if !is_plain {
        return None;
    }
    let whole = module.pointee(variable)?;
    let vertices = match module.type_info(whole) {
        _ if whole == ty => None,
        Type::Array { length, .. } => Some(length),
        _ => return None,
    };
    let mut port = Port {
        variable,
        ty,
        vertices,
        lanes: Vec::new(),
        accesses: Vec::new(),
    };
    for varying in varyings {
        let Place::Location(location) = varying.place else {
            return None;
        };
        let relaxed = Decoration::RelaxedPrecision;
        let is_relaxed_member = |member| module.member_decoration(ty, member, relaxed).is_some();
        let mut finder = LaneFinder {
            module,
            varying,
            is_relaxed: module.has_decoration(variable, relaxed)
                || varying.member.is_some_and(is_relaxed_member),
            location,
            lanes: &mut port.lanes,
        };
        finder.add(
            module.handle(varying.ty),
            varying.member.into_iter().collect(),
        )?;
    }
    port.accesses = accesses(module, &port, declaration.class)?;
    (!port.lanes.is_empty()).then_some(port)
}

/// Lists the lanes of one varying. Each of its vectors takes one location.
struct LaneFinder<'a> {
    module: &'a Module,
    varying: &'a Varying,
    is_relaxed: bool,
    /// That of the next vector.
    location: u32,
    lanes: &'a mut Vec<Lane>,
}

impl LaneFinder<'_> {
    fn add(&mut self, ty: Id, path: Path) -> Option<()> {
        let module = self.module;
        if module.is_scalar(ty) || module.op(ty) == Op::TypeVector {
            return self.add_vector(ty, &path);
        }
        let count = module.part_count(ty).filter(|&count| count > 0)?;
        // A relaxed member deep inside may as well be precise.
        let mut decorations = module.decorations(ty);
        let is_plain = decorations.all(|found| found.kind == Decoration::RelaxedPrecision);
        if !is_plain || path.len() >= DEEPEST {
            return None;
        }
        for index in 0..u32::try_from(count).ok()? {
            self.add(module.part_type(ty, index)?, extended(&path, index))?;
        }
        Some(())
    }

    fn add_vector(&mut self, ty: Id, path: &[u32]) -> Option<()> {
        let module = self.module;
        let number = Number::of(module, module.scalar_type(ty))?;
        let vector = Slot {
            location: self.location,
            component: self.varying.component,
        };
        for lane in 0..module.lane_count(ty) {
            let component = vector
                .component
                .checked_add(lane)
                .filter(|&it| it < COMPONENTS)?;
            self.lanes.push(Lane {
                path: if module.is_scalar(ty) {
                    path.into()
                } else {
                    extended(path, lane)
                },
                slot: Slot {
                    component,
                    ..vector
                },
                vector,
                number,
                qualifiers: self.varying.qualifiers,
                is_relaxed: self.is_relaxed,
            });
        }
        self.location += 1;
        Some(())
    }
}

/// `path`, and then `index`.
pub fn extended(path: &[u32], index: u32) -> Path {
    path.iter().copied().chain([index]).collect()
}

/// Every access to `port`, provided that all are plain, go the way of its `class`, and are to parts
/// that are known here.
fn accesses(module: &Module, port: &Port, class: StorageClass) -> Option<Vec<Access>> {
    let mut accesses = Vec::new();
    for (Use { user, position }, _) in module.pointer_uses(port.variable) {
        // Memory operands follow the last id.
        let last = module.words(user).len() - 1;
        let is_plain = match (module.op(user), class) {
            (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, _)
                if !module.is_global(user) =>
            {
                continue;
            }
            (Op::Load, StorageClass::Input) => last == Load::POINTER,
            (Op::Store, StorageClass::Output) => position == Store::POINTER && last == Store::VALUE,
            _ => false,
        };
        if !is_plain {
            return None;
        }
        let mut indices = module
            .indices_from(port.variable, module.arg(user, position))?
            .into_iter();
        let vertex = match port.vertices {
            Some(_) => Some(indices.next()?),
            None => None,
        };
        let path: Path = indices
            .map(|index| module.constant_u32(index))
            .collect::<Option<_>>()?;
        // An index that is out of bounds leads to no lane.
        port.lanes_at(&path).next()?;
        accesses.push(Access {
            inst: user,
            vertex,
            path,
        });
    }
    Some(accesses)
}
