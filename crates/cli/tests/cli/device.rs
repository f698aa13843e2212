//! `val --device`.

use serde_json::Value;

use crate::Folder;

const PROFILES: &str = r#"{
  "capabilities": {
    "small": { "properties": { "VkPhysicalDeviceProperties": {
      "limits": { "maxComputeWorkGroupInvocations": 128 } } } },
    "large": {
      "features": { "VkPhysicalDeviceVulkan12Features": { "scalarBlockLayout": true } },
      "properties": { "VkPhysicalDeviceProperties": {
        "limits": { "maxComputeWorkGroupInvocations": 1024 } } } }
  },
  "profiles": {
    "phone": { "api-version": "1.1.0", "capabilities": ["small"] },
    "desktop": { "api-version": "1.3.0", "capabilities": ["large"] }
  }
}"#;

/// A compute shader with a buffer whose vector is at `offset`.
fn folder(header: &str, offset: u32) -> Folder {
    let shader = format!(
        r#"{header}
        OpCapability Shader  OpMemoryModel Logical GLSL450  OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 16 16 1
        OpDecorate %block Block  OpMemberDecorate %block 0 Offset {offset}
        OpDecorate %buffer DescriptorSet 0  OpDecorate %buffer Binding 0
        %void = OpTypeVoid  %fn = OpTypeFunction %void  %float = OpTypeFloat 32
        %vec4 = OpTypeVector %float 4  %block = OpTypeStruct %vec4
        %pointer = OpTypePointer StorageBuffer %block  %buffer = OpVariable %pointer StorageBuffer
        %main = OpFunction %void None %fn  %entry = OpLabel  OpReturn  OpFunctionEnd"#
    );
    Folder::with(&[("gpus.json", PROFILES), ("a.spvasm", &shader)])
}

const PHONE: &str = "val a.spvasm --device gpus.json --profile phone";
const DESKTOP: &str = "val a.spvasm --device gpus.json --profile desktop";

#[test]
fn a_message_has_the_need_the_figure_the_rule_and_the_instruction() {
    let folder = folder("", 0);
    folder.run(DESKTOP);
    let message = folder.fail(PHONE);
    for part in [
        "needs maxComputeWorkGroupInvocations >= 256, but the device has 128",
        "VUID-RuntimeSpirv-x-06432",
        "LocalSize 16 16 1",
    ] {
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn json_and_sarif_carry_it() {
    let folder = folder("", 0);
    let report = |format| -> Value {
        let output = folder
            .command(&format!("{PHONE} --format {format}"))
            .output();
        serde_json::from_slice(&output.unwrap().stdout).unwrap()
    };
    assert_eq!(
        report("json")[0]["diagnostics"][0]["vuid"],
        "VUID-RuntimeSpirv-x-06432"
    );
    let run = &report("sarif")["runs"][0];
    assert_eq!(run["results"][0]["ruleId"], "device-limit");
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], "device-limit");
    assert!(folder.run("explain device-limit").contains("limits"));
}

#[test]
fn the_device_decides_the_layout_rules() {
    let folder = folder("", 4);
    folder.run(DESKTOP);
    let message = folder.fail(PHONE);
    assert!(
        message.contains("needs scalarBlockLayout, which phone lacks"),
        "{message}"
    );
}

#[test]
fn a_module_can_be_too_new() {
    let message = folder("; SPIR-V\n; Version: 1.5", 0).fail(PHONE);
    let expected = "SPIR-V 1.5 needs Vulkan 1.2, but the device has Vulkan 1.1";
    assert!(message.contains(expected), "{message}");
}

#[test]
fn mistakes_in_the_options_are_named() {
    let folder = folder("", 0);
    for (arguments, expected) in [
        ("--device gpus.json", "desktop, phone"),
        ("--device gpus.json --profile phon", "did you mean `phone`?"),
        ("--device a.spvasm", "it is not JSON"),
        ("--device absent.json", "absent.json"),
        ("--profile phone", "--device"),
        (
            "--device gpus.json --profile phone --pipeline",
            "--pipeline",
        ),
        (
            "--device gpus.json --profile phone --target-env opencl2.0",
            "opencl2.0",
        ),
    ] {
        let output = folder
            .command(&format!("val a.spvasm {arguments}"))
            .output()
            .unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && message.contains(expected),
            "{message}"
        );
    }
}
