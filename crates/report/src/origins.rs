//! The line of the source that each instruction comes from.
//!
//! Lines are read once, from the input, and remembered for each instruction. So they are still
//! known after a pass has stripped them.

use spirvana_core::{SourceMap, SourceText};
use spirvana_ir::prelude::*;

use crate::listing::Snapshot;

/// A line of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    /// An index into [`Origins::files`].
    pub file: usize,
    pub line: u32,
}

#[derive(Default)]
pub struct Origins {
    pub files: Vec<SourceText>,
    /// For each instruction of a block, and each `OpLine` or `DebugLine`.
    known: IdMap<Option<Origin>>,
}

impl Origins {
    pub fn new(module: &Module, snapshot: &Snapshot) -> Self {
        let map = SourceMap::new(&snapshot.binary);
        let mut known = IdMap::new(module);
        for function in module.bodies() {
            for block in module.blocks(function) {
                for (id, inst) in snapshot.block(module, block) {
                    // These cannot have their own line written before them.
                    let may_lack_line = matches!(inst.op, Op::Label | Op::Phi)
                        || inst.op.is_variable()
                        || inst.op.is_merge();
                    // Compilers put code that is on no line on line zero.
                    let position = map.position(inst.index()).filter(|at| at.line != 0);
                    if let Some(line) = module.location(id).line.some()
                        && let Some(position) = position
                        && !may_lack_line
                    {
                        known[line] = Some(Origin {
                            file: position.file,
                            line: position.line,
                        });
                    }
                }
            }
        }
        Self {
            files: map.files().to_vec(),
            known,
        }
    }

    /// Notes the lines that the instructions of `module` have now.
    pub fn update(&mut self, module: &Module) {
        for function in module.bodies() {
            for id in module.body(function) {
                if let Some(line) = module.location(id).line.some() {
                    self.known[id] = self.known[line];
                }
            }
        }
    }

    pub fn of(&self, id: Id) -> Option<Origin> {
        self.known[id]
    }
}
