//! GLSL.std.450.

use spirvana_grammar::Glsl;

use crate::instructions::prelude::*;

const MEASURED: Spec = FLOATS.made_as(RESULT);
const PAIR: Spec = Declared(Op::TypeStruct);
const INTERPOLANT: Spec = Checked(interpolant);
const INTERPOLATED: Spec =
    Checked(|site, place| site.expect(place, &FLOATS.bits(interpolation_widths(site.m))));
const OFFSET: Spec = Checked(|site, place| {
    site.expect(
        place,
        &FLOAT.vector_of(2).bits(interpolation_widths(site.m)),
    )
});

signatures! { Glsl;
    Round RoundEven Trunc FAbs FSign Floor Ceil Fract Sqrt InverseSqrt FMin FMax FClamp FMix Step
    SmoothStep Fma Normalize FaceForward Reflect NMin NMax NClamp: [] -> FLOATS, rest SAME;
    Radians Degrees Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Atan2 Pow Exp Log
    Exp2 Log2: [] -> FLOATS.bits(16 | 32), rest SAME;
    SAbs SSign UMin SMin UMax SMax UClamp SClamp FindILsb: [] -> INTS, rest INTS_AS_RESULT;
    FindSMsb FindUMsb: [INTS_AS_RESULT] -> INTS.bits(32);
    IMix: [] -> ANY, then reserved;

    Determinant: [FLOAT.matrix().made_as(RESULT)] -> FLOAT, then square;
    MatrixInverse: [SAME] -> FLOAT.matrix(), then square;
    Modf: [SAME, Pointer(&[], &SAME)] -> FLOATS;
    ModfStruct: [FLOATS] -> PAIR, then |site| value_and(site, &Same(FIRST));
    Frexp: [SAME] -> FLOATS, then stored_exponent;
    FrexpStruct: [FLOATS] -> PAIR, then |site| value_and(site, &exponent(site.m));
    Ldexp: [SAME, INTS.sized_as(RESULT)] -> FLOATS;

    PackSnorm4x8 PackUnorm4x8: [FLOAT32.vector_of(4)] -> INT32;
    PackSnorm2x16 PackUnorm2x16 PackHalf2x16: [FLOAT32.vector_of(2)] -> INT32;
    PackDouble2x32: [INT32.vector_of(2)] -> FLOAT.bits(64);
    UnpackSnorm4x8 UnpackUnorm4x8: [INT32] -> FLOAT32.vector_of(4);
    UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16: [INT32] -> FLOAT32.vector_of(2);
    UnpackDouble2x32: [FLOAT.bits(64)] -> INT32.vector_of(2);

    Length Distance: [MEASURED, FLOATS.made_as(FIRST).sized_as(FIRST)] -> FLOAT;
    Cross: [SAME, SAME] -> FLOAT.vector_of(3);
    Refract: [SAME, SAME, FLOAT] -> FLOATS;

    InterpolateAtCentroid InterpolateAtSample:
        [INTERPOLANT, INT32] -> INTERPOLATED, within Models::FRAGMENT;
    InterpolateAtOffset: [INTERPOLANT, OFFSET] -> INTERPOLATED, within Models::FRAGMENT;
}

fn reserved(site: &Site) -> Check {
    fail!(
        EXTENDED_VERSION,
        "{} is reserved, and in no version of GLSL.std.450",
        site.title()
    )
}

fn square(site: &Site) -> Check {
    let matrix = site.ty(FIRST);
    expect!(
        matrix.count == matrix.element().count,
        OPERAND_TYPE,
        site.name(FIRST),
        matrix,
        "a square matrix"
    );
    Ok(())
}

fn exponent(m: &Module) -> Spec {
    let takes_shorts = m.has_extension(Extension::AMD_gpu_shader_int16);
    let widths = if takes_shorts { 16 | 32 } else { 32 };
    INTS.sized_as(FIRST).bits(widths)
}

fn stored_exponent(site: &Site) -> Check {
    const EXPONENT: usize = extended_place(views::glsl::Frexp::EXP);
    let pointer = site.ty(EXPONENT);
    let exponent = exponent(site.m);
    let holds =
        pointer.op == Op::TypeUntypedPointerKHR || exponent.accepts_type(site, pointer.pointee());
    expect!(
        holds,
        OPERAND_TYPE,
        site.name(EXPONENT),
        pointer,
        "a pointer to {}",
        exponent.describe(site)
    );
    Ok(())
}

/// Checks that the result has two members: one of the operand's type, and `second`.
fn value_and(site: &Site, second: &Spec) -> Check {
    let pair = site.result;
    let first = site.ty(FIRST);
    let holds =
        pair.count == 2 && pair.member(0) == first && second.accepts_type(site, pair.member(1));
    expect!(
        holds,
        RESULT_TYPE,
        "Result Type",
        pair,
        "a structure of {first} and a member {}",
        second.describe(site)
    );
    Ok(())
}

fn interpolation_widths(m: &Module) -> u8 {
    if m.has_extension(Extension::AMD_gpu_shader_half_float) {
        16 | 32
    } else {
        32
    }
}

fn interpolant(site: &Site, place: usize) -> Check {
    site.require(Capability::InterpolationFunction, site.title())?;
    // HLSL compilers pass the loaded value, and legalization replaces it with its pointer.
    let value = site.def(place);
    let mut pointer = site.ty(place);
    if value.op == Op::Load && site.m.options.before_hlsl_legalization {
        pointer = site.m.arg_type(value, views::Load::POINTER);
    }
    let expected = Pointer(&[StorageClass::Input], &SAME);
    expect!(
        expected.accepts_type(site, pointer),
        OPERAND_TYPE,
        site.name(place),
        pointer,
        "{}",
        expected.describe(site)
    );
    Ok(())
}
