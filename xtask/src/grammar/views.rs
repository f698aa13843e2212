//! Renders the views, which give each instruction's operands a name, a position and a type.
//!
//! The same fields serve twice: as structs over plain words in `spirvana_grammar::views`, and as
//! the macro `with_fields_of!`, from which the IR makes structs over its handles.

use serde_json::Value;

use super::source::{Grammar, list, text};

/// The extended sets that get views, each with its module's name.
const SETS_WITH_VIEWS: [(&str, &str); 6] = [
    ("ClspvReflection", "clspv_reflection"),
    ("Glsl", "glsl"),
    ("GraphDebug", "graph_debug"),
    ("OpenCl", "opencl"),
    ("OpenClDebug", "opencl_debug"),
    ("ShaderDebug", "shader_debug"),
];

/// The operands of an extended instruction follow its set and its number.
const FIRST_EXTENDED_POSITION: usize = 2;

/// Our name for an operand where the grammar's is a Rust keyword or reads badly: opcode (or `*`),
/// theirs, ours.
const PREFERRED_NAMES: &[(&str, &str, &str)] = &[
    ("*", "type", "ty"),
    ("*", "use", "usage"),
    ("*", "macro", "definition"),
    ("*", "indexes", "indices"),
    ("*", "memory_access", "access"),
    ("*", "storage_class", "class"),
    ("*", "selection_control", "control"),
    ("*", "loop_control", "control"),
    ("*", "function_control", "control"),
    ("*", "merge_block", "merge"),
    ("*", "execution_model", "model"),
    ("*", "entry_point", "function"),
    ("OpStore", "object", "value"),
    ("OpArrayLength", "array_member", "member"),
    ("OpCopyObject", "operand", "value"),
    ("OpCopyLogical", "operand", "value"),
    ("OpFConvert", "float_value", "value"),
    ("OpCompositeConstruct", "constituents", "parts"),
    ("OpCompositeInsert", "object", "value"),
    ("OpVectorShuffle", "vector_1", "first"),
    ("OpVectorShuffle", "vector_2", "second"),
    ("OpVectorShuffle", "components", "lanes"),
    ("OpVectorInsertDynamic", "component", "value"),
    ("OpSelect", "object_1", "if_true"),
    ("OpSelect", "object_2", "if_false"),
    ("OpExtInst", "set", "import"),
    ("OpExtInst", "instruction", "number"),
    ("OpFunction", "function_type", "signature"),
    ("OpFunctionCall", "function", "callee"),
    ("OpBranch", "target_label", "target"),
    ("OpBranchConditional", "true_label", "if_true"),
    ("OpBranchConditional", "false_label", "if_false"),
    ("OpTypeImage", "ms", "multisampled"),
    ("OpTypeImage", "image_format", "format"),
    ("OpName", "name", "text"),
    ("OpMemberName", "type", "target"),
    ("OpMemberName", "name", "text"),
    ("OpMemoryModel", "addressing_model", "addressing"),
    ("OpMemoryModel", "memory_model", "memory"),
];

/// The grammar calls every id an `IdRef`. These name a block.
const BLOCK_OPERANDS: &[(&str, &str)] = &[
    ("OpBranch", "target"),
    ("OpBranchConditional", "if_true"),
    ("OpBranchConditional", "if_false"),
    ("OpSwitch", "default"),
    ("OpSelectionMerge", "merge"),
    ("OpLoopMerge", "merge"),
    ("OpLoopMerge", "continue_target"),
];

/// These name a function.
const FUNCTION_OPERANDS: &[(&str, &str)] = &[
    ("OpFunctionCall", "callee"),
    ("OpEntryPoint", "function"),
    ("OpExecutionMode", "function"),
    ("OpExecutionModeId", "function"),
];

/// Few callers read these, and a view that held them would borrow the module while a pass edits it.
const OMITTED_OPERANDS: &[(&str, &str)] = &[
    ("OpBranchConditional", "branch_weights"),
    ("OpEntryPoint", "name"),
];

/// The type of a field that holds all remaining words.
const WORDS: &str = "&'m [u32]";

/// Enumerations whose parameters differ so much by value that a view hands them on as words.
const KINDS_WITH_PARAMETER_FIELD: [&str; 2] = ["Decoration", "ExecutionMode"];

struct Field {
    name: String,
    /// In terms of `Id`, `Ids`, `Block` and `FunctionId`, which each user of the fields defines for
    /// itself.
    ty: String,
    position: usize,
}

pub fn render(grammar: &Grammar) -> String {
    let mut structs = String::new();
    let mut rules = String::new();
    for instruction in &grammar.instructions {
        let name = &text(instruction, "opname")["Op".len()..];
        let Some(body) = body(grammar, instruction, 0) else {
            continue;
        };
        structs += &format!("word_view! {{ {name} {body} }}\n");
        rules += &format!(
            "    ({name}, $then:ident, $($head:tt)*) => {{ $then! {{ $($head)* {body} }} }};\n"
        );
    }

    for (set_name, module) in SETS_WITH_VIEWS {
        let set = grammar
            .sets
            .iter()
            .find(|set| set.name == set_name)
            .expect("the set is one of ours");
        structs += &format!(
            "\npub mod {module} {{\n    use super::{{Block, Field, FunctionId, Id, Ids}};\n\n"
        );
        for instruction in &set.instructions {
            if let Some(body) = body(grammar, instruction, FIRST_EXTENDED_POSITION) {
                structs += &format!(
                    "    word_view! {{ {} {body} }}\n",
                    text(instruction, "opname")
                );
            }
        }
        structs += "}\n";
    }
    let attributes = "#[doc(hidden)]\n#[macro_export]";
    format!("{structs}\n{attributes}\nmacro_rules! with_fields_of {{\n{rules}}}\n")
}

/// The view's lifetime, if it needs one, and its fields. An instruction without operands has no
/// view.
fn body(grammar: &Grammar, instruction: &Value, first_position: usize) -> Option<String> {
    let fields = fields(grammar, instruction, first_position);
    if fields.is_empty() {
        return None;
    }
    let borrows = fields.iter().any(|field| field.ty.contains("'m"));
    let lifetime = if borrows { "<'m> " } else { "" };
    let rows = fields.iter().map(|Field { name, ty, position }| {
        format!("{name} {}: {ty} = {position}", name.to_uppercase())
    });
    Some(format!(
        "{lifetime}{{ {} }}",
        rows.collect::<Vec<_>>().join(", ")
    ))
}

/// The operands up to the first whose length varies. Those after it have no fixed position.
fn fields(grammar: &Grammar, instruction: &Value, first_position: usize) -> Vec<Field> {
    let opname = text(instruction, "opname");
    let is_result = |operand: &&Value| matches!(text(operand, "kind"), "IdResultType" | "IdResult");
    let operands = list(instruction, "operands").iter().skip_while(is_result);

    let mut fields: Vec<Field> = Vec::new();
    for (position, operand) in (first_position..).zip(operands) {
        let kind = grammar
            .kinds
            .iter()
            .find(|kind| kind["kind"] == operand["kind"])
            .expect("each kind is declared");
        if text(kind, "category") == "Composite" {
            // Lists of pairs, as in OpPhi and OpSwitch, have hand-written readers.
            break;
        }

        let mut name = field_name(opname, operand);
        if OMITTED_OPERANDS.contains(&(opname, &name)) {
            break;
        }
        if fields.iter().any(|field| field.name == name) {
            name += &format!("_{position}");
        }
        let ty = field_type(opname, &name, operand, kind);
        let is_list = ty.contains("'m");
        fields.push(Field { name, ty, position });

        if KINDS_WITH_PARAMETER_FIELD.contains(&text(kind, "kind")) {
            fields.push(Field {
                name: "parameters".into(),
                ty: WORDS.into(),
                position: position + 1,
            });
        }
        let has_parameters = list(kind, "enumerants")
            .iter()
            .any(|row| !list(row, "parameters").is_empty());
        if is_list || has_parameters {
            break;
        }
    }
    fields
}

fn field_name(opname: &str, operand: &Value) -> String {
    let described = match text(operand, "name") {
        "" => text(operand, "kind"),
        name => name,
    };
    let name = match described.split_once(',') {
        // The grammar spells out some lists, as in "Argument 0, Argument 1, ...".
        Some((first, _)) => snake_case(&first.replace(|c: char| c.is_ascii_digit(), " ")) + "s",
        None => snake_case(described),
    };

    let preferred = |wanted: &str| {
        PREFERRED_NAMES
            .iter()
            .find(|&&(op, theirs, _)| op == wanted && theirs == name)
    };
    match preferred(opname).or_else(|| preferred("*")) {
        Some((_, _, ours)) => ours.to_string(),
        None => name,
    }
}

fn field_type(opname: &str, name: &str, operand: &Value, kind: &Value) -> String {
    let kind_name = text(kind, "kind");
    let category = text(kind, "category");
    let is_many_words = matches!(kind_name, "LiteralString" | "LiteralContextDependentNumber");
    let one = match category {
        "Id" if BLOCK_OPERANDS.contains(&(opname, name)) => "Block".into(),
        "Id" if FUNCTION_OPERANDS.contains(&(opname, name)) => "FunctionId".into(),
        "Id" => "Id".into(),
        "BitEnum" | "ValueEnum" => format!("spirvana_grammar::{kind_name}"),
        _ => "u32".to_string(),
    };
    match text(operand, "quantifier") {
        "*" if category == "Id" => "Ids<'m>".into(),
        "*" => WORDS.into(),
        _ if is_many_words => WORDS.into(),
        // A mask that is left out is the empty mask.
        "?" if category != "BitEnum" => format!("Option<{one}>"),
        _ => one,
    }
}

fn snake_case(text: &str) -> String {
    let mut words = vec![String::new()];
    let mut previous = ' ';
    for character in text.chars() {
        let starts_word = character.is_uppercase() && previous.is_lowercase();
        if starts_word || !character.is_alphanumeric() {
            words.push(String::new());
        }
        if character.is_alphanumeric() {
            words
                .last_mut()
                .expect("there is a word from the start")
                .extend(character.to_lowercase());
        }
        previous = character;
    }
    words.retain(|word| !word.is_empty());
    words.join("_")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn operands_get_rust_names() {
        let named =
            |name: &str| field_name("OpAny", &json!({ "kind": "MemoryAccess", "name": name }));
        assert_eq!(named("'Sampled Image'"), "sampled_image");
        assert_eq!(named("RayQuery"), "ray_query");
        assert_eq!(named("Argument 0, Argument 1, ..."), "arguments");
        assert_eq!(named(""), "access");
    }
}
