//! `spirvana specialize`.

use crate::Folder;

const SHADER: &str = r#"OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "main" %out
    OpName %doubled "doubled"
    OpDecorate %doubled SpecId 0
    OpDecorate %count SpecId 5
    %void = OpTypeVoid
    %bool = OpTypeBool
    %int = OpTypeInt 32 1
    %procedure = OpTypeFunction %void
    %output = OpTypePointer Output %int
    %doubled = OpSpecConstantFalse %bool
    %count = OpSpecConstant %int 1
    %out = OpVariable %output Output
    %main = OpFunction %void None %procedure
    %entry = OpLabel
    OpSelectionMerge %end None
    OpBranchConditional %doubled %then %end
    %then = OpLabel
    %twice = OpIAdd %int %count %count
    OpBranch %end
    %end = OpLabel
    %result = OpPhi %int %count %entry %twice %then
    OpStore %out %result
    OpReturn
    OpFunctionEnd"#;

#[test]
fn constants_can_be_fixed_a_few_at_a_time() {
    let folder = Folder::with(&[("shader.spvasm", SHADER)]);
    folder.run("specialize shader.spvasm --set doubled=true -o half.spv");
    let half = folder.run("dis half.spv");
    assert!(
        half.contains("SpecId 5") && !half.contains("SpecId 0") && !half.contains("OpBranch"),
        "{half}"
    );
    folder.run("specialize half.spv --set 5=21 --set 0=false -o whole.spv");
    folder.run("specialize --set 0=true 5=21 shader.spvasm -o direct.spv");
    for text in ["whole", "direct"].map(|name| folder.run(&format!("dis {name}.spv"))) {
        assert!(text.contains("%int_42") && !text.contains("Spec"), "{text}");
    }
}

#[test]
fn a_wrong_name_or_value_is_refused() {
    let folder = Folder::with(&[("shader.spvasm", SHADER)]);
    assert!(
        folder
            .fail("specialize shader.spvasm --set double=true -o out.spv")
            .contains("did you mean `doubled`")
    );
    assert!(
        folder
            .fail("specialize shader.spvasm --set 5=1.5 -o out.spv")
            .contains("not a value of its type")
    );
    assert!(
        folder
            .fail("specialize shader.spvasm --set 0=true doubled=false -o out.spv")
            .contains("twice")
    );
}

#[test]
fn one_specializer_serves_many_threads() {
    let words = spirvana::assemble(SHADER, &Default::default()).unwrap();
    let specializer = spirvana::Specializer::new(&words, Default::default()).unwrap();
    let variant = || specializer.specialize(&[("5", "3")]).unwrap();
    std::thread::scope(|scope| assert_eq!(scope.spawn(variant).join().unwrap(), variant()));
}

#[test]
fn a_loop_that_now_runs_once_goes() {
    let body = "OpBranch %header
        %header = OpLabel
        %i = OpPhi %int %zero %entry %next %body
        %stays = OpSLessThan %bool %i %count
        OpLoopMerge %end %body None
        OpBranchConditional %stays %body %end
        %body = OpLabel
        OpStore %out %i
        %next = OpIAdd %int %i %one
        OpBranch %header
        %end = OpLabel
        OpReturn
        OpFunctionEnd";
    let start = SHADER.split("OpSelectionMerge").next().unwrap();
    let text = start.replace(
        "%out =",
        "%zero = OpConstant %int 0\n%one = OpConstant %int 1\n%out =",
    ) + body;
    let folder = Folder::with(&[("loop.spvasm", &text)]);
    for (count, stays) in [(1, false), (100, true)] {
        folder.run(&format!(
            "specialize loop.spvasm --set 5={count} -o variant.spv"
        ));
        assert_eq!(folder.run("dis variant.spv").contains("OpLoopMerge"), stays);
    }
}
