//! Data races, and barriers that only some reach.

use serde_json::json;
use spirvana::run::{Check, Job};

use crate::common::shaders::compute;
use crate::*;

const GLOBALS: &str = "%u64 = OpConstant %uint 64 %u63 = OpConstant %uint 63
    %shared_order = OpConstant %uint 0x108 %buffer_order = OpConstant %uint 0x48
    %table = OpTypeArray %uint %u64 %to_table = OpTypePointer Workgroup %table
    %to_one = OpTypePointer Workgroup %uint %shared = OpVariable %to_table Workgroup";
const BARRIER: &str = "OpControlBarrier %u2 %u2 %shared_order";
const SUBGROUP_BARRIER: &str = "OpControlBarrier %u3 %u3 %shared_order";
const FENCE: &str = "OpMemoryBarrier %u1 %buffer_order";
const NONE: [&str; 0] = [];

fn outcome(size: u32, workgroups: u32, body: &str) -> Vec<&'static str> {
    let job = Job {
        workgroups: [workgroups, 1, 1],
        ..job(json!({ "buffers": { "0:0": vec![0; 64], "0:1": vec![0; 64] } }))
    };
    codes(run_job(&compute(size, GLOBALS, body), &job))
}

/// Each invocation shares its index, and after `between` reads that of its index xor `partner`.
fn exchange(between: &str, partner: &str) -> String {
    format!(
        "%mine = OpAccessChain %to_one %shared %index OpStore %mine %index {between}
        %other = OpBitwiseXor %uint %index {partner}
        %theirs = OpAccessChain %to_one %shared %other %got = OpLoad %uint %theirs
        OpStore %own %got"
    )
}

#[test]
fn a_missing_barrier_is_a_race_that_quotes_both_accesses() {
    assert_eq!(outcome(64, 1, &exchange(BARRIER, "%u63")), NONE);
    let shader = compute(64, GLOBALS, &exchange("", "%u63"));
    let error = run(&shader, json!({ "buffers": { "0:0": vec![0; 64] } })).unwrap_err();
    let race = &error.diagnostics()[0];
    assert_eq!(race.code, "data-race");
    assert!(race.places[0].text.contains("OpStore") && race.places[1].text.contains("OpLoad"));
}

#[test]
fn a_race_is_found_whichever_invocation_goes_first() {
    for (writer, reader) in [("%u0", "%u3"), ("%u3", "%u0")] {
        let body = format!(
            "%slot = OpAccessChain %to_one %shared %u0
            %writes = OpIEqual %bool %index {writer} %reads = OpIEqual %bool %index {reader} {} {}",
            when("%writes", "write", "OpStore %slot %u1"),
            when("%reads", "read", "%seen = OpLoad %uint %slot"),
        );
        assert_eq!(outcome(4, 1, &body), ["data-race"]);
    }
}

#[test]
fn overwriting_what_others_may_still_read_is_a_race() {
    let again = |between: &str| format!("{} {between} OpStore %mine %u0", exchange(BARRIER, "%u1"));
    assert_eq!(outcome(4, 1, &again("")), ["data-race"]);
    assert_eq!(outcome(4, 1, &again(BARRIER)), NONE);
}

#[test]
fn a_subgroup_barrier_orders_only_its_subgroup() {
    assert_eq!(outcome(64, 1, &exchange(SUBGROUP_BARRIER, "%u1")), NONE);
    assert_eq!(
        outcome(64, 1, &exchange(SUBGROUP_BARRIER, "%u63")),
        ["data-race"]
    );
}

#[test]
fn a_buffer_needs_a_barrier_that_names_buffers() {
    let swap = |between: &str| {
        format!(
            "OpStore %own %index {between} %other = OpBitwiseXor %uint %index %u1
            %theirs = OpAccessChain %word %buffer %u0 %other %got = OpLoad %uint %theirs"
        )
    };
    assert_eq!(outcome(2, 1, &swap(BARRIER)), ["data-race"]);
    assert_eq!(outcome(2, 1, &swap(&format!("{FENCE} {BARRIER}"))), NONE);
}

#[test]
fn workgroups_race_on_buffers_but_not_on_their_own_memory() {
    assert_eq!(outcome(1, 2, "OpStore %own %u1"), ["data-race"]);
    assert_eq!(
        outcome(
            1,
            2,
            "%slot = OpAccessChain %to_one %shared %u0 OpStore %slot %u1"
        ),
        NONE
    );
    assert_eq!(outcome(2, 2, "%x = OpLoad %uint %own"), NONE);
}

#[test]
fn atomics_race_only_with_plain_accesses() {
    let count = "%first = OpAccessChain %word %buffer %u0 %u0
        %old = OpAtomicIAdd %uint %first %u1 %u0 %u1";
    assert_eq!(outcome(4, 2, count), NONE);
    assert_eq!(
        outcome(4, 1, &format!("{count} %x = OpLoad %uint %first")),
        ["data-race"]
    );
}

/// Each invocation writes a float and takes a ticket. The one for which `test` holds reads the
/// float of invocation 0.
fn ticketed_read(fence: &str, test: &str) -> String {
    let read =
        format!("{fence} %first = OpAccessChain %to_real %reals %u0 %u0 %x = OpLoad %float %first");
    format!(
        "OpStore %real %f1 {fence} %counter = OpAccessChain %word %buffer %u0 %u0
        %ticket = OpAtomicIAdd %uint %counter %u1 %u0 %u1 %reads = {test} {}",
        when("%reads", "read", &read)
    )
}

#[test]
fn a_fence_and_an_atomic_hand_data_to_the_last_to_arrive() {
    let is_last = "OpIEqual %bool %ticket %u3";
    assert_eq!(outcome(4, 1, &ticketed_read(FENCE, is_last)), NONE);
    assert_eq!(outcome(4, 1, &ticketed_read("", is_last)), ["data-race"]);
}

#[test]
fn an_order_that_atomics_made_by_luck_hides_no_race() {
    assert_eq!(
        outcome(4, 1, &ticketed_read(FENCE, "OpIEqual %bool %index %u3")),
        ["data-race"]
    );
}

#[test]
fn waiting_for_a_flag_lets_its_writer_run() {
    let spin = "OpBranch %loop %loop = OpLabel %seen = OpAtomicLoad %uint %flag %u1 %u0
        %is_set = OpIEqual %bool %seen %u1 OpLoopMerge %done %loop None
        OpBranchConditional %is_set %done %loop %done = OpLabel
        %got = OpLoad %float %data OpStore %real %got";
    let body = format!(
        "%flag = OpAccessChain %word %buffer %u0 %u0 %data = OpAccessChain %to_real %reals %u0 %u1
        %waits = OpIEqual %bool %index %u0 %sends = OpIEqual %bool %index %u63 {} {}",
        when("%waits", "wait", spin),
        when(
            "%sends",
            "send",
            &format!("OpStore %data %f7 {FENCE} OpAtomicStore %flag %u1 %u0 %u1")
        ),
    );
    let data = json!({ "buffers": { "0:0": [0], "0:1": [0, 0] } });
    let results = run(&compute(64, GLOBALS, &body), data).unwrap();
    assert_eq!(results.data["buffers"]["0:1"]["0"], json!([7.0, 7.0]));
}

#[test]
fn a_barrier_that_only_some_reach_is_an_error() {
    let low = "%low = OpULessThan %bool %index %u2";
    let some = format!("{low} {}", when("%low", "then", BARRIER));
    assert_eq!(outcome(4, 1, &some), ["divergent-barrier"]);
    assert_eq!(outcome(2, 1, &some), NONE);
    let apart = compute(4, GLOBALS, &format!("{some} {BARRIER}"));
    let error = run(&apart, json!({})).unwrap_err();
    assert!(error.diagnostics()[0].message.contains("waits at another"));
    assert_eq!(error.diagnostics()[0].places.len(), 2);
}

#[test]
fn a_check_can_be_allowed_to_fail() {
    let job = Job {
        workgroups: [2, 1, 1],
        allowed: vec![Check::DataRace],
        ..job(json!({ "buffers": { "0:0": [0] } }))
    };
    assert_eq!(
        codes(run_job(&compute(1, "", "OpStore %own %u1"), &job)),
        NONE
    );
}

#[test]
fn verify_notices_a_deleted_barrier_that_changes_no_value() {
    let body = |between: &str| {
        format!(
            "%slot = OpAccessChain %to_one %shared %u0 %writes = OpIEqual %bool %index %u0 {}
            {between} %got = OpLoad %uint %slot OpStore %own %got",
            when("%writes", "write", "OpStore %slot %u7")
        )
    };
    let [before, after] = [BARRIER, ""].map(|between| compute(4, GLOBALS, &body(between)));
    assert_differs(&before, &after, "no barrier or atomic that orders them");
    assert_eq!(verdict(&after, &after), Verdict::Same);
}
