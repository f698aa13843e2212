//! OpenCL.std.

use spirvana_grammar::OpenCl;

use crate::instructions::prelude::*;

const WRITABLE: &[StorageClass] = &[
    StorageClass::Generic,
    StorageClass::CrossWorkgroup,
    StorageClass::Workgroup,
    StorageClass::Function,
];
const READABLE: &[StorageClass] = &[
    StorageClass::UniformConstant,
    StorageClass::Generic,
    StorageClass::CrossWorkgroup,
    StorageClass::Workgroup,
    StorageClass::Function,
];
const EXPONENT: Spec = INTS.bits(32).sized_as(RESULT);
const POINT: Spec = FLOATS.count(1).count(2).count(3).count(4);
const HALF: Spec = FLOAT.bits(16);
const FULL: Spec = FLOAT.bits(32 | 64);
const SHUFFLED: Spec = NUMBER.vector_of(2).count(4).count(8).count(16);

signatures! { OpenCl;
    acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos cosh
    cospi erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod hypot lgamma log log2
    log10 log1p logb mad maxmag minmag nextafter pow powr remainder rint round rsqrt sin sinh sinpi
    sqrt tan tanh tanpi tgamma trunc half_cos half_divide half_exp half_exp2 half_exp10 half_log
    half_log2 half_log10 half_powr half_recip half_rsqrt half_sin half_sqrt half_tan native_cos
    native_divide native_exp native_exp2 native_exp10 native_log native_log2 native_log10
    native_powr native_recip native_rsqrt native_sin native_sqrt native_tan fclamp degrees
    fmax_common fmin_common mix radians step smoothstep sign: [] -> FLOATS, rest SAME;
    fract modf sincos: [SAME, Pointer(WRITABLE, &SAME)] -> FLOATS;
    frexp lgamma_r: [SAME, Pointer(WRITABLE, &EXPONENT)] -> FLOATS;
    remquo: [SAME, SAME, Pointer(WRITABLE, &EXPONENT)] -> FLOATS;
    ldexp pown rootn: [SAME, EXPONENT] -> FLOATS;
    ilogb: [FLOATS.sized_as(RESULT)] -> INTS.bits(32);
    nan: [INTS_AS_RESULT] -> FLOATS;

    s_abs s_abs_diff s_add_sat u_add_sat s_hadd u_hadd s_rhadd u_rhadd s_clamp u_clamp clz ctz
    s_mad_hi u_mad_sat s_mad_sat s_max u_max s_min u_min s_mul_hi rotate s_sub_sat u_sub_sat
    popcount u_abs u_abs_diff u_mul_hi u_mad_hi: [] -> INTS, rest SAME;
    s_mad24 u_mad24 s_mul24 u_mul24: [] -> INTS.bits(32), rest SAME;
    u_upsample s_upsample: [INTS.sized_as(RESULT), Same(FIRST)] -> INTS.bits(16 | 32 | 64),
        then half_as_wide;

    cross: [SAME, SAME] -> FLOAT.vector_of(3).count(4);
    length fast_length distance fast_distance: [POINT.made_as(RESULT), Same(FIRST)] -> FLOAT;
    normalize fast_normalize: [SAME] -> POINT;
    bitselect: [] -> NUMBERS, rest SAME;
    select: [SAME, SAME, INTS_AS_RESULT] -> NUMBERS;
    shuffle: [SHUFFLED.made_as(RESULT), INTS_AS_RESULT] -> SHUFFLED;
    shuffle2: [SHUFFLED.made_as(RESULT), Same(FIRST), INTS_AS_RESULT] -> SHUFFLED;

    vloadn: [Size, Pointer(READABLE, &COMPONENT)] -> NUMBER.vector(), then loaded_count;
    vload_half: [Size, Pointer(READABLE, &HALF)] -> FLOAT;
    vload_halfn vloada_halfn: [Size, Pointer(READABLE, &HALF)] -> FLOAT.vector(), then loaded_count;
    vstoren: [NUMBER.vector(), Size, Pointer(WRITABLE, &ComponentOf(FIRST))] -> VOID;
    vstore_half vstore_half_r: [FULL, Size, Pointer(WRITABLE, &HALF)] -> VOID;
    vstore_halfn vstore_halfn_r vstorea_halfn vstorea_halfn_r:
        [FULL.vector(), Size, Pointer(WRITABLE, &HALF)] -> VOID;
    prefetch: [Pointer(&[StorageClass::CrossWorkgroup], &NUMBERS), Size] -> VOID;
    printf: [Checked(format_string)] -> INT32;
}

fn half_as_wide(site: &Site) -> Check {
    let width = site.result.width as u8 / 2;
    site.expect(FIRST, &INTS.bits(width))
}

fn loaded_count(site: &Site) -> Check {
    let count = site.word(extended_place(views::opencl::vloadn::N));
    expect!(
        site.result.count == count,
        RESULT_TYPE,
        "Result Type",
        site.result,
        "of {count} components, as n says"
    );
    Ok(())
}

fn format_string(site: &Site, place: usize) -> Check {
    const TEXT: Spec = Either(&INT.bits(8), &Array(0, &INT.bits(8)));
    let classes = if site
        .m
        .has_extension(Extension::EXT_relaxed_printf_string_address_space)
    {
        READABLE
    } else {
        &[StorageClass::UniformConstant]
    };
    site.expect(place, &Pointer(classes, &TEXT))
}
