//! Builds small shaders from the few lines that a test is about.

use spirvana::{AssembleOptions, TargetEnv};

/// A shader whose `body` has `%index`, and `%own` and `%real`: its elements of a buffer of integers and of floats.
pub fn compute(size: u32, globals: &str, body: &str) -> String {
    let constants: String = (0..8)
        .map(|n| format!("%u{n} = OpConstant %uint {n}\n%f{n} = OpConstant %float {n}\n"))
        .collect();
    let (variables, code): (Vec<&str>, Vec<&str>) =
        body.lines().partition(|line| line.contains("OpVariable"));
    let (variables, code) = (variables.join("\n"), code.join("\n"));
    format!(
        r#"OpCapability Shader OpCapability GroupNonUniformArithmetic
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %id OpExecutionMode %main LocalSize {size} 1 1
        OpDecorate %id BuiltIn LocalInvocationIndex
        OpDecorate %uints ArrayStride 4 OpDecorate %Buffer Block OpMemberDecorate %Buffer 0 Offset 0
        OpDecorate %floats ArrayStride 4 OpDecorate %Reals Block OpMemberDecorate %Reals 0 Offset 0
        OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 0
        OpDecorate %reals DescriptorSet 0 OpDecorate %reals Binding 1
        ; decorations
        %void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool
        %uint = OpTypeInt 32 0 %float = OpTypeFloat 32
        {constants}
        %uints = OpTypeRuntimeArray %uint %Buffer = OpTypeStruct %uints %to_buffer = OpTypePointer StorageBuffer %Buffer
        %floats = OpTypeRuntimeArray %float %Reals = OpTypeStruct %floats %to_reals = OpTypePointer StorageBuffer %Reals
        %word = OpTypePointer StorageBuffer %uint %to_real = OpTypePointer StorageBuffer %float
        %local = OpTypePointer Function %uint %input = OpTypePointer Input %uint
        %buffer = OpVariable %to_buffer StorageBuffer %reals = OpVariable %to_reals StorageBuffer
        %id = OpVariable %input Input
        {globals}
        %main = OpFunction %void None %signature %entry = OpLabel
        {variables}
        %index = OpLoad %uint %id
        %own = OpAccessChain %word %buffer %u0 %index %real = OpAccessChain %to_real %reals %u0 %index
        {code}
        OpReturn OpFunctionEnd"#
    )
}

pub fn module(text: &str) -> Vec<u32> {
    let options = AssembleOptions {
        env: TargetEnv::Vulkan1_1,
        preserve_numeric_ids: false,
    };
    spirvana::assemble(text.as_bytes(), &options).unwrap()
}
