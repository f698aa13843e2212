//! What the grammar says that opcodes and enumerants need: capabilities, a version, or extensions.

use std::fmt::Display;

use spirvana_grammar::shortcuts::{UNCONDITIONAL_OPS, UNCONDITIONAL_VALUES};
use spirvana_grammar::{
    BuiltIn, Category, Enumerant, ExecutionMode, GroupOperation, OperandKind, Token,
};

use super::rules::*;
use super::types::SIXTEEN_BIT_STORAGE;
use crate::failure::Failure;
use crate::prelude::*;

/// Checks each opcode and enumerant where the module first uses it.
pub(crate) struct Features {
    /// Each with the index of its instruction.
    failures: Vec<(usize, Box<Failure>)>,
    seen_opcodes: [bool; Op::ALL.len()],
    /// For each kind, a bit for each value below 64. Larger ones are rare, and are checked every
    /// time.
    seen_values: [u64; OperandKind::ALL.len()],
}

impl Default for Features {
    fn default() -> Self {
        // What needs nothing is as good as checked. The grammar does not have Vulkan's rule for
        // FPRoundingMode.
        let mut seen_values = UNCONDITIONAL_VALUES;
        seen_values[OperandKind::Decoration as usize] &= !(1 << Decoration::FPRoundingMode.0);
        Self {
            failures: Vec::new(),
            seen_opcodes: UNCONDITIONAL_OPS,
            seen_values,
        }
    }
}

impl Features {
    #[inline]
    pub(super) fn note_opcode(&mut self, m: &Module, inst: Instruction) {
        if !std::mem::replace(&mut self.seen_opcodes[inst.op as usize], true) {
            self.keep(inst, opcode(m, inst.op));
        }
    }

    #[inline]
    pub(super) fn note_operand(
        &mut self,
        m: &Module,
        inst: Instruction,
        kind: OperandKind,
        word: u32,
    ) {
        if matches!(kind.category(), Category::ValueEnum | Category::BitEnum) {
            let seen = &mut self.seen_values[kind as usize];
            let bit = 1u64.unbounded_shl(word);
            if *seen & bit == 0 {
                *seen |= bit;
                self.keep(inst, operand(m, kind, word));
            }
        }
    }

    #[inline]
    fn keep(&mut self, inst: Instruction, result: Check) {
        if let Err(failure) = result {
            self.failures.push((inst.index(), failure));
        }
    }

    /// Reports what was noted. That waits for the last phase, so that it hides no other error.
    pub fn report(&mut self, m: &Module) {
        for (index, failure) in self.failures.drain(..) {
            m.report(m.binary.instruction(index), Err(failure));
        }
    }
}

#[inline(never)]
fn opcode(m: &Module, op: Op) -> Check {
    let is_reserved = matches!(
        op,
        Op::ImageSparseSampleProjImplicitLod
            | Op::ImageSparseSampleProjExplicitLod
            | Op::ImageSparseSampleProjDrefImplicitLod
            | Op::ImageSparseSampleProjDrefExplicitLod
    );
    ensure!(!is_reserved, OPCODE_RESERVED, "{op} is reserved");
    let info = op.info();
    // SPV_AMD_shader_ballot enables its instructions without any capability.
    let is_amd_ballot = info.extensions() == [Extension::AMD_shader_ballot];
    if !(is_amd_ballot && m.has_extension(Extension::AMD_shader_ballot)) {
        capabilities(m, info, op)?;
    }
    // An opcode that has a capability came with it, so the check of that capability covers the
    // opcode's version. The exception is OpTerminateInvocation, which is newer than Shader.
    if info.capabilities().is_empty()
        || info.last_version.is_some()
        || op == Op::TerminateInvocation
    {
        version(m, info, op)?;
    }
    Ok(())
}

#[inline(never)]
fn operand(m: &Module, kind: OperandKind, word: u32) -> Check {
    if kind.category() == Category::BitEnum {
        return kind
            .bits(word)
            .flatten()
            .try_for_each(|row| enumerant(m, kind, row));
    }
    kind.enumerant(word)
        .map_or(Ok(()), |row| enumerant(m, kind, row))
}

fn enumerant(m: &Module, kind: OperandKind, row: &Enumerant) -> Check {
    let what = &std::fmt::from_fn(move |f| write!(f, "{} {}", kind.name(), row.name()));
    match kind {
        // The capabilities that the grammar lists for a capability are implied, not needed.
        OperandKind::Capability => {}
        // Their capabilities are for modules that use them. Compilers declare them in every block
        // of per-vertex built-ins, used or not.
        OperandKind::BuiltIn
            if matches!(
                BuiltIn(row.value),
                BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance
            ) => {}
        OperandKind::GroupOperation
            if row.value <= GroupOperation::ExclusiveScan.0
                && m.has_extension(Extension::AMD_shader_ballot) => {}
        OperandKind::Decoration if row.value == Decoration::FPRoundingMode.0 && m.is_vulkan() => {
            let enabled = m.capabilities.contains_any(SIXTEEN_BIT_STORAGE);
            ensure!(
                enabled,
                CAPABILITY_MISSING,
                "{what} needs the capability {}",
                alternatives(SIXTEEN_BIT_STORAGE)
            );
        }
        _ => capabilities(m, row, what).map_err(|mut failure| {
            failure.citation = failure.citation.vuid(capability_vuid(kind, row.value));
            failure
        })?,
    }
    version(m, row, what)
}

/// Vulkan's own rule that an enumerant needs its capability, if it has one.
fn capability_vuid(kind: OperandKind, value: u32) -> &'static str {
    match kind {
        OperandKind::StorageClass if value == StorageClass::TileAttachmentQCOM.0 => {
            "TileAttachmentQCOM-10689"
        }
        OperandKind::ExecutionMode => match ExecutionMode(value) {
            ExecutionMode::NonCoherentTileAttachmentReadQCOM => {
                "NonCoherentTileAttachmentReadQCOM-10690"
            }
            ExecutionMode::TileShadingRateQCOM => "TileShadingRateQCOM-10691",
            _ => "",
        },
        _ => "",
    }
}

#[inline]
fn capabilities(m: &Module, token: &Token, what: impl Display) -> Check {
    let needed = token.capabilities();
    let enabled = needed.is_empty() || m.capabilities.contains_any(needed);
    ensure!(
        enabled,
        CAPABILITY_MISSING,
        "{what} needs the capability {}",
        alternatives(needed)
    );
    Ok(())
}

#[inline]
fn version(m: &Module, token: &Token, what: impl Display) -> Check {
    if token.is_core_in(m.version) {
        return Ok(());
    }
    outside_core(m, token, &what)
}

fn outside_core(m: &Module, token: &Token, what: &dyn Display) -> Check {
    if let Some(last) = token.last_version {
        ensure!(
            m.version <= last,
            VERSION_OR_EXTENSION,
            "{what} was removed after SPIR-V {last}, and the module is {}",
            m.version
        );
    }
    let extensions = token.extensions();
    let has_no_source = token.version.is_none() && extensions.is_empty();
    if has_no_source || m.extensions.contains_any(extensions) {
        return Ok(());
    }
    let mut sources = Vec::new();
    if let Some(first) = token.version {
        sources.push(format!("SPIR-V {first}"));
    }
    for extension in extensions {
        sources.push(format!("OpExtension \"{extension}\""));
    }
    fail!(
        VERSION_OR_EXTENSION,
        "{what} needs {}",
        alternatives(sources)
    )
}
