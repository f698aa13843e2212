//! Cooperative matrices. Each lane of a subgroup holds an equal run of the elements, row after
//! row, and loads and stores its own.

use spirvana_eval::{Lane, Scalar};
use spirvana_grammar::{CooperativeMatrixLayout, CooperativeMatrixOperands, views as operands};
use spirvana_ir::prelude::*;

use super::invocation::Invocation;
use super::memory::Target;
use super::state::Machine;
use crate::checks::races::AccessKind;
use crate::data::bytes::byte_size;
use crate::data::cell::Cell;
use crate::data::fault::{Fault, Result};
use crate::program::code::Step;
use crate::program::types::{Form, Kind, Sequence};

#[derive(Clone, Copy)]
struct MatrixType {
    rows: u64,
    columns: u64,
    scalar: Scalar,
    /// How many elements each lane holds.
    share: u64,
}

/// Where a matrix lies in memory.
struct Placement {
    start: Target,
    is_row_major: bool,
    /// The bytes from one row or column to the next.
    stride: u64,
    /// In memory without a layout, the type of each cell. One may hold several elements.
    cell_type: Option<Id>,
}

/// Where one element lies.
struct ElementPlace {
    target: Target,
    /// If it is only a part of a cell, that cell's type and the bits below it.
    part_of: Option<(Id, u32)>,
}

impl Machine<'_> {
    pub(super) fn load_matrix(&mut self, invocation: &mut Invocation, step: Step) -> Result {
        use operands::CooperativeMatrixLoadKHR as Load;

        let matrix = self.matrix_type(step.id)?;
        let placement = self.place_matrix(
            invocation,
            step,
            matrix,
            [Load::POINTER, Load::MEMORY_LAYOUT, Load::STRIDE],
        )?;
        let element_type = self.module.scalar_type(self.module.ty(step.id));
        self.charge(invocation, matrix.share as usize);
        for element in self.own_elements(invocation, matrix) {
            match self.place_element(&placement, matrix, element) {
                Some(place) => self.read_element(invocation, place, element_type, matrix.scalar)?,
                None => self.result.push(Cell::Bits(0)),
            }
        }
        Ok(())
    }

    pub(super) fn store_matrix(&mut self, invocation: &mut Invocation, step: Step) -> Result {
        use operands::CooperativeMatrixStoreKHR as Store;

        let object = self.module.arg(step.id, Store::OBJECT);
        let matrix = self.matrix_type(object)?;
        let placement = self.place_matrix(
            invocation,
            step,
            matrix,
            [Store::POINTER, Store::MEMORY_LAYOUT, Store::STRIDE],
        )?;
        let element_type = self.module.scalar_type(self.module.ty(object));
        let cells = invocation.values(self.tables).get(object).to_vec();
        self.charge(invocation, cells.len());
        for (element, cell) in self.own_elements(invocation, matrix).zip(cells) {
            if let Some(place) = self.place_element(&placement, matrix, element) {
                self.result.push(cell);
                self.write_element(invocation, place, element_type, matrix.scalar)?;
                self.result.clear();
            }
        }
        Ok(())
    }

    fn matrix_type(&self, value: Id) -> Result<MatrixType> {
        match self.tables.types[self.module.ty(value)].kind {
            Kind::Sequence(Sequence {
                form: Form::Cooperative { rows, columns },
                count: Some(share),
                ..
            }) => Ok(MatrixType {
                rows,
                columns,
                scalar: self.tables.scalar(value)?,
                share,
            }),
            _ => Err(Fault::unsupported("this cooperative matrix")),
        }
    }

    /// The numbers of the elements that `invocation` holds. The last may be past the matrix's end.
    fn own_elements(&self, invocation: &Invocation, matrix: MatrixType) -> std::ops::Range<u64> {
        let lane = u64::from(invocation.index % self.launch.subgroup_size);
        lane * matrix.share..(lane + 1) * matrix.share
    }

    /// Reads the pointer, layout and stride, which are at these `positions` among the operands.
    fn place_matrix(
        &mut self,
        invocation: &Invocation,
        step: Step,
        matrix: MatrixType,
        positions: [usize; 3],
    ) -> Result<Placement> {
        let [pointer, layout, stride] =
            positions.map(|position| self.module.operands(step.id).get(position));
        let (Some(pointer), Some(layout), Some(stride)) = (pointer, layout, stride) else {
            return Err(Fault::unsupported("a cooperative matrix without a stride"));
        };
        let values = invocation.values(self.tables);
        let is_row_major =
            match CooperativeMatrixLayout(values.first(layout).required("the layout")? as u32) {
                CooperativeMatrixLayout::RowMajorKHR => true,
                CooperativeMatrixLayout::ColumnMajorKHR => false,
                _ => return Err(Fault::unsupported("this layout of a cooperative matrix")),
            };
        let stride = values.first(stride).required("the stride")?;
        let start = self.target(invocation, step, pointer)?;

        // The stride counts what the pointer points to, or bytes if it is untyped.
        let types = &self.tables.types;
        let pointee = self.module.pointee(pointer);
        let unit = pointee.map_or(1, |ty| types[ty].size);
        let cell_type = pointee.map(|ty| self.module.scalar_type(ty));
        let holds_elements = |ty: Id| {
            types[ty]
                .scalar
                .is_some_and(|cell| cell.width() >= matrix.scalar.width())
        };
        if !start.region.has_layout() && !cell_type.is_some_and(holds_elements) {
            let what = "a cooperative matrix in workgroup memory of narrower components";
            return Err(Fault::unsupported(what));
        }
        Ok(Placement {
            start,
            is_row_major,
            stride: stride.wrapping_mul(unit),
            cell_type: cell_type.filter(|_| !start.region.has_layout()),
        })
    }

    /// Where the element with this number is, if the matrix has it.
    fn place_element(
        &self,
        placement: &Placement,
        matrix: MatrixType,
        element: u64,
    ) -> Option<ElementPlace> {
        let row = element / matrix.columns;
        let column = element % matrix.columns;
        if row >= matrix.rows {
            return None;
        }
        let (major, minor) = if placement.is_row_major {
            (row, column)
        } else {
            (column, row)
        };
        let element_size = byte_size(matrix.scalar);
        let bytes = major
            .wrapping_mul(placement.stride)
            .wrapping_add(minor * element_size);
        let cell_size = placement
            .cell_type
            .map_or(1, |ty| self.tables.types[ty].size);
        let wider_cell = placement.cell_type.filter(|_| cell_size > element_size);
        Some(ElementPlace {
            target: placement.start.advanced(bytes / cell_size),
            part_of: wider_cell.map(|ty| (ty, (bytes % cell_size * 8) as u32)),
        })
    }

    /// Appends the element at `place`, which is a `scalar` of the type `ty`, to `self.result`.
    fn read_element(
        &mut self,
        invocation: &mut Invocation,
        place: ElementPlace,
        ty: Id,
        scalar: Scalar,
    ) -> Result {
        let (stored_type, shift) = place.part_of.unwrap_or((ty, 0));
        self.read(invocation, place.target, stored_type)?;
        if let Some(Cell::Bits(bits)) = self.result.last_mut() {
            *bits = *bits >> shift & scalar.mask();
        }
        Ok(())
    }

    /// Writes the element in `self.result` at `place`.
    fn write_element(
        &mut self,
        invocation: &mut Invocation,
        place: ElementPlace,
        ty: Id,
        scalar: Scalar,
    ) -> Result {
        let Some((cell_type, shift)) = place.part_of else {
            return self.write(invocation, place.target, ty);
        };
        // Other lanes write the rest of the cell, and that is no race.
        let target = Target {
            kind: AccessKind::ATOMIC,
            ..place.target
        };
        self.read(invocation, target, cell_type)?;
        let old = self.result.pop().and_then(Cell::bits).unwrap_or(0);
        if let [Cell::Bits(bits)] = &mut self.result[..] {
            *bits = old & !(scalar.mask() << shift) | *bits << shift;
        }
        self.write(invocation, target, cell_type)
    }

    /// `OpCooperativeMatrixMulAddKHR`, for the `active` invocations of a subgroup.
    pub(super) fn multiply_matrices(&mut self, active: &mut [&mut Invocation], id: Id) -> Result {
        use CooperativeMatrixOperands as Flags;
        use operands::CooperativeMatrixMulAddKHR as MulAdd;

        if active.len() != self.launch.subgroup_size as usize {
            return Err(Fault::undefined(
                "only a part of a subgroup multiplies cooperative matrices",
            ));
        }
        let flags = MulAdd::read(self.module.words(id)).cooperative_matrix_operands;
        let gather = |position: usize, signedness: Flags| -> Result<Vec<Option<Number>>> {
            let operand = self.module.arg(id, position);
            let scalar = self.tables.scalar(operand)?;
            let cells = active
                .iter()
                .flat_map(|invocation| invocation.values(self.tables).get(operand));
            let number = |cell: &Cell| {
                Some(Number::of(
                    Lane {
                        scalar,
                        bits: cell.bits()?,
                    },
                    flags.contains(signedness),
                ))
            };
            Ok(cells.map(number).collect())
        };
        let left = gather(MulAdd::A, Flags::MatrixASignedComponentsKHR)?;
        let right = gather(MulAdd::B, Flags::MatrixBSignedComponentsKHR)?;
        let addend = gather(MulAdd::C, Flags::MatrixCSignedComponentsKHR)?;
        let depth = self.matrix_type(self.module.arg(id, MulAdd::A))?.columns;
        let result = self.matrix_type(id)?;

        let element_at = |element: u64| {
            let row = element / result.columns;
            let column = element % result.columns;
            let mut sum = addend[element as usize].filter(|_| row < result.rows)?;
            for step in 0..depth {
                let from_left = left[(row * depth + step) as usize]?;
                let from_right = right[(step * result.columns + column) as usize]?;
                sum.real += from_left.real * from_right.real;
                sum.whole = sum
                    .whole
                    .wrapping_add(from_left.whole.wrapping_mul(from_right.whole));
            }
            Some(sum.encode(result.scalar, flags))
        };
        for invocation in active {
            self.charge(
                invocation,
                (result.share.saturating_mul(depth) / 16) as usize,
            );
            self.check_limits(invocation)?;
            let elements = self.own_elements(invocation, result);
            let cells: Vec<Cell> = elements
                .map(|element| Cell::new(element_at(element), id))
                .collect();
            invocation.set(self.tables, id, &cells);
        }
        Ok(())
    }
}

/// An element, wide enough to sum products in. The precision of the sum is the device's choice.
#[derive(Clone, Copy)]
struct Number {
    real: f64,
    whole: i128,
}

impl Number {
    fn of(lane: Lane, is_signed: bool) -> Self {
        let whole = if is_signed {
            lane.signed().into()
        } else {
            lane.bits.into()
        };
        Self {
            real: lane.float().unwrap_or(whole as f64),
            whole,
        }
    }

    fn encode(self, scalar: Scalar, flags: CooperativeMatrixOperands) -> u64 {
        if let Scalar::Float(format) = scalar {
            return format.encode(self.real);
        }
        let mut whole = self.whole;
        if flags.contains(CooperativeMatrixOperands::SaturatingAccumulationKHR) {
            let is_signed =
                flags.contains(CooperativeMatrixOperands::MatrixResultSignedComponentsKHR);
            let lowest = if is_signed {
                -i128::from(scalar.sign_bit())
            } else {
                0
            };
            whole = whole.clamp(lowest, lowest + i128::from(scalar.mask()));
        }
        whole as u64 & scalar.mask()
    }
}
