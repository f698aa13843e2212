//! Carries out a plan. Each public function says whether it changed any code.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirvana_grammar::ExecutionModel;
use spirvana_interface::Qualifiers;
use spirvana_ir::Builder;
use spirvana_ir::prelude::*;

use super::plan::{Feed, Piece, Plan};
use super::ports::{Access, Port, Slot, extended};
use crate::Stage;

/// The qualifiers that a piece can have.
const QUALIFIERS: [(Qualifiers, Decoration); 4] = [
    (Qualifiers::FLAT, Decoration::Flat),
    (Qualifiers::NO_PERSPECTIVE, Decoration::NoPerspective),
    (Qualifiers::CENTROID, Decoration::Centroid),
    (Qualifiers::PATCH, Decoration::Patch),
];

/// Has the producer write the pieces, and nothing else.
pub fn outputs(module: &mut Module, stage: &Stage, plan: &Plan) -> bool {
    let (carriers, replaced) = Carriers::declare(module, stage, plan, StorageClass::Output);
    for port in &replaced {
        for store in &port.accesses {
            scatter(module, &carriers, port, store);
        }
        remove(module, port);
    }
    !replaced.is_empty()
}

/// Has the consumer read the pieces and the constants.
pub fn inputs(module: &mut Module, stage: &Stage, plan: &Plan) -> bool {
    let (carriers, replaced) = Carriers::declare(module, stage, plan, StorageClass::Input);
    for port in &replaced {
        for load in &port.accesses {
            replace_load(module, plan, &carriers, port, load);
        }
        remove(module, port);
    }
    !replaced.is_empty()
}

/// Removes the stores of which the consumer needs no lane, and keeps every variable.
pub fn remove_unread_stores(module: &mut Module, stage: &Stage, plan: &Plan) -> bool {
    let revision = module.revision();
    let is_mesh = matches!(
        stage.model,
        ExecutionModel::MeshEXT | ExecutionModel::MeshNV
    );
    for port in &plan.outputs {
        // Mesa's lavapipe misplaces the outputs of a mesh shader that writes only some locations
        // of a variable.
        if is_mesh
            && port
                .lanes
                .iter()
                .any(|lane| plan.feeds.contains_key(&lane.slot))
        {
            continue;
        }
        for store in &port.accesses {
            let mut lanes = port.lanes_at(&store.path);
            if lanes.all(|(lane, _)| !plan.feeds.contains_key(&lane.slot)) {
                module.remove(store.inst);
            }
        }
    }
    module.revision() != revision
}

/// Replaces the loads of which every needed lane is constant, and keeps every variable.
pub fn replace_constant_loads(module: &mut Module, plan: &Plan) -> bool {
    let revision = module.revision();
    for port in &plan.inputs {
        for load in &port.accesses {
            let mut lanes = port.lanes_at(&load.path);
            if lanes.all(|(lane, _)| !matches!(plan.feeds.get(&lane.slot), Some(Feed::Lane(_)))) {
                replace_load(module, plan, &Carriers::default(), port, load);
            }
        }
    }
    module.revision() != revision
}

/// Where a lane is now.
#[derive(Clone, Copy, PartialEq)]
struct Carrier {
    variable: Id,
    /// The lanes in that.
    width: u32,
    lane: u32,
}

impl Carrier {
    /// A pointer to the whole piece, for the vertex of `access`.
    fn piece_pointer(self, builder: &mut Builder, access: &Access) -> Id {
        match access.vertex {
            Some(vertex) => builder.access_chain(self.variable, &[vertex]),
            None => self.variable,
        }
    }

    /// A pointer to just this lane.
    fn lane_pointer(self, builder: &mut Builder, access: &Access) -> Id {
        if self.width == 1 {
            return self.piece_pointer(builder, access);
        }
        let lane = builder.module.u32_constant(self.lane);
        let indices: SmallVec<[Id; 2]> = access.vertex.into_iter().chain([lane]).collect();
        builder.access_chain(self.variable, &indices)
    }
}

/// The carrier of each slot that still passes.
#[derive(Default)]
struct Carriers(FxHashMap<Slot, Carrier>);

impl Carriers {
    /// Gives each piece a variable of `class`, and returns the ports that they replace. A port that
    /// is just one piece stays, and with it its code and its debug information.
    fn declare<'p>(
        module: &mut Module,
        stage: &Stage,
        plan: &'p Plan,
        class: StorageClass,
    ) -> (Self, Vec<&'p Port>) {
        let ports = match class {
            StorageClass::Output => &plan.outputs,
            _ => &plan.inputs,
        };
        let mut owners = FxHashMap::default();
        for port in ports {
            owners.extend(port.lanes.iter().map(|lane| (lane.slot, port)));
        }
        let mut carriers = Self::default();
        let mut listed = module.interface(stage.entry_point).to_vec();
        let mut kept = Vec::new();
        for piece in &plan.pieces {
            let port = owners[&piece.slots[0]];
            let is_whole = port.lanes.len() == piece.slots.len()
                && (module.is_scalar(port.ty) || module.is_vector(port.ty));
            let variable = if is_whole {
                kept.push(port.variable);
                port.variable
            } else {
                let variable = add_variable(module, port, piece, class);
                listed.push(variable);
                variable
            };
            decorate(module, variable, piece, class);
            let width = piece.slots.len() as u32;
            for (lane, &slot) in (0..).zip(&piece.slots) {
                carriers.0.insert(
                    slot,
                    Carrier {
                        variable,
                        width,
                        lane,
                    },
                );
            }
        }
        module.set_interface(stage.entry_point, &listed);
        let replaced = ports.iter().filter(|port| !kept.contains(&port.variable));
        (carriers, replaced.collect())
    }
}

fn add_variable(module: &mut Module, port: &Port, piece: &Piece, class: StorageClass) -> Id {
    let mut ty = piece.number.ty(module, piece.slots.len());
    if let Some(length) = port.vertices {
        ty = module.array_type(ty, length);
    }
    let pointer = module.pointer_type(class, ty);
    let variable = module.add(Section::Globals, Op::Variable, pointer, args![class.0]);
    if let Some(name) = piece_name(module, port, piece) {
        module.add_name(variable, &name);
    }
    variable
}

/// The name of the variable or member that `piece` comes from, with the way to its first lane.
fn piece_name(module: &Module, port: &Port, piece: &Piece) -> Option<String> {
    let first = port.lanes.iter().find(|lane| lane.slot == piece.slots[0])?;
    let member = first
        .path
        .first()
        .and_then(|&member| module.member_name(port.ty, member));
    let rest = &first.path[usize::from(member.is_some())..];
    let mut name = member.or_else(|| module.name(port.variable))?.into_owned();
    if rest.iter().any(|&index| index != 0) {
        name.extend(rest.iter().map(|index| format!("_{index}")));
    }
    Some(name)
}

/// Says where `variable` is and how it passes. Both sides get the consumer's qualifiers, so that
/// they also match as separate pipeline libraries.
fn decorate(module: &mut Module, variable: Id, piece: &Piece, class: StorageClass) {
    module.remove_decorations(variable, |found| found.kind != Decoration::UserSemantic);
    module.decorate(variable, Decoration::Location, &[piece.place.location]);
    if piece.place.component != 0 {
        module.decorate(variable, Decoration::Component, &[piece.place.component]);
    }
    for (qualifier, decoration) in QUALIFIERS {
        if piece.class.qualifiers().contains(qualifier) {
            module.decorate(variable, decoration, &[]);
        }
    }
    let is_relaxed = match class {
        StorageClass::Output => piece.class.is_written_relaxed,
        _ => piece.class.is_read_relaxed,
    };
    if is_relaxed {
        module.decorate(variable, Decoration::RelaxedPrecision, &[]);
    }
}

/// Removes a port with its pointers and its stores.
fn remove(module: &mut Module, port: &Port) {
    let uses = module.pointer_uses(port.variable);
    let users: Vec<Id> = uses.map(|(found, _)| found.user).collect();
    for user in users.into_iter().rev() {
        module.remove(user);
    }
    module.remove(port.variable);
}

/// Stores, before `store`, each of its lanes that still passes. No other lane is touched, since
/// another invocation may be writing it.
fn scatter(module: &mut Module, carriers: &Carriers, port: &Port, store: &Access) {
    let value = module.arg(store.inst, Store::VALUE);
    let lanes = port.lanes_at(&store.path);
    let mut passed: Vec<(Carrier, &[u32])> = lanes
        .filter_map(|(lane, path)| Some((*carriers.0.get(&lane.slot)?, path)))
        .collect();
    passed.sort_by_key(|(carrier, _)| (carrier.variable, carrier.lane));

    let mut builder = module.before(store.inst);
    for piece in passed.chunk_by(|first, second| first.0.variable == second.0.variable) {
        let (carrier, path) = piece[0];
        if piece.len() == 1 {
            let scalar = part(&mut builder, value, path);
            let pointer = carrier.lane_pointer(&mut builder, store);
            builder.store(pointer, scalar);
            continue;
        }
        // A store that has two lanes of a vector has all of it, and so all of the piece.
        debug_assert_eq!(piece.len(), carrier.width as usize);
        let last = path.len() - 1;
        let vector = part(&mut builder, value, &path[..last]);
        let picks: SmallVec<[u32; 4]> = piece.iter().map(|(_, path)| path[last]).collect();
        let picked = shuffle(&mut builder, [vector; 2], &picks);
        let pointer = carrier.piece_pointer(&mut builder, store);
        builder.store(pointer, picked);
    }
}

fn part(builder: &mut Builder, value: Id, path: &[u32]) -> Id {
    if path.is_empty() {
        value
    } else {
        builder.extract(value, path)
    }
}

/// The vector with the lanes `picks` of both `vectors`.
fn shuffle(builder: &mut Builder, vectors: [Id; 2], picks: &[u32]) -> Id {
    let module = &mut *builder.module;
    let first_type = module.ty(vectors[0]);
    if picks.iter().copied().eq(0..module.lane_count(first_type)) {
        return vectors[0];
    }
    let ty = module.vector_type(module.scalar_type(first_type), picks.len() as u32);
    let operands = vectors.into_iter().map(Arg::from);
    builder.inst(
        Op::VectorShuffle,
        ty,
        operands.chain(picks.iter().copied().map(Arg::from)),
    )
}

fn replace_load(module: &mut Module, plan: &Plan, carriers: &Carriers, port: &Port, load: &Access) {
    let ty = module.ty(load.inst);
    let earlier = module.previous(load.inst);
    let mut gatherer = Gatherer {
        builder: module.before(load.inst),
        plan,
        carriers,
        port,
        load,
    };
    let value = gatherer.gather(ty, &load.path);
    if module.has_decoration(load.inst, Decoration::RelaxedPrecision) {
        let mut new = module.previous(load.inst);
        while let Some(id) = new.filter(|_| new != earlier) {
            if module.storage_class(id).is_none() {
                module.decorate(id, Decoration::RelaxedPrecision, &[]);
            }
            new = module.previous(id);
        }
    }
    module.replace(load.inst, value);
}

/// What a load gets in one lane.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// Nothing depends on it.
    Anything,
    Constant(u32),
    Passed(Carrier),
}

impl Source {
    fn carrier(&self) -> Option<Carrier> {
        match *self {
            Self::Passed(carrier) => Some(carrier),
            _ => None,
        }
    }
}

/// Builds the value of one load from pieces and constants.
struct Gatherer<'a> {
    builder: Builder<'a>,
    plan: &'a Plan,
    carriers: &'a Carriers,
    port: &'a Port,
    load: &'a Access,
}

impl Gatherer<'_> {
    /// The part of the port at `path`, which is a `ty`.
    fn gather(&mut self, ty: Id, path: &[u32]) -> Id {
        let module = &*self.builder.module;
        if module.is_scalar(ty) || module.is_vector(ty) {
            let lanes = self.port.lanes_at(path);
            let sources: SmallVec<[Source; 4]> =
                lanes.map(|(lane, _)| self.source(lane.slot)).collect();
            return match sources[..] {
                [source] => self.scalar(ty, source),
                _ => self.vector(ty, &sources),
            };
        }
        let count = module
            .part_count(ty)
            .expect("a port has parts that can be counted");
        let mut parts = Vec::new();
        for index in 0..count as u32 {
            let part_type = self
                .builder
                .module
                .part_type(ty, index)
                .expect("it is below the count");
            parts.push(self.gather(part_type, &extended(path, index)));
        }
        self.builder.op(Op::CompositeConstruct, ty, &parts)
    }

    fn source(&self, slot: Slot) -> Source {
        match self.plan.feeds.get(&slot) {
            None => Source::Anything,
            Some(&Feed::Constant(bits)) => Source::Constant(bits),
            Some(Feed::Lane(slot)) => Source::Passed(self.carriers.0[slot]),
        }
    }

    fn scalar(&mut self, ty: Id, source: Source) -> Id {
        match source {
            Source::Passed(carrier) => {
                let pointer = carrier.lane_pointer(&mut self.builder, self.load);
                self.builder.load(pointer)
            }
            _ => self.constant(ty, source),
        }
    }

    /// The constant that `source` is, or else zero.
    fn constant(&mut self, ty: Id, source: Source) -> Id {
        let bits = if let Source::Constant(bits) = source {
            bits
        } else {
            0
        };
        self.builder.module.scalar_constant(ty, bits.into())
    }

    fn vector(&mut self, ty: Id, sources: &[Source]) -> Id {
        let scalar = self.builder.module.scalar_type(ty);
        // Each piece that has a lane, with its value.
        let mut loaded: SmallVec<[(Carrier, Id); 4]> = SmallVec::new();
        for carrier in sources.iter().filter_map(Source::carrier) {
            if loaded
                .iter()
                .all(|(other, _)| other.variable != carrier.variable)
            {
                let pointer = carrier.piece_pointer(&mut self.builder, self.load);
                loaded.push((carrier, self.builder.load(pointer)));
            }
        }
        let has_constants = sources
            .iter()
            .any(|source| matches!(source, Source::Constant(_)));
        let are_vectors = loaded.iter().all(|(carrier, _)| carrier.width > 1);
        let (first, vectors) = match loaded[..] {
            [] => return self.constant_vector(ty, sources),
            [(first, value)] if are_vectors && has_constants => {
                (first, [value, self.constant_vector(ty, sources)])
            }
            [(first, value)] if are_vectors => (first, [value; 2]),
            [(first, value), (_, second)] if are_vectors && !has_constants => {
                (first, [value, second])
            }
            _ => return self.construct(ty, scalar, sources, &loaded),
        };
        let pick = |(position, source): (u32, &Source)| match *source {
            Source::Anything => position.min(first.width - 1),
            Source::Constant(_) => first.width + position,
            Source::Passed(carrier) if carrier.variable == first.variable => carrier.lane,
            Source::Passed(carrier) => first.width + carrier.lane,
        };
        let picks: SmallVec<[u32; 4]> = (0..).zip(sources).map(pick).collect();
        shuffle(&mut self.builder, vectors, &picks)
    }

    fn constant_vector(&mut self, ty: Id, sources: &[Source]) -> Id {
        let scalar = self.builder.module.scalar_type(ty);
        let lanes: SmallVec<[Id; 4]> = sources
            .iter()
            .map(|&it| self.constant(scalar, it))
            .collect();
        self.builder.module.composite_constant(ty, &lanes)
    }

    /// Builds a vector that no one shuffle can make, from the pieces that are `loaded`.
    fn construct(
        &mut self,
        ty: Id,
        scalar: Id,
        mut sources: &[Source],
        loaded: &[(Carrier, Id)],
    ) -> Id {
        let mut parts = SmallVec::<[Id; 4]>::new();
        while let Some(&source) = sources.first() {
            let mut taken = 1;
            parts.push(match source {
                Source::Passed(carrier) => {
                    let piece = loaded
                        .iter()
                        .find(|(it, _)| it.variable == carrier.variable);
                    let &(_, value) = piece.expect("every piece was loaded");
                    let whole =
                        (0..carrier.width).map(|lane| Source::Passed(Carrier { lane, ..carrier }));
                    if whole.eq(sources.iter().copied().take(carrier.width as usize)) {
                        taken = carrier.width as usize;
                        value
                    } else {
                        self.builder.extract(value, &[carrier.lane])
                    }
                }
                _ => self.constant(scalar, source),
            });
            sources = &sources[taken..];
        }
        self.builder.op(Op::CompositeConstruct, ty, &parts)
    }
}
