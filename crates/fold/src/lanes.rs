//! Vectors that are put together from the lanes of others, in as few steps as they can be.

use smallvec::SmallVec;
use spirvana_ir::prelude::*;

use crate::shuffle::Source;
use crate::values::shape;
use crate::{Folded, Indices, Parts, extract, rewrite_and_prune, shuffle};

/// How many steps back one lane is followed, and how many users of a step are looked at.
const MOST_STEPS: usize = 12;

/// The longest vector that needs no capability.
const MAX_PLAIN_LANES: usize = 4;

/// A lane of a vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place {
    pub vector: Id,
    pub index: u32,
}

/// What is known of a lane. With neither part, it is undefined.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lane {
    /// The earliest vector that has it.
    pub origin: Option<Place>,
    /// A value that is just this lane.
    pub scalar: Option<Id>,
}

/// One step back along a lane.
enum Earlier {
    /// This value, or this lane of it.
    Value(Id, Option<u32>),
    Undefined,
}

impl Lane {
    /// Follows `value`, or its lane `index`, back through insertions, extractions, constructions
    /// and shuffles.
    pub fn of(module: &Module, mut value: Id, mut index: Option<u32>) -> Self {
        let mut lane = Self::default();
        for step in 1..=MOST_STEPS {
            match index {
                _ if module.op(value) == Op::Undef => return Self::default(),
                // A vector that merely holds the scalar is no origin of it.
                None => {
                    lane.scalar = Some(value);
                    lane.origin = None;
                }
                Some(index) if module.op(module.ty(value)) == Op::TypeVector => {
                    lane.origin = Some(Place {
                        vector: value,
                        index,
                    });
                }
                // An array, a struct or a cooperative vector cannot be shuffled.
                Some(_) => break,
            }
            match earlier(module, value, index) {
                Some(Earlier::Undefined) => return Self::default(),
                Some(Earlier::Value(source, at)) if step < MOST_STEPS => {
                    value = source;
                    index = at;
                }
                _ => break,
            }
        }
        lane
    }

    fn is_undefined(self) -> bool {
        self.origin.is_none() && self.scalar.is_none()
    }

    /// Whether the lane `index` of `vector` can stand for it.
    fn fits(self, vector: Id, index: u32) -> bool {
        self.is_undefined() || self.origin == Some(Place { vector, index })
    }

    fn constant(self, module: &Module) -> Option<Id> {
        self.scalar.filter(|&scalar| module.is_constant(scalar))
    }
}

/// Where the instruction `value` takes its result from, or the lane `index` of it.
fn earlier(module: &Module, value: Id, index: Option<u32>) -> Option<Earlier> {
    let Some(index) = index else {
        let Extract { composite, indices } = Extract::of(module, value)?;
        let &[at] = indices else { return None };
        return Some(Earlier::Value(composite, Some(at)));
    };
    Some(match module.op(value) {
        Op::CompositeInsert => {
            let insert = Insert::of(module, value)?;
            if insert.indices == [index] {
                Earlier::Value(insert.value, None)
            } else {
                Earlier::Value(insert.composite, Some(index))
            }
        }
        Op::CompositeConstruct => {
            let (part, at) = extract::constituent(module, value, index)?;
            Earlier::Value(part, at)
        }
        Op::ConstantComposite => Earlier::Value(module.operands(value).get(index as usize)?, None),
        Op::VectorShuffle => match shuffle::source(module, value, index)? {
            Source::Lane(vector, at) => Earlier::Value(vector, Some(at)),
            Source::Undefined => Earlier::Undefined,
        },
        _ => return None,
    })
}

/// One instruction, or none, that gives a vector.
enum Form {
    Same(Id),
    Inst(Op, Parts, Indices),
}

/// Rebuilds the vector `id` from where its lanes come from, if that frees one of its operands.
pub(crate) fn rebuild(module: &mut Module, id: Id) -> Option<Folded> {
    let ty = module.ty(id);
    if module.op(ty) != Op::TypeVector {
        return None;
    }
    let freeable: Parts = module
        .ids(id)
        .filter(|&it| is_freeable(module, it))
        .collect();
    if freeable.is_empty() {
        return None;
    }
    let count = shape(module, ty)?.lanes() as u32;
    let lanes: SmallVec<[Lane; 4]> = (0..count)
        .map(|at| Lane::of(module, id, Some(at)))
        .collect();
    let is_untraced = |lane: &Lane| lane.origin.is_some_and(|origin| origin.vector == id);
    if lanes.is_empty() || lanes.iter().any(is_untraced) {
        return None;
    }
    let form = as_shuffle(module, ty, &lanes)
        .or_else(|| as_construction(module, ty, &lanes))
        .or_else(|| as_insertion(module, ty, &lanes));
    match form {
        Some(Form::Same(value)) => Some(Folded::Into(value)),
        Some(Form::Inst(op, operands, literals))
            if freeable.iter().any(|old| !operands.contains(old)) =>
        {
            rewrite_and_prune(module, id, op, &operands, &literals)
        }
        _ => gather_run(module, id),
    }
}

/// Whether `operand` only moves lanes, and goes once its users are rebuilt.
fn is_freeable(module: &Module, operand: Id) -> bool {
    let builds_vector = |id| {
        matches!(
            module.op(id),
            Op::CompositeConstruct | Op::CompositeInsert | Op::VectorShuffle
        )
    };
    let mut users = module.users(operand).enumerate();
    (builds_vector(operand) || module.op(operand) == Op::CompositeExtract)
        && users.all(|(nth, user)| nth < MOST_STEPS && builds_vector(user))
}

/// An operand of a shuffle that is being planned.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Supplier {
    Vector(Id),
    /// A new constant, which has each constant lane in its final place.
    Constants,
}

/// The lanes of at most two vectors, one of which may be a new constant.
fn as_shuffle(module: &mut Module, ty: Id, lanes: &[Lane]) -> Option<Form> {
    let mut suppliers = SmallVec::<[Supplier; 2]>::new();
    // For each lane that is defined, its supplier and its index there.
    let mut picks = SmallVec::<[Option<(Supplier, u32)>; 4]>::new();
    for (at, lane) in (0..).zip(lanes) {
        if lane.is_undefined() {
            picks.push(None);
            continue;
        }
        let (supplier, index) = match lane.constant(module) {
            Some(_) => (Supplier::Constants, at),
            None => lane
                .origin
                .map(|it| (Supplier::Vector(it.vector), it.index))?,
        };
        if !suppliers.contains(&supplier) {
            if suppliers.len() == 2 {
                return None;
            }
            suppliers.push(supplier);
        }
        picks.push(Some((supplier, index)));
    }
    if let [Supplier::Vector(vector)] = suppliers[..]
        && module.ty(vector) == ty
        && (0..).zip(lanes).all(|(at, lane)| lane.fits(vector, at))
    {
        return Some(Form::Same(vector));
    }
    // A construction takes whole vectors and constants as they are, without a new constant.
    if suppliers.contains(&Supplier::Constants) && as_construction(module, ty, lanes).is_some() {
        return None;
    }

    let sides = [*suppliers.first()?, *suppliers.last()?];
    let vectors = sides.map(|side| match side {
        Supplier::Vector(vector) => vector,
        Supplier::Constants => constant_lanes(module, ty, lanes),
    });
    let first_length = module.vector_length(module.ty(vectors[0]))?;
    let component = |pick| match pick {
        None => 0,
        Some((supplier, index)) if supplier == sides[0] => index,
        Some((_, index)) => first_length + index,
    };
    let components = picks.into_iter().map(component).collect();
    Some(Form::Inst(
        Op::VectorShuffle,
        vectors[..].into(),
        components,
    ))
}

/// A constant of type `ty` with the constants among `lanes`, and zero elsewhere.
fn constant_lanes(module: &mut Module, ty: Id, lanes: &[Lane]) -> Id {
    let zero = module.zero(module.scalar_type(ty));
    let part = |lane: &Lane| lane.constant(module).unwrap_or(zero);
    let parts: Parts = lanes.iter().map(part).collect();
    module.composite_constant(ty, &parts)
}

/// Whole vectors and scalars, side by side.
fn as_construction(module: &mut Module, ty: Id, mut lanes: &[Lane]) -> Option<Form> {
    let mut parts = Parts::new();
    while let Some(&first) = lanes.first() {
        let (part, length) = if let Some(whole) = leading_vector(module, lanes) {
            whole
        } else if first.is_undefined() {
            (module.undef(module.scalar_type(ty)), 1)
        } else {
            (first.scalar?, 1)
        };
        parts.push(part);
        lanes = &lanes[length..];
    }
    Some(match parts[..] {
        [only] if module.ty(only) == ty => Form::Same(only),
        _ => Form::Inst(Op::CompositeConstruct, parts, Indices::new()),
    })
}

/// The vector that `lanes` begin with all of, and its length.
fn leading_vector(module: &Module, lanes: &[Lane]) -> Option<(Id, usize)> {
    let vector = lanes.first()?.origin?.vector;
    let run = lanes.get(..module.vector_length(module.ty(vector))? as usize)?;
    let is_in_place = |(index, lane): (u32, &Lane)| lane.origin == Some(Place { vector, index });
    let is_whole = !run.is_empty() && (0..).zip(run).all(is_in_place);
    is_whole.then_some((vector, run.len()))
}

/// A vector with one lane exchanged.
fn as_insertion(module: &Module, ty: Id, lanes: &[Lane]) -> Option<Form> {
    let mut origins = lanes.iter().filter_map(|lane| Some(lane.origin?.vector));
    let vector = origins.find(|&vector| module.ty(vector) == ty)?;
    let mut exchanged = (0..)
        .zip(lanes)
        .filter(|&(at, lane)| !lane.fits(vector, at));
    let (at, lane) = exchanged.next()?;
    if exchanged.next().is_some() {
        return None;
    }
    let operands = Parts::from_slice(&[lane.scalar?, vector]);
    Some(Form::Inst(
        Op::CompositeInsert,
        operands,
        Indices::from_slice(&[at]),
    ))
}

/// Takes neighbouring parts of a construction out of their vector with one shuffle.
fn gather_run(module: &mut Module, id: Id) -> Option<Folded> {
    let mut parts = Construct::of(module, id)?.parts.to_vec();
    let (start, vector, lanes) = (0..parts.len()).find_map(|start| {
        let vector = extracted_once(module, parts[start])?.vector;
        let places = parts[start..]
            .iter()
            .map_while(|&part| extracted_once(module, part));
        let run = places.take_while(|place| place.vector == vector);
        let lanes: Indices = run.take(MAX_PLAIN_LANES).map(|place| place.index).collect();
        (lanes.len() > 1 && lanes.len() < parts.len()).then_some((start, vector, lanes))
    })?;
    let ty = module.vector_type(module.ty(parts[start]), lanes.len() as u32);
    let components = lanes.iter().map(|&lane| Arg::Literal(lane));
    let args = args![vector, vector].into_iter().chain(components);
    parts[start] = module.before(id).inst(Op::VectorShuffle, ty, args);
    parts.drain(start + 1..start + lanes.len());
    rewrite_and_prune(module, id, Op::CompositeConstruct, &parts, &[])
}

/// The lane that `part` extracts from a vector, if `part` has one use.
fn extracted_once(module: &Module, part: Id) -> Option<Place> {
    let Extract {
        composite: vector,
        indices,
    } = Extract::of(module, part)?;
    let &[index] = indices else { return None };
    let is_vector = module.op(module.ty(vector)) == Op::TypeVector;
    (is_vector && module.only_use(part).is_some()).then_some(Place { vector, index })
}
