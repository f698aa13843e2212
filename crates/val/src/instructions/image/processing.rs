//! Where sampled images may go, and the textures that are set aside for Qualcomm's image processing.

use spirvana_grammar::Class;

use crate::instructions::prelude::*;

/// The result of OpSampledImage goes straight to an image instruction of the same block.
pub(crate) fn check_sampled_images(m: &Module, user: Instruction) {
    for made in user
        .ids()
        .map(|id| m.def(id))
        .filter(|def| def.op == Op::SampledImage)
    {
        m.report(user, sampled_image_use(m, made, user));
    }
}

fn sampled_image_use(m: &Module, made: Instruction, user: Instruction) -> Check {
    if user
        .set()
        .is_some_and(|set| set.is_non_semantic() || set.is_debug_info())
    {
        return Ok(());
    }
    let (rule, name) = (
        move || SAMPLED_IMAGE_USE.about(made.id()),
        m.name(made.id()),
    );
    ensure!(
        m.block_of(made) == m.block_of(user),
        rule(),
        "{name} is made by OpSampledImage in another block"
    );
    let is_taken = match user.op {
        Op::CopyObject | Op::ConvertSampledImageToUNV | Op::ImageSampleFootprintNV => true,
        Op::Store => m.has(Capability::BindlessTextureNV),
        op => op.info().class == Class::Image,
    };
    ensure!(
        is_taken,
        rule(),
        "{} cannot take {name}, which OpSampledImage makes",
        user.op
    );
    Ok(())
}

/// The variable that the image or sampler in `id` is loaded from. `part` is 0 for the image and 1 for the sampler.
fn variable<'a>(m: &Module<'a>, id: u32, part: usize) -> Option<Instruction<'a>> {
    let value = m.def(id);
    let load = if value.op == Op::SampledImage {
        m.def(value.arg(part))
    } else {
        value
    };
    let pointer = Some(m.def(load.arg(0))).filter(|_| load.op == Op::Load)?;
    Some(if pointer.op.is_access_chain() {
        m.def(pointer.arg(0))
    } else {
        pointer
    })
}

pub(super) fn decorated_operands(site: &Site) -> Check {
    let (places, decorations): (&[usize], &[Decoration]) = match site.op {
        Op::ImageSampleWeightedQCOM => (&[2], &[Decoration::WeightTextureQCOM]),
        Op::ImageBlockMatchWindowSSDQCOM | Op::ImageBlockMatchWindowSADQCOM => (
            &[0, 2],
            &[
                Decoration::BlockMatchTextureQCOM,
                Decoration::BlockMatchSamplerQCOM,
            ],
        ),
        _ => (&[0, 2], &[Decoration::BlockMatchTextureQCOM]),
    };
    for &place in places {
        for (part, &decoration) in decorations.iter().enumerate() {
            let variable = variable(site.m, site.word(place), part).map_or(0, Instruction::id);
            ensure!(
                site.m.has_decoration(variable, decoration),
                IMAGE_PROCESSING.about(variable),
                "{} must be loaded from a variable with the {decoration} decoration",
                site.name(place)
            );
        }
    }
    Ok(())
}

/// Checks that the image of an ordinary instruction is not set aside for image processing.
pub(super) fn check_ordinary_use(site: &Site) -> Check {
    const RESERVED: [(usize, Decoration); 3] = [
        (0, Decoration::WeightTextureQCOM),
        (0, Decoration::BlockMatchTextureQCOM),
        (1, Decoration::BlockMatchSamplerQCOM),
    ];
    let m = site.m;
    let capabilities = [
        Capability::TextureSampleWeightedQCOM,
        Capability::TextureBlockMatchQCOM,
        Capability::TextureBlockMatch2QCOM,
    ];
    if !m.capabilities.contains_any(&capabilities) {
        return Ok(());
    }
    for (part, decoration) in RESERVED {
        let variable = variable(m, site.word(0), part).map_or(0, Instruction::id);
        let is_reserved = m.has_decoration(variable, decoration);
        ensure!(
            !is_reserved,
            IMAGE_PROCESSING.about(variable),
            "{} cannot use a {decoration} variable",
            site.title()
        );
    }
    Ok(())
}
