//! Sampling, reading, writing and querying images.

mod operands;
mod processing;
mod types;

use spirvana_grammar::{Dim, ImageFormat};

pub(crate) use self::processing::check_sampled_images;
use super::prelude::*;
use super::stage::derivatives;
use crate::module::ImageType;

const IMAGE: Spec = Declared(Op::TypeImage);
const SAMPLED_IMAGE: Spec = Declared(Op::TypeSampledImage);
const TEXEL: Spec = NUMBERS.any_encoding();
const GATHERED_COMPONENT: Spec = Checked(gathered_component);
const IMAGE_POINTER: Spec = Pointer(&[StorageClass::Image], &ANY);

signatures! { Op;
    TypeImage: [] -> NOTHING, then types::image;
    TypeSampledImage: [] -> NOTHING, then types::sampled_image;
    SampledImage: [IMAGE, Declared(Op::TypeSampler)] -> SAMPLED_IMAGE, then types::combination;
    Image: [SAMPLED_IMAGE] -> IMAGE, then types::extraction;

    ImageSampleImplicitLod ImageSampleExplicitLod ImageSampleProjImplicitLod ImageSampleProjExplicitLod
    ImageSparseSampleImplicitLod ImageSparseSampleExplicitLod: [SAMPLED_IMAGE] -> ANY, then sample;
    ImageSampleDrefImplicitLod ImageSampleDrefExplicitLod ImageSampleProjDrefImplicitLod ImageSampleProjDrefExplicitLod
    ImageSparseSampleDrefImplicitLod ImageSparseSampleDrefExplicitLod ImageDrefGather ImageSparseDrefGather:
        [SAMPLED_IMAGE, ANY, FLOAT32] -> ANY, then sample;
    ImageGather ImageSparseGather: [SAMPLED_IMAGE, ANY, GATHERED_COMPONENT] -> ANY, then sample;
    ImageFetch ImageSparseFetch: [IMAGE, INTS.bits(32)] -> ANY, then fetch;
    ImageRead ImageSparseRead: [IMAGE, NUMBERS.bits(32)] -> ANY, then read;
    ImageWrite: [IMAGE, NUMBERS.bits(32), TEXEL] -> NOTHING, then write;
    ImageSparseTexelsResident: [INT] -> BOOL;
    ImageTexelPointer: [Pointer(&[], &IMAGE), INTS.bits(32), INT] -> IMAGE_POINTER,
        then |site| texel_pointer(site, site.ty(0).pointee(), 1, "OpImageTexelPointer-04658");
    UntypedImageTexelPointerEXT:
        [Defined(|_, def| def.op == Op::TypeImage, "an OpTypeImage"), POINTER, INTS.bits(32), INT] -> IMAGE_POINTER,
        then |site| texel_pointer(site, site.m.ty(site.word(0)), 2, "OpUntypedImageTexelPointerEXT-11416");

    ImageQuerySizeLod: [IMAGE, INT32] -> INTS, then query;
    ImageQuerySize: [IMAGE] -> INTS, then query;
    ImageQueryLod: [SAMPLED_IMAGE] -> FLOAT.vector_of(2), then query;
    ImageQueryFormat ImageQueryOrder ImageQueryLevels ImageQuerySamples: [IMAGE] -> INT, then query;

    FragmentMaskFetchAMD: [ANY, NUMBERS] -> INT32;
    FragmentFetchAMD: [ANY, NUMBERS, INT] -> TEXEL.vector_of(4);

    ColorAttachmentReadEXT: [IMAGE, INT32] -> TEXEL, within Models::FRAGMENT, then color_attachment;
    DepthAttachmentReadEXT: [INT32] -> FLOAT32, within Models::FRAGMENT;
    StencilAttachmentReadEXT: [INT32] -> INT32, within Models::FRAGMENT;

    ImageSampleWeightedQCOM ImageBlockMatchSSDQCOM ImageBlockMatchSADQCOM ImageBlockMatchWindowSSDQCOM
    ImageBlockMatchWindowSADQCOM ImageBlockMatchGatherSSDQCOM ImageBlockMatchGatherSADQCOM:
        [] -> ANY, then processing::decorated_operands;
}

const MIPMAPPED: &[Dim] = &[Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::Cube];
const STORED: &[Dim] = &[
    Dim::Dim1D,
    Dim::Dim2D,
    Dim::Dim3D,
    Dim::Cube,
    Dim::Rect,
    Dim::Buffer,
];

/// How an instruction reaches texels.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    ImplicitLod,
    ExplicitLod,
    Gather,
    Fetch,
    Read,
    Write,
}

/// The texel that the instruction gives: its result, or the second member of a sparse one.
fn texel<'a>(site: &Site<'a>, expected: &Spec) -> Check<Type<'a>> {
    let mut texel = site.result;
    if site.op.info().capabilities() == [Capability::SparseResidency] {
        let holds = texel.is_struct() && texel.count == 2 && texel.member(0).is_int();
        expect!(
            holds,
            RESULT_TYPE,
            "Result Type",
            texel,
            "a structure of a residency code and a texel"
        );
        texel = texel.member(1);
    }
    expect!(
        expected.accepts(site, 0, texel),
        RESULT_TYPE,
        "the texel",
        texel,
        "{}",
        expected.describe(site)
    );
    Ok(texel)
}

fn coordinate_count(site: &Site, least: u32) -> Check {
    let ty = site.ty(1);
    expect!(
        ty.count >= least,
        IMAGE_COORDINATE,
        "Coordinate",
        ty,
        "of at least {least} components"
    );
    Ok(())
}

/// The floats that address an image.
fn floats(site: &Site) -> Spec {
    if site.m.has(Capability::Float16ImageAMD) {
        const { FLOAT.bits(16 | 32) }
    } else {
        FLOAT32
    }
}

fn sample(site: &Site) -> Check {
    use Access::*;
    let (access, compares, projects) = match site.op {
        Op::ImageSampleImplicitLod | Op::ImageSparseSampleImplicitLod => {
            (ImplicitLod, false, false)
        }
        Op::ImageSampleExplicitLod | Op::ImageSparseSampleExplicitLod => {
            (ExplicitLod, false, false)
        }
        Op::ImageSampleDrefImplicitLod | Op::ImageSparseSampleDrefImplicitLod => {
            (ImplicitLod, true, false)
        }
        Op::ImageSampleDrefExplicitLod | Op::ImageSparseSampleDrefExplicitLod => {
            (ExplicitLod, true, false)
        }
        Op::ImageSampleProjImplicitLod => (ImplicitLod, false, true),
        Op::ImageSampleProjExplicitLod => (ExplicitLod, false, true),
        Op::ImageSampleProjDrefImplicitLod => (ImplicitLod, true, true),
        Op::ImageSampleProjDrefExplicitLod => (ExplicitLod, true, true),
        Op::ImageDrefGather | Op::ImageSparseDrefGather => (Gather, true, false),
        _ => (Gather, false, false),
    };
    let image = ImageType::new(site.ty(0).element());
    let texel = texel(
        site,
        &if compares && access != Gather {
            NUMBER
        } else {
            const { TEXEL.vector_of(4) }
        },
    )?;
    image.require(!image.multisampled, "an MS of 0")?;
    image.require(
        !compares || !image.ty.element().is_void(),
        "a Sampled Type to compare",
    )?;
    image.holds(texel)?;
    if compares && site.m.is_vulkan() {
        image.require_for(
            image.dim != Dim::Dim3D,
            "another Dim than 3D for a depth comparison",
            "OpImage-04777",
        )?;
    }
    if access == Gather {
        image.require_dim(&[Dim::Dim2D, Dim::Cube, Dim::Rect], "OpImage-04777")?;
    } else if projects {
        image.require_dim(&[Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::Rect], "")?;
        image.require(!image.arrayed, "an Arrayed of 0")?;
    }
    let takes_integers = (access, compares, projects) == (ExplicitLod, false, false);
    if !(takes_integers && INTS.bits(32).accepts(site, 0, site.ty(1))) {
        site.expect(1, &floats(site).or_vector())?;
    }
    coordinate_count(
        site,
        image.axes() + u32::from(image.arrayed) + u32::from(projects),
    )?;
    operands::check(
        site,
        &image,
        texel,
        access,
        if compares || access == Gather { 3 } else { 2 },
    )?;
    if access == ImplicitLod {
        derivatives(site)
    } else {
        Ok(())
    }
}

fn gathered_component(site: &Site, place: usize) -> Check {
    site.expect(place, &INT32)?;
    let holds = !site.m.is_vulkan() || site.def(place).op.is_constant();
    ensure!(
        holds,
        OPERAND_ORIGIN
            .vuid("OpImageGather-04664")
            .about(site.word(place)),
        "Component must be a constant"
    );
    Ok(())
}

fn fetch(site: &Site) -> Check {
    let (image, texel) = (
        ImageType::new(site.ty(0)),
        texel(site, &const { TEXEL.vector_of(4) })?,
    );
    image.holds(texel)?;
    image.require(image.dim != Dim::Cube, "another Dim than Cube")?;
    image.require(image.sampled == 1, "a Sampled of 1")?;
    coordinate_count(site, image.axes() + u32::from(image.arrayed))?;
    operands::check(site, &image, texel, Access::Fetch, 2)
}

fn read(site: &Site) -> Check {
    let (m, image, texel) = (site.m, ImageType::new(site.ty(0)), texel(site, &TEXEL)?);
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
    if image.dim != Dim::SubpassData || site.op == Op::ImageSparseRead {
        return storage_access(site, &image, texel, Access::Read);
    }
    let (coordinate, is_zero) = (site.def(1), |&id| m.constant(id) == Some(0));
    ensure!(
        coordinate.op == Op::ConstantNull
            || coordinate.op == Op::ConstantComposite
                && coordinate.args().iter().take(2).all(is_zero),
        IMAGE_COORDINATE
            .vuid("SubpassData-04660")
            .about(coordinate.id()),
        "the Coordinate of subpass data must be the constant (0, 0), found {}",
        m.name(coordinate.id())
    );
    storage_access(site, &image, texel, Access::Read)?;
    m.require_models(site.inst, Models::FRAGMENT, "reading subpass data", || {
        INSTRUCTION_MODEL
    })
}

fn write(site: &Site) -> Check {
    storage_access(site, &ImageType::new(site.ty(0)), site.ty(2), Access::Write)
}

fn storage_access(site: &Site, image: &ImageType, texel: Type, access: Access) -> Check {
    let is_subpass = image.dim == Dim::SubpassData && site.op == Op::ImageRead;
    if !is_subpass {
        image.require_dim(STORED, "")?;
    }
    image.holds(texel)?;
    image.require(image.sampled != 1, "a Sampled of 0 or 2")?;
    let (without_format, mask_place) = match access {
        Access::Read => (Capability::StorageImageReadWithoutFormat, 2),
        _ => (Capability::StorageImageWriteWithoutFormat, 3),
    };
    let is_storage = image.sampled == 2;
    let needs = [
        (is_storage && image.dim == Dim::Dim1D, Capability::Image1D),
        (is_storage && image.dim == Dim::Rect, Capability::ImageRect),
        (
            is_storage && image.dim == Dim::Buffer,
            Capability::ImageBuffer,
        ),
        (
            is_storage && image.dim == Dim::Cube && image.arrayed,
            Capability::ImageCubeArray,
        ),
        (
            is_storage && image.multisampled && image.arrayed,
            Capability::ImageMSArray,
        ),
        (
            site.m.is_vulkan() && image.format == ImageFormat::Unknown && !is_subpass,
            without_format,
        ),
    ];
    for (_, capability) in needs.into_iter().filter(|(is_needed, _)| *is_needed) {
        site.require(capability, format_args!("{} on {}", site.title(), image.ty))?;
    }
    coordinate_count(site, image.texel_coordinates())?;
    operands::check(site, image, texel, access, mask_place)
}

/// `place` is that of Coordinate, which Sample follows.
fn texel_pointer(site: &Site, image: Type, place: usize, vuid: &str) -> Check {
    use ImageFormat as F;
    site.expect(
        0,
        &if place == 1 {
            Declared(Op::TypePointer)
        } else {
            ANY
        },
    )?;
    let (m, image, pointee) = (site.m, ImageType::new(image), site.result.pointee());
    let halves = match image.format {
        F::Rg16f if m.has(Capability::AtomicFloat16VectorNV) => Some(2),
        F::Rgba16f if m.has(Capability::AtomicFloat16VectorNV) => Some(4),
        _ => None,
    };
    let is_halves =
        halves.is_some_and(|count| FLOAT.bits(16).vector_of(count).accepts(site, 0, pointee));
    let holds = !pointee.exists() || is_halves || pointee == image.ty.element();
    expect!(
        holds,
        RESULT_TYPE,
        "Result Type",
        site.result,
        "a pointer to {}",
        image.ty.element()
    );
    image.require_dim(STORED, "")?;
    let (coordinate, count) = (site.ty(place), image.texel_coordinates());
    expect!(
        coordinate.count == count,
        IMAGE_COORDINATE,
        "Coordinate",
        coordinate,
        "of {count} components"
    );
    let is_first = site.constant(place + 1) == Some(0);
    ensure!(
        image.multisampled || is_first,
        OPERAND_VALUE,
        "Sample must be the constant 0 unless the image is multisampled"
    );
    let is_atomic = is_halves
        || matches!(
            image.format,
            F::R64i | F::R64ui | F::R32f | F::R32i | F::R32ui
        );
    image.require_for(
        is_atomic || !m.is_vulkan(),
        "the format R64i, R64ui, R32f, R32i or R32ui",
        vuid,
    )
}

fn query(site: &Site) -> Check {
    let (op, operand) = (site.op, site.ty(0));
    let image = ImageType::new(if op == Op::ImageQueryLod {
        operand.element()
    } else {
        operand
    });
    processing::check_ordinary_use(site)?;
    match op {
        Op::ImageQuerySizeLod | Op::ImageQueryLevels | Op::ImageQueryLod => {
            image.require_dim(MIPMAPPED, "")?;
            image.require(
                op != Op::ImageQuerySizeLod || !image.multisampled,
                "an MS of 0",
            )?;
            image.require_for(
                !site.m.is_vulkan() || image.sampled == 1,
                "a Sampled of 1",
                "OpImageQuerySizeLod-04659",
            )?;
        }
        Op::ImageQuerySize => {
            image.require_dim(STORED, "")?;
            let has_levels =
                MIPMAPPED.contains(&image.dim) && !image.multisampled && image.sampled == 1;
            image.require(
                !has_levels,
                "an MS of 1 or a Sampled of 0 or 2 (use OpImageQuerySizeLod for others)",
            )?;
        }
        Op::ImageQuerySamples => image.require(
            image.dim == Dim::Dim2D && image.multisampled,
            "a Dim of 2D and an MS of 1",
        )?,
        _ => image.require(
            image.dim != Dim::TileImageDataEXT,
            "another Dim than TileImageDataEXT",
        )?,
    }
    match op {
        Op::ImageQuerySize | Op::ImageQuerySizeLod => {
            let sides = if image.dim == Dim::Cube {
                2
            } else {
                image.axes()
            };
            site.expect(RESULT, &INTS.count(sides + u32::from(image.arrayed)))
        }
        Op::ImageQueryLod => {
            site.expect(1, &floats(site).or_vector())?;
            coordinate_count(site, image.axes())?;
            derivatives(site)
        }
        _ => Ok(()),
    }
}

fn color_attachment(site: &Site) -> Check {
    let image = ImageType::new(site.ty(0));
    image.require_dim(&[Dim::TileImageDataEXT], "")?;
    image.holds(site.result)
}
