//! Vulkan's rules for offsets and strides.

use std::fmt;

use rustc_hash::FxHashMap;

use super::rules::*;
use crate::module::Decorated;
use crate::prelude::*;

/// Which of Vulkan's alignments members must have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Packing {
    /// GLSL's std140.
    Extended,
    /// GLSL's std430.
    Base,
    Scalar,
}

impl Packing {
    pub const ALL: [Self; 3] = [Self::Extended, Self::Base, Self::Scalar];
}

/// The room that a type takes.
#[derive(Clone, Copy)]
struct Extent {
    size: u64,
    alignment: u64,
    /// Bit `n` says that a vector in it straddles improperly if it starts `n` bytes after a multiple of 16.
    straddles: u16,
}

impl Extent {
    /// For a type whose size is unknown, or that is already reported.
    const UNKNOWN: Self = Self {
        size: 0,
        alignment: 1,
        straddles: 0,
    };

    /// `straddles` for something that has this at `offset`.
    fn straddles_at(self, offset: u64) -> u16 {
        self.straddles.rotate_right((offset % 16) as u32)
    }
}

/// What a member's decorations say about the matrices in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MatrixLayout {
    stride: u64,
    is_row_major: bool,
}

impl MatrixLayout {
    fn of(decorations: &[Decorated]) -> Option<Self> {
        let stride = value(decorations, Decoration::MatrixStride)?;
        Some(Self {
            stride,
            is_row_major: value(decorations, Decoration::RowMajor).is_some(),
        })
    }
}

/// The layouts of types under one packing.
pub(super) struct Layouts<'a> {
    module: &'a Module<'a>,
    packing: Packing,
    /// Whether vectors need only the alignment of their components, if they do not straddle.
    is_relaxed: bool,
    /// The structures and arrays that are checked. An array of matrices depends on the member that it is.
    extents: FxHashMap<(u32, Option<MatrixLayout>), Extent>,
}

/// Names the rules in messages.
impl fmt::Display for Layouts<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let relaxed = if self.is_relaxed { "relaxed " } else { "" };
        match self.packing {
            Packing::Extended => write!(f, "the {relaxed}uniform buffer layout (std140)"),
            Packing::Base => write!(f, "the {relaxed}storage buffer layout (std430)"),
            Packing::Scalar => write!(f, "the scalar layout"),
        }
    }
}

impl<'a> Layouts<'a> {
    pub fn new(module: &'a Module<'a>, packing: Packing) -> Self {
        let is_relaxed = module.options.relax_block_layout && packing != Packing::Scalar;
        Self {
            module,
            packing,
            is_relaxed,
            extents: FxHashMap::default(),
        }
    }

    /// Checks a structure or an array, after those inside it.
    pub fn check(&mut self, ty: Type, starts_buffer: bool) -> Check {
        let extent = match ty.op {
            Op::TypeStruct => self.structure(ty),
            _ if starts_buffer => self.extent(ty, None),
            _ => return Ok(()),
        };
        self.extents
            .insert((ty.id, None), *extent.as_ref().unwrap_or(&Extent::UNKNOWN));
        let straddles = extent?.straddles & 1 != 0;
        if !(starts_buffer && straddles) {
            return Ok(());
        }
        let members = self.members(ty)?;
        let culprit = members
            .iter()
            .find(|member| member.extent.straddles_at(member.offset) & 1 != 0);
        let part = culprit.map_or("an element".into(), |member| {
            format!("member {}, at offset {},", member.index, member.offset)
        });
        fail!(
            LAYOUT_STRADDLE,
            "in {ty}, {part} puts a vector across a 16-byte boundary, which {self} forbids"
        )
    }

    fn structure(&mut self, ty: Type) -> Check<Extent> {
        let mut whole = Extent {
            alignment: self.aggregate_alignment(1),
            ..Extent::UNKNOWN
        };
        let mut free = 0;
        check_runtime_array(self.module, ty)?;
        for Member {
            index,
            ty: part,
            offset,
            extent,
        } in self.members(ty)?
        {
            let alignment = if self.is_relaxed && part.is_vector() {
                scalar_size(part)
            } else {
                extent.alignment
            };
            ensure!(
                offset % alignment == 0,
                LAYOUT_ALIGNMENT.about(part.id),
                "the offset of member {index} of {ty} must be a multiple of {alignment} in {self}, found {offset}"
            );
            ensure!(
                offset >= free,
                LAYOUT_OVERLAP,
                "the offset of member {index} of {ty} must be at least {free} in {self}, to clear the member before it, found {offset}"
            );
            whole.size = offset.saturating_add(extent.size);
            whole.alignment = whole.alignment.max(extent.alignment);
            whole.straddles |= extent.straddles_at(offset);
            // SPIRV-Tools lets a member follow a row-major matrix closely, so modules that do are in use.
            let is_column_major = || {
                part.is_matrix()
                    && self
                        .module
                        .member_decoration(ty.id, index, Decoration::RowMajor)
                        .is_none()
            };
            let is_padded = self.packing != Packing::Scalar
                && (part.is_struct() || part.is_array() || is_column_major());
            free = whole
                .size
                .checked_next_multiple_of(if is_padded { alignment } else { 1 })
                .unwrap_or(u64::MAX);
        }
        Ok(whole)
    }

    /// The members of `ty` by offset, less those whose offset only the device knows.
    fn members<'t>(&mut self, ty: Type<'t>) -> Check<SmallVec<[Member<'t>; 8]>> {
        let mut members = SmallVec::<[Member; 8]>::with_capacity(ty.members().len());
        for (index, part, decorations) in ty.decorated_members() {
            match value(decorations, Decoration::Offset) {
                Some(offset) => members.push(Member {
                    index,
                    ty: part,
                    offset,
                    extent: self.extent(part, MatrixLayout::of(decorations))?,
                }),
                None if value(decorations, Decoration::OffsetIdEXT).is_some() => {}
                None => {
                    return fail!(
                        LAYOUT_MISSING,
                        "member {index} of {ty} needs an Offset, as it is laid out explicitly"
                    );
                }
            }
        }
        members.sort_by_key(|member| member.offset);
        Ok(members)
    }

    /// The extent of `ty`, whose structures are checked already.
    fn extent(&mut self, mut ty: Type, matrices: Option<MatrixLayout>) -> Check<Extent> {
        let matrices = matrices.filter(|_| ty.without_arrays().is_matrix());
        let mut arrays = SmallVec::<[Type; 4]>::new();
        while ty.is_array() && !self.extents.contains_key(&(ty.id, matrices)) {
            arrays.push(ty);
            ty = ty.element();
        }
        let mut extent = match ty.op {
            Op::TypeInt | Op::TypeFloat => self.vector(scalar_size(ty), 1),
            Op::TypeVector | Op::TypeVectorIdEXT => self.vector(scalar_size(ty), ty.count.into()),
            Op::TypeMatrix => self.matrix(ty, matrices)?,
            Op::TypePointer | Op::TypeUntypedPointerKHR => self.vector(8, 1),
            _ => self
                .extents
                .get(&(ty.id, matrices))
                .copied()
                .unwrap_or(Extent::UNKNOWN),
        };
        for &array in arrays.iter().rev() {
            extent = self.array(array, extent)?;
            self.extents.insert((array.id, matrices), extent);
        }
        Ok(extent)
    }

    fn vector(&self, component: u64, count: u64) -> Extent {
        let size = component * count;
        let alignment = if self.packing == Packing::Scalar {
            component
        } else {
            component * count.next_power_of_two().min(4)
        };
        // It may start at a multiple of 16, or wherever it ends before the next.
        let straddles = if self.is_relaxed && count > 1 {
            u32::MAX << (17 - size.min(16))
        } else {
            0
        };
        Extent {
            size,
            alignment,
            straddles: straddles as u16,
        }
    }

    fn matrix(&self, ty: Type, layout: Option<MatrixLayout>) -> Check<Extent> {
        let (component, columns, rows) = (
            scalar_size(ty),
            u64::from(ty.count),
            u64::from(ty.element().count),
        );
        let Some(MatrixLayout {
            stride,
            is_row_major,
        }) = layout
        else {
            return Ok(Extent {
                alignment: component,
                ..Extent::UNKNOWN
            });
        };
        let (lines, length) = if is_row_major {
            (rows, columns)
        } else {
            (columns, rows)
        };
        let line = self.vector(component, length);
        let alignment = self.aggregate_alignment(line.alignment);
        ensure!(
            stride % alignment == 0,
            LAYOUT_ALIGNMENT.about(ty.id),
            "the MatrixStride of {ty} must be a multiple of {alignment} in {self}, found {stride}"
        );
        Ok(Extent {
            size: lines.saturating_sub(1) * stride + line.size,
            alignment,
            straddles: 0,
        })
    }

    fn array(&mut self, ty: Type, element: Extent) -> Check<Extent> {
        let (module, alignment) = (self.module, self.aggregate_alignment(element.alignment));
        let Some(stride) = value(module.decorations(ty.id), Decoration::ArrayStride) else {
            // Only the device knows the size of a descriptor.
            let is_exempt = ty.contains(Contains::DESCRIPTOR) || ty.is_block_array();
            ensure!(
                is_exempt,
                LAYOUT_MISSING.at(ty.def()),
                "{ty} needs an ArrayStride, as it is laid out explicitly"
            );
            return Ok(Extent {
                alignment,
                ..Extent::UNKNOWN
            });
        };
        ensure!(
            stride % alignment == 0,
            LAYOUT_ALIGNMENT.at(ty.def()),
            "the ArrayStride of {ty} must be a multiple of {alignment} in {self}, found {stride}"
        );
        ensure!(
            stride >= element.size.max(1) || self.can_interleave(ty, stride)?,
            LAYOUT_OVERLAP.at(ty.def()),
            "the ArrayStride of {ty} must be at least {}, the size of an element, found {stride}",
            element.size.max(1)
        );
        let count = u64::from(ty.count);
        let size = count
            .checked_sub(1)
            .map_or(0, |before_last| before_last * stride + element.size);
        // Only a vector that is a member can straddle, not one that is an element.
        let repeats = if ty.element().is_vector() {
            0
        } else {
            count.clamp(1, 16)
        };
        let straddles =
            (0..repeats).fold(0, |all, index| all | element.straddles_at(index * stride));
        Ok(Extent {
            size,
            alignment,
            straddles,
        })
    }

    /// Whether the elements of `array` are structures whose members past `stride` fall into the gaps of later ones.
    /// SPIRV-Tools takes a structure to end with the member that is declared last, so that one must fit.
    fn can_interleave(&mut self, array: Type, stride: u64) -> Check<bool> {
        let members = if array.element().is_struct() {
            self.members(array.element())?
        } else {
            return Ok(false);
        };
        let end = |member: &Member| member.offset.saturating_add(member.extent.size);
        if stride == 0
            || members
                .iter()
                .max_by_key(|member| member.index)
                .is_none_or(|last| end(last) > stride)
        {
            return Ok(false);
        }
        // Members that lie further apart than the first element and the last cannot meet.
        let reach = u64::from(array.count)
            .checked_sub(1)
            .map_or(u64::MAX, |before_last| before_last * stride);
        Ok(members
            .chunk_by(|a, b| b.offset.saturating_sub(end(a)) < reach)
            .all(|near| {
                let mut folded: Vec<_> = near
                    .iter()
                    .map(|member| (member.offset % stride, member.extent.size))
                    .collect();
                folded.sort_unstable();
                folded.push((folded[0].0 + stride, 0));
                folded
                    .array_windows()
                    .all(|&[(start, size), (next, _)]| size <= next - start)
            }))
    }

    fn aggregate_alignment(&self, alignment: u64) -> u64 {
        if self.packing == Packing::Extended {
            alignment.next_multiple_of(16)
        } else {
            alignment
        }
    }
}

struct Member<'a> {
    index: u32,
    ty: Type<'a>,
    offset: u64,
    extent: Extent,
}

/// A runtime array has no end, so nothing can lie after it.
fn check_runtime_array(m: &Module, ty: Type) -> Check {
    let offset = |member| value(m.member_decorations(ty.id, member), Decoration::Offset);
    if m.is_vulkan()
        && let Some(member) = ty
            .members()
            .position(|member| member.op == Op::TypeRuntimeArray)
        && let Some(start) = offset(member as u32)
        && let Some(later) = (0..ty.count)
            .filter_map(offset)
            .find(|&other| other > start)
    {
        return fail!(
            LAYOUT_OVERLAP.vuid("OpTypeRuntimeArray-04680"),
            "the runtime array in {ty} must have the largest offset, found {start} with another member at {later}"
        );
    }
    Ok(())
}

fn scalar_size(ty: Type) -> u64 {
    u64::from(ty.width / 8).max(1)
}

fn value(decorations: &[Decorated], kind: Decoration) -> Option<u64> {
    decorations
        .iter()
        .find(|decorated| decorated.kind == kind)
        .map(|decorated| decorated.value().into())
}
