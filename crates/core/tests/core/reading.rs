use spirvana_core::ParseErrorKind::*;
use spirvana_core::{Binary, words_from_bytes};
use spirvana_grammar::{ExtSet, OperandKind};

use crate::words;

#[test]
fn reads_binaries_and_hex_dumps_in_either_byte_order() {
    let module = words("OpName %a \"name\"");
    let little: Vec<u8> = module.iter().flat_map(|word| word.to_le_bytes()).collect();
    let big: Vec<u8> = module.iter().flat_map(|word| word.to_be_bytes()).collect();
    let dumps: [String; 4] = [
        module.iter().map(|word| format!("{word:#x}, ")).collect(),
        module
            .iter()
            .map(|word| format!("{word:08X}\r\n"))
            .collect(),
        little.iter().map(|byte| format!("x{byte:x} ")).collect(),
        big.iter().map(|byte| format!("{byte:02x}")).collect(),
    ];
    for form in dumps.map(String::into_bytes).iter().chain([&little, &big]) {
        assert_eq!(
            Binary::parse(&words_from_bytes(form).unwrap())
                .unwrap()
                .words(),
            module
        );
    }
}

#[test]
fn says_why_bytes_are_not_words() {
    let cases: [(&[u8], &str); 3] = [
        (b"\x03\x02\x23\x07\0", "5 bytes"),
        (b"0x07230203,\n 10000", "2:2: this is not a hex number"),
        (b"OpCapability Shader\n", "assembly text"),
    ];
    for (bytes, message) in cases {
        assert!(
            words_from_bytes(bytes)
                .unwrap_err()
                .to_string()
                .contains(message),
            "{message}"
        );
    }
}

#[test]
fn says_why_words_are_not_a_module() {
    let cases = [
        ("!0", ZeroWordCount),
        ("!0x30000", Truncated),
        ("!0x1ffff", UnknownOpcode(0xFFFF)),
        ("!0x20000 1", ExtraWords(1)),
        ("!0x20001 1", MissingOperand(OperandKind::IdResult)),
        ("OpStore !1", MissingOperand(OperandKind::IdRef)),
        ("%a = OpPhi %t %b", MissingOperand(OperandKind::IdRef)),
        ("OpBranch !0", ZeroId),
        ("%a = OpLabel %a = OpLabel", Redefined(1)),
        ("OpExtension !0x41414141", UnterminatedString),
        (
            "OpStore %a %b !0x80000001",
            UnknownValue(OperandKind::MemoryAccess, 1 << 31),
        ),
        ("%t = OpTypeInt 64 0 %a = OpConstant %t !1", ShortLiteral),
        ("%a = OpConstant %t !1", NotANumberType(1)),
        ("OpSwitch %a %b !1 %b", BadSelector(1)),
        ("%a = OpSpecConstantOp %t !61 %b", BadSpecConstantOp(61)),
        ("%a = OpExtInst %t %s !1", NotASet(3)),
        (
            "%s = OpExtInstImport \"GLSL.std.450\" %a = OpExtInst %t %s !999",
            UnknownExtInst(ExtSet::Glsl, 999),
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(
            Binary::parse(&words(text)).err().map(|error| error.kind),
            Some(expected),
            "{text}"
        );
    }
}
