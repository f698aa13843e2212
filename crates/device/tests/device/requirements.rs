use spirvana_device::{Requirements, needs, requirements};
use spirvana_grammar::{TargetEnv, Version};

fn of(text: &str, env: TargetEnv) -> Requirements {
    requirements(&crate::module("GLCompute", text, env))
}

#[test]
fn a_plain_module_requires_nothing() {
    assert_eq!(
        of("OpCapability Shader", TargetEnv::Vulkan1_0),
        Requirements::default()
    );
}

#[test]
fn the_version_of_spirv_sets_that_of_vulkan() {
    assert_eq!(of("", TargetEnv::Vulkan1_1).vulkan, Version::V1_1);
    assert_eq!(of("", TargetEnv::Vulkan1_2).vulkan, Version::V1_2);
    assert_eq!(of("", TargetEnv::Vulkan1_4).vulkan, Version::V1_3);
    let between = of("", TargetEnv::Vulkan1_1Spirv1_4);
    assert_eq!(between.vulkan, Version::V1_1);
    assert!(between.extensions.contains("VK_KHR_spirv_1_4"));
    let need = &needs(&crate::module("Vertex", "", TargetEnv::Vulkan1_2))[0];
    assert!(need.vuid.ends_with("08737"));
}

#[test]
fn a_feature_brings_its_extension_until_it_is_core() {
    let text = "OpCapability Int8  OpExtension \"SPV_KHR_8bit_storage\"";
    let old = of(text, TargetEnv::Vulkan1_1);
    assert_eq!(Vec::from_iter(old.features), ["shaderInt8"]);
    let extensions = ["VK_KHR_8bit_storage", "VK_KHR_shader_float16_int8"];
    assert_eq!(Vec::from_iter(old.extensions), extensions);
    assert!(of(text, TargetEnv::Vulkan1_2).extensions.is_empty());
}

#[test]
fn a_feature_comes_from_its_own_extension_and_not_from_a_successor() {
    let bindless = of("OpCapability RuntimeDescriptorArray", TargetEnv::Vulkan1_1);
    assert_eq!(
        Vec::from_iter(bindless.extensions),
        ["VK_EXT_descriptor_indexing"]
    );
}

#[test]
fn a_choice_is_listed_unless_another_need_settles_it() {
    let open = of("OpCapability Int64Atomics", TargetEnv::Vulkan1_2);
    assert_eq!(open.alternatives.len(), 1);
    let text = "OpCapability Int64Atomics  %type = OpTypePointer Workgroup %u64  %p = OpUndef %type
        \n--\n%a = OpAtomicLoad %u64 %p %workgroup %c0";
    let settled = of(text, TargetEnv::Vulkan1_2);
    assert!(settled.alternatives.is_empty());
    assert_eq!(
        Vec::from_iter(settled.features),
        ["shaderSharedInt64Atomics"]
    );
}

#[test]
fn merging_keeps_the_greater_limit() {
    let mut sum = of(
        "OpExecutionMode %main LocalSize 64 1 1",
        TargetEnv::Vulkan1_2,
    );
    sum.merge(of(
        "OpExecutionMode %main LocalSize 8 4 1",
        TargetEnv::Vulkan1_0,
    ));
    assert_eq!(sum.vulkan, Version::V1_2);
    assert_eq!(sum.limits["maxComputeWorkGroupSize[0]"], 64);
    assert_eq!(sum.limits["maxComputeWorkGroupSize[1]"], 4);
}
