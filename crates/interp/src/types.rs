//! Types after specialization: how many cells each has, and where its parts lie in memory.

use spirvana_eval::{Scalar, Shape};
use spirvana_ir::prelude::*;

use crate::cell::{Fault, MatrixLayout, Pointer, Region, Result};

/// The most cells in one value, one call, or the variables of one invocation.
pub(crate) const MAX_CELLS: usize = 1 << 20;
/// Walks over a type recurse, so its depth is limited.
const MAX_DEPTH: u8 = 64;
pub(crate) const ADDRESS: Scalar = Scalar::Int(64);

#[derive(Clone, Default)]
pub(crate) struct Layout {
    pub kind: Kind,
    /// Saturated above [`MAX_CELLS`]. A runtime array has none.
    pub cells: usize,
    /// For the types that `eval` computes on.
    pub shape: Option<Shape>,
    depth: u8,
}

#[derive(Clone, Default)]
pub(crate) enum Kind {
    #[default]
    Unsupported,
    Leaf(Leaf),
    /// A vector, a matrix, an array, or the image and sampler of a sampled image.
    Sequence {
        element: Id,
        count: Option<u64>,
        stride: u64,
    },
    Struct(Vec<Member>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Leaf {
    Number(Scalar),
    Pointer,
    Handle,
}

impl Leaf {
    pub fn scalar(self) -> Scalar {
        if let Self::Number(scalar) = self {
            scalar
        } else {
            ADDRESS
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub ty: Id,
    first_cell: usize,
    offset: u32,
    matrix: MatrixLayout,
}

/// The type of the scalar `value`.
pub(crate) fn scalar_of(module: &Module, value: Id) -> Option<Scalar> {
    Scalar::declared_by(module.op(module.ty(value)), module.words(module.ty(value)))
}

/// The bytes that a scalar takes in a buffer.
pub(crate) fn byte_size(scalar: Scalar) -> u64 {
    if scalar == Scalar::Bool {
        4
    } else {
        scalar.width().div_ceil(8).into()
    }
}

pub(crate) struct Types<'m> {
    module: &'m Module,
    /// For a type, its position in `layouts`; zero is the unsupported one.
    positions: IdMap<u32>,
    layouts: Vec<Layout>,
}

impl std::ops::Index<Id> for Types<'_> {
    type Output = Layout;

    #[inline]
    fn index(&self, ty: Id) -> &Layout {
        &self.layouts[self.positions[ty] as usize]
    }
}

impl<'m> Types<'m> {
    pub fn new(module: &'m Module) -> Self {
        let mut types = Self {
            module,
            positions: IdMap::new(module),
            layouts: vec![Layout::default()],
        };
        // A struct may name a pointer type before its definition.
        for ty in module
            .section(Section::Globals)
            .filter(|&ty| module.op(ty) == Op::TypePointer)
        {
            types.add(ty, |_| None);
        }
        types
    }

    /// Lays out `ty`, after the types and `constant`s that it names.
    pub fn add(&mut self, ty: Id, constant: impl Fn(Id) -> Option<u64>) {
        if let Some(layout) = self
            .lay_out(ty, constant)
            .filter(|layout| layout.depth <= MAX_DEPTH)
        {
            self.positions[ty] = self.layouts.len() as u32;
            self.layouts.push(Layout {
                cells: layout.cells.min(MAX_CELLS + 1),
                ..layout
            });
        }
    }

    fn lay_out(&self, ty: Id, constant: impl Fn(Id) -> Option<u64>) -> Option<Layout> {
        let module = self.module;
        let leaf = |leaf: Leaf| Layout {
            kind: Kind::Leaf(leaf),
            cells: 1,
            shape: Some(leaf.scalar().into()),
            depth: 0,
        };
        match module.type_info(ty) {
            Type::Void => self.structure(ty, std::iter::empty()),
            Type::Bool | Type::Int { .. } | Type::Float { .. } => Some(leaf(Leaf::Number(
                Scalar::declared_by(module.op(ty), module.words(ty))?,
            ))),
            Type::Vector { component, count }
            | Type::Matrix {
                column: component,
                count,
            } => {
                let part = self[component].shape?;
                let shape = match part.rows() {
                    1 => Shape::vector(part.scalar(), count as usize),
                    rows => Shape::matrix(part.scalar(), rows, count as usize),
                };
                Some(Layout {
                    shape,
                    ..self.sequence(ty, component, Some(count.into()))?
                })
            }
            Type::Array { element, length } => self.sequence(ty, element, Some(constant(length)?)),
            Type::RuntimeArray { element } => self.sequence(ty, element, None),
            Type::SampledImage { image } => self.sequence(ty, image, Some(2)),
            Type::Struct { members } => self.structure(ty, members.iter()),
            Type::Pointer { pointee, .. } => pointee.some().map(|_| leaf(Leaf::Pointer)),
            Type::Opaque => Some(Layout {
                shape: None,
                ..leaf(Leaf::Handle)
            }),
            Type::Cooperative { .. } | Type::Function { .. } => None,
        }
    }

    fn supported(&self, ty: Id) -> Option<&Layout> {
        (self.positions[ty] != 0).then(|| &self[ty])
    }

    fn sequence(&self, ty: Id, element: Id, count: Option<u64>) -> Option<Layout> {
        let part = self.supported(element)?;
        let implied_stride = match part.kind {
            Kind::Leaf(leaf) => byte_size(leaf.scalar()),
            Kind::Sequence { count, stride, .. } => stride.saturating_mul(count.unwrap_or(1)),
            // Structs without a stride are in explicit memory only as an array of descriptors.
            _ => Region::BUFFER_STRIDE,
        };
        let stride = self
            .module
            .decoration_value(ty, Decoration::ArrayStride)
            .map_or(implied_stride, u64::from);
        let cells = count
            .unwrap_or(0)
            .saturating_mul(part.cells as u64)
            .try_into()
            .unwrap_or(usize::MAX);
        Some(Layout {
            kind: Kind::Sequence {
                element,
                count,
                stride,
            },
            cells,
            shape: None,
            depth: part.depth + 1,
        })
    }

    fn structure(&self, ty: Id, types: impl Iterator<Item = Id>) -> Option<Layout> {
        let (mut members, mut cells, mut depth) = (Vec::new(), 0usize, 0);
        for ty in types {
            let part = self.supported(ty)?;
            members.push(Member {
                ty,
                first_cell: cells,
                offset: 0,
                matrix: MatrixLayout::default(),
            });
            (cells, depth) = (cells.saturating_add(part.cells), depth.max(part.depth + 1));
        }
        for found in self.module.decorations(ty) {
            let Some(member) = found
                .member
                .and_then(|index| members.get_mut(index as usize))
            else {
                continue;
            };
            match (found.kind, found.parameters) {
                (Decoration::Offset, &[offset]) => member.offset = offset,
                (Decoration::MatrixStride, &[stride]) => {
                    member.matrix.stride = stride.try_into().ok()?
                }
                (Decoration::RowMajor, _) => member.matrix.is_row_major = true,
                _ => {}
            }
        }
        Some(Layout {
            kind: Kind::Struct(members),
            cells,
            shape: None,
            depth,
        })
    }

    /// The cells of a value of type `ty`, if the interpreter can hold one.
    pub fn checked_cells(&self, ty: Id) -> Result<usize> {
        match self.supported(ty) {
            Some(layout) if layout.cells <= MAX_CELLS => Ok(layout.cells),
            Some(_) => Err(Fault::unsupported(format_args!(
                "values of more than {MAX_CELLS} scalars"
            ))),
            None => {
                Err(Fault::unsupported(format_args!("this {}", self.module.op(ty))).located(ty))
            }
        }
    }

    /// How many parts a composite has. None for a runtime array.
    pub fn count(&self, ty: Id) -> Option<u64> {
        match &self[ty].kind {
            Kind::Sequence { count, .. } => *count,
            Kind::Struct(members) => Some(members.len() as u64),
            _ => Some(0),
        }
    }

    /// The type and place of part `index` of the `ty` at `at`. None if it has no such part.
    #[inline]
    pub fn part(
        &self,
        ty: Id,
        at: Pointer,
        index: u64,
        is_explicit: bool,
    ) -> Option<(Id, Pointer)> {
        let (part, distance, matrix) = match self[ty].kind {
            Kind::Struct(ref members) => {
                let member = members.get(usize::try_from(index).ok()?)?;
                (
                    member.ty,
                    if is_explicit {
                        member.offset.into()
                    } else {
                        member.first_cell as u64
                    },
                    member.matrix,
                )
            }
            Kind::Sequence {
                element,
                count,
                stride,
            } if index < count.unwrap_or(i64::MAX as u64) => {
                let stride = match (is_explicit, self[ty].shape) {
                    (false, _) => self[element].cells as u64,
                    (true, Some(shape)) if (shape.columns() > 1) != at.matrix.is_row_major => {
                        at.matrix.stride.into()
                    }
                    (true, Some(shape)) => byte_size(shape.scalar()),
                    (true, None) => stride,
                };
                (element, index.checked_mul(stride)?, at.matrix)
            }
            _ => return None,
        };
        Some((
            part,
            Pointer {
                address: at.address.checked_add(distance)?,
                matrix,
                ..at
            },
        ))
    }

    /// The cells, within a value of type `ty`, of the part that `indices` lead to.
    pub fn nested(&self, ty: Id, indices: &[u32]) -> Result<std::ops::Range<usize>> {
        let start = (ty, Pointer::new(Region::INVOCATION, 0));
        let found = indices.iter().try_fold(start, |(ty, at), &index| {
            self.part(ty, at, index.into(), false)
        });
        let (part, at) = found.ok_or_else(|| Fault::undefined("an index is out of bounds"))?;
        Ok(at.address as usize..at.address as usize + self[part].cells)
    }

    /// Visits each cell of the `ty` at `at`, with its address.
    pub fn leaves(
        &self,
        ty: Id,
        at: Pointer,
        is_explicit: bool,
        visit: &mut impl FnMut(Leaf, u64) -> Result,
    ) -> Result {
        if let Kind::Leaf(leaf) = self[ty].kind {
            return visit(leaf, at.address);
        }
        // Empty structs can be nested and repeated beyond counting.
        let count = self.count(ty).filter(|_| self[ty].cells != 0).unwrap_or(0);
        (0..count).try_for_each(|index| {
            let (part, at) = self
                .part(ty, at, index, is_explicit)
                .ok_or_else(|| Fault::undefined("the address overflows"))?;
            self.leaves(part, at, is_explicit, visit)
        })
    }

    /// What each cell of a value of type `ty` is.
    pub fn flattened(&self, ty: Id) -> Result<Vec<Leaf>> {
        let mut leaves = Vec::with_capacity(self.checked_cells(ty)?);
        self.leaves(
            ty,
            Pointer::new(Region::INVOCATION, 0),
            false,
            &mut |leaf, _| {
                leaves.push(leaf);
                Ok(())
            },
        )?;
        Ok(leaves)
    }
}
