//! The high-level source files that a module names or embeds.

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
        binary
            .instructions()
            .take_while(|inst| inst.op != Op::Function)
            .filter_map(|inst| {
                let id = match debug_opcode(inst) {
                    None if inst.op == Op::Source => inst.arg(2),
                    Some(ShaderDebug::DebugSource) => inst.id(),
                    _ => return None,
                };
                Some(Self {
                    id,
                    name: string(binary, inst.arg(2)),
                    inst,
                })
            })
    }

    /// What it and its continuations hold. Empty if the text is not embedded.
    pub fn text(self) -> Vec<u8> {
        let (binary, rest) = (self.inst.binary(), self.inst.following());
        let parts: Vec<&[u8]> = if self.inst.op == Op::Source {
            let continued = rest
                .take_while(|inst| inst.op == Op::SourceContinued)
                .map(Instruction::args);
            self.inst
                .args()
                .get(3..)
                .into_iter()
                .chain(continued)
                .map(strings::bytes)
                .collect()
        } else {
            let continued = rest
                .take_while(|&inst| debug_opcode(inst) == Some(ShaderDebug::DebugSourceContinued));
            let ids = [self.inst.arg(3)]
                .into_iter()
                .chain(continued.map(|inst| inst.arg(2)));
            ids.filter_map(|id| string(binary, id)).collect()
        };
        parts.concat()
    }
}

pub(crate) fn debug_opcode(inst: Instruction) -> Option<ShaderDebug> {
    (inst.op.is_ext_inst() && inst.set().is_some_and(ExtSet::is_debug_info))
        .then(|| ShaderDebug(inst.arg(1)))
}

pub(crate) fn string<'a>(binary: &'a Binary, id: u32) -> Option<&'a [u8]> {
    binary
        .definition(id)
        .filter(|def| def.op == Op::String)
        .map(|def| strings::bytes(def.args()))
}
