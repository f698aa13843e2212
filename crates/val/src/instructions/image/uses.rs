//! Where images, samplers and sampled images may be used, once they are loaded or made.

use spirvana_grammar::Class;

use crate::instructions::prelude::*;

/// The result of OpSampledImage goes straight to an image instruction of the same block.
pub(crate) fn check_sampled_images(m: &Module, user: Instruction) {
    if only_describes(user) {
        return;
    }
    for id in user.ids() {
        let made = m.def(id);
        if made.op == Op::SampledImage {
            m.report(user, sampled_image_use(m, made, user));
        }
    }
}

fn sampled_image_use(m: &Module, made: Instruction, user: Instruction) -> Check {
    let name = m.name(made.id());
    let is_bindless = m.has(Capability::BindlessTextureNV);
    ensure!(
        m.block_of(made) == m.block_of(user) || is_bindless,
        SAMPLED_IMAGE_USE.about(made.id()),
        "{name} is made by OpSampledImage in another block"
    );
    let is_taken = match user.op {
        Op::CopyObject | Op::ConvertSampledImageToUNV | Op::ImageSampleFootprintNV => true,
        Op::Store | Op::Phi | Op::Select => is_bindless,
        op => op.info().class == Class::Image,
    };
    ensure!(
        is_taken,
        SAMPLED_IMAGE_USE.about(made.id()),
        "{} cannot take {name}, which OpSampledImage makes",
        user.op
    );
    Ok(())
}

/// Checks a use of the result of `load` outside its block. Optimizers that merge equal loads break
/// this rule, so it is only a warning.
pub(crate) fn check_distant_load(m: &Module, load: Instruction, user: Instruction) -> Check {
    let is_handle = matches!(
        m.result_type(load).op,
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage
    );
    if !is_handle || only_describes(user) {
        return Ok(());
    }
    ensure!(
        m.has(Capability::BindlessTextureNV) || m.options.before_hlsl_legalization,
        IMAGE_LOAD_BLOCK.about(load.id()),
        "the image or sampler {} must be loaded in the block that uses it",
        m.name(load.id())
    );
    Ok(())
}

fn only_describes(user: Instruction) -> bool {
    user.set()
        .is_some_and(|set| set.is_non_semantic() || set.is_debug_info())
}
