//! Texel offsets, and the other operands of image instructions.

use spirvana_grammar::{ImageFormat, ImageOperands, OperandKind};
use spirvana_interface::Type;

use super::instructions::mask_parameter;
use super::prelude::*;

pub fn instruction(needs: &mut Needs, inst: Instruction) {
    let is_mask = |kind: &OperandKind| *kind == OperandKind::ImageOperands;
    if let Some(mask) = inst.arg_kinds().iter().position(is_mask) {
        offsets(needs, inst, mask);
    }
    match inst.op {
        Op::ImageWrite => texel_width(needs, inst),
        Op::ImageBlockMatchSADQCOM | Op::ImageBlockMatchSSDQCOM => {
            block_size(needs, runtime!("OpImageBlockMatchSSDQCOM-06988"), inst);
        }
        Op::ImageBlockMatchWindowSADQCOM
        | Op::ImageBlockMatchWindowSSDQCOM
        | Op::ImageBlockMatchGatherSADQCOM
        | Op::ImageBlockMatchGatherSSDQCOM => {
            block_size(needs, runtime!("maxBlockMatchRegion-09225"), inst);
        }
        Op::ImageBoxFilterQCOM => box_size(needs, inst),
        _ => {}
    }
}

/// `mask` is the position of the image operands.
fn offsets(needs: &mut Needs, inst: Instruction, mask: usize) {
    let module = needs.module;
    let operand = |bit: ImageOperands| mask_parameter(inst, mask, bit.0);
    let is_gather = inst.op.is_gather() || inst.op == Op::ImageGatherQCOM;
    let mut vectors = Vec::from_iter(operand(ImageOperands::ConstOffset));
    if is_gather {
        vectors.extend(operand(ImageOperands::Offset));
        let array =
            operand(ImageOperands::ConstOffsets).and_then(|id| module.binary.definition(id));
        vectors.extend(array.into_iter().flat_map(Instruction::ids));
    } else if operand(ImageOperands::Offset).is_some() {
        let subject = "an Offset on an instruction that is no gather";
        needs.one(
            runtime!("Offset-10213"),
            inst,
            subject,
            Feature("maintenance8"),
        );
    }

    let [lower, upper] = if is_gather {
        [
            (runtime!("OpImage-06376"), "minTexelGatherOffset"),
            (runtime!("OpImage-06377"), "maxTexelGatherOffset"),
        ]
    } else {
        [
            (runtime!("OpImageSample-06435"), "minTexelOffset"),
            (runtime!("OpImageSample-06436"), "maxTexelOffset"),
        ]
    };
    let lanes = vectors.into_iter().flat_map(|id| module.lanes(id));
    let offsets: Vec<i64> = lanes.map(|lane| lane.signed()).collect();
    if let Some(&least) = offsets.iter().min().filter(|&&least| least < 0) {
        let (vuid, limit) = lower;
        needs.one(
            vuid,
            inst,
            "this texel offset",
            Condition::AtMost(limit, least),
        );
    }
    if let Some(most) = offsets.iter().max().and_then(|&most| most.try_into().ok()) {
        let (vuid, limit) = upper;
        needs.limit(vuid, inst, "this texel offset", limit, most);
    }
}

fn texel_width(needs: &mut Needs, inst: Instruction) {
    let module = needs.module;
    let write = views::ImageWrite::read(inst.args());
    let image = module.operands(module.result_type(write.image));
    let format = views::TypeImage::read(image).format;
    let given = match Type::of(module, module.result_type(write.texel)) {
        Type::Scalar { .. } => 1,
        Type::Vector {
            count: Some(count), ..
        } => count,
        _ => return,
    };
    let wanted = channels(format);
    if given < wanted {
        let problem = format_args!("a texel of {format} has {wanted} components, not {given}");
        needs.forbid(runtime!("OpImageWrite-07112"), inst, problem);
    }
}

/// Zero for `Unknown`. A format's name has one of these letters for each of its channels.
fn channels(format: ImageFormat) -> u64 {
    let name = format.info().map_or("", |row| row.name());
    let is_channel = |letter: &char| matches!(letter, 'R' | 'g' | 'G' | 'b' | 'B' | 'a' | 'A');
    name.chars().filter(is_channel).count() as u64
}

pub fn tile_atomic(needs: &mut Needs, inst: Instruction) {
    let image = views::ImageTexelPointer::read(inst.args()).image;
    if needs.module.storage_class(image) == StorageClass::TileAttachmentQCOM {
        let subject = "an atomic operation on a tile attachment";
        needs.one(
            runtime!("OpImage-10706"),
            inst,
            subject,
            Feature("tileShadingAtomicOps"),
        );
    }
}

fn block_size(needs: &mut Needs, vuid: &'static str, inst: Instruction) {
    let size = views::ImageBlockMatchSADQCOM::read(inst.args()).block_size;
    if let [width, height] = needs.module.lanes(size)[..] {
        needs.limit(
            vuid,
            inst,
            "this block",
            "maxBlockMatchRegion.width",
            width.bits,
        );
        needs.limit(
            vuid,
            inst,
            "this block",
            "maxBlockMatchRegion.height",
            height.bits,
        );
    }
}

fn box_size(needs: &mut Needs, inst: Instruction) {
    let vuid = runtime!("OpImageBoxFilterQCOM-06989");
    let size = views::ImageBoxFilterQCOM::read(inst.args()).box_size;
    if let [_, height] = needs.module.lanes(size)[..]
        && let Some(height) = height.float()
    {
        if height < 1.0 {
            needs.forbid(vuid, inst, "a box must be at least one texel high");
        }
        let limit = "maxBoxFilterBlockSize.height";
        needs.limit(vuid, inst, "this box", limit, height.ceil() as u64);
    }
}
