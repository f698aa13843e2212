//! `spirvana reflect`.

use crate::Folder;

/// A shader of `stage` that reads a block in `class`, which has as many floats as a constant says.
fn shader(stage: &str, class: &str) -> String {
    format!(
        r#"OpCapability Shader  OpMemoryModel Logical GLSL450
        OpEntryPoint {stage} %main "main" %data
        OpName %data "data"  OpName %Data "Data"  OpMemberName %Data 0 "gains"  OpName %n "n"
        OpDecorate %data DescriptorSet 1  OpDecorate %data Binding 2  OpDecorate %n SpecId 4
        OpDecorate %Data Block  OpMemberDecorate %Data 0 Offset 0  OpDecorate %gains ArrayStride 16
        %void = OpTypeVoid  %fn = OpTypeFunction %void  %float = OpTypeFloat 32
        %int = OpTypeInt 32 1  %n = OpSpecConstant %int 2  %gains = OpTypeArray %float %n
        %Data = OpTypeStruct %gains  %pointer = OpTypePointer {class} %Data
        %data = OpVariable %pointer {class}
        %main = OpFunction %void None %fn  %entry = OpLabel  %all = OpLoad %Data %data
        OpReturn  OpFunctionEnd"#
    )
}

fn folder() -> Folder {
    Folder::with(&[
        ("vert.spvasm", &shader("Vertex", "Uniform")),
        ("frag.spvasm", &shader("Fragment", "Uniform")),
        ("other.spvasm", &shader("Fragment", "StorageBuffer")),
    ])
}

#[test]
fn modules_merge_after_constants_are_set() {
    let text = folder().run("reflect --json vert.spvasm frag.spvasm --set n=5 9=1");
    let json: serde_json::Value = serde_json::from_str(&text).unwrap();
    let binding = &json["bindings"][0];
    assert_eq!(json["bindings"].as_array().unwrap().len(), 1);
    assert_eq!(binding["stages"], serde_json::json!(["vertex", "fragment"]));
    assert_eq!(json["structs"][0]["size"], 68);
}

#[test]
fn prints_tables_and_writes_structs() {
    let folder = folder();
    let tables = folder.run("reflect vert.spvasm");
    assert!(tables.contains("data  UNIFORM_BUFFER"), "{tables}");
    let rust = folder.run("reflect vert.spvasm --emit rust");
    assert!(rust.contains("pub struct Data {"), "{rust}");
    assert_eq!(folder.run("reflect vert.spvasm --emit c -o data.h"), "");
    let header = String::from_utf8(folder.read("data.h")).unwrap();
    assert!(header.contains("typedef struct Data {"), "{header}");
}

#[test]
fn errors_name_the_cause() {
    let folder = folder();
    for (arguments, cause) in [
        ("other.spvasm", "in vert.spvasm but"),
        ("other.spvasm", "STORAGE_BUFFER (`data`) in other.spvasm"),
        ("--emit go", "`go` is not a language"),
        ("--emit c --json", "two forms of output"),
        ("--set m=1", "no module has a specialization constant `m`"),
        ("--entry-point mian", "did you mean `main`?"),
        ("-o vert.spvasm", "would overwrite"),
    ] {
        let error = folder.fail(&format!("reflect vert.spvasm {arguments}"));
        assert!(error.contains(cause), "{arguments}: {error}");
    }
}
