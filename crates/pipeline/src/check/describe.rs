//! Types as text, which is both what messages show and how types of two modules are compared.

use spirvana_ir::prelude::*;

/// Structures can repeat each other beyond counting, so a description stops at this many bytes.
const LONGEST: usize = 1000;
/// Stands for a length that specialization or the host decides.
const OPEN_LENGTH: &str = "[]";

/// A type, as in `vec3<f32>[2]`.
pub fn describe(module: &Module, ty: Id) -> String {
    enum Next {
        Type(Id),
        Text(String),
    }
    let mut text = String::new();
    let mut pending = vec![Next::Type(ty)];
    while text.len() < LONGEST
        && let Some(next) = pending.pop()
    {
        let ty = match next {
            Next::Type(ty) => ty,
            Next::Text(piece) => {
                text += &piece;
                continue;
            }
        };
        let mut enclose =
            |part, end: &str| pending.extend([Next::Text(end.into()), Next::Type(part)]);
        let start = match module.type_info(ty) {
            Type::Int {
                width,
                signed: true,
            } => format!("i{width}"),
            Type::Int { width, .. } => format!("u{width}"),
            Type::Float { width, .. } => format!("f{width}"),
            Type::Vector { component, count } => {
                enclose(component, ">");
                format!("vec{count}<")
            }
            Type::Matrix { column, count } => {
                enclose(module.scalar_type(column), ">");
                format!("mat{count}x{}<", module.lane_count(column))
            }
            Type::Array { element, .. } | Type::RuntimeArray { element } => {
                match module.part_count(ty) {
                    Some(count) => enclose(element, &format!("[{count}]")),
                    None => enclose(element, OPEN_LENGTH),
                }
                String::new()
            }
            Type::Struct { members } => {
                let mut end = "}";
                for member in members.iter().rev() {
                    enclose(member, end);
                    end = ", ";
                }
                if members.is_empty() { "{}" } else { "{" }.into()
            }
            _ => module.op(ty).to_string(),
        };
        text += &start;
    }
    text
}

/// Whether the types with these descriptions may be equivalent, once their lengths are known.
pub fn may_be_equivalent(first: &str, second: &str) -> bool {
    let without_lengths = |text: &str| -> String {
        let outside_brackets = text.split(['[', ']']).step_by(2);
        outside_brackets.collect::<Vec<_>>().join(OPEN_LENGTH)
    };
    let is_open = first.contains(OPEN_LENGTH) || second.contains(OPEN_LENGTH);
    first == second || is_open && without_lengths(first) == without_lengths(second)
}
