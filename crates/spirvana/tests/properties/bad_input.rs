//! Invalid modules that reach the passes and the linker, and passes that panic.

use spirvana::{Error, ErrorKind, Optimizer, link};

use crate::samples::SAMPLES;

fn module(globals: &str, code: &str) -> Vec<u32> {
    let text = format!(
        "OpCapability Shader
        OpCapability Linkage
        OpMemoryModel Logical GLSL450
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        %one = OpConstant %uint 1
        %cell = OpTypePointer Function %uint
        %action = OpTypeFunction %void
        {globals}
        %main = OpFunction %void None %action
        %entry = OpLabel
        {code}
        OpReturn
        OpFunctionEnd"
    );
    spirvana::assemble(text, &Default::default()).unwrap()
}

fn trusting(flags: &[&str]) -> Optimizer {
    Optimizer::default()
        .add_flag("--skip-validation")
        .unwrap()
        .add_flags(flags)
        .unwrap()
        .clone()
}

fn code(error: &Error) -> &str {
    error.diagnostics()[0].code
}

#[test]
fn a_definition_that_depends_on_itself_is_refused() {
    for (globals, body) in [
        ("%a = OpTypeStruct %b %b = OpTypeArray %a %one", ""),
        (
            "OpTypeForwardPointer %a Private %a = OpTypePointer Private %a",
            "",
        ),
        ("%a = OpSpecConstantOp %uint IAdd %a %one", ""),
        ("%a = OpUndef %a", ""),
        ("", "%a = OpIAdd %uint %b %one %b = OpCopyObject %uint %a"),
    ] {
        let words = module(globals, body);
        assert_eq!(
            code(&trusting(&["-O"]).run(&words).unwrap_err()),
            "definition",
            "{globals}{body}"
        );
        let linked = link::link(
            &[link::Input {
                name: "a",
                words: &words,
            }],
            &Default::default(),
        );
        assert_eq!(code(&linked.unwrap_err()), "definition", "{globals}{body}");
    }
}

#[test]
fn a_use_before_the_definition_is_refused_only_where_it_would_make_a_cycle() {
    let body = "%x = OpVariable %cell Function OpStore %x %sum %load = OpLoad %uint %x %sum = OpIAdd %uint %load %one";
    let optimizer = trusting(&["--eliminate-local-single-block"]);
    assert_eq!(
        code(&optimizer.run(&module("", body)).unwrap_err()),
        "id-forward"
    );
    let harmless = module("", &body.replace("%load %one", "%one %one"));
    assert!(optimizer.run(&harmless).unwrap().words.len() < harmless.len());
}

#[test]
fn a_vector_without_lanes_does_not_stall_folding() {
    let globals = "%none = OpTypeVector %uint 0 %pair = OpTypeVector %uint 2 %place = OpTypePointer Function %none";
    let body = "%x = OpVariable %place Function %empty = OpLoad %none %x %lane = OpCompositeExtract %uint %empty 0
        %both = OpCompositeConstruct %pair %lane %one";
    let words = module(globals, body);
    assert_eq!(
        trusting(&["--simplify-instructions-aggressive"])
            .run(&words)
            .unwrap()
            .words,
        words
    );
}

#[test]
fn a_panic_is_blamed_on_an_invalid_input_or_else_on_the_pass() {
    let mut optimizer = trusting(&[]);
    optimizer.add_pass("clumsy", |_, _| panic!("it tripped"));
    let invalid = module("", "%a = OpFAdd %uint %one %one");
    assert_eq!(
        optimizer.run(&invalid).unwrap_err(),
        spirvana::validate(&invalid, &Default::default()).unwrap_err()
    );
    let error = optimizer.run(&module("", "")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Internal);
    assert!(
        error
            .to_string()
            .contains("internal error in clumsy: it tripped"),
        "{error}"
    );
}

#[test]
fn a_damaged_module_gets_a_result_or_is_blamed() {
    const HEADER_WORDS: usize = 5;
    const BOUND_WORD: usize = 3;
    let optimizer = trusting(&["-O"]);
    for sample in SAMPLES.iter() {
        let mut random = sample.random();
        for _ in 0..4 {
            let mut words = sample.words.clone();
            let position = random.usize(HEADER_WORDS..words.len());
            words[position] = random.u32(..words[BOUND_WORD]);
            let is_internal = optimizer
                .run(&words)
                .is_err_and(|error| error.kind() == ErrorKind::Internal);
            assert!(
                !is_internal,
                "{}, with {} at {position}",
                sample.name, words[position]
            );
        }
    }
}
