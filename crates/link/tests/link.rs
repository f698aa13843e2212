//! What the linker makes of small modules, and what it refuses.

use spirvana_core::{AssembleOptions, Binary, Diagnostic};
use spirvana_grammar::{Op, TargetEnv};
use spirvana_link::{Input, Options, Variants};

fn assemble(env: &str, text: &str) -> Vec<u32> {
    let options = AssembleOptions {
        env: TargetEnv::from_name(env).unwrap(),
        ..Default::default()
    };
    spirvana_core::assemble(text.as_bytes(), &options).unwrap()
}

/// Links `modules` as `a.spv` and `b.spv`. A result must be valid.
fn link(modules: [&[u32]; 2], options: &Options) -> Result<Vec<u32>, Diagnostic> {
    let inputs = [
        Input {
            name: "a.spv",
            words: modules[0],
        },
        Input {
            name: "b.spv",
            words: modules[1],
        },
    ];
    let linked = spirvana_link::link(&inputs, options)?;
    assert_eq!(
        spirvana_val::validate(&Binary::parse(&linked).unwrap(), &Default::default()),
        []
    );
    Ok(linked)
}

fn count(words: &[u32], op: Op) -> usize {
    let binary = Binary::parse(words).unwrap();
    binary.instructions().filter(|inst| inst.op == op).count()
}

/// A kernel module with a function `work` that takes a pointer to `pointee`. An import is also called.
fn with_work(linkage: &str, pointee: &str, decorations: &str) -> Vec<u32> {
    let rest = match linkage {
        "Import" => {
            "OpFunctionEnd
            %main = OpFunction %void None %signature
            %argument = OpFunctionParameter %pointer
            %entry = OpLabel
            %call = OpFunctionCall %void %work %argument"
        }
        _ => "%entry = OpLabel",
    };
    let text = format!(
        r#"OpCapability Addresses OpCapability Linkage OpCapability Kernel
        OpExtension "SPV_KHR_linkonce_odr"
        OpMemoryModel Physical64 OpenCL
        OpDecorate %work LinkageAttributes "work" {linkage}
        {decorations}
        %void = OpTypeVoid
        %pointee = {pointee}
        %pointer = OpTypePointer CrossWorkgroup %pointee
        %signature = OpTypeFunction %void %pointer
        %work = OpFunction %void None %signature
        %parameter = OpFunctionParameter %pointer
        {rest}
        OpReturn
        OpFunctionEnd"#
    );
    assemble("spv1.2", &text)
}

const UINT: &str = "OpTypeInt 32 0";

#[test]
fn two_exports_of_one_name_are_an_error_though_nothing_imports_it() {
    let export = with_work("Export", UINT, "");
    let library = Options {
        create_library: true,
        ..Options::default()
    };
    let error = link([&export, &export], &library).unwrap_err();
    assert_eq!(
        error.message,
        r#""work" is defined by both a.spv (Export) and b.spv (Export)"#
    );
}

#[test]
fn definitions_under_the_one_definition_rule_may_repeat() {
    let once = with_work("LinkOnceODR", UINT, "");
    let library = Options {
        create_library: true,
        ..Options::default()
    };
    assert_eq!(
        count(&link([&once, &once], &library).unwrap(), Op::Decorate),
        1
    );
    assert_eq!(
        link([&once, &with_work("Export", UINT, "")], &library)
            .unwrap_err()
            .code,
        "ambiguous"
    );
}

#[test]
fn pointers_to_other_types_are_cast_only_on_request() {
    let import = with_work("Import", UINT, "");
    let export = with_work("Export", "OpTypeFloat 32", "");
    let error = link([&import, &export], &Options::default()).unwrap_err();
    assert!(
        error.message.contains("with other pointer types"),
        "{error}"
    );

    let casting = Options {
        create_library: true,
        allow_pointer_mismatch: true,
        ..Options::default()
    };
    assert_eq!(
        count(&link([&import, &export], &casting).unwrap(), Op::Bitcast),
        1
    );
}

#[test]
fn an_import_must_have_the_decorations_of_its_export() {
    let import = with_work("Import", UINT, "");
    let export = with_work("Export", UINT, "OpDecorate %work SaturatedConversion");
    let error = link([&import, &export], &Options::default()).unwrap_err();
    assert!(error.message.contains("with other decorations"), "{error}");
}

#[test]
fn a_variant_is_chosen_by_its_architecture_and_its_capabilities() {
    let export = with_work("Export", UINT, "");
    let mut table = Variants {
        check_capabilities: true,
        ..Variants::default()
    };
    let bounds = "module,category,family,op,architecture\nb.spv,1,2,174,3\nb.spv,1,2,178,5";
    table.read_architectures(bounds).unwrap();
    let options = Options {
        variants: Some(table),
        create_library: true,
        ..Options::default()
    };

    let linked = link([&export, &export], &options).unwrap();
    assert_eq!(count(&linked, Op::SpecConstantArchitectureINTEL), 2);
    assert_eq!(count(&linked, Op::SpecConstantCapabilitiesINTEL), 1);
}

/// A compute shader that writes a buffer, which is declared with `block` in `class`.
fn writer(env: &str, block: &str, class: &str, interface: &str) -> Vec<u32> {
    let text = format!(
        r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "{env}" {interface} OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %Data {block} OpMemberDecorate %Data 0 Offset 0
        %void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0
        %Data = OpTypeStruct %uint %zeros = OpConstantNull %Data
        %pointer = OpTypePointer {class} %Data %data = OpVariable %pointer {class}
        %main = OpFunction %void None %action %entry = OpLabel
        OpStore %data %zeros OpReturn OpFunctionEnd"#
    );
    assemble(env, &text)
}

#[test]
fn the_highest_version_gives_a_valid_module_or_an_error() {
    let new = writer("spv1.5", "Block", "StorageBuffer", "%data");
    let old = writer("spv1.3", "Block", "StorageBuffer", "");
    let outdated = writer("spv1.0", "BufferBlock", "Uniform", "");
    let highest = Options {
        use_highest_version: true,
        ..Options::default()
    };

    assert_eq!(
        link([&old, &new], &Options::default()).unwrap_err().code,
        "mismatch"
    );
    assert_eq!(
        count(&link([&old, &new], &highest).unwrap(), Op::EntryPoint),
        2
    );

    let error = link([&new, &outdated], &highest).unwrap_err();
    assert!(
        error.message.contains("not valid as SPIR-V 1.5") && error.message.contains("BufferBlock"),
        "{error}"
    );
    assert_eq!(error.help, ["b.spv is SPIR-V 1.0; compile it for 1.5"]);
}
