//! Qualcomm's image processing, and the textures that are set aside for it.

use super::{IMAGE_PLACE, SAMPLED_IMAGE};
use crate::instructions::prelude::*;
use crate::module::ImageType;
use spirvana_grammar::views::{
    ImageBlockMatchSADQCOM as BlockMatch, ImageSampleWeightedQCOM as Weighted,
};

pub(super) fn weighted_sample(site: &Site) -> Check {
    require_decoration(site, Weighted::WEIGHTS, Decoration::WeightTextureQCOM)?;
    single_sampled(site, Weighted::TEXTURE)?;
    single_sampled(site, Weighted::WEIGHTS)?;
    site.expect(Weighted::COORDINATES, &FLOAT.vector_of(2))
}

pub(super) fn block_match(site: &Site) -> Check {
    let has_window = matches!(
        site.op,
        Op::ImageBlockMatchWindowSSDQCOM | Op::ImageBlockMatchWindowSADQCOM
    );
    for place in [BlockMatch::TARGET, BlockMatch::REFERENCE] {
        require_decoration(site, place, Decoration::BlockMatchTextureQCOM)?;
        if has_window {
            require_decoration(site, place, Decoration::BlockMatchSamplerQCOM)?;
        }
        single_sampled(site, place)?;
    }
    for place in [
        BlockMatch::TARGET_COORDINATES,
        BlockMatch::REFERENCE_COORDINATES,
        BlockMatch::BLOCK_SIZE,
    ] {
        site.expect(place, &UINT.vector_of(2))?;
    }
    Ok(())
}

/// Checks that the operand at `place` is a sampled image with one sample for each texel.
pub(super) fn single_sampled(site: &Site, place: usize) -> Check {
    site.expect(place, &SAMPLED_IMAGE)?;
    let image = ImageType::new(site.ty(place).element());
    image.require(!image.multisampled, "an MS of 0")
}

fn require_decoration(site: &Site, place: usize, decoration: Decoration) -> Check {
    let id = site.word(place);
    ensure!(
        decorated_source(site.m, id, decoration).is_some(),
        IMAGE_PROCESSING.about(id),
        "{} must be loaded from a variable with the {decoration} decoration",
        site.name(place)
    );
    Ok(())
}

/// Checks that the image of an ordinary instruction is not set aside for image processing.
pub(super) fn check_ordinary_use(site: &Site) -> Check {
    const CAPABILITIES: &[Capability] = &[
        Capability::TextureSampleWeightedQCOM,
        Capability::TextureBlockMatchQCOM,
        Capability::TextureBlockMatch2QCOM,
    ];
    if !site.m.capabilities.contains_any(CAPABILITIES) {
        return Ok(());
    }
    for decoration in [
        Decoration::WeightTextureQCOM,
        Decoration::BlockMatchTextureQCOM,
        Decoration::BlockMatchSamplerQCOM,
    ] {
        if let Some(source) = decorated_source(site.m, site.word(IMAGE_PLACE), decoration) {
            return fail!(
                IMAGE_PROCESSING.about(source),
                "{} cannot use a {decoration} variable",
                site.title()
            );
        }
    }
    Ok(())
}

/// The pointer with `decoration` that the image or the sampler in the value `id` is loaded through.
fn decorated_source(m: &Module, id: u32, decoration: Decoration) -> Option<u32> {
    let mut load = m.def(id);
    if load.op == Op::SampledImage {
        let parts = views::SampledImage::read(load.args());
        let is_for_sampler = decoration == Decoration::BlockMatchSamplerQCOM;
        load = m.def(if is_for_sampler {
            parts.sampler
        } else {
            parts.image
        });
    }
    if load.op != Op::Load {
        return None;
    }

    // For an element of an array, glslang decorates the access chain and not the variable.
    let pointer = m.def(views::Load::read(load.args()).pointer);
    if m.has_decoration(pointer.id(), decoration) {
        return Some(pointer.id());
    }
    let array = views::AccessChain::read(pointer.args()).base;
    (pointer.op.is_access_chain() && m.has_decoration(array, decoration)).then_some(array)
}
