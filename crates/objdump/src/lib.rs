//! What a module records of where it came from.

#![warn(missing_docs)]

use std::collections::HashMap;
use std::path::PathBuf;

use spirvana_core::{Binary, Instruction, Result, SourceFile, strings};
use spirvana_grammar::views::shader_debug::DebugEntryPoint;
use spirvana_grammar::views::{EntryPoint, ExtInst, ModuleProcessed};
use spirvana_grammar::{Op, ShaderDebug};

/// The name of an entry point follows its function.
const ENTRY_POINT_NAME: usize = EntryPoint::FUNCTION + 1;

/// The sources, entry points and compiler commands of a module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Provenance {
    /// Each source file once, in the module's order.
    pub sources: Vec<Source>,
    /// The name of each entry point.
    pub entry_points: Vec<String>,
    /// The compiler's arguments, from `DebugEntryPoint` or else `OpModuleProcessed`.
    pub commands: Vec<String>,
}

/// A source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// What the module calls it, which may be any text, or `unnamed-N.hlsl` if it has no name.
    pub name: String,
    /// Its bytes; none if the module only names it.
    pub text: Vec<u8>,
}

impl Source {
    /// The name as a path that stays below any folder that it is joined to, on every system.
    pub fn relative_path(&self) -> PathBuf {
        let is_plain = |c: char| !c.is_control() && !r#"<>:"|?*"#.contains(c);
        let parts = self
            .name
            .split(['/', '\\'])
            .filter(|part| !part.trim_matches(['.', ' ']).is_empty());
        let path: PathBuf = parts
            .map(|part| part.replace(|c| !is_plain(c), "_"))
            .map(|part| {
                if is_device(&part) {
                    format!("_{part}")
                } else {
                    part
                }
            })
            .collect();
        if path.as_os_str().is_empty() {
            "unnamed".into()
        } else {
            path
        }
    }
}

/// Whether a file of this name would be a device, as `nul.glsl` is in every folder on Windows.
fn is_device(name: &str) -> bool {
    if !cfg!(windows) {
        return false;
    }
    let stem = name.split_once('.').map_or(name, |(stem, _)| stem);
    let stem = stem.trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    match port {
        Some(number) => number.parse().is_ok_and(char::is_numeric),
        None => ["AUX", "CON", "CONIN$", "CONOUT$", "NUL", "PRN"].contains(&stem.as_str()),
    }
}

/// Reads the provenance of a module, which need not be valid.
///
/// # Errors
/// [`ErrorKind::Binary`](spirvana_core::ErrorKind::Binary) if the words do not follow the grammar.
pub fn provenance(words: &[u32]) -> Result<Provenance> {
    let binary = Binary::parse(words)?;
    let mut entry_points = Vec::new();
    let mut processes = Vec::new();
    let mut commands = Vec::new();
    for inst in binary.instructions() {
        match inst.op {
            Op::EntryPoint => entry_points.push(inst.string(ENTRY_POINT_NAME).into()),
            Op::ModuleProcessed => processes.push(inst.string(ModuleProcessed::PROCESS).into()),
            Op::ExtInst => commands.extend(compiler_arguments(inst)),
            Op::Function => break,
            _ => {}
        }
    }
    if commands.is_empty() {
        commands = processes;
    }
    Ok(Provenance {
        sources: sources(&binary),
        entry_points,
        commands,
    })
}

/// The command line that `inst` records, if it is a `DebugEntryPoint`.
fn compiler_arguments(inst: Instruction) -> Option<String> {
    let number = ExtInst::read(inst.args()).number;
    if inst.set() != Some(ShaderDebug::SET) || number != ShaderDebug::DebugEntryPoint.0 {
        return None;
    }
    let arguments = DebugEntryPoint::read(inst.args()).command_line_arguments;
    let string = inst.binary().definition(arguments)?;
    (string.op == Op::String).then(|| strings::decode(string.args()).into())
}

/// Each source file once. A module may name a file several times, and embed it at any of them.
fn sources(binary: &Binary) -> Vec<Source> {
    let mut sources = Vec::new();
    let mut positions = HashMap::new();
    for file in SourceFile::all(binary) {
        let name = match file.name {
            None | Some([]) => format!("unnamed-{}.hlsl", sources.len()),
            Some(name) => String::from_utf8_lossy(name).into_owned(),
        };
        let position = *positions.entry(name.clone()).or_insert(sources.len());
        if position == sources.len() {
            sources.push(Source {
                name,
                text: Vec::new(),
            });
        }
        if sources[position].text.is_empty() {
            sources[position].text = file.text();
        }
    }
    sources
}
