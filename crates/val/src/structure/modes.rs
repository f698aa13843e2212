//! Each execution mode by itself: its operands, and the models that it is for.

use spirvana_grammar::{ExecutionMode as Mode, FPFastMathMode, OperandKind};

use super::rules::*;
use crate::prelude::*;

pub(super) fn check(m: &Module, inst: Instruction) -> Check {
    let declaration = views::ExecutionMode::read(inst.args());
    let target = declaration.function;
    let mode = declaration.mode;
    let models = m
        .function_named(target)
        .map_or(Models::NONE, |function| m.functions[function].entry_models);
    ensure!(
        models != Models::NONE,
        MODE_TARGET.about(target),
        "{} is not an entry point",
        m.name(target)
    );

    let takes_ids =
        inst.arg_kinds().get(views::ExecutionMode::PARAMETERS) == Some(&OperandKind::IdRef);
    let expected = if takes_ids {
        Op::ExecutionModeId
    } else {
        Op::ExecutionMode
    };
    ensure!(
        inst.op == expected,
        MODE_OPERAND,
        "{mode} must be given by {expected}"
    );
    parameters(m, declaration, takes_ids, models)?;

    let (allowed, vuid) = allowed_models(m, mode);
    let others = models.without(allowed);
    if allowed == Models::NONE {
        return fail!(
            MODE_TARGET.vuid(vuid),
            "{} does not have the {mode} mode",
            m.env
        );
    }
    ensure!(
        others == Models::NONE,
        MODE_TARGET.vuid(vuid),
        "{mode} is for the {allowed} execution model, not {others}"
    );
    Ok(())
}

/// The models that have `mode`, and the VUID of that rule if it has one.
fn allowed_models(m: &Module, mode: Mode) -> (Models, &'static str) {
    let models = match mode {
        Mode::OriginLowerLeft if m.is_vulkan() => return (Models::NONE, "OriginLowerLeft-04653"),
        Mode::PixelCenterInteger if m.is_vulkan() => {
            return (Models::NONE, "PixelCenterInteger-04654");
        }
        Mode::NonCoherentTileAttachmentReadQCOM if m.is_vulkan() => {
            return (Models::FRAGMENT, "Execution-10687");
        }
        Mode::TileShadingRateQCOM if m.is_vulkan() => {
            return (Models::GL_COMPUTE, "Execution-10688");
        }
        Mode::LocalSizeId if !m.options.allow_local_size_id => Models::NONE,
        Mode::LocalSize | Mode::LocalSizeId => Models::WORKGROUP | Models::KERNEL,
        Mode::LocalSizeHint | Mode::LocalSizeHintId | Mode::VecTypeHint | Mode::ContractionOff => {
            Models::KERNEL
        }
        Mode::Invocations
        | Mode::InputPoints
        | Mode::InputLines
        | Mode::InputLinesAdjacency
        | Mode::InputTrianglesAdjacency
        | Mode::OutputLineStrip
        | Mode::OutputTriangleStrip => Models::GEOMETRY,
        Mode::SpacingEqual
        | Mode::SpacingFractionalEven
        | Mode::SpacingFractionalOdd
        | Mode::VertexOrderCw
        | Mode::VertexOrderCcw
        | Mode::PointMode
        | Mode::Quads
        | Mode::Isolines => Models::TESSELLATION,
        Mode::Triangles => Models::TESSELLATION | Models::GEOMETRY,
        Mode::OutputVertices => Models::TESSELLATION | Models::GEOMETRY | Models::MESH,
        Mode::OutputPoints => Models::GEOMETRY | Models::MESH,
        Mode::OutputLinesEXT | Mode::OutputTrianglesEXT | Mode::OutputPrimitivesEXT => Models::MESH,
        Mode::QuadDerivativesKHR => Models::FRAGMENT | Models::GL_COMPUTE,
        Mode::PixelCenterInteger
        | Mode::EarlyFragmentTests
        | Mode::DepthReplacing
        | Mode::PostDepthCoverage
        | Mode::NonCoherentColorAttachmentReadEXT
        | Mode::NonCoherentDepthAttachmentReadEXT
        | Mode::NonCoherentStencilAttachmentReadEXT
        | Mode::EarlyAndLateFragmentTestsAMD
        | Mode::StencilRefReplacingEXT
        | Mode::RequireFullQuadsKHR => Models::FRAGMENT,
        _ if is_fragment_choice(mode) => Models::FRAGMENT,
        _ => Models::ALL,
    };
    (models, "")
}

fn is_fragment_choice(mode: Mode) -> bool {
    let mut choices = CHOICES.iter();
    choices.any(|choice| choice.models == Models::FRAGMENT && choice.modes.contains(&mode))
}

/// Modes of which an entry point has at most one.
pub(super) struct Choice {
    pub models: Models,
    pub is_required: bool,
    pub modes: &'static [Mode],
}

const fn at_most_one(models: Models, modes: &'static [Mode]) -> Choice {
    Choice {
        models,
        is_required: false,
        modes,
    }
}

const fn exactly_one(models: Models, modes: &'static [Mode]) -> Choice {
    Choice {
        models,
        is_required: true,
        modes,
    }
}

pub(crate) const INTERLOCK_MODES: &[Mode] = &[
    Mode::PixelInterlockOrderedEXT,
    Mode::PixelInterlockUnorderedEXT,
    Mode::SampleInterlockOrderedEXT,
    Mode::SampleInterlockUnorderedEXT,
    Mode::ShadingRateInterlockOrderedEXT,
    Mode::ShadingRateInterlockUnorderedEXT,
];

pub(super) const CHOICES: &[Choice] = &[
    exactly_one(
        Models::FRAGMENT,
        &[Mode::OriginUpperLeft, Mode::OriginLowerLeft],
    ),
    at_most_one(
        Models::FRAGMENT,
        &[Mode::DepthGreater, Mode::DepthLess, Mode::DepthUnchanged],
    ),
    at_most_one(
        Models::FRAGMENT,
        &[
            Mode::StencilRefUnchangedFrontAMD,
            Mode::StencilRefLessFrontAMD,
            Mode::StencilRefGreaterFrontAMD,
        ],
    ),
    at_most_one(
        Models::FRAGMENT,
        &[
            Mode::StencilRefUnchangedBackAMD,
            Mode::StencilRefLessBackAMD,
            Mode::StencilRefGreaterBackAMD,
        ],
    ),
    at_most_one(Models::FRAGMENT, INTERLOCK_MODES),
    at_most_one(
        Models::TESSELLATION,
        &[
            Mode::SpacingEqual,
            Mode::SpacingFractionalEven,
            Mode::SpacingFractionalOdd,
        ],
    ),
    at_most_one(
        Models::TESSELLATION,
        &[Mode::Triangles, Mode::Quads, Mode::Isolines],
    ),
    at_most_one(
        Models::TESSELLATION,
        &[Mode::VertexOrderCw, Mode::VertexOrderCcw],
    ),
    exactly_one(
        Models::GEOMETRY,
        &[
            Mode::InputPoints,
            Mode::InputLines,
            Mode::InputLinesAdjacency,
            Mode::Triangles,
            Mode::InputTrianglesAdjacency,
        ],
    ),
    exactly_one(
        Models::GEOMETRY,
        &[
            Mode::OutputPoints,
            Mode::OutputLineStrip,
            Mode::OutputTriangleStrip,
        ],
    ),
    exactly_one(
        Models::MESH_EXT,
        &[
            Mode::OutputPoints,
            Mode::OutputLinesEXT,
            Mode::OutputTrianglesEXT,
        ],
    ),
    at_most_one(
        Models::ALL,
        &[Mode::SubgroupSizeHalfQCOM, Mode::SubgroupSizeFullQCOM],
    ),
    at_most_one(
        Models::WORKGROUP,
        &[
            Mode::DerivativeGroupQuadsKHR,
            Mode::DerivativeGroupLinearKHR,
        ],
    ),
    exactly_one(Models::MESH_EXT, &[Mode::OutputVertices]),
    exactly_one(Models::MESH_EXT, &[Mode::OutputPrimitivesEXT]),
    at_most_one(
        Models::ALL,
        &[Mode::FPFastMathDefault, Mode::ContractionOff],
    ),
    at_most_one(
        Models::ALL,
        &[Mode::FPFastMathDefault, Mode::SignedZeroInfNanPreserve],
    ),
];

/// `models` are those of the entry points that the mode is declared for.
fn parameters(
    m: &Module,
    declaration: views::ExecutionMode,
    are_ids: bool,
    models: Models,
) -> Check {
    let mode = declaration.mode;
    if let (Mode::FPFastMathDefault, &[ty, flags]) = (mode, declaration.parameters) {
        return fast_math_default(m, m.ty(ty), flags);
    }
    if are_ids {
        for &id in declaration.parameters {
            let op = m.def(id).op;
            let is_string = matches!(op, Op::ConstantStringAMDX | Op::SpecConstantStringAMDX);
            ensure!(
                is_string || op.is_constant(),
                MODE_OPERAND.about(id),
                "{} is not a constant",
                m.name(id)
            );
        }
    }

    let is_vulkan_mesh = m.is_vulkan() && models.intersects(Models::MESH_EXT);
    match (mode, declaration.parameters) {
        (Mode::OutputVertices | Mode::OutputPrimitivesEXT, &[count]) if is_vulkan_mesh => {
            let vuid = if mode == Mode::OutputVertices {
                "MeshEXT-07330"
            } else {
                "MeshEXT-07331"
            };
            ensure!(
                count > 0,
                MODE_OPERAND.vuid(vuid),
                "{mode} must be at least 1"
            );
        }
        (Mode::TileShadingRateQCOM, &[x_rate, y_rate, _]) => {
            ensure!(
                x_rate.is_power_of_two() && y_rate.is_power_of_two(),
                MODE_OPERAND,
                "the x and y rates must be powers of two"
            );
        }
        (Mode::OpacityMicromapIdKHR, &[enabled]) => {
            ensure!(
                m.type_of(enabled).is_bool(),
                MODE_OPERAND.about(enabled),
                "{mode} takes a Boolean"
            );
        }
        _ => {}
    }
    Ok(())
}

fn fast_math_default(m: &Module, ty: Type, flags_id: u32) -> Check {
    expect!(ty.is_float(), MODE_OPERAND, "Target Type", ty, "a float");
    let rule = move || MODE_OPERAND.about(flags_id);
    let is_word = m.type_of(flags_id).is_int_of(32);
    let Some(value) = m.constant(flags_id).filter(|_| is_word) else {
        return fail!(
            rule(),
            "the flags must be a 32-bit integer that cannot be specialized"
        );
    };

    let flags = FPFastMathMode(value as u32);
    let are_known = FPFastMathMode::KIND.bits(flags.0).all(|bit| bit.is_ok());
    ensure!(are_known, rule(), "{value:#x} is not an FPFastMathMode");
    ensure!(
        !flags.contains(FPFastMathMode::Fast),
        rule(),
        "the default flags cannot include Fast"
    );
    if flags.contains(FPFastMathMode::AllowTransform) {
        let needed = FPFastMathMode::AllowContract | FPFastMathMode::AllowReassoc;
        ensure!(
            flags.contains(needed),
            rule(),
            "AllowTransform needs AllowContract and AllowReassoc"
        );
    }
    Ok(())
}
