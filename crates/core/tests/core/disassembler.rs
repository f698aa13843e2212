use spirvana_core::{Binary, DisassembleOptions, FriendlyNames, disassemble, disassemble_to_bytes};

use crate::{plain, reprint, words};

#[test]
fn lines_up_opcodes_under_a_header() {
    let expected = "; SPIR-V
; Version: 1.6
; Generator: Khronos SPIR-V Tools Assembler; 0
; Bound: 3
; Schema: 0
               OpCapability Shader
       %uint = OpTypeInt 32 0
%_ptr_Input_uint = OpTypePointer Input %uint
";
    assert_eq!(reprint(expected, DisassembleOptions::default()), expected);
}

#[test]
fn names_are_derived_and_unique() {
    let text = r#"
        OpName %1 "a b" OpName %2 "a.b" OpName %3 "" OpName %4 "11" OpDecorate %5 BuiltIn WorkgroupId
        %6 = OpTypeFloat 32  %7 = OpTypeVector %6 4  %8 = OpConstant %6 -1.5  %9 = OpTypeArray %7 %8
        %10 = OpTypeStruct %9  %11 = OpLabel  %12 = OpLabel  OpName %12 "late" OpName %13 "12""#;
    let module = words(text);
    let names = FriendlyNames::new(&Binary::parse(&module).unwrap());
    let expected = "a_b a_b_0 _ 11 gl_WorkGroupID float v4float float_n1_5 _arr_v4float_float_n1_5 _struct_10 11_0 12 12_0";
    assert_eq!(
        (1..=13)
            .map(|id| names.name(id))
            .collect::<Vec<_>>()
            .join(" "),
        expected
    );
}

#[test]
fn names_of_nested_types_stay_linear() {
    let size = |depth| {
        let text: String = (1..depth)
            .map(|id| format!("%{} = OpTypeRuntimeArray %{id}\n", id + 1))
            .collect();
        reprint(&text, plain()).len()
    };
    // A line has two names of at most 256 bytes, and on average they are half that.
    assert!(size(4000) < 4000 * 320);
}

#[test]
fn blocks_follow_structured_control_flow() {
    let text = "%1 = OpLabel OpBranch %2
        %3 = OpLabel OpReturn  %4 = OpLabel OpUnreachable  %5 = OpLabel OpBranch %2  %6 = OpLabel OpBranch %5
        %2 = OpLabel OpLoopMerge %3 %5 None OpBranchConditional %7 %6 %3  OpFunctionEnd";
    let printed = reprint(
        text,
        DisassembleOptions {
            nested_indent: true,
            reorder_blocks: true,
            ..plain()
        },
    );
    let labels: Vec<_> = printed
        .lines()
        .filter_map(|line| line.strip_suffix("OpLabel"))
        .collect();
    assert_eq!(
        labels,
        ["%1 = ", "%2 = ", "%6 =     ", "%5 =   ", "%3 = ", "%4 = "]
    );
}

#[test]
fn comments_give_sections_offsets_and_decorations() {
    let expected = r#"
; Debug Information
OpName %s "s"                                       ; 0x00000014, id %1

; Annotations
OpDecorate %s UserSemantic "a
b"                    ; 0x00000020

; Types, variables and constants
%s = OpTypeStruct                                   ; 0x00000030, UserSemantic "a b"
"#;
    assert_eq!(
        reprint(
            expected,
            DisassembleOptions {
                comments: true,
                offsets: true,
                ..plain()
            }
        ),
        expected
    );
}

#[test]
fn a_long_line_moves_later_comments_only_so_far() {
    let text = format!("OpNop OpExtension {:?} OpNop", "a".repeat(1000));
    let printed = reprint(
        &text,
        DisassembleOptions {
            offsets: true,
            ..plain()
        },
    );
    assert_eq!(
        printed
            .lines()
            .filter_map(|line| line.find(';'))
            .collect::<Vec<_>>(),
        [52, 1016, 256]
    );
}

#[test]
fn colours_ids_and_numbers() {
    let printed = reprint(
        "%a = OpTypeVector %b 2",
        DisassembleOptions {
            color: true,
            friendly_names: false,
            ..plain()
        },
    );
    assert_eq!(
        printed.replace("\x1b[", "~"),
        "~34m%1~0m = OpTypeVector ~33m%2~0m ~31m2~0m~0m\n"
    );
}

#[test]
fn unknown_instructions_survive_on_request() {
    let module = words("OpUnknown(60000, 2) 7 OpNop OpCapability !59999");
    assert!(disassemble(&module, &plain()).is_err());
    let text = disassemble(
        &module,
        &DisassembleOptions {
            handle_unknown_opcodes: true,
            ..plain()
        },
    )
    .unwrap();
    assert_eq!(words(&text), module);
}

#[test]
fn shows_a_phi_that_lacks_a_block() {
    assert_eq!(reprint("%2 = OpPhi %1 %3", plain()), "%2 = OpPhi %1 %3\n");
}

#[test]
fn strings_keep_their_bytes_except_on_a_terminal() {
    let module = words("OpSourceExtension !0x1bff");
    assert_eq!(
        disassemble_to_bytes(&module, &plain()).unwrap(),
        b"OpSourceExtension \"\xff\x1b\"\n"
    );
    let for_terminal = DisassembleOptions {
        escape_controls: true,
        ..plain()
    };
    assert_eq!(
        disassemble(&module, &for_terminal).unwrap(),
        "OpSourceExtension \"\u{FFFD}\\u{1b}\"\n"
    );
}

#[test]
fn an_id_with_a_name_of_more_than_256_bytes_keeps_its_number() {
    let declaration = |length: usize| {
        let text = format!("OpName %t \"{}\"\n%t = OpTypeBool", "n".repeat(length));
        reprint(&text, plain()).lines().last().unwrap().to_owned()
    };
    assert_eq!(
        declaration(256),
        format!("%{} = OpTypeBool", "n".repeat(256))
    );
    assert_eq!(declaration(257), "%1 = OpTypeBool");
}

#[test]
fn an_unknown_set_and_its_instructions_can_be_listed() {
    let module = words(
        "OpUnknown(11, 3) %set \"new\"\n%void = OpTypeVoid\nOpUnknown(12, 5) %void %call %set 7",
    );
    assert!(disassemble(&module, &plain()).is_err());

    let options = DisassembleOptions {
        handle_unknown_opcodes: true,
        friendly_names: false,
        ..plain()
    };
    let text = disassemble(&module, &options).unwrap();
    let lines: Vec<&str> = text
        .lines()
        .map(|line| line.split("  ;").next().unwrap())
        .collect();
    assert_eq!(
        lines,
        [
            "OpUnknown(11, 3) 1 7824750",
            "%2 = OpTypeVoid",
            "OpUnknown(12, 5) 2 3 1 7"
        ]
    );

    let without_import = words("%void = OpTypeVoid\nOpUnknown(12, 5) %void %call %void 7");
    assert!(disassemble(&without_import, &options).is_err());
}

#[test]
fn the_prefix_ends_before_the_first_malformed_instruction() {
    let prefix = |words: &[u32]| spirvana_core::disassemble_prefix(words, &plain());
    assert_eq!(prefix(&words("OpNop\nOpReturn")), b"OpNop\nOpReturn\n");
    assert_eq!(
        prefix(&words("OpNop\nOpCapability !9999\nOpReturn")),
        b"OpNop\n"
    );
    assert_eq!(prefix(&[1, 2, 3, 4, 5]), b"");
}
