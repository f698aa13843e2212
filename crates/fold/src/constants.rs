//! Instructions whose result is a constant.

use smallvec::SmallVec;
use spirvana_eval::{Lane, Modes, Operation, Scalar, Value};
use spirvana_ir::Ids;
use spirvana_ir::prelude::*;

use crate::values::{self, is_understood, shape, value};
use crate::{Folder, Indices, Parts};

/// The most parts of a constant that is copied to change one of them.
const MAX_COPIED_PARTS: u64 = 256;

/// The values of an instruction's operands.
pub(crate) type Operands = SmallVec<[Value; 3]>;

impl Folder {
    /// The constant that `id` gives if each operand is what `known` gives for it. It is found or
    /// else added.
    ///
    /// `id` may be an `OpSpecConstantOp`. A part or a copy of a specialization constant counts as a
    /// constant.
    #[inline]
    pub fn constant(&self, module: &mut Module, id: Id, known: impl Fn(Id) -> Id) -> Option<Id> {
        // Most instructions stop at this quick test. Whatever folds has a constant first or second.
        let op = module.op(id);
        let may_fold = if takes_only_values(op) {
            let mut leading = module.ids(id).take(2);
            leading.any(|operand| is_known(module, known(operand)))
        } else {
            matches!(op, Op::ExtInst | Op::SpecConstantOp) || is_integer_dot(op)
        };
        if !may_fold || self.has_continuations {
            return None;
        }
        self.with_known_operands(module, id, known)
    }

    fn with_known_operands(
        &self,
        module: &mut Module,
        id: Id,
        known: impl Fn(Id) -> Id,
    ) -> Option<Id> {
        let (operation, operands) = match module.op(id) {
            Op::SpecConstantOp => {
                let op = Op::from_number(*module.words(id).first()?)?;
                (op.into(), module.operands(id).after(1))
            }
            _ => values::operation(module, id),
        };
        let id_count = id_operand_count(operation, operands)?;
        let ids = operands.iter().take(id_count).map(&known);
        let are_known = id_count > 0 && ids.clone().all(|operand| is_known(module, operand));
        let needs_only_some = operation.may_be_settled() || operation == Op::Select.into();
        if !are_known && !needs_only_some || !is_understood(module, id) {
            return None;
        }
        let ids: Parts = ids.collect();
        let ty = module.ty(id);
        let result = match (operation, &ids[..]) {
            (Operation::Core(Op::Select), &[condition, if_true, if_false])
                if module.is_scalar(module.ty(condition)) =>
            {
                chosen(module, condition, if_true, if_false)?
            }
            _ if !are_known => settled(module, operation, ty, &ids)?,
            _ => {
                let words = module.words(id);
                let literal_count = operands.len() - id_count;
                let literals = Indices::from(&words[words.len() - literal_count..]);
                self.compute(module, id, operation, &ids, &literals)?
            }
        };
        (module.ty(result) == ty).then_some(result)
    }

    /// The result of `id`, all of whose operands `ids` are known.
    fn compute(
        &self,
        module: &mut Module,
        id: Id,
        operation: Operation,
        ids: &[Id],
        literals: &[u32],
    ) -> Option<Id> {
        use Operation::Core;
        let ty = module.ty(id);
        let is_fixed = ids.iter().all(|&operand| module.is_constant(operand));
        match (operation, ids) {
            (Core(Op::CopyObject), &[operand]) => Some(operand),
            (Core(Op::CompositeExtract), &[whole]) => {
                let mut indices = literals.iter();
                indices.try_fold(whole, |whole, &index| part(module, whole, index))
            }
            _ if !is_fixed => settled(module, operation, ty, ids),
            (Core(Op::CompositeInsert), &[object, whole]) => {
                insert(module, object, whole, literals)
            }
            (Core(Op::CompositeConstruct), _) => construct(module, ty, ids),
            (Core(Op::VectorShuffle), &[first, second]) => {
                shuffle(module, ty, [first, second], literals)
            }
            // This serves also for the types that have no shape, such as cooperative matrices.
            (Core(Op::Transpose | Op::SNegate), &[zero]) if module.op(zero) == Op::ConstantNull => {
                let null = module.null(ty);
                let parts = all_parts(module, null);
                Some(parts.map_or(null, |parts| module.composite_constant(ty, &parts)))
            }
            // Evaluation would read the one lane as four packed bytes.
            (Core(op), &[factor, ..])
                if is_integer_dot(op) && module.vector_length(module.ty(factor)) == Some(1) =>
            {
                None
            }
            _ if module.op(ty) == Op::TypeStruct => self.pair(module, id, operation, ids),
            _ => {
                let result = operand_values(module, ids)
                    .and_then(|operands| self.evaluate(module, id, operation, &operands));
                match result {
                    Some(result) => values::constant(module, ty, &result),
                    None => settled(module, operation, ty, ids),
                }
            }
        }
    }

    /// What `id` computes from `operands`, if the result may be put in its place.
    pub(crate) fn evaluate(
        &self,
        module: &Module,
        id: Id,
        operation: Operation,
        operands: &[Value],
    ) -> Option<Value> {
        if self.floats.is_pinned(id) {
            return values::exact_result(module, id, operation, operands);
        }
        let modes = values::with_decorations(self.modes, module, id);
        modes.evaluate_if_shared(operation, shape(module, module.ty(id))?, operands)
    }

    /// The structure of two results that `id` gives.
    fn pair(&self, module: &mut Module, id: Id, operation: Operation, ids: &[Id]) -> Option<Id> {
        let ty = module.ty(id);
        let types = [module.part_type(ty, 0)?, module.part_type(ty, 1)?];
        let shapes = [shape(module, types[0])?, shape(module, types[1])?];
        if matches!(shapes[0].scalar(), Scalar::Float(_)) && self.floats.is_pinned(id) {
            return None;
        }
        let operands = operand_values(module, ids)?;
        let results = self
            .modes
            .evaluate_pair(operation, shapes, &operands)
            .ok()?;
        // Another entry point may run the same code without the execution modes.
        if Modes::default().evaluate_pair(operation, shapes, &operands) != Ok(results) {
            return None;
        }
        let first = values::constant(module, types[0], &results[0])?;
        let second = values::constant(module, types[1], &results[1])?;
        Some(module.composite_constant(ty, &[first, second]))
    }
}

/// Whether `id` is a constant, or a composite whose parts can be read before specialization.
#[inline]
fn is_known(module: &Module, id: Id) -> bool {
    module.is_constant(id) || module.op(id) == Op::SpecConstantComposite
}

/// Whether `op` is a function of its operands, which are values and perhaps literal indices.
#[inline]
fn takes_only_values(op: Op) -> bool {
    (Op::VectorExtractDynamic..=Op::Transpose).contains(&op)
        || (Op::ConvertFToU..=Op::BitCount).contains(&op) && op != Op::GenericCastToPtrExplicit
        || op == Op::FmaKHR
}

#[inline]
fn is_integer_dot(op: Op) -> bool {
    (Op::SDot..=Op::SUDotAccSat).contains(&op)
}

/// How many operands come before the literal ones. None for an operation that is never computed.
#[inline]
fn id_operand_count(operation: Operation, operands: Ids) -> Option<usize> {
    use Operation::Core;
    let count = match operation {
        Core(Op::CompositeExtract) => 1,
        Core(Op::CompositeInsert | Op::VectorShuffle | Op::SDot | Op::UDot | Op::SUDot) => 2,
        Core(Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat) => 3,
        Core(op) if !takes_only_values(op) => return None,
        _ => operands.len(),
    };
    (count <= operands.len()).then_some(count)
}

fn operand_values(module: &Module, ids: &[Id]) -> Option<Operands> {
    ids.iter().map(|&id| value(module, id)).collect()
}

/// The constant that a selection with a scalar `condition` gives.
fn chosen(module: &Module, condition: Id, if_true: Id, if_false: Id) -> Option<Id> {
    let arm = match module.constant_bool(condition) {
        Some(true) => if_true,
        Some(false) => if_false,
        None if if_true == if_false => if_true,
        None => return None,
    };
    module.is_constant(arm).then_some(arm)
}

/// The result of type `ty` that one constant among the operands `ids` settles, whatever the other
/// operand is.
fn settled(module: &mut Module, operation: Operation, ty: Id, ids: &[Id]) -> Option<Id> {
    if !operation.may_be_settled() {
        return None;
    }
    for (position, &operand) in ids.iter().enumerate() {
        // Nearly all constants are scalars that settle nothing. Leave those without building a
        // value.
        if let Some(bits) = module.constant_bits(operand) {
            let scalar = values::scalar(module, module.ty(operand))?;
            if operation
                .settled_by(position, Lane { scalar, bits })
                .is_none()
            {
                continue;
            }
        }
        let Some(known) = value(module, operand) else {
            continue;
        };
        let settle = |lane| operation.settled_by(position, known.lane(lane)?);
        let result = Value::from_fn(shape(module, ty)?, settle);
        if result.is_defined() {
            return values::constant(module, ty, &result);
        }
    }
    None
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

/// Every part of the constant `whole`, if they are few and all defined.
fn all_parts(module: &mut Module, whole: Id) -> Option<Parts> {
    let ty = module.ty(whole);
    let count = module
        .vector_length(ty)
        .map(u64::from)
        .or(module.part_count(ty))?;
    if count > MAX_COPIED_PARTS || !module.is_constant(whole) {
        return None;
    }
    (0..count as u32)
        .map(|index| part(module, whole, index))
        .collect()
}

/// A copy of the constant `whole` with `object` at `indices`.
fn insert(module: &mut Module, object: Id, mut whole: Id, indices: &[u32]) -> Option<Id> {
    // Take the constant apart on the way down, and put it together on the way up.
    let mut levels = Vec::new();
    for &index in indices {
        let ty = module.ty(whole);
        let parts = all_parts(module, whole)?;
        whole = *parts.get(index as usize)?;
        levels.push((ty, parts, index));
    }
    let mut built = object;
    for (ty, mut parts, index) in levels.into_iter().rev() {
        parts[index as usize] = built;
        built = module.composite_constant(ty, &parts);
    }
    Some(built)
}

/// The constant of type `ty` with these `operands`. A vector takes each lane of a vector operand.
fn construct(module: &mut Module, ty: Id, operands: &[Id]) -> Option<Id> {
    let mut parts = Parts::new();
    for &operand in operands {
        if module.is_vector(ty) && module.is_vector(module.ty(operand)) {
            parts.extend(all_parts(module, operand)?);
        } else {
            parts.push(operand);
        }
    }
    Some(module.composite_constant(ty, &parts))
}

fn shuffle(module: &mut Module, ty: Id, [first, second]: [Id; 2], lanes: &[u32]) -> Option<Id> {
    let first_length = module.vector_length(module.ty(first))?;
    let mut parts = Parts::new();
    for &lane in lanes {
        parts.push(match lane.checked_sub(first_length) {
            None => part(module, first, lane)?,
            Some(index) => part(module, second, index)?,
        });
    }
    Some(module.composite_constant(ty, &parts))
}
