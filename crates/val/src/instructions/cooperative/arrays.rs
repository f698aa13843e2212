//! Qualcomm's conversions between cooperative matrices and each invocation's arrays.

use spirvana_grammar::{CooperativeMatrixUse as Use, Scope};

use super::MATRIX;
use crate::instructions::prelude::*;

/// The place of what is converted.
const SOURCE: usize = FIRST;
const WORD_ARRAY: Spec = Array(0, &Either(&INT32, &FLOAT.bits(16 | 32)));
const LINE: Spec = Array(0, &NUMBER);
/// How many bits a row of the first factor holds, and a column of the second.
const INNER_BITS: u64 = 256;

signatures! { Op;
    BitCastArrayQCOM: [WORD_ARRAY] -> WORD_ARRAY, then array_cast;
    ExtractSubArrayQCOM: [WORD_ARRAY, INT32] -> WORD_ARRAY, then sub_array;
    CompositeConstructCoopMatQCOM: [LINE] -> MATRIX, then |site| matrix_line(site, RESULT, SOURCE);
    CompositeExtractCoopMatQCOM: [MATRIX] -> LINE, then |site| matrix_line(site, SOURCE, RESULT);
}

/// Zero if specialization decides the length.
fn array_bits(array: Type) -> u64 {
    u64::from(array.count) * u64::from(array.element().width)
}

fn array_cast(site: &Site) -> Check {
    let source = site.ty(SOURCE);
    let from = array_bits(source);
    let to = array_bits(site.result);
    expect!(
        from == to || from == 0 || to == 0,
        CONVERSION_TYPES,
        site.name(SOURCE),
        source,
        "{to} bits in all, as Result Type is"
    );
    Ok(())
}

fn sub_array(site: &Site) -> Check {
    let source = site.ty(SOURCE);
    let element = site.result.element();
    expect!(
        source.element() == element,
        OPERAND_TYPE,
        site.name(SOURCE),
        source,
        "an array of {element}"
    );
    Ok(())
}

/// Each invocation's array holds one row or column of the matrix, as it is or packed into words.
fn matrix_line(site: &Site, matrix_place: usize, array_place: usize) -> Check {
    let matrix = site.ty(matrix_place);
    let name = site.name(matrix_place);
    let shape = MatrixShape::of(site.m, matrix);
    let in_subgroup = shape
        .scope
        .is_none_or(|scope| scope == Scope::Subgroup.0.into());
    expect!(
        in_subgroup,
        COOPERATIVE_SHAPE,
        name,
        matrix,
        "of the Subgroup scope"
    );

    let Some(usage) = shape.usage else {
        return Ok(());
    };
    let is_factor = usage != Use::MatrixAccumulatorKHR;
    if !FLOAT.bits(16 | 32).cooperative().accepts_type(site, matrix) {
        let integer_width = if is_factor { 8 } else { 32 };
        site.expect(matrix_place, &INT.bits(integer_width).cooperative())?;
    }

    let length = if usage == Use::MatrixBKHR {
        shape.rows
    } else {
        shape.columns
    };
    let bits = length.unwrap_or(0).saturating_mul(matrix.width.into());
    expect!(
        !is_factor || length.is_none() || bits == INNER_BITS,
        COOPERATIVE_SHAPE,
        name,
        matrix,
        "{INNER_BITS} bits along its inner dimension"
    );

    let array = site.ty(array_place);
    let component = matrix.element();
    let holds_components =
        array.element() == component || UINT32.accepts_type(site, array.element());
    let has_size = array_bits(array) == bits || array.count == 0 || length.is_none();
    expect!(
        holds_components && has_size,
        COOPERATIVE_SHAPE,
        site.name(array_place),
        array,
        "{bits} bits of {component} or of unsigned words"
    );
    Ok(())
}
