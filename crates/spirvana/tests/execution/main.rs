//! The interpreter: what `run` computes, and what `verify` does and does not call a difference.

#[path = "../common/mod.rs"]
mod common;

use common::shaders::{compute, module};
use serde_json::{Value, json};
use spirvana::run::{Job, Results};
use spirvana::verify::Verdict::{self, Different, Inconclusive, Same};
use spirvana::{Optimizer, Result};

fn run(text: &str, data: Value) -> Result<Results> {
    spirvana::run::run(
        &module(text),
        None,
        &Job {
            data,
            ..Job::default()
        },
        &Default::default(),
    )
}

fn verdict(before: &str, after: &str) -> Verdict {
    let options = spirvana::verify::Options {
        trials: Some(26),
        ..Default::default()
    };
    spirvana::verify::verify(&module(before), &module(after), &options)
        .unwrap()
        .verdict()
}

#[test]
fn invocations_work_together() {
    let shared = "%four = OpTypeArray %uint %u4 %to_four = OpTypePointer Workgroup %four
        %to_one = OpTypePointer Workgroup %uint %shared = OpVariable %to_four Workgroup";
    let reverse = "%x = OpLoad %uint %own %p = OpAccessChain %to_one %shared %index OpStore %p %x
        OpControlBarrier %u2 %u2 %u0
        %j = OpISub %uint %u3 %index %q = OpAccessChain %to_one %shared %j %y = OpLoad %uint %q OpStore %own %y";
    let sum_in_branch_then_all = "%x = OpLoad %uint %own %low = OpULessThan %bool %index %u2
        OpSelectionMerge %end None OpBranchConditional %low %then %end
        %then = OpLabel %sum = OpGroupNonUniformIAdd %uint %u3 Reduce %x OpBranch %end
        %end = OpLabel %y = OpPhi %uint %sum %then %x %entry
        %z = OpGroupNonUniformIAdd %uint %u3 InclusiveScan %y OpStore %own %z";
    let count =
        "%p = OpAccessChain %word %buffer %u0 %u0 %old = OpAtomicIAdd %uint %p %u1 %u0 %index";
    for (body, expected) in [
        (reverse, [4, 3, 2, 1]),
        (sum_in_branch_then_all, [3, 6, 9, 13]),
        (count, [7, 2, 3, 4]),
    ] {
        let results = run(
            &compute(4, shared, body),
            json!({ "buffers": { "0:0": [1, 2, 3, 4] } }),
        )
        .unwrap();
        assert_eq!(
            results.data["buffers"]["0:0"]["0"],
            json!(expected),
            "{body}"
        );
    }
}

#[test]
fn run_reports_bad_accesses_and_bad_data() {
    let store = compute(
        2,
        "",
        "%v = OpVariable %local Function\n%x = OpLoad %uint %v OpStore %own %x",
    );
    for (data, problem) in [
        (
            json!({ "buffers": { "0:0": [1] } }),
            "byte 4 of buffer 0:0 is out of bounds",
        ),
        (
            json!({ "buffers": { "0:0": [1.5] } }),
            "1.5 is not an integer",
        ),
        (json!({ "buffers": { "0:7": [] } }), "no buffer `0:7`"),
        (json!({ "bufers": {} }), "`bufers` is not one of"),
    ] {
        assert!(
            run(&store, data).unwrap_err().to_string().contains(problem),
            "{problem}"
        );
    }
    let results = run(&store, json!({ "buffers": { "0:0": [1, 2] } })).unwrap();
    assert!(results.warnings[0].places[0].text.contains("OpLoad"));
    assert_eq!(results.data["buffers"]["0:0"]["0"], json!([null, null]));
}

#[test]
fn verify_allows_what_the_first_module_allows() {
    let floats = "%third = OpConstant %float 0.33333334";
    let on_float =
        |operation: &str| format!("%x = OpLoad %float %real %y = {operation} OpStore %real %y");
    let (divide, multiply) = (
        on_float("OpFDiv %float %x %f3"),
        on_float("OpFMul %float %x %third"),
    );
    let guarded = "%x = OpLoad %uint %own %ok = OpINotEqual %bool %x %u0 OpSelectionMerge %end None
        OpBranchConditional %ok %then %end %then = OpLabel %y = OpUDiv %uint %u7 %x OpBranch %end %end = OpLabel";
    let cases = [
        (&*divide, &*multiply, Same),
        (&divide, &on_float("OpFDiv %float %x %f4"), Different),
        (
            "%x = OpUndef %uint OpStore %own %x OpStore %real %f1",
            "OpStore %own %u1 OpStore %real %f1",
            Same,
        ),
        (
            "OpStore %own %u1",
            "%x = OpUndef %uint OpStore %own %x",
            Different,
        ),
        ("%x = OpLoad %uint %own OpStore %own %x", "", Same),
        ("", "OpStore %own %u1", Different),
        ("%x = OpLoad %uint %own Volatile", "", Different),
        (
            guarded,
            "%x = OpLoad %uint %own %y = OpUDiv %uint %u7 %x",
            Different,
        ),
        (
            "%y = OpUDiv %uint %u7 %u0 OpStore %own %y",
            "",
            Inconclusive,
        ),
    ];
    for (before, after, expected) in cases {
        assert_eq!(
            verdict(&compute(1, floats, before), &compute(1, floats, after)),
            expected,
            "{before}"
        );
    }
    let precise =
        compute(1, floats, &divide).replace("; decorations", "OpDecorate %y NoContraction");
    assert_eq!(verdict(&precise, &compute(1, floats, &multiply)), Different);
}

#[test]
fn verify_sees_samples_derivatives_and_discards() {
    let shader = r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %in %out OpExecutionMode %main OriginUpperLeft
        OpDecorate %in Location 0 OpDecorate %out Location 0 OpDecorate %map DescriptorSet 0 OpDecorate %map Binding 0
        %void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool %float = OpTypeFloat 32
        %color = OpTypeVector %float 4 %image = OpTypeImage %float 1D 0 0 0 1 Unknown %both = OpTypeSampledImage %image
        %to_in = OpTypePointer Input %float %to_out = OpTypePointer Output %color %to_map = OpTypePointer UniformConstant %both
        %in = OpVariable %to_in Input %out = OpVariable %to_out Output %map = OpVariable %to_map UniformConstant
        %half = OpConstant %float 0.5
        %main = OpFunction %void None %signature %entry = OpLabel
        %x = OpLoad %float %in %slope = OpDPdx %float %x %texture = OpLoad %both %map
        %texel = OpImageSampleExplicitLod %color %texture %x Lod %slope OpStore %out %texel
        %low = OpFOrdLessThan %bool %x %half OpSelectionMerge %end None OpBranchConditional %low %drop %end
        %drop = OpLabel OpKill %end = OpLabel OpReturn OpFunctionEnd"#
        .replacen("Shader", "Shader OpCapability Sampled1D", 1);
    assert_eq!(verdict(&shader, &shader), Same);
    for (old, new) in [
        ("DPdx", "DPdy"),
        ("Binding 0", "Binding 1"),
        ("OpKill", "OpReturn"),
        ("%out Location 0", "%out Location 1"),
    ] {
        assert_eq!(
            verdict(&shader, &shader.replace(old, new)),
            Different,
            "{new}"
        );
    }
}

#[test]
fn the_optimizer_names_the_pass_at_fault() {
    let mut optimizer = Optimizer::default();
    optimizer
        .add_flags(["--verify", "--eliminate-dead-code-aggressive"])
        .unwrap();
    let words = module(&compute(1, "", "OpStore %own %u1"));
    assert_eq!(optimizer.run(&words).unwrap().warnings, []);
    optimizer.add_pass("drop-store", |module, _| {
        let store = module
            .everything()
            .find(|&id| module.op(id) == spirvana::grammar::Op::Store)
            .unwrap();
        module.remove(store);
        Ok(())
    });
    let error = optimizer.add_flag("-O").unwrap().run(&words).unwrap_err();
    assert_eq!(
        error.diagnostics()[0].message,
        "drop-store changes what the module does"
    );
}

#[test]
fn work_and_memory_do_not_follow_what_a_module_claims() {
    let doubled = |n: u32| format!("%hollow{} = OpTypeStruct %hollow{n} %hollow{n}\n", n + 1);
    let globals = format!(
        "%many = OpConstant %uint 400000 %table = OpTypeArray %uint %many %to_table = OpTypePointer Function %table
        %zeros = OpConstantNull %table %hollow0 = OpTypeStruct {}
        %to_hollow = OpTypePointer Output %hollow60 %out = OpVariable %to_hollow Output",
        (0..60).map(doubled).collect::<String>()
    );
    let job = Job {
        max_instructions: 100_000,
        ..Job::default()
    };
    let outcome =
        |text: &str, job: &Job| spirvana::run::run(&module(text), None, job, &Default::default());
    let problem = |text: &str, job: &Job| outcome(text, job).unwrap_err().to_string();

    let table = "%v = OpVariable %to_table Function\n";
    let copies = format!("{table}{}", "OpStore %v %zeros\n".repeat(20));
    assert!(problem(&compute(1, &globals, &copies), &job).contains("still running"));
    let barrier = format!("{table}OpControlBarrier %u2 %u2 %u0");
    assert!(
        problem(&compute(1024, &globals, &barrier), &job).contains("live scalars in a workgroup")
    );
    let everywhere = Job {
        workgroups: [u32::MAX; 3],
        ..job.clone()
    };
    assert!(problem(&compute(1, "", ""), &everywhere).contains("at most 100000 can run"));
    let hollow = compute(1, &globals, "").replace(r#""main" %id"#, r#""main" %id %out"#);
    assert_eq!(outcome(&hollow, &job).unwrap().data["instructions"], 4);
}
