//! Arithmetic, bit, relational and logical instructions, and dot products.

use spirvana_grammar::{AddressingModel, FPEncoding};

use super::prelude::*;

const INT_OPERAND: Spec = INTS_AS_RESULT.or_cooperative();
const INTS_PER_RESULT: Spec = INTS.sized_as(RESULT);
const FLOAT_VECTOR: Spec = FLOAT.vector().made_as(RESULT);
const FLOAT_MATRIX: Spec = FLOAT.matrix().made_as(RESULT);
const DOT_OPERAND: Spec = FLOAT_VECTOR.any_encoding();
const PACKED_OR_VECTOR: Spec = Either(&INT32, &INT.vector());
const HALF_PAIR: Spec = FLOAT.any_encoding().bits(16).vector_of(2);
const BYTE_QUAD: Spec = FLOAT.any_encoding().bits(8).vector_of(4);
const PAIR: Spec = Declared(Op::TypeStruct);

signatures! { Op;
    FNegate FAdd FSub FDiv: [] -> FLOATS.or_cooperative(), rest LikeResult;
    FMul: [] -> FLOATS.or_cooperative_khr(), rest LikeResult;
    FRem FMod FmaKHR: [] -> FLOATS, rest LikeResult;
    SNegate IAdd ISub SDiv: [] -> INTS.or_cooperative(), rest INT_OPERAND;
    IMul: [] -> INTS.or_cooperative_khr(), rest INT_OPERAND;
    SRem SMod BitwiseOr BitwiseXor BitwiseAnd Not: [] -> INTS, rest INT_OPERAND;
    UDiv: [] -> UINTS.or_cooperative(), rest LikeResult;
    UMod: [] -> UINTS, rest LikeResult;
    IAddCarry ISubBorrow UMulExtended: [UINTS, Same(0)] -> PAIR, then pair_of_operands;
    SMulExtended: [INTS, Same(0)] -> PAIR, then pair_of_operands;
    IAddSatINTEL UAddSatINTEL ISubSatINTEL USubSatINTEL IAverageINTEL UAverageINTEL IAverageRoundedINTEL
    UAverageRoundedINTEL AbsISubINTEL AbsUSubINTEL: [] -> INTS, rest INT_OPERAND;
    UCountLeadingZerosINTEL UCountTrailingZerosINTEL IMul32x16INTEL UMul32x16INTEL: [] -> INTS.bits(32), rest SAME;
    ArithmeticFenceEXT: [SAME] -> FLOATS;

    VectorTimesScalar: [LikeResult, COMPONENT] -> FLOAT.vector();
    MatrixTimesScalar: [SAME, COMPONENT] -> Either(&FLOAT.matrix(), &NUMBER.cooperative().or_cooperative());
    VectorTimesMatrix: [FLOAT_VECTOR, FLOAT_MATRIX] -> FLOAT.vector(), then product;
    MatrixTimesVector: [FLOAT_MATRIX, FLOAT_VECTOR] -> FLOAT.vector(), then product;
    MatrixTimesMatrix: [FLOAT_MATRIX, FLOAT_MATRIX] -> FLOAT.matrix(), then product;
    OuterProduct: [FLOAT_VECTOR, FLOAT_VECTOR] -> FLOAT.matrix(), then product;

    Dot: [DOT_OPERAND, DOT_OPERAND.sized_as(0)] -> FLOAT.any_encoding(), then float_dot;
    SDot SUDot SDotAccSat SUDotAccSat:
        [PACKED_OR_VECTOR, INTS.sized_as(0).wide_as(0), SAME] -> INT, then integer_dot;
    UDot UDotAccSat: [PACKED_OR_VECTOR, INTS.sized_as(0).wide_as(0), SAME] -> UINT, then integer_dot;
    FDot2MixAcc32VALVE: [HALF_PAIR, HALF_PAIR.made_as(0), SAME] -> FLOAT32, then mixed_dot;
    FDot2MixAcc16VALVE:
        [HALF_PAIR.made_as(RESULT), HALF_PAIR.made_as(0), SAME] -> FLOAT.any_encoding().bits(16), then mixed_dot;
    FDot4MixAcc32VALVE: [BYTE_QUAD, BYTE_QUAD, SAME] -> FLOAT32;

    ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical: [INT_OPERAND, INTS_PER_RESULT] -> INTS;
    BitFieldInsert: [Checked(bit_base), SAME, INT, INT] -> ANY;
    BitFieldSExtract BitFieldUExtract BitReverse: [Checked(bit_base), INT, INT] -> ANY;
    BitwiseFunctionINTEL: [SAME, SAME, SAME, Constant(&INT32)] -> INTS;
    BitCount: [Checked(bit_base)] -> INTS;

    Any All: [BOOL.vector()] -> BOOL;
    IsNan IsInf IsFinite IsNormal SignBitSet LessOrGreater Ordered Unordered
    FOrdEqual FOrdNotEqual FOrdLessThan FOrdGreaterThan FOrdLessThanEqual FOrdGreaterThanEqual
    FUnordEqual FUnordNotEqual FUnordLessThan FUnordGreaterThan FUnordLessThanEqual FUnordGreaterThanEqual:
        [FLOATS.sized_as(RESULT), Same(0)] -> BOOLS;
    IEqual INotEqual UGreaterThan UGreaterThanEqual ULessThan ULessThanEqual
    SGreaterThan SGreaterThanEqual SLessThan SLessThanEqual: [INTS_PER_RESULT, INTS.sized_as(0).wide_as(0)] -> BOOLS;
    LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot: [] -> BOOLS, rest SAME;
    Select: [BOOLS, SAME, SAME] -> ANY, then select;
}

fn pair_of_operands(site: &Site) -> Check {
    let (result, member) = (site.result, site.ty(0));
    let is_pair = result.count == 2 && result.members().all(|ty| ty == member);
    expect!(
        is_pair,
        RESULT_TYPE,
        "Result Type",
        result,
        "a structure of two {member}"
    );
    Ok(())
}

fn product(site: &Site) -> Check {
    // Rows and columns. A vector is a column unless the product needs a row.
    let size = |ty: Type, is_row| match ty.is_matrix() {
        true => (ty.element().count, ty.count),
        false if is_row => (1, ty.count),
        false => (ty.count, 1),
    };
    let (is_row, is_outer) = (
        site.op == Op::VectorTimesMatrix,
        site.op == Op::OuterProduct,
    );
    let ((rows, inner), (depth, columns)) = (size(site.ty(0), is_row), size(site.ty(1), is_outer));
    let result = size(site.result, is_row);
    ensure!(
        may_equal(inner, depth) && may_equal(rows, result.0) && may_equal(columns, result.1),
        PRODUCT_DIMENSIONS,
        "in rows by columns, {rows}x{inner} times {depth}x{columns} cannot give {}x{}",
        result.0,
        result.1
    );
    Ok(())
}

fn float_dot(site: &Site) -> Check {
    match site.result.encoding {
        Some(FPEncoding::BFloat16KHR) => {
            site.require(Capability::BFloat16DotProductKHR, "a bfloat16 dot product")
        }
        _ => site.expect(RESULT, &FLOAT),
    }
}

fn integer_dot(site: &Site) -> Check {
    let input = site.ty(0);
    if input.is_scalar() {
        let has_format = site
            .inst
            .arg_kinds()
            .last()
            .is_some_and(|kind| !kind.is_id());
        ensure!(
            has_format,
            OPERAND_COUNT,
            "scalar operands need a Packed Vector Format"
        );
        return site.require(
            Capability::DotProductInput4x8BitPacked,
            "a dot product of packed vectors",
        );
    }
    let unsigned: &[usize] = match site.op {
        Op::UDot | Op::UDotAccSat => &[0, 1],
        Op::SUDot | Op::SUDotAccSat => &[1],
        _ => &[],
    };
    unsigned
        .iter()
        .try_for_each(|&place| site.expect(place, &UINTS))?;
    expect!(
        site.result.width >= input.width,
        RESULT_TYPE,
        "Result Type",
        site.result,
        "at least {} bits wide",
        input.width
    );
    if (input.count, input.width) == (4, 8) && site.m.has(Capability::DotProductInput4x8Bit) {
        return Ok(());
    }
    site.require(
        Capability::DotProductInputAll,
        format_args!("a dot product of {input}"),
    )
}

fn mixed_dot(site: &Site) -> Check {
    let capability = match (site.ty(0).encoding, site.result.width) {
        (Some(_), _) => Capability::DotProductBFloat16AccVALVE,
        (None, 16) => Capability::DotProductFloat16AccFloat16VALVE,
        (None, _) => Capability::DotProductFloat16AccFloat32VALVE,
    };
    site.require(
        capability,
        format_args!("a mixed dot product of {}", site.ty(0)),
    )
}

fn bit_base(site: &Site, place: usize) -> Check {
    let base = site.ty(place);
    site.expect(place, &INTS)?;
    expect!(
        base.width == 32 || !site.m.is_vulkan() || site.m.options.allow_vulkan_32_bit_bitwise,
        OPERAND_TYPE.vuid("RuntimeSpirv-None-10824"),
        "Base",
        base,
        "32 bits wide (a device with maintenance9 allows others: use --allow-vulkan-32-bit-bitwise)"
    );
    site.expect(
        place,
        if site.op == Op::BitCount {
            &INTS_PER_RESULT
        } else {
            &SAME
        },
    )
}

fn select(site: &Site) -> Check {
    let (m, result) = (site.m, site.result);
    let takes_composites = m.version >= Version::V1_4;
    let is_selectable = match result.op {
        Op::TypePointer | Op::TypeUntypedPointerKHR => {
            if m.addressing_model == AddressingModel::Logical {
                site.require(
                    Capability::VariablePointersStorageBuffer,
                    "selecting between logical pointers",
                )?;
            }
            true
        }
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
            m.has(Capability::BindlessTextureNV)
        }
        Op::TypeMatrix | Op::TypeArray | Op::TypeStruct | Op::TypeCooperativeMatrixKHR => {
            takes_composites
        }
        _ => result.is_scalar() || result.is_vector(),
    };
    let others = if takes_composites {
        "a composite"
    } else {
        "(before SPIR-V 1.4) a vector"
    };
    expect!(
        is_selectable,
        RESULT_TYPE,
        "Result Type",
        result,
        "a scalar, a pointer or {others}"
    );
    match result.is_vector() {
        true if takes_composites && site.ty(0).is_scalar() => Ok(()),
        true => site.expect(0, &const { BOOLS.sized_as(RESULT) }),
        false => site.expect(0, &BOOL),
    }
}
