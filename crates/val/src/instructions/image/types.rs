//! Image types: their declarations, and what instructions ask of them.

use spirvana_grammar::{Dim, ImageFormat};

use crate::instructions::prelude::*;
use crate::module::ImageType;
use spirvana_grammar::views::TypeImage;

impl ImageType<'_> {
    /// Fails unless `holds`. `what` says what the image type must have.
    pub(super) fn require(&self, holds: bool, what: &str) -> Check {
        self.require_for(holds, what, "")
    }

    pub(super) fn require_for(
        &self,
        holds: bool,
        what: impl std::fmt::Display,
        vuid: &str,
    ) -> Check {
        ensure!(
            holds,
            IMAGE_KIND.vuid(vuid).about(self.ty.id),
            "the image type {} must have {what}",
            self.ty
        );
        Ok(())
    }

    pub(super) fn require_dim(&self, allowed: &[Dim]) -> Check {
        let what = std::fmt::from_fn(move |f| {
            write!(f, "a Dim of {}, found {}", alternatives(allowed), self.dim)
        });
        self.require_for(allowed.contains(&self.dim), what, "")
    }

    /// Checks that `texel` is made of the Sampled Type.
    pub(super) fn holds(&self, texel: Type) -> Check {
        let sampled = self.ty.element();
        let holds = sampled.is_void() || texel.component() == sampled;
        expect!(
            holds,
            IMAGE_TEXEL,
            "the texel",
            texel,
            "made of {sampled}, the image's Sampled Type"
        );
        Ok(())
    }
}

pub(super) fn image(site: &Site) -> Check {
    let m = site.m;
    let image = ImageType::new(m.ty(site.inst.id()));
    sampled_type(site, image.ty.element())?;
    for (place, most) in [
        (TypeImage::DEPTH, 2),
        (TypeImage::ARRAYED, 1),
        (TypeImage::MULTISAMPLED, 1),
        (TypeImage::SAMPLED, 2),
    ] {
        let value = site.word(place);
        ensure!(
            value <= most,
            IMAGE_TYPE,
            "{} must be at most {most}, found {value}",
            site.name(place)
        );
    }

    let is_attachment = matches!(image.dim, Dim::SubpassData | Dim::TileImageDataEXT);
    if is_attachment {
        attachment(&image)?;
    }
    if m.env.is_opencl() {
        opencl_image(site, &image)?;
    } else if m.is_vulkan() {
        vulkan_image(&image)?;
    }
    if image.multisampled && image.is_storage() && !is_attachment {
        site.require(
            Capability::StorageImageMultisample,
            "a multisampled storage image",
        )?;
    }
    Ok(())
}

fn sampled_type(site: &Site, ty: Type) -> Check {
    const IN_VULKAN: Spec = Either(&NUMBER.bits(32), &INT64);
    const IN_GENERAL: Spec = Either(&VOID, &NUMBER.any_encoding());
    let allowed = match site.m.env {
        env if env.is_vulkan() => &IN_VULKAN,
        env if env.is_opencl() => &VOID,
        _ => &IN_GENERAL,
    };
    expect!(
        allowed.accepts_type(site, ty),
        IMAGE_TYPE.vuid("OpTypeImage-04656"),
        "Sampled Type",
        ty,
        "{}",
        allowed.describe(site)
    );
    Ok(())
}

/// Subpass data or tile data.
fn attachment(image: &ImageType) -> Check {
    let dim = image.dim;
    let is_tile = dim == Dim::TileImageDataEXT;
    let vuid = if is_tile { "" } else { "OpTypeImage-06214" };
    ensure!(
        image.is_storage(),
        IMAGE_TYPE.vuid(vuid),
        "{dim} must have a Sampled of 2"
    );
    ensure!(
        image.format == ImageFormat::Unknown,
        IMAGE_TYPE,
        "{dim} must have the Unknown format"
    );
    if is_tile {
        ensure!(
            !image.ty.element().is_void(),
            IMAGE_TYPE,
            "{dim} must have a Sampled Type"
        );
        ensure!(
            image.depth == 0 && !image.arrayed,
            IMAGE_TYPE,
            "{dim} must have a Depth and an Arrayed of 0"
        );
    }
    Ok(())
}

fn opencl_image(site: &Site, image: &ImageType) -> Check {
    ensure!(
        !image.arrayed || matches!(image.dim, Dim::Dim1D | Dim::Dim2D),
        IMAGE_TYPE,
        "in OpenCL only a 1D or 2D image can be arrayed"
    );
    ensure!(
        !image.multisampled && image.sampled == 0,
        IMAGE_TYPE,
        "in OpenCL, MS and Sampled must be 0"
    );
    ensure!(
        site.has(TypeImage::ACCESS_QUALIFIER),
        IMAGE_TYPE,
        "in OpenCL an image must have an Access Qualifier"
    );
    Ok(())
}

fn vulkan_image(image: &ImageType) -> Check {
    ensure!(
        image.is_sampled() || image.is_storage(),
        IMAGE_TYPE.vuid("OpTypeImage-04657"),
        "in Vulkan, Sampled must be 1 or 2"
    );
    ensure!(
        image.dim != Dim::SubpassData || !image.arrayed,
        IMAGE_TYPE.vuid("OpTypeImage-06214"),
        "in Vulkan subpass data cannot be arrayed"
    );
    ensure!(
        image.dim != Dim::Rect,
        IMAGE_TYPE.vuid("OpTypeImage-09638"),
        "Vulkan has no Rect images"
    );

    let sampled_type = image.ty.element();
    let is_wide = matches!(image.format, ImageFormat::R64i | ImageFormat::R64ui);
    let kind_fits = image.integer_format().is_some() == sampled_type.is_int();
    let width_fits = is_wide == (sampled_type.width == 64);
    ensure!(
        image.format == ImageFormat::Unknown || (kind_fits && width_fits),
        IMAGE_TYPE.vuid("Image-04965"),
        "Sampled Type must be of the format's kind and width"
    );
    Ok(())
}

pub(super) fn sampled_image(site: &Site) -> Check {
    let ty = site
        .m
        .ty(views::TypeSampledImage::read(site.operands).image_type);
    expect!(
        ty.op == Op::TypeImage,
        IMAGE_TYPE,
        "Image Type",
        ty,
        "an OpTypeImage"
    );
    let image = ImageType::new(ty);
    image.require_for(
        !image.is_storage(),
        "a Sampled of 0 or 1",
        "OpTypeSampledImage-06671",
    )?;
    let is_allowed = image.dim != Dim::Buffer || site.m.version < Version::V1_6;
    image.require(is_allowed, "another Dim than Buffer since SPIR-V 1.6")
}

pub(super) fn combination(site: &Site) -> Check {
    let given = site.ty(views::SampledImage::IMAGE);
    let declared = site.result.element();
    let given_words = given.def().args().iter().enumerate();
    let declared_words = declared.def().args().iter().enumerate();
    let is_not_depth = |&(position, _): &(usize, &u32)| position != TypeImage::DEPTH;
    let matches = given_words
        .filter(is_not_depth)
        .eq(declared_words.filter(is_not_depth));
    expect!(
        matches,
        OPERAND_TYPE,
        "Image",
        given,
        "of type {declared}, apart from its Depth"
    );
    Ok(())
}

pub(super) fn extraction(site: &Site) -> Check {
    let image = site.ty(views::Image::SAMPLED_IMAGE).element();
    expect!(
        site.result == image,
        RESULT_TYPE,
        "Result Type",
        site.result,
        "{image}, the image in Sampled Image"
    );
    Ok(())
}
