//! Which values, and which blocks' execution, can differ between invocations.
//!
//! It follows SSA values within a function, takes parameters as uniform, and takes what a call
//! gives to vary as its arguments do. So first promote variables, and inline all but the
//! [`Divergence::self_contained`] functions.

use spirvana_core::graph::{Dominators, Graph};
use spirvana_grammar::{BuiltIn, Class, Decoration, GroupOperation, Op, StorageClass};

use super::{CallGraph, Cfg};
use crate::views::{Call, CopyMemory, Load, Store};
use crate::{
    Block, BlockMap, Decorated, Function, FunctionMap, Id, IdMap, Module, PointerUse, Use,
};

/// How widely invocations can disagree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    /// All of a workgroup or a draw agree.
    #[default]
    Uniform,
    /// Those of one primitive or one subgroup agree, so those of a quad do.
    BetweenGroups,
    /// Any two may differ.
    BetweenInvocations,
}

/// How a value or the execution of a block varies, and why.
#[derive(Clone, Copy, Debug, Default)]
pub struct Variation {
    /// How widely.
    pub spread: Spread,
    /// The instruction that first gives a varying value.
    pub source: Id,
    /// For a block, the branch that only some invocations take towards it.
    pub branch: Id,
}

/// The variation of each value, and of each block under its label.
pub struct Divergence(IdMap<Variation>);

impl Divergence {
    /// Analyses every function.
    pub fn new(module: &Module) -> Self {
        let mut variations = IdMap::new(module);
        for function in module.bodies() {
            let cfg = module.cfg(function);
            let mut propagation = Propagation {
                module,
                cfg: &cfg,
                joins: post_dominators(module, &cfg),
                left_loops: BlockMap::new(module, function),
                variations: &mut variations,
                pending: Vec::new(),
            };
            propagation.run(function);
        }
        Self(variations)
    }

    /// The functions that compute one result from their arguments and uniform memory, and do
    /// nothing else. None of them has an instruction that `is_excluded` accepts.
    pub fn self_contained(module: &Module, is_excluded: impl Fn(Id) -> bool) -> FunctionMap<bool> {
        // A closed function does nothing else, but may have several results. That is enough for a
        // callee, since the function around it joins them into one anyway.
        let mut is_closed = FunctionMap::<bool>::new(module);
        let mut is_contained = FunctionMap::<bool>::new(module);
        for function in CallGraph::new(module).reachable() {
            let stays_inside = |id| match Call::of(module, id) {
                Some(call) => is_closed[call.callee],
                None => !module.op(id).is_abort() || module.op(id) == Op::Unreachable,
            };
            let fits = |id| stays_inside(id) && varies_as_operands(module, id) && !is_excluded(id);
            is_closed[function] = module.body(function).all(fits);
            if is_closed[function] {
                let result_type = module.ty(module.definition(function));
                let returned = usize::from(module.op(result_type) != Op::TypeVoid);
                is_contained[function] = returned + output_parameters(module, function) <= 1;
            }
        }
        is_contained
    }

    /// How the result of `value` varies among the invocations that compute it.
    pub fn of_value(&self, value: Id) -> Variation {
        self.0[value]
    }

    /// Whether all invocations that compute `value` are likely to get the same.
    pub fn is_uniform(&self, value: Id) -> bool {
        self.0[value].spread == Spread::Uniform
    }

    /// How it varies whether `block` runs.
    pub fn of_block(&self, module: &Module, block: Block) -> Variation {
        self.0[module.label(block)]
    }
}

/// Whether `id` varies no more and no less than its operands. A subgroup's vote varies less, which
/// a call would hide.
fn varies_as_operands(module: &Module, id: Id) -> bool {
    let is_private = |operand| module.storage_class(operand) == Some(StorageClass::Private);
    !module.ids(id).any(is_private)
        && own_spread(module, id) == Spread::Uniform
        && widest_spread(module, id) == Spread::BetweenInvocations
}

/// How many parameters `function` writes through for a caller to read. Front ends pass inputs by
/// pointer too.
fn output_parameters(module: &Module, function: Function) -> usize {
    let is_read_back = |nth: usize, call: Id| {
        let Some(argument) = Call::of(module, call).and_then(|view| view.arguments.get(nth)) else {
            return true;
        };
        let is_other_use =
            |found: Use| found.user != call && module.pointer_use(found) != PointerUse::Writes;
        module.op(argument) != Op::Variable || module.uses(argument).any(is_other_use)
    };
    let is_output = |&(nth, parameter): &(usize, Id)| {
        let mut calls = module.users(module.definition(function));
        module.storage_class(parameter).is_some()
            && module.may_write_through(parameter)
            && calls.any(|call| is_read_back(nth, call))
    };
    let parameters = module.parameters(function).enumerate();
    parameters.filter(is_output).count()
}

/// The node of the function's head, which stands for its exit among the post-dominators.
const EXIT: u32 = 0;

/// The post-dominator tree over block indices.
fn post_dominators(module: &Module, cfg: &Cfg) -> Dominators {
    let leaves = |block: &&Block| {
        cfg.successors(**block).len() == 0
            && module.op(module.terminator(**block)) != Op::Unreachable
    };
    let exits = cfg
        .reverse_postorder()
        .iter()
        .filter(leaves)
        .map(|block| (block.index, EXIT));
    let forward = Graph::from_edges(cfg.graph.len(), cfg.graph.edges().chain(exits));
    Dominators::new(&forward.reversed(), &forward, EXIT)
}

/// Spreads variation through one function, along uses and from branches to what they control.
struct Propagation<'a> {
    module: &'a Module,
    cfg: &'a Cfg,
    /// The post-dominators. The paths from a branch meet again at its parent here.
    joins: Dominators,
    /// For each loop header, how widely the trip on which invocations leave is known to vary.
    left_loops: BlockMap<Spread>,
    variations: &'a mut IdMap<Variation>,
    /// The instructions and labels whose variation has risen and is not passed on yet.
    pending: Vec<Id>,
}

impl Propagation<'_> {
    fn run(&mut self, function: Function) {
        let module = self.module;
        for id in module.body(function) {
            let own = Variation {
                spread: own_spread(module, id),
                source: id,
                branch: Id::NONE,
            };
            self.raise(id, own);
        }
        while let Some(id) = self.pending.pop() {
            let mut variation = self.variations[id];
            match module.op(id) {
                Op::Label => self.follow_block(module.block(id), variation),
                Op::BranchConditional | Op::Switch => {
                    variation.branch = id;
                    self.follow_branch(module.block(id), variation);
                }
                _ => {
                    self.follow_writes(id, variation);
                    for user in module.users(id) {
                        self.raise(user, variation);
                    }
                }
            }
        }
    }

    /// Has `id` vary at least as widely as `variation`, as far as it can.
    fn raise(&mut self, id: Id, variation: Variation) {
        // A global variable has users in other functions, which have their own graphs.
        let is_foreign = self
            .module
            .function_of(id)
            .is_some_and(|function| function != self.cfg.entry.function);
        if is_foreign || variation.spread <= self.variations[id].spread {
            return;
        }
        let spread = variation.spread.min(widest_spread(self.module, id));
        if spread > self.variations[id].spread {
            self.variations[id] = Variation {
                spread,
                ..variation
            };
            self.pending.push(id);
        }
    }

    /// What a divergent block controls diverges too, and so does what it leaves in variables.
    fn follow_block(&mut self, block: Block, variation: Variation) {
        let module = self.module;
        self.raise_controlled(block, variation);
        for id in module.insts(block) {
            self.follow_writes(id, variation);
        }
    }

    /// Raises the invocation's own variables that `id` writes.
    fn follow_writes(&mut self, id: Id, variation: Variation) {
        let module = self.module;
        let mut raise_variable = |pointer| {
            if module.is_private_memory(pointer) {
                self.raise(module.pointer_root(pointer), variation);
            }
        };
        if let Some(Store { pointer, .. }) = Store::of(module, id) {
            raise_variable(pointer);
        } else if let Some(CopyMemory { target, .. }) = CopyMemory::of(module, id) {
            raise_variable(target);
        } else if let Some(Call { callee, arguments }) = Call::of(module, id) {
            for (parameter, argument) in module.parameters(callee).zip(arguments.iter()) {
                if module.is_private_memory(argument) && module.may_write_through(parameter) {
                    raise_variable(argument);
                }
            }
        }
    }

    /// A divergent branch makes the blocks that it controls diverge, and the phis where they meet.
    fn follow_branch(&mut self, block: Block, variation: Variation) {
        let module = self.module;
        self.raise_controlled(block, variation);
        let join = self.join_after(block);
        for meeting in join.into_iter().chain(module.merge_block(block)) {
            for phi in module.phis(meeting) {
                self.raise(phi, variation);
            }
        }

        // Invocations that leave a loop on different trips take different values with them.
        let structure = self.cfg.structure(module);
        let Some(header) = structure.innermost_loop(module, block) else {
            return;
        };
        let merge = module.merge_block(header).expect("a loop has a merge");
        let body = structure.construct(header, merge);
        let start = structure[header].position;
        let positions = start..start + body.len() as u32;
        let is_inside = |block: Block| positions.contains(&structure[block].position);
        if join.is_some_and(is_inside) || variation.spread <= self.left_loops[header] {
            return;
        }
        self.left_loops[header] = variation.spread;
        for id in body.iter().flat_map(|&block| module.insts(block)) {
            for user in module.users(id) {
                if !is_inside(module.block(user)) {
                    self.raise(user, variation);
                }
            }
        }
    }

    /// Raises the blocks that run or not as the branch of `block` decides.
    fn raise_controlled(&mut self, block: Block, variation: Variation) {
        let join = self.join_after(block);
        for successor in self.cfg.successors(block) {
            let mut next = Some(successor);
            while let Some(controlled) = next
                && next != join
            {
                self.raise(self.module.label(controlled), variation);
                next = self.join_after(controlled);
            }
        }
    }

    /// The first block that every path from `block` to the function's exit passes.
    fn join_after(&self, block: Block) -> Option<Block> {
        let index = self.joins.parent(block.index)?;
        (index != EXIT).then_some(Block { index, ..block })
    }
}

/// How the result varies when the operands do not.
fn own_spread(module: &Module, id: Id) -> Spread {
    if let Some(Load { pointer, .. }) = Load::of(module, id) {
        return input_spread(module, pointer);
    }
    match module.op(id).info().class {
        Class::Atomic if module.op(id) != Op::AtomicLoad => Spread::BetweenInvocations,
        Class::NonUniform => Spread::BetweenInvocations,
        _ if matches!(module.op(id), Op::IsHelperInvocationEXT | Op::ReadClockKHR) => {
            Spread::BetweenInvocations
        }
        _ => Spread::Uniform,
    }
}

/// How the result varies at most, whatever the operands do.
fn widest_spread(module: &Module, id: Id) -> Spread {
    use Op::*;
    let op = module.op(id);
    match op {
        _ if module.decorations(id).any(Decorated::asserts_uniformity) => Spread::Uniform,
        GroupNonUniformAll
        | GroupNonUniformAny
        | GroupNonUniformAllEqual
        | GroupNonUniformBallot
        | GroupNonUniformBroadcast
        | GroupNonUniformBroadcastFirst
        | GroupNonUniformQuadBroadcast
        | GroupNonUniformQuadAllKHR
        | GroupNonUniformQuadAnyKHR
        | SubgroupBallotKHR
        | SubgroupFirstInvocationKHR
        | SubgroupAllKHR
        | SubgroupAnyKHR
        | SubgroupAllEqualKHR => Spread::BetweenGroups,
        _ if is_reduction(module, id) => Spread::BetweenGroups,
        _ => Spread::BetweenInvocations,
    }
}

/// Whether `id` gives the whole group one result. All group operations have their operands alike.
fn is_reduction(module: &Module, id: Id) -> bool {
    const POSITION: usize = spirvana_grammar::views::GroupNonUniformIAdd::OPERATION;
    let operand = module.op(id).info().operands().get(POSITION);
    operand.is_some_and(|operand| operand.kind == GroupOperation::KIND)
        && GroupOperation(module.words(id)[POSITION]) == GroupOperation::Reduce
}

/// How a load through `pointer` varies, if the pointer does not.
fn input_spread(module: &Module, pointer: Id) -> Spread {
    use BuiltIn as B;
    if module.storage_class(pointer) != Some(StorageClass::Input) {
        return Spread::Uniform;
    }
    let variable = module.pointer_root(pointer);
    let built_in = module.decoration_value(variable, Decoration::BuiltIn);
    match built_in.map(BuiltIn) {
        Some(
            B::WorkgroupId
            | B::NumWorkgroups
            | B::WorkgroupSize
            | B::NumSubgroups
            | B::SubgroupSize
            | B::SubgroupMaxSize
            | B::EnqueuedWorkgroupSize
            | B::NumEnqueuedSubgroups
            | B::GlobalSize
            | B::GlobalOffset
            | B::WorkDim
            | B::DrawIndex
            | B::BaseVertex
            | B::BaseInstance
            | B::ViewIndex
            | B::DeviceIndex
            | B::PatchVertices
            | B::LaunchSizeKHR,
        ) => Spread::Uniform,
        Some(B::SubgroupId | B::FrontFacing | B::PrimitiveId | B::Layer | B::ViewportIndex) => {
            Spread::BetweenGroups
        }
        None if module.memory_has(pointer, Decoration::Flat) => Spread::BetweenGroups,
        _ => Spread::BetweenInvocations,
    }
}
