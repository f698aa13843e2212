//! Tensors, and the layouts and views that address memory as one.

use spirvana_grammar::TensorOperands;

use super::prelude::*;

pub(super) const LAYOUT: Spec = Declared(Op::TypeTensorLayoutNV);
pub(super) const VIEW: Spec = Declared(Op::TypeTensorViewNV);
const TENSOR: Spec = Checked(ranked_tensor);

signatures! { Op;
    TensorReadARM: [TENSOR] -> ANY, then |site| access(site, RESULT, 2);
    TensorWriteARM: [TENSOR] -> NOTHING, then |site| access(site, 2, 3);
    TensorQuerySizeARM: [TENSOR, Constant(&INT)] -> INT, then queried_dimension;

    CreateTensorLayoutNV: [] -> LAYOUT;
    TensorLayoutSetDimensionNV TensorLayoutSetStrideNV TensorLayoutSetBlockSizeNV TensorLayoutSliceNV:
        [SAME] -> LAYOUT, rest INT32, then operands_per_dimension;
    TensorLayoutSetClampValueNV: [SAME, INT32] -> LAYOUT;
    CreateTensorViewNV: [] -> VIEW;
    TensorViewSetDimensionNV TensorViewSetStrideNV: [SAME] -> VIEW, rest INT32, then operands_per_dimension;
    TensorViewSetClipNV: [SAME] -> VIEW, rest INT32;
}

/// The dimensions of a tensor, a layout or a view; zero if specialization decides.
pub(super) fn rank(m: &Module, ty: Type) -> u32 {
    m.constant(ty.def().arg(usize::from(ty.op == Op::TypeTensorARM)))
        .unwrap_or(0) as u32
}

fn ranked_tensor(site: &Site, place: usize) -> Check {
    let ty = site.ty(place);
    expect!(
        ty.op == Op::TypeTensorARM && ty.def().arg(1) != 0,
        OPERAND_TYPE,
        "Tensor",
        ty,
        "a tensor with a rank"
    );
    Ok(())
}

fn access(site: &Site, data_place: usize, mask_place: usize) -> Check {
    let (tensor, data) = (site.ty(0), site.ty(data_place));
    let (element, accessed) = (
        tensor.element(),
        if data.is_array() {
            data.element()
        } else {
            data
        },
    );
    expect!(
        accessed == element,
        OPERAND_TYPE,
        site.name(data_place),
        data,
        "{element} or an array of it"
    );
    site.expect(1, &Array(rank(site.m, tensor), &INT))?;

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
    let is_shared = mask.intersects(
        TensorOperands::MakeElementAvailableARM | TensorOperands::MakeElementVisibleARM,
    );
    ensure!(
        !is_shared || mask.contains(TensorOperands::NonPrivateElementARM),
        OPERAND_VALUE,
        "{mask} needs NonPrivateElementARM"
    );
    if mask.contains(TensorOperands::OutOfBoundsValueARM) {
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
    let (dimension, rank) = (site.constant(1).unwrap_or(0), rank(site.m, site.ty(0)));
    ensure!(
        rank == 0 || dimension < rank.into(),
        OPERAND_VALUE,
        "a tensor of rank {rank} has no dimension {dimension}"
    );
    Ok(())
}

fn operands_per_dimension(site: &Site) -> Check {
    let each = if site.op == Op::TensorLayoutSliceNV {
        2
    } else {
        1
    };
    let (expected, found) = (
        rank(site.m, site.result) as usize * each,
        site.operands.len() - 1,
    );
    ensure!(
        expected == 0 || found == expected,
        OPERAND_COUNT,
        "{} takes {expected} values, found {found}",
        site.result
    );
    Ok(())
}
