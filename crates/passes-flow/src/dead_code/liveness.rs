//! Which instructions the roots need, through operands, memory and structured control flow.

use std::sync::Arc;

use spirvana_ir::analysis::{Cfg, Structure};
use spirvana_ir::prelude::*;

/// The state of an instruction that is needed.
const LIVE: u32 = u32::MAX;
/// The state of one that is not known to be needed, and that nothing waits for. It ends each list.
const NOBODY_WAITS: u32 = 0;

/// An entry in the list of what becomes live with some instruction.
#[derive(Clone, Copy, Default)]
struct Waiting {
    id: Id,
    next: u32,
}

/// A live label means that its block stays, and a live merge instruction that its construct does.
pub struct Liveness {
    /// [`LIVE`], [`NOBODY_WAITS`], or the first entry of a list in [`Self::waiting`].
    states: IdMap<u32>,
    /// Linked lists of what is live once another instruction is: above all, the stores to each
    /// variable.
    waiting: Vec<Waiting>,
    /// What is marked, while what it needs is not yet.
    pending: Vec<Id>,
    /// The graph of each live function that has structured constructs.
    graphs: FunctionMap<Option<Arc<Cfg>>>,
    /// The instructions of the live functions that may be dead, function by function.
    candidates: Vec<Id>,
    /// The headers of the loops in the live functions.
    loops: Vec<Block>,
    /// Whether any candidate is a merge instruction.
    has_constructs: bool,
}

impl Liveness {
    pub fn new(module: &Module) -> Self {
        // The first entry stands for `NOBODY_WAITS`.
        let mut waiting = Vec::with_capacity(64);
        waiting.push(Waiting::default());
        Self {
            states: IdMap::new(module),
            waiting,
            pending: Vec::with_capacity(256),
            graphs: FunctionMap::new(module),
            candidates: Vec::with_capacity(module.handle_count()),
            loops: Vec::new(),
            has_constructs: false,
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
            if state != NOBODY_WAITS {
                self.wake(state);
            }
        }
    }

    #[inline]
    pub fn mark_all(&mut self, ids: impl IntoIterator<Item = Id>) {
        for id in ids {
            self.mark(id);
        }
    }

    /// Marks `id` as soon as `trigger` is live.
    pub fn mark_with(&mut self, id: Id, trigger: Id) {
        match self.states[trigger] {
            LIVE => self.mark(id),
            next => {
                self.states[trigger] = self.waiting.len() as u32;
                self.waiting.push(Waiting { id, next });
            }
        }
    }

    /// Marks the list that starts at `entry`.
    #[inline(never)]
    fn wake(&mut self, mut entry: u32) {
        while entry != NOBODY_WAITS {
            let Waiting { id, next } = self.waiting[entry as usize];
            self.mark(id);
            entry = next;
        }
    }

    /// Marks all that the marked instructions need.
    pub fn propagate(&mut self, module: &Module) {
        while let Some(id) = self.pending.pop() {
            self.mark(module.ty(id));
            match module.block_of(id) {
                Some(block) => self.mark_needs_in_block(module, id, block),
                None => {
                    self.mark_all(module.strong_ids(id));
                    if module.op(id) == Op::Function {
                        let function = module.function_of(id).expect("it defines a function");
                        self.enter(module, function);
                    }
                }
            }
        }
    }

    #[inline]
    fn mark_needs_in_block(&mut self, module: &Module, id: Id, block: Block) {
        match module.op(id) {
            // A block that stays needs the construct around it.
            Op::Label => {
                if let Some(header) = self.header_around(module, block) {
                    self.mark_exit(module, header);
                }
            }
            Op::Phi => {
                for (value, from) in Phi::of(module, id).into_iter().flat_map(Phi::incoming) {
                    self.mark(value);
                    self.mark_exit(module, from);
                }
            }
            Op::SelectionMerge | Op::LoopMerge => self.keep_construct(module, block, id),
            // A branch keeps none of its targets: an empty one stays with its construct.
            Op::BranchConditional => self.mark(module.arg(id, BranchConditional::CONDITION)),
            Op::Switch => self.mark(module.arg(id, Switch::SELECTOR)),
            Op::Branch => {}
            _ => self.mark_all(module.strong_ids(id)),
        }
        // A block matters only for the construct around it.
        if self.has_constructs {
            self.mark(module.label(block));
        }
    }

    /// Keeps each construct that would be dead, but that control never leaves for the code after it.
    /// Skipping it would open a new path, on which values that the code uses need not be defined.
    pub fn keep_dead_ends(&mut self, module: &Module) {
        if !self.has_constructs {
            return;
        }
        // A function that becomes live adds candidates.
        let mut position = 0;
        while let Some(&id) = self.candidates.get(position) {
            position += 1;
            let is_dead_construct = !self.is_live(id) && module.op(id).is_merge();
            if is_dead_construct && cuts_off_code(module, module.block(id)) {
                self.mark(id);
                self.propagate(module);
            }
        }
    }

    /// Keeps each loop that would be dead, but may wait for another invocation.
    pub fn keep_polling_loops(&mut self, module: &Module) {
        let mut dead_loops = std::mem::take(&mut self.loops);
        dead_loops.retain(|&header| !self.is_live(module.exit_start(header)));
        let place = |block: Block| {
            let cfg = module.cfg(block.function());
            (block.function(), cfg.structure(module)[block].position)
        };
        dead_loops.sort_by_cached_key(|&header| place(header));

        // The search of a loop covers those inside it.
        let mut searched_up_to = None;
        for header in dead_loops {
            if Some(place(header)) < searched_up_to {
                continue;
            }
            let merge = module.merge_block(header).expect("it heads a loop");
            searched_up_to = Some(place(merge));
            let cfg = module.cfg(header.function());
            let structure = cfg.structure(module);
            for &block in structure.construct(header, merge) {
                if module.insts(block).any(|id| module.polls(id)) {
                    let innermost = structure.innermost_loop(module, block);
                    self.mark_exit(module, innermost.unwrap_or(header));
                }
            }
        }
        self.propagate(module);
    }

    /// The dead instructions of the live functions, function by function.
    pub fn take_dead_code(&mut self) -> Vec<Id> {
        let mut dead = std::mem::take(&mut self.candidates);
        dead.retain(|&id| !self.is_live(id));
        dead
    }

    /// Keeps the way that `block` ends, with the construct that it heads.
    fn mark_exit(&mut self, module: &Module, block: Block) {
        self.mark(module.exit_start(block));
    }

    /// Marks the roots of a function that has become live.
    fn enter(&mut self, module: &Module, function: Function) {
        self.mark_all(module.parameters(function));
        // In a kernel, merge instructions are only hints.
        let is_structured = module.has_capability(Capability::Shader)
            && module.may_contain(function, &[Op::SelectionMerge, Op::LoopMerge]);
        self.graphs[function] = is_structured.then(|| module.cfg(function));

        for block in module.blocks(function) {
            let merge_inst = module.merge_inst(block);
            let exit = merge_inst.unwrap_or(module.terminator(block));
            // What is live in a loop's header is repeated by the loop.
            let repeating = merge_inst.filter(|&id| module.op(id) == Op::LoopMerge);
            for id in module.insts(block).take_while(|&id| id != exit) {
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
                    // It means nothing without the instruction that it continues.
                    if module.op(id) == Op::CompositeConstructContinuedINTEL {
                        self.mark_all(module.previous(id));
                    }
                }
            }
            if let Some(merge_inst) = merge_inst.filter(|_| is_structured) {
                self.has_constructs = true;
                self.candidates.push(merge_inst);
                self.loops.extend(repeating.map(|_| block));
            } else if !self.follows_construct(module, block) {
                self.mark_exit(module, block);
            }
        }
    }

    /// Whether the terminator of `block` matters only if a construct around it does.
    fn follows_construct(&self, module: &Module, block: Block) -> bool {
        match module.op(module.terminator(block)) {
            Op::Branch | Op::Unreachable => module.merge_inst(block).is_none(),
            Op::BranchConditional => self.structure(module, block).is_some_and(|structure| {
                let is_exit = |to: Block| {
                    structure[to].merge_of.is_some() || structure[to].continue_of.is_some()
                };
                structure[block].header.is_some() && module.successors(block).any(is_exit)
            }),
            _ => false,
        }
    }

    /// A construct that stays needs its branch, and each break and continue.
    fn keep_construct(&mut self, module: &Module, header: Block, merge_inst: Id) {
        self.mark(module.terminator(header));
        for label in module.ids(merge_inst) {
            let target = module.block(label);
            if target == header {
                continue;
            }
            // A continue target may be the merge block of a selection too. A branch that only
            // leaves that selection is no continue.
            let selection = module
                .header_merging_at(target)
                .filter(|&other| other != header);
            for from in module.predecessors(target) {
                let leaves_selection = selection.is_some_and(|selection| {
                    from == selection || self.header_around(module, from) == Some(selection)
                });
                if !leaves_selection {
                    self.mark_exit(module, from);
                }
            }
        }
    }

    #[inline]
    fn header_around(&self, module: &Module, block: Block) -> Option<Block> {
        self.structure(module, block)?[block].header
    }

    #[inline]
    fn structure<'a>(&'a self, module: &Module, block: Block) -> Option<&'a Structure> {
        self.graphs[block.function()]
            .as_ref()
            .map(|cfg| cfg.structure(module))
    }
}

/// Whether no path leads to the merge block of `header`, and that does more than end the function.
fn cuts_off_code(module: &Module, header: Block) -> bool {
    let cfg = module.cfg(header.function());
    let merge = module.merge_block(header).expect("it heads a construct");
    let is_end = |id: Id| matches!(module.op(id), Op::Unreachable | Op::Return);
    !module.insts(merge).all(is_end) && cfg.is_reachable(header) && !cfg.is_reachable(merge)
}

/// The variable that `id` writes, if that is all that it does and only this module's code can read
/// the variable.
fn privately_written(module: &Module, id: Id, effects: Effects) -> Option<Id> {
    let target = match module.op(id) {
        Op::Store => module.arg(id, Store::POINTER),
        Op::CopyMemory | Op::CopyMemorySized => module.arg(id, CopyMemory::TARGET),
        _ => return None,
    };
    let variable = module.pointer_root(target);
    if effects.intersects(Effects::OBSERVABLE) || !module.op(variable).is_variable() {
        return None;
    }
    let is_private = match module.storage_class(variable)? {
        StorageClass::Function => return Some(variable),
        StorageClass::Private => true,
        // With an explicit layout, the variables overlap.
        StorageClass::Workgroup => {
            !module.has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR)
        }
        _ => false,
    };
    let is_linked = module.has_decoration(variable, Decoration::LinkageAttributes);
    (is_private && !is_linked).then_some(variable)
}
