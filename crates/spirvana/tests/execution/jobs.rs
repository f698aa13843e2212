//! What `run` is given, and what it expects.

use serde_json::json;

use crate::common::shaders::compute;
use crate::*;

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
fn work_and_memory_do_not_follow_what_a_module_claims() {
    let doubled = |n: u32| format!("%hollow{} = OpTypeStruct %hollow{n} %hollow{n}\n", n + 1);
    let globals = format!(
        "%many = OpConstant %uint 400000 %table = OpTypeArray %uint %many
        %to_table = OpTypePointer Function %table
        %zeros = OpConstantNull %table %hollow0 = OpTypeStruct {}
        %to_hollow = OpTypePointer Output %hollow60 %out = OpVariable %to_hollow Output",
        (0..60).map(doubled).collect::<String>()
    );
    let job = Job {
        max_instructions: 100_000,
        ..Job::default()
    };
    let problem = |text: &str, job: &Job| problem(run_job(text, job));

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
    assert_eq!(run_job(&hollow, &job).unwrap().data["instructions"], 4);
}

/// Adds the push constant `step` to each number of the buffer `counters`.
fn adding() -> String {
    let globals = "%Push = OpTypeStruct %uint %to_push = OpTypePointer PushConstant %Push
        %to_word = OpTypePointer PushConstant %uint %push = OpVariable %to_push PushConstant";
    let body = "%p = OpAccessChain %to_word %push %u0 %step = OpLoad %uint %p
        %x = OpLoad %uint %own %y = OpIAdd %uint %x %step OpStore %own %y";
    let shader = decorated(
        &compute(2, globals, body),
        "OpDecorate %Push Block OpMemberDecorate %Push 0 Offset 0",
    );
    let names = r#"OpName %buffer "counters" OpMemberName %Push 0 "step" OpDecorate"#;
    shader.replacen("OpDecorate", names, 1)
}

#[test]
fn what_is_left_out_is_zero() {
    let results = run(&adding(), json!({ "buffers": { "0:0": [1, 2] } })).unwrap();
    assert_eq!(results.data["buffers"]["0:0"]["0"], json!([1, 2]));

    let copy = fragment("", "", "%color = OpVectorShuffle %vec4 %uv %uv 0 1 0 1");
    let output =
        |inputs| run(&copy, json!({ "inputs": inputs })).unwrap().data["outputs"]["0"].clone();
    assert_eq!(output(json!({})), json!([0.0, 0.0, 0.0, 0.0]));
    assert_eq!(output(json!({ "0": 3 })), json!([3.0, 0.0, 3.0, 0.0]));
    assert_eq!(output(json!({ "uv": [3, 4] })), json!([3.0, 4.0, 3.0, 4.0]));
}

#[test]
fn buffers_go_by_name_and_whole_floats_are_integers() {
    let data =
        json!({ "buffers": { "counters": [1.0, "0x10"] }, "push_constants": { "step": 3.0 } });
    let results = run(&adding(), data).unwrap();
    assert_eq!(results.data["buffers"]["counters"]["0"], json!([4, 19]));
    assert_eq!(results.raw["counters"], [4, 0, 0, 0, 19, 0, 0, 0]);
}

#[test]
fn raw_bytes_need_no_json() {
    let mut job = Job::default();
    job.raw.insert("0:0".into(), vec![1, 0, 0, 0, 255, 0, 0, 0]);
    job.raw.insert("push_constants".into(), vec![1, 0, 0, 0]);
    assert_eq!(
        run_job(&adding(), &job).unwrap().raw["0:0"],
        [2, 0, 0, 0, 0, 1, 0, 0]
    );
}

#[test]
fn bad_input_is_named() {
    for (data, said) in [
        (
            json!({ "buffers": { "0:0": [1, null] } }),
            "null is not a value",
        ),
        (json!({ "push_constants": null }), "null is not a value"),
        (
            json!({ "buffers": null }),
            "`buffers` must be a JSON object",
        ),
        (
            json!({ "push_constants": { "stop": 1 } }),
            "`stop` is not one of the members step",
        ),
        (
            json!({ "buffers": { "0:0": [], "counters": [] } }),
            "are the same",
        ),
        (
            json!({ "inputs": { "uv": 1 } }),
            "no input `uv`; its inputs are LocalInvocationIndex",
        ),
        (json!({ "images": { "0:0": {} } }), "no image `0:0`"),
        (
            json!({ "spec_constants": { "3": 1 } }),
            "no specialization constant `3`",
        ),
        (json!({ "version": 3 }), "version 3"),
        (
            json!({ "buffers": { "0:0": [1, 2] }, "expect": { "bufers": {} } }),
            "`bufers` is not one of",
        ),
    ] {
        let message = problem(run(&adding(), data));
        assert!(message.contains(said), "{message}");
    }
}

#[test]
fn robust_access_reads_zero_and_drops_writes() {
    let job = Job {
        robust_access: true,
        ..job(json!({ "buffers": { "0:0": [5] }, "push_constants": 1 }))
    };
    assert_eq!(
        run_job(&adding(), &job).unwrap().data["buffers"]["0:0"]["0"],
        json!([6])
    );
}

#[test]
fn expect_lists_what_differs() {
    let expecting = |expect| {
        run(
            &adding(),
            json!({ "buffers": { "0:0": [1, 2] }, "push_constants": 1, "expect": expect }),
        )
    };
    assert!(expecting(json!({ "buffers": { "counters": [2, 3.0] }, "discarded": false })).is_ok());
    assert!(expecting(json!({ "buffers": { "0:0": { "0": { "1": 3 } } } })).is_ok());
    assert_eq!(
        problem(expecting(
            json!({ "buffers": { "0:0": [2, 4, 0], "0:9": [] }, "tolerance": 5 })
        )),
        "buffers[\"0:0\"] has 2 values, and 3 were expected\n\
         buffers[\"0:0\"][1] is 3, and 4 was expected\n\
         buffers[\"0:9\"] is not among the results"
    );
}

#[test]
fn floats_are_expected_within_a_tolerance() {
    let copy = fragment("", "", "%color = OpCompositeInsert %vec4 %x %black 0");
    let passes = |expected: f64, tolerance: f64| {
        let expect = json!({ "outputs": { "color": [expected, 0, 0, 0] }, "tolerance": tolerance });
        run(
            &copy,
            json!({ "inputs": { "uv": [0.1] }, "expect": expect }),
        )
        .is_ok()
    };
    assert!(passes(0.1, 0.0) && passes(0.1f32.into(), 0.0) && passes(0.105, 0.01));
    assert!(!passes(0.105, 0.0) && !passes(0.12, 0.01));
}

#[test]
fn addresses_lead_to_named_memory() {
    let shader = r#"OpCapability Shader OpCapability PhysicalStorageBufferAddresses
        OpExtension "SPV_KHR_physical_storage_buffer" OpMemoryModel PhysicalStorageBuffer64 GLSL450
        OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
        OpMemberName %Node 0 "next" OpMemberName %Node 1 "value"
        OpDecorate %Node Block OpMemberDecorate %Node 0 Offset 0 OpMemberDecorate %Node 1 Offset 8
        OpDecorate %Push Block OpMemberDecorate %Push 0 Offset 0
        %void = OpTypeVoid %signature = OpTypeFunction %void %int = OpTypeInt 32 1
        %i0 = OpConstant %int 0 %i1 = OpConstant %int 1
        OpTypeForwardPointer %link PhysicalStorageBuffer %Node = OpTypeStruct %link %int
        %link = OpTypePointer PhysicalStorageBuffer %Node
        %to_link = OpTypePointer PhysicalStorageBuffer %link
        %to_int = OpTypePointer PhysicalStorageBuffer %int
        %Push = OpTypeStruct %link %to_push = OpTypePointer PushConstant %Push
        %to_first = OpTypePointer PushConstant %link %push = OpVariable %to_push PushConstant
        %main = OpFunction %void None %signature %entry = OpLabel
        %p = OpAccessChain %to_first %push %i0 %head = OpLoad %link %p
        %q = OpAccessChain %to_link %head %i0 %tail = OpLoad %link %q Aligned 8
        %from = OpAccessChain %to_int %tail %i1 %value = OpLoad %int %from Aligned 4
        %to = OpAccessChain %to_int %head %i1 OpStore %to %value Aligned 4 OpReturn OpFunctionEnd"#;
    let with_end = |next: &str, end| {
        let memory = json!({ "head": { "next": next }, "end": end });
        run(
            shader,
            json!({ "push_constants": "&head", "memory": memory }),
        )
    };
    let copied = |next, end| with_end(next, end).unwrap().data["memory"]["head"]["value"].clone();
    assert_eq!(copied("&end", json!({ "value": -7 })), -7);
    assert_eq!(copied("&end+8", json!({ "i32": [0, 1, 2, 3, 4] })), 4);
    assert!(problem(with_end("&end+16", json!({ "value": 1 }))).contains("out of bounds"));
    assert!(problem(with_end("&ned", json!({}))).contains("nothing called `ned`"));
    assert_differs(
        shader,
        &shader.replace("%tail %i1", "%head %i1"),
        "address 0x",
    );
}

/// Prints `format` with a negative integer, a float and a vector, and then runs `rest`.
fn printing(format: &str, rest: &str) -> String {
    let globals = "%pair = OpTypeVector %float 2 %both = OpConstantComposite %pair %f1 %f2
        %minus = OpConstant %uint 0xfffffffe %small = OpConstant %float 0.015625";
    let body = format!("%said = OpExtInst %void %print 1 %format %minus %small %both {rest}");
    let shader = with_extension("SPV_KHR_non_semantic_info", &compute(1, globals, &body));
    let import = r#"%print = OpExtInstImport "NonSemantic.DebugPrintf" OpMemoryModel"#;
    let shader = shader.replacen("OpMemoryModel", import, 1);
    shader.replacen(
        "OpDecorate",
        &format!("%format = OpString \"{format}\" OpDecorate"),
        1,
    )
}

#[test]
fn printf_is_formatted_as_in_c() {
    for (format, line) in [
        ("%d %f %v2f", "-2 0.015625 1.000000, 2.000000"),
        (
            "%X 100%% %.2e [%4.1v2f]",
            "FFFFFFFE 100% 1.56e-02 [ 1.0,  2.0]",
        ),
        ("%05i|%-9g|%+v2g %d %q", "-0002|0.015625 |+1, +2 %d %q"),
        ("%u", "4294967294"),
    ] {
        assert_eq!(
            run(&printing(format, ""), json!({})).unwrap().data["printed"],
            json!([line])
        );
    }
    let error = run(&printing("%d", "OpStore %own %u1"), json!({})).unwrap_err();
    assert_eq!(error.diagnostics()[1].help, ["-2"]);
    assert_differs(&printing("%d", ""), &printing("%u", ""), "ordered effect 0");
}
