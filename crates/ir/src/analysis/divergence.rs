//! Which values, and which blocks' execution, can differ between invocations.
//!
//! It follows SSA values within a function, takes parameters as uniform, and takes what a call gives to vary as its
//! arguments do. So first promote variables, and inline all but the [`Divergence::self_contained`] functions.

use spirvana_core::graph::{Dominators, Graph};
use spirvana_grammar::{BuiltIn, Class, Decoration, GroupOperation, Op, StorageClass};

use super::{CallGraph, Cfg};
use crate::views::{Call, CopyMemory, Load, Store};
use crate::{Block, BlockMap, Function, FunctionMap, Id, IdMap, Module, PointerUse, Use};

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
            let (joins, left_loops) = (
                post_dominators(module, &cfg),
                BlockMap::new(module, function),
            );
            Propagation {
                module,
                cfg: &cfg,
                joins,
                left_loops,
                variations: &mut variations,
                pending: Vec::new(),
            }
            .run(function);
        }
        Self(variations)
    }

    /// The functions that compute one result from their arguments and uniform memory, and do nothing else. None of
    /// them has an instruction that `is_excluded` accepts.
    pub fn self_contained(module: &Module, is_excluded: impl Fn(Id) -> bool) -> FunctionMap<bool> {
        // A callee may have several results, which the function around it joins into one anyway.
        let (mut is_closed, mut is_contained) = (
            FunctionMap::<bool>::new(module),
            FunctionMap::<bool>::new(module),
        );
        for function in CallGraph::new(module).reachable() {
            let returns_value = module.op(module.ty(module.definition(function))) != Op::TypeVoid;
            let stays_inside = |id| match Call::of(module, id) {
                Some(call) => is_closed[call.callee],
                None => !module.op(id).is_abort() || module.op(id) == Op::Unreachable,
            };
            let uses_private = |id| {
                module
                    .ids(id)
                    .any(|it| module.storage_class(it) == Some(StorageClass::Private))
            };
            let is_plain = |id| {
                stays_inside(id)
                    && !uses_private(id)
                    && own_spread(module, id) == Spread::Uniform
                    && !is_excluded(id)
            };
            // A subgroup's vote is narrower than its operand, which a call would hide.
            let narrows = |id| widest_spread(module, id) != Spread::BetweenInvocations;
            is_closed[function] = module.body(function).all(|id| is_plain(id) && !narrows(id));
            is_contained[function] = is_closed[function]
                && output_parameters(module, function) + usize::from(returns_value) <= 1;
        }
        is_contained
    }

    /// How the result of `value` varies among the invocations that compute it.
    pub fn of_value(&self, value: Id) -> Variation {
        self.0[value]
    }

    /// How it varies whether `block` runs.
    pub fn of_block(&self, module: &Module, block: Block) -> Variation {
        self.0[module.label(block)]
    }
}

/// How many parameters `function` writes through for a caller to read. Front ends pass inputs by pointer too.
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
        module.storage_class(parameter).is_some()
            && module.may_write_through(parameter)
            && module
                .users(module.definition(function))
                .any(|call| is_read_back(nth, call))
    };
    module
        .parameters(function)
        .enumerate()
        .filter(is_output)
        .count()
}

/// Over block indices. The function's head, which is node zero, stands for its exit.
fn post_dominators(module: &Module, cfg: &Cfg) -> Dominators {
    let leaves = |block: &&Block| {
        cfg.successors(**block).len() == 0
            && module.op(module.terminator(**block)) != Op::Unreachable
    };
    let exits = cfg
        .reverse_postorder()
        .iter()
        .filter(leaves)
        .map(|block| (block.index, 0));
    let forward = Graph::from_edges(cfg.graph.len(), cfg.graph.edges().chain(exits));
    Dominators::new(&forward.reversed(), &forward, 0)
}

struct Propagation<'a> {
    module: &'a Module,
    cfg: &'a Cfg,
    joins: Dominators,
    /// For each loop header, how widely the trip on which invocations leave is known to vary.
    left_loops: BlockMap<Spread>,
    variations: &'a mut IdMap<Variation>,
    pending: Vec<Id>,
}

impl Propagation<'_> {
    fn run(&mut self, function: Function) {
        let module = self.module;
        for id in module.body(function) {
            self.raise(
                id,
                Variation {
                    spread: own_spread(module, id),
                    source: id,
                    branch: Id::NONE,
                },
            );
        }
        while let Some(id) = self.pending.pop() {
            let variation = self.variations[id];
            match module.op(id) {
                Op::Label => self.follow_block(module.block(id), variation),
                Op::BranchConditional | Op::Switch => self.follow_branch(
                    module.block(id),
                    Variation {
                        branch: id,
                        ..variation
                    },
                ),
                _ => {
                    self.follow_writes(id, variation);
                    module
                        .users(id)
                        .for_each(|user| self.raise(user, variation));
                }
            }
        }
    }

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
        module
            .insts(block)
            .for_each(|id| self.follow_writes(id, variation));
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
            let pointers = module
                .parameters(callee)
                .zip(arguments.iter())
                .filter(|it| module.is_private_memory(it.1));
            pointers
                .filter(|it| module.may_write_through(it.0))
                .for_each(|(_, argument)| raise_variable(argument));
        }
    }

    fn follow_branch(&mut self, block: Block, variation: Variation) {
        let module = self.module;
        self.raise_controlled(block, variation);
        let join = self
            .joins
            .parent(block.index)
            .filter(|&index| index != 0)
            .map(|index| Block { index, ..block });
        for meeting in join.into_iter().chain(module.merge_block(block)) {
            module
                .phis(meeting)
                .for_each(|phi| self.raise(phi, variation));
        }

        // Invocations that leave a loop on different trips take different values with them.
        let structure = self.cfg.structure(module);
        let Some(header) = module
            .continue_target(block)
            .map(|_| block)
            .or(structure[block].in_loop)
        else {
            return;
        };
        let body = structure.construct(header, module.merge_block(header).unwrap_or(header));
        let is_inside = |block: Block| {
            structure[block]
                .position
                .wrapping_sub(structure[header].position)
                < body.len() as u32
        };
        if !join.is_some_and(is_inside) && self.left_loops[header] < variation.spread {
            self.left_loops[header] = variation.spread;
            let users = body
                .iter()
                .flat_map(|&block| module.insts(block))
                .flat_map(|id| module.users(id));
            users
                .filter(|&user| !is_inside(module.block(user)))
                .for_each(|user| self.raise(user, variation));
        }
    }

    /// Raises the blocks that run or not as the branch of `block` decides.
    fn raise_controlled(&mut self, block: Block, variation: Variation) {
        let join = self.joins.parent(block.index);
        for successor in self.cfg.successors(block) {
            let mut next = Some(successor.index);
            while let Some(index) = next.filter(|&index| index != 0 && Some(index) != join) {
                self.raise(self.module.label(Block { index, ..block }), variation);
                next = self.joins.parent(index);
            }
        }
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
    let has_operation = op
        .info()
        .operands()
        .get(1)
        .is_some_and(|operand| operand.kind == GroupOperation::KIND);
    match op {
        _ if module.has_decoration(id, Decoration::Uniform)
            || module.has_decoration(id, Decoration::UniformId) =>
        {
            Spread::Uniform
        }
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
        _ if has_operation && GroupOperation(module.words(id)[1]) == GroupOperation::Reduce => {
            Spread::BetweenGroups
        }
        _ => Spread::BetweenInvocations,
    }
}

fn input_spread(module: &Module, pointer: Id) -> Spread {
    use BuiltIn as B;
    if module.storage_class(pointer) != Some(StorageClass::Input) {
        return Spread::Uniform;
    }
    match module
        .decoration_value(module.pointer_root(pointer), Decoration::BuiltIn)
        .map(BuiltIn)
    {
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
