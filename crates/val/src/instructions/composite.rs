//! Building composites, taking them apart, and copying values.

use rustc_hash::FxHashSet;

use super::computable_result;
use super::prelude::*;
use spirvana_grammar::views::{CompositeExtract, CompositeInsert, VectorShuffle};

const VECTOR: Spec = Either(&Declared(Op::TypeVector), &Declared(Op::TypeVectorIdEXT));
const MAX_INDEXES: usize = 255;
/// The component of a shuffle that has no source.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

signatures! { Op;
    VectorExtractDynamic: [VECTOR, INT] -> ComponentOf(FIRST), then computable_result;
    VectorInsertDynamic: [SAME, COMPONENT, INT] -> VECTOR, then computable_result;
    VectorShuffle: [] -> ANY, then shuffle;
    CompositeConstruct: [] -> ANY, then construct;
    CompositeConstructReplicateEXT: [] -> ANY, then replicate;
    CompositeExtract: [] -> ANY, then extract;
    CompositeInsert: [ANY, SAME] -> ANY, then insert;
    Transpose:
        [FLOAT.any_encoding().matrix().made_as(RESULT)] -> Declared(Op::TypeMatrix), then transpose;
    CopyObject FreezeKHR: [SAME] -> ANY, then not_void;
    CopyLogical: [] -> ANY, then copy_logical;
}

fn not_void(site: &Site) -> Check {
    expect!(
        !site.result.is_void(),
        RESULT_TYPE,
        "Result Type",
        site.result,
        "a type that has values"
    );
    Ok(())
}

fn shuffle(site: &Site) -> Check {
    let result = site.result;
    let shuffle = VectorShuffle::read(site.operands);
    let lane_count = shuffle.lanes.len();
    let has_count = result.count == 0 || result.count as usize == lane_count;
    expect!(
        result.is_vector() && has_count,
        RESULT_TYPE,
        "Result Type",
        result,
        "a vector of {lane_count} components"
    );

    let component = result.element();
    for place in [VectorShuffle::FIRST, VectorShuffle::SECOND] {
        let source = site.ty(place);
        let holds = source.is_vector() && source.element() == component;
        expect!(
            holds,
            OPERAND_TYPE,
            site.name(place),
            source,
            "a vector of {component}"
        );
    }

    let first_count = site.m.type_of(shuffle.first).count;
    let second_count = site.m.type_of(shuffle.second).count;
    if first_count != 0 && second_count != 0 {
        let count = first_count.saturating_add(second_count);
        for &lane in shuffle.lanes {
            ensure!(
                lane < count || lane == UNDEFINED_COMPONENT,
                COMPOSITE_INDEX,
                "there is no component {lane} among the operands' {count}"
            );
        }
    }
    computable_result(site)
}

/// Checks that the operand at `place` can be the constituent at `index`.
fn constituent(site: &Site, place: usize, index: usize) -> Check {
    let found = site.ty(place);
    let Some(expected) = site.result.part(index as u32) else {
        return Ok(());
    };
    expect!(
        found == expected,
        COMPOSITE_CONSTITUENTS,
        format_args!("constituent {index}"),
        found,
        "of type {expected}"
    );
    Ok(())
}

fn constructible(site: &Site) -> Check {
    let is_composite = site.result.part(0).is_some() && site.result.op != Op::TypeRuntimeArray;
    expect!(
        is_composite,
        RESULT_TYPE,
        "Result Type",
        site.result,
        "a composite of known size"
    );
    computable_result(site)
}

fn construct(site: &Site) -> Check {
    constructible(site)?;
    let result = site.result;
    let has_long_vectors = site.m.has(Capability::LongVectorEXT);

    let mut given = 0;
    for place in 0..site.operands.len() {
        let ty = site.ty(place);
        let can_be_spliced = ty.op == Op::TypeVector || (ty.is_vector() && has_long_vectors);
        if can_be_spliced && result.is_vector() && ty.element() == result.element() {
            if ty.count == 0 {
                // Specialization decides how many components it brings.
                return Ok(());
            }
            given += u64::from(ty.count);
        } else {
            constituent(site, place, place)?;
            given += 1;
        }
    }

    // One value fills all of a cooperative matrix.
    let expected = if result.is_cooperative_matrix() {
        1
    } else {
        u64::from(result.count)
    };
    let is_specialized = expected == 0 && !result.is_struct();
    ensure!(
        given == expected || is_specialized || is_continued(site.inst),
        COMPOSITE_CONSTITUENTS,
        "{result} takes {expected} parts, found {given}"
    );
    ensure!(
        result.op != Op::TypeVector || site.has(SECOND) || has_long_vectors,
        COMPOSITE_CONSTITUENTS,
        "a vector is constructed from two constituents or more"
    );
    Ok(())
}

/// Whether more constituents follow than one instruction can hold.
fn is_continued(construct: Instruction) -> bool {
    let next = construct.following().next();
    next.is_some_and(|next| next.op == Op::CompositeConstructContinuedINTEL)
}

fn replicate(site: &Site) -> Check {
    const VALUE: usize = views::CompositeConstructReplicateEXT::VALUE;
    if site.result.op == Op::TypeTensorARM {
        return replicate_into_tensor(site.result, site.ty(VALUE));
    }
    constructible(site)?;
    let distinct_parts = if site.result.is_struct() {
        site.result.count as usize
    } else {
        1
    };
    (0..distinct_parts).try_for_each(|index| constituent(site, VALUE, index))
}

fn replicate_into_tensor(tensor: Type, value: Type) -> Check {
    let has_shape = views::TypeTensorARM::read(tensor.def().args())
        .shape
        .is_some();
    expect!(
        has_shape,
        RESULT_TYPE,
        "Result Type",
        tensor,
        "a tensor with a shape"
    );
    let element = tensor.element();
    let scalar = if value.op == Op::TypeTensorARM {
        value.element()
    } else {
        value
    };
    expect!(
        scalar == element,
        COMPOSITE_CONSTITUENTS,
        "Value",
        value,
        "made of {element}"
    );
    Ok(())
}

fn extract(site: &Site) -> Check {
    let indexes = CompositeExtract::read(site.operands).indices;
    indexed_part(site, site.ty(CompositeExtract::COMPOSITE), indexes, RESULT)
}

fn insert(site: &Site) -> Check {
    let indexes = CompositeInsert::read(site.operands).indices;
    indexed_part(site, site.result, indexes, CompositeInsert::VALUE)
}

/// Checks that `indexes` lead from `composite` to the type at `part_place`.
fn indexed_part(site: &Site, composite: Type, indexes: &[u32], part_place: usize) -> Check {
    let count = indexes.len();
    ensure!(
        (1..=MAX_INDEXES).contains(&count),
        COMPOSITE_INDEX,
        "there must be 1 to {MAX_INDEXES} indexes, found {count}"
    );
    let mut ty = composite;
    for &index in indexes {
        let Some(next) = ty.part(index) else {
            return fail!(
                COMPOSITE_INDEX.about(ty.id),
                "index {index} goes into {ty}, which is no composite"
            );
        };
        let is_bounded = ty.is_struct() || ty.count != 0;
        ensure!(
            !is_bounded || index < ty.count,
            COMPOSITE_INDEX.about(ty.id),
            "{ty} has {} parts, and none at index {index}",
            ty.count
        );
        ty = next;
    }
    let found = site.ty(part_place);
    expect!(
        found == ty,
        type_rule(part_place),
        site.name(part_place),
        found,
        "{ty}, where the indexes lead"
    );
    computable_result(site)
}

fn transpose(site: &Site) -> Check {
    let matrix = site.ty(views::Transpose::MATRIX);
    let rows = site.result.count;
    let columns = site.result.element().count;
    let holds = matrix.element().count == rows && matrix.count == columns;
    expect!(
        holds,
        OPERAND_TYPE,
        "Matrix",
        matrix,
        "a matrix of {rows} rows and {columns} columns"
    );
    computable_result(site)
}

fn copy_logical(site: &Site) -> Check {
    let from = site.ty(views::CopyLogical::VALUE);
    let to = site.result;
    let holds = from != to && logically_match(from, to);
    expect!(
        holds,
        OPERAND_TYPE,
        "Operand",
        from,
        "of another type than {to}, with the same members and lengths"
    );
    computable_result(site)
}

/// Whether two types are the same but for the identity, and so the layout, of their arrays and
/// structures.
pub(crate) fn logically_match(left: Type, right: Type) -> bool {
    logically_match_where(left, right, |_, _| true)
}

/// [`logically_match`], where each pair of different structures must also `agree`.
pub(crate) fn logically_match_where(
    left: Type,
    right: Type,
    agree: impl Fn(Type, Type) -> bool,
) -> bool {
    let length = |array: Type| views::TypeArray::read(array.def().args()).length;
    let mut pending = vec![(left, right)];
    // Types share their parts, so without this set the walk could take exponential time.
    let mut seen = FxHashSet::default();
    while let Some((left, right)) = pending.pop() {
        if left == right || !seen.insert((left.id, right.id)) {
            continue;
        }
        match (left.op, right.op) {
            (Op::TypeArray, Op::TypeArray) if length(left) == length(right) => {
                pending.push((left.element(), right.element()));
            }
            (Op::TypeStruct, Op::TypeStruct) if left.count == right.count && agree(left, right) => {
                pending.extend(left.members().zip(right.members()));
            }
            _ => return false,
        }
    }
    true
}
