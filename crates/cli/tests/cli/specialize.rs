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

/// `width` sizes the workgroup, `length` an array that is read if `reads`, and `span` an array
/// before another member.
const KERNEL: &str = r#"OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %shared %buffer
    OpExecutionModeId %main LocalSizeId %width %one %one
    OpName %width "width"
    OpName %length "length"
    OpName %reads "reads"
    OpName %span "span"
    OpDecorate %width SpecId 0
    OpDecorate %length SpecId 1
    OpDecorate %reads SpecId 2
    OpDecorate %span SpecId 3
    OpDecorate %head ArrayStride 4
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpMemberDecorate %block 1 Offset 16
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0
    %void = OpTypeVoid
    %procedure = OpTypeFunction %void
    %bool = OpTypeBool
    %int = OpTypeInt 32 1
    %zero = OpConstant %int 0
    %one = OpConstant %int 1
    %width = OpSpecConstant %int 8
    %length = OpSpecConstant %int 2
    %reads = OpSpecConstantTrue %bool
    %span = OpSpecConstant %int 4
    %doubled = OpSpecConstantOp %int IAdd %length %length
    %array = OpTypeArray %int %doubled
    %head = OpTypeArray %int %span
    %block = OpTypeStruct %head %int
    %shared_array = OpTypePointer Workgroup %array
    %shared_int = OpTypePointer Workgroup %int
    %buffer_block = OpTypePointer StorageBuffer %block
    %buffer_int = OpTypePointer StorageBuffer %int
    %shared = OpVariable %shared_array Workgroup
    %buffer = OpVariable %buffer_block StorageBuffer
    %main = OpFunction %void None %procedure
    %entry = OpLabel
    OpSelectionMerge %end None
    OpBranchConditional %reads %then %end
    %then = OpLabel
    %source = OpAccessChain %shared_int %shared %zero
    %value = OpLoad %int %source
    %target = OpAccessChain %buffer_int %buffer %one
    OpStore %target %value
    OpBranch %end
    %end = OpLabel
    OpReturn
    OpFunctionEnd"#;

const SPECIALIZE: &str = "specialize --target-env vulkan1.3 in.spvasm -o out.spv --set";

#[test]
fn a_value_that_makes_the_module_invalid_is_refused_by_name() {
    let built_in = KERNEL
        .replace("OpExecutionModeId %main LocalSizeId %width %one %one", "")
        .replace(
            "OpDecorate %block",
            "OpDecorate %size BuiltIn WorkgroupSize\nOpDecorate %block",
        )
        .replace(
            "%array =",
            "%v3 = OpTypeVector %int 3
            %size = OpSpecConstantComposite %v3 %width %length %one
            %array =",
        );
    let into_member = KERNEL.replace("%buffer %one", "%buffer %zero %zero");
    for (text, values, message) in [
        (
            KERNEL,
            "span=2 width=0",
            "`width` (SpecId 0) to 0: a dimension",
        ),
        (&built_in, "0=0", "`width` (SpecId 0) to 0: a dimension"),
        (
            KERNEL,
            "width=4 length=0",
            "`length` (SpecId 1) to 0: an array",
        ),
        (KERNEL, "length=-1", "`length` (SpecId 1) to -1: an array"),
        (&into_member, "span=0", "`span` (SpecId 3) to 0: an array"),
        (KERNEL, "width=4 span=5", "`span` (SpecId 3) to 5: "),
    ] {
        let folder = Folder::with(&[("in.spvasm", text)]);
        let errors = folder.fail(&format!("{SPECIALIZE} {values}"));
        assert!(
            errors.contains(&format!("cannot set {message}")),
            "{values}: {errors}"
        );
        assert!(!folder.path("out.spv").exists());
    }
}

#[test]
fn a_size_that_is_zero_or_undefined_whatever_else_is_set_is_refused() {
    let with_length = |operations: &str| {
        let doubled = "%doubled = OpSpecConstantOp %int IAdd %length %length";
        Folder::with(&[("in.spvasm", &KERNEL.replace(doubled, operations))])
    };
    let product = with_length("%doubled = OpSpecConstantOp %int IMul %length %span");
    let errors = product.fail(&format!("{SPECIALIZE} length=0"));
    assert!(errors.contains("(SpecId 1) to 0: an array"), "{errors}");

    let quotient = with_length("%doubled = OpSpecConstantOp %int SDiv %span %length");
    let errors = quotient.fail(&format!("{SPECIALIZE} length=0"));
    assert!(errors.contains("to 0: a size would be the result of a division by 0"));

    let guarded = with_length(
        "%quotient = OpSpecConstantOp %int SDiv %span %length
        %is_zero = OpSpecConstantOp %bool IEqual %length %zero
        %doubled = OpSpecConstantOp %int Select %is_zero %one %quotient",
    );
    guarded.run(&format!("{SPECIALIZE} length=0"));
}

const MATRICES: &str = r#"OpCapability Shader
    OpCapability VulkanMemoryModel
    OpCapability CooperativeMatrixKHR
    OpExtension "SPV_KHR_cooperative_matrix"
    OpMemoryModel Logical Vulkan
    OpEntryPoint GLCompute %main "main" %tile
    OpExecutionMode %main LocalSize 32 1 1
    OpName %rows "rows"
    OpName %columns "columns"
    OpDecorate %rows SpecId 0
    OpDecorate %columns SpecId 1
    %void = OpTypeVoid
    %procedure = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %accumulator = OpConstant %uint 2
    %subgroup = OpConstant %uint 3
    %many = OpConstant %uint 256
    %rows = OpSpecConstant %uint 16
    %columns = OpSpecConstant %uint 16
    %matrix = OpTypeCooperativeMatrixKHR %uint %subgroup %rows %columns %accumulator
    %array = OpTypeArray %uint %many
    %shared_array = OpTypePointer Workgroup %array
    %shared_uint = OpTypePointer Workgroup %uint
    %tile = OpVariable %shared_array Workgroup
    %main = OpFunction %void None %procedure
    %entry = OpLabel
    %start = OpAccessChain %shared_uint %tile %zero
    %cleared = OpCompositeConstruct %matrix %zero
    OpCooperativeMatrixStoreKHR %start %cleared %zero %columns
    OpReturn
    OpFunctionEnd"#;

#[test]
fn a_cooperative_matrix_needs_rows_and_columns() {
    let folder = Folder::with(&[("in.spvasm", MATRICES)]);
    folder.run(&format!("{SPECIALIZE} rows=8 columns=8"));
    for (values, message) in [
        (
            "rows=0 columns=8",
            "set `rows` (SpecId 0) to 0: a cooperative matrix would have 0 rows",
        ),
        (
            "1=0 -O --skip-validation",
            "a cooperative matrix would have 0 columns",
        ),
    ] {
        let errors = folder.fail(&format!("{SPECIALIZE} {values}"));
        assert!(errors.contains(message), "{errors}");
    }
}

#[test]
fn an_array_that_the_variant_does_not_use_may_be_empty() {
    let folder = Folder::with(&[("in.spvasm", KERNEL)]);
    for values in ["length=0 reads=false", "span=0", "width=1 length=1 span=4"] {
        folder.run(&format!("{SPECIALIZE} {values}"));
        folder.run("val --target-env vulkan1.3 out.spv");
    }
}

#[test]
fn the_assumptions_of_opt_are_taken() {
    let folder = Folder::with(&[("in.spvasm", KERNEL)]);
    folder.run(&format!(
        "{SPECIALIZE} reads=true --strict-floats --assume-no-aliasing --assume-in-bounds"
    ));
    assert!(!folder.run("dis out.spv").contains("OpBranch"));
}
