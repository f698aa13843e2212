//! Reading and writing texels without a sampler, and pointing to them.

use spirvana_grammar::{Dim, ImageFormat};

use super::{
    Access, COORDINATE_PLACE, IMAGE_PLACE, STORED, TEXEL, coordinate_count, operands, texel,
};
use crate::instructions::prelude::*;
use crate::module::ImageType;
use spirvana_grammar::views::{
    ImageTexelPointer, UntypedImageTexelPointerEXT as UntypedTexelPointer,
};

pub(super) fn read(site: &Site) -> Check {
    let m = site.m;
    let texel = texel(site, &TEXEL)?;
    let image = ImageType::new(site.ty(IMAGE_PLACE));
    if m.env.is_opencl() && image.depth == 1 {
        expect!(
            texel.is_float(),
            RESULT_TYPE,
            "the texel of a depth image",
            texel,
            "a float"
        );
    } else if m.is_vulkan() || m.env.is_opencl() {
        expect!(
            texel.count == 4,
            RESULT_TYPE.vuid("Result-04780"),
            "the texel",
            texel,
            "of 4 components"
        );
    }
    if !reads_subpass(site, &image) {
        return access_texel(site, &image, texel, Access::Read);
    }

    let coordinate = site.def(COORDINATE_PLACE);
    ensure!(
        is_origin(m, coordinate),
        IMAGE_COORDINATE
            .vuid("SubpassData-04660")
            .about(coordinate.id()),
        "the Coordinate of subpass data must be the constant (0, 0), found {}",
        m.name(coordinate.id())
    );
    access_texel(site, &image, texel, Access::Read)?;
    let subject = "reading subpass data";
    m.require_models(site.inst, Models::FRAGMENT, subject, || INSTRUCTION_MODEL)
}

fn reads_subpass(site: &Site, image: &ImageType) -> bool {
    image.dim == Dim::SubpassData && site.op == Op::ImageRead
}

fn is_origin(m: &Module, coordinate: Instruction) -> bool {
    match coordinate.op {
        Op::ConstantNull => true,
        Op::ConstantComposite => coordinate.ids().take(2).all(|id| m.constant(id) == Some(0)),
        _ => false,
    }
}

pub(super) fn write(site: &Site) -> Check {
    let image = ImageType::new(site.ty(IMAGE_PLACE));
    let texel = site.ty(views::ImageWrite::TEXEL);
    access_texel(site, &image, texel, Access::Write)
}

/// What reads and writes have in common.
fn access_texel(site: &Site, image: &ImageType, texel: Type, access: Access) -> Check {
    let is_subpass = reads_subpass(site, image);
    if !is_subpass {
        image.require_dim(STORED)?;
    }
    image.holds(texel)?;
    image.require(!image.is_sampled(), "a Sampled of 0 or 2")?;

    let require =
        |capability| site.require(capability, format_args!("{} on {}", site.title(), image.ty));
    if image.is_storage() {
        match image.dim {
            Dim::Dim1D => require(Capability::Image1D)?,
            Dim::Rect => require(Capability::ImageRect)?,
            Dim::Buffer => require(Capability::ImageBuffer)?,
            Dim::Cube if image.arrayed => require(Capability::ImageCubeArray)?,
            _ => {}
        }
        if image.multisampled && image.arrayed {
            require(Capability::ImageMSArray)?;
        }
    }
    if site.m.is_vulkan() && image.format == ImageFormat::Unknown && !is_subpass {
        require(match access {
            Access::Read => Capability::StorageImageReadWithoutFormat,
            _ => Capability::StorageImageWriteWithoutFormat,
        })?;
    }

    coordinate_count(site, image.texel_coordinates())?;
    let mask_place = match access {
        Access::Read => views::ImageRead::IMAGE_OPERANDS,
        _ => views::ImageWrite::IMAGE_OPERANDS,
    };
    operands::check(site, image, texel, access, mask_place)
}

pub(super) fn typed_texel_pointer(site: &Site) -> Check {
    site.expect(ImageTexelPointer::IMAGE, &Declared(Op::TypePointer))?;
    let pointer = ImageTexelPointer::read(site.operands);
    let image = ImageType::new(site.m.type_of(pointer.image).pointee());
    texel_pointer(site, &image, pointer.coordinate, pointer.sample)
}

pub(super) fn untyped_texel_pointer(site: &Site) -> Check {
    let pointer = UntypedTexelPointer::read(site.operands);
    let image = ImageType::new(site.m.ty(pointer.image_type));
    texel_pointer(site, &image, pointer.coordinate, pointer.sample)
}

fn texel_pointer(site: &Site, image: &ImageType, coordinate: u32, sample: u32) -> Check {
    let m = site.m;
    let pointee = site.result.pointee();
    let sampled_type = image.ty.element();
    let is_untyped = !pointee.exists();
    let is_halves = is_atomic_half_vector(site, image.format, pointee);
    expect!(
        is_untyped || is_halves || pointee == sampled_type,
        RESULT_TYPE,
        "Result Type",
        site.result,
        "a pointer to {sampled_type}"
    );
    image.require_dim(STORED)?;

    let coordinate = m.type_of(coordinate);
    let count = image.texel_coordinates();
    expect!(
        coordinate.count == count,
        IMAGE_COORDINATE,
        "Coordinate",
        coordinate,
        "of {count} components"
    );
    ensure!(
        image.multisampled || m.constant(sample) == Some(0),
        OPERAND_VALUE,
        "Sample must be the constant 0 unless the image is multisampled"
    );

    let has_atomics = is_halves
        || matches!(
            image.format,
            ImageFormat::R64i
                | ImageFormat::R64ui
                | ImageFormat::R32f
                | ImageFormat::R32i
                | ImageFormat::R32ui
        );
    let vuid = match site.op {
        Op::ImageTexelPointer => "OpImageTexelPointer-04658",
        _ => "OpUntypedImageTexelPointerEXT-11416",
    };
    let formats = "the format R64i, R64ui, R32f, R32i or R32ui";
    image.require_for(has_atomics || !m.is_vulkan(), formats, vuid)
}

/// Whether `pointee` is a whole texel of 16-bit floats, and the module has atomics for those.
fn is_atomic_half_vector(site: &Site, format: ImageFormat, pointee: Type) -> bool {
    let count = match format {
        ImageFormat::Rg16f => 2,
        ImageFormat::Rgba16f => 4,
        _ => return false,
    };
    let halves = FLOAT.bits(16).vector_of(count);
    site.m.has(Capability::AtomicFloat16VectorNV) && halves.accepts_type(site, pointee)
}
