//! Loading, storing and multiplying cooperative vectors.

use spirvana_grammar::ComponentType;

use super::{ELEMENT, FIXED, FIXED_BOOL, SHARED};
use crate::instructions::prelude::*;
use spirvana_grammar::views::{
    CooperativeVectorMatrixMulAddNV as MulAdd, CooperativeVectorMatrixMulNV as Mul,
    CooperativeVectorOuterProductAccumulateNV as OuterProduct,
};

const VECTOR: Spec = Declared(Op::TypeVectorIdEXT);
const INPUT: Spec = ELEMENT.vector();
const OFFSET: Spec = INT.bits(32 | 64);
const ARRAY: Spec = Checked(vector_memory);

signatures! { Op;
    CooperativeVectorLoadNV: [ARRAY, OFFSET] -> VECTOR;
    CooperativeVectorStoreNV CooperativeVectorReduceSumAccumulateNV:
        [ARRAY, OFFSET, VECTOR] -> NOTHING;
    CooperativeVectorOuterProductAccumulateNV:
        [ARRAY, OFFSET, VECTOR, VECTOR, INT32, INT32, INT32] -> NOTHING,
        then |site| site.expect(OuterProduct::B, &INPUT.made_as(OuterProduct::A));
    CooperativeVectorMatrixMulNV:
        [INPUT, FIXED, ARRAY, OFFSET, FIXED, FIXED, FIXED, FIXED, FIXED_BOOL] -> VECTOR,
        then |site| product(site, Mul::M, Mul::K);
    CooperativeVectorMatrixMulAddNV:
        [INPUT, FIXED, ARRAY, OFFSET, FIXED, ARRAY, OFFSET, FIXED, FIXED, FIXED, FIXED, FIXED_BOOL]
        -> VECTOR, then |site| product(site, MulAdd::M, MulAdd::K);
}

fn vector_memory(site: &Site, place: usize) -> Check {
    site.expect(place, &Pointer(SHARED, &ANY))?;
    let pointer = site.ty(place);
    let array = pointer.pointee();
    let is_untyped = !array.exists();
    let holds_numbers = array.is_array() && ELEMENT.or_vector().accepts_type(site, array.element());
    expect!(
        is_untyped || holds_numbers,
        OPERAND_TYPE,
        site.name(place),
        pointer,
        "a pointer to an array of numerical scalars or vectors"
    );
    Ok(())
}

/// The matrix has M rows and K columns. The input starts both forms of the instruction.
fn product(site: &Site, rows_place: usize, columns_place: usize) -> Check {
    const PRODUCT: Spec = Either(&INT32.vector(), &FLOAT.bits(16 | 32).vector());
    site.expect(RESULT, &PRODUCT)?;
    has_length(site, RESULT, rows_place)?;

    let interpretation = site.constant(Mul::INPUT_INTERPRETATION);
    let may_be_packed = matches!(
        interpretation.map(|value| ComponentType(value as u32)),
        None | Some(ComponentType::SignedInt8PackedNV | ComponentType::UnsignedInt8PackedNV)
    );
    if may_be_packed {
        return Ok(());
    }
    has_length(site, Mul::INPUT, columns_place)
}

fn has_length(site: &Site, vector_place: usize, length_place: usize) -> Check {
    let vector = site.ty(vector_place);
    let Some(length) = site.constant(length_place) else {
        return Ok(());
    };
    expect!(
        vector.count == 0 || length == vector.count.into(),
        COOPERATIVE_SHAPE,
        site.name(vector_place),
        vector,
        "of {length} components, as {} says",
        site.name(length_place)
    );
    Ok(())
}
