//! Writes host structures as a header for C and C++.

use super::{Element, HostType, Item};

const PREAMBLE: &str = "\
/* Written by `spirvana reflect --emit c`. Do not edit. */

#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>
";

pub(super) fn write(items: &[Item]) -> String {
    let mut text = PREAMBLE.to_owned();
    for item in items {
        text.push('\n');
        match item {
            Item::Struct { name, size, fields } => {
                text += &format!("typedef struct {name} {{\n");
                for field in fields {
                    text += &format!("    {}\n", declaration(&field.name, &field.ty));
                }
                text += &format!("}} {name};\n");
                text += &check(&format!("sizeof({name})"), *size);
                for field in fields.iter().filter(|field| !field.is_padding) {
                    text += &check(&format!("offsetof({name}, {})", field.name), field.offset);
                }
            }
            Item::Tail {
                name,
                element,
                offset,
                stride,
            } => {
                text += "/* An element of the unsized array that ends a block. */\n";
                text += &format!("typedef {}\n", declaration(name, element));
                for number in [offset, stride] {
                    text += &format!("enum {{ {} = {} }};\n", number.name, number.value);
                }
                text += &check(&format!("sizeof({name})"), stride.value);
            }
            Item::Remark(remark) => text += &format!("/* {remark} */\n"),
        }
    }
    text
}

fn check(expression: &str, value: u64) -> String {
    format!("static_assert({expression} == {value}, \"not the shader's layout\");\n")
}

fn declaration(name: &str, ty: &HostType) -> String {
    let mut text = match &ty.element {
        Element::Unsigned { bits } => format!("uint{bits}_t {name}"),
        Element::Signed { bits } => format!("int{bits}_t {name}"),
        Element::Float { bits: 32 } => format!("float {name}"),
        Element::Float { .. } => format!("double {name}"),
        // With `struct`, C++ lets a field have the name of a type.
        Element::Struct(structure) => format!("struct {structure} {name}"),
    };
    for length in ty.lengths.iter().rev() {
        text += &format!("[{length}]");
    }
    match ty.remark {
        Some(remark) => format!("{text}; /* {remark} */"),
        None => text + ";",
    }
}
