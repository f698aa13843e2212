//! Image types: their declarations, and what instructions ask of them.

use spirvana_grammar::{Dim, ImageFormat};

use crate::instructions::prelude::*;
use crate::module::ImageType;

impl ImageType<'_> {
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

    pub(super) fn require_dim(&self, allowed: &[Dim], vuid: &str) -> Check {
        let what = std::fmt::from_fn(move |f| {
            write!(f, "a Dim of {}, found {}", alternatives(allowed), self.dim)
        });
        self.require_for(allowed.contains(&self.dim), what, vuid)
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
    let (m, image) = (site.m, ImageType::new(site.m.ty(site.inst.id())));
    let (sampled_type, vulkan, opencl) = (image.ty.element(), m.is_vulkan(), m.env.is_opencl());

    let (allowed, vuid) = match () {
        () if vulkan => (Either(&NUMBER_32, &INT_64), "OpTypeImage-04656"),
        () if opencl => (VOID, ""),
        () => (Either(&VOID, &ANY_NUMBER), ""),
    };
    let holds = allowed.accepts(site, 0, sampled_type);
    expect!(
        holds,
        IMAGE_TYPE.vuid(vuid),
        "Sampled Type",
        sampled_type,
        "{}",
        allowed.describe(site)
    );
    for (place, most) in [(2, 2), (3, 1), (4, 1), (5, 2)] {
        ensure!(
            site.word(place) <= most,
            IMAGE_TYPE,
            "{} must be at most {most}, found {}",
            site.name(place),
            site.word(place)
        );
    }

    let (is_subpass, is_tile) = (
        image.dim == Dim::SubpassData,
        image.dim == Dim::TileImageDataEXT,
    );
    let has_format = image.format != ImageFormat::Unknown;
    let is_wide = matches!(image.format, ImageFormat::R64i | ImageFormat::R64ui);
    let format_fits = image.integer_format().is_some() == sampled_type.is_int()
        && is_wide == (sampled_type.width == 64);
    let is_flat = matches!(image.dim, Dim::Dim1D | Dim::Dim2D);
    let faults = [
        (
            is_subpass && image.sampled != 2,
            "OpTypeImage-06214",
            "subpass data must have a Sampled of 2",
        ),
        (
            is_tile && image.sampled != 2,
            "",
            "tile data must have a Sampled of 2",
        ),
        (
            (is_subpass || is_tile) && has_format,
            "",
            "subpass and tile data must have the Unknown format",
        ),
        (
            is_tile && sampled_type.is_void(),
            "",
            "tile data must have a Sampled Type",
        ),
        (
            is_tile && (image.depth != 0 || image.arrayed),
            "",
            "tile data must have a Depth and an Arrayed of 0",
        ),
        (
            opencl && image.arrayed && !is_flat,
            "",
            "in OpenCL only a 1D or 2D image can be arrayed",
        ),
        (
            opencl && (image.multisampled || image.sampled != 0),
            "",
            "in OpenCL, MS and Sampled must be 0",
        ),
        (
            opencl && !site.has(7),
            "",
            "in OpenCL an image must have an Access Qualifier",
        ),
        (
            vulkan && image.sampled == 0,
            "OpTypeImage-04657",
            "in Vulkan, Sampled must be 1 or 2",
        ),
        (
            vulkan && is_subpass && image.arrayed,
            "OpTypeImage-06214",
            "in Vulkan subpass data cannot be arrayed",
        ),
        (
            vulkan && image.dim == Dim::Rect,
            "OpTypeImage-09638",
            "Vulkan has no Rect images",
        ),
        (
            vulkan && has_format && !format_fits,
            "Image-04965",
            "Sampled Type must be of the format's kind and width",
        ),
    ];
    if let Some((_, vuid, message)) = faults.into_iter().find(|(is_broken, ..)| *is_broken) {
        return fail!(IMAGE_TYPE.vuid(vuid), "{message}");
    }
    if image.multisampled && image.sampled == 2 && !is_subpass && !is_tile {
        site.require(
            Capability::StorageImageMultisample,
            "a multisampled storage image",
        )?;
    }
    Ok(())
}

const NUMBER_32: Spec = NUMBER.bits(32);
const INT_64: Spec = INT.bits(64);
const ANY_NUMBER: Spec = NUMBER.any_encoding();

pub(super) fn sampled_image(site: &Site) -> Check {
    let ty = site.m.ty(site.word(0));
    expect!(
        ty.op == Op::TypeImage,
        IMAGE_TYPE,
        "Image Type",
        ty,
        "an OpTypeImage"
    );
    let image = ImageType::new(ty);
    image.require_for(
        image.sampled != 2,
        "a Sampled of 0 or 1",
        "OpTypeImage-04657",
    )?;
    image.require(
        site.m.version < Version::V1_6 || image.dim != Dim::Buffer,
        "another Dim than Buffer since SPIR-V 1.6",
    )
}

pub(super) fn combination(site: &Site) -> Check {
    const DEPTH: usize = 2;
    let (given, declared) = (site.ty(0), site.result.element());
    let [ours, theirs] = [given, declared].map(|ty| {
        ty.def()
            .args()
            .iter()
            .enumerate()
            .filter(|(at, _)| *at != DEPTH)
    });
    expect!(
        ours.eq(theirs),
        OPERAND_TYPE,
        "Image",
        given,
        "of type {declared}, apart from its Depth"
    );
    Ok(())
}

pub(super) fn extraction(site: &Site) -> Check {
    let image = site.ty(0).element();
    expect!(
        site.result == image,
        RESULT_TYPE,
        "Result Type",
        site.result,
        "{image}, the image in Sampled Image"
    );
    Ok(())
}
