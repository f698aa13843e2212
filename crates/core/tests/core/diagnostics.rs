use spirvana_core::{AssembleOptions, Diagnostic, Place, SourceLine, assemble};

#[test]
fn renders_the_line_with_control_characters_escaped() {
    let error = assemble(
        "OpName %a \"é\x1b\" OpNopp".as_bytes(),
        &AssembleOptions::default(),
    )
    .unwrap_err();
    let expected = r#"error[unknown-opcode]: expected an opcode, found `OpNopp`
 --> a.spvasm:1:16
  |
1 | OpName %a "é\u{1b}" OpNopp
  |                     ^^^^^^
  |
  = help: did you mean `OpNop`?"#;
    assert_eq!(error.render("a.spvasm", false), expected);
}

#[test]
fn renders_related_places_and_the_original_source() {
    let source = SourceLine {
        file: "a.frag".into(),
        line: 7,
        column: 0,
        text: Some("  x = y;".into()),
    };
    let diagnostic = Diagnostic::error("rule", "it is wrong")
        .at(Place {
            source: Some(source),
            ..Place::instruction(11, 50, "OpStore %x %y")
        })
        .at(Place::instruction(2, 9, "%x = OpLabel").labelled("defined here"))
        .with_vuid("VUID-1");
    let expected = "error[rule]: it is wrong
  --> a.spv: instruction 12 at word 50
   |
12 | OpStore %x %y
   | ^^^^^^^^^^^^^
   |
  --> a.frag:7
   |
 7 |   x = y;
   |   ------ compiled from this line
   |
  --> a.spv: instruction 3 at word 9
   |
 3 | %x = OpLabel
   | ------------ defined here
   |
   = note: Vulkan requires this in [VUID-1]";
    assert_eq!(diagnostic.render("a.spv", false), expected);
}

#[test]
fn a_debug_line_holds_to_the_end_of_its_block() {
    let module = crate::words(
        r#"%set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
        %name = OpString "a.hlsl"
        %text = OpString "first
second"
        %int = OpTypeInt 32 0
        %two = OpConstant %int 2
        %five = OpConstant %int 5
        %file = OpExtInst %void %set DebugSource %name %text
        %line = OpExtInst %void %set DebugLine %file %two %two %five %five
        OpReturn
        %next = OpLabel"#,
    );
    let binary = spirvana_core::Binary::parse(&module).unwrap();
    let quoter = spirvana_core::Quoter::new(&binary);
    let mut sources = binary
        .instructions()
        .rev()
        .map(|inst| quoter.place(inst).source);
    let expected = spirvana_core::SourceLine {
        file: "a.hlsl".into(),
        line: 2,
        column: 5,
        text: Some("second".into()),
    };
    assert_eq!(sources.next().unwrap(), None);
    assert_eq!(sources.next().unwrap(), Some(expected));
}

#[test]
fn the_nearest_name_is_the_first_with_the_fewest_edits() {
    let nearest = |given| spirvana_core::nearest_name(given, ["Uniforms", "Uniform", "Unifork"]);
    assert_eq!(nearest("uniform"), Some("Uniform"));
    assert_eq!(nearest("Uniforx"), Some("Uniform"));
    assert_eq!(nearest("Private"), None);
    assert_eq!(spirvana_core::nearest_name("TK", ["TM", "TN"]), None);
    assert_eq!(spirvana_core::nearest_name("tm", ["TN", "TM"]), Some("TM"));
}
