//! Instructions that make or compare pointers.

use spirvana_grammar::views as operands;
use spirvana_ir::Ids;
use spirvana_ir::prelude::*;

use super::tables::Values;
use super::types::{Form, Kind};
use crate::data::cell::{Cell, History, Pointer};
use crate::data::fault::Result;
use crate::data::place::{BUFFER_STRIDE, Resource};

/// The operands of any of the access chains.
struct Chain<'m> {
    base: Id,
    /// The type that `base` is taken to point to.
    base_type: Id,
    /// How many such objects to step over first.
    element: Option<Id>,
    indices: Ids<'m>,
}

impl Values<'_> {
    /// The result of the access chain `id`, which is an `op` with these `arguments`. If
    /// `is_robust`, an index outside an array in a buffer leads outside the buffer.
    pub fn access_chain(self, id: Id, op: Op, arguments: Ids, is_robust: bool) -> Result<Cell> {
        let tables = self.tables;
        let chain = self.read_chain(op, arguments)?;
        let start = self.first(chain.base);
        if start.bits().is_none() {
            return Ok(start);
        }
        let mut ty = chain.base_type;
        let mut at = start.pointer()?;
        if let Some(element) = chain.element {
            let Some(steps) = self.lane(element) else {
                return Ok(self.first(element));
            };
            let stride = self.element_stride(chain.base, ty, at);
            at = at.advanced(steps.signed().wrapping_mul(stride) as u64);
            at.address &= tables.types.address.mask();
        }

        let region = tables.space(at).region;
        for index in chain.indices.iter() {
            let Some(lane) = self.lane(index) else {
                return Ok(self.first(index));
            };
            let array = match tables.types[ty].kind {
                Kind::Sequence(sequence) if sequence.form == Form::Array => Some(sequence),
                _ => None,
            };
            if !tables.homes[index].is_global {
                at.history.set(History::INDEXES_ARRAY, array.is_some());
            }
            let position = lane.signed();
            let part = tables
                .types
                .part(ty, at, position as u64, region.has_layout());
            if let Some(array) = array
                && is_robust
                && region.is_bound_buffer()
                && array.stride < BUFFER_STRIDE
            {
                let far_outside =
                    Resource::buffer_at(region, at.address).start() + BUFFER_STRIDE / 2;
                if part.is_none_or(|(_, part)| part.address > far_outside) {
                    ty = array.element;
                    at.address = far_outside;
                    continue;
                }
            }
            let Some(part) = part else {
                return Ok(Cell::Stray {
                    chain: id,
                    index: position,
                });
            };
            (ty, at) = part;
        }
        Ok(Cell::Pointer(at))
    }

    fn read_chain<'m>(self, op: Op, arguments: Ids<'m>) -> Result<Chain<'m>> {
        use operands::{AccessChain, PtrAccessChain};
        use operands::{UntypedAccessChainKHR as Untyped, UntypedPtrAccessChainKHR as UntypedPtr};

        let at = |position: usize| arguments.get(position).expect("the module is valid");
        Ok(match op {
            Op::AccessChain | Op::InBoundsAccessChain => Chain {
                base: at(AccessChain::BASE),
                base_type: self.tables.pointee(at(AccessChain::BASE))?,
                element: None,
                indices: arguments.after(AccessChain::INDICES),
            },
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => Chain {
                base: at(PtrAccessChain::BASE),
                base_type: self.tables.pointee(at(PtrAccessChain::BASE))?,
                element: Some(at(PtrAccessChain::ELEMENT)),
                indices: arguments.after(PtrAccessChain::INDICES),
            },
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => Chain {
                base: at(Untyped::BASE),
                base_type: at(Untyped::BASE_TYPE),
                element: None,
                indices: arguments.after(Untyped::INDICES),
            },
            _ => Chain {
                base: at(UntypedPtr::BASE),
                base_type: at(UntypedPtr::BASE_TYPE),
                element: Some(at(UntypedPtr::ELEMENT)),
                indices: arguments.after(UntypedPtr::INDICES),
            },
        })
    }

    /// The distance from the `pointee` that `pointer` points to, at `at`, to the next one.
    pub fn element_stride(self, pointer: Id, pointee: Id, at: Pointer) -> i64 {
        let module = self.tables.module;
        let layout = &self.tables.types[pointee];
        if !self.tables.space(at).region.has_layout() {
            return layout.cells as i64;
        }
        match spirvana_interface::array_stride(module, module.ty(pointer).word()) {
            Some(stride) => stride as i64,
            None => layout.size as i64,
        }
    }

    /// The result of `OpRawAccessChainNV`.
    pub fn raw_access_chain(self, id: Id) -> Result<Cell> {
        use operands::RawAccessChainNV as Raw;

        let base = self.operand(id, Raw::BASE).pointer()?;
        let stride = self.operand(id, Raw::BYTE_STRIDE).required("the stride")?;
        let index = self.operand(id, Raw::ELEMENT_INDEX).required("the index")?;
        let offset = self.operand(id, Raw::BYTE_OFFSET).required("the offset")?;
        let distance = stride.wrapping_mul(index).wrapping_add(offset);
        Ok(Cell::Pointer(base.advanced(distance)))
    }

    /// The result of `OpPtrEqual`, `OpPtrNotEqual` or `OpPtrDiff`.
    pub fn compare_pointers(self, id: Id) -> Result<Cell> {
        use operands::PtrDiff;

        let tables = self.tables;
        let module = tables.module;
        let left_id = module.arg(id, PtrDiff::OPERAND_1);
        let Ok(left) = self.first(left_id).pointer() else {
            return Ok(Cell::Undefined(id));
        };
        let Ok(right) = self.operand(id, PtrDiff::OPERAND_2).pointer() else {
            return Ok(Cell::Undefined(id));
        };
        if module.op(id) != Op::PtrDiff {
            let is_same_region = tables.space(left).region == tables.space(right).region;
            let is_equal = is_same_region && left.address == right.address;
            let wants_equal = module.op(id) == Op::PtrEqual;
            return Ok(Cell::Bits((is_equal == wants_equal).into()));
        }
        // Untyped pointers are subtracted in bytes.
        let stride = match module.pointee(left_id) {
            Some(pointee) => self.element_stride(left_id, pointee, left),
            None => 1,
        };
        let distance = left.address.wrapping_sub(right.address) as i64;
        let mask = tables.scalar(id)?.mask();
        let steps = distance
            .checked_div(stride)
            .map(|steps| steps as u64 & mask);
        Ok(Cell::new(steps, id))
    }
}
