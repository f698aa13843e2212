//! What holds for any module and any order of passes.
//!
//! The choices are seeded, and `SEED=n` gives others.

mod bad_input;
#[path = "../common/mod.rs"]
mod common;
mod debug_information;
mod generated;
mod generator;
mod numbering;
mod samples;
mod soak;

use spirvana::Optimizer;

use crate::samples::{SAMPLES, random_flags};

/// How many passes a random order has.
const ORDER_LENGTH: usize = 8;

#[test]
fn output_is_the_same_from_run_to_run() {
    for sample in SAMPLES.iter() {
        let mut random = sample.random();
        let mut optimizer = Optimizer::new(sample.env);
        optimizer.remarks = true;
        optimizer.add_flags(&sample.flags).unwrap();
        optimizer
            .add_flags(random_flags(&mut random, ORDER_LENGTH))
            .unwrap();

        let run = || optimizer.run(&sample.words);
        // Another thread has other addresses, and other keys for its hash tables.
        let elsewhere = std::thread::scope(|scope| scope.spawn(run).join().unwrap());
        assert_eq!(run(), elsewhere, "{}", sample.name);
    }
}

#[test]
fn passes_in_any_order_leave_a_valid_module() {
    let mut failures = Vec::new();
    for sample in SAMPLES.iter() {
        let mut random = sample.random();
        for _ in 0..2 {
            let flags = random_flags(&mut random, ORDER_LENGTH);
            let mut optimizer = Optimizer::new(sample.env);
            // Legalizing goes through forms that are not legal, so only its result is checked.
            optimizer.validate_after_all = !flags.iter().any(|flag| flag == "--legalize-hlsl");
            optimizer.add_flags(&flags).unwrap();
            let validator = Optimizer::new(sample.env);
            let outcome = optimizer.run(&sample.words);
            if let Err(error) = outcome.and_then(|output| validator.run(&output.words))
                && !common::is_refusal(&error)
            {
                failures.push(format!("{}\n{}\n{error}", sample.name, flags.join(" ")));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn legalizing_leaves_a_valid_module_where_it_cannot_decide_between_images() {
    let text = r#"OpCapability Shader OpCapability Sampled1D OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %out OpExecutionMode %main OriginUpperLeft
        %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %maybe = OpSpecConstantTrue %bool
        %int = OpTypeInt 32 1 %zero = OpConstant %int 0 %float = OpTypeFloat 32 %vec4 = OpTypeVector %float 4
        %output = OpTypePointer Output %vec4 %out = OpVariable %output Output
        %image = OpTypeImage %float 1D 0 0 0 1 Unknown %local = OpTypePointer Function %image
        %bound = OpTypePointer UniformConstant %image
        %left = OpVariable %bound UniformConstant %right = OpVariable %bound UniformConstant
        %main = OpFunction %void None %action %entry = OpLabel %chosen = OpVariable %local Function
        %a = OpLoad %image %left OpStore %chosen %a OpSelectionMerge %join None OpBranchConditional %maybe %then %join
        %then = OpLabel %b = OpLoad %image %right OpStore %chosen %b OpBranch %join
        %join = OpLabel %used = OpLoad %image %chosen %texel = OpImageFetch %vec4 %used %zero OpStore %out %texel
        OpReturn OpFunctionEnd"#;
    let words = common::shaders::module(text);
    let legalized = Optimizer::default()
        .add_flags(["--legalize-hlsl"])
        .unwrap()
        .run(&words)
        .unwrap();
    spirvana::validate(&legalized.words, &Default::default()).unwrap();
}
