//! Variables in the storage classes of tile images and tile attachments.

use spirvana_grammar::Dim;

use super::Variable;
use super::rules::*;
use crate::module::ImageType;
use crate::prelude::*;

fn image(variable: Variable) -> Option<ImageType> {
    let ty = variable.data.without_arrays();
    (ty.op == Op::TypeImage).then(|| ImageType::new(ty))
}

/// Checks a variable in TileImageEXT storage.
pub(super) fn check_image(m: &Module, variable: Variable) -> Check {
    expect!(
        image(variable).is_some_and(|image| image.dim == Dim::TileImageDataEXT),
        VARIABLE_TILE.vuid("None-08724"),
        variable,
        variable.data,
        "an image with the Dim TileImageDataEXT"
    );
    ensure!(
        !m.is_vulkan() || variable.has(Decoration::Location),
        VARIABLE_TILE.vuid("TileImageEXT-08723"),
        "the tile image {variable} needs a Location"
    );
    Ok(())
}

/// Checks a variable in TileAttachmentQCOM storage.
pub(super) fn check_attachment(m: &Module, variable: Variable) -> Check {
    if let Some(ImageType { dim, sampled, .. }) = image(variable) {
        ensure!(
            dim == Dim::Dim2D,
            VARIABLE_TILE.vuid("OpTypeImage-10693"),
            "a tile attachment must be 2D, found {dim}"
        );
        ensure!(
            matches!(sampled, 1 | 2),
            VARIABLE_TILE.vuid("OpTypeImage-10694"),
            "the image of a tile attachment must have a Sampled of 1 or 2, found {sampled}"
        );
    }
    ensure!(
        variable.is_bound(),
        VARIABLE_TILE.vuid("TileAttachmentQCOM-10695"),
        "the tile attachment {variable} needs a DescriptorSet and a Binding"
    );
    ensure!(
        !variable.has(Decoration::Component),
        VARIABLE_TILE.vuid("TileAttachmentQCOM-10696"),
        "the tile attachment {variable} cannot have a Component"
    );
    for load in m.uses(variable.id).filter(|user| user.op == Op::Load) {
        for user in m.uses(load.id()) {
            ensure!(
                !user.op.is_image_query(),
                VARIABLE_TILE.vuid("TileAttachmentQCOM-10697").at(user),
                "the tile attachment {variable} cannot be queried"
            );
        }
    }
    Ok(())
}
