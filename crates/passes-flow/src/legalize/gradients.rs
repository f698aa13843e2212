//! Taking the derivatives out of a sample, so that the sample can go into a divergent branch.
//!
//! ```text
//! OpImageSampleImplicitLod %image %uv    =>    %dx = OpDPdx %uv;  %dy = OpDPdy %uv
//!                                              OpImageSampleExplicitLod %image %uv Grad %dx %dy
//! ```
//!
//! Vulkan defines an implicit level of detail by the logarithm of just these derivatives. So a bias
//! of `b` levels is the same as gradients that are `2^b` times as long, as long as it stays within
//! the device's `maxSamplerLodBias`.

use spirvana_grammar::views::{ImageSampleDrefImplicitLod, ImageSampleImplicitLod};
use spirvana_grammar::{Dim, Glsl, ImageOperands};
use spirvana_ir::Builder;
use spirvana_ir::prelude::*;

/// The only width of float that has derivatives.
const DERIVATIVE_WIDTH: u32 = 32;

/// Gives `sample` explicit gradients if it can have them, and says whether it did.
pub fn make_explicit(module: &mut Module, sample: Id) -> bool {
    let Some(explicit) = explicit_form(module.op(sample)) else {
        return false;
    };
    let Some(dimensions) = dimensions(module, sample) else {
        return false;
    };
    let mask_position = match explicit {
        Op::ImageSampleDrefExplicitLod
        | Op::ImageSampleProjDrefExplicitLod
        | Op::ImageSparseSampleDrefExplicitLod => ImageSampleDrefImplicitLod::IMAGE_OPERANDS,
        _ => ImageSampleImplicitLod::IMAGE_OPERANDS,
    };
    let mask = match module.words(sample).get(mask_position) {
        Some(&word) => ImageOperands(word),
        None => ImageOperands::None,
    };
    // A bias is the first of the image operands, and the gradients take its place.
    let has_bias = mask.contains(ImageOperands::Bias);
    let bias = has_bias.then(|| module.arg(sample, mask_position + 1));
    let first_kept = mask_position + 1 + usize::from(has_bias);

    let position = position(module, sample, dimensions);
    let gradients = gradients(&mut module.before(sample), position, bias);

    let mask = mask.without(ImageOperands::Bias).with(ImageOperands::Grad);
    let mut args: Vec<Arg> = module.args(sample).take(mask_position).collect();
    args.push(mask.0.into());
    args.extend(gradients.map(Arg::Id));
    args.extend(module.args(sample).skip(first_kept));
    module.rewrite(sample, explicit, args);
    true
}

/// The opcode that samples as `implicit` does, but is given its level of detail.
fn explicit_form(implicit: Op) -> Option<Op> {
    Some(match implicit {
        Op::ImageSampleImplicitLod => Op::ImageSampleExplicitLod,
        Op::ImageSampleDrefImplicitLod => Op::ImageSampleDrefExplicitLod,
        Op::ImageSampleProjImplicitLod => Op::ImageSampleProjExplicitLod,
        Op::ImageSampleProjDrefImplicitLod => Op::ImageSampleProjDrefExplicitLod,
        Op::ImageSparseSampleImplicitLod => Op::ImageSparseSampleExplicitLod,
        Op::ImageSparseSampleDrefImplicitLod => Op::ImageSparseSampleDrefExplicitLod,
        _ => return None,
    })
}

/// Where `sample` reads within one layer, after any projection. It is computed before `sample`.
fn position(module: &mut Module, sample: Id, dimensions: u32) -> Id {
    let is_projective = matches!(
        module.op(sample),
        Op::ImageSampleProjImplicitLod | Op::ImageSampleProjDrefImplicitLod
    );
    let coordinate = module.arg(sample, ImageSampleImplicitLod::COORDINATE);
    let coordinate = widened(&mut module.before(sample), coordinate);
    let position = without_layer(module, sample, coordinate, dimensions);
    if !is_projective {
        return position;
    }

    // The divisor is the lane that follows the position.
    let ty = module.ty(position);
    let mut code = module.before(sample);
    let divisor = if dimensions == 1 {
        code.extract(coordinate, &[dimensions])
    } else {
        let lanes = std::iter::repeat_n(Arg::Literal(dimensions), dimensions as usize);
        let args = args![coordinate, coordinate].into_iter().chain(lanes);
        code.inst(Op::VectorShuffle, ty, args)
    };
    code.op(Op::FDiv, ty, &[position, divisor])
}

/// The derivatives of `position` along x and y, scaled so as to add `bias` levels of detail.
fn gradients(code: &mut Builder, position: Id, bias: Option<Id>) -> [Id; 2] {
    let ty = code.module.ty(position);
    let derivatives = [Op::DPdx, Op::DPdy].map(|op| code.op(op, ty, &[position]));
    let Some(bias) = bias else {
        return derivatives;
    };
    let bias = widened(code, bias);
    let scale = code.extended(ExtSet::Glsl, Glsl::Exp2.0, code.module.ty(bias), &[bias]);
    let multiply = if code.module.is_scalar(ty) {
        Op::FMul
    } else {
        Op::VectorTimesScalar
    };
    derivatives.map(|derivative| code.op(multiply, ty, &[derivative, scale]))
}

/// `value` in floats that have derivatives.
fn widened(code: &mut Builder, value: Id) -> Id {
    let ty = code.module.ty(value);
    if code.module.scalar_width(ty) == Some(DERIVATIVE_WIDTH) {
        return value;
    }
    let float = code.module.float_type(DERIVATIVE_WIDTH);
    let wide = code.module.with_scalar(ty, float);
    code.op(Op::FConvert, wide, &[value])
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
