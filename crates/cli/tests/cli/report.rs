//! `spirvana opt --report`. How the page looks and behaves is tested by `.ci/report-in-browser`.

use std::fmt::Write;

use crate::Folder;

const SHADER: &str = r#"OpCapability Shader OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %in %out OpExecutionMode %main OriginUpperLeft
%file = OpString "shade.frag"
OpSource GLSL 450 %file "float square(float x) { return x * x; }
void main() {
    float unused = level + 0.1;
    float glow = square(level) + 0.1;
    result = square(glow);
    [[unroll]] do result = 0.1; while (level > 0.1);
}"
OpName %main "main" OpName %square "square(f1;" OpName %in "level" OpName %out "result"
OpName %glow "glow"
OpDecorate %in Location 0 OpDecorate %out Location 0
%void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %float = OpTypeFloat 32
%unary = OpTypeFunction %float %float %tenth = OpConstant %float 0.1
%local = OpTypePointer Function %float
%input = OpTypePointer Input %float %in = OpVariable %input Input
%output = OpTypePointer Output %float %out = OpVariable %output Output
%main = OpFunction %void None %action %entry = OpLabel %glow = OpVariable %local Function
OpLine %file 3 0 %a = OpLoad %float %in %b = OpFAdd %float %a %tenth
OpLine %file 4 0 %c = OpFunctionCall %float %square %a %d = OpFAdd %float %c %tenth
OpStore %glow %d
OpLine %file 5 0 %e = OpLoad %float %glow %f = OpFunctionCall %float %square %e OpStore %out %f
OpBranch %header
%header = OpLabel OpLine %file 6 0 OpStore %out %tenth %g = OpFOrdGreaterThan %bool %a %tenth
OpLoopMerge %end %header Unroll OpBranchConditional %g %header %end
%end = OpLabel OpReturn OpFunctionEnd
%square = OpFunction %float None %unary %x = OpFunctionParameter %float %body = OpLabel
OpLine %file 1 0 %y = OpFMul %float %x %x OpReturnValue %y OpFunctionEnd"#;

fn page(module: &str, flags: &str) -> String {
    let folder = Folder::with(&[("in.spvasm", module)]);
    folder.run(&format!("opt {flags} in.spvasm -o out.spv --report page"));
    String::from_utf8(folder.read("page")).unwrap()
}

/// What a reader sees from the end of the tag that holds `start` up to `end`.
fn text_between(page: &str, start: &str, end: &str) -> String {
    let (_, rest) = page.split_once(start).expect(start);
    let (html, _) = rest.split_once(end).expect(end);
    let pieces = html.split('<').filter_map(|piece| piece.split_once('>'));
    let words: Vec<&str> = pieces
        .flat_map(|(_, text)| text.split_whitespace())
        .collect();
    words.join(" ")
}

fn line(page: &str, number: u32) -> String {
    text_between(page, &format!("id=file0-line{number}"), "\n")
}

fn card(page: &str, name: &str) -> String {
    text_between(page, &format!("<h3>{name}<"), "</p>")
}

#[test]
fn each_line_has_its_cost_and_result_by_name() {
    let page = page(SHADER, "-O");
    assert_eq!(
        line(&page, 4),
        "4 float glow = square(level) + 0.1; 3 1 %glow = OpFAdd %float %mul 0.1"
    );
    // The function is called twice, so it costs twice as much before it is inlined too.
    assert_eq!(
        line(&page, 1),
        "1 float square(float x) { return x * x; } 4 2 \
         %mul = OpFMul %float %level_2 %level_2 %mul_2 = OpFMul %float %glow %glow"
    );
}

#[test]
fn operations_are_counted_as_if_calls_were_inlined() {
    let page = page(SHADER, "-O");
    assert_eq!(card(&page, "Arithmetic"), "−20% 5 → 4");
    assert_eq!(card(&page, "Calls"), "−100% 2 → 0");
    assert_eq!(card(&page, "Variable accesses"), "−100% 2 → 0");
    assert_eq!(card(&page, "Memory"), "3 → 3");
    assert_eq!(card(&page, "Branches"), "1 → 1");
}

#[test]
fn a_value_in_a_variable_is_live_too() {
    // `glow` now waits in its variable while two other values are computed.
    let waiting = SHADER.replace(
        "%e = OpLoad %float %glow %f = OpFunctionCall %float %square %e",
        "%p = OpFNegate %float %a %q = OpFMul %float %p %p %r = OpFAdd %float %p %q
        %e = OpLoad %float %glow %f = OpFAdd %float %e %r",
    );
    let peak = |module| card(&page(module, "--ssa-rewrite"), "Peak live values");
    assert_eq!(peak(SHADER), "2 → 2");
    assert_eq!(peak(&waiting), "4 → 4");
}

#[test]
fn lines_and_names_outlast_stripping_and_numbering() {
    let plain = page(SHADER, "-O");
    let shipped = page(SHADER, "-O --strip-debug --canonicalize-ids");
    for number in [1, 3, 4, 5, 6] {
        assert_eq!(line(&shipped, number), line(&plain, number));
    }
}

#[test]
fn lines_and_names_are_read_from_non_semantic_debug_information() {
    let module = r#"OpCapability Shader OpExtension "SPV_KHR_non_semantic_info"
        %set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100" OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %in %out OpExecutionMode %main OriginUpperLeft
        %file = OpString "a.frag" %text = OpString "float away = -level;" %name = OpString "away"
        OpDecorate %in Location 0 OpDecorate %out Location 0
        %void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32
        %uint = OpTypeInt 32 0 %one = OpConstant %uint 1 %three = OpConstant %uint 3
        %input = OpTypePointer Input %float %in = OpVariable %input Input
        %output = OpTypePointer Output %float %out = OpVariable %output Output
        %source = OpExtInst %void %set DebugSource %file %text
        %unit = OpExtInst %void %set DebugCompilationUnit %one %three %source %one
        %type = OpExtInst %void %set DebugTypeBasic %name %three %three %three
        %local = OpExtInst %void %set DebugLocalVariable %name %type %source %one %one %unit %one
        %plain = OpExtInst %void %set DebugExpression
        %main = OpFunction %void None %action %entry = OpLabel %a = OpLoad %float %in
        %line = OpExtInst %void %set DebugLine %source %one %one %one %one
        %b = OpFNegate %float %a %value = OpExtInst %void %set DebugValue %local %b %plain
        %end = OpExtInst %void %set DebugNoLine OpStore %out %b OpReturn OpFunctionEnd"#;
    let page = page(module, "--strip-debug");
    assert_eq!(
        line(&page, 1),
        "1 float away = -level; 1 1 %away = OpFNegate %float %load"
    );
    assert!(!page.contains("DebugLine") && page.contains("On no line"));
}

#[test]
fn remarks_stand_at_their_lines_and_are_printed_only_on_request() {
    assert!(line(&page(SHADER, "-O"), 6).contains("loop not unrolled"));

    let folder = Folder::with(&[("in.spvasm", SHADER)]);
    let messages = |flags| {
        let command = format!("opt -O in.spvasm -o out.spv --report page {flags}");
        String::from_utf8(folder.command(&command).output().unwrap().stderr).unwrap()
    };
    assert_eq!(messages(""), "");
    assert!(messages("--remarks").contains("loop not unrolled"));
}

#[test]
fn the_report_changes_no_output() {
    let folder = Folder::with(&[("in.spvasm", SHADER)]);
    folder.run("opt -O3 in.spvasm -o plain.spv");
    folder.run("opt -O3 in.spvasm -o watched.spv --report page");
    assert_eq!(folder.read("watched.spv"), folder.read("plain.spv"));
}

#[test]
fn idle_passes_are_folded_and_changes_show_no_debug_information() {
    let page = page(
        SHADER,
        "--wrap-opkill --ssa-rewrite --compact-ids --wrap-opkill",
    );
    assert_eq!(page.matches("<details class=active>").count(), 1);
    assert!(!page.contains("OpLine") && !page.contains("OpName"));
    let changes = text_between(&page, "<div class=changes", "</div>");
    assert!(
        changes.contains("- %glow_3 = OpLoad %float %glow "),
        "{changes}"
    );
    let idle = text_between(&page, "<details class=idle", "</details>");
    assert!(
        idle.starts_with("3 runs of passes changed nothing"),
        "{idle}"
    );
    assert!(idle.ends_with("compact-ids wrap-opkill ×2"), "{idle}");
}

#[test]
fn a_module_without_lines_shows_its_result_and_how_to_get_them() {
    let page = page(include_str!("../../../../examples/tint.spvasm"), "-O");
    assert!(page.contains("no line information"));
    let result = text_between(&page, "id=result", "</section>");
    assert!(
        result.contains("OpDot %float %color_2 (0.25, 0.5, 0.25)"),
        "{result}"
    );
}

#[test]
fn a_line_without_text_names_its_function() {
    let (head, rest) = SHADER.split_once("OpSource").unwrap();
    let (_, tail) = rest.split_once("}\"").unwrap();
    let page = page(&format!("{head}{tail}"), "-O");
    assert!(line(&page, 1).starts_with("1 (a line of square) 4 2 %mul"));
}

#[test]
fn text_from_the_module_stays_text() {
    let attack = "</code><script>\u{1b}";
    let mut module = SHADER.to_owned();
    for harmless in ["shade.frag", "unused", "square(f1;"] {
        module = module.replace(harmless, attack);
    }
    module = module.replacen("\"main\"", &format!("\"{attack}\""), 1);
    let page = page(&module, "-O");
    assert!(page.contains("&lt;script&gt;"));
    assert!(!page.contains("<script") && !page.contains('\u{1b}'));
}

#[test]
fn calls_that_multiply_beyond_any_number_are_counted_as_the_most() {
    let mut module = String::from(
        r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %f0 "main" OpExecutionMode %f0 LocalSize 1 1 1
        %void = OpTypeVoid %action = OpTypeFunction %void
        %f70 = OpFunction %void None %action %b70 = OpLabel OpReturn OpFunctionEnd"#,
    );
    for level in 0..70 {
        let call = format!("OpFunctionCall %void %f{}", level + 1);
        write!(
            module,
            " %f{level} = OpFunction %void None %action %b{level} = OpLabel
            %x{level} = {call} %y{level} = {call} OpReturn OpFunctionEnd"
        )
        .unwrap();
    }
    assert!(card(&page(&module, ""), "Calls").starts_with("18,446,744,073,709,551,615"));
}
