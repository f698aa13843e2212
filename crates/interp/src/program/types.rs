//! Types after specialization: how many cells each has, and where its parts lie in memory.

use std::ops::Range;

use spirvana_eval::{Scalar, Shape};
use spirvana_grammar::{AddressingModel, Scope, views as operands};
use spirvana_ir::prelude::*;

use crate::data::bytes::byte_size;
use crate::data::cell::Pointer;
use crate::data::fault::{Fault, Result};
use crate::data::place::BUFFER_STRIDE;

/// The most cells in one value, one call, or the variables of one invocation.
pub(crate) const MAX_CELLS: usize = 1 << 20;
/// Walks over a type recurse, so its depth is limited.
const MAX_DEPTH: u8 = 64;

#[derive(Clone, Default)]
pub(crate) struct Layout {
    pub kind: Kind,
    /// Saturated just above [`MAX_CELLS`]. A runtime array has none.
    pub cells: usize,
    /// For the types that `eval` computes on.
    pub shape: Option<Shape>,
    /// What a number, vector or matrix is made of, however long it is.
    pub scalar: Option<Scalar>,
    /// In bytes, without any runtime array.
    pub size: u64,
    /// In bytes, by the rules of OpenCL C. Shaders state their offsets instead.
    alignment: u64,
    depth: u8,
}

#[derive(Clone, Default)]
pub(crate) enum Kind {
    #[default]
    Unsupported,
    Leaf(Leaf),
    Sequence(Sequence),
    Struct(Vec<Member>),
}

/// What one cell holds.
#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    /// For a pointer or handle, the integer that has its size.
    pub scalar: Scalar,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Number,
    Pointer,
    Handle,
}

impl From<Scalar> for Leaf {
    fn from(scalar: Scalar) -> Self {
        Self {
            scalar,
            role: Role::Number,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Sequence {
    pub form: Form,
    pub element: Id,
    /// `None` for a runtime array.
    pub count: Option<u64>,
    /// In bytes, unless an enclosing member gives a matrix stride.
    pub stride: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Vector,
    Matrix,
    /// An array, or the image and sampler of a sampled image.
    Array,
    /// One invocation's share of a cooperative matrix. The lanes of the subgroup hold equal runs
    /// of its elements, row after row.
    Cooperative {
        rows: u64,
        columns: u64,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub ty: Id,
    first_cell: usize,
    offset: u64,
    matrix_stride: u16,
    is_row_major: bool,
}

/// The type of the scalar `value`.
pub(crate) fn scalar_of(module: &Module, value: Id) -> Option<Scalar> {
    let ty = module.ty(value);
    Scalar::declared_by(module.op(ty), module.words(ty))
}

pub(crate) struct Types<'m> {
    module: &'m Module,
    /// For a type, its position in `layouts`. The first layout is the unsupported one.
    positions: IdMap<u32>,
    layouts: Vec<Layout>,
    /// Whether every pointer is an address in one space, as in kernels.
    pub is_flat: bool,
    /// The integer that has the size of a pointer.
    pub address: Scalar,
    subgroup_size: u32,
}

impl std::ops::Index<Id> for Types<'_> {
    type Output = Layout;

    #[inline]
    fn index(&self, ty: Id) -> &Layout {
        &self.layouts[self.positions[ty] as usize]
    }
}

impl<'m> Types<'m> {
    pub fn new(module: &'m Module, subgroup_size: u32) -> Self {
        let addressing = module.model().map(|model| model.addressing);
        let is_narrow = addressing == Some(AddressingModel::Physical32);
        let mut types = Self {
            module,
            positions: IdMap::new(module),
            layouts: vec![Layout::default()],
            is_flat: is_narrow || addressing == Some(AddressingModel::Physical64),
            address: Scalar::Int(if is_narrow { 32 } else { 64 }),
            subgroup_size,
        };
        // A struct may name a pointer type before its definition.
        for ty in module.section(Section::Globals) {
            if matches!(module.op(ty), Op::TypePointer | Op::TypeUntypedPointerKHR) {
                types.add(ty, |_| None);
            }
        }
        types
    }

    /// Lays out `ty`, after the types that it names. `constant` gives the value of a length.
    pub fn add(&mut self, ty: Id, constant: impl Fn(Id) -> Option<u64>) {
        let Some(mut layout) = self.lay_out(ty, constant) else {
            return;
        };
        if layout.depth <= MAX_DEPTH {
            layout.cells = layout.cells.min(MAX_CELLS + 1);
            self.positions[ty] = self.layouts.len() as u32;
            self.layouts.push(layout);
        }
    }

    fn lay_out(&self, ty: Id, constant: impl Fn(Id) -> Option<u64>) -> Option<Layout> {
        let module = self.module;
        let constant_at = |position: usize| constant(module.arg(ty, position));
        match module.op(ty) {
            Op::TypeVectorIdEXT => {
                use operands::TypeVectorIdEXT as Vector;
                let component = module.arg(ty, Vector::COMPONENT_TYPE);
                let count = constant_at(Vector::COMPONENT_COUNT)?;
                return self.sequence(ty, Form::Vector, component, Some(count));
            }
            Op::TypeCooperativeMatrixKHR => {
                use operands::TypeCooperativeMatrixKHR as Matrix;
                if constant_at(Matrix::SCOPE)? != u64::from(Scope::Subgroup.0) {
                    return None;
                }
                let rows = constant_at(Matrix::ROWS)?;
                let columns = constant_at(Matrix::COLUMNS)?;
                let share = rows
                    .checked_mul(columns)?
                    .div_ceil(self.subgroup_size.into());
                let component = module.arg(ty, Matrix::COMPONENT_TYPE);
                let form = Form::Cooperative { rows, columns };
                return self.sequence(ty, form, component, Some(share));
            }
            _ => {}
        }
        match module.type_info(ty) {
            Type::Void => self.structure(ty, std::iter::empty()),
            Type::Bool | Type::Int { .. } | Type::Float { .. } => {
                let scalar = Scalar::declared_by(module.op(ty), module.words(ty))?;
                Some(leaf_layout(scalar, Role::Number))
            }
            Type::Vector { component, count } => {
                self.sequence(ty, Form::Vector, component, Some(count.into()))
            }
            Type::Matrix { column, count } => {
                self.sequence(ty, Form::Matrix, column, Some(count.into()))
            }
            Type::Array { element, length } => {
                self.sequence(ty, Form::Array, element, Some(constant(length)?))
            }
            Type::RuntimeArray { element } => self.sequence(ty, Form::Array, element, None),
            Type::SampledImage { image } => self.sequence(ty, Form::Array, image, Some(2)),
            Type::Struct { members } => self.structure(ty, members.iter()),
            Type::Pointer { .. } => Some(leaf_layout(self.address, Role::Pointer)),
            Type::Opaque => Some(leaf_layout(self.address, Role::Handle)),
            _ => None,
        }
    }

    fn supported(&self, ty: Id) -> Option<&Layout> {
        (self.positions[ty] != 0).then(|| &self[ty])
    }

    fn sequence(&self, ty: Id, form: Form, element: Id, count: Option<u64>) -> Option<Layout> {
        let part = self.supported(element)?;
        let stated_stride = spirvana_interface::array_stride(self.module, ty.word());
        let stride = match (stated_stride, &part.kind) {
            (Some(stride), _) => stride,
            // In a shader, structs without a stride have a layout only as an array of descriptors.
            (None, Kind::Struct(_)) if !self.is_flat && self.is_block(element) => BUFFER_STRIDE,
            (None, _) => part.size,
        };
        let length = count.unwrap_or(0);
        let lanes = usize::try_from(length).unwrap_or(usize::MAX);
        let mut layout = Layout {
            kind: Kind::Sequence(Sequence {
                form,
                element,
                count,
                stride,
            }),
            cells: lanes.saturating_mul(part.cells),
            shape: None,
            scalar: part.scalar.filter(|_| form != Form::Array),
            size: length.saturating_mul(stride),
            alignment: part.alignment,
            depth: part.depth + 1,
        };
        match form {
            Form::Vector => {
                layout.shape = Shape::vector(part.scalar?, lanes);
                if self.is_flat {
                    // A vector of three takes the room of four.
                    layout.size = layout.size.checked_next_power_of_two()?;
                    layout.alignment = layout.size;
                }
            }
            Form::Matrix => layout.shape = Shape::matrix(part.scalar?, part.cells, lanes),
            Form::Array | Form::Cooperative { .. } => {}
        }
        Some(layout)
    }

    /// Whether `ty` is the struct of a whole buffer.
    pub fn is_block(&self, ty: Id) -> bool {
        self.module.has_decoration(ty, Decoration::Block)
            || self.module.has_decoration(ty, Decoration::BufferBlock)
    }

    fn structure(&self, ty: Id, member_types: impl Iterator<Item = Id>) -> Option<Layout> {
        let is_packed = self.module.has_decoration(ty, Decoration::CPacked);
        let mut layout = Layout {
            alignment: 1,
            ..Layout::default()
        };
        let mut members = Vec::new();
        for member_type in member_types {
            let part = self.supported(member_type)?;
            let alignment = if is_packed { 1 } else { part.alignment };
            let offset = layout.size.checked_next_multiple_of(alignment)?;
            members.push(Member {
                ty: member_type,
                first_cell: layout.cells,
                offset,
                matrix_stride: 0,
                is_row_major: false,
            });
            layout.cells = layout.cells.saturating_add(part.cells);
            layout.size = offset.saturating_add(part.size);
            layout.alignment = layout.alignment.max(alignment);
            layout.depth = layout.depth.max(part.depth + 1);
        }
        layout.size = layout.size.checked_next_multiple_of(layout.alignment)?;

        let stated = spirvana_interface::members(self.module, ty.word());
        for (member, stated) in members.iter_mut().zip(&stated) {
            member.offset = stated.offset.unwrap_or(member.offset);
            member.matrix_stride = stated.matrices.stride.unwrap_or(0).try_into().ok()?;
            member.is_row_major = stated.matrices.is_row_major;
        }
        if stated.iter().any(|member| member.offset.is_some()) {
            layout.size = members.iter().map(|member| self.end_of(member)).max()?;
        }
        layout.kind = Kind::Struct(members);
        Some(layout)
    }

    /// The offset just past the last byte of `member`, or of its start if it is a runtime array.
    fn end_of(&self, member: &Member) -> u64 {
        let mut ty = member.ty;
        let mut at = member.placed_in(Pointer::ORIGIN, member.offset);
        while let Kind::Sequence(Sequence {
            count: Some(count), ..
        }) = self[ty].kind
            && let Some(last) = self.part(ty, at, count.wrapping_sub(1), true)
        {
            (ty, at) = last;
        }
        at.address.saturating_add(self[ty].size)
    }

    /// Refuses a type that has no layout here.
    pub fn check_supported(&self, ty: Id) -> Result<&Layout> {
        self.supported(ty).ok_or_else(|| {
            let what = format!("this {}", self.module.op(ty));
            Fault::unsupported(what).located(ty)
        })
    }

    /// The cells of a value of type `ty`, if the interpreter can hold one.
    pub fn checked_cells(&self, ty: Id) -> Result<usize> {
        let layout = self.check_supported(ty)?;
        if layout.cells > MAX_CELLS {
            let what = format!("values of more than {MAX_CELLS} scalars");
            return Err(Fault::unsupported(what));
        }
        Ok(layout.cells)
    }

    /// How many parts a composite has. `None` for a runtime array.
    pub fn count(&self, ty: Id) -> Option<u64> {
        match &self[ty].kind {
            Kind::Sequence(sequence) => sequence.count,
            Kind::Struct(members) => Some(members.len() as u64),
            _ => Some(0),
        }
    }

    /// The type and place of part `index` of the `ty` at `at`, if it has such a part. Addresses
    /// count bytes if `in_bytes`, and otherwise cells.
    #[inline]
    pub fn part(&self, ty: Id, at: Pointer, index: u64, in_bytes: bool) -> Option<(Id, Pointer)> {
        match &self[ty].kind {
            Kind::Struct(members) => {
                let member = members.get(usize::try_from(index).ok()?)?;
                let distance = if in_bytes {
                    member.offset
                } else {
                    member.first_cell as u64
                };
                Some((member.ty, member.placed_in(at, distance)))
            }
            // An index is signed, so one with its top bit set is outside a runtime array too.
            Kind::Sequence(sequence) if index < sequence.count.unwrap_or(i64::MAX as u64) => {
                let stride = if in_bytes {
                    self.byte_stride(sequence, at)
                } else {
                    self[sequence.element].cells as u64
                };
                Some((sequence.element, at.advanced(index.checked_mul(stride)?)))
            }
            _ => None,
        }
    }

    #[inline]
    fn byte_stride(&self, sequence: &Sequence, at: Pointer) -> u64 {
        if at.matrix_stride == 0 {
            return sequence.stride;
        }
        match (sequence.form, at.is_row_major) {
            (Form::Matrix, false) | (Form::Vector, true) => at.matrix_stride.into(),
            (Form::Matrix, true) => {
                let scalar = self[sequence.element].scalar;
                byte_size(scalar.expect("a column is a vector"))
            }
            _ => sequence.stride,
        }
    }

    /// The runtime array that ends the struct `ty`, if one does.
    pub fn trailing_array(&self, ty: Id) -> Option<Sequence> {
        let Kind::Struct(members) = &self[ty].kind else {
            return None;
        };
        match self[members.last()?.ty].kind {
            Kind::Sequence(sequence) if sequence.count.is_none() => Some(sequence),
            _ => None,
        }
    }

    /// The cells, within a value of type `ty`, of the part that `indices` lead to.
    pub fn nested(&self, mut ty: Id, indices: &[u32]) -> Result<Range<usize>> {
        let mut at = Pointer::ORIGIN;
        for &index in indices {
            let part = self.part(ty, at, index.into(), false);
            (ty, at) = part.ok_or_else(|| Fault::undefined("an index is out of bounds"))?;
        }
        let start = at.address as usize;
        Ok(start..start + self[ty].cells)
    }

    /// Visits each cell of the `ty` at `at`, with its address.
    pub fn leaves(
        &self,
        ty: Id,
        at: Pointer,
        in_bytes: bool,
        visit: &mut impl FnMut(Leaf, u64) -> Result,
    ) -> Result {
        let layout = &self[ty];
        if let Kind::Leaf(leaf) = layout.kind {
            return visit(leaf, at.address);
        }
        // Empty structs can be nested and repeated beyond counting.
        if layout.cells == 0 {
            return Ok(());
        }
        for index in 0..self.count(ty).unwrap_or(0) {
            let Some((part, at)) = self.part(ty, at, index, in_bytes) else {
                return Err(Fault::undefined("the address overflows"));
            };
            self.leaves(part, at, in_bytes, visit)?;
        }
        Ok(())
    }

    /// What each cell of a value of type `ty` is.
    pub fn flattened(&self, ty: Id) -> Result<Vec<Leaf>> {
        let mut leaves = Vec::with_capacity(self.checked_cells(ty)?);
        self.leaves(ty, Pointer::ORIGIN, false, &mut |leaf, _| {
            leaves.push(leaf);
            Ok(())
        })?;
        Ok(leaves)
    }
}

impl Member {
    /// A pointer to this member, which lies `distance` into the struct at `whole`.
    #[inline]
    fn placed_in(&self, whole: Pointer, distance: u64) -> Pointer {
        Pointer {
            matrix_stride: self.matrix_stride,
            is_row_major: self.is_row_major,
            ..whole.advanced(distance)
        }
    }
}

fn leaf_layout(scalar: Scalar, role: Role) -> Layout {
    let computable = (role != Role::Handle).then_some(scalar);
    Layout {
        kind: Kind::Leaf(Leaf { scalar, role }),
        cells: 1,
        shape: computable.map(Shape::from),
        scalar: computable,
        size: byte_size(scalar),
        alignment: byte_size(scalar),
        depth: 0,
    }
}
