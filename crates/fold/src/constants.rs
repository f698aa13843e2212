//! Instructions whose result is a constant.

use smallvec::SmallVec;
use spirvana_eval::{Operation, Scalar, Value, convert, evaluate, evaluate_pair};
use spirvana_ir::Ids;
use spirvana_ir::prelude::*;

use crate::values::{self, is_understood, shape, value};
use crate::{Folder, Indices, Parts};

/// The most parts of a constant that is copied to change one of them.
const MAX_COPIED_PARTS: u64 = 256;

impl Folder {
    /// The constant that `id` gives if each operand is what `known` gives for it. It is found or else added.
    ///
    /// `id` may be an `OpSpecConstantOp`. A part or a copy of a specialization constant counts as a constant.
    #[inline]
    pub fn constant(&self, module: &mut Module, id: Id, known: impl Fn(Id) -> Id) -> Option<Id> {
        // Most instructions stop here. The first operand of these opcodes is always an id.
        let op = module.op(id);
        let may_fold = match module.operands(id).get(0) {
            Some(first) if takes_only_values(op) => {
                is_known(module, known(first)) || Operation::from(op).may_be_settled()
            }
            _ => {
                matches!(op, Op::ExtInst | Op::SpecConstantOp)
                    || (Op::SDot..=Op::SUDotAccSat).contains(&op)
            }
        };
        may_fold.then(|| self.with_known_operands(module, id, known))?
    }

    fn with_known_operands(
        &self,
        module: &mut Module,
        id: Id,
        known: impl Fn(Id) -> Id,
    ) -> Option<Id> {
        let (operation, operands) = match module.op(id) {
            Op::SpecConstantOp => (
                Op::from_number(module.words(id)[0])?.into(),
                module.operands(id).after(1),
            ),
            _ => values::operation(module, id),
        };
        let count = id_operand_count(operation, operands)?;
        let ids = operands.iter().take(count).map(&known);
        let is_known = |operand| is_known(module, operand);
        let is_candidate = match operation {
            Operation::Core(Op::Select) => ids.clone().next().is_some_and(is_known),
            _ if operation.may_be_settled() => ids.clone().any(is_known),
            _ => count > 0 && ids.clone().all(is_known),
        };
        if !is_candidate || !is_understood(module, id) {
            return None;
        }
        let literals: Indices =
            module.words(id)[module.words(id).len() - (operands.len() - count)..].into();
        let ids: Parts = ids.collect();
        self.compute(module, id, operation, &ids, &literals)
    }

    fn compute(
        &self,
        module: &mut Module,
        id: Id,
        operation: Operation,
        ids: &[Id],
        literals: &[u32],
    ) -> Option<Id> {
        let ty = module.ty(id);
        let all_constant = ids.iter().all(|&operand| module.is_constant(operand));
        let result = match (operation, ids) {
            (Operation::Core(Op::CopyObject), &[operand]) => operand,
            (Operation::Core(Op::Select), &[condition, x, y])
                if shape(module, module.ty(condition))?.lanes() == 1 =>
            {
                Some(if module.constant_bool(condition)? {
                    x
                } else {
                    y
                })
                .filter(|&arm| module.is_constant(arm))?
            }
            (Operation::Core(Op::CompositeExtract), &[whole]) => literals
                .iter()
                .try_fold(whole, |whole, &index| part(module, whole, index))?,
            (Operation::Core(Op::CompositeInsert), &[object, whole]) if all_constant => {
                insert(module, object, whole, literals)?
            }
            (Operation::Core(Op::CompositeConstruct), _) if all_constant => {
                construct(module, ty, ids)?
            }
            (Operation::Core(Op::VectorShuffle), &[first, second]) if all_constant => {
                let split = module.lane_count(module.ty(first));
                let source = |&lane: &u32| {
                    if lane < split {
                        part(module, first, lane)
                    } else {
                        part(module, second, lane - split)
                    }
                };
                let parts: Parts = literals.iter().map(source).collect::<Option<_>>()?;
                module.composite_constant(ty, &parts)
            }
            (Operation::Core(Op::Transpose | Op::SNegate), &[zero])
                if module.op(zero) == Op::ConstantNull =>
            {
                let null = module.null(ty);
                all_parts(module, null).map_or(null, |parts| module.composite_constant(ty, &parts))
            }
            _ if module.op(ty) == Op::TypeStruct => self.pair(module, id, operation, ids)?,
            _ => {
                let result = self.evaluate(
                    module,
                    id,
                    operation,
                    &operand_values(module, operation, ids)?,
                )?;
                values::constant(module, ty, &result)?
            }
        };
        Some(result).filter(|&result| module.ty(result) == ty)
    }

    /// What `id` computes from `operands`, unless its rounding or its flushing of denormals could change that.
    pub(crate) fn evaluate(
        &self,
        module: &Module,
        id: Id,
        operation: Operation,
        operands: &[Value],
    ) -> Option<Value> {
        let shape = shape(module, module.ty(id))?;
        let result = match (
            operation,
            module.decoration_value(id, Decoration::FPRoundingMode),
            operands,
        ) {
            (Operation::Core(Op::Bitcast | Op::Select), ..) => {
                return evaluate(operation, shape, operands).ok();
            }
            (Operation::Core(op), Some(rounding), &[operand]) => {
                convert(op, shape, operand, rounding.into())
            }
            _ if matches!(shape.scalar(), Scalar::Float(_))
                && !self.floats.rounds_to_nearest(module, id) =>
            {
                return None;
            }
            _ => evaluate(operation, shape, operands),
        };
        result
            .ok()
            .filter(|result| !self.may_flush(module, id, operands.iter().chain([result])))
    }

    fn pair(&self, module: &mut Module, id: Id, operation: Operation, ids: &[Id]) -> Option<Id> {
        let ty = module.ty(id);
        let types = [module.part_type(ty, 0)?, module.part_type(ty, 1)?];
        let operands = operand_values(module, operation, ids)
            .filter(|values| !self.may_flush(module, id, values.iter()))?;
        let results = evaluate_pair(
            operation,
            [shape(module, types[0])?, shape(module, types[1])?],
            &operands,
        )
        .ok()?;
        let parts = [
            values::constant(module, types[0], &results[0])?,
            values::constant(module, types[1], &results[1])?,
        ];
        Some(module.composite_constant(ty, &parts))
    }

    fn may_flush<'v>(
        &self,
        module: &Module,
        id: Id,
        mut values: impl Iterator<Item = &'v Value>,
    ) -> bool {
        let has_denormal = |value: &Value| match value.shape().scalar() {
            Scalar::Float(format) => value
                .lanes()
                .flatten()
                .any(|lane| format.is_subnormal(lane.bits)),
            _ => false,
        };
        values.any(has_denormal) && self.floats.flushes_denormals(module, id)
    }
}

#[inline]
fn is_known(module: &Module, id: Id) -> bool {
    module.is_constant(id) || module.op(id) == Op::SpecConstantComposite
}

/// How many operands come before the literal ones. None for an operation that is never computed.
#[inline]
fn id_operand_count(operation: Operation, operands: Ids) -> Option<usize> {
    let count = match operation {
        Operation::Core(Op::CompositeExtract) => 1,
        Operation::Core(
            Op::CompositeInsert | Op::VectorShuffle | Op::SDot | Op::UDot | Op::SUDot,
        ) => 2,
        Operation::Core(Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat) => 3,
        Operation::Core(op) if !takes_only_values(op) => return None,
        _ => operands.len(),
    };
    (count <= operands.len()).then_some(count)
}

#[inline]
fn takes_only_values(op: Op) -> bool {
    (Op::VectorExtractDynamic..=Op::Transpose).contains(&op)
        || (Op::ConvertFToU..=Op::BitCount).contains(&op) && op != Op::GenericCastToPtrExplicit
        || op == Op::FmaKHR
}

/// An operand that is no constant reads as undefined, if the others may settle the result without it.
fn operand_values(
    module: &Module,
    operation: Operation,
    ids: &[Id],
) -> Option<SmallVec<[Value; 3]>> {
    let unknown = |id| {
        shape(module, module.ty(id))
            .filter(|_| operation.may_be_settled())
            .map(Value::undefined)
    };
    ids.iter()
        .map(|&id| value(module, id).or_else(|| unknown(id)))
        .collect()
}

/// A part of a composite constant, unless that part is undefined.
fn part(module: &mut Module, whole: Id, index: u32) -> Option<Id> {
    let part = match module.op(whole) {
        Op::SpecConstantComposite => module.operands(whole).get(index as usize)?,
        Op::ConstantNull => module.null(module.part_type(module.ty(whole), index)?),
        _ => module.constant_part(whole, index)?,
    };
    (module.op(part) != Op::Undef).then_some(part)
}

fn all_parts(module: &mut Module, whole: Id) -> Option<Parts> {
    let count = module
        .part_count(module.ty(whole))
        .filter(|&count| count <= MAX_COPIED_PARTS && module.is_constant(whole))?;
    (0..count as u32)
        .map(|index| part(module, whole, index))
        .collect()
}

fn insert(module: &mut Module, object: Id, mut whole: Id, indices: &[u32]) -> Option<Id> {
    let mut levels = Vec::new();
    for &index in indices {
        let (ty, parts) = (module.ty(whole), all_parts(module, whole)?);
        whole = *parts.get(index as usize)?;
        levels.push((ty, parts, index));
    }
    Some(
        levels
            .into_iter()
            .rfold(object, |inner, (ty, mut parts, index)| {
                parts[index as usize] = inner;
                module.composite_constant(ty, &parts)
            }),
    )
}

fn construct(module: &mut Module, ty: Id, operands: &[Id]) -> Option<Id> {
    let is_flattened = matches!(module.op(ty), Op::TypeVector | Op::TypeVectorIdEXT);
    let mut parts = Parts::new();
    for &operand in operands {
        match module.part_type(module.ty(operand), 0) {
            Some(_) if is_flattened => parts.extend(all_parts(module, operand)?),
            _ => parts.push(operand),
        }
    }
    Some(module.composite_constant(ty, &parts))
}
