//! Constants, specialization constants and undefined values.

use spirvana_grammar::Class;

use super::rules::*;
use super::types::is_descriptor;
use crate::prelude::*;

pub(super) fn check(m: &Module, inst: Instruction) -> Check {
    let ty = m.result_type(inst);
    match inst.op {
        Op::Constant | Op::SpecConstant => literal(ty, inst.args())?,
        Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => {
            expect!(ty.is_bool(), CONSTANT_TYPE, "Result Type", ty, "a Boolean");
        }
        Op::ConstantSampler => {
            expect!(
                ty.op == Op::TypeSampler,
                CONSTANT_TYPE,
                "Result Type",
                ty,
                "a sampler"
            );
        }
        Op::ConstantNull => {
            ensure!(
                !ty.contains(Contains::NO_NULL),
                CONSTANT_TYPE.about(ty.id),
                "{ty} has no null value"
            );
        }
        Op::ConstantSizeOfEXT => {
            expect!(
                ty.is_int_of(32) || ty.is_int_of(64),
                CONSTANT_TYPE,
                "Result Type",
                ty,
                "a 32-bit or 64-bit integer"
            );
            let measured = m.ty(views::ConstantSizeOfEXT::read(inst.args()).ty);
            expect!(
                is_descriptor(measured.op),
                CONSTANT_TYPE,
                "Type",
                measured,
                "a descriptor type"
            );
        }
        Op::GraphConstantARM => {
            expect!(
                ty.op == Op::TypeTensorARM,
                GRAPH_CONSTANT,
                "Result Type",
                ty,
                "a tensor"
            );
        }
        Op::ConstantComposite
        | Op::SpecConstantComposite
        | Op::ConstantCompositeReplicateEXT
        | Op::SpecConstantCompositeReplicateEXT => composite(m, inst, ty)?,
        Op::ConstantDataKHR | Op::SpecConstantDataKHR => return data(m, inst, ty),
        Op::ConstantFunctionPointerINTEL => function_pointer(m, inst, ty)?,
        Op::SpecConstantOp => operation(m, inst.operation())?,
        _ => {}
    }
    arithmetic_type(ty)
}

pub(super) fn undefined(m: &Module, inst: Instruction) -> Check {
    let ty = m.result_type(inst);
    ensure!(!ty.is_void(), CONSTANT_TYPE, "no value has the void type");
    if inst.op == Op::Undef && m.is_vulkan() {
        // Optimizers make these for a handle that is not set on every path.
        m.warn(inst, || undefined_descriptor(ty));
    }
    arithmetic_type(ty)
}

fn undefined_descriptor(ty: Type) -> Check {
    let is_handle = matches!(
        ty.op,
        Op::TypeImage
            | Op::TypeSampler
            | Op::TypeSampledImage
            | Op::TypeAccelerationStructureKHR
            | Op::TypeTensorARM
    );
    ensure!(
        !is_handle,
        CONSTANT_TYPE.vuid("OpUndef-12464").about(ty.id),
        "in Vulkan a descriptor such as {ty} cannot be undefined"
    );
    Ok(())
}

fn function_pointer(m: &Module, inst: Instruction, ty: Type) -> Check {
    let id = views::ConstantFunctionPointerINTEL::read(inst.args()).function;
    let function = m.def(id);
    ensure!(
        function.op == Op::Function,
        CONSTANT_TYPE.about(id),
        "{} is not a function",
        m.name(id)
    );
    let signature = m.ty(views::Function::read(function.args()).signature);
    let is_untyped = ty.op == Op::TypeUntypedPointerKHR;
    expect!(
        is_untyped || ty.pointee() == signature,
        CONSTANT_TYPE,
        "Result Type",
        ty,
        "a pointer to {signature}"
    );
    Ok(())
}

/// The capabilities for storing small numbers give no way to make one.
fn arithmetic_type(ty: Type) -> Check {
    ensure!(
        !ty.contains(Contains::STORAGE_ONLY),
        CONSTANT_SMALL_TYPE.about(ty.id),
        "making a value of {ty} needs the capability Int8, Int16 or Float16 for its numbers"
    );
    Ok(())
}

/// Checks the bits above the number of the type `ty` that `words` hold.
pub(super) fn literal(ty: Type, words: &[u32]) -> Check {
    let last = words[words.len() - 1];
    let unused = (u32::BITS - ty.width % u32::BITS) % u32::BITS;
    let extended = if ty.signed {
        ((last << unused) as i32 >> unused) as u32
    } else {
        last << unused >> unused
    };
    ensure!(
        last == extended,
        LITERAL_PADDING.about(ty.id),
        "a literal of {} bits must be stored as {extended:#010x}, found {last:#010x}",
        ty.width
    );
    Ok(())
}

fn composite(m: &Module, inst: Instruction, ty: Type) -> Check {
    let is_uniform = ty.is_vector()
        || ty.is_cooperative_matrix()
        || matches!(ty.op, Op::TypeMatrix | Op::TypeArray);
    expect!(
        is_uniform || ty.is_struct() || ty.op == Op::TypeTensorARM,
        CONSTANT_TYPE,
        "Result Type",
        ty,
        "a composite"
    );
    let is_replicated = matches!(
        inst.op,
        Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT
    );
    let expected = match ty.op {
        // In a long composite, further instructions may hold more constituents.
        _ if is_replicated || m.has(Capability::LongCompositesINTEL) => None,
        Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => Some(1),
        Op::TypeTensorARM => tensor_shape(m, ty).next().flatten(),
        _ => Some(ty.count.into()).filter(|&count| count != 0 || ty.is_struct()),
    };
    let found = inst.args().len() as u64;
    if let Some(expected) = expected {
        ensure!(
            found == expected,
            CONSTANT_CONSTITUENTS.about(ty.id),
            "{ty} needs {expected} constituents, found {found}"
        );
    }

    for (position, &id) in (0..).zip(inst.args()) {
        constituent_origin(m, inst, id)?;
        match ty.op {
            Op::TypeStruct if is_replicated => {
                ty.members()
                    .try_for_each(|member| constituent_type(m, id, member))?;
            }
            Op::TypeStruct => constituent_type(m, id, ty.member(position))?,
            Op::TypeTensorARM if tensor_rank(m, ty) != Some(1) => {
                let found = m.type_of(id);
                let fills_with_scalar = is_replicated && found == ty.element();
                if !fills_with_scalar {
                    tensor_slice(m, ty, found)?;
                }
            }
            _ => constituent_type(m, id, ty.element())?,
        }
    }
    Ok(())
}

#[inline]
fn constituent_origin(m: &Module, composite: Instruction, id: u32) -> Check {
    let op = m.def(id).op;
    ensure!(
        op.is_constant() || matches!(op, Op::Undef | Op::PoisonKHR),
        CONSTANT_CONSTITUENTS.about(id),
        "{} is not a constant",
        m.name(id)
    );
    ensure!(
        !op.is_spec_constant() || composite.op.is_spec_constant(),
        CONSTANT_CONSTITUENTS.about(id),
        "{} cannot hold the specialization constant {}",
        composite.op,
        m.name(id)
    );
    Ok(())
}

#[inline]
fn constituent_type(m: &Module, id: u32, expected: Type) -> Check {
    let found = m.type_of(id);
    expect!(
        found == expected,
        CONSTANT_CONSTITUENTS.about(id),
        format_args!("the type of {}", m.name(id)),
        found,
        "{expected}"
    );
    Ok(())
}

fn tensor_rank(m: &Module, tensor: Type) -> Option<u64> {
    m.constant(views::TypeTensorARM::read(tensor.def().args()).rank?)
}

/// The size of each dimension, from the outermost. A shape that is not known has none.
fn tensor_shape<'a>(m: &'a Module, tensor: Type<'a>) -> impl Iterator<Item = Option<u64>> {
    let shape = m.def(tensor.def().arg(views::TypeTensorARM::SHAPE));
    let sizes = if shape.op == Op::ConstantComposite {
        shape.args()
    } else {
        &[]
    };
    sizes.iter().map(|&size| m.constant(size))
}

/// A constituent of a tensor is that tensor without its outermost dimension.
fn tensor_slice(m: &Module, whole: Type, slice: Type) -> Check {
    let Some(rank) = tensor_rank(m, whole) else {
        return Ok(());
    };
    let is_same_kind = slice.op == Op::TypeTensorARM && slice.element() == whole.element();
    let rank_fits = tensor_rank(m, slice).is_none_or(|inner| inner == rank - 1);
    let mut sizes = tensor_shape(m, whole).skip(1).zip(tensor_shape(m, slice));
    let sizes_fit =
        sizes.all(|(outer, inner)| outer.is_none() || inner.is_none() || outer == inner);
    expect!(
        is_same_kind && rank_fits && sizes_fit,
        CONSTANT_CONSTITUENTS,
        "a constituent",
        slice,
        "a tensor like {whole} without its outermost dimension"
    );
    Ok(())
}

fn data(m: &Module, inst: Instruction, ty: Type) -> Check {
    expect!(
        ty.op == Op::TypeArray && ty.element().is_int(),
        CONSTANT_DATA,
        "Result Type",
        ty,
        "an array of integers"
    );
    ensure!(
        !m.has_decoration(ty.id, Decoration::ArrayStride),
        CONSTANT_DATA.about(ty.id),
        "data is packed, so {ty} cannot have an ArrayStride"
    );
    let found = inst.args().len() as u64;
    let expected = (u64::from(ty.count) * u64::from(ty.element().width)).div_ceil(32);
    ensure!(found > 0, CONSTANT_DATA, "there is no data");
    ensure!(
        found == expected || ty.count == 0,
        CONSTANT_DATA.about(ty.id),
        "{ty} needs {expected} words of data, found {found}"
    );
    Ok(())
}

/// Checks that OpSpecConstantOp can compute `op` in this module. The parser has refused the
/// operations that it never can.
fn operation(m: &Module, op: Op) -> Check {
    let needed = match op {
        Op::UConvert
            if m.version >= Version::V1_4 || m.has_extension(Extension::AMD_gpu_shader_int16) =>
        {
            return Ok(());
        }
        Op::SConvert
        | Op::FConvert
        | Op::CooperativeMatrixLengthKHR
        | Op::CooperativeMatrixLengthNV => return Ok(()),
        Op::QuantizeToF16 => Capability::Shader,
        Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod => {
            Capability::Kernel
        }
        _ if matches!(op.info().class, Class::Conversion | Class::Memory) => Capability::Kernel,
        _ => return Ok(()),
    };
    ensure!(
        m.has(needed),
        CONSTANT_OPERATION,
        "{op} in a specialization constant needs the capability {needed}"
    );
    Ok(())
}
