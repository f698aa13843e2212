//! Writes host structures as Rust items, for a module of their own or for `include!`.

use super::{Element, HostType, Item};

const PREAMBLE: &str = "// Written by `spirvana reflect --emit rust`. Do not edit.\n";
const ALLOW: &str = "#[allow(dead_code, non_camel_case_types, non_snake_case)]\n";

pub(super) fn write(items: &[Item]) -> String {
    let mut text = PREAMBLE.to_owned();
    for item in items {
        text.push('\n');
        match item {
            Item::Struct { name, size, fields } => {
                text += "#[repr(C)]\n#[derive(Clone, Copy, Debug)]\n";
                text += &format!("{ALLOW}pub struct {name} {{\n");
                for field in fields {
                    let ty = type_name(&field.ty);
                    text += &format!("    pub {}: {ty},{}\n", field.name, remark(&field.ty));
                }
                text += "}\nconst _: () = {\n";
                text += &format!("    assert!(::core::mem::size_of::<{name}>() == {size});\n");
                for field in fields.iter().filter(|field| !field.is_padding) {
                    let offset = format!("::core::mem::offset_of!({name}, {})", field.name);
                    text += &format!("    assert!({offset} == {});\n", field.offset);
                }
                text += "};\n";
            }
            Item::Tail {
                name,
                element,
                offset,
                stride,
            } => {
                text += "/// An element of the unsized array that ends a block.\n";
                let ty = type_name(element);
                text += &format!("{ALLOW}pub type {name} = {ty};{}\n", remark(element));
                for number in [offset, stride] {
                    text += "#[allow(dead_code)]\n";
                    text += &format!("pub const {}: usize = {};\n", number.name, number.value);
                }
                let size = format!("::core::mem::size_of::<{name}>()");
                text += &format!("const _: () = assert!({size} == {});\n", stride.name);
            }
            Item::Remark(remark) => text += &format!("// {remark}\n"),
        }
    }
    text
}

fn type_name(ty: &HostType) -> String {
    let mut text = "[".repeat(ty.lengths.len());
    text += &match &ty.element {
        Element::Unsigned { bits } => format!("u{bits}"),
        Element::Signed { bits } => format!("i{bits}"),
        Element::Float { bits } => format!("f{bits}"),
        Element::Struct(name) => name.clone(),
    };
    for length in &ty.lengths {
        text += &format!("; {length}]");
    }
    text
}

fn remark(ty: &HostType) -> String {
    ty.remark
        .map_or(String::new(), |remark| format!(" // {remark}"))
}
