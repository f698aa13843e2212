//! Reads the grammar files.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use crate::Result;

/// What the grammar files do not say about each extended set: our name for it, its file, and its
/// import name. An import name that ends in a dot is followed by a version number.
const EXTENDED_SETS: [(&str, &str, &str); 17] = [
    ("Glsl", "glsl.std.450", "GLSL.std.450"),
    ("OpenCl", "opencl.std.100", "OpenCL.std"),
    (
        "AmdVertexParameter",
        "spv-amd-shader-explicit-vertex-parameter",
        "SPV_AMD_shader_explicit_vertex_parameter",
    ),
    (
        "AmdMinMax",
        "spv-amd-shader-trinary-minmax",
        "SPV_AMD_shader_trinary_minmax",
    ),
    ("AmdGcn", "spv-amd-gcn-shader", "SPV_AMD_gcn_shader"),
    (
        "AmdBallot",
        "spv-amd-shader-ballot",
        "SPV_AMD_shader_ballot",
    ),
    ("LegacyDebug", "debuginfo", "DebugInfo"),
    (
        "OpenClDebug",
        "opencl.debuginfo.100",
        "OpenCL.DebugInfo.100",
    ),
    (
        "ShaderDebug",
        "nonsemantic.shader.debuginfo",
        "NonSemantic.Shader.DebugInfo.",
    ),
    (
        "GraphDebug",
        "nonsemantic.graph.debuginfo",
        "NonSemantic.Graph.DebugInfo.",
    ),
    (
        "ClspvReflection",
        "nonsemantic.clspvreflection",
        "NonSemantic.ClspvReflection.",
    ),
    (
        "VkspReflection",
        "nonsemantic.vkspreflection",
        "NonSemantic.VkspReflection.",
    ),
    (
        "DebugPrintf",
        "nonsemantic.debugprintf",
        "NonSemantic.DebugPrintf",
    ),
    (
        "DebugBreak",
        "nonsemantic.debugbreak",
        "NonSemantic.DebugBreak",
    ),
    ("Tosa", "tosa.001000.1", "TOSA.001000.1"),
    (
        "ArmMotionEngine",
        "arm.motion-engine.100",
        "Arm.MotionEngine.100",
    ),
    (
        "ArmMl",
        "arm.experimental-ml-operations",
        "Arm.ExperimentalMLOperations.",
    ),
];

/// Extensions that add no token, so no grammar mentions them.
const TOKENLESS_EXTENSIONS: [&str; 4] = [
    "SPV_AMD_gpu_shader_half_float",
    "SPV_AMD_gpu_shader_int16",
    "SPV_EXT_relaxed_printf_string_address_space",
    "SPV_KHR_non_semantic_info",
];

pub struct Grammar {
    pub instructions: Vec<Value>,
    pub sets: Vec<ExtendedSet>,
    /// The core's operand kinds, then those of each extended set with the set's name in front.
    pub kinds: Vec<Value>,
    pub classes: BTreeSet<String>,
    pub extensions: BTreeSet<String>,
    /// Number, vendor and tool.
    pub generators: Vec<(u16, String, String)>,
}

pub struct ExtendedSet {
    pub name: &'static str,
    pub import: &'static str,
    pub revision: u64,
    pub instructions: Vec<Value>,
}

impl Grammar {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut core: Value = serde_json::from_str(&read(folder, "spirv.core.grammar.json")?)?;
        super::overlay::apply(&mut core)?;
        let mut kinds = list(&core, "operand_kinds").to_vec();
        kinds.push(json!({ "kind": "Continued", "category": "Literal" }));
        let mut sets = Vec::new();
        for (name, file, import) in EXTENDED_SETS {
            let mut set: Value =
                serde_json::from_str(&read(folder, &format!("extinst.{file}.grammar.json"))?)?;
            let own_kinds: Vec<String> = list(&set, "operand_kinds")
                .iter()
                .map(|kind| text(kind, "kind").into())
                .collect();
            prefix_kinds(&mut set, &own_kinds, name);
            kinds.extend_from_slice(list(&set, "operand_kinds"));
            let instructions = sorted(list(&set, "instructions"), "opcode");
            sets.push(ExtendedSet {
                name,
                import,
                revision: set["revision"].as_u64().unwrap_or(1),
                instructions,
            });
        }
        for kind in &mut kinds {
            kind["enumerants"] = sorted(list(kind, "enumerants"), "value").into();
        }

        let instructions = sorted(list(&core, "instructions"), "opcode");
        let tokens = (instructions.iter())
            .chain(sets.iter().flat_map(|set| &set.instructions))
            .chain(kinds.iter().flat_map(|kind| list(kind, "enumerants")));
        let extensions = tokens
            .flat_map(|token| strings(token, "extensions"))
            .chain(TOKENLESS_EXTENSIONS);
        Ok(Self {
            extensions: extensions.map(String::from).collect(),
            classes: instructions.iter().map(class).collect(),
            generators: generators(&read(folder, "spir-v.xml")?)?,
            instructions,
            sets,
            kinds,
        })
    }
}

fn read(folder: &Path, file: &str) -> Result<String> {
    let path = folder.join(file);
    Ok(std::fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?)
}

/// Several sets declare kinds of the same name, with different values.
fn prefix_kinds(value: &mut Value, own_kinds: &[String], set: &str) {
    match value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| prefix_kinds(item, own_kinds, set)),
        Value::Object(fields) => {
            if let Some(Value::String(kind)) = fields.get_mut("kind")
                && own_kinds.contains(kind)
            {
                *kind = format!("{set}{}", kind.trim_start_matches("Debug"));
            }
            fields
                .values_mut()
                .for_each(|field| prefix_kinds(field, own_kinds, set));
        }
        _ => {}
    }
}

fn generators(registry: &str) -> Result<Vec<(u16, String, String)>> {
    let document = roxmltree::Document::parse(registry)?;
    let vendors = document
        .descendants()
        .filter(|node| node.has_tag_name("id"));
    vendors
        .map(|node| {
            let field = |name| node.attribute(name).unwrap_or_default().to_string();
            Ok((field("value").parse()?, field("vendor"), field("tool")))
        })
        .collect()
}

fn sorted(items: &[Value], key: &str) -> Vec<Value> {
    let mut items = items.to_vec();
    items.sort_by_key(|item| number(item, key));
    items
}

pub fn list<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key].as_array().map_or(&[], Vec::as_slice)
}

pub fn strings<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    list(value, key).iter().filter_map(Value::as_str)
}

pub fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

/// A number, which the grammars write as a number, as decimal text or as hexadecimal text.
pub fn number(value: &Value, key: &str) -> u64 {
    let text = text(value, key);
    let parsed = text
        .strip_prefix("0x")
        .map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16));
    value[key]
        .as_u64()
        .or(parsed.ok())
        .unwrap_or_else(|| panic!("no number under '{key}' in {value}"))
}

/// The instruction's printing class as an identifier.
pub fn class(instruction: &Value) -> String {
    match text(instruction, "class") {
        "@exclude" | "" => "Other".into(),
        class => class.replace("_and_", "And").replace(['-', '_'], ""),
    }
}
