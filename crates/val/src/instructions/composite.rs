//! Building composites, taking them apart, and copying values.

use rustc_hash::FxHashSet;

use super::computable_result;
use super::prelude::*;

const VECTOR: Spec = Either(&Declared(Op::TypeVector), &Declared(Op::TypeVectorIdEXT));
const MAX_INDEXES: usize = 255;
/// The component of a shuffle that has no source.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

signatures! { Op;
    VectorExtractDynamic: [VECTOR, INT] -> ComponentOf(0), then computable_result;
    VectorInsertDynamic: [SAME, COMPONENT, INT] -> VECTOR, then computable_result;
    VectorShuffle: [] -> ANY, then shuffle;
    CompositeConstruct: [] -> ANY, then construct;
    CompositeConstructReplicateEXT: [] -> ANY, then replicate;
    CompositeExtract: [] -> ANY, then |site| indexed_part(site, 0, RESULT);
    CompositeInsert: [ANY, SAME] -> ANY, then |site| indexed_part(site, 1, 0);
    Transpose: [FLOAT.any_encoding().matrix().made_as(RESULT)] -> Declared(Op::TypeMatrix), then transpose;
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
    let (result, components) = (site.result, &site.operands[2..]);
    let has_count =
        result.is_vector() && (result.count == 0 || result.count as usize == components.len());
    expect!(
        has_count,
        RESULT_TYPE,
        "Result Type",
        result,
        "a vector of {} components",
        components.len()
    );
    let sources = [site.ty(0), site.ty(1)];
    for (place, source) in sources.into_iter().enumerate() {
        let holds = source.is_vector() && source.element() == result.element();
        expect!(
            holds,
            OPERAND_TYPE,
            site.name(place),
            source,
            "a vector of {}",
            result.element()
        );
    }
    if sources.iter().all(|source| source.count != 0) {
        let count = sources[0].count.saturating_add(sources[1].count);
        for &index in components
            .iter()
            .filter(|&&index| index != UNDEFINED_COMPONENT)
        {
            ensure!(
                index < count,
                COMPOSITE_INDEX,
                "there is no component {index} among the operands' {count}"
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
    let result = site.result;
    constructible(site)?;
    let mut given = 0;
    for place in 0..site.operands.len() {
        let ty = site.ty(place);
        let is_vector =
            ty.op == Op::TypeVector || ty.is_vector() && site.m.has(Capability::LongVectorEXT);
        if is_vector && result.is_vector() && ty.element() == result.element() {
            if ty.count == 0 {
                return Ok(());
            }
            given += u64::from(ty.count);
        } else {
            constituent(site, place, place)?;
            given += 1;
        }
    }
    let expected = if result.is_cooperative_matrix() {
        1
    } else {
        u64::from(result.count)
    };
    let is_specialized = expected == 0 && !result.is_struct();
    ensure!(
        given == expected || is_specialized,
        COMPOSITE_CONSTITUENTS,
        "{result} takes {expected} parts, found {given}"
    );
    ensure!(
        result.op != Op::TypeVector || site.has(1) || site.m.has(Capability::LongVectorEXT),
        COMPOSITE_CONSTITUENTS,
        "a vector is constructed from two constituents or more"
    );
    Ok(())
}

fn replicate(site: &Site) -> Check {
    if site.result.op == Op::TypeTensorARM {
        let (element, value) = (site.result.element(), site.ty(0));
        expect!(
            site.result.def().arg(2) != 0,
            RESULT_TYPE,
            "Result Type",
            site.result,
            "a tensor with a shape"
        );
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
        return Ok(());
    }
    constructible(site)?;
    let distinct_parts = if site.result.is_struct() {
        site.result.count as usize
    } else {
        1
    };
    (0..distinct_parts).try_for_each(|index| constituent(site, 0, index))
}

/// Checks that the indexes after the composite at `composite_place` lead to the type at `part_place`.
fn indexed_part(site: &Site, composite_place: usize, part_place: usize) -> Check {
    let (mut ty, indexes) = (
        site.ty(composite_place),
        &site.operands[composite_place + 1..],
    );
    let count = indexes.len();
    ensure!(
        (1..=MAX_INDEXES).contains(&count),
        COMPOSITE_INDEX,
        "there must be 1 to {MAX_INDEXES} indexes, found {count}"
    );
    for &index in indexes {
        let Some(next) = ty.part(index) else {
            return fail!(
                COMPOSITE_INDEX.about(ty.id),
                "index {index} goes into {ty}, which is no composite"
            );
        };
        let is_bounded = ty.is_struct() || ty.count != 0 && ty.op != Op::TypeVectorIdEXT;
        ensure!(
            !is_bounded || index < ty.count,
            COMPOSITE_INDEX.about(ty.id),
            "{ty} has {} parts, and none at index {index}",
            ty.count
        );
        ty = next;
    }
    let (found, rule) = (
        site.ty(part_place),
        if part_place == RESULT {
            RESULT_TYPE
        } else {
            OPERAND_TYPE
        },
    );
    expect!(
        found == ty,
        rule,
        site.name(part_place),
        found,
        "{ty}, where the indexes lead"
    );
    computable_result(site)
}

fn transpose(site: &Site) -> Check {
    let (matrix, rows, columns) = (site.ty(0), site.result.count, site.result.element().count);
    let holds = (matrix.element().count, matrix.count) == (rows, columns);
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
    let (from, to) = (site.ty(0), site.result);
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

/// Whether two types are the same but for the identity, and so the layout, of their arrays and structures.
pub(crate) fn logically_match(a: Type, b: Type) -> bool {
    logically_match_where(a, b, |_, _| true)
}

/// [`logically_match`], where each pair of different structures must also `agree`.
pub(crate) fn logically_match_where(a: Type, b: Type, agree: impl Fn(Type, Type) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![(a, b)], FxHashSet::default());
    while let Some((a, b)) = pending.pop() {
        if a == b || !seen.insert((a.id, b.id)) {
            continue;
        }
        match (a.op, b.op) {
            (Op::TypeArray, Op::TypeArray) if a.def().arg(1) == b.def().arg(1) => {
                pending.push((a.element(), b.element()))
            }
            (Op::TypeStruct, Op::TypeStruct) if a.count == b.count && agree(a, b) => {
                pending.extend(a.members().zip(b.members()))
            }
            _ => return false,
        }
    }
    true
}
