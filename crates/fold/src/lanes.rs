//! Vectors that are put together from the lanes of others, in as few steps as they can be.

use smallvec::SmallVec;
use spirvana_ir::prelude::*;

use crate::values::shape;
use crate::{Folded, Indices, Parts, extract, rewrite_and_prune, shuffle};

/// How many steps back one lane is followed, and how many users of a step are looked at.
const MOST_STEPS: usize = 12;

/// What is known of a lane. With neither part, it is undefined.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lane {
    /// The earliest vector that has it, and where.
    pub origin: Option<(Id, u32)>,
    /// A value that is just this lane.
    pub scalar: Option<Id>,
}

impl Lane {
    /// Follows `value`, or its lane `index`, back through insertions, extractions, constructions and shuffles.
    pub fn of(module: &Module, mut value: Id, mut index: Option<u32>) -> Self {
        let mut lane = Self::default();
        for _ in 0..MOST_STEPS {
            match index {
                _ if module.op(value) == Op::Undef => return Self::default(),
                Some(index) if is_vector(module, value) => lane.origin = Some((value, index)),
                Some(_) => break,
                None => lane.scalar = Some(value),
            }
            let next = match (module.op(value), index, module.words(value)) {
                (Op::CompositeExtract, None, &[_, at]) => {
                    Some((module.arg(value, Extract::COMPOSITE), Some(at)))
                }
                (Op::CompositeInsert, Some(index), &[_, _, at]) if at == index => {
                    Some((module.arg(value, Insert::VALUE), None))
                }
                (Op::CompositeInsert, Some(_), _) => {
                    Some((module.arg(value, Insert::COMPOSITE), index))
                }
                (Op::CompositeConstruct, Some(index), _) => {
                    extract::constituent(module, value, index)
                }
                (Op::ConstantComposite, Some(index), _) => module
                    .operands(value)
                    .get(index as usize)
                    .map(|it| (it, None)),
                (Op::VectorShuffle, Some(index), _) => {
                    match shuffle::source(module, value, index as usize) {
                        Some(None) => return Self::default(),
                        found => found.flatten().map(|(vector, at)| (vector, Some(at))),
                    }
                }
                _ => None,
            };
            let Some(next) = next else { break };
            (value, index) = next;
        }
        // A vector that merely holds the scalar is no origin of it.
        if index.is_none() || !is_vector(module, value) {
            lane.origin = None;
        }
        if lane.origin.is_none() && lane.scalar.is_none() {
            (lane.origin, lane.scalar) = (
                index.map(|index| (value, index)),
                index.is_none().then_some(value),
            );
        }
        lane
    }

    fn is_undefined(self) -> bool {
        self.origin.is_none() && self.scalar.is_none()
    }

    fn constant(self, module: &Module) -> Option<Id> {
        self.scalar.filter(|&scalar| module.is_constant(scalar))
    }
}

fn is_vector(module: &Module, value: Id) -> bool {
    module.op(module.ty(value)) == Op::TypeVector
}

/// One instruction, or none, that gives a vector.
enum Form {
    Same(Id),
    Inst(Op, Parts, Indices),
}

/// Rebuilds the vector `id` from where its lanes come from, if that frees one of its operands.
pub(crate) fn rebuild(module: &mut Module, id: Id) -> Option<Folded> {
    let is_step = |op| {
        matches!(
            op,
            Op::CompositeConstruct | Op::CompositeInsert | Op::VectorShuffle
        )
    };
    let is_freeable = |&operand: &Id| {
        (is_step(module.op(operand)) || module.op(operand) == Op::CompositeExtract)
            && module
                .users(operand)
                .enumerate()
                .all(|(nth, user)| nth < MOST_STEPS && is_step(module.op(user)))
    };
    let freeable: Parts =
        is_vector(module, id).then(|| module.ids(id).filter(is_freeable).collect())?;
    if freeable.is_empty() {
        return None;
    }
    let ty = module.ty(id);
    let count = shape(module, ty)?.lanes() as u32;
    let lanes: SmallVec<[Lane; 4]> = (0..count)
        .map(|index| Lane::of(module, id, Some(index)))
        .collect();
    if lanes
        .iter()
        .any(|lane| lane.origin.is_some_and(|(vector, _)| vector == id))
    {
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

/// The lanes of at most two vectors, one of which may be a new constant. Until that is made, it is [`Id::NONE`].
fn as_shuffle(module: &mut Module, ty: Id, lanes: &[Lane]) -> Option<Form> {
    let mut sources = SmallVec::<[Id; 2]>::new();
    for lane in lanes.iter().filter(|lane| !lane.is_undefined()) {
        let source = if lane.constant(module).is_some() {
            Id::NONE
        } else {
            lane.origin?.0
        };
        if !sources.contains(&source) {
            (sources.len() < 2).then(|| sources.push(source))?;
        }
    }
    if let [source] = sources[..]
        && module.ty(source) == ty
        && (0..)
            .zip(lanes)
            .all(|(at, lane)| lane.is_undefined() || lane.origin == Some((source, at)))
    {
        return Some(Form::Same(source));
    }
    // A construction takes whole vectors and constants as they are.
    if sources.contains(&Id::NONE) && as_construction(module, ty, lanes).is_some() {
        return None;
    }
    let mut vectors = [*sources.first()?, *sources.last()?];
    if vectors.contains(&Id::NONE) {
        let zero = module.zero(module.scalar_type(ty));
        let parts: Parts = lanes
            .iter()
            .map(|lane| lane.constant(module).unwrap_or(zero))
            .collect();
        let constant = module.composite_constant(ty, &parts);
        vectors = vectors.map(|vector| vector.some().unwrap_or(constant));
    }
    let split = module.part_count(module.ty(vectors[0]))? as u32;
    let literal = |(at, lane): (u32, &Lane)| {
        let (source, index) = if lane.constant(module).is_some() {
            Some((Id::NONE, at))
        } else {
            lane.origin
        }?;
        Some(if source == sources[0] {
            index
        } else {
            index + split
        })
    };
    let literals = (0..)
        .zip(lanes)
        .map(|lane| literal(lane).unwrap_or(0))
        .collect();
    Some(Form::Inst(Op::VectorShuffle, vectors[..].into(), literals))
}

/// Whole vectors and scalars, side by side.
fn as_construction(module: &mut Module, ty: Id, mut lanes: &[Lane]) -> Option<Form> {
    let mut parts = Parts::new();
    while let Some(&first) = lanes.first() {
        let whole = first.origin.and_then(|(vector, _)| {
            let run = lanes
                .get(..module.part_count(module.ty(vector))? as usize)
                .filter(|run| !run.is_empty())?;
            (0..)
                .zip(run)
                .all(|(at, lane)| lane.origin == Some((vector, at)))
                .then_some((vector, run.len()))
        });
        let (part, length) = match (whole, first.scalar) {
            (Some(whole), _) => whole,
            (None, Some(scalar)) => (scalar, 1),
            _ => (
                first
                    .is_undefined()
                    .then(|| module.undef(module.scalar_type(ty)))?,
                1,
            ),
        };
        parts.push(part);
        lanes = &lanes[length..];
    }
    Some(Form::Inst(Op::CompositeConstruct, parts, Indices::new()))
}

/// A vector with one lane exchanged.
fn as_insertion(module: &Module, ty: Id, lanes: &[Lane]) -> Option<Form> {
    let (vector, _) = lanes
        .iter()
        .find_map(|lane| lane.origin.filter(|it| module.ty(it.0) == ty))?;
    let mut others = (0..)
        .zip(lanes)
        .filter(|&(at, lane)| !lane.is_undefined() && lane.origin != Some((vector, at)));
    let (at, lane) = others.next().filter(|_| others.next().is_none())?;
    Some(Form::Inst(
        Op::CompositeInsert,
        [lane.scalar?, vector][..].into(),
        [at][..].into(),
    ))
}

/// Takes neighbouring parts of a construction out of their vector with one shuffle.
fn gather_run(module: &mut Module, id: Id) -> Option<Folded> {
    let mut parts = Construct::of(module, id)?.parts.to_vec();
    let source = |part: &Id| {
        let Extract {
            composite,
            indices: &[lane],
        } = Extract::of(module, *part)?
        else {
            return None;
        };
        (is_vector(module, composite) && module.only_use(*part).is_some())
            .then_some((composite, lane))
    };
    let (start, vector, lanes) = (0..parts.len()).find_map(|start| {
        let (vector, _) = source(&parts[start])?;
        let run = parts[start..]
            .iter()
            .map_while(|part| source(part).filter(|it| it.0 == vector));
        let lanes: Indices = run.take(4).map(|it| it.1).collect();
        (lanes.len() > 1 && lanes.len() < parts.len()).then_some((start, vector, lanes))
    })?;
    let ty = module.vector_type(module.ty(parts[start]), lanes.len() as u32);
    let args = args![vector, vector]
        .into_iter()
        .chain(lanes.iter().map(|&lane| lane.into()));
    parts[start] = module.before(id).inst(Op::VectorShuffle, ty, args);
    parts.drain(start + 1..start + lanes.len());
    rewrite_and_prune(module, id, Op::CompositeConstruct, &parts, &[])
}
