//! The mark that two stages get when what passes between them has been changed.
//!
//! Packed varyings may fit a stranger by chance, and a constant that moved on leaves no trace in
//! the producer. So both sides get an `OpSourceExtension` with a digest of what was done:
//!
//! ```text
//! OpSourceExtension "spirvana-pipeline-1 Output Vertex main 6c62272e07bb0142"
//! ```

use spirvana_ir::prelude::*;

use crate::Stage;

/// The number is the version of the mark's form.
const TAG: &str = "spirvana-pipeline-1";

/// A 64-bit FNV-1a hash, which is the same on every host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(u64);

impl Default for Stamp {
    fn default() -> Self {
        const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
        Self(OFFSET_BASIS)
    }
}

impl Stamp {
    /// Adds `words` to what it stands for.
    pub fn add(&mut self, words: &[u32]) {
        const PRIME: u64 = 0x100_0000_01b3;
        for byte in words.iter().flat_map(|word| word.to_le_bytes()) {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(PRIME);
        }
    }

    /// The mark on the inputs or outputs of `stage`, with the instruction that has it.
    pub fn read(module: &Module, stage: &Stage, class: StorageClass) -> Option<(Self, Id)> {
        let prefix = prefix(stage, class);
        let sources = module.section(Section::Sources);
        let mut extensions = sources.filter(|&id| module.op(id) == Op::SourceExtension);
        extensions.find_map(|id| {
            let text = module.string(id, 0);
            let digest = u64::from_str_radix(text.strip_prefix(&prefix)?, 16).ok()?;
            Some((Self(digest), id))
        })
    }

    /// Makes this the mark on the inputs or outputs of `stage`.
    pub fn write(self, module: &mut Module, stage: &Stage, class: StorageClass) {
        if let Some((_, old)) = Self::read(module, stage, class) {
            module.remove(old);
        }
        let text = format!("{}{:016x}", prefix(stage, class), self.0);
        module.add_string_inst(Section::Sources, Op::SourceExtension, &text);
    }
}

fn prefix(stage: &Stage, class: StorageClass) -> String {
    format!("{TAG} {class} {} {} ", stage.model, stage.name)
}
