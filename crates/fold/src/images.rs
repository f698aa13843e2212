//! Image operands.

use spirvana_grammar::ImageOperands;
use spirvana_ir::prelude::*;

use crate::Folded;
use crate::values::value;

/// The image operands that come before `Offset`, with the number of ids that each takes.
const BEFORE_OFFSET: [(ImageOperands, usize); 3] = [
    (ImageOperands::Bias, 1),
    (ImageOperands::Lod, 1),
    (ImageOperands::Grad, 2),
];

/// A constant `Offset` becomes `ConstOffset`, which needs no capability; one of zero goes.
pub(crate) fn constant_offset(module: &mut Module, id: Id) -> Option<Folded> {
    // The mask is the first literal of every image instruction that has one.
    let is_literal = |arg| matches!(arg, Arg::Literal(_));
    let mask_position = module.args(id).position(is_literal)?;
    let mask = ImageOperands(module.words(id)[mask_position]);
    if !mask.contains(ImageOperands::Offset) || mask.contains(ImageOperands::ConstOffset) {
        return None;
    }
    let mut position = mask_position + 1;
    for (operand, id_count) in BEFORE_OFFSET {
        if mask.contains(operand) {
            position += id_count;
        }
    }
    let offset = value(module, module.operands(id).get(position)?)?;

    let mut args: Vec<Arg> = module.args(id).collect();
    let mut mask = mask.without(ImageOperands::Offset);
    if offset.lanes().flatten().all(|lane| lane.bits == 0) {
        args.remove(position);
    } else {
        // The two are neighbours in the order of operands, so the id stays where it is.
        mask = mask.with(ImageOperands::ConstOffset);
    }
    args[mask_position] = mask.0.into();
    module.set_args(id, args);
    Some(Folded::Rewritten)
}

/// The image of a sampled image that was just made is the one that it was made of.
pub(crate) fn of_sampled_image(module: &Module, id: Id) -> Option<Folded> {
    let sampled_image = module.operands(id).get(0)?;
    let SampledImage { image, .. } = SampledImage::of(module, sampled_image)?;
    (module.ty(image) == module.ty(id)).then_some(Folded::Into(image))
}
