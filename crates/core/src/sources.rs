//! The high-level source files that a module names or embeds.

use spirvana_grammar::views::shader_debug::{DebugSource, DebugSourceContinued};
use spirvana_grammar::views::{ExtInst, Source};
use spirvana_grammar::{ExtSet, Op, ShaderDebug};

use crate::{Binary, Instruction, strings};

/// An `OpSource` or a `DebugSource`.
#[derive(Clone, Copy)]
pub struct SourceFile<'a> {
    /// The id that lines refer to it by; zero if it has none.
    pub id: u32,
    /// Its name, if it has one.
    pub name: Option<&'a [u8]>,
    inst: Instruction<'a>,
}

impl<'a> SourceFile<'a> {
    /// Those of a module, in its order.
    pub fn all(binary: &'a Binary<'a>) -> impl Iterator<Item = Self> {
        let declarations = binary
            .instructions()
            .take_while(|inst| inst.op != Op::Function);
        declarations.filter_map(Self::of)
    }

    fn of(inst: Instruction<'a>) -> Option<Self> {
        let binary = inst.binary();
        if inst.op == Op::Source {
            let id = inst.arg(Source::FILE);
            let name = string(binary, id);
            Some(Self { id, name, inst })
        } else if debug_opcode(inst) == Some(ShaderDebug::DebugSource) {
            let id = inst.id();
            let name = string(binary, inst.arg(DebugSource::FILE));
            Some(Self { id, name, inst })
        } else {
            None
        }
    }

    /// What it and its continuations hold. Empty if the text is not embedded.
    pub fn text(self) -> Vec<u8> {
        let following = self.inst.following();
        let mut parts = Vec::new();
        if self.inst.op == Op::Source {
            parts.push(strings::bytes(Source::read(self.inst.args()).source));
            for inst in following.take_while(|inst| inst.op == Op::SourceContinued) {
                parts.push(strings::bytes(inst.args()));
            }
        } else {
            let binary = self.inst.binary();
            let continues =
                |&inst: &Instruction| debug_opcode(inst) == Some(ShaderDebug::DebugSourceContinued);
            parts.extend(string(binary, self.inst.arg(DebugSource::TEXT)));
            for inst in following.take_while(continues) {
                parts.extend(string(binary, inst.arg(DebugSourceContinued::TEXT)));
            }
        }
        parts.concat()
    }
}

impl Instruction<'_> {
    /// Whether it states a line, or belongs to a set of debug information.
    #[inline]
    pub fn is_debug(self) -> bool {
        matches!(self.op, Op::Line | Op::NoLine) || self.set().is_some_and(ExtSet::is_debug_info)
    }
}

/// Which debug record `inst` is, if any. The debug sets number the records that they share alike.
pub(crate) fn debug_opcode(inst: Instruction) -> Option<ShaderDebug> {
    (inst.op.is_ext_inst() && inst.set().is_some_and(ExtSet::is_debug_info))
        .then(|| ShaderDebug(inst.arg(ExtInst::NUMBER)))
}

/// The text of `id`, if that is an OpString.
pub(crate) fn string<'a>(binary: &'a Binary, id: u32) -> Option<&'a [u8]> {
    binary
        .definition(id)
        .filter(|def| def.op == Op::String)
        .map(|def| strings::bytes(def.args()))
}
