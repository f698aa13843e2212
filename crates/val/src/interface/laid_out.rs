//! Which types need an explicit layout, and under which rules.
//!
//! Types are declared from the inside out. One pass backward hands each demand on to the parts of a type, and one
//! pass forward meets them, so a type is looked at once for each set of rules however often it is used.

use super::layout::{Layouts, Packing};
use super::rules::*;
use crate::memory::Variable;
use crate::prelude::*;

/// What is asked of a type, as a set of bits.
#[derive(Clone, Copy, Default)]
struct Demands(u8);

impl Demands {
    /// Every member has an offset.
    const OFFSETS: u8 = 1;
    /// Every member that is an array or a matrix has its stride.
    const STRIDES: u8 = 1 << 1;

    /// The type follows the rules of `packing`.
    fn follows(packing: Packing) -> u8 {
        1 << (2 + packing as u8)
    }

    /// The type starts a buffer, whose address is taken to be a multiple of 16, and follows the rules of `packing`.
    fn starts(packing: Packing) -> u8 {
        Self::follows(packing) << Packing::ALL.len()
    }

    fn has(self, bit: u8) -> bool {
        self.0 & bit != 0
    }
}

pub(super) fn check(m: &Module) {
    let aggregates = || m.types().filter(|ty| ty.is_struct() || ty.is_array());
    let mut demands = SmallVec::<[Demands; 128]>::from_elem(Demands::default(), m.types().len());
    let demand = |demands: &mut [Demands], ty: Type, bits| {
        if ty.is_struct() || ty.is_array() {
            demands[ty.position()].0 |= bits;
        }
    };
    find_roots(m, |ty, bits| demand(&mut demands, ty, bits));
    let inherited = Packing::ALL
        .iter()
        .fold(Demands::OFFSETS, |bits, &packing| {
            bits | Demands::follows(packing)
        });
    for ty in aggregates().rev() {
        // SPIRV-Tools looks for missing strides through no array, and modules for other clients rely on that.
        let strides = if ty.is_struct() || m.is_vulkan() {
            Demands::STRIDES
        } else {
            0
        };
        let bits = demands[ty.position()].0 & (inherited | strides);
        if bits != 0 {
            ty.members()
                .for_each(|member| demand(&mut demands, member, bits));
            demand(&mut demands, ty.element(), bits);
        }
    }
    let mut layouts = Packing::ALL.map(|packing| Layouts::new(m, packing));
    for ty in aggregates() {
        let demands = demands[ty.position()];
        if demands.has(Demands::OFFSETS)
            && let failure @ Err(_) = check_presence(m, ty, demands.has(Demands::STRIDES))
        {
            m.report(ty.def(), failure);
            continue;
        }
        for (layouts, packing) in layouts.iter_mut().zip(Packing::ALL) {
            if demands.has(Demands::follows(packing)) {
                m.report(
                    ty.def(),
                    layouts.check(ty, demands.has(Demands::starts(packing))),
                );
            }
        }
    }
}

/// Calls `demand` for the types that memory with an explicit layout is declared or accessed as.
fn find_roots<'a>(m: &'a Module, mut demand: impl FnMut(Type<'a>, u8)) {
    for variable in m
        .global_variables
        .iter()
        .map(|&inst| Variable::new(m, inst))
    {
        let is_workgroup = variable.storage == StorageClass::Workgroup;
        let block = if is_workgroup {
            variable.data
        } else {
            variable.data.without_outer_array()
        };
        let is_block = if variable.storage == StorageClass::Uniform {
            block.is_any_block()
        } else {
            block.is_block()
        };
        if is_block && (!is_workgroup || m.has(Capability::WorkgroupMemoryExplicitLayoutKHR)) {
            let bits = packing_demands(m, variable.storage, block);
            let packed = if m.is_vulkan() && !m.options.skip_block_layout {
                bits
            } else {
                0
            };
            demand(
                block,
                if bits == 0 {
                    0
                } else {
                    Demands::OFFSETS | Demands::STRIDES | packed
                },
            );
        }
    }
    let has_untyped = m.is_vulkan() && m.has(Capability::UntypedPointersKHR);
    if m.options.skip_block_layout
        || !has_untyped && !m.has(Capability::PhysicalStorageBufferAddresses)
    {
        return;
    }
    for inst in m.instructions() {
        let result = m.result_type(inst);
        let (pointer, ty) = match inst.op {
            _ if result.storage == Some(StorageClass::PhysicalStorageBuffer)
                && result.op == Op::TypePointer =>
            {
                (result, result.pointee())
            }
            _ if !has_untyped => continue,
            Op::Load => (m.arg_type(inst, 0), result),
            Op::Store => (m.arg_type(inst, 0), m.arg_type(inst, 1)),
            op if op == Op::UntypedArrayLengthKHR || op.is_untyped_access_chain() => {
                (m.arg_type(inst, 1), m.ty(inst.arg(0)))
            }
            _ => continue,
        };
        let is_described = pointer.op == Op::TypePointer
            && matches!(inst.op, Op::Load | Op::Store)
            && pointer != result;
        if let Some(storage) = pointer.storage.filter(|_| !is_described) {
            let ty = if ty.is_block_array() {
                ty.element()
            } else {
                ty
            };
            demand(ty, packing_demands(m, storage, ty));
        }
    }
}

/// The demand that `ty` start a buffer in `storage`; none if that has no explicit layout.
fn packing_demands(m: &Module, storage: StorageClass, ty: Type) -> u8 {
    let options = &m.options;
    let packing = match storage {
        StorageClass::Workgroup if options.workgroup_scalar_block_layout => Packing::Scalar,
        StorageClass::Workgroup => Packing::Base,
        StorageClass::Uniform
        | StorageClass::StorageBuffer
        | StorageClass::PhysicalStorageBuffer
        | StorageClass::PushConstant => {
            let is_uniform_block = storage == StorageClass::Uniform && !ty.is_buffer_block();
            if options.scalar_block_layout {
                Packing::Scalar
            } else if is_uniform_block && !options.uniform_buffer_standard_layout {
                Packing::Extended
            } else {
                Packing::Base
            }
        }
        _ => return 0,
    };
    Demands::follows(packing) | Demands::starts(packing)
}

fn check_presence(m: &Module, ty: Type, needs_strides: bool) -> Check {
    use Decoration as D;
    for (index, member, decorations) in ty.decorated_members() {
        let has = |kinds: &[Decoration]| {
            decorations
                .iter()
                .any(|decorated| kinds.contains(&decorated.kind))
        };
        let has_matrix = needs_strides
            && member.contains(Contains::MATRIX)
            && member.without_arrays().is_matrix();
        let lacks_stride = || {
            !m.has_decoration(member.id, D::ArrayStride)
                && !m.has_decoration(member.id, D::ArrayStrideIdEXT)
        };
        let missing = match () {
            () if !has(&[D::Offset, D::OffsetIdEXT]) => "an Offset",
            () if needs_strides && member.op == Op::TypeArray && lacks_stride() => {
                "an ArrayStride on its type"
            }
            () if has_matrix && !has(&[D::MatrixStride]) => "a MatrixStride",
            () if has_matrix && !has(&[D::RowMajor, D::ColMajor]) => "RowMajor or ColMajor",
            () => continue,
        };
        return fail!(
            LAYOUT_MISSING.about(member.id),
            "member {index} of {ty} needs {missing}, as it is laid out explicitly"
        );
    }
    Ok(())
}
