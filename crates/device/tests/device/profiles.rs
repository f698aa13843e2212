use serde_json::{Value, json};
use spirvana_device::{Device, check};
use spirvana_grammar::TargetEnv;

/// A file with one profile, which has `capabilities` from among `blocks`.
fn file(blocks: Value, capabilities: Value) -> String {
    let profile = json!({ "api-version": "1.1.0", "capabilities": capabilities });
    json!({ "capabilities": blocks, "profiles": { "gpu": profile } }).to_string()
}

fn device(block: Value) -> Device {
    Device::from_profiles(&[file(json!({ "all": block }), json!(["all"]))], None).unwrap()
}

fn errors(stage: &str, text: &str, device: &Device) -> Vec<String> {
    let errors = check(
        &crate::module(stage, text, TargetEnv::Vulkan1_0),
        device,
        20,
        true,
    );
    errors.into_iter().map(|error| error.message).collect()
}

fn limits(limits: Value) -> Value {
    json!({ "properties": { "VkPhysicalDeviceProperties": { "limits": limits } } })
}

const WIDE: &str = "OpExecutionMode %main LocalSize 256 1 1";

#[test]
fn a_feature_that_is_not_there_is_off_and_a_limit_is_not_checked() {
    let empty = device(json!({}));
    let message = "the capability Int64 needs shaderInt64, which the device lacks";
    assert_eq!(errors("GLCompute", "OpCapability Int64", &empty), [message]);
    assert!(errors("GLCompute", WIDE, &empty).is_empty());
}

#[test]
fn every_spelling_of_a_structure_is_read() {
    for structure in [
        "VkPhysicalDeviceVulkan12Features",
        "VkPhysicalDeviceShaderFloat16Int8Features",
        "VkPhysicalDeviceShaderFloat16Int8FeaturesKHR",
        "VkPhysicalDeviceFloat16Int8FeaturesKHR",
    ] {
        let device = device(json!({ "features": { structure: { "shaderInt8": true } } }));
        assert!(errors("Vertex", "OpCapability Int8", &device).is_empty());
    }
    let subgroups = json!({ "supportedOperations": ["VK_SUBGROUP_FEATURE_BASIC_BIT"] });
    let old = device(json!({ "properties": { "VkPhysicalDeviceSubgroupProperties": subgroups } }));
    assert!(errors("Vertex", "OpCapability GroupNonUniform", &old).is_empty());
    let message = &errors("Vertex", "OpCapability GroupNonUniformVote", &old)[0];
    assert!(message.ends_with("but the device has VK_SUBGROUP_FEATURE_BASIC_BIT"));
}

#[test]
fn a_namesake_in_another_extension_does_not_count() {
    let features = json!({ "VkPhysicalDeviceMeshShaderFeaturesNV": { "meshShader": true } });
    let device = device(json!({ "features": features }));
    assert!(errors("MeshNV", "", &device).is_empty());
    assert_eq!(errors("MeshEXT", "", &device).len(), 1);
}

#[test]
fn blocks_add_up_and_a_choice_gives_only_what_all_its_options_do() {
    let blocks = json!({
        "low": limits(json!({ "maxComputeWorkGroupSize": [128, 1, 1] })),
        "high": limits(json!({ "maxComputeWorkGroupSize": [256, 1, 1] })),
        "higher": limits(json!({ "maxComputeWorkGroupSize": [512, 1, 1] })),
    });
    for (capabilities, fits) in [
        (json!(["low"]), false),
        (json!(["high", "low"]), true),
        (json!([["high", "low"]]), false),
        (json!(["low", ["high", "higher"]]), true),
    ] {
        let device = Device::from_profiles(&[file(blocks.clone(), capabilities)], None).unwrap();
        let found = errors("GLCompute", WIDE, &device);
        assert_eq!(found.is_empty(), fits, "{found:?}");
        assert!(
            found
                .iter()
                .all(|message| message.ends_with("the device has 128"))
        );
    }
}

#[test]
fn a_required_profile_may_be_in_another_file() {
    let features = json!({ "VkPhysicalDeviceFeatures": { "shaderInt64": true } });
    let base = file(json!({ "all": { "features": features } }), json!(["all"]));
    let profile = json!({ "api-version": "1.3.0", "capabilities": [], "profiles": ["gpu", "new"] });
    let new = json!({ "capabilities": {}, "profiles": { "new": profile } }).to_string();
    let alone = Device::from_profiles(&[&new], None)
        .unwrap_err()
        .to_string();
    assert!(
        alone.contains("`new` requires the profile `gpu`"),
        "{alone}"
    );
    let device = Device::from_profiles(&[&new, &base], None).unwrap();
    assert!(device.has_feature("shaderInt64"));
    let second = Device::from_profiles(&[new.as_str(), "?"], None).unwrap_err();
    assert!(
        second.to_string().contains("device file 2 is not"),
        "{second}"
    );
    assert_eq!(device.target_env(), TargetEnv::Vulkan1_3);
}

#[test]
fn a_name_for_all_stages_counts_only_alone() {
    let elect = "\n--\n%a = OpGroupNonUniformElect %bool %subgroup";
    for (stages, has_vertex) in [
        (json!(["VK_SHADER_STAGE_ALL"]), true),
        (
            json!([
                "VK_SHADER_STAGE_ALL_GRAPHICS",
                "VK_SHADER_STAGE_COMPUTE_BIT"
            ]),
            true,
        ),
        (
            json!(["VK_SHADER_STAGE_ALL", "VK_SHADER_STAGE_COMPUTE_BIT"]),
            false,
        ),
        (json!([]), false),
    ] {
        let properties = json!({ "Any": { "subgroupSupportedStages": stages } });
        let device = device(json!({ "properties": properties }));
        assert_eq!(errors("Vertex", elect, &device).is_empty(), has_vertex);
    }
}

#[test]
fn the_device_rounds_up_a_mesh_and_reserves_memory() {
    let device = device(json!({
        "features": { "Any": { "meshShader": true } },
        "properties": { "Any": {
            "maxMeshOutputMemorySize": 500, "meshOutputPerVertexGranularity": 32,
            "maxComputeSharedMemorySize": 410, "splitBarrierReservedSharedMemory": 16,
        } },
    }));
    let mesh = "OpExecutionMode %main OutputVertices 3  OpDecorate %out_a Location 0
        %three = OpTypeArray %vec4 %c3  %p = OpTypePointer Output %three
        %out_a = OpVariable %p Output";
    assert!(errors("MeshEXT", mesh, &device)[0].contains(">= 512, but the device has 500"));
    let split = "%p = OpTypePointer Workgroup %floats100  %v = OpVariable %p Workgroup
        \n--\nOpStore %v %any  OpControlBarrierArriveEXT %workgroup %workgroup %c0";
    assert!(errors("GLCompute", split, &device)[0].contains(">= 416, but the device has 410"));
}

#[test]
fn files_from_windows_are_read() {
    let text = file(
        json!({ "all": limits(json!({ "maxClipDistances": 8 })) }),
        json!(["all"]),
    );
    let plain = Device::from_profiles(&[&text], None).unwrap();
    let marked = format!("\u{feff}{}", text.replace(',', ",\r\n"));
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [marked.into_bytes(), utf16] {
        assert_eq!(Device::from_profiles(&[bytes], None).unwrap(), plain);
    }
}

#[test]
fn a_bad_file_is_refused_with_its_fault() {
    let with_block = |block| file(json!({ "all": block }), json!(["all"]));
    for (text, fault) in [
        ("".to_owned(), "it is not JSON"),
        ("[]".to_owned(), "no object `profiles`"),
        (file(json!({}), json!(["all"])), "has no `all`"),
        (file(json!({}), json!("all")), "is not a list"),
        (
            file(json!({}), json!([])).replace("1.1.0", "new"),
            "`new` is not a version",
        ),
        (
            with_block(json!({ "features": [] })),
            "`features` is not an object",
        ),
        (
            with_block(json!({ "features": { "Any": { "a": "yes" } } })),
            "not true or false",
        ),
    ] {
        let message = Device::from_profiles(&[text], None)
            .unwrap_err()
            .to_string();
        assert!(message.contains(fault), "{message}");
    }
}
