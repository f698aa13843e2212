use spirvana_core::{Binary, SourceMap};

/// Each frame of the last instruction of `text`, as `function file:line text`.
fn frames(text: &str) -> Vec<String> {
    let words = crate::words(text);
    let binary = Binary::parse(&words).unwrap();
    frames_at(&binary, binary.len() - 1)
}

fn frames_at(binary: &Binary, index: usize) -> Vec<String> {
    let map = SourceMap::new(binary);
    let mut described = Vec::new();
    for frame in map.frames(index) {
        let mut parts = Vec::from_iter(frame.function);
        if let Some(source) = frame.position.map(|position| map.source_line(position)) {
            parts.push(format!("{}:{}", source.file, source.line));
            parts.extend(source.text);
        }
        described.push(parts.join(" "));
    }
    described
}

#[test]
fn line_directives_set_the_number_and_the_file() {
    let module = "%main = OpString \"main.hlsl\"
        %header = OpString \"light.h\"
        OpSource HLSL 600 %main \"\u{FEFF}one\r
#line 7 \\\"light.h\\\"\r
seven of the header\r
# line 7 \\\"main.hlsl\\\"\r
seven\"";
    let at = |place: &str| frames(&format!("{module}\nOpLine {place} 0\nOpNop"));
    assert_eq!(at("%main 1"), ["main.hlsl:1 one"]);
    assert_eq!(at("%main 7"), ["main.hlsl:7 seven"]);
    assert_eq!(at("%header 7"), ["light.h:7 seven of the header"]);
    assert_eq!(at("%main 2"), ["main.hlsl:2"]);
}

#[test]
fn files_of_one_name_keep_their_own_text() {
    let module = r#"%first = OpString "a"
        %second = OpString "a"
        OpSource GLSL 450 %first "first"
        OpSource GLSL 450 %second "second""#;
    let at = |file: &str| frames(&format!("{module}\nOpLine {file} 1 0\nOpNop"));
    assert_eq!(at("%first"), ["a:1 first"]);
    assert_eq!(at("%second"), ["a:1 second"]);
}

#[test]
fn one_text_under_many_names_is_not_copied_for_each() {
    let mut module = format!(
        "%set = OpExtInstImport \"OpenCL.DebugInfo.100\"\n%text = OpString \"{}\"\n",
        "x".repeat(10_000)
    );
    for number in 0..100 {
        module += &format!(
            "%name{number} = OpString \"{number}\"
            %source{number} = OpExtInst %void %set DebugSource %name{number} %text\n"
        );
    }
    let words = crate::words(&module);
    let map = SourceMap::new(&Binary::parse(&words).unwrap());
    let with_text = map.files().iter().filter(|file| file.line(1).is_some());
    assert_eq!(map.files().len(), 100);
    assert!((1..20).contains(&with_text.count()));
}

#[test]
fn inlined_calls_come_from_the_innermost_outward() {
    let module = r#"%set = OpExtInstImport "OpenCL.DebugInfo.100"
        %a = OpString "a.cl"
        %b = OpString "b.h"
        %outer_name = OpString "outer"
        %middle_name = OpString "middle"
        %inner_name = OpString "inner"
        %in_a = OpExtInst %void %set DebugSource %a
        %in_b = OpExtInst %void %set DebugSource %b
        %outer = OpExtInst %void %set DebugFunction %outer_name %ty %in_a 1 1 %unit %a None 1 %f
        %middle = OpExtInst %void %set DebugFunction %middle_name %ty %in_b 1 1 %unit %a None 1 %f
        %inner = OpExtInst %void %set DebugFunction %inner_name %ty %in_b 1 1 %unit %a None 1 %f
        %block = OpExtInst %void %set DebugLexicalBlock %in_b 2 1 %middle
        %first = OpExtInst %void %set DebugInlinedAt 30 %outer
        %second = OpExtInst %void %set DebugInlinedAt 20 %block %first
        %scope = OpExtInst %void %set DebugScope %inner %second
        OpLine %b 10 0
        OpReturn"#;
    let expected = ["inner b.h:10", "middle b.h:20", "outer a.cl:30"];
    assert_eq!(frames(module), expected);
    assert_eq!(frames(&format!("{module}\n%next = OpLabel")), [""]);
}

#[test]
fn a_call_inlined_at_itself_ends() {
    let module = r#"%set = OpExtInstImport "OpenCL.DebugInfo.100"
        %call = OpExtInst %void %set DebugInlinedAt 3 %nothing %call
        %scope = OpExtInst %void %set DebugScope %nothing %call
        OpReturn"#;
    assert_eq!(frames(module).len(), 2);
}

#[test]
fn a_variable_without_a_line_is_where_it_was_declared() {
    let words = crate::words(
        r#"%set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
        %name = OpString "a.frag"
        OpName %f "shade(vf3;"
        %int = OpTypeInt 32 0
        %four = OpConstant %int 4
        %file = OpExtInst %void %set DebugSource %name
        %local = OpExtInst %void %set DebugLocalVariable %name %ty %file %four %four %unit %four
        %f = OpFunction %void None %signature
        %variable = OpVariable %pointer Function
        %declare = OpExtInst %void %set DebugDeclare %local %variable %empty"#,
    );
    let binary = Binary::parse(&words).unwrap();
    assert_eq!(frames_at(&binary, binary.len() - 2), ["shade a.frag:4"]);
}
