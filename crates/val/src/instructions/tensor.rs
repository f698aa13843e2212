//! Tensors, and the layouts and views that address memory as one.

use spirvana_grammar::TensorOperands;

use super::prelude::*;
use spirvana_grammar::views::{TensorQuerySizeARM, TensorReadARM, TensorWriteARM};

pub(super) const LAYOUT: Spec = Declared(Op::TypeTensorLayoutNV);
pub(super) const VIEW: Spec = Declared(Op::TypeTensorViewNV);
const TENSOR: Spec = Checked(ranked_tensor);

signatures! { Op;
    TensorReadARM:
        [TENSOR] -> ANY, then |site| access(site, RESULT, TensorReadARM::TENSOR_OPERANDS);
    TensorWriteARM:
        [TENSOR] -> NOTHING,
        then |site| access(site, TensorWriteARM::OBJECT, TensorWriteARM::TENSOR_OPERANDS);
    TensorQuerySizeARM: [TENSOR, Constant(&INT)] -> INT, then queried_dimension;

    CreateTensorLayoutNV: [] -> LAYOUT;
    TensorLayoutSetDimensionNV TensorLayoutSetStrideNV TensorLayoutSetBlockSizeNV
    TensorLayoutSliceNV: [SAME] -> LAYOUT, rest INT32, then operands_per_dimension;
    TensorLayoutSetClampValueNV: [SAME, INT32] -> LAYOUT;
    CreateTensorViewNV: [] -> VIEW;
    TensorViewSetDimensionNV TensorViewSetStrideNV:
        [SAME] -> VIEW, rest INT32, then operands_per_dimension;
    TensorViewSetClipNV: [SAME] -> VIEW, rest INT32;
}

/// The dimensions of a tensor, a layout or a view; zero if specialization decides.
pub(super) fn rank(m: &Module, ty: Type) -> u32 {
    let position = match ty.op {
        Op::TypeTensorARM => views::TypeTensorARM::RANK,
        _ => views::TypeTensorLayoutNV::DIM,
    };
    m.constant(ty.def().arg(position)).unwrap_or(0) as u32
}

fn ranked_tensor(site: &Site, place: usize) -> Check {
    let ty = site.ty(place);
    let has_rank = views::TypeTensorARM::read(ty.def().args()).rank.is_some();
    expect!(
        ty.op == Op::TypeTensorARM && has_rank,
        OPERAND_TYPE,
        "Tensor",
        ty,
        "a tensor with a rank"
    );
    Ok(())
}

/// A read or a write. Both start with the tensor and the coordinates.
fn access(site: &Site, data_place: usize, mask_place: usize) -> Check {
    let tensor = site.ty(TensorReadARM::TENSOR);
    let element = tensor.element();
    let data = site.ty(data_place);
    expect!(
        data.without_outer_array() == element,
        OPERAND_TYPE,
        site.name(data_place),
        data,
        "{element} or an array of it"
    );
    site.expect(
        TensorReadARM::COORDINATES,
        &Array(rank(site.m, tensor), &INT),
    )?;

    let mask = TensorOperands(site.word(mask_place));
    let forbidden = match site.op {
        Op::TensorReadARM => TensorOperands::MakeElementAvailableARM,
        _ => TensorOperands::MakeElementVisibleARM | TensorOperands::OutOfBoundsValueARM,
    };
    ensure!(
        !mask.intersects(forbidden),
        OPERAND_VALUE,
        "{} cannot have {}",
        site.title(),
        TensorOperands(mask.0 & forbidden.0)
    );
    let sharing = TensorOperands::MakeElementAvailableARM | TensorOperands::MakeElementVisibleARM;
    ensure!(
        !mask.intersects(sharing) || mask.contains(TensorOperands::NonPrivateElementARM),
        OPERAND_VALUE,
        "{mask} needs NonPrivateElementARM"
    );
    if mask.contains(TensorOperands::OutOfBoundsValueARM) {
        // No lower bit has a parameter, so this one's comes straight after the mask.
        let value = site.ty(mask_place + 1);
        expect!(
            value == element,
            OPERAND_TYPE,
            "the out-of-bounds value",
            value,
            "of type {element}"
        );
    }
    Ok(())
}

fn queried_dimension(site: &Site) -> Check {
    let rank = rank(site.m, site.ty(TensorQuerySizeARM::TENSOR));
    let Some(dimension) = site.constant(TensorQuerySizeARM::DIMENSION) else {
        return Ok(());
    };
    ensure!(
        rank == 0 || dimension < rank.into(),
        OPERAND_VALUE,
        "a tensor of rank {rank} has no dimension {dimension}"
    );
    Ok(())
}

fn operands_per_dimension(site: &Site) -> Check {
    // A slice has an offset and a span for each dimension.
    let each = if site.op == Op::TensorLayoutSliceNV {
        2
    } else {
        1
    };
    let expected = rank(site.m, site.result) as usize * each;
    let found = views::TensorLayoutSliceNV::read(site.operands)
        .operands
        .len();
    ensure!(
        expected == 0 || found == expected,
        OPERAND_COUNT,
        "{} takes {expected} values, found {found}",
        site.result
    );
    Ok(())
}
