//! The optimiser's output stays in proportion to its input.

#![cfg(feature = "opt")]

use std::fmt::Write;

use spirvana::Optimizer;

const DECLARATIONS: &str = r#"
OpCapability Shader
OpExtension "SPV_KHR_non_semantic_info"
%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %out
OpExecutionMode %main OriginUpperLeft
%name = OpString "x"
OpDecorate %out Location 0
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%local = OpTypePointer Function %uint
%output = OpTypePointer Output %uint
%action = OpTypeFunction %void
%updater = OpTypeFunction %void %local
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%four = OpConstant %uint 4
%seed = OpSpecConstant %uint 3
%out = OpVariable %output Output
%source = OpExtInst %void %debug DebugSource %name
%unit = OpExtInst %void %debug DebugCompilationUnit %one %four %source %zero
%signature = OpExtInst %void %debug DebugTypeFunction %zero %void
%scope = OpExtInst %void %debug DebugFunction
    %name %signature %source %one %zero %unit %name %zero %one
%number = OpExtInst %void %debug DebugTypeBasic %name %four %four %zero
%about = OpExtInst %void %debug DebugLocalVariable %name %number %source %one %zero %scope %zero
%plain = OpExtInst %void %debug DebugExpression
"#;

/// Squares the variable `%p` and adds one, which nothing folds.
const UPDATE: &str = "
%old = OpLoad %uint %p
%square = OpIMul %uint %old %old
%new = OpIAdd %uint %square %one
OpStore %p %new
";

/// How many words `flag` makes of a shader that runs `code` on the variable `%x`.
fn optimized_size(flag: &str, code: &str, functions: &str) -> usize {
    let text = format!(
        "{DECLARATIONS}
        %main = OpFunction %void None %action
        %entry = OpLabel
        %x = OpVariable %local Function %seed
        %in_main = OpExtInst %void %debug DebugScope %scope
        {code}
        %result = OpLoad %uint %x
        OpStore %out %result
        OpReturn
        OpFunctionEnd
        {functions}"
    );
    let input = spirvana::assemble(&text, &Default::default()).unwrap();
    let mut optimizer = Optimizer::default();
    optimizer.add_flag(flag).unwrap();
    optimizer.run(&input).unwrap().words.len()
}

#[test]
fn debug_values_grow_with_the_number_of_calls() {
    let helper = format!(
        "%helper = OpFunction %void None %updater
        %p = OpFunctionParameter %local
        %first = OpLabel
        %in_helper = OpExtInst %void %debug DebugScope %scope
        %declared = OpExtInst %void %debug DebugDeclare %about %p %plain
        {UPDATE}
        OpReturn
        OpFunctionEnd"
    );
    let size_with = |count: usize| {
        let mut calls = String::new();
        for nth in 0..count {
            writeln!(calls, "%call{nth} = OpFunctionCall %void %helper %x").unwrap();
        }
        optimized_size("-O", &calls, &helper)
    };
    assert!(size_with(200) < 11 * size_with(20));
}

#[test]
fn a_nest_of_unroll_loops_is_unrolled_only_in_part() {
    // Unrolled, it would be 4^8 copies of two instructions, which have five words each.
    const DEPTH: usize = 8;
    let mut code = UPDATE.replace("%p", "%x");
    for level in 0..DEPTH {
        code = format!(
            "OpBranch %before{level}
            %before{level} = OpLabel
            OpBranch %head{level}
            %head{level} = OpLabel
            %i{level} = OpPhi %uint %zero %before{level} %j{level} %next{level}
            %more{level} = OpULessThan %bool %i{level} %four
            OpLoopMerge %done{level} %next{level} Unroll
            OpBranchConditional %more{level} %body{level} %done{level}
            %body{level} = OpLabel
            {code}
            OpBranch %next{level}
            %next{level} = OpLabel
            %j{level} = OpIAdd %uint %i{level} %one
            OpBranch %head{level}
            %done{level} = OpLabel"
        );
    }
    let size = optimized_size("-O3", &code, "");
    assert!((1_000..100_000).contains(&size), "{size} words");
}

#[test]
fn a_tree_of_calls_is_inlined_only_in_part() {
    // Each function calls the next twice, so inlining all would give 2^18 copies of the last.
    const DEPTH: usize = 18;
    let mut functions = String::new();
    for level in 0..DEPTH {
        let next = level + 1;
        writeln!(
            functions,
            "%f{level} = OpFunction %void None %updater
            %p{level} = OpFunctionParameter %local
            %first{level} = OpLabel
            %once{level} = OpFunctionCall %void %f{next} %p{level}
            %twice{level} = OpFunctionCall %void %f{next} %p{level}
            OpReturn
            OpFunctionEnd"
        )
        .unwrap();
    }
    writeln!(
        functions,
        "%f{DEPTH} = OpFunction %void None %updater
        %p = OpFunctionParameter %local
        %first = OpLabel
        {UPDATE}
        OpReturn
        OpFunctionEnd"
    )
    .unwrap();
    let call = "%call = OpFunctionCall %void %f0 %x";
    let size = optimized_size("--inline-entry-points-exhaustive", call, &functions);
    assert!((1_000..600_000).contains(&size), "{size} words");
}
