//! Holds the offsets and strides of one type to Vulkan's rules.

use std::fmt;

use rustc_hash::FxHashSet;
use spirvana_interface::{
    Extent, LayoutRules, Layouts, MatrixLayout, StructLayout, array_stride, scalar_size,
};

use super::rules::*;
use crate::prelude::*;

/// Checks types under one set of rules. The parts of a type must be checked before it.
pub(super) struct LayoutChecker<'a> {
    module: &'a Module<'a>,
    rules: Rules,
    layouts: Layouts,
    /// An array of matrices is checked for each way in which members lay those out.
    checked_matrix_arrays: FxHashSet<(u32, MatrixLayout)>,
}

#[derive(Clone, Copy)]
struct Rules {
    alignments: LayoutRules,
    /// Whether vectors need only the alignment of their components, if they do not straddle.
    is_relaxed: bool,
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let relaxed = if self.is_relaxed { "relaxed " } else { "" };
        match self.alignments {
            LayoutRules::Std140 => write!(f, "the {relaxed}uniform buffer layout (std140)"),
            LayoutRules::Std430 => write!(f, "the {relaxed}storage buffer layout (std430)"),
            _ => write!(f, "the scalar layout"),
        }
    }
}

/// A member whose offset is known.
struct Placed<'a> {
    index: u32,
    ty: Type<'a>,
    offset: u64,
    matrices: MatrixLayout,
    extent: Extent,
}

impl<'a> LayoutChecker<'a> {
    pub fn new(m: &'a Module<'a>, alignments: LayoutRules) -> Self {
        Self {
            module: m,
            rules: Rules {
                alignments,
                is_relaxed: m.options.relax_block_layout && alignments != LayoutRules::Scalar,
            },
            layouts: Layouts::with_descriptors(alignments, m.options.descriptor_layouts()),
            checked_matrix_arrays: FxHashSet::default(),
        }
    }

    /// Checks a structure or an array. A buffer's address is taken to be a multiple of 16.
    pub fn check(&mut self, ty: Type, starts_buffer: bool) -> Check {
        let rules = self.rules;
        let may_straddle = starts_buffer && rules.is_relaxed;
        if ty.is_array() {
            let plain = MatrixLayout::default();
            self.check_array(ty, plain)?;
            ensure!(
                !may_straddle || !self.extent(ty, plain).straddles_at(0),
                LAYOUT_STRADDLE,
                "in {ty}, an element puts a vector across a 16-byte boundary, which {rules} forbids"
            );
            return Ok(());
        }

        let layout = self.layouts.structure(self.module, ty.id);
        let members = self.by_offset(&layout);
        self.check_members(ty, &members)?;
        if may_straddle && layout.extent.straddles_at(0) {
            for Placed {
                index,
                offset,
                extent,
                ..
            } in members
            {
                ensure!(
                    !extent.straddles_at(offset),
                    LAYOUT_STRADDLE,
                    "in {ty}, member {index}, at offset {offset}, puts a vector across a 16-byte \
                     boundary, which {rules} forbids"
                );
            }
        }
        Ok(())
    }

    fn extent(&mut self, ty: Type, matrices: MatrixLayout) -> Extent {
        self.layouts.extent(self.module, ty.id, matrices)
    }

    /// The members in the order of their offsets, less those whose offset only the device knows.
    fn by_offset(&self, layout: &StructLayout) -> SmallVec<[Placed<'a>; 8]> {
        let mut members = SmallVec::<[Placed; 8]>::with_capacity(layout.members.len());
        for (index, &(member, extent)) in (0..).zip(&layout.members) {
            if let Some(offset) = member.offset {
                members.push(Placed {
                    index,
                    ty: self.module.ty(member.ty),
                    offset,
                    matrices: member.matrices,
                    extent,
                });
            }
        }
        members.sort_by_key(|member| member.offset);
        members
    }

    fn check_members(&mut self, ty: Type, members: &[Placed]) -> Check {
        let rules = self.rules;
        let mut previous: Option<&Placed> = None;
        for member in members {
            let &Placed { index, offset, .. } = member;
            if let Some(previous) = previous {
                self.check_neighbours(ty, previous, member)?;
            }
            let alignment = if rules.is_relaxed && member.ty.is_vector() {
                scalar_size(self.module, member.ty.element().id)
            } else {
                member.extent.alignment
            };
            let part = member.ty;
            ensure!(
                offset % alignment == 0,
                LAYOUT_ALIGNMENT
                    .about(part.id)
                    .vuid(descriptor_alignment_vuid(part.op)),
                "the offset of member {index} of {ty} must be a multiple of {alignment} in \
                 {rules}, found {offset}"
            );
            if part.without_arrays().is_matrix() {
                self.check_matrices(part, member.matrices)?;
            }
            previous = Some(member);
        }
        Ok(())
    }

    /// Checks that `member` stays clear of the one before it in memory.
    fn check_neighbours(&self, ty: Type, previous: &Placed, member: &Placed) -> Check {
        let rules = self.rules;
        let &Placed { index, offset, .. } = member;
        let start = previous.offset;
        ensure!(
            previous.ty.op != Op::TypeRuntimeArray,
            LAYOUT_OVERLAP.vuid("OpTypeRuntimeArray-04680"),
            "the runtime array in {ty} must have the largest offset, found {start} with another \
             member at {offset}"
        );
        let starts_from = |free: u64| {
            ensure!(
                offset >= free,
                LAYOUT_OVERLAP,
                "the offset of member {index} of {ty} must be at least {free} in {rules}, to \
                 clear the member before it, found {offset}"
            );
            Ok(())
        };

        let end = start.saturating_add(previous.extent.size);
        let is_aggregate = previous.ty.is_struct() || previous.ty.is_array();
        let is_matrix = previous.ty.is_matrix();
        if rules.alignments == LayoutRules::Scalar || !(is_aggregate || is_matrix) {
            return starts_from(end);
        }
        let padded_end = end.checked_next_multiple_of(previous.extent.alignment);
        let padded_end = padded_end.unwrap_or(u64::MAX);
        if is_matrix && previous.matrices.is_row_major {
            // HLSL's packing puts a member in the padding after the last row.
            self.module.warn(ty.def(), || starts_from(padded_end));
            return starts_from(end);
        }
        starts_from(padded_end)
    }

    /// Checks a member that is a matrix, or arrays of one, whose size depends on `layout`.
    fn check_matrices(&mut self, member: Type, layout: MatrixLayout) -> Check {
        let rules = self.rules;
        let matrix = member.without_arrays();
        let Some(stride) = layout.stride.map(u64::from) else {
            return Ok(());
        };
        let alignment = self.extent(matrix, layout).alignment;
        ensure!(
            stride % alignment == 0,
            LAYOUT_ALIGNMENT.about(matrix.id),
            "the MatrixStride of {matrix} must be a multiple of {alignment} in {rules}, found \
             {stride}"
        );
        let rows = matrix.element().count;
        let (_, lanes) = layout.vectors_and_lanes(matrix.count.into(), rows.into());
        let size = lanes * scalar_size(self.module, matrix.component().id);
        ensure!(
            stride >= size,
            LAYOUT_OVERLAP.about(matrix.id),
            "the MatrixStride of {matrix} must be at least {size}, the size of a {}, found \
             {stride}",
            if layout.is_row_major { "row" } else { "column" }
        );

        let mut array = member;
        while array.is_array() && self.checked_matrix_arrays.insert((array.id, layout)) {
            self.check_array(array, layout)?;
            array = array.element();
        }
        Ok(())
    }

    fn check_array(&mut self, ty: Type, matrices: MatrixLayout) -> Check {
        let rules = self.rules;
        let Some(stride) = array_stride(self.module, ty.id) else {
            return Ok(());
        };
        let element = self.extent(ty.element(), matrices);
        let alignment = rules.alignments.aggregate_alignment(element.alignment);
        ensure!(
            stride % alignment == 0,
            LAYOUT_ALIGNMENT.at(ty.def()),
            "the ArrayStride of {ty} must be a multiple of {alignment} in {rules}, found {stride}"
        );
        let least = element.size.max(1);
        ensure!(
            stride >= least,
            LAYOUT_OVERLAP.at(ty.def()),
            "the ArrayStride of {ty} must be at least {least}, the size of an element, found \
             {stride}"
        );
        Ok(())
    }
}

/// Vulkan's rule for the offset of a member with the opcode `op`, if it is a descriptor.
fn descriptor_alignment_vuid(op: Op) -> &'static str {
    match op {
        Op::TypeSampler => "RuntimeSpirv-samplerDescriptorAlignment-11476",
        Op::TypeImage => "RuntimeSpirv-imageDescriptorAlignment-11477",
        Op::TypeBufferEXT => "RuntimeSpirv-bufferDescriptorAlignment-11478",
        Op::TypeAccelerationStructureKHR => "RuntimeSpirv-bufferDescriptorAlignment-11479",
        Op::TypeTensorARM => "RuntimeSpirv-tensorDescriptorAlignment-11480",
        _ => "",
    }
}
