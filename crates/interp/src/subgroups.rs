//! Instructions that the converged invocations of a subgroup or quad execute together.

use spirvana_eval::{Operation, Scalar, Shape, Value, evaluate};
use spirvana_grammar::{Class, Glsl, GroupOperation};
use spirvana_ir::prelude::*;

use crate::cell::{Fault, Result};
use crate::machine::{Invocation, Machine};
use crate::memory::cells_of;

/// One instruction, with the operands of each active invocation in the order of their lanes.
struct Collective {
    op: Op,
    group_operation: Option<GroupOperation>,
    result: Shape,
    size: u32,
    members: Vec<(u32, Vec<Value>)>,
}

impl Machine<'_, '_> {
    pub fn collective(&mut self, active: &mut [&mut Invocation], id: Id) -> Result {
        let (program, module, size) =
            (self.program, self.program.module, self.launch.subgroup_size);
        let op = module.op(id);
        if op == Op::ControlBarrier {
            return Ok(());
        }
        let has_scope = op.info().class == Class::NonUniform;
        let members = active.iter().map(|invocation| {
            let operands = module
                .ids(id)
                .skip(has_scope.into())
                .map(|operand| invocation.values(program).value(operand));
            Ok((invocation.index % size, operands.collect::<Result<_>>()?))
        });
        let collective = Collective {
            op,
            group_operation: module.args(id).find_map(|arg| {
                if let Arg::Literal(word) = arg {
                    Some(word.into())
                } else {
                    None
                }
            }),
            result: program.values(&[]).shape(module.ty(id))?,
            size,
            members: members.collect::<Result<_>>()?,
        };
        let is_uniform = collective.group_operation == Some(GroupOperation::Reduce)
            && op != Op::GroupNonUniformBallotBitCount;
        self.result.clear();
        for (invocation, (lane, operands)) in active.iter_mut().zip(&collective.members) {
            if !is_uniform || self.result.is_empty() {
                let value = collective
                    .result_for(*lane, operands)
                    .ok_or_else(|| Fault::unsupported(op))?;
                self.result.clear();
                self.result.extend(cells_of(&value, id));
            }
            invocation.set(program, id, &self.result);
        }
        Ok(())
    }
}

impl Collective {
    /// None if the instruction is not supported.
    fn result_for(&self, lane: u32, operands: &[Value]) -> Option<Value> {
        use Op::*;
        let own = u64::from(lane);
        let scalar = |bits: Option<u64>| Value::from_fn(self.result, |_| bits);
        let index = || operands.get(1)?.get(0);
        let from = |source: &dyn Fn(u64) -> Option<u64>| self.value_in(index().and_then(source));
        let ballot = || {
            let mask = (0..4).try_fold(0, |mask, word| {
                Some(mask | u128::from(operands.first()?.get(word)?) << (32 * word))
            });
            mask.map(|mask| mask & u128::MAX >> (128 - self.size))
        };
        let slope = |axis: u64| {
            evaluate(
                FSub,
                self.result,
                &[
                    self.value_in(Some(own | axis)),
                    self.value_in(Some(own & !axis)),
                ],
            )
            .ok()
        };
        Some(match self.op {
            DPdx | DPdxFine | DPdxCoarse => slope(1)?,
            DPdy | DPdyFine | DPdyCoarse => slope(2)?,
            Fwidth | FwidthFine | FwidthCoarse => {
                let size = |axis| evaluate(Glsl::FAbs, self.result, &[slope(axis)?]).ok();
                evaluate(FAdd, self.result, &[size(1)?, size(2)?]).ok()?
            }
            GroupNonUniformElect => scalar(Some((lane == self.members[0].0).into())),
            GroupNonUniformAllEqual => {
                let first = self.members[0].1.first()?;
                let is_defined = self.members.iter().all(|member| member.1[0].is_defined());
                scalar(is_defined.then(|| {
                    self.members
                        .iter()
                        .all(|member| member.1[0] == *first)
                        .into()
                }))
            }
            GroupNonUniformBroadcastFirst => self.value_in(Some(self.members[0].0.into())),
            GroupNonUniformBroadcast | GroupNonUniformShuffle => from(&Some),
            GroupNonUniformShuffleXor => from(&|mask| Some(own ^ mask)),
            GroupNonUniformShuffleUp => from(&|delta| own.checked_sub(delta)),
            GroupNonUniformShuffleDown => from(&|delta| own.checked_add(delta)),
            GroupNonUniformQuadBroadcast => {
                from(&|corner| (corner < 4).then_some(own & !3 | corner))
            }
            GroupNonUniformQuadSwap => from(&|direction| Some(own ^ direction.checked_add(1)?)),
            GroupNonUniformRotateKHR => {
                let last = operands
                    .get(2)
                    .map_or(Some(self.size.into()), |cluster| cluster.get(0))?
                    .checked_sub(1)?;
                from(&|delta| Some(own & !last | own.wrapping_add(delta) & last))
            }
            GroupNonUniformBallot => {
                let mask = self.members.iter().try_fold(0, |mask, member| {
                    Some(mask | u128::from(member.1[0].get(0)?) << member.0)
                });
                Value::from_fn(self.result, |word| Some((mask? >> (32 * word)) as u64))
            }
            GroupNonUniformInverseBallot => scalar(ballot().map(|mask| (mask >> lane) as u64)),
            GroupNonUniformBallotBitExtract => scalar(
                ballot()
                    .zip(index().filter(|&bit| bit < self.size.into()))
                    .map(|(mask, bit)| (mask >> bit) as u64),
            ),
            GroupNonUniformBallotBitCount => scalar(ballot().map(|mask| {
                (0..self.size)
                    .filter(|&other| mask >> other & 1 == 1 && self.includes(lane, other, 1))
                    .count() as u64
            })),
            GroupNonUniformBallotFindLSB => scalar(
                ballot()
                    .filter(|&mask| mask != 0)
                    .map(|mask| mask.trailing_zeros().into()),
            ),
            GroupNonUniformBallotFindMSB => {
                scalar(ballot().and_then(u128::checked_ilog2).map(u64::from))
            }
            _ => {
                let (operation, identity) = reduction(self.op, self.result.scalar())?;
                let cluster = index().unwrap_or(1).max(1);
                let included = self
                    .members
                    .iter()
                    .filter(|member| self.includes(lane, member.0, cluster));
                let mut terms = included.map(|member| member.1[0]);
                let first = terms.next().unwrap_or(Value::splat(self.result, identity));
                terms
                    .try_fold(first, |sum, term| {
                        evaluate(operation, self.result, &[sum, term])
                    })
                    .ok()?
            }
        })
    }

    /// The first operand in another lane; undefined if that is not active.
    fn value_in(&self, lane: Option<u64>) -> Value {
        let member = self
            .members
            .iter()
            .find(|member| Some(member.0.into()) == lane);
        member.map_or(Value::undefined(self.result), |member| member.1[0])
    }

    /// Whether the group operation of `lane` takes in the lane `other`.
    fn includes(&self, lane: u32, other: u32, cluster: u64) -> bool {
        match self.group_operation {
            Some(GroupOperation::InclusiveScan) => other <= lane,
            Some(GroupOperation::ExclusiveScan) => other < lane,
            Some(GroupOperation::ClusteredReduce) => {
                u64::from(other) / cluster == u64::from(lane) / cluster
            }
            _ => true,
        }
    }
}

/// What combines two lanes, and its identity.
fn reduction(op: Op, scalar: Scalar) -> Option<(Operation, u64)> {
    use Op::*;
    let float = |number: f64| {
        if let Scalar::Float(format) = scalar {
            format.encode(number)
        } else {
            0
        }
    };
    Some(match op {
        GroupNonUniformIAdd => (IAdd.into(), 0),
        GroupNonUniformFAdd => (FAdd.into(), 0),
        GroupNonUniformIMul => (IMul.into(), 1),
        GroupNonUniformFMul => (FMul.into(), float(1.0)),
        GroupNonUniformSMin => (Glsl::SMin.into(), scalar.sign_bit() - 1),
        GroupNonUniformUMin => (Glsl::UMin.into(), u64::MAX),
        GroupNonUniformFMin => (Glsl::NMin.into(), float(f64::INFINITY)),
        GroupNonUniformSMax => (Glsl::SMax.into(), scalar.sign_bit()),
        GroupNonUniformUMax => (Glsl::UMax.into(), 0),
        GroupNonUniformFMax => (Glsl::NMax.into(), float(f64::NEG_INFINITY)),
        GroupNonUniformBitwiseAnd => (BitwiseAnd.into(), u64::MAX),
        GroupNonUniformBitwiseOr => (BitwiseOr.into(), 0),
        GroupNonUniformBitwiseXor => (BitwiseXor.into(), 0),
        GroupNonUniformLogicalAnd | GroupNonUniformAll => (LogicalAnd.into(), 1),
        GroupNonUniformLogicalOr | GroupNonUniformAny => (LogicalOr.into(), 0),
        GroupNonUniformLogicalXor => (LogicalNotEqual.into(), 0),
        _ => return None,
    })
}
