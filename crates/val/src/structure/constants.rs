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
            let measured = m.ty(inst.arg(0));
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
        Op::SpecConstantOp => operation(m, inst.operation())?,
        _ => {}
    }
    arithmetic_type(ty)
}

pub(super) fn undefined(m: &Module, inst: Instruction) -> Check {
    let ty = m.result_type(inst);
    ensure!(!ty.is_void(), CONSTANT_TYPE, "no value has the void type");
    arithmetic_type(ty)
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

/// `words` hold a number of the type `ty`.
pub(super) fn literal(ty: Type, words: &[u32]) -> Check {
    let (last, unused) = (words[words.len() - 1], ty.width.wrapping_neg() % 32);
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

    let is_specializable = inst.op.is_spec_constant();
    for (position, &id) in (0..).zip(inst.args()) {
        let (op, found, rule) = (m.def(id).op, m.type_of(id), move || {
            CONSTANT_CONSTITUENTS.about(id)
        });
        if op != Op::Constant {
            ensure!(
                op.is_constant() || matches!(op, Op::Undef | Op::PoisonKHR),
                rule(),
                "{} is not a constant",
                m.name(id)
            );
            ensure!(
                is_specializable || !op.is_spec_constant(),
                rule(),
                "{} cannot hold the specialization constant {}",
                inst.op,
                m.name(id)
            );
        }
        let same = |part: Type| {
            expect!(
                found == part,
                rule(),
                format_args!("the type of {}", m.name(id)),
                found,
                "{part}"
            );
            Ok(())
        };
        match ty.op {
            Op::TypeStruct if is_replicated => ty.members().try_for_each(same)?,
            Op::TypeStruct => same(ty.member(position))?,
            Op::TypeTensorARM if m.constant(ty.def().arg(1)) != Some(1) => {
                tensor_slice(m, ty, found, is_replicated)?
            }
            _ => same(ty.element())?,
        }
    }
    Ok(())
}

fn tensor_shape<'a>(m: &'a Module, tensor: Type<'a>) -> impl Iterator<Item = Option<u64>> {
    let shape = Some(m.def(tensor.def().arg(2))).filter(|shape| shape.op == Op::ConstantComposite);
    shape
        .into_iter()
        .flat_map(Instruction::ids)
        .map(|size| m.constant(size))
}

/// A constituent of a tensor is that tensor without its outermost dimension.
fn tensor_slice(m: &Module, whole: Type, slice: Type, is_replicated: bool) -> Check {
    let Some(rank) = m
        .constant(whole.def().arg(1))
        .filter(|_| !(is_replicated && slice == whole.element()))
    else {
        return Ok(());
    };
    let mut sizes = tensor_shape(m, whole).skip(1).zip(tensor_shape(m, slice));
    let fits = slice.op == Op::TypeTensorARM
        && slice.element() == whole.element()
        && m.constant(slice.def().arg(1))
            .is_none_or(|inner| inner == rank - 1)
        && sizes.all(|(outer, inner)| outer.zip(inner).is_none_or(|(outer, inner)| outer == inner));
    expect!(
        fits,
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
    let (found, expected) = (
        inst.args().len() as u64,
        (u64::from(ty.count) * u64::from(ty.element().width)).div_ceil(32),
    );
    ensure!(found > 0, CONSTANT_DATA, "there is no data");
    ensure!(
        found == expected || ty.count == 0,
        CONSTANT_DATA.about(ty.id),
        "{ty} needs {expected} words of data, found {found}"
    );
    Ok(())
}

fn operation(m: &Module, op: Op) -> Check {
    ensure!(
        op.is_spec_constant_operation(),
        CONSTANT_OPERATION,
        "{op} cannot compute a specialization constant"
    );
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
