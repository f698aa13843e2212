//! The instructions of a module in one row, with the loops that repeat stretches of it.

use std::ops::Range;

use crate::{Function, FunctionMap, Id, IdMap, Module};

/// A place in the [`Timeline`]. Zero is before all code, and is where globals and parameters are.
pub type Moment = u32;

/// How many of the loops around a moment are looked at. It bounds the work for each question.
const MOST_LEVELS: usize = 16;

/// Numbers the reachable instructions in structured order, so that a definition comes before its
/// uses and each loop is one range.
pub struct Timeline {
    moments: IdMap<Moment>,
    functions: FunctionMap<Range<Moment>>,
    /// For each moment, its innermost loop.
    loop_at: Vec<Option<u32>>,
    loops: Vec<Stretch>,
}

struct Stretch {
    moments: Range<Moment>,
    parent: Option<u32>,
}

impl Timeline {
    /// Numbers every function.
    pub fn new(module: &Module) -> Self {
        let mut timeline = Self {
            moments: IdMap::new(module),
            functions: FunctionMap::new(module),
            loop_at: vec![None],
            loops: Vec::new(),
        };
        for function in module.bodies() {
            let start = timeline.end();
            timeline.add_function(module, function);
            timeline.functions[function] = start..timeline.end();
        }
        timeline
    }

    fn add_function(&mut self, module: &Module, function: Function) {
        let cfg = module.cfg(function);
        // The loops around the block at hand, each with its merge block.
        let mut open = Vec::new();
        for &block in cfg.structure(module).order() {
            if let Some((ended, _)) = open.pop_if(|(_, merge)| *merge == block) {
                self.loops[ended as usize].moments.end = self.end();
            }
            if !cfg.is_reachable(block) {
                continue;
            }
            if module.continue_target(block).is_some() {
                let merge = module.merge_block(block).expect("a loop has a merge block");
                let parent = open.last().map(|&(index, _)| index);
                open.push((self.loops.len() as u32, merge));
                let moments = self.end()..self.end();
                self.loops.push(Stretch { moments, parent });
            }
            let innermost = open.last().map(|&(index, _)| index);
            for id in module.insts(block) {
                self.moments[id] = self.end();
                self.loop_at.push(innermost);
            }
        }
        // A kernel's loops need not nest properly.
        for (unclosed, _) in open {
            self.loops[unclosed as usize].moments.end = self.end();
        }
    }

    /// The moment after the last one.
    pub fn end(&self) -> Moment {
        self.loop_at.len() as Moment
    }

    /// When `id` runs. It is zero for what is in no reachable block.
    #[inline]
    pub fn moment(&self, id: Id) -> Moment {
        self.moments[id]
    }

    /// Records that `id` is new or has moved. Several instructions may then share a moment.
    #[inline]
    pub fn set_moment(&mut self, id: Id, moment: Moment) {
        self.moments[id] = moment;
    }

    /// The moments of `function`.
    pub fn span(&self, function: Function) -> Range<Moment> {
        self.functions[function].clone()
    }

    /// The loops around `later` that start after `earlier`, the innermost first.
    #[inline]
    pub fn loops_entered(
        &self,
        earlier: Moment,
        later: Moment,
    ) -> impl Iterator<Item = Range<Moment>> {
        let stretch = |index: Option<u32>| Some(&self.loops[index? as usize]);
        let innermost = stretch(self.loop_at[later as usize]);
        std::iter::successors(innermost, move |inner| stretch(inner.parent))
            .take(MOST_LEVELS)
            .map(|around| around.moments.clone())
            .take_while(move |moments| moments.start > earlier)
    }
}
