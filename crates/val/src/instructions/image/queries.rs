//! Asking about an image.

use spirvana_grammar::Dim;

use super::{
    COORDINATE_PLACE, IMAGE_PLACE, MIPMAPPED, STORED, coordinate_count, floats, processing,
};
use crate::instructions::prelude::*;
use crate::instructions::stage::derivatives;
use crate::module::ImageType;

pub(super) fn size(site: &Site) -> Check {
    processing::check_ordinary_use(site)?;
    let image = ImageType::new(site.ty(IMAGE_PLACE));
    if site.op == Op::ImageQuerySizeLod {
        has_levels(site, &image)?;
        image.require(!image.multisampled, "an MS of 0")?;
    } else {
        image.require_dim(STORED)?;
        let needs_level =
            MIPMAPPED.contains(&image.dim) && !image.multisampled && image.is_sampled();
        let others = "an MS of 1 or a Sampled of 0 or 2 (use OpImageQuerySizeLod for others)";
        image.require(!needs_level, others)?;
    }
    // The size of a cube is that of one face.
    let sides = if image.dim == Dim::Cube {
        2
    } else {
        image.axes()
    };
    site.expect(RESULT, &INTS.count(sides + u32::from(image.arrayed)))
}

pub(super) fn level_of_detail(site: &Site) -> Check {
    processing::check_ordinary_use(site)?;
    let image = ImageType::new(site.ty(IMAGE_PLACE).element());
    has_levels(site, &image)?;
    site.expect(COORDINATE_PLACE, &floats(site).or_vector())?;
    coordinate_count(site, image.axes())?;
    derivatives(site)
}

/// The count of levels or of samples, the format, or the order of channels.
pub(super) fn property(site: &Site) -> Check {
    processing::check_ordinary_use(site)?;
    let image = ImageType::new(site.ty(IMAGE_PLACE));
    match site.op {
        Op::ImageQueryLevels => has_levels(site, &image),
        Op::ImageQuerySamples => {
            let has_samples = image.dim == Dim::Dim2D && image.multisampled;
            image.require(has_samples, "a Dim of 2D and an MS of 1")
        }
        _ => {
            let is_tile = image.dim == Dim::TileImageDataEXT;
            image.require(!is_tile, "another Dim than TileImageDataEXT")
        }
    }
}

fn has_levels(site: &Site, image: &ImageType) -> Check {
    image.require_dim(MIPMAPPED)?;
    let holds = image.is_sampled() || !site.m.is_vulkan();
    image.require_for(holds, "a Sampled of 1", "OpImageQuerySizeLod-04659")
}
