//! What a module costs to run, in all and for each line.
//!
//! A function counts once for each call that leads to it, so that inlining alone changes nothing.
//! A loop counts once, and so does each side of a branch.

use std::collections::BTreeMap;

use spirvana_grammar::Class;
use spirvana_ir::analysis::CallGraph;
use spirvana_ir::prelude::*;

use crate::live_values;
use crate::origins::{Origin, Origins};

/// The kinds of operation that are counted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    /// It samples, reads or writes an image.
    Texture,
    /// It accesses a buffer, shared memory, an input or an output.
    Memory,
    /// It accesses a variable of the invocation's own.
    Variable,
    Arithmetic,
    /// It chooses where to go on.
    Branch,
    Call,
}

impl Operation {
    pub fn of(module: &Module, id: Id) -> Option<Self> {
        let op = module.op(id);
        match op {
            Op::BranchConditional | Op::Switch => Some(Self::Branch),
            Op::FunctionCall => Some(Self::Call),
            Op::Load if module.loads_descriptor(id) => None,
            Op::Load | Op::Store | Op::CopyMemory | Op::CopyMemorySized => {
                Some(Self::of_access(module, id))
            }
            Op::SampledImage | Op::Image | Op::Bitcast => None,
            _ if op.is_ext_inst() => {
                let (set, _) = module.extended(id)?;
                (!set.is_non_semantic()).then_some(Self::Arithmetic)
            }
            _ => match op.info().class {
                Class::Image => (!op.is_image_query()).then_some(Self::Texture),
                Class::Atomic => Some(Self::Memory),
                Class::Memory => {
                    let accesses = module
                        .effects(id)
                        .intersects(Effects::READS | Effects::WRITES);
                    accesses.then_some(Self::Memory)
                }
                Class::Arithmetic
                | Class::Bit
                | Class::RelationalAndLogical
                | Class::Conversion
                | Class::Derivative => Some(Self::Arithmetic),
                _ => None,
            },
        }
    }

    fn of_access(module: &Module, id: Id) -> Self {
        let mut classes = module
            .ids(id)
            .filter_map(|operand| module.storage_class(operand));
        let is_own = |class| matches!(class, StorageClass::Function | StorageClass::Private);
        if classes.all(is_own) {
            Self::Variable
        } else {
            Self::Memory
        }
    }
}

#[derive(Default)]
pub struct Measures {
    /// Roughly how many simple operations all the code is.
    pub cost: u64,
    /// The same for each line that has code, and for the code that has no line.
    pub cost_by_line: BTreeMap<Option<Origin>, u64>,
    /// How many loops are around the code of each line, at most.
    pub loop_depths: BTreeMap<Option<Origin>, u32>,
    counts: BTreeMap<Operation, u64>,
    pub peak_live_values: u64,
}

/// How a function or an instruction is reached.
#[derive(Clone, Copy, Default)]
struct Reach {
    /// How many copies of it there would be if all calls were inlined.
    copies: u64,
    /// How many loops are around the deepest of them.
    loop_depth: u32,
}

impl Measures {
    pub fn new(module: &Module, origins: &Origins) -> Self {
        let mut measures = Self {
            peak_live_values: live_values::peak(module).into(),
            ..Self::default()
        };
        let mut reaches = FunctionMap::<Reach>::new(module);
        let callers_first = CallGraph::new(module).reachable().into_iter().rev();
        for function in callers_first.filter(|&function| module.first_block(function).is_some()) {
            // Entry points, exports and callbacks run without a call.
            let copies = reaches[function].copies.max(1);
            let outer_depth = reaches[function].loop_depth;
            let depths = loop_depths(module, function);
            for id in module.body(function) {
                let loop_depth = outer_depth + depths[module.block(id)];
                measures.add_instruction(module, id, origins.of(id), Reach { copies, loop_depth });
                if let Some(call) = Call::of(module, id) {
                    let callee = &mut reaches[call.callee];
                    add(&mut callee.copies, copies);
                    callee.loop_depth = callee.loop_depth.max(loop_depth);
                }
            }
        }
        measures
    }

    fn add_instruction(&mut self, module: &Module, id: Id, origin: Option<Origin>, reach: Reach) {
        let cost = cost_of(module, id).saturating_mul(reach.copies);
        add(&mut self.cost, cost);
        add(self.cost_by_line.entry(origin).or_default(), cost);
        if cost > 0 {
            let deepest = self.loop_depths.entry(origin).or_default();
            *deepest = reach.loop_depth.max(*deepest);
        }
        if let Some(operation) = Operation::of(module, id) {
            add(self.counts.entry(operation).or_default(), reach.copies);
        }
    }

    pub fn count(&self, operation: Operation) -> u64 {
        self.counts.get(&operation).copied().unwrap_or(0)
    }
}

/// What one run of an instruction costs.
pub fn cost_of(module: &Module, id: Id) -> u64 {
    module.scalar_work(id).unsigned_abs()
}

/// How many of the function's loops each block is in.
fn loop_depths(module: &Module, function: Function) -> BlockMap<u32> {
    let cfg = module.cfg(function);
    let structure = cfg.structure(module);
    let mut depths = BlockMap::<u32>::new(module, function);
    for &block in structure.order() {
        let around = structure[block].in_loop.map_or(0, |header| depths[header]);
        let is_header = module.continue_target(block).is_some();
        depths[block] = around + u32::from(is_header);
    }
    depths
}

/// Nested calls multiply, so a small module can have more copies than any number holds.
fn add(total: &mut u64, more: u64) {
    *total = total.saturating_add(more);
}
