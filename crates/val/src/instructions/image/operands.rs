//! The optional operands of image instructions.

use spirvana_grammar::{Dim, ImageOperands as Mask};

use super::{Access, MIPMAPPED, floats, processing};
use crate::instructions::prelude::*;
use crate::instructions::scope::MEMORY;
use crate::module::ImageType;

const OFFSETS: Mask = Mask::ConstOffset
    .with(Mask::Offset)
    .with(Mask::ConstOffsets)
    .with(Mask::Offsets);
const FOUR_OFFSETS: Spec = Array(4, &INT32.vector_of(2));

/// Checks the mask at `place`, which may be absent, and the ids that follow it.
pub(super) fn check(
    site: &Site,
    image: &ImageType,
    texel: Type,
    access: Access,
    place: usize,
) -> Check {
    let mask = Mask(site.word(place));
    processing::check_ordinary_use(site)?;
    ensure!(
        !image.multisampled || mask.contains(Mask::Sample),
        IMAGE_OPERANDS,
        "a multisampled image needs the Sample operand"
    );
    for exclusive in [OFFSETS, Mask::Lod | Mask::Grad] {
        let given = Mask(mask.0 & exclusive.0);
        ensure!(
            given.0.count_ones() <= 1,
            IMAGE_OPERANDS,
            "the image operands {given} exclude each other"
        );
    }

    // The parameters follow the mask in the order of their bits.
    let mut next = place + 1;
    for row in Mask::KIND.bits(mask.0).flatten() {
        let bit = Mask(row.value);
        check_instruction_takes(site, access, mask, bit)?;
        check_image_takes(site, image, bit)?;
        for _ in row.parameters() {
            site.expect(next, &parameter(site, image, access, bit))?;
            next += 1;
        }
    }
    signedness(site, image, texel, mask)
}

fn check_instruction_takes(site: &Site, access: Access, mask: Mask, bit: Mask) -> Check {
    use Access::*;
    let m = site.m;
    let gathers_by_level = matches!(site.op, Op::ImageGather | Op::ImageSparseGather)
        && m.has(Capability::ImageGatherBiasLodAMD);
    let stores_by_level = matches!(access, Read | Write) && m.has(Capability::ImageReadWriteLodAMD);
    let is_shared = mask.contains(Mask::NonPrivateTexel);
    let (is_taken, takers) = match bit {
        Mask::Bias => (
            access == ImplicitLod || gathers_by_level,
            "sampling with an implicit level of detail",
        ),
        Mask::Lod => (
            matches!(access, ExplicitLod | Fetch) || gathers_by_level || stores_by_level,
            "a fetch, or sampling with an explicit level of detail",
        ),
        Mask::Grad => (
            access == ExplicitLod,
            "sampling with an explicit level of detail",
        ),
        Mask::MinLod => (
            access == ImplicitLod || mask.contains(Mask::Grad),
            "an implicit level of detail, or Grad",
        ),
        Mask::ConstOffset => (
            !m.env.is_opencl() || !matches!(access, Read | Write | ExplicitLod),
            "other APIs than OpenCL",
        ),
        Mask::ConstOffsets | Mask::Offsets => (access == Gather, "a gather"),
        Mask::Sample => (
            matches!(access, Fetch | Read | Write),
            "a fetch, a read or a write",
        ),
        Mask::MakeTexelAvailable => (access == Write && is_shared, "a write with NonPrivateTexel"),
        Mask::MakeTexelVisible => (access == Read && is_shared, "a read with NonPrivateTexel"),
        _ => (true, ""),
    };
    ensure!(
        is_taken,
        IMAGE_OPERANDS,
        "the image operand {bit} is only for {takers}"
    );

    let takes_any_offset = !m.is_vulkan()
        || m.options.allow_offset_texture_operand
        || m.options.before_hlsl_legalization;
    ensure!(
        bit != Mask::Offset || access == Gather || takes_any_offset,
        IMAGE_OPERANDS.vuid("RuntimeSpirv-Offset-10213"),
        "Offset is only for a gather (a device with maintenance8 allows more: use \
         --allow-offset-texture-operand)"
    );
    Ok(())
}

fn check_image_takes(site: &Site, image: &ImageType, bit: Mask) -> Check {
    match bit {
        Mask::Bias | Mask::Lod | Mask::MinLod => {
            image.require_dim(MIPMAPPED)?;
            image.require(!image.multisampled, "an MS of 0 to have levels of detail")
        }
        Mask::Sample => image.require(image.multisampled, "an MS of 1 to have samples"),
        _ if OFFSETS.contains(bit) => {
            let has_plane = image.dim != Dim::Cube;
            image.require(has_plane, "another Dim than Cube to take an offset")?;
            if site.m.is_vulkan() {
                // Slang emits this for a load at an offset from a writable texture.
                let what = "a Sampled of 1 to take an offset";
                site.m.warn(site.inst, || {
                    image.require_for(image.is_sampled(), what, "Offset-04865")
                });
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// What the parameter of `bit` must be.
fn parameter(site: &Site, image: &ImageType, access: Access, bit: Mask) -> Spec {
    const OFFSET_BY_AXES: [Spec; 3] = [
        INTS.bits(32).count(1),
        INTS.bits(32).count(2),
        INTS.bits(32).count(3),
    ];
    let offset = &OFFSET_BY_AXES[image.axes() as usize - 1];
    match bit {
        Mask::Lod if matches!(access, Access::ExplicitLod | Access::Gather) => floats(site),
        Mask::Bias | Mask::MinLod => floats(site),
        Mask::Lod | Mask::Sample => INT32,
        Mask::Grad => floats(site).or_vector().count(image.axes()),
        Mask::ConstOffset => Constant(offset),
        Mask::Offset => *offset,
        Mask::ConstOffsets => Constant(&FOUR_OFFSETS),
        Mask::Offsets => FOUR_OFFSETS,
        _ => MEMORY,
    }
}

/// Checks that an integer texel is extended as its format and its type need.
fn signedness(site: &Site, image: &ImageType, texel: Type, mask: Mask) -> Check {
    let extends_zero = mask.contains(Mask::ZeroExtend);
    if site.m.is_vulkan()
        && texel.scalar == Op::TypeInt
        && let Some(is_signed) = image.integer_format()
    {
        let is_read_as_signed = mask.contains(Mask::SignExtend) || (texel.signed && !extends_zero);
        let access = if is_read_as_signed {
            "signed"
        } else {
            "unsigned"
        };
        ensure!(
            is_signed == is_read_as_signed,
            IMAGE_TEXEL.vuid("Image-04965").about(image.ty.id),
            "the format {} cannot be accessed as {access}",
            image.format
        );
    }
    if mask.intersects(Mask::SignExtend | Mask::ZeroExtend) {
        // Only the texel that a read gives must be unsigned to be extended with zeros.
        let expected = if extends_zero && site.result.exists() {
            UINTS
        } else {
            INTS
        };
        expect!(
            expected.accepts_type(site, texel),
            IMAGE_TEXEL,
            "an extended texel",
            texel,
            "{}",
            expected.describe(site)
        );
    }
    Ok(())
}
