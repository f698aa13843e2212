//! Renders the types that give the grammar's tokens Rust names.

use serde_json::Value;

use super::source::{Grammar, list, number, strings, text};

pub fn render(grammar: &Grammar) -> String {
    let opcodes = grammar
        .instructions
        .iter()
        .map(|instruction| &text(instruction, "opname")["Op".len()..]);
    let kinds = grammar.kinds.iter().map(|kind| text(kind, "kind"));
    let sets = grammar.sets.iter().map(|set| set.name);
    let mut code = [
        dense("An opcode, named without its `Op`.", "Op", "u16", opcodes),
        dense(
            "What an operand is. `Continued` marks the later words of a long operand.",
            "OperandKind",
            "u8",
            kinds,
        ),
        dense(
            "The specification's section for an opcode.",
            "Class",
            "u8",
            grammar.classes.iter().map(String::as_str),
        ),
        dense(
            "An extension.",
            "Extension",
            "u16",
            grammar.extensions.iter().map(|name| &name["SPV_".len()..]),
        ),
        dense(
            "An extended instruction set.",
            "ExtSet",
            "u8",
            sets.chain(["OtherNonSemantic"]),
        ),
    ]
    .concat();

    for kind in &grammar.kinds {
        let name = text(kind, "kind");
        let enumerants = list(kind, "enumerants");
        match text(kind, "category") {
            "ValueEnum" => code += &constants("value_enum", name, enumerants, "enumerant", "value"),
            "BitEnum" => code += &constants("bit_enum", name, enumerants, "enumerant", "value"),
            _ => {}
        }
    }
    for set in &grammar.sets {
        code += &constants(
            "extended_set",
            set.name,
            &set.instructions,
            "opname",
            "opcode",
        );
    }
    code
}

fn dense<'a>(
    doc: &str,
    name: &str,
    representation: &str,
    variants: impl Iterator<Item = &'a str>,
) -> String {
    let variants: String = variants
        .map(|variant| format!("    {variant},\n"))
        .collect();
    format!("dense_enum! {{ \"{doc}\" {name}: {representation} {{\n{variants}}} }}\n\n")
}

fn constants(shape: &str, name: &str, tokens: &[Value], name_key: &str, value_key: &str) -> String {
    let mut rows = String::new();
    for token in tokens {
        for spelling in std::iter::once(text(token, name_key)).chain(strings(token, "aliases")) {
            // An identifier cannot start with a digit, so `2D` becomes `Dim2D`.
            let prefix = if spelling.starts_with(|first: char| first.is_ascii_digit()) {
                name
            } else {
                ""
            };
            rows += &format!("    {prefix}{spelling} = {},\n", number(token, value_key));
        }
    }
    format!("{shape}! {{ {name} {{\n{rows}}} }}\n\n")
}
