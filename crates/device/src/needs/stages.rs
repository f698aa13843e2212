//! Shader stages: their flags, and what only some of them may use.

use super::prelude::*;

pub struct Stage {
    model: Model,
    /// Its `VkShaderStageFlagBits`.
    pub flag: &'static str,
}

const fn stage(model: Model, flag: &'static str) -> Stage {
    Stage { model, flag }
}

pub const STAGES: [Stage; 16] = [
    stage(Model::Vertex, "VK_SHADER_STAGE_VERTEX_BIT"),
    stage(
        Model::TessellationControl,
        "VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT",
    ),
    stage(
        Model::TessellationEvaluation,
        "VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT",
    ),
    stage(Model::Geometry, "VK_SHADER_STAGE_GEOMETRY_BIT"),
    stage(Model::Fragment, "VK_SHADER_STAGE_FRAGMENT_BIT"),
    stage(Model::GLCompute, "VK_SHADER_STAGE_COMPUTE_BIT"),
    stage(Model::TaskEXT, "VK_SHADER_STAGE_TASK_BIT_EXT"),
    stage(Model::MeshEXT, "VK_SHADER_STAGE_MESH_BIT_EXT"),
    stage(Model::TaskNV, "VK_SHADER_STAGE_TASK_BIT_NV"),
    stage(Model::MeshNV, "VK_SHADER_STAGE_MESH_BIT_NV"),
    stage(Model::RayGenerationKHR, "VK_SHADER_STAGE_RAYGEN_BIT_KHR"),
    stage(
        Model::IntersectionKHR,
        "VK_SHADER_STAGE_INTERSECTION_BIT_KHR",
    ),
    stage(Model::AnyHitKHR, "VK_SHADER_STAGE_ANY_HIT_BIT_KHR"),
    stage(Model::ClosestHitKHR, "VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR"),
    stage(Model::MissKHR, "VK_SHADER_STAGE_MISS_BIT_KHR"),
    stage(Model::CallableKHR, "VK_SHADER_STAGE_CALLABLE_BIT_KHR"),
];

impl Stage {
    /// Whether `VK_SHADER_STAGE_ALL_GRAPHICS` stands for it.
    pub fn is_classic_graphics(&self) -> bool {
        self.model == Model::Fragment || handles_vertices(self.model)
    }
}

/// Whether it is a vertex, tessellation or geometry stage.
pub(super) fn handles_vertices(model: Model) -> bool {
    matches!(
        model,
        Model::Vertex
            | Model::TessellationControl
            | Model::TessellationEvaluation
            | Model::Geometry
    )
}

impl Needs<'_> {
    /// Notes that the stage `model` must be among the flags of `property`.
    pub(super) fn stage(
        &mut self,
        vuid: &'static str,
        inst: Instruction,
        what: &str,
        property: &'static str,
        model: Model,
    ) {
        if let Some(stage) = STAGES.iter().find(|stage| stage.model == model) {
            let subject = format_args!("{what} in a {model} shader");
            self.one(vuid, inst, subject, Condition::Flag(property, stage.flag));
        }
    }

    /// [`Self::stage`] for each stage that reaches `inst`.
    pub(super) fn stages(&mut self, vuid: &'static str, inst: Instruction, property: &'static str) {
        for &model in self.stages {
            self.stage(vuid, inst, inst.op.name(), property, model);
        }
    }
}

pub(super) fn entry_point(needs: &mut Needs, entry: &EntryPoint) {
    let module = needs.module;
    let model = entry.model;
    let stage_feature = match model {
        Model::MeshEXT => Some((
            "VUID-VkPipelineShaderStageCreateInfo-stage-02091",
            "meshShader",
        )),
        Model::TaskEXT => Some((
            "VUID-VkPipelineShaderStageCreateInfo-stage-02092",
            "taskShader",
        )),
        Model::MeshNV => Some((
            "VUID-VkPipelineShaderStageCreateInfo-stage-02091",
            "meshShaderNV",
        )),
        Model::TaskNV => Some((
            "VUID-VkPipelineShaderStageCreateInfo-stage-02092",
            "taskShaderNV",
        )),
        _ => None,
    };
    if let Some((vuid, feature)) = stage_feature {
        needs.one(
            vuid,
            entry.inst,
            format_args!("a {model} shader"),
            Feature(feature),
        );
    }

    if module.declares(Capability::TileShadingQCOM) {
        let rule = match model {
            Model::GLCompute => Some((runtime!("TileShadingQCOM-10698"), "tileShading")),
            Model::Fragment => Some((
                runtime!("TileShadingQCOM-10699"),
                "tileShadingFragmentStage",
            )),
            _ => None,
        };
        if let Some((vuid, feature)) = rule {
            let subject = format_args!("tile shading in a {model} shader");
            needs.one(vuid, entry.inst, subject, Feature(feature));
        }
    }
    if module.declares(Capability::GraphARM) {
        let problem = "a module with the capability GraphARM cannot be a shader stage";
        needs.forbid(runtime!("GraphARM-09922"), entry.inst, problem);
    }
    if !matches!(model, Model::GLCompute | Model::MeshEXT) {
        if module.declares(Capability::ShaderEnqueueAMDX) {
            let problem = format_args!("a {model} shader cannot have ShaderEnqueueAMDX");
            needs.forbid(runtime!("ShaderEnqueueAMDX-09191"), entry.inst, problem);
        }
        for (variable, _) in needs.stored_in(entry.used, StorageClass::NodePayloadAMDX) {
            let problem = format_args!("a {model} shader cannot have a node payload");
            needs.forbid(runtime!("NodePayloadAMDX-09192"), variable, problem);
        }
    }
}
