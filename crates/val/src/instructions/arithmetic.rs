//! Arithmetic, bit, relational and logical instructions, and dot products.

use spirvana_grammar::{AddressingModel, FPEncoding};

use super::prelude::*;
use spirvana_grammar::views::{SDot, Select};

const INT_OPERAND: Spec = INTS_AS_RESULT.or_cooperative();
const INTS_PER_RESULT: Spec = INTS.sized_as(RESULT);
const FLOAT_VECTOR: Spec = FLOAT.vector().made_as(RESULT);
const FLOAT_MATRIX: Spec = FLOAT.matrix().made_as(RESULT);
const DOT_OPERAND: Spec = FLOAT.any_encoding().vector();
const PACKED_OR_VECTOR: Spec = Either(&INT32, &INT.vector());
const HALF_PAIR: Spec = FLOAT.any_encoding().bits(16).vector_of(2);
const BYTE_QUAD: Spec = FLOAT.any_encoding().bits(8).vector_of(4);
const SIXTEEN_BIT_FLOAT: Spec = FLOAT.any_encoding().bits(16);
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
    IAddCarry ISubBorrow UMulExtended: [UINTS, Same(FIRST)] -> PAIR, then pair_of_operands;
    SMulExtended: [INTS, Same(FIRST)] -> PAIR, then pair_of_operands;
    IAddSatINTEL UAddSatINTEL ISubSatINTEL USubSatINTEL IAverageINTEL UAverageINTEL
    IAverageRoundedINTEL UAverageRoundedINTEL AbsISubINTEL AbsUSubINTEL:
        [] -> INTS, rest INT_OPERAND;
    UCountLeadingZerosINTEL UCountTrailingZerosINTEL IMul32x16INTEL UMul32x16INTEL:
        [] -> INTS.bits(32), rest SAME;
    ArithmeticFenceEXT: [SAME] -> FLOATS;

    VectorTimesScalar: [LikeResult, COMPONENT] -> FLOAT.vector();
    MatrixTimesScalar:
        [SAME, COMPONENT] -> Either(&FLOAT.matrix(), &NUMBER.cooperative().or_cooperative());
    VectorTimesMatrix: [FLOAT_VECTOR, FLOAT_MATRIX] -> FLOAT.vector(), then product;
    MatrixTimesVector: [FLOAT_MATRIX, FLOAT_VECTOR] -> FLOAT.vector(), then product;
    MatrixTimesMatrix: [FLOAT_MATRIX, FLOAT_MATRIX] -> FLOAT.matrix(), then product;
    OuterProduct: [FLOAT_VECTOR, FLOAT_VECTOR] -> FLOAT.matrix(), then product;

    Dot:
        [DOT_OPERAND.made_as(RESULT), DOT_OPERAND.made_as(FIRST).sized_as(FIRST)]
        -> FLOAT.any_encoding(), then float_dot;
    SDot SUDot SDotAccSat SUDotAccSat:
        [PACKED_OR_VECTOR, INTS.sized_as(FIRST).wide_as(FIRST), SAME] -> INT, then integer_dot;
    UDot UDotAccSat:
        [PACKED_OR_VECTOR, INTS.sized_as(FIRST).wide_as(FIRST), SAME] -> UINT, then integer_dot;
    FDot2MixAcc32VALVE: [HALF_PAIR, HALF_PAIR.made_as(FIRST), SAME] -> FLOAT32, then mixed_dot;
    FDot2MixAcc16VALVE:
        [HALF_PAIR.made_as(RESULT), HALF_PAIR.made_as(FIRST), SAME] -> SIXTEEN_BIT_FLOAT,
        then mixed_dot;
    BFloat16MulAddQCOM: [Checked(bfloat16), Checked(bfloat16), SAME] -> FLOAT32;
    FDot4MixAcc32VALVE: [BYTE_QUAD, BYTE_QUAD, SAME] -> FLOAT32;

    ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical: [INT_OPERAND, INTS_PER_RESULT] -> INTS;
    BitFieldInsert: [Checked(bit_base), SAME, INT, INT] -> ANY;
    BitFieldSExtract BitFieldUExtract BitReverse: [Checked(bit_base), INT, INT] -> ANY;
    BitwiseFunctionINTEL: [SAME, SAME, SAME, Constant(&INT32)] -> INTS;
    BitCount: [Checked(bit_base)] -> INTS;

    Any All: [BOOL.vector()] -> BOOL;
    IsNan IsInf IsFinite IsNormal SignBitSet LessOrGreater Ordered Unordered FOrdEqual FOrdNotEqual
    FOrdLessThan FOrdGreaterThan FOrdLessThanEqual FOrdGreaterThanEqual FUnordEqual FUnordNotEqual
    FUnordLessThan FUnordGreaterThan FUnordLessThanEqual FUnordGreaterThanEqual:
        [FLOATS.sized_as(RESULT), Same(FIRST)] -> BOOLS;
    IEqual INotEqual UGreaterThan UGreaterThanEqual ULessThan ULessThanEqual SGreaterThan
    SGreaterThanEqual SLessThan SLessThanEqual:
        [INTS_PER_RESULT, INTS.sized_as(FIRST).wide_as(FIRST)] -> BOOLS;
    LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot: [] -> BOOLS, rest SAME;
    Select: [BOOLS, SAME, SAME] -> ANY, then select;
}

fn pair_of_operands(site: &Site) -> Check {
    let result = site.result;
    let member = site.ty(FIRST);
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

/// The size of a factor or a product.
#[derive(Clone, Copy)]
struct Dimensions {
    rows: u32,
    columns: u32,
}

impl Dimensions {
    /// A vector is one column, unless the product needs it as a row.
    fn of(ty: Type, is_row: bool) -> Self {
        let (rows, columns) = if ty.is_matrix() {
            (ty.element().count, ty.count)
        } else if is_row {
            (1, ty.count)
        } else {
            (ty.count, 1)
        };
        Self { rows, columns }
    }
}

impl std::fmt::Display for Dimensions {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}x{}", self.rows, self.columns)
    }
}

fn product(site: &Site) -> Check {
    let starts_with_row = site.op == Op::VectorTimesMatrix;
    let left = Dimensions::of(site.ty(FIRST), starts_with_row);
    let right = Dimensions::of(site.ty(SECOND), site.op == Op::OuterProduct);
    let result = Dimensions::of(site.result, starts_with_row);
    let fits = may_equal(left.columns, right.rows)
        && may_equal(left.rows, result.rows)
        && may_equal(right.columns, result.columns);
    ensure!(
        fits,
        PRODUCT_DIMENSIONS,
        "in rows by columns, {left} times {right} cannot give {result}"
    );
    Ok(())
}

fn bfloat16(site: &Site, place: usize) -> Check {
    let ty = site.ty(place);
    let holds = ty.is_float() && ty.encoding == Some(FPEncoding::BFloat16KHR);
    expect!(
        holds,
        OPERAND_TYPE,
        site.name(place),
        ty,
        "a float with the BFloat16KHR encoding"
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
    let input = site.ty(SDot::VECTOR_1);
    if input.is_scalar() {
        // The format is the last operand, and the only one that is no id.
        let last_kind = site.inst.arg_kinds().last();
        let has_format = last_kind.is_some_and(|kind| !kind.is_id());
        ensure!(
            has_format,
            OPERAND_COUNT,
            "scalar operands need a Packed Vector Format"
        );
        let capability = Capability::DotProductInput4x8BitPacked;
        return site.require(capability, "a dot product of packed vectors");
    }

    let unsigned_places: &[usize] = match site.op {
        Op::UDot | Op::UDotAccSat => &[SDot::VECTOR_1, SDot::VECTOR_2],
        Op::SUDot | Op::SUDotAccSat => &[SDot::VECTOR_2],
        _ => &[],
    };
    for &place in unsigned_places {
        site.expect(place, &UINTS)?;
    }
    expect!(
        site.result.width >= input.width,
        RESULT_TYPE,
        "Result Type",
        site.result,
        "at least {} bits wide",
        input.width
    );

    let is_four_bytes = input.count == 4 && input.width == 8;
    if is_four_bytes && site.m.has(Capability::DotProductInput4x8Bit) {
        return Ok(());
    }
    site.require(
        Capability::DotProductInputAll,
        format_args!("a dot product of {input}"),
    )
}

fn mixed_dot(site: &Site) -> Check {
    let input = site.ty(FIRST);
    let capability = match (input.encoding, site.result.width) {
        (Some(_), _) => Capability::DotProductBFloat16AccVALVE,
        (None, 16) => Capability::DotProductFloat16AccFloat16VALVE,
        (None, _) => Capability::DotProductFloat16AccFloat32VALVE,
    };
    site.require(capability, format_args!("a mixed dot product of {input}"))
}

fn bit_base(site: &Site, place: usize) -> Check {
    let base = site.ty(place);
    site.expect(place, &INTS)?;
    let takes_any_width = !site.m.is_vulkan() || site.m.options.allow_vulkan_32_bit_bitwise;
    expect!(
        base.width == 32 || takes_any_width,
        OPERAND_TYPE.vuid("RuntimeSpirv-None-10824"),
        "Base",
        base,
        "32 bits wide (a device with maintenance9 allows others: use --allow-vulkan-32-bit-bitwise)"
    );
    if site.op == Op::BitCount {
        site.expect(place, &INTS_PER_RESULT)
    } else {
        site.expect(place, &SAME)
    }
}

fn select(site: &Site) -> Check {
    let m = site.m;
    let result = site.result;
    if result.is_pointer() && m.addressing_model == AddressingModel::Logical {
        let capability = Capability::VariablePointersStorageBuffer;
        site.require(capability, "selecting between logical pointers")?;
    }

    let takes_composites = m.version >= Version::V1_4;
    let is_selectable = match result.op {
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
            m.has(Capability::BindlessTextureNV)
        }
        Op::TypeMatrix | Op::TypeArray | Op::TypeStruct | Op::TypeCooperativeMatrixKHR => {
            takes_composites
        }
        _ => result.is_scalar() || result.is_vector() || result.is_pointer(),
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

    let selects_whole = takes_composites && site.ty(Select::CONDITION).is_scalar();
    if result.is_vector() && !selects_whole {
        site.expect(Select::CONDITION, &const { BOOLS.sized_as(RESULT) })
    } else {
        site.expect(Select::CONDITION, &BOOL)
    }
}
