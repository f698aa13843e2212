//! Taking the derivatives out of a sample, so that the sample can go into a divergent branch.
//!
//! ```text
//! OpImageSampleImplicitLod %image %uv    =>    %dx = OpDPdx %uv;  %dy = OpDPdy %uv
//!                                              OpImageSampleExplicitLod %image %uv Grad %dx %dy
//! ```
//!
//! Vulkan defines an implicit level of detail by just these derivatives. A bias has no such form,
//! because it is clamped together with the sampler's own.

use spirvana_grammar::views::{ImageSampleDrefImplicitLod, ImageSampleImplicitLod};
use spirvana_grammar::{Dim, ImageOperands};
use spirvana_ir::prelude::*;

/// Gives `sample` explicit gradients if it can have them, and says whether it did.
pub fn make_explicit(module: &mut Module, sample: Id) -> bool {
    const PLAIN: usize = ImageSampleImplicitLod::IMAGE_OPERANDS;
    const COMPARING: usize = ImageSampleDrefImplicitLod::IMAGE_OPERANDS;
    let (explicit, mask_position) = match module.op(sample) {
        Op::ImageSampleImplicitLod => (Op::ImageSampleExplicitLod, PLAIN),
        Op::ImageSparseSampleImplicitLod => (Op::ImageSparseSampleExplicitLod, PLAIN),
        Op::ImageSampleDrefImplicitLod => (Op::ImageSampleDrefExplicitLod, COMPARING),
        Op::ImageSparseSampleDrefImplicitLod => (Op::ImageSparseSampleDrefExplicitLod, COMPARING),
        _ => return false,
    };
    let mask = match module.words(sample).get(mask_position) {
        Some(&word) => ImageOperands(word),
        None => ImageOperands::None,
    };
    let coordinate = module.arg(sample, ImageSampleImplicitLod::COORDINATE);
    let has_derivatives = module.scalar_width(module.ty(coordinate)) == Some(32);
    let Some(dimensions) = dimensions(module, sample) else {
        return false;
    };
    if mask.contains(ImageOperands::Bias) || !has_derivatives {
        return false;
    }

    let position = without_layer(module, sample, coordinate, dimensions);
    let ty = module.ty(position);
    let along_x = module.before(sample).op(Op::DPdx, ty, &[position]);
    let along_y = module.before(sample).op(Op::DPdy, ty, &[position]);

    // With no bias, the gradients are the first of the image operands.
    let mut args: Vec<Arg> = module.args(sample).take(mask_position).collect();
    args.extend(args![mask.with(ImageOperands::Grad).0, along_x, along_y]);
    args.extend(module.args(sample).skip(mask_position + 1));
    module.rewrite(sample, explicit, args);
    true
}

/// How many lanes of the coordinate of `sample` give a place within one layer.
fn dimensions(module: &Module, sample: Id) -> Option<u32> {
    let sampled_image = module.arg(sample, ImageSampleImplicitLod::SAMPLED_IMAGE);
    let Type::SampledImage { image } = module.value_type(sampled_image) else {
        return None;
    };
    match ImageType::of(module, image)?.dim {
        Dim::Dim1D => Some(1),
        Dim::Dim2D => Some(2),
        Dim::Dim3D | Dim::Cube => Some(3),
        _ => None,
    }
}

/// The first `dimensions` lanes of `coordinate`, computed before `sample`.
fn without_layer(module: &mut Module, sample: Id, coordinate: Id, dimensions: u32) -> Id {
    let ty = module.ty(coordinate);
    if module.lane_count(ty) == dimensions {
        return coordinate;
    }
    if dimensions == 1 {
        return module.before(sample).extract(coordinate, &[0]);
    }
    let shorter = module.vector_type(module.scalar_type(ty), dimensions);
    let lanes = (0..dimensions).map(Arg::from);
    let args = args![coordinate, coordinate].into_iter().chain(lanes);
    module.before(sample).inst(Op::VectorShuffle, shorter, args)
}
