//! The line of the source that each instruction comes from.
//!
//! Lines are read once, from the input, and remembered for each instruction. So they are still
//! known after a pass has stripped them.

use std::collections::BTreeMap;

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
    /// What is shown for a line whose text the module lacks: the function that it is in.
    stand_ins: BTreeMap<Origin, String>,
}

impl Origins {
    pub fn new(module: &Module, snapshot: &Snapshot) -> Self {
        let map = SourceMap::new(&snapshot.binary);
        let mut known = IdMap::new(module);
        let mut stand_ins = BTreeMap::new();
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
                        let origin = Origin {
                            file: position.file,
                            line: position.line,
                        };
                        known[line] = Some(origin);
                        let name_function = || stand_in(&map, inst.index());
                        stand_ins.entry(origin).or_insert_with(name_function);
                    }
                }
            }
        }
        Self {
            files: map.files().to_vec(),
            known,
            stand_ins,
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

    /// The text of a line, or else what is known of it.
    pub fn text(&self, origin: Origin) -> &str {
        let embedded = self.files[origin.file].line(origin.line);
        let stand_in = self.stand_ins.get(&origin).map(String::as_str);
        embedded.or(stand_in).unwrap_or("")
    }
}

/// Names the source function of the instruction at `index`.
fn stand_in(map: &SourceMap, index: usize) -> String {
    let innermost = map.frames(index).swap_remove(0);
    let name_it = |name| format!("(a line of {name})");
    innermost.function.map_or(String::new(), name_it)
}
