//! Instructions as diagnostics show them: as text, with the line of high-level source that they
//! were compiled from.

use crate::{Binary, FriendlyNames, Instruction, Place, SourceMap};

/// Quotes the instructions of one module, which need not be valid.
pub struct Quoter {
    /// What ids are called; without them, by their numbers.
    pub names: Option<FriendlyNames>,
    sources: SourceMap,
}

impl Quoter {
    /// A quoter with friendly names.
    pub fn new(binary: &Binary) -> Self {
        Self {
            names: Some(FriendlyNames::new(binary)),
            sources: SourceMap::new(binary),
        }
    }

    /// `inst` with its source line. An OpLine or a DebugLine has the line that it names.
    pub fn place(&self, inst: Instruction) -> Place {
        let place = Place::instruction(
            inst.index(),
            inst.offset(),
            inst.to_text(self.names.as_ref()),
        );
        let position = self.sources.position(inst.index());
        Place {
            source: position.map(|position| self.sources.source_line(position)),
            ..place
        }
    }
}
