//! Instructions that the converged invocations of a quad, subgroup or workgroup execute together.

use spirvana_eval::{Modes, Operation, Scalar, Shape, Value};
use spirvana_grammar::{Class, Glsl, GroupOperation, Scope, views as operands};
use spirvana_ir::prelude::*;

use super::invocation::Invocation;
use super::state::Machine;
use crate::data::cell::Cell;
use crate::data::fault::{Fault, Result};
use crate::program::code::first_literal;

/// One instruction, with the operands of each active invocation.
struct Collective {
    op: Op,
    group_operation: Option<GroupOperation>,
    modes: Modes,
    result: Shape,
    /// The lanes of the group, active or not.
    size: u32,
    /// In the order of their lanes.
    members: Vec<Member>,
}

struct Member {
    lane: u32,
    value: Option<Value>,
    /// The operands after the value, such as a lane to read from or the size of a cluster.
    parameters: Vec<Value>,
}

/// The bits of a lane's number that give its column and its row in a quad.
const COLUMN_BIT: u64 = 1;
const ROW_BIT: u64 = 2;
const QUAD_BITS: u64 = COLUMN_BIT | ROW_BIT;

impl Machine<'_> {
    /// Whether the group instruction or control barrier `id` waits for the whole workgroup.
    pub(super) fn spans_workgroup(&self, invocation: &Invocation, id: Id) -> bool {
        let op = self.module.op(id);
        if op.info().class == Class::NonUniform || !has_scope(op) {
            return false;
        }
        let scope = invocation
            .values(self.tables)
            .operand(id, operands::GroupAll::EXECUTION);
        scope != Cell::Bits(Scope::Subgroup.0.into())
    }

    /// Executes the derivative or group instruction `id`, in a group of `size` lanes.
    pub(super) fn group_instruction(
        &mut self,
        active: &mut [&mut Invocation],
        id: Id,
        size: u32,
    ) -> Result {
        let module = self.module;
        let op = module.op(id);
        let mut members = Vec::with_capacity(active.len());
        for invocation in active.iter() {
            let values = invocation.values(self.tables);
            let mut operands = module
                .ids(id)
                .skip(has_scope(op).into())
                .map(|operand| values.value(operand));
            members.push(Member {
                lane: invocation.index % size,
                value: operands.next().transpose()?,
                parameters: operands.collect::<Result<_>>()?,
            });
        }
        let collective = Collective {
            op,
            group_operation: first_literal(module, id).map(GroupOperation),
            modes: self.tables.modes_of(id),
            result: self.tables.shape(module.ty(id))?,
            size,
            members,
        };

        let is_same_for_all = collective.group_operation == Some(GroupOperation::Reduce)
            && op != Op::GroupNonUniformBallotBitCount;
        self.result.clear();
        for (invocation, member) in active.iter_mut().zip(&collective.members) {
            if !is_same_for_all || self.result.is_empty() {
                let value = collective
                    .result_for(member)
                    .ok_or_else(|| Fault::unsupported(op))?;
                self.result.clear();
                self.result.extend(Cell::all_of(&value, id));
            }
            invocation.set(self.tables, id, &self.result);
        }
        Ok(())
    }
}

/// Whether the first operand of `op` is its execution scope.
fn has_scope(op: Op) -> bool {
    !op.is_derivative()
        && !matches!(
            op,
            Op::GroupNonUniformQuadAllKHR
                | Op::GroupNonUniformQuadAnyKHR
                | Op::SubgroupBallotKHR
                | Op::SubgroupFirstInvocationKHR
                | Op::SubgroupReadInvocationKHR
                | Op::SubgroupAllKHR
                | Op::SubgroupAnyKHR
                | Op::SubgroupAllEqualKHR
        )
}

impl Collective {
    /// `None` if the instruction is not supported.
    fn result_for(&self, member: &Member) -> Option<Value> {
        if self.op.is_derivative() {
            return self.derivative(member.lane.into());
        }
        self.vote(member)
            .or_else(|| self.shuffle(member))
            .or_else(|| self.ballot_query(member))
            .or_else(|| self.reduce(member))
    }

    fn derivative(&self, own: u64) -> Option<Value> {
        let compute = |operation: Operation, operands: &[Value]| {
            self.modes.evaluate(operation, self.result, operands).ok()
        };
        let slope = |axis: u64| {
            let ends = [own | axis, own & !axis].map(|lane| self.value_in(Some(lane)));
            compute(Op::FSub.into(), &ends)
        };
        match self.op {
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => slope(COLUMN_BIT),
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => slope(ROW_BIT),
            _ => {
                let across = compute(Glsl::FAbs.into(), &[slope(COLUMN_BIT)?])?;
                let down = compute(Glsl::FAbs.into(), &[slope(ROW_BIT)?])?;
                compute(Op::FAdd.into(), &[across, down])
            }
        }
    }

    fn vote(&self, member: &Member) -> Option<Value> {
        let first = &self.members[0];
        Some(match self.op {
            Op::GroupNonUniformElect => self.scalar(Some((member.lane == first.lane).into())),
            Op::GroupNonUniformAllEqual | Op::SubgroupAllEqualKHR => {
                let is_defined = self
                    .members
                    .iter()
                    .all(|other| other.value.is_some_and(|value| value.is_defined()));
                let is_equal = self.members.iter().all(|other| other.value == first.value);
                self.scalar(is_defined.then_some(is_equal.into()))
            }
            Op::GroupNonUniformBallot | Op::SubgroupBallotKHR => {
                let mask = self.members.iter().try_fold(0, |mask, other| {
                    Some(mask | u128::from(other.value?.get(0)?) << other.lane)
                });
                Value::from_fn(self.result, |word| Some((mask? >> (32 * word)) as u64))
            }
            _ => return None,
        })
    }

    /// The instructions that read the value of one other lane.
    fn shuffle(&self, member: &Member) -> Option<Value> {
        let own = u64::from(member.lane);
        let parameter = member.parameter(0);
        let source = match self.op {
            Op::GroupNonUniformBroadcastFirst | Op::SubgroupFirstInvocationKHR => {
                Some(self.members[0].lane.into())
            }
            // An id with several axes would need the shape of the workgroup.
            Op::GroupBroadcast if member.parameters.first()?.shape().lanes() > 1 => return None,
            Op::GroupNonUniformBroadcast
            | Op::GroupNonUniformShuffle
            | Op::SubgroupReadInvocationKHR
            | Op::GroupBroadcast => parameter,
            Op::GroupNonUniformShuffleXor => parameter.map(|mask| own ^ mask),
            Op::GroupNonUniformShuffleUp => parameter.and_then(|delta| own.checked_sub(delta)),
            Op::GroupNonUniformShuffleDown => parameter.and_then(|delta| own.checked_add(delta)),
            Op::GroupNonUniformQuadBroadcast => parameter
                .filter(|&corner| corner <= QUAD_BITS)
                .map(|corner| own & !QUAD_BITS | corner),
            // The directions are horizontal, vertical and diagonal.
            Op::GroupNonUniformQuadSwap => {
                parameter.map(|direction| own ^ direction.wrapping_add(1))
            }
            Op::GroupNonUniformRotateKHR => {
                let within = member
                    .parameter(1)
                    .unwrap_or(self.size.into())
                    .checked_sub(1)?;
                parameter.map(|delta| own & !within | own.wrapping_add(delta) & within)
            }
            _ => return None,
        };
        Some(self.value_in(source))
    }

    /// The instructions that look at a ballot, and at no other lane.
    fn ballot_query(&self, member: &Member) -> Option<Value> {
        let words = member.value?;
        let whole = (0..4).try_fold(0, |mask, word| {
            Some(mask | u128::from(words.get(word)?) << (32 * word))
        });
        let ballot = whole.map(|mask| mask & u128::MAX >> u128::BITS.saturating_sub(self.size));
        let bit =
            |lane: u64| Some((ballot.filter(|_| lane < self.size.into())? >> lane) as u64 & 1);
        Some(
            self.scalar(match self.op {
                Op::GroupNonUniformInverseBallot => bit(member.lane.into()),
                Op::GroupNonUniformBallotBitExtract => member.parameter(0).and_then(bit),
                Op::GroupNonUniformBallotBitCount => {
                    let counted = (0..self.size).filter(|&lane| self.includes(member, lane));
                    counted.map(|lane| bit(lane.into())).sum()
                }
                Op::GroupNonUniformBallotFindLSB => ballot
                    .filter(|&mask| mask != 0)
                    .map(|mask| mask.trailing_zeros().into()),
                Op::GroupNonUniformBallotFindMSB => {
                    ballot.and_then(u128::checked_ilog2).map(u64::from)
                }
                _ => return None,
            }),
        )
    }

    fn reduce(&self, member: &Member) -> Option<Value> {
        let (operation, identity) = reduction(self.op, self.result.scalar())?;
        let included = self
            .members
            .iter()
            .filter(|other| self.includes(member, other.lane));
        let mut terms = included.filter_map(|other| other.value);
        let mut total = terms.next().unwrap_or(Value::splat(self.result, identity));
        for term in terms {
            total = self
                .modes
                .evaluate(operation, self.result, &[total, term])
                .ok()?;
        }
        Some(total)
    }

    fn scalar(&self, bits: Option<u64>) -> Value {
        Value::from_fn(self.result, |_| bits)
    }

    /// The value in another lane; undefined if that is not active.
    fn value_in(&self, lane: Option<u64>) -> Value {
        let member = self
            .members
            .iter()
            .find(|member| Some(member.lane.into()) == lane);
        member
            .and_then(|member| member.value)
            .unwrap_or(Value::undefined(self.result))
    }

    /// Whether the result for `member` takes in `lane`.
    fn includes(&self, member: &Member, lane: u32) -> bool {
        let cluster = match self.group_operation {
            Some(GroupOperation::InclusiveScan) => return lane <= member.lane,
            Some(GroupOperation::ExclusiveScan) => return lane < member.lane,
            Some(GroupOperation::ClusteredReduce) => member.parameter(0).unwrap_or(1).max(1),
            _ if matches!(
                self.op,
                Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR
            ) =>
            {
                QUAD_BITS + 1
            }
            _ => return true,
        };
        u64::from(lane) / cluster == u64::from(member.lane) / cluster
    }
}

impl Member {
    /// The bits of a scalar parameter, if it is there and defined.
    fn parameter(&self, position: usize) -> Option<u64> {
        self.parameters.get(position)?.get(0)
    }
}

/// What combines two lanes, and its identity.
fn reduction(op: Op, scalar: Scalar) -> Option<(Operation, u64)> {
    use Op::*;

    let float = |number: f64| match scalar {
        Scalar::Float(format) => Some(format.encode(number)),
        _ => None,
    };
    Some(match op {
        GroupNonUniformIAdd | GroupIAdd => (IAdd.into(), 0),
        GroupNonUniformFAdd | GroupFAdd => (FAdd.into(), 0),
        GroupNonUniformIMul | GroupIMulKHR => (IMul.into(), 1),
        GroupNonUniformFMul | GroupFMulKHR => (FMul.into(), float(1.0)?),
        GroupNonUniformSMin | GroupSMin => (Glsl::SMin.into(), scalar.sign_bit() - 1),
        GroupNonUniformUMin | GroupUMin => (Glsl::UMin.into(), u64::MAX),
        GroupNonUniformFMin | GroupFMin => (Glsl::NMin.into(), float(f64::INFINITY)?),
        GroupNonUniformSMax | GroupSMax => (Glsl::SMax.into(), scalar.sign_bit()),
        GroupNonUniformUMax | GroupUMax => (Glsl::UMax.into(), 0),
        GroupNonUniformFMax | GroupFMax => (Glsl::NMax.into(), float(f64::NEG_INFINITY)?),
        GroupNonUniformBitwiseAnd => (BitwiseAnd.into(), u64::MAX),
        GroupNonUniformBitwiseOr => (BitwiseOr.into(), 0),
        GroupNonUniformBitwiseXor => (BitwiseXor.into(), 0),
        GroupNonUniformLogicalAnd
        | GroupNonUniformAll
        | GroupNonUniformQuadAllKHR
        | SubgroupAllKHR
        | GroupAll => (LogicalAnd.into(), 1),
        GroupNonUniformLogicalOr
        | GroupNonUniformAny
        | GroupNonUniformQuadAnyKHR
        | SubgroupAnyKHR
        | GroupAny => (LogicalOr.into(), 0),
        GroupNonUniformLogicalXor => (LogicalNotEqual.into(), 0),
        _ => return None,
    })
}
