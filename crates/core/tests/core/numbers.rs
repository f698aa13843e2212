use spirvana_core::{AssembleOptions, assemble};

use crate::{plain, reprint, words};

fn constant(ty: &str, literal: &str) -> String {
    format!("%t = OpType{ty} %c = OpConstant %t {literal}")
}

fn printed(ty: &str, literal: &str) -> String {
    let text = reprint(&constant(ty, literal), plain());
    text.lines()
        .last()
        .unwrap()
        .splitn(5, ' ')
        .last()
        .unwrap()
        .to_owned()
}

#[test]
fn literals_have_the_right_bits_and_print_back() {
    let cases: &[(&str, &str, &[u32], &str)] = &[
        ("Int 8 1", "0xff", &[!0], "-1"),
        ("Int 16 0", "010", &[8], "8"),
        ("Int 32 0", "100000000", &[100_000_000], "100000000"),
        (
            "Int 64 1",
            "-9223372036854775808",
            &[0, 1 << 31],
            "-9223372036854775808",
        ),
        (
            "Int 64 0",
            "0xffffffffffffffff",
            &[!0, !0],
            "18446744073709551615",
        ),
        ("Int 128 0", "!1 !2 !3 !4", &[1, 2, 3, 4], "!1 !2 !3 !4"),
        ("Float 32", "0.1", &[0x3DCC_CCCD], "0.100000001"),
        ("Float 32", "-0", &[1 << 31], "-0"),
        ("Float 32", "1e9", &[0x4E6E_6B28], "1e+09"),
        ("Float 32", "100", &[0x42C8_0000], "100"),
        ("Float 32", "0x1p-10", &[0x3A80_0000], "0.0009765625"),
        ("Float 32", "1e-4", &[0x38D1_B717], "9.99999975e-05"),
        ("Float 32", "0x.8p-148", &[1], "0x1p-149"),
        ("Float 32", "0x1.8p128", &[0x7FC0_0000], "0x1.8p+128"),
        (
            "Float 32",
            "-0x1p99999999999999999999",
            &[0xFF80_0000],
            "-0x1p+128",
        ),
        (
            "Float 64",
            "0.1",
            &[0x9999_999A, 0x3FB9_9999],
            "0.10000000000000001",
        ),
        ("Float 16", "1.99999", &[0x3FFF], "0x1.ffcp+0"),
        ("Float 16 BFloat16KHR", "1", &[0x3F80], "0x1p+0"),
        ("Float 8 Float8E4M3EXT", "448", &[0x7E], "0x1.cp+8"),
        ("Float 8 Float8E4M3EXT", "1e-40", &[0], "0x0p+0"),
        ("Float 6 Float6E2M3EXT", "5", &[0x1A], "0x1.4p+2"),
        ("Float 4 Float4E2M1EXT", "0x1p-1", &[1], "0x1p-1"),
        ("Float 8 Float8UnsignedE8M0EXT", "8", &[0x82], "0x1p+3"),
        ("Float 8 MXInt8EXT", "-2", &[0x80], "-0x1p+1"),
    ];
    for &(ty, literal, bits, text) in cases {
        assert!(
            words(&constant(ty, literal)).ends_with(bits),
            "{ty} {literal}"
        );
        assert_eq!(printed(ty, literal), text);
    }
}

#[test]
fn refuses_what_a_type_cannot_hold() {
    let cases = [
        ("Int 8 1", "128 -129 0x100 +0xff"),
        ("Int 32 0", "-1 -0 4294967296 08 0x 1.0"),
        ("Int 64 0", "18446744073709551616"),
        ("Int 128 0", "0"),
        ("Float 32", "3.5e38 inf nan 1e 1f 0x1 0x1p 0x1.2.3p0 --1"),
        ("Float 16", "65536"),
        ("Float 8", "1"),
        ("Float 8 Float8E4M3EXT", "449 0x1p9"),
        ("Float 4 Float4E2M1EXT", "6.5"),
        ("Float 8 Float8UnsignedE8M0EXT", "0 3 -1"),
        ("Float 8 MXInt8EXT", "2 0.3 0x1p-7"),
    ];
    for (ty, literals) in cases {
        for literal in literals.split(' ') {
            let result = assemble(
                constant(ty, literal).as_bytes(),
                &AssembleOptions::default(),
            );
            assert_eq!(
                result.map_err(|error| error.code),
                Err("bad-number"),
                "{ty} {literal}"
            );
        }
    }
}

#[test]
fn every_narrow_float_round_trips() {
    let types = [
        "8 Float8E4M3EXT",
        "8 Float8E5M2EXT",
        "6 Float6E2M3EXT",
        "6 Float6E3M2EXT",
        "4 Float4E2M1EXT",
        "8 MXInt8EXT",
    ];
    for (ty, width) in types.map(|ty| (format!("Float {ty}"), ty[..1].parse::<u32>().unwrap())) {
        for bits in 0..1 << width {
            assert_eq!(
                words(&constant(&ty, &printed(&ty, &format!("!{bits}")))).last(),
                Some(&bits),
                "{ty}"
            );
        }
    }
}
