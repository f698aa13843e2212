//! What makes a module a side file.
//!
//! A side file holds every instruction of the shipped module, word for word and in order, with the
//! debug information among them. One string marks it. That string's id is the shipped module's id
//! bound, and all that was added with an id has a higher one. So the shipped module, and with it
//! the offset of each instruction, can be told from the side file alone.

use spirvana_core::{Binary, Header, Instruction};
use spirvana_grammar::views::TypeForwardPointer;
use spirvana_grammar::{Class, Op};

use crate::{Diagnostic, Error, ErrorKind, Result};

/// How the marker's text starts.
const TITLE: &str = "Spirvana side file ";
const VERSION: &str = "1";

/// What the marking string says of the shipped module.
pub(crate) struct Marker {
    /// The string's own id.
    pub bound: u32,
    /// How many capabilities and extensions it declares. The side file may need more after those.
    capabilities: usize,
    extensions: usize,
    /// Shows whether a tool has since changed the side file.
    checksum: u64,
}

impl Marker {
    /// The one for the side file of `shipped`.
    #[cfg(feature = "opt")]
    pub fn of(shipped: &Binary) -> Self {
        let count = |op| shipped.instructions().filter(|inst| inst.op == op).count();
        Self {
            bound: shipped.header.bound,
            capabilities: count(Op::Capability),
            extensions: count(Op::Extension),
            checksum: checksum(shipped.words()),
        }
    }

    #[cfg(feature = "opt")]
    pub fn text(&self) -> String {
        format!(
            "{TITLE}{VERSION} capabilities={} extensions={} checksum={:016x}",
            self.capabilities, self.extensions, self.checksum
        )
    }

    pub fn is_marker(inst: Instruction) -> bool {
        inst.op == Op::String
            && spirvana_core::strings::bytes(inst.args()).starts_with(TITLE.as_bytes())
    }

    /// That of `module`, if it is a side file.
    pub fn find(module: &Binary) -> Result<Option<Self>> {
        let mut declarations = module
            .instructions()
            .take_while(|inst| inst.op != Op::Function);
        let Some(inst) = declarations.find(|&inst| Self::is_marker(inst)) else {
            return Ok(None);
        };
        let text = inst.string(spirvana_grammar::views::String::STRING);
        let mut fields = text[TITLE.len()..].split(' ');
        let version = fields.next().expect("splitting gives at least one field");
        if version != VERSION {
            let problem = format!("the side file has version {version}, not {VERSION}");
            return Err(refusal(problem, "read it with the Spirvana that wrote it"));
        }
        let marker = Self::parse(inst.id(), fields).ok_or_else(changed)?;
        Ok(Some(marker))
    }

    fn parse<'a>(bound: u32, mut fields: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut value_after = |key: &str| fields.next()?.strip_prefix(key);
        Some(Self {
            bound,
            capabilities: value_after("capabilities=")?.parse().ok()?,
            extensions: value_after("extensions=")?.parse().ok()?,
            checksum: u64::from_str_radix(value_after("checksum=")?, 16).ok()?,
        })
    }

    /// The words of the shipped module, and the index in `side_file` of each of its instructions.
    pub fn shipped_module(&self, side_file: &Binary) -> Result<(Vec<u32>, Vec<usize>)> {
        let header = Header {
            bound: self.bound,
            ..side_file.header
        };
        let mut words = header.words().to_vec();
        let mut origins = Vec::new();
        let mut capabilities = 0..self.capabilities;
        let mut extensions = 0..self.extensions;
        for inst in side_file.instructions() {
            let was_shipped = match inst.op {
                Op::Capability => capabilities.next().is_some(),
                Op::Extension => extensions.next().is_some(),
                _ => !is_added(inst, |id| id < self.bound),
            };
            if was_shipped {
                words.extend(inst.words());
                origins.push(inst.index());
            }
        }
        if checksum(&words) != self.checksum {
            return Err(changed());
        }
        Ok((words, origins))
    }
}

/// Whether `inst` is there only for debugging, given which ids the shipped module has.
pub(crate) fn is_added(inst: Instruction, is_shipped: impl Fn(u32) -> bool) -> bool {
    if inst.id() != 0 {
        return !is_shipped(inst.id());
    }
    match inst.op {
        Op::TypeForwardPointer => !is_shipped(inst.arg(TypeForwardPointer::POINTER_TYPE)),
        op => op.info().class == Class::Debug,
    }
}

/// FNV-1a over words. It is spelt out here because files keep it, and the hashes of libraries
/// differ between hosts and releases.
fn checksum(words: &[u32]) -> u64 {
    const OFFSET_BASIS: u64 = 0xCBF2_9CE4_8422_2325;
    const PRIME: u64 = 0x100_0000_01B3;
    let step = |hash: u64, &word: &u32| (hash ^ u64::from(word)).wrapping_mul(PRIME);
    words.iter().fold(OFFSET_BASIS, step)
}

fn changed() -> Error {
    refusal(
        "the side file was changed after it was written".into(),
        "it no longer tells what was shipped; `opt --split-debug` writes a new pair",
    )
}

fn refusal(problem: String, advice: &str) -> Error {
    let diagnostic = Diagnostic::error("side-file", problem).with_help(advice.to_owned());
    Error::new(ErrorKind::Binary, [diagnostic])
}
