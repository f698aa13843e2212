//! A program whose shaders were optimised by `build.rs`. It does not link Spirvana itself.

const GREY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/grey.spv"));

fn main() {
    println!("grey.spv has {} bytes", GREY.len());
}

#[test]
fn the_embedded_shader_is_optimised_and_stripped() {
    let text = spirvana::disassemble(
        &spirvana::words_from_bytes(GREY).unwrap(),
        &Default::default(),
    )
    .unwrap();
    assert!(
        text.contains("OpConstant %float 0.5")
            && !text.contains("OpFAdd")
            && !text.contains("OpName"),
        "{text}"
    );
}
