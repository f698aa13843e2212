//! Instructions that are a function of their operands. Those that only move cells are here.

use spirvana_grammar::{Glsl, OpenCl, views as operands};
use spirvana_ir::prelude::*;

use super::tables::Values;
use crate::data::cell::Cell;
use crate::data::fault::{Fault, Result};

impl Values<'_> {
    /// Appends the result of `id` to `out`, which is empty.
    pub fn compute(self, id: Id, out: &mut Vec<Cell>) -> Result {
        debug_assert!(out.is_empty());
        let module = self.tables.module;
        let types = &self.tables.types;

        let mut op = module.op(id);
        let mut arguments = module.operands(id);
        let mut words = module.words(id);
        if op == Op::SpecConstantOp {
            let named = Op::from_number(words[operands::SpecConstantOp::OPCODE]);
            op = named.expect("the module is valid");
            arguments = arguments.after(1);
            words = &words[1..];
        }
        let argument = |position: usize| arguments.get(position).expect("the module is valid");
        let size = types[module.ty(id)].cells;

        match op {
            Op::Undef | Op::PoisonKHR => out.resize(size, Cell::Undefined(id)),
            Op::CopyObject
            | Op::CopyLogical
            | Op::ExpectKHR
            | Op::Image
            | Op::PtrCastToGeneric
            | Op::GenericCastToPtr => {
                let source = self.get(argument(operands::CopyObject::VALUE));
                out.extend_from_slice(&source[..size]);
            }
            Op::Bitcast
                if module.storage_class(id).is_some()
                    && module.storage_class(argument(Conversion::VALUE)).is_some() =>
            {
                out.push(self.first(argument(Conversion::VALUE)));
            }
            Op::CompositeConstruct
            | Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::SampledImage => {
                for part in arguments.iter() {
                    out.extend_from_slice(self.get(part));
                }
                // A cooperative matrix is made from one scalar.
                if let [only] = out[..] {
                    out.resize(size, only);
                }
            }
            Op::CompositeConstructReplicateEXT
            | Op::ConstantCompositeReplicateEXT
            | Op::SpecConstantCompositeReplicateEXT => {
                let part = self.get(argument(operands::CompositeConstructReplicateEXT::VALUE));
                out.extend(part.iter().cycle().take(size));
            }
            Op::CompositeExtract => {
                let composite = argument(Extract::COMPOSITE);
                let range = types.nested(module.ty(composite), &words[Extract::INDICES..])?;
                out.extend_from_slice(&self.get(composite)[range]);
            }
            Op::CompositeInsert => {
                let range = types.nested(module.ty(id), &words[Insert::INDICES..])?;
                out.extend_from_slice(self.get(argument(Insert::COMPOSITE)));
                out[range].copy_from_slice(self.get(argument(Insert::VALUE)));
            }
            Op::VectorShuffle => {
                let first = self.get(argument(Shuffle::FIRST));
                let second = self.get(argument(Shuffle::SECOND));
                for &lane in &words[Shuffle::LANES..] {
                    let chosen = first.iter().chain(second).nth(lane as usize);
                    out.push(chosen.copied().unwrap_or(Cell::Undefined(id)));
                }
            }
            Op::VectorExtractDynamic => {
                let vector = self.get(argument(ExtractDynamic::VECTOR));
                let index = self.first(argument(ExtractDynamic::INDEX));
                out.push(lane_index(index, vector)?.map_or(index, |lane| vector[lane]));
            }
            Op::VectorInsertDynamic => {
                let index = self.first(argument(InsertDynamic::INDEX));
                out.extend_from_slice(self.get(argument(InsertDynamic::VECTOR)));
                match lane_index(index, out)? {
                    Some(lane) => out[lane] = self.first(argument(InsertDynamic::VALUE)),
                    None => out.fill(index),
                }
            }
            Op::Select => {
                let conditions = self.get(argument(Select::CONDITION));
                let if_true = self.get(argument(Select::IF_TRUE));
                let if_false = self.get(argument(Select::IF_FALSE));
                for lane in 0..size {
                    out.push(match conditions[lane % conditions.len()] {
                        Cell::Bits(0) => if_false[lane],
                        Cell::Bits(_) => if_true[lane],
                        undefined => undefined,
                    });
                }
            }
            _ if op.is_access_chain() || op.is_untyped_access_chain() => {
                out.push(self.access_chain(id, op, arguments, false)?);
            }
            Op::RawAccessChainNV => out.push(self.raw_access_chain(id)?),
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => out.push(self.compare_pointers(id)?),
            Op::CooperativeMatrixLengthKHR => {
                let matrix = argument(operands::CooperativeMatrixLengthKHR::TY);
                out.push(Cell::Bits(types.checked_cells(matrix)? as u64));
            }
            Op::FDot2MixAcc32VALVE | Op::FDot2MixAcc16VALVE | Op::FDot4MixAcc32VALVE => {
                out.push(self.mixed_dot(id)?);
            }
            Op::ConvertPtrToU | Op::ConvertUToPtr => self.evaluate(id, Op::UConvert.into(), out)?,
            Op::ExtInst => match module.extended(id) {
                Some((ExtSet::Glsl, number)) => self.evaluate(id, Glsl(number).into(), out)?,
                Some((ExtSet::OpenCl, number)) => self.open_cl(id, OpenCl(number), out)?,
                _ => return Err(Fault::unsupported("this set of extended instructions")),
            },
            _ => self.evaluate(id, op.into(), out)?,
        }
        Ok(())
    }
}

/// The lane of `vector` that `index` selects, or `None` if the index is undefined.
fn lane_index(index: Cell, vector: &[Cell]) -> Result<Option<usize>> {
    match index.bits() {
        Some(lane) if lane >= vector.len() as u64 => {
            Err(Fault::undefined(format!("index {lane} is out of bounds")))
        }
        lane => Ok(lane.map(|lane| lane as usize)),
    }
}
