//! The instructions of `OpenCL.std` that load and store vectors.

use spirvana_eval::{Format, Scalar, Value};
use spirvana_grammar::OpenCl;
use spirvana_ir::prelude::*;

use super::invocation::Invocation;
use super::memory::Target;
use super::state::Machine;
use crate::data::bytes::byte_size;
use crate::data::cell::Cell;
use crate::data::fault::{Fault, Result};
use crate::program::code::Step;

const HALF: Scalar = Scalar::Float(Format::Half);

/// How the lanes of a vector lie in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Storage {
    Plain,
    Halves,
    /// As halves, and a vector of three takes the room of four.
    AlignedHalves,
}

impl Machine<'_> {
    pub(super) fn open_cl_memory(
        &mut self,
        invocation: &mut Invocation,
        step: Step,
        instruction: OpenCl,
    ) -> Result {
        use OpenCl as Cl;

        let storage = match instruction {
            Cl::vloadn | Cl::vstoren => Storage::Plain,
            Cl::vload_half
            | Cl::vload_halfn
            | Cl::vstore_half
            | Cl::vstore_half_r
            | Cl::vstore_halfn
            | Cl::vstore_halfn_r => Storage::Halves,
            Cl::vloada_halfn | Cl::vstorea_halfn | Cl::vstorea_halfn_r => Storage::AlignedHalves,
            _ => return Err(Fault::unsupported(format!("OpenCL's {instruction}"))),
        };
        // Literal operands, the count of lanes and the rounding mode, follow the ids.
        let ids: Vec<Id> = self.module.ids(step.id).skip(1).collect();
        match ids[..] {
            [offset, pointer] => {
                let (start, stored) =
                    self.find_vector(invocation, step, step.id, [offset, pointer], storage)?;
                self.load_vector(invocation, start, stored)
            }
            [data, offset, pointer] => {
                let (start, stored) =
                    self.find_vector(invocation, step, data, [offset, pointer], storage)?;
                self.store_vector(invocation, start, stored, data)
            }
            _ => Err(Fault::unsupported(format!("OpenCL's {instruction}"))),
        }
    }

    /// Where the `offset`th vector like `vector` after `pointer` starts, and what its lanes are.
    fn find_vector(
        &mut self,
        invocation: &Invocation,
        step: Step,
        vector: Id,
        [offset, pointer]: [Id; 2],
        storage: Storage,
    ) -> Result<(Target, Scalar)> {
        let mut lanes = u64::from(self.tables.homes[vector].cells);
        if storage == Storage::AlignedHalves {
            lanes = lanes.next_power_of_two();
        }
        let stored = match storage {
            Storage::Plain => self.tables.scalar(vector)?,
            _ => HALF,
        };
        let offset = invocation
            .values(self.tables)
            .first(offset)
            .required("the offset")?;
        let target = self.target(invocation, step, pointer)?;
        Ok((
            target.advanced(offset.wrapping_mul(lanes * byte_size(stored))),
            stored,
        ))
    }

    fn load_vector(&mut self, invocation: &Invocation, start: Target, stored: Scalar) -> Result {
        let id = start.by;
        let wanted = self.tables.scalar(id)?;
        for lane in 0..u64::from(self.tables.homes[id].cells) {
            let bits = self.read_scalar(
                invocation,
                start.advanced(lane * byte_size(stored)),
                stored.into(),
            )?;
            self.result
                .push(self.convert_lane(id, bits, stored, wanted)?);
        }
        Ok(())
    }

    fn store_vector(
        &mut self,
        invocation: &mut Invocation,
        start: Target,
        stored: Scalar,
        data: Id,
    ) -> Result {
        let given = self.tables.scalar(data)?;
        let cells = invocation.values(self.tables).get(data).to_vec();
        for (lane, cell) in (0..).zip(cells) {
            let cell = self.convert_lane(start.by, cell.bits(), given, stored)?;
            self.write_scalar(
                invocation,
                start.advanced(lane * byte_size(stored)),
                stored,
                cell,
            )?;
        }
        Ok(())
    }

    fn convert_lane(&self, id: Id, bits: Option<u64>, from: Scalar, to: Scalar) -> Result<Cell> {
        if from == to {
            return Ok(Cell::new(bits, id));
        }
        let mut modes = self.tables.modes;
        // A literal after the ids of a store is its rounding mode.
        if to == HALF
            && let Some(Arg::Literal(rounding)) = self.module.args(id).next_back()
        {
            modes = modes.with_decoration(Decoration::FPRoundingMode, &[rounding]);
        }
        let value = modes.evaluate(
            Op::FConvert,
            to.into(),
            &[Value::from_fn(from.into(), |_| bits)],
        );
        let value = value.map_err(|_| Fault::unsupported("this conversion"))?;
        Ok(Cell::new(value.get(0), id))
    }
}
