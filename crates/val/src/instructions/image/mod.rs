//! Sampling, reading, writing and querying images.

mod operands;
mod processing;
mod queries;
mod storage;
mod types;
mod uses;

use spirvana_grammar::Dim;

pub(crate) use self::uses::{check_distant_load, check_sampled_images};
use super::prelude::*;
use super::stage::derivatives;
use crate::module::ImageType;

/// Every instruction that reaches texels starts with its image and its coordinate.
const IMAGE_PLACE: usize = views::ImageRead::IMAGE;
const COORDINATE_PLACE: usize = views::ImageRead::COORDINATE;

const IMAGE: Spec = Declared(Op::TypeImage);
const SAMPLED_IMAGE: Spec = Declared(Op::TypeSampledImage);
const FILTERED: Spec = Checked(processing::single_sampled);
const IMAGE_TYPE_ID: Spec = Defined(|_, def| def.op == Op::TypeImage, "an OpTypeImage");
const TEXEL: Spec = NUMBERS.any_encoding();
const FOUR_COMPONENTS: Spec = TEXEL.vector_of(4);
const GATHERED_COMPONENT: Spec = Checked(gathered_component);
const IMAGE_POINTER: Spec = Pointer(&[StorageClass::Image], &ANY);

signatures! { Op;
    TypeImage: [] -> NOTHING, then types::image;
    TypeSampledImage: [] -> NOTHING, then types::sampled_image;
    SampledImage: [IMAGE, Declared(Op::TypeSampler)] -> SAMPLED_IMAGE, then types::combination;
    Image: [SAMPLED_IMAGE] -> IMAGE, then types::extraction;

    ImageSampleImplicitLod ImageSampleExplicitLod ImageSampleProjImplicitLod
    ImageSampleProjExplicitLod ImageSparseSampleImplicitLod ImageSparseSampleExplicitLod:
        [SAMPLED_IMAGE] -> ANY, then sample;
    ImageSampleDrefImplicitLod ImageSampleDrefExplicitLod ImageSampleProjDrefImplicitLod
    ImageSampleProjDrefExplicitLod ImageSparseSampleDrefImplicitLod ImageSparseSampleDrefExplicitLod
    ImageDrefGather ImageSparseDrefGather: [SAMPLED_IMAGE, ANY, FLOAT32] -> ANY, then sample;
    ImageGather ImageSparseGather: [SAMPLED_IMAGE, ANY, GATHERED_COMPONENT] -> ANY, then sample;
    ImageFetch ImageSparseFetch: [IMAGE, INTS.bits(32)] -> ANY, then fetch;
    ImageRead ImageSparseRead: [IMAGE, NUMBERS.bits(32)] -> ANY, then storage::read;
    ImageWrite: [IMAGE, NUMBERS.bits(32), TEXEL] -> NOTHING, then storage::write;
    ImageSparseTexelsResident: [INT] -> BOOL;
    ImageTexelPointer: [Pointer(&[], &IMAGE), INTS.bits(32), INT] -> IMAGE_POINTER,
        then storage::typed_texel_pointer;
    UntypedImageTexelPointerEXT:
        [IMAGE_TYPE_ID, POINTER, INTS.bits(32), INT] -> IMAGE_POINTER,
        then storage::untyped_texel_pointer;

    ImageQuerySizeLod: [IMAGE, INT32] -> INTS, then queries::size;
    ImageQuerySize: [IMAGE] -> INTS, then queries::size;
    ImageQueryLod: [SAMPLED_IMAGE] -> FLOAT.vector_of(2), then queries::level_of_detail;
    ImageQueryFormat ImageQueryOrder ImageQueryLevels ImageQuerySamples:
        [IMAGE] -> INT, then queries::property;

    FragmentMaskFetchAMD: [ANY, NUMBERS] -> INT32;
    FragmentFetchAMD: [ANY, NUMBERS, INT] -> TEXEL.vector_of(4);

    ColorAttachmentReadEXT: [IMAGE, INT32] -> TEXEL, within Models::FRAGMENT, then color_attachment;
    DepthAttachmentReadEXT: [INT32] -> FLOAT32, within Models::FRAGMENT;
    StencilAttachmentReadEXT: [INT32] -> INT32, within Models::FRAGMENT;

    ImageSampleFootprintNV:
        [SAMPLED_IMAGE, FLOATS, INT32, BOOL] -> Declared(Op::TypeStruct), then footprint;
    ImageGatherQCOM: [SAMPLED_IMAGE, ANY, GATHERED_COMPONENT, Constant(&INT32)] -> ANY, then sample;
    ImageBoxFilterQCOM: [FILTERED, FLOAT.vector_of(2), FLOAT.vector_of(2)] -> ANY;
    ImageSampleWeightedQCOM: [] -> ANY, then processing::weighted_sample;
    ImageBlockMatchSSDQCOM ImageBlockMatchSADQCOM ImageBlockMatchWindowSSDQCOM
    ImageBlockMatchWindowSADQCOM ImageBlockMatchGatherSSDQCOM ImageBlockMatchGatherSADQCOM:
        [] -> ANY, then processing::block_match;
}

/// The images that can have levels of detail.
const MIPMAPPED: &[Dim] = &[Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::Cube];
/// The images that have memory of their own, unlike attachments.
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

/// Checks and gives the texel of the instruction: its result, or the second member of a sparse one.
fn texel<'a>(site: &Site<'a>, expected: &Spec) -> Check<Type<'a>> {
    const RESIDENCY_MEMBER: u32 = 0;
    const TEXEL_MEMBER: u32 = 1;
    let mut texel = site.result;
    let is_sparse = site.op.info().capabilities() == [Capability::SparseResidency];
    if is_sparse {
        let holds = texel.count == 2 && texel.member(RESIDENCY_MEMBER).is_int();
        expect!(
            holds,
            RESULT_TYPE,
            "Result Type",
            texel,
            "a structure of a residency code and a texel"
        );
        texel = texel.member(TEXEL_MEMBER);
    }
    expect!(
        expected.accepts_type(site, texel),
        RESULT_TYPE,
        "the texel",
        texel,
        "{}",
        expected.describe(site)
    );
    Ok(texel)
}

fn coordinate_count(site: &Site, least: u32) -> Check {
    let ty = site.ty(COORDINATE_PLACE);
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

/// The three ways in which the sampling opcodes differ.
#[derive(Clone, Copy)]
struct Sampling {
    access: Access,
    /// Whether it compares depths with a reference.
    compares: bool,
    /// Whether it divides the coordinate by its last component.
    projects: bool,
}

impl Sampling {
    fn of(op: Op) -> Self {
        let access = if op.is_implicit_lod_sample() {
            Access::ImplicitLod
        } else if op.is_explicit_lod_sample() {
            Access::ExplicitLod
        } else {
            Access::Gather
        };
        let compares = matches!(
            op,
            Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleDrefExplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageSampleProjDrefExplicitLod
                | Op::ImageSparseSampleDrefImplicitLod
                | Op::ImageSparseSampleDrefExplicitLod
                | Op::ImageDrefGather
                | Op::ImageSparseDrefGather
        );
        let projects = matches!(
            op,
            Op::ImageSampleProjImplicitLod
                | Op::ImageSampleProjExplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageSampleProjDrefExplicitLod
        );
        Self {
            access,
            compares,
            projects,
        }
    }
}

fn sample(site: &Site) -> Check {
    let sampling = Sampling::of(site.op);
    let Sampling {
        access,
        compares,
        projects,
    } = sampling;
    let gives_one_comparison = compares && access != Access::Gather;
    let texel = texel(
        site,
        if gives_one_comparison {
            &NUMBER
        } else {
            &FOUR_COMPONENTS
        },
    )?;
    let image = ImageType::new(site.ty(IMAGE_PLACE).element());
    sampled_image_kind(site, &image, sampling)?;
    image.holds(texel)?;

    let takes_integers = access == Access::ExplicitLod && !compares && !projects;
    let has_integers = || INTS.bits(32).accepts_type(site, site.ty(COORDINATE_PLACE));
    if !(takes_integers && has_integers()) {
        site.expect(COORDINATE_PLACE, &floats(site).or_vector())?;
    }
    coordinate_count(
        site,
        image.axes() + u32::from(image.arrayed) + u32::from(projects),
    )?;

    let mask_place = match access {
        _ if site.op == Op::ImageGatherQCOM => views::ImageGatherQCOM::IMAGE_OPERANDS,
        Access::Gather => views::ImageGather::IMAGE_OPERANDS,
        _ if compares => views::ImageSampleDrefImplicitLod::IMAGE_OPERANDS,
        _ => views::ImageSampleImplicitLod::IMAGE_OPERANDS,
    };
    operands::check(site, &image, texel, access, mask_place)?;
    if site.op.takes_derivatives() {
        derivatives(site)?;
    }
    Ok(())
}

/// Checks that `image` can be sampled in this way.
fn sampled_image_kind(site: &Site, image: &ImageType, sampling: Sampling) -> Check {
    image.require(!image.multisampled, "an MS of 0")?;
    if sampling.compares {
        image.require(!image.ty.element().is_void(), "a Sampled Type to compare")?;
        let holds = image.dim != Dim::Dim3D || !site.m.is_vulkan();
        image.require_for(
            holds,
            "another Dim than 3D for a depth comparison",
            "OpImage-04777",
        )?;
    }
    if site.op == Op::ImageGatherQCOM {
        image.require_dim(&[Dim::Dim2D, Dim::Rect])?;
    } else if sampling.access == Access::Gather {
        image.require_dim(&[Dim::Dim2D, Dim::Cube, Dim::Rect])?;
    } else if sampling.projects {
        image.require_dim(&[Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::Rect])?;
        image.require(!image.arrayed, "an Arrayed of 0")?;
    }
    Ok(())
}

fn gathered_component(site: &Site, place: usize) -> Check {
    site.expect(place, &INT32)?;
    let component = site.def(place);
    let must_be_constant = site.m.is_vulkan() && site.op.is_gather();
    ensure!(
        component.op.is_constant() || !must_be_constant,
        OPERAND_ORIGIN
            .vuid("OpImageGather-04664")
            .about(component.id()),
        "Component must be a constant"
    );
    Ok(())
}

fn fetch(site: &Site) -> Check {
    let texel = texel(site, &FOUR_COMPONENTS)?;
    let image = ImageType::new(site.ty(IMAGE_PLACE));
    image.holds(texel)?;
    image.require(image.dim != Dim::Cube, "another Dim than Cube")?;
    image.require(image.is_sampled(), "a Sampled of 1")?;
    coordinate_count(site, image.axes() + u32::from(image.arrayed))?;
    operands::check(
        site,
        &image,
        texel,
        Access::Fetch,
        views::ImageFetch::IMAGE_OPERANDS,
    )
}

fn footprint(site: &Site) -> Check {
    let image = ImageType::new(site.ty(IMAGE_PLACE).element());
    image.require_dim(&[Dim::Dim2D, Dim::Dim3D])?;
    image.require(!image.multisampled, "an MS of 0")?;
    coordinate_count(site, image.axes())
}

fn color_attachment(site: &Site) -> Check {
    let image = ImageType::new(site.ty(IMAGE_PLACE));
    image.require_dim(&[Dim::TileImageDataEXT])?;
    image.holds(site.result)
}
