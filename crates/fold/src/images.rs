//! Image operands.

use spirvana_grammar::ImageOperands;
use spirvana_ir::prelude::*;

use crate::Folded;
use crate::values::value;

/// A constant `Offset` becomes `ConstOffset`, which needs no capability; one of zero goes.
pub(crate) fn constant_offset(module: &mut Module, id: Id) -> Option<Folded> {
    let mask_position = module
        .args(id)
        .position(|arg| matches!(arg, Arg::Literal(_)))?;
    let mask = ImageOperands(module.words(id)[mask_position]);
    if !mask.contains(ImageOperands::Offset) || mask.contains(ImageOperands::ConstOffset) {
        return None;
    }
    let earlier = [
        ImageOperands::Bias,
        ImageOperands::Lod,
        ImageOperands::Grad,
        ImageOperands::Grad,
    ];
    let position = mask_position
        + 1
        + earlier
            .iter()
            .filter(|&&operand| mask.contains(operand))
            .count();
    let offset = value(module, module.operands(id).get(position)?)?;

    let mut args: Vec<Arg> = module.args(id).collect();
    let mut mask = mask.without(ImageOperands::Offset);
    if offset.lanes().flatten().all(|lane| lane.bits == 0) {
        args.remove(position);
    } else {
        mask = mask.with(ImageOperands::ConstOffset);
    }
    args[mask_position] = mask.0.into();
    module.set_args(id, args);
    Some(Folded::Rewritten)
}

/// The image of a sampled image that was just made is the one that it was made of.
pub(crate) fn of_sampled_image(module: &Module, id: Id) -> Option<Folded> {
    let SampledImage { image, .. } = SampledImage::of(module, module.arg(id, 0))?;
    (module.ty(image) == module.ty(id)).then_some(Folded::Into(image))
}
