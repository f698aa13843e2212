//! Which instructions the roots need, through operands, memory and structured control flow.

use std::sync::Arc;

use spirvana_ir::analysis::{Cfg, Structure};
use spirvana_ir::prelude::*;

/// In [`Liveness::states`]; any other number but zero starts a list in [`Liveness::waiting`].
const LIVE: u32 = u32::MAX;

/// A live label means that its block stays, and a live merge instruction that its construct does.
pub struct Liveness {
    states: IdMap<u32>,
    /// Linked lists of what is live once another instruction is: above all, the stores to each variable.
    waiting: Vec<(Id, u32)>,
    pending: Vec<Id>,
    /// The graph of each live function that has structured constructs.
    graphs: FunctionMap<Option<Arc<Cfg>>>,
    /// The instructions of the live functions that may be dead, function by function.
    pub candidates: Vec<Id>,
    /// The headers of the loops in the live functions.
    pub loops: Vec<Block>,
}

impl Liveness {
    pub fn new(module: &Module) -> Self {
        Self {
            states: IdMap::new(module),
            waiting: vec![Default::default()],
            pending: Vec::with_capacity(256),
            graphs: FunctionMap::new(module),
            candidates: Vec::with_capacity(module.handle_count()),
            loops: Vec::new(),
        }
    }

    #[inline]
    pub fn is_live(&self, id: Id) -> bool {
        self.states[id] == LIVE
    }

    #[inline]
    pub fn mark(&mut self, id: Id) {
        let state = self.states[id];
        if state != LIVE {
            self.states[id] = LIVE;
            self.pending.push(id);
            if state != 0 {
                self.wake(state);
            }
        }
    }

    /// Marks `id` as soon as `trigger` is live.
    pub fn mark_with(&mut self, id: Id, trigger: Id) {
        match self.states[trigger] {
            LIVE => self.mark(id),
            next => {
                self.states[trigger] = self.waiting.len() as u32;
                self.waiting.push((id, next));
            }
        }
    }

    #[inline(never)]
    fn wake(&mut self, mut entry: u32) {
        while entry != 0 {
            let (id, next) = self.waiting[entry as usize];
            self.mark(id);
            entry = next;
        }
    }

    /// Marks all that the marked instructions need.
    pub fn propagate(&mut self, module: &Module) {
        while let Some(id) = self.pending.pop() {
            self.mark(module.ty(id));
            let Some(block) = module.block_of(id) else {
                module.strong_ids(id).for_each(|operand| self.mark(operand));
                if let Some(function) = module
                    .function_of(id)
                    .filter(|_| module.op(id) == Op::Function)
                {
                    self.enter(module, function);
                }
                continue;
            };
            match module.op(id) {
                Op::Label => {
                    let around = self
                        .structure(module, block)
                        .and_then(|structure| structure[block].header);
                    around
                        .into_iter()
                        .for_each(|header| self.mark_exit(module, header));
                    continue;
                }
                Op::Phi => {
                    for (value, from) in Phi::of(module, id).into_iter().flat_map(Phi::incoming) {
                        self.mark(value);
                        self.mark_exit(module, from);
                    }
                }
                Op::SelectionMerge | Op::LoopMerge => self.keep_construct(module, block, id),
                Op::BranchConditional | Op::Switch => {
                    self.mark(module.arg(id, BranchConditional::CONDITION))
                }
                Op::Branch => {}
                _ => module.strong_ids(id).for_each(|operand| self.mark(operand)),
            }
            self.mark(module.label(block));
        }
    }

    /// Keeps the way that `block` ends, with the construct that it heads.
    pub fn mark_exit(&mut self, module: &Module, block: Block) {
        self.mark(module.merge_inst(block).unwrap_or(module.terminator(block)));
    }

    /// Marks the roots of a function that has become live.
    fn enter(&mut self, module: &Module, function: Function) {
        module
            .parameters(function)
            .for_each(|parameter| self.mark(parameter));
        // In a kernel, merge instructions are only hints.
        let is_structured = module.has_capability(Capability::Shader)
            && module.may_contain(function, &[Op::SelectionMerge, Op::LoopMerge]);
        self.graphs[function] = is_structured.then(|| module.cfg(function));

        for block in module.blocks(function) {
            let terminator = module.terminator(block);
            let merge_inst = module.merge_inst(block);
            // What is live in a loop's header is repeated by the loop.
            let repeating = merge_inst.filter(|&id| module.op(id) == Op::LoopMerge);
            for id in module
                .insts(block)
                .take_while(|&id| id != merge_inst.unwrap_or(terminator))
            {
                if let Some(loop_merge) = repeating {
                    self.mark_with(loop_merge, id);
                }
                let effects = module.effects(id);
                if effects.is_removable() {
                    self.candidates.push(id);
                } else if let Some(variable) = privately_written(module, id, effects) {
                    self.candidates.push(id);
                    self.mark_with(id, variable);
                } else {
                    self.mark(id);
                }
            }
            if let Some(merge_inst) = merge_inst.filter(|_| is_structured) {
                self.candidates.push(merge_inst);
                self.loops.extend(repeating.map(|_| block));
            } else if !self.follows_construct(module, block) {
                self.mark_exit(module, block);
            }
        }
    }

    /// Whether the terminator of `block`, which is no header, matters only if a construct around it does.
    fn follows_construct(&self, module: &Module, block: Block) -> bool {
        match module.op(module.terminator(block)) {
            Op::Branch | Op::Unreachable => module.merge_inst(block).is_none(),
            Op::BranchConditional => self.structure(module, block).is_some_and(|structure| {
                let is_exit = |to: Block| {
                    structure[to]
                        .merge_of
                        .or(structure[to].continue_of)
                        .is_some()
                };
                structure[block].header.is_some() && module.successors(block).any(is_exit)
            }),
            _ => false,
        }
    }

    /// A construct that stays needs its branch, and each break and continue.
    fn keep_construct(&mut self, module: &Module, header: Block, merge_inst: Id) {
        self.mark(module.terminator(header));
        for target in module
            .ids(merge_inst)
            .map(|label| module.block(label))
            .filter(|&target| target != header)
        {
            let inner = module
                .header_merging_at(target)
                .filter(|&inner| inner != header);
            for from in module.predecessors(target) {
                // A continue target may be the merge block of a selection too, and leaving that is no continue.
                let around = || {
                    self.structure(module, from)
                        .and_then(|structure| structure[from].header)
                };
                if inner.is_none() || inner != Some(from) && inner != around() {
                    self.mark_exit(module, from);
                }
            }
        }
    }

    #[inline]
    fn structure<'a>(&'a self, module: &Module, block: Block) -> Option<&'a Structure> {
        self.graphs[block.function()]
            .as_ref()
            .map(|cfg| cfg.structure(module))
    }
}

/// The variable that `id` writes, if that is all that it does and only this module's code can read the variable.
fn privately_written(module: &Module, id: Id, effects: Effects) -> Option<Id> {
    if !matches!(
        module.op(id),
        Op::Store | Op::CopyMemory | Op::CopyMemorySized
    ) || effects.intersects(Effects::OBSERVABLE)
    {
        return None;
    }
    let variable = module.pointer_root(module.arg(id, Store::POINTER));
    let is_private = match module
        .storage_class(variable)
        .filter(|_| module.op(variable).is_variable())?
    {
        StorageClass::Function => return Some(variable),
        StorageClass::Private => true,
        // With an explicit layout, the variables overlap.
        StorageClass::Workgroup => {
            !module.has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR)
        }
        _ => false,
    };
    (is_private && !module.has_decoration(variable, Decoration::LinkageAttributes))
        .then_some(variable)
}
