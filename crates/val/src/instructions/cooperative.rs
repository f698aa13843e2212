//! Cooperative matrices and cooperative vectors.

use spirvana_grammar::CooperativeMatrixUse as Use;
use spirvana_grammar::{
    ComponentType, CooperativeMatrixLayout, CooperativeMatrixReduce, OperandKind, Scope,
    TensorAddressingOperands,
};

use super::prelude::*;
use super::tensor::{LAYOUT, VIEW, rank};

const ELEMENT: Spec = NUMBER.any_encoding();
const MATRIX: Spec = ELEMENT.cooperative();
const MATRIX_NV: Spec = ELEMENT.cooperative_nv();
const VECTOR: Spec = Declared(Op::TypeVectorIdEXT);
const OFFSET: Spec = INT.bits(32 | 64);
const FIXED: Spec = Constant(&INT32);
const FIXED_BOOL: Spec = Constant(&BOOL);
const SHARED: &[StorageClass] = &[
    StorageClass::Workgroup,
    StorageClass::StorageBuffer,
    StorageClass::PhysicalStorageBuffer,
];
const ELEMENTS: Spec = Checked(matrix_memory);
const ARRAY: Spec = Checked(vector_memory);
const WORD_ARRAY: Spec = Array(0, &Either(&INT32, &FLOAT.bits(16 | 32)));

signatures! { Op;
    CooperativeMatrixLoadKHR: [ELEMENTS, FIXED, INT] -> MATRIX, then |site| memory_layout(site, RESULT, 1);
    CooperativeMatrixStoreKHR: [ELEMENTS, MATRIX, FIXED, INT] -> NOTHING, then |site| memory_layout(site, 1, 2);
    CooperativeMatrixLoadNV: [ELEMENTS, INT, FIXED_BOOL] -> MATRIX_NV;
    CooperativeMatrixStoreNV: [ELEMENTS, MATRIX_NV, INT, FIXED_BOOL] -> NOTHING;
    CooperativeMatrixLoadTensorNV: [Pointer(SHARED, &ANY), SAME, LAYOUT] -> MATRIX, then tensor_addressing;
    CooperativeMatrixStoreTensorNV: [Pointer(SHARED, &ANY), MATRIX, LAYOUT] -> NOTHING, then tensor_addressing;
    CooperativeMatrixLengthKHR:
        [Defined(|_, def| def.op == Op::TypeCooperativeMatrixKHR, "an OpTypeCooperativeMatrixKHR")] -> UINT32;
    CooperativeMatrixLengthNV:
        [Defined(|_, def| def.op == Op::TypeCooperativeMatrixNV, "an OpTypeCooperativeMatrixNV")] -> UINT32;
    CooperativeMatrixMulAddKHR: [MATRIX, MATRIX, MATRIX] -> MATRIX, then multiply_add;
    CooperativeMatrixMulAddNV: [MATRIX_NV, MATRIX_NV, MATRIX_NV] -> MATRIX_NV, then multiply_add;
    CooperativeMatrixConvertUseEXT: [MATRIX.made_as(RESULT).sized_as(RESULT)] -> MATRIX;
    CooperativeMatrixTransposeNV: [MATRIX] -> MATRIX, then transpose;
    CooperativeMatrixReduceEXT: [MATRIX.made_as(RESULT), LITERAL, FUNCTION] -> MATRIX, then reduce;
    CooperativeMatrixPerElementOpEXT: [SAME, FUNCTION] -> MATRIX, then per_element;

    BitCastArrayQCOM: [WORD_ARRAY] -> WORD_ARRAY, then array_cast;
    ExtractSubArrayQCOM: [WORD_ARRAY, INT32] -> WORD_ARRAY, then sub_array;
    CompositeConstructCoopMatQCOM: [Array(0, &NUMBER)] -> MATRIX, then |site| matrix_line(site, RESULT, 0);
    CompositeExtractCoopMatQCOM: [MATRIX] -> Array(0, &NUMBER), then |site| matrix_line(site, 0, RESULT);

    CooperativeVectorLoadNV: [ARRAY, OFFSET] -> VECTOR;
    CooperativeVectorStoreNV CooperativeVectorReduceSumAccumulateNV: [ARRAY, OFFSET, VECTOR] -> NOTHING;
    CooperativeVectorOuterProductAccumulateNV:
        [ARRAY, OFFSET, VECTOR, VECTOR, INT32, INT32, INT32] -> NOTHING, then |site| site.expect(3, &ELEMENT.vector().made_as(2));
    CooperativeVectorMatrixMulNV:
        [ELEMENT.vector(), FIXED, ARRAY, OFFSET, FIXED, FIXED, FIXED, FIXED, FIXED_BOOL] -> VECTOR,
        then |site| vector_product(site, 5);
    CooperativeVectorMatrixMulAddNV:
        [ELEMENT.vector(), FIXED, ARRAY, OFFSET, FIXED, ARRAY, OFFSET, FIXED, FIXED, FIXED, FIXED, FIXED_BOOL] -> VECTOR,
        then |site| vector_product(site, 8);
}

fn matrix_memory(site: &Site, place: usize) -> Check {
    let pointer = site.ty(place);
    let is_limited = site.m.is_vulkan() || site.m.has(Capability::CooperativeMatrixNV);
    let holds = !is_limited || Pointer(SHARED, &ANY).accepts(site, 0, pointer);
    expect!(
        holds,
        OPERAND_TYPE.vuid("Pointer-08973"),
        "Pointer",
        pointer,
        "a pointer into {}",
        alternatives(SHARED)
    );
    site.expect(place, &const { Pointer(&[], &ELEMENT.or_vector()) })
}

fn vector_memory(site: &Site, place: usize) -> Check {
    let (pointer, numbers) = (site.ty(place), ELEMENT.or_vector());
    site.expect(place, &Pointer(SHARED, &ANY))?;
    let array = pointer.pointee();
    let holds = !array.exists() || array.is_array() && numbers.accepts(site, 0, array.element());
    expect!(
        holds,
        OPERAND_TYPE,
        site.name(place),
        pointer,
        "a pointer to an array of numerical scalars or vectors"
    );
    Ok(())
}

fn memory_layout(site: &Site, matrix_place: usize, layout_place: usize) -> Check {
    use CooperativeMatrixLayout as Layout;
    let layout = site
        .constant(layout_place)
        .map(|layout| Layout(layout as u32));
    let Some(layout) = layout.filter(|layout| layout.info().is_some()) else {
        return Ok(());
    };
    let stride_place = layout_place + 1;
    ensure!(
        site.has(stride_place),
        OPERAND_COUNT,
        "the {layout} layout needs a Stride"
    );
    if matches!(layout, Layout::RowMajorKHR | Layout::ColumnMajorKHR) {
        return Ok(());
    }
    site.expect(stride_place, &Constant(&INT))?;
    let stride = site.constant(stride_place).unwrap_or(1);
    ensure!(
        matches!(stride, 1 | 2 | 4),
        OPERAND_VALUE,
        "the Stride of {layout} must be 1, 2 or 4, found {stride}"
    );
    // A block has four rows of 128 bits, and `stride` blocks interleave.
    let (matrix, stride) = (site.ty(matrix_place), stride as u32);
    let (shape, block_columns) = (
        MatrixShape::of(site.m, matrix),
        (128 / matrix.width.max(1)).max(1),
    );
    let (rows, columns) = if layout == Layout::RowBlockedInterleavedARM {
        (4, block_columns * stride)
    } else {
        (4 * stride, block_columns)
    };
    let is_whole = shape.rows.is_multiple_of(rows) && shape.columns.is_multiple_of(columns);
    expect!(
        is_whole,
        COOPERATIVE_SHAPE,
        site.name(matrix_place),
        matrix,
        "made of blocks of {rows} rows and {columns} columns"
    );
    Ok(())
}

/// Checks the return type of the function `id`, and that its parameters start with `parameters`.
fn callback(site: &Site, id: u32, what: &str, returns: &Spec, parameters: &[Spec]) -> Check<usize> {
    let (m, function) = (site.m, site.m.def(id));
    ensure!(
        function.op == Op::Function,
        OPERAND_ORIGIN.about(id),
        "{what} must be an OpFunction, found {}",
        m.name(id)
    );
    let declared = m.def(function.arg(1));
    for (position, spec) in [returns].into_iter().chain(parameters).enumerate() {
        let ty = m.ty(declared.arg(position));
        let part = std::fmt::from_fn(move |f| match position {
            0 => write!(f, "the result of {what}"),
            _ => write!(f, "parameter {position} of {what}"),
        });
        expect!(
            spec.accepts(site, 0, ty),
            COOPERATIVE_FUNCTION.about(id),
            part,
            ty,
            "{}",
            spec.describe(site)
        );
    }
    Ok(declared.args().len().saturating_sub(1))
}

fn tensor_addressing(site: &Site) -> Check {
    use TensorAddressingOperands as Mask;
    let kinds = site.inst.arg_kinds();
    let Some(mut place) = kinds
        .iter()
        .position(|&kind| kind == OperandKind::TensorAddressingOperands)
    else {
        return Ok(());
    };
    let mask = Mask(site.word(place));
    let mut operand = |bit| {
        place += usize::from(mask.contains(bit));
        mask.contains(bit).then_some(place)
    };
    operand(Mask::TensorView).map_or(Ok(()), |place| site.expect(place, &VIEW))?;
    let coordinates = Array(rank(site.m, site.ty(2)), &INT32);
    let parameters = [
        Pointer(&[StorageClass::PhysicalStorageBuffer], &ANY),
        coordinates,
        coordinates,
    ];
    let several = ELEMENT
        .vector_of(2)
        .count(4)
        .count(8)
        .count(0)
        .made_as(RESULT);
    for (bit, what, returns) in [
        (Mask::DecodeFunc, "DecodeFunc", COMPONENT),
        (Mask::DecodeVectorFunc, "DecodeVectorFunc", several),
    ] {
        let Some(place) = operand(bit) else { continue };
        ensure!(
            site.result.exists(),
            OPERAND_VALUE,
            "a store cannot have {what}"
        );
        ensure!(
            mask.contains(Mask::DecodeFunc),
            OPERAND_VALUE,
            "{what} needs DecodeFunc too"
        );
        callback(site, site.word(place), what, &returns, &parameters)?;
    }
    Ok(())
}

fn used_as(site: &Site, place: usize, usage: Use) -> Check<MatrixShape> {
    let shape = MatrixShape::of(site.m, site.ty(place));
    expect!(
        shape.may_be(usage),
        COOPERATIVE_SHAPE,
        site.name(place),
        site.ty(place),
        "of the use {usage}"
    );
    Ok(shape)
}

/// Checks that the matrix at `place` can have the scope and size of `expected`.
fn shaped(site: &Site, place: usize, expected: MatrixShape) -> Check {
    let size = |size| {
        if size == 0 {
            "any".into()
        } else {
            u32::to_string(&size)
        }
    };
    expect!(
        MatrixShape::of(site.m, site.ty(place)).may_share_size(expected),
        COOPERATIVE_SHAPE,
        site.name(place),
        site.ty(place),
        "of {} rows and {} columns, in the scope of the other matrices",
        size(expected.rows),
        size(expected.columns)
    );
    Ok(())
}

fn multiply_add(site: &Site) -> Check {
    let (a, b) = (
        used_as(site, 0, Use::MatrixAKHR)?,
        used_as(site, 1, Use::MatrixBKHR)?,
    );
    let c = used_as(site, 2, Use::MatrixAccumulatorKHR)?;
    shaped(
        site,
        1,
        MatrixShape {
            rows: a.columns,
            columns: b.columns,
            ..a
        },
    )?;
    let product = MatrixShape {
        scope: a.scope.or(b.scope),
        columns: b.columns,
        ..a
    };
    shaped(site, 2, product)?;
    [product, c]
        .into_iter()
        .try_for_each(|expected| shaped(site, RESULT, expected))
}

fn transpose(site: &Site) -> Check {
    let result = used_as(site, RESULT, Use::MatrixBKHR)?;
    used_as(site, 0, Use::MatrixAccumulatorKHR)?;
    shaped(
        site,
        0,
        MatrixShape {
            rows: result.columns,
            columns: result.rows,
            ..result
        },
    )
}

fn reduce(site: &Site) -> Check {
    use CooperativeMatrixReduce as Mode;
    let (matrix, mode) = (
        used_as(site, 0, Use::MatrixAccumulatorKHR)?,
        Mode(site.word(1)),
    );
    used_as(site, RESULT, Use::MatrixAccumulatorKHR)?;
    let (rows, columns) = match mode {
        Mode::CooperativeMatrixReduce2x2 => (matrix.rows / 2, matrix.columns / 2),
        Mode::Row => (matrix.rows, 0),
        Mode::Column => (0, matrix.columns),
        _ if mode.contains(Mode::CooperativeMatrixReduce2x2) => {
            return fail!(
                OPERAND_VALUE,
                "a 2x2 reduction cannot also be by rows or columns, found {mode}"
            );
        }
        _ => (0, 0),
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
    let count = callback(
        site,
        site.word(2),
        "CombineFunc",
        &COMPONENT,
        &[COMPONENT; 2],
    )?;
    ensure!(
        count == 2,
        COOPERATIVE_FUNCTION.about(site.word(2)),
        "CombineFunc must have 2 parameters, found {count}"
    );
    Ok(())
}

fn per_element(site: &Site) -> Check {
    callback(
        site,
        site.word(1),
        "Func",
        &COMPONENT,
        &[INT32, INT32, COMPONENT],
    )
    .map(drop)
}

fn array_bits(array: Type) -> u64 {
    u64::from(array.count) * u64::from(array.element().width)
}

fn array_cast(site: &Site) -> Check {
    let (from, to) = (array_bits(site.ty(0)), array_bits(site.result));
    expect!(
        from == to || from.min(to) == 0,
        CONVERSION_TYPES,
        site.name(0),
        site.ty(0),
        "{to} bits in all, as Result Type is"
    );
    Ok(())
}

fn sub_array(site: &Site) -> Check {
    let element = site.result.element();
    expect!(
        site.ty(0).element() == element,
        OPERAND_TYPE,
        site.name(0),
        site.ty(0),
        "an array of {element}"
    );
    Ok(())
}

/// Each invocation's array holds one row or column of the matrix, as it is or packed into words.
fn matrix_line(site: &Site, matrix_place: usize, array_place: usize) -> Check {
    let (matrix, array, name) = (
        site.ty(matrix_place),
        site.ty(array_place),
        site.name(matrix_place),
    );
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
    let (integers, floats) = (
        INT.bits(if is_factor { 8 } else { 32 }),
        FLOAT.bits(16 | 32),
    );
    if !floats.cooperative().accepts(site, 0, matrix) {
        site.expect(matrix_place, &integers.cooperative())?;
    }
    let length = if usage == Use::MatrixBKHR {
        shape.rows
    } else {
        shape.columns
    };
    let bits = u64::from(length) * u64::from(matrix.width);
    expect!(
        !is_factor || matches!(bits, 0 | 256),
        COOPERATIVE_SHAPE,
        name,
        matrix,
        "256 bits along its inner dimension"
    );
    let holds_components =
        array.element() == matrix.element() || UINT32.accepts(site, 0, array.element());
    let holds = holds_components && (array_bits(array) == bits || array.count == 0 || bits == 0);
    let name = site.name(array_place);
    expect!(
        holds,
        COOPERATIVE_SHAPE,
        name,
        array,
        "{bits} bits of {} or of unsigned words",
        matrix.element()
    );
    Ok(())
}

/// `sizes` is the place of M, which K follows.
fn vector_product(site: &Site, sizes: usize) -> Check {
    site.expect(
        RESULT,
        &const { Either(&INT32.vector(), &FLOAT.bits(16 | 32).vector()) },
    )?;
    let interpretation = site.constant(1).map(|value| ComponentType(value as u32));
    let is_packed = matches!(
        interpretation,
        None | Some(ComponentType::SignedInt8PackedNV | ComponentType::UnsignedInt8PackedNV)
    );
    for (vector, size) in [(RESULT, sizes), (0, sizes + 1)]
        .into_iter()
        .take(if is_packed { 1 } else { 2 })
    {
        let (ty, count) = (site.ty(vector), site.constant(size));
        let Some(count) = count.filter(|_| ty.count != 0) else {
            continue;
        };
        expect!(
            count == ty.count.into(),
            COOPERATIVE_SHAPE,
            site.name(vector),
            ty,
            "of {count} components, as {} says",
            site.name(size)
        );
    }
    Ok(())
}
