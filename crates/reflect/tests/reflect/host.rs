//! Host structures. The compiler that builds these tests checks the Rust ones.

use std::process::Command;

use spirvana_reflect::Language;

use crate::*;

/// Names that are no identifiers or that repeat, and members that no host type lies as.
const AWKWARD: &str = r#"OpName %inner "u32"  OpName %outer "*/ #error \"x\"
"
    OpName %same "u32"  OpMemberName %inner 0 "self"  OpMemberName %inner 1 "class"
    OpMemberName %outer 0 "2 é"  OpMemberName %outer 1 "__x"  OpMemberName %outer 2 "x"
    OpMemberName %outer 3 "INT8_MAX"  OpMemberName %outer 4 "uint8_t"  OpMemberName %outer 5 "_pad0"
    OpMemberDecorate %inner 0 Offset 0  OpMemberDecorate %inner 1 Offset 8
    OpMemberDecorate %same 0 Offset 4  OpMemberDecorate %huge 0 Offset 4000000000
    OpMemberDecorate %outer 0 Offset 16  OpMemberDecorate %outer 1 Offset 28
    OpMemberDecorate %outer 2 Offset 0  OpMemberDecorate %outer 3 Offset 33
    OpMemberDecorate %outer 4 Offset 48  OpMemberDecorate %outer 4 MatrixStride 16
    OpMemberDecorate %outer 5 Offset 112  OpMemberDecorate %outer 6 Offset 112
    OpDecorate %matrices ArrayStride 32
    %inner = OpTypeStruct %double %float  %same = OpTypeStruct %int  %empty = OpTypeStruct
    %matrices = OpTypeArray %mat2x3 %n2  %huge = OpTypeStruct %int
    %outer = OpTypeStruct %inner %float %same %int %matrices %bool %empty
    %p = OpTypePointer Uniform %outer  %v = OpVariable %p Uniform
    %q = OpTypePointer Uniform %huge  %w = OpVariable %q Uniform"#;

fn written(language: Language) -> String {
    let pipeline = try_reflect(&[SAMPLE, AWKWARD], &Options::default()).unwrap();
    pipeline.host_structs(language)
}

#[test]
fn c_is_as_recorded() {
    expect_file("structs.h", &written(Language::C));
}

#[test]
fn rust_is_as_recorded_and_compiles() {
    let text = written(Language::Rust);
    expect_file("structs.rs.txt", &text);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("structs.rs"), text).unwrap();
    let output = Command::new("rustc")
        .args(["--edition=2024", "--crate-type=lib", "--emit=metadata"])
        .args(["-Dwarnings", "--out-dir"])
        .args([folder.path(), &folder.path().join("structs.rs")])
        .output()
        .unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{messages}");
}
