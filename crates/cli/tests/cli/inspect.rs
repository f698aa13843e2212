//! `spirvana cfg`, `lint`, `objdump`, `shims` and `completions`.

use std::process::Command;

use crate::Folder;

/// A shader that does `action` in a function that it calls if the input `guard` is set.
fn guarded(model: &str, decorations: &str, action: &str) -> Folder {
    let mode = if model == "Fragment" {
        "OriginUpperLeft"
    } else {
        "LocalSize 8 1 1"
    };
    let text = format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint {model} %main "main" %guard %buffers
        OpExecutionMode %main {mode}
        OpDecorate %Block Block
        OpMemberDecorate %Block 0 Offset 0
        OpDecorate %buffers DescriptorSet 0
        OpDecorate %buffers Binding 0
        {decorations}
        %void = OpTypeVoid
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %procedure = OpTypeFunction %void
        %zero = OpConstant %uint 0
        %two = OpConstant %uint 2
        %one = OpConstant %float 1
        %Block = OpTypeStruct %uint
        %Blocks = OpTypeArray %Block %two
        %to_blocks = OpTypePointer Uniform %Blocks
        %to_member = OpTypePointer Uniform %uint
        %to_input = OpTypePointer Input %uint
        %guard = OpVariable %to_input Input
        %buffers = OpVariable %to_blocks Uniform
        %main = OpFunction %void None %procedure
        %entry = OpLabel
        %value = OpLoad %uint %guard
        %is_set = OpINotEqual %bool %value %zero
        OpSelectionMerge %end None
        OpBranchConditional %is_set %then %end
        %then = OpLabel
        %call = OpFunctionCall %void %act
        OpBranch %end
        %end = OpLabel
        OpReturn
        OpFunctionEnd
        %act = OpFunction %void None %procedure
        %start = OpLabel
        {action}
        OpReturn
        OpFunctionEnd"#
    );
    Folder::with(&[("shader.spvasm", &text)])
}

#[test]
fn lint_warns_only_where_invocations_can_differ() {
    let derivative = "%slope = OpDPdx %float %one";
    let barrier = "OpControlBarrier %two %two %zero";
    let indexing =
        "%index = OpLoad %uint %guard %member = OpAccessChain %to_member %buffers %index %zero";
    let cases = [
        (
            "Fragment",
            "OpDecorate %guard Location 0",
            derivative,
            Some("divergent-derivative"),
        ),
        ("Fragment", "OpDecorate %guard Flat", derivative, None),
        (
            "GLCompute",
            "OpDecorate %guard BuiltIn LocalInvocationIndex",
            barrier,
            Some("divergent-barrier"),
        ),
        ("GLCompute", "OpDecorate %value Uniform", barrier, None),
        (
            "GLCompute",
            "OpDecorate %guard BuiltIn LocalInvocationIndex",
            indexing,
            Some("missing-non-uniform"),
        ),
        ("GLCompute", "OpDecorate %index Uniform", indexing, None),
    ];
    for (model, decorations, action, code) in cases {
        let folder = guarded(model, decorations, action);
        assert_eq!(folder.run("lint shader.spvasm"), "");
        match code {
            Some(code) => assert!(
                folder
                    .fail("lint --deny-warnings shader.spvasm")
                    .contains(code),
                "{code}"
            ),
            None => drop(folder.run("lint --deny-warnings shader.spvasm")),
        }
    }
}

#[test]
fn lint_follows_values_through_calls_and_shared_variables() {
    let shader = |argument: &str| {
        format!(
            r#"OpCapability Shader OpMemoryModel Logical GLSL450
            OpEntryPoint Fragment %main "main" %input %kept OpEntryPoint Fragment %other "other" %kept
            OpExecutionMode %main OriginUpperLeft OpExecutionMode %other OriginUpperLeft
            %void = OpTypeVoid %bool = OpTypeBool %float = OpTypeFloat 32 %one = OpConstant %float 1
            %in = OpTypePointer Input %float %local = OpTypePointer Function %float
            %private = OpTypePointer Private %float %input = OpVariable %in Input %kept = OpVariable %private Private
            %action = OpTypeFunction %void %setter = OpTypeFunction %void %local %float
            %set = OpFunction %void None %setter %to = OpFunctionParameter %local %from = OpFunctionParameter %float
            %first = OpLabel OpStore %to %from OpReturn OpFunctionEnd
            %other = OpFunction %void None %action %start = OpLabel %copy = OpLoad %float %kept OpReturn OpFunctionEnd
            %main = OpFunction %void None %action %entry = OpLabel %variable = OpVariable %local Function
            %varying = OpLoad %float %input OpStore %kept %varying
            %call = OpFunctionCall %void %set %variable {argument}
            %value = OpLoad %float %variable %is_small = OpFOrdLessThan %bool %value %one
            OpSelectionMerge %end None OpBranchConditional %is_small %then %end
            %then = OpLabel %slope = OpDPdx %float %one OpBranch %end %end = OpLabel OpReturn OpFunctionEnd"#
        )
    };
    let folder = Folder::with(&[
        ("varying.spvasm", &shader("%varying")),
        ("uniform.spvasm", &shader("%one")),
    ]);
    assert!(
        folder
            .fail("lint --deny-warnings varying.spvasm")
            .contains("divergent-derivative")
    );
    folder.run("lint --deny-warnings uniform.spvasm");
}

#[test]
fn lint_keeps_apart_the_functions_that_share_a_variable() {
    let text = r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %input %kept OpExecutionMode %main OriginUpperLeft
        %void = OpTypeVoid %bool = OpTypeBool %float = OpTypeFloat 32 %one = OpConstant %float 1
        %in = OpTypePointer Input %float %private = OpTypePointer Private %float %action = OpTypeFunction %void
        %input = OpVariable %in Input %kept = OpVariable %private Private
        %main = OpFunction %void None %action %entry = OpLabel %varying = OpLoad %float %input
        OpStore %kept %varying %slope = OpDPdx %float %one %call = OpFunctionCall %void %again OpReturn OpFunctionEnd
        %again = OpFunction %void None %action %start = OpLabel OpBranch %test
        %test = OpLabel %value = OpLoad %float %kept %is_small = OpFOrdLessThan %bool %value %one
        OpSelectionMerge %end None OpBranchConditional %is_small %then %end
        %then = OpLabel %deeper = OpFunctionCall %void %again OpBranch %end %end = OpLabel OpReturn OpFunctionEnd"#;
    Folder::with(&[("shader.spvasm", text)]).run("lint --deny-warnings shader.spvasm");
}

#[test]
fn cfg_draws_branches_and_merges() {
    let folder = guarded("Fragment", "", "");
    let dot = folder.run("cfg shader.spvasm");
    let edges: Vec<_> = dot
        .lines()
        .filter(|line| line.contains("->") && !line.contains("legend"))
        .collect();
    assert_eq!(
        (
            edges.len(),
            edges.iter().filter(|edge| edge.contains("dashed")).count()
        ),
        (4, 1)
    );
    assert!(
        folder
            .run("cfg --instructions shader.spvasm")
            .contains(r"OpReturn\l")
    );
}

#[test]
fn objdump_extracts_below_its_folder_whatever_the_name() {
    let text = r#"%name = OpString "../../C:\\up.glsl" OpSource GLSL 450 %name "void " OpSourceContinued "main();""#;
    let folder = Folder::with(&[("module.spvasm", text)]);
    assert_eq!(
        folder.run("objdump --source --list module.spvasm"),
        "../../C:\\up.glsl\n"
    );
    folder.run("objdump --source --outdir out module.spvasm");
    assert_eq!(folder.read("out/C_/up.glsl"), b"void main();");
    assert!(
        folder
            .fail("objdump --source --outdir out module.spvasm")
            .contains("--force")
    );
    folder.run("objdump --source --outdir out --force module.spvasm");
}

#[test]
fn objdump_says_why_it_prints_nothing() {
    let folder = Folder::with(&[("bare.spvasm", "OpCapability Shader")]);
    for (arguments, advice) in [
        ("objdump bare.spvasm", "add `--source`"),
        ("objdump --source bare.spvasm", "`-g`"),
    ] {
        let output = folder.command(arguments).output().unwrap();
        assert!(output.status.success() && output.stdout.is_empty());
        assert!(
            String::from_utf8(output.stderr).unwrap().contains(advice),
            "{arguments}"
        );
    }
}

#[test]
fn a_shim_acts_as_its_tool_and_replaces_nothing_unasked() {
    let name = |tool| format!("spirv-{tool}{}", std::env::consts::EXE_SUFFIX);
    let folder = Folder::with(&[(&name("val"), "someone else's")]);
    assert!(folder.fail("shims .").contains("--force"));
    folder.run("shims --force .");
    let help = Command::new(folder.path(&name("opt")))
        .arg("--help")
        .output()
        .unwrap();
    assert!(
        String::from_utf8(help.stdout)
            .unwrap()
            .contains("The SPIR-V binary is read from <input>")
    );
}

#[test]
fn completions_offer_the_passes() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            Folder::with(&[])
                .run(&format!("completions {shell}"))
                .contains("strip-debug")
        );
    }
}

#[test]
fn each_shell_gets_a_script_of_its_own() {
    let folder = Folder::with(&[]);
    assert!(folder.run("completions zsh").starts_with("autoload"));
    let fish = folder.run("completions fish");
    assert!(fish.contains("complete -c spirv-val") && fish.contains(" -l deny-warnings"));
    assert!(folder.fail("completions csh").contains("bash, zsh or fish"));
}
