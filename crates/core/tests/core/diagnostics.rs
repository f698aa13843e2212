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
