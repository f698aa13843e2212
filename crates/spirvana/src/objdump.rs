//! What a module records of where it came from.

use std::collections::HashMap;
use std::path::PathBuf;

use spirvana_core::{Binary, SourceFile, strings};
use spirvana_grammar::{Op, ShaderDebug};

use crate::Result;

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
            .collect();
        if path.as_os_str().is_empty() {
            "unnamed".into()
        } else {
            path
        }
    }
}

/// Reads the provenance of a module, which need not be valid.
///
/// # Errors
/// [`crate::ErrorKind::Binary`] if the words do not follow the grammar.
pub fn provenance(words: &[u32]) -> Result<Provenance> {
    let binary = Binary::parse(words)?;
    let (mut found, mut positions) = (Provenance::default(), HashMap::new());
    for file in SourceFile::all(&binary) {
        let name = file
            .name
            .map(|name| String::from_utf8_lossy(name).into_owned())
            .filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| format!("unnamed-{}.hlsl", found.sources.len()));
        let position = *positions.entry(name.clone()).or_insert_with(|| {
            found.sources.push(Source {
                name,
                text: Vec::new(),
            });
            found.sources.len() - 1
        });
        // A file may be named several times, and embedded once.
        if found.sources[position].text.is_empty() {
            found.sources[position].text = file.text();
        }
    }

    let mut processes = Vec::new();
    for inst in binary
        .instructions()
        .take_while(|inst| inst.op != Op::Function)
    {
        match inst.op {
            Op::EntryPoint => found.entry_points.push(inst.string(2).into()),
            Op::ModuleProcessed => processes.push(inst.string(0).into()),
            Op::ExtInst
                if inst.set() == Some(ShaderDebug::SET)
                    && inst.arg(1) == ShaderDebug::DebugEntryPoint.0 =>
            {
                let arguments = binary
                    .definition(inst.arg(5))
                    .filter(|definition| definition.op == Op::String);
                found
                    .commands
                    .extend(arguments.map(|string| strings::decode(string.args()).into()));
            }
            _ => {}
        }
    }
    if found.commands.is_empty() {
        found.commands = processes;
    }
    Ok(found)
}
