//! Execution modes, but for those of floats and the size of a workgroup.

use super::declarations::PORTABILITY;
use super::prelude::*;

pub fn entry_point(needs: &mut Needs, entry: &EntryPoint) {
    for inst in needs.module.modes(entry.function) {
        let view = views::ExecutionMode::read(inst.args());
        let subject = format_args!("the mode {}", view.mode);
        if let Some((vuid, any_of)) = support(view.mode, entry.model) {
            needs.any_of(vuid, inst, subject, any_of);
        }
        let limits = limits(view.mode, entry.model);
        for (&(vuid, limit), &amount) in limits.iter().zip(view.parameters) {
            needs.limit(vuid, inst, subject, limit, amount.into());
        }
        if view.mode == Mode::SubgroupUniformControlFlowKHR {
            let vuid = runtime!("SubgroupUniformControlFlowKHR-06379");
            let what = "SubgroupUniformControlFlowKHR";
            needs.stage(vuid, inst, what, "subgroupSupportedStages", entry.model);
        }
    }
}

/// The rule that lets `model` have `mode`, and the conditions that each satisfy it.
fn support(mode: Mode, model: Model) -> Option<(&'static str, &'static [Condition])> {
    let early_and_late = |vuid| (vuid, &[Feature("shaderEarlyAndLateFragmentTests")][..]);
    Some(match mode {
        Mode::LocalSizeId => (runtime!("LocalSizeId-06434"), &[Feature("maintenance4")]),
        Mode::Isolines => (
            runtime!("tessellationShader-06326"),
            &[Feature("tessellationIsolines"), PORTABILITY],
        ),
        Mode::PointMode => (
            runtime!("tessellationShader-06327"),
            &[Feature("tessellationPointMode"), PORTABILITY],
        ),
        Mode::SubgroupUniformControlFlowKHR => (
            runtime!("SubgroupUniformControlFlowKHR-06379"),
            &[Feature("shaderSubgroupUniformControlFlow")],
        ),
        Mode::DerivativeGroupLinearKHR | Mode::DerivativeGroupQuadsKHR
            if model != Model::GLCompute =>
        {
            (
                runtime!("meshAndTaskShaderDerivatives-10153"),
                &[Property("meshAndTaskShaderDerivatives")],
            )
        }
        Mode::EarlyAndLateFragmentTestsAMD => {
            early_and_late(runtime!("shaderEarlyAndLateFragmentTests-06767"))
        }
        Mode::StencilRefUnchangedFrontAMD => {
            early_and_late(runtime!("shaderEarlyAndLateFragmentTests-06768"))
        }
        Mode::StencilRefUnchangedBackAMD => {
            early_and_late(runtime!("shaderEarlyAndLateFragmentTests-06769"))
        }
        Mode::StencilRefGreaterFrontAMD => {
            early_and_late(runtime!("shaderEarlyAndLateFragmentTests-06770"))
        }
        Mode::StencilRefGreaterBackAMD => {
            early_and_late(runtime!("shaderEarlyAndLateFragmentTests-06771"))
        }
        Mode::StencilRefLessFrontAMD => {
            early_and_late(runtime!("shaderEarlyAndLateFragmentTests-06772"))
        }
        Mode::StencilRefLessBackAMD => {
            early_and_late(runtime!("shaderEarlyAndLateFragmentTests-06773"))
        }
        _ => return None,
    })
}

/// For each parameter of `mode` in turn, the rule that bounds it and the name of the limit.
fn limits(mode: Mode, model: Model) -> &'static [(&'static str, &'static str)] {
    match (mode, model) {
        (Mode::OutputVertices, Model::TessellationControl | Model::TessellationEvaluation) => &[(
            "VUID-VkPipelineShaderStageCreateInfo-stage-00713",
            "maxTessellationPatchSize",
        )],
        (Mode::OutputVertices, Model::Geometry) => &[(
            "VUID-VkPipelineShaderStageCreateInfo-stage-00714",
            "maxGeometryOutputVertices",
        )],
        (Mode::Invocations, Model::Geometry) => &[(
            "VUID-VkPipelineShaderStageCreateInfo-stage-00715",
            "maxGeometryShaderInvocations",
        )],
        (Mode::OutputVertices, Model::MeshNV) => {
            &[(runtime!("MeshNV-07113"), "maxMeshOutputVerticesNV")]
        }
        (Mode::OutputPrimitivesEXT, Model::MeshNV) => {
            &[(runtime!("MeshNV-07114"), "maxMeshOutputPrimitivesNV")]
        }
        (Mode::OutputVertices, Model::MeshEXT) => {
            &[(runtime!("MeshEXT-07115"), "maxMeshOutputVertices")]
        }
        (Mode::OutputPrimitivesEXT, Model::MeshEXT) => {
            &[(runtime!("MeshEXT-07116"), "maxMeshOutputPrimitives")]
        }
        (Mode::TileShadingRateQCOM, Model::GLCompute) => &[
            (runtime!("x-10702"), "maxTileShadingRate.width"),
            (runtime!("y-10703"), "maxTileShadingRate.height"),
        ],
        _ => &[],
    }
}
