//! Loading, storing, multiplying, converting and reducing cooperative matrices.

use spirvana_grammar::{
    CooperativeMatrixLayout as Layout, CooperativeMatrixReduce as Reduction,
    CooperativeMatrixUse as Use,
};

use super::{ELEMENT, FIXED, FIXED_BOOL, MATRIX, SHARED, callbacks};
use crate::instructions::prelude::*;
use crate::instructions::tensor::LAYOUT;
use spirvana_grammar::views::{
    CooperativeMatrixLoadKHR as Load, CooperativeMatrixMulAddKHR as MulAdd,
    CooperativeMatrixReduceEXT as Reduce, CooperativeMatrixStoreKHR as Store,
};

const MATRIX_NV: Spec = ELEMENT.cooperative_nv();
const ELEMENTS: Spec = Checked(matrix_memory);
const TENSOR: Spec = Pointer(SHARED, &ANY);
const MATRIX_TYPE: Spec = Defined(
    |_, def| def.op == Op::TypeCooperativeMatrixKHR,
    "an OpTypeCooperativeMatrixKHR",
);
const MATRIX_TYPE_NV: Spec = Defined(
    |_, def| def.op == Op::TypeCooperativeMatrixNV,
    "an OpTypeCooperativeMatrixNV",
);

signatures! { Op;
    CooperativeMatrixLoadKHR: [ELEMENTS, FIXED, INT] -> MATRIX,
        then |site| memory_layout(site, RESULT, Load::MEMORY_LAYOUT, Load::STRIDE);
    CooperativeMatrixStoreKHR: [ELEMENTS, MATRIX, FIXED, INT] -> NOTHING,
        then |site| memory_layout(site, Store::OBJECT, Store::MEMORY_LAYOUT, Store::STRIDE);
    CooperativeMatrixLoadNV: [ELEMENTS, INT, FIXED_BOOL] -> MATRIX_NV;
    CooperativeMatrixStoreNV: [ELEMENTS, MATRIX_NV, INT, FIXED_BOOL] -> NOTHING;
    CooperativeMatrixLoadTensorNV:
        [TENSOR, SAME, LAYOUT] -> MATRIX, then callbacks::tensor_addressing;
    CooperativeMatrixStoreTensorNV:
        [TENSOR, MATRIX, LAYOUT] -> NOTHING, then callbacks::tensor_addressing;

    CooperativeMatrixLengthKHR: [MATRIX_TYPE] -> UINT32;
    CooperativeMatrixLengthNV: [MATRIX_TYPE_NV] -> UINT32;
    CooperativeMatrixGetCoordinateEXT: [MATRIX, INT32] -> INT32.vector_of(2);

    CooperativeMatrixMulAddKHR: [MATRIX, MATRIX, MATRIX] -> MATRIX, then multiply_add;
    CooperativeMatrixMulAddNV: [MATRIX_NV, MATRIX_NV, MATRIX_NV] -> MATRIX_NV, then multiply_add;
    CooperativeMatrixConvertUseEXT: [MATRIX.sized_as(RESULT)] -> MATRIX, then convert_use;
    CooperativeMatrixTransposeNV: [MATRIX] -> MATRIX, then transpose;
    CooperativeMatrixReduceEXT: [MATRIX.made_as(RESULT), LITERAL, FUNCTION] -> MATRIX, then reduce;
    CooperativeMatrixPerElementOpEXT: [SAME, FUNCTION] -> MATRIX, then callbacks::per_element;
}

fn matrix_memory(site: &Site, place: usize) -> Check {
    let pointer = site.ty(place);
    let must_be_shared = site.m.is_vulkan() || site.m.has(Capability::CooperativeMatrixNV);
    let is_shared = pointer.storage.is_some_and(|class| SHARED.contains(&class));
    expect!(
        is_shared || !must_be_shared,
        OPERAND_TYPE.vuid("Pointer-08973"),
        "Pointer",
        pointer,
        "a pointer into {}",
        alternatives(SHARED)
    );
    site.expect(place, &const { Pointer(&[], &ELEMENT.or_vector()) })
}

fn memory_layout(
    site: &Site,
    matrix_place: usize,
    layout_place: usize,
    stride_place: usize,
) -> Check {
    let Some(value) = site.constant(layout_place) else {
        return Ok(());
    };
    let layout = Layout(value as u32);
    if layout.info().is_none() {
        // An extension that the grammar does not know yet may define it.
        return Ok(());
    }
    ensure!(
        site.has(stride_place),
        OPERAND_COUNT,
        "the {layout} layout needs a Stride"
    );
    if matches!(layout, Layout::RowMajorKHR | Layout::ColumnMajorKHR) {
        return Ok(());
    }
    site.require(
        Capability::CooperativeMatrixLayoutsARM,
        format_args!("the {layout} layout"),
    )?;
    interleaved_blocks(site, matrix_place, layout, stride_place)
}

/// In Arm's layouts, Stride says how many blocks are interleaved.
fn interleaved_blocks(
    site: &Site,
    matrix_place: usize,
    layout: Layout,
    stride_place: usize,
) -> Check {
    const BLOCK_ROWS: u64 = 4;
    const BITS_IN_BLOCK_ROW: u64 = 128;
    site.expect(stride_place, &Constant(&INT))?;
    let stride = site.constant(stride_place).unwrap_or(1);
    ensure!(
        matches!(stride, 1 | 2 | 4),
        OPERAND_VALUE,
        "the Stride of {layout} must be 1, 2 or 4, found {stride}"
    );

    let matrix = site.ty(matrix_place);
    let mut rows = BLOCK_ROWS;
    let mut columns = (BITS_IN_BLOCK_ROW / u64::from(matrix.width.max(1))).max(1);
    if layout == Layout::RowBlockedInterleavedARM {
        columns *= stride;
    } else {
        rows *= stride;
    }
    let shape = MatrixShape::of(site.m, matrix);
    let is_whole = shape.rows.is_none_or(|all| all.is_multiple_of(rows))
        && shape.columns.is_none_or(|all| all.is_multiple_of(columns));
    expect!(
        is_whole,
        COOPERATIVE_SHAPE,
        site.name(matrix_place),
        matrix,
        "made of blocks of {rows} rows and {columns} columns"
    );
    Ok(())
}

/// Checks that the matrix at `place` can have the use `usage`, and gives its shape.
fn used_as(site: &Site, place: usize, usage: Use) -> Check<MatrixShape> {
    let ty = site.ty(place);
    let shape = MatrixShape::of(site.m, ty);
    expect!(
        shape.may_be(usage),
        COOPERATIVE_SHAPE,
        site.name(place),
        ty,
        "of the use {usage}"
    );
    Ok(shape)
}

/// Checks that the matrix at `place` can have the scope and size of `expected`.
fn shaped(site: &Site, place: usize, expected: MatrixShape) -> Check {
    let ty = site.ty(place);
    let describe = |size: Option<u64>| size.map_or("any".into(), |size| size.to_string());
    expect!(
        MatrixShape::of(site.m, ty).may_share_size(expected),
        COOPERATIVE_SHAPE,
        site.name(place),
        ty,
        "of {} rows and {} columns, in the scope of the other matrices",
        describe(expected.rows),
        describe(expected.columns)
    );
    Ok(())
}

fn multiply_add(site: &Site) -> Check {
    let left = used_as(site, MulAdd::A, Use::MatrixAKHR)?;
    let right = used_as(site, MulAdd::B, Use::MatrixBKHR)?;
    let addend = used_as(site, MulAdd::C, Use::MatrixAccumulatorKHR)?;
    let expected_right = MatrixShape {
        rows: left.columns,
        columns: right.columns,
        ..left
    };
    shaped(site, MulAdd::B, expected_right)?;

    let product = MatrixShape {
        scope: left.scope.or(right.scope),
        columns: right.columns,
        ..left
    };
    shaped(site, MulAdd::C, product)?;
    shaped(site, RESULT, product)?;
    // The addend may know a size that specialization hides in the factors.
    shaped(site, RESULT, addend)
}

/// The row has checked the sizes, and that the module's capabilities allow any change of use.
fn convert_use(site: &Site) -> Check {
    let matrix = site.ty(views::CooperativeMatrixConvertUseEXT::MATRIX);
    let component = site.result.component();
    let is_same_integer = component.is_int() && matrix.component().is_int_of(component.width);
    expect!(
        matrix.component() == component || is_same_integer,
        OPERAND_TYPE,
        "Matrix",
        matrix,
        "made of {component}, apart from its signedness"
    );

    let from = MatrixShape::of(site.m, matrix);
    let to = MatrixShape::of(site.m, site.result);
    let changes_use = (from.may_be_accumulator() && to.may_be_factor())
        || (from.may_be_factor() && to.may_be_accumulator());
    ensure!(
        changes_use,
        COOPERATIVE_SHAPE.about(matrix.id),
        "one of Matrix and Result Type must be an accumulator, and the other not"
    );
    Ok(())
}

fn transpose(site: &Site) -> Check {
    const SOURCE: usize = views::CooperativeMatrixTransposeNV::MATRIX;
    let result = used_as(site, RESULT, Use::MatrixBKHR)?;
    used_as(site, SOURCE, Use::MatrixAccumulatorKHR)?;
    shaped(site, SOURCE, result.transposed())
}

fn reduce(site: &Site) -> Check {
    const SQUARES: Reduction = Reduction::CooperativeMatrixReduce2x2;
    let matrix = used_as(site, Reduce::MATRIX, Use::MatrixAccumulatorKHR)?;
    used_as(site, RESULT, Use::MatrixAccumulatorKHR)?;

    let reduction = Reduce::read(site.operands).reduce;
    ensure!(
        reduction == SQUARES || !reduction.contains(SQUARES),
        OPERAND_VALUE,
        "a 2x2 reduction cannot also be by rows or columns, found {reduction}"
    );
    let halved = |size: Option<u64>| size.map(|size| size / 2);
    let (rows, columns) = match reduction {
        SQUARES => (halved(matrix.rows), halved(matrix.columns)),
        Reduction::Row => (matrix.rows, None),
        Reduction::Column => (None, matrix.columns),
        _ => (None, None),
    };
    shaped(
        site,
        RESULT,
        MatrixShape {
            rows,
            columns,
            ..matrix
        },
    )?;
    callbacks::combiner(site)
}
