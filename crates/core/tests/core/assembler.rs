use spirvana_core::{AssembleOptions, assemble, declared_env};
use spirvana_grammar::TargetEnv;

use crate::words;

#[test]
fn encodes_instructions() {
    let cases: &[(&str, &[u32])] = &[
        ("; nothing but a comment", &[]),
        ("%value = OpUndef %type", &[0x3_0001, 1, 2]),
        (
            "OpBranch %7 OpBranch %07 OpBranch %7;comment",
            &[0x2_00F9, 1, 0x2_00F9, 2, 0x2_00F9, 1],
        ),
        (r#"OpName %a "a;\"\\""#, &[0x4_0005, 1, 0x5C22_3B61, 0]),
        (
            "OpStore %a %b Aligned|Volatile 16",
            &[0x5_003E, 1, 2, 3, 16],
        ),
        ("OpStore %a %b %c = OpLabel", &[0x3_003E, 1, 2, 0x2_00F8, 3]),
        (
            "%a = OpSpecConstantOp %t SNegate %b",
            &[0x5_0034, 1, 2, 126, 3],
        ),
        (
            "!0x20011 -1 1.5 %a \"x\" OpNop",
            &[0x2_0011, u32::MAX, 0x3FC0_0000, 1, 0x78, 0x1_0000],
        ),
        ("%a = OpIAdd !9 5", &[0x4_0080, 9, 1, 5]),
        ("OpUnknown(60000, 3) %a 7", &[0x3_EA60, 1, 7]),
        (
            "%t = OpTypeInt 64 1 %s = OpUndef %t OpSwitch %s %d -2 %d",
            &[
                0x4_0015, 1, 64, 1, 0x3_0001, 1, 2, 0x6_00FB, 2, 3, !1, !0, 3,
            ],
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(words(text)[5..], **expected, "{text}");
    }
}

#[test]
fn named_ids_fill_the_gaps_between_preserved_ones() {
    let options = AssembleOptions {
        env: TargetEnv::Vulkan1_1,
        preserve_numeric_ids: true,
    };
    let module = assemble(b"%a = OpIAdd %b %1 %0x7", &options).unwrap();
    assert_eq!(module[1..], [0x1_0300, 7 << 16, 8, 0, 0x5_0080, 2, 3, 1, 7]);
}

#[test]
fn says_where_and_why_it_refuses() {
    let long = format!("%s = OpTypeStruct{}", " %a".repeat(65534));
    let cases = [
        ("", "there is no assembly text", ""),
        (
            "OpNop\n  OpRetrun",
            "2:3: expected an opcode, found `OpRetrun`",
            "`OpReturn`",
        ),
        (
            "OpStore %a %b Volatile|aligned",
            "1:24: expected a value of MemoryAccess",
            "`Aligned`",
        ),
        (
            "%s = OpExtInstImport \"GLSL.std.450\" %a = OpExtInst %t %s Fabs",
            "no instruction `Fabs`",
            "`FAbs`",
        ),
        (
            "%s = OpExtInstImport \"GLSL.std.45\"",
            "not a known extended",
            "`GLSL.std.450`",
        ),
        ("%a = OpSpecConstantOp %t Iadd", "cannot compute", "`IAdd`"),
        (
            "%a = OpSpecConstantOp %t OpIAdd",
            "lacks an operand",
            "without `Op`",
        ),
        (
            "%a=OpLabel",
            "1:1: expected an opcode or `%id =`",
            "white space",
        ),
        (
            "OpCapability\u{A0}Shader",
            "expected an opcode",
            "no-break space",
        ),
        ("OpNop 1", "1:7: expected an opcode", "too many"),
        ("OpStore %a\nOpNop", "1:1: OpStore lacks an operand", ""),
        ("%a = OpNop", "has no result", ""),
        ("OpLabel", "needs a result", ""),
        ("OpName %a-b \"\"", "expected an id", ""),
        ("OpName %a \"b\nOpNop", "1:11: this string does not end", ""),
        ("OpName %a \"b\0c\"", "zero byte", ""),
        ("%a = OpConstant %t 1", "constant's type", ""),
        ("OpSwitch %a %b 1 %b", "selector", ""),
        (
            "%t = OpTypeFloat 32 BFloat16KHR",
            "there is no 32-bit BFloat16KHR",
            "",
        ),
        ("%t = OpTypeVoid %t = OpTypeBool", "defined twice", ""),
        ("OpUnknown(1, 3) 1", "an operand for each word", ""),
        ("OpMemoryModel !0 GLSL450", "can follow `!`", ""),
        (&long, "65536 words", ""),
    ];
    for (text, message, help) in cases {
        let error = assemble(text.as_bytes(), &AssembleOptions::default()).unwrap_err();
        assert!(
            error.to_string().contains(message) && error.help.concat().contains(help),
            "{error:?}"
        );
    }
}

#[test]
fn refuses_opcodes_of_later_versions() {
    let verdict = |env| {
        assemble(
            b"%a = OpCopyLogical %t %b",
            &AssembleOptions {
                env,
                ..Default::default()
            },
        )
        .is_ok()
    };
    assert_eq!(
        [TargetEnv::Universal1_3, TargetEnv::Universal1_4].map(verdict),
        [false, true]
    );
}

#[test]
fn reads_text_however_it_was_saved() {
    let text = "; Version: 1.3\nOpCapability Shader\nOpName %main \"é\"\n";
    let utf16: Vec<u8> = format!("\u{FEFF}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let forms = [
        format!("\u{FEFF}{text}"),
        text.replace('\n', "\r\n"),
        text.replace("\nOp", "\n\tOp"),
        format!("{text}\0"),
    ];
    for form in forms.map(String::into_bytes).iter().chain([&utf16]) {
        assert_eq!(assemble(form, &AssembleOptions::default()), Ok(words(text)));
        assert_eq!(declared_env(form), Some(TargetEnv::Universal1_3));
    }
    assert_eq!(declared_env(b"OpNop\n; Version: 1.3"), None);
}

#[test]
fn each_mistake_has_its_code_and_its_advice() {
    let glsl = r#"%set = OpExtInstImport "GLSL.std.450""#;
    for (text, code, advice) in [
        ("%a=OpLabel", "syntax", "white space on both sides"),
        ("OpNop\u{a0}OpNop", "unknown-opcode", "no-break space"),
        ("\x1b[34m%a", "syntax", "--no-color"),
        ("%a = OpUnknown(1, 1)", "unknown-opcode", "as an operand"),
        (
            "OpMemoryModel Logical Other",
            "unknown-name",
            "the values are",
        ),
        (
            r#"%a = OpExtInstImport "GLSL.std.451""#,
            "unknown-name",
            "`GLSL.std.450`",
        ),
        (
            &format!("{glsl} %a = OpExtInst %t %set Sqr"),
            "unknown-name",
            "`Sqrt`",
        ),
        (
            "%a = OpSpecConstantOp %t OpIAdd",
            "missing-operand",
            "without `Op`",
        ),
        ("%a = OpSpecConstantOp %t IAd", "unknown-name", "`IAdd`"),
    ] {
        let error = spirvana_core::assemble(text.as_bytes(), &Default::default()).unwrap_err();
        assert_eq!(error.code, code, "{text}");
        assert!(error.help[0].contains(advice), "{text}: {:?}", error.help);
    }
}
