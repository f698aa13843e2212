//! A guess at how often each block runs.

use crate::{Block, BlockMap, Function, Module};

/// How many iterations a loop is taken to have.
const TRIPS: f64 = 8.0;

/// How often each block of a function runs for each call, if every branch goes each way equally
/// often.
pub struct Frequencies(BlockMap<f64>);

impl Frequencies {
    /// Follows the structured control flow of `function`.
    pub fn new(module: &Module, function: Function) -> Self {
        let cfg = module.cfg(function);
        let structure = cfg.structure(module);
        let mut runs = BlockMap::<f64>::new(module, function);
        runs[module.entry(function)] = 1.0;
        for &block in structure.order() {
            if module.continue_target(block).is_some() {
                // Whatever enters a loop leaves it, so the breaks need not be added up.
                let merge = module.merge_block(block).expect("a loop has a merge block");
                runs[merge] = runs[block];
                runs[block] *= TRIPS;
            }
            let header = structure.innermost_loop(module, block);
            let exit = header.and_then(|header| module.merge_block(header));
            let goes_on = |&next: &Block| Some(next) != header && Some(next) != exit;
            let successors = cfg.successors(block).filter(goes_on);
            let share = runs[block] / successors.clone().count() as f64;
            for successor in successors {
                runs[successor] += share;
            }
        }
        Self(runs)
    }

    /// How many times as often `block` runs as `other`. It is NaN if neither runs.
    pub fn ratio(&self, block: Block, other: Block) -> f64 {
        self.0[block] / self.0[other]
    }
}
